"""`clip`: poses against the reference in support/poses.py, and sequences of them."""

import os
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from support import pictures, poses, rigs, shapes
from support.client import dotted, multipart
from support.gltf import Gltf
from support.poses import Pose, assert_same_shape
from support.rigs import X, Y, Z, turn

POST = shapes.signpost()
METHODS = ["STEP", "LINEAR", "CUBICSPLINE"]
SIZE = 96


def assert_poses(api, file, times, clip=0, mesh=None):
    """The exported triangles agree with the reference, at rest and at each time."""
    mesh = mesh or api.store(file.glb())
    assert_same_shape(api.triangles(mesh=mesh), Pose(file).triangles)
    for time in times:
        found = api.triangles(mesh=mesh, clip=clip, time=time)
        assert_same_shape(found, Pose(file, clip, time).triangles)


def assert_looks(api, file, time, clip=0, mesh=None):
    """The picture is that of a static file with the reference's pose, through one camera."""
    pose = Pose(file, clip, time)
    shape = poses.with_area(pose.triangles)
    target = np.mean(shapes.bounds(shape), axis=0)
    eye = target + np.array([0.8, 1, 1.2]) * poses.diagonal(shape)
    camera = {"eye": eye.tolist(), "target": target.tolist()}
    request = {"width": SIZE, "camera": camera, "detail": "full"}
    posed = request | {"mesh": mesh or api.store(file.glb()), "clip": clip, "time": time}
    baked = request | {"mesh": api.store(pose.baked())}
    pictures.assert_alike(*(api.picture(each, lighting="unlit") for each in (posed, baked)))
    # The key light fades across a model's bounds, which differ between the two files.
    lit = [api.picture(each, occlusion=0) for each in (posed, baked)]
    assert pictures.changed(*lit, threshold=32).mean() < 0.004


def random_values(random, path, count, targets=2):
    if path == "rotation":
        return shapes.unit(random.normal(size=(count, 4)))
    low, high = {"translation": (-3, 3), "scale": (0.6, 1.6), "weights": (-0.5, 1.5)}[path]
    return random.uniform(low, high, (count, targets if path == "weights" else 3))


def add_random_track(file, random, node, path, method, times):
    values = random_values(random, path, len(times))
    if method == "CUBICSPLINE":
        arriving, leaving = random.uniform(-0.5, 0.5, (2, *values.shape))
        values = np.stack([arriving, values, leaving], axis=1)
    file.track(node, path, times, values, method)


def random_transform(random):
    paths = ("translation", "rotation", "scale")
    return {path: random_values(random, path, 1)[0].tolist() for path in paths}


# Tracks


def test_the_reference_gives_values_worked_out_by_hand():
    def point(path, values, method, time):
        file = rigs.rigid(np.array([[X, Y, Z]])).track(0, path, [1, 3, 4], values, method)
        return Pose(file, 0, time).triangles[0, 0]

    moves = [0 * Y, 4 * Y, 9 * Y]
    assert point("translation", moves, "STEP", 2.9) == pytest.approx([1, 0, 0])
    assert point("translation", moves, "STEP", 3) == pytest.approx([1, 4, 0])
    assert point("translation", moves, "LINEAR", 5.5) == pytest.approx([1, 1, 0])
    # These keys and slopes lie on y = t * t * t, which a cubic spline follows exactly.
    cubic = [[3 * t * t * Y, t**3 * Y, 3 * t * t * Y] for t in (1, 3, 4)]
    assert point("translation", cubic, "CUBICSPLINE", 1.5) == pytest.approx([1, 3.375, 0])
    turns = [turn(Z, 0), turn(Z, 240), turn(Z, 0)]
    assert point("rotation", turns, "LINEAR", 1.5) == pytest.approx([0.75**0.5, -0.5, 0], abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("path", ["translation", "rotation", "scale"])
def test_a_track_moves_its_node_and_the_nodes_under_it(api, path, method):
    random = np.random.default_rng(1)
    file = rigs.rigid(POST, **random_transform(random))
    file.add("nodes", mesh=0, children=[0], **random_transform(random))
    shear = np.array([[1, 0.5, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]])
    file.add("nodes", mesh=0, children=[1], matrix=shear.T.ravel().tolist())
    add_random_track(file, random, 1, path, method, [0, 0.25, 2, 2.5])
    assert_poses(api, file, [0, 0.1, 0.25, 0.7, 1.999, 2, 2.4])


@pytest.mark.parametrize(
    "end",
    [turn(Y, 170), turn(Y, 250), np.negative(turn(Y, 60)), turn(Y, 0), np.negative(turn(Y, 0.01))],
    ids=["wide", "past a half turn", "negated", "equal", "nearly equal and negated"],
)
def test_a_rotation_takes_the_shortest_path_at_an_even_speed(api, end):
    assert_poses(api, rigs.rigid(POST).track(0, "rotation", [0, 1], [turn(Y, 0), end]), [0.2, 0.5])


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
def test_normalised_integer_keys(api, dtype):
    sign = -1 if dtype[0] == "i" else 1
    file = rigs.morphing(POST, POST * (1, 2, 1))
    del file.json["animations"]
    file.track(0, "weights", [0, 1], [0.2 * sign, 1], dtype=dtype)
    # Eight bits leave a quaternion too far from unit length for slerp to have one answer.
    method = "STEP" if dtype[1] == "1" else "LINEAR"
    turns = [turn((1, 2, 0), 50 * sign), turn(Z, 100), turn(X, 20)]
    assert_poses(
        api, file.track(0, "rotation", [0, 0.5, 1], turns, method, dtype=dtype), [0.2, 0.7]
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_track_holds_its_ends_while_a_longer_one_plays(api, method):
    random, file = np.random.default_rng(2), rigs.rigid(POST, translation=[9, 9, 9])
    add_random_track(file, random, 0, "translation", method, [1, 1.5, 2])
    add_random_track(file, random, 0, "rotation", method, [0.5, 4])
    file.track(0, "scale", [0.25], [(1, 2, 1)])
    assert_poses(api, file, [0, 0.4, 0.9, 1.2, 2, 3.5, 4.25])


def test_a_clip_repeats_both_ways(api):
    mesh = api.store(rigs.rigid(POST).track(0, "translation", [0, 2], [0 * X, 2 * X]).glb())
    for time, x in [(2, 0), (2.5, 0.5), (-0.5, 1.5), (-4, 0), (1e8 + 1.25, 1.25)]:
        assert_same_shape(api.triangles(mesh=mesh, clip=0, time=time), POST + x * X)
    assert_same_shape(api.triangles(mesh=mesh, time=0.5), POST)


def test_a_clip_of_one_key_is_a_pose(api):
    file = rigs.rigid(POST).track(0, "translation", [0], [5 * Y])
    assert_poses(api, file, [0, 0.7])
    assert len(api.frames(mesh=api.store(file.glb()), clip=0, width=16, sequence={"fps": 9})) == 1


def test_what_a_clip_does_not_move_stays_at_rest(api):
    file = rigs.rigid(POST, rotation=turn(Z, 30))
    file.add("nodes", mesh=0, translation=[0, 0, 5])
    file.track(0, "translation", [0, 1], [X, 4 * X], clip="slide")
    file.track(1, "rotation", [0, 3], [turn(Y, 10), turn(Y, 90)], clip="spin")
    for clip in (0, 1, 0):
        assert_poses(api, file, [1.5], clip)


def test_a_one_call_upload_is_posed(api):
    file = rigs.bending()
    glb = api.render_file(file.glb(), clip=0, time=0.8, format="glb").ok().body
    assert_same_shape(Pose(Gltf.read(glb)).triangles, Pose(file, 0, 0.8).triangles)


# Skins, morphs and instances


def add_random_mesh(file, random, joints=0, weights=4, morphs=False, sparse=False):
    """Separate triangles, each vertex with that many weights on a skin of that many joints."""
    points = random.uniform(-2, 2, (36, 3))
    attributes, primitive = {}, {"indices": file.accessor(random.permutation(36), "u1")}
    if joints:
        chosen = np.array([random.permutation(joints)[:weights] for _ in points])
        attributes = rigs.influences(file, random.dirichlet(np.ones(weights), len(points)), chosen)
    if morphs:
        offsets = random.uniform(-1, 1, (2, 36, 3)) * (random.random((2, 36, 1)) < 0.5)
        write = file.sparse if sparse else file.accessor
        primitive["targets"] = [{"POSITION": write(each)} for each in offsets]
    return file.mesh(points, attributes, **primitive)


def add_random_skin(file, random, joints):
    unbind = [poses.local_matrix(random_transform(random)).T for _ in joints]
    return file.add("skins", joints=list(joints), inverseBindMatrices=file.accessor(unbind))


@pytest.mark.parametrize("weights", [1, 4, 5, 8, 12])
def test_a_skin_follows_all_its_joints_and_not_its_node(api, weights):
    random, file = np.random.default_rng(weights), Gltf()
    for joint in range(14):
        file.add("nodes", **random_transform(random))
        add_random_track(file, random, joint, "rotation", "LINEAR", [0, 1])
    file.add("nodes", children=list(range(14)), **random_transform(random))
    skin = add_random_skin(file, random, random.permutation(14).tolist())
    mesh = add_random_mesh(file, random, joints=14, weights=weights)
    node = file.add("nodes", mesh=mesh, skin=skin, **random_transform(random))
    add_random_track(file, random, node, "translation", "LINEAR", [0, 1])
    assert_poses(api, file, [0.3, 0.8])


def test_weights_that_do_not_add_up_to_one_are_scaled(api):
    file = rigs.hinged(POST, np.zeros(3 * len(POST)))
    weights = np.tile([0.1, 0.3], (3 * len(POST), 1))
    file.json["meshes"][0]["primitives"][0]["attributes"] |= rigs.influences(file, weights)
    mesh = api.store(file.track(1, "translation", [0, 2], [0 * Y, 8 * Y]).glb())
    assert_same_shape(api.triangles(mesh=mesh, clip=0, time=1), POST + 3 * Y)


def test_one_mesh_may_have_two_skins_and_none(api):
    file = rigs.bending()
    joints = [file.add("nodes", translation=[x, 0, 0]) for x in (4, 5)]
    file.add("nodes", children=joints)
    file.add("nodes", mesh=0, skin=file.add("skins", joints=joints))
    file.add("nodes", mesh=0, translation=[-4, 0, 0])
    assert_poses(api, file.track(joints[1], "translation", [0, 2], [5 * X, 5 * X + 4 * Y]), [0.7])


@pytest.mark.parametrize("sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("method", METHODS)
def test_morph_weights_come_from_the_clip_then_the_node_then_the_mesh(api, method, sparse):
    random, file = np.random.default_rng(3), Gltf()
    mesh = add_random_mesh(file, random, morphs=True, sparse=sparse)
    file.json["meshes"][mesh]["weights"] = [0.3, 0.9]
    file.add("nodes", mesh=mesh, weights=[1, 1])
    file.add("nodes", mesh=mesh, weights=[-1, 0.5], translation=[5, 0, 0])
    file.add("nodes", mesh=mesh, translation=[10, 0, 0])
    add_random_track(file, random, 0, "weights", method, [0, 0.5, 2])
    file.track(1, "scale", [0, 2], [(1, 1, 1), (1, 2, 1)])
    assert_poses(api, file, [0.2, 1.3])


def test_a_morph_is_applied_before_the_skin(api):
    random, file = np.random.default_rng(4), rigs.bending()
    mesh = add_random_mesh(file, random, joints=2, weights=2, morphs=True)
    node = file.add("nodes", mesh=mesh, skin=0, weights=[0.5, 0])
    add_random_track(file, random, node, "weights", "LINEAR", [0, 2])
    assert_poses(api, file, [0.4, 1])


def test_instances_ride_on_their_moving_node(api):
    file = rigs.rigid(POST)
    file.json["nodes"][0]["extensions"] = file.instances(
        translation=[0 * X, 9 * X, 9 * Z],
        rotation=[turn(Y, 0), turn(Z, 90), turn(X, 40)],
        scale=[(1, 1, 1), (1, 1, -1), (2, 0.5, 1)],
    )
    parent = file.add("nodes", children=[0])
    file.track(0, "scale", [0, 1], [(1, 1, 1), (1, 3, 1)])
    file.track(parent, "rotation", [0, 1], [turn(Y, 0), turn(Y, 120)])
    assert_poses(api, file, [0.6])
    assert_looks(api, file, 0.6)


def random_scene(random):
    """A tree of six joints, and under them meshes of every kind, with tracks on most of it."""
    file = Gltf()
    for index in range(12):
        node = random_transform(random)
        if index >= 6:
            skinned, morphs, instanced = random.random(3) < 0.4
            weights, sparse = int(random.integers(1, 7)), random.random() < 0.5
            node["mesh"] = add_random_mesh(file, random, 6 * skinned, weights, morphs, sparse)
            if skinned:
                node["skin"] = add_random_skin(file, random, random.permutation(6).tolist())
            else:
                node["scale"][0] *= float(random.choice([-1, 1]))
            if instanced and not skinned:
                paths = random_transform(random)
                rows = {path: random_values(random, path, 3) for path in paths}
                node["extensions"] = file.instances(**rows)
        file.add("nodes", **node)
        if index > 0:
            parent = file.json["nodes"][random.integers(min(index, 6))]
            parent.setdefault("children", []).append(index)
        for path in ["translation", "rotation", "scale"] + ["weights"] * int(index >= 6 and morphs):
            if random.random() < 0.4:
                times = np.cumsum(random.uniform(0.1, 1, random.integers(2, 6)))
                add_random_track(file, random, index, path, str(random.choice(METHODS)), times)
    return file


@pytest.mark.parametrize("seed", range(16))
def test_random_scenes(api, seed):
    random = np.random.default_rng(seed)
    assert_poses(api, random_scene(random), random.uniform(-5, 10, 3).tolist())


# Normals

RING = shapes.torus(12, 8)
RING_NORMALS = shapes.unit(RING - shapes.unit(RING * (1, 0, 1)))


def squashed_and_mirrored():
    file = Gltf()
    file.show(RING, {"NORMAL": file.accessor(RING_NORMALS.reshape(-1, 3))})
    file.track(0, "rotation", [0, 2], [turn(X, 0), turn((1, 1, 0), 170)])
    return file.track(0, "scale", [0, 1, 2], [(1, 1, 1), (-1, 3, 0.5), (1, 1, 1)])


def with_morphed_normals():
    file = rigs.morphing(RING, RING * (1, 3, 1), RING_NORMALS)
    change = shapes.unit(RING_NORMALS / (1, 3, 1)) - RING_NORMALS
    (target,) = file.json["meshes"][0]["primitives"][0]["targets"]
    target["NORMAL"] = file.accessor(change.reshape(-1, 3))
    return file


def folded_by_a_skin():
    # The specification leaves open how joints blend normals, so each vertex here has one joint.
    file = rigs.hinged(RING, RING[..., 0] > 0.01, normals=RING_NORMALS)
    file.track(0, "rotation", [0, 2], [turn(Y, 0), turn((1, 1, 0), 170)])
    return file.track(1, "rotation", [0, 2], [turn(Z, 0), turn(Z, 40)])


NORMALS = {
    "node": squashed_and_mirrored,
    "morph": with_morphed_normals,
    "skin": folded_by_a_skin,
    "flat under a morph": lambda: rigs.morphing(RING, RING + RING[..., :1] ** 2 * Y),
    "flat under a skin": rigs.bending,
}


@pytest.mark.parametrize("case", NORMALS)
def test_normals_follow_the_pose(api, case):
    file = NORMALS[case]()
    glb = api.render(mesh=api.store(file.glb()), clip=0, time=0.9, format="glb").ok().body
    found, expected = Pose(Gltf.read(glb)), Pose(file, 0, 0.9)
    assert_same_shape(found.triangles, expected.triangles)
    corners = poses.match(expected.triangles, found.triangles, 1e-3)
    assert np.abs(found.normals.reshape(-1, 3)[corners] - expected.normals).max() < 0.01
    assert_looks(api, file, 0.9)


# What holds at rest need not hold in a pose


def growing_from_nothing():
    file = rigs.rigid(POST, scale=[0, 0, 0], translation=[0, 3, 0])
    file.add("nodes", mesh=rigs.painted(file, shapes.box()))
    return file.track(0, "scale", [0, 1, 2], [(0, 0, 0), (1, 1, 1), (1, 1, 1)])


def unfolding():
    """At rest one box is a point, another is a line, and only the third has any area."""
    boxes = [shapes.box(centre=(x, 0, 0)) for x in (-2, 0, 2)]
    folded = [boxes[0] * 0 - 2 * X, boxes[1] * Y, boxes[2]]
    return rigs.morphing(np.concatenate(folded), np.concatenate(boxes))


def mirroring(two_sided):
    file = rigs.rigid(POST, two_sided)
    return file.track(0, "scale", [0, 1, 2], [(1, 1, 1), (-1, 1, 1), (-1, 1, 1)])


def unmirroring():
    """A mirrored child, which its parent's mirror turns back."""
    file = rigs.rigid(POST, scale=[1, -1, 1])
    file.add("nodes", children=[0])
    return file.track(1, "scale", [0, 1, 2], [(1, 1, 1), (-1, 1, 1), (-1, 1, 1)])


def mirroring_a_skeleton():
    file = rigs.hinged(POST, POST[..., 0] > 2)
    parent = file.add("nodes", children=[0, 2])
    return file.track(parent, "scale", [0, 1, 2], [(1, 1, 1), (-1, 1, 1), (-1, 1, 1)])


def opening(by):
    """A closed, two-sided box whose lid comes off, so that its inside shows."""
    box = shapes.box((2, 2, 2))
    lid = (box[..., 1] == 1).all(axis=1)
    if by == "morph":
        return rigs.morphing(box, box + lid[:, None, None] * (Y - 2 * X), two_sided=True)
    if by == "skin":
        file = rigs.hinged(box, lid.repeat(3), two_sided=True)
    else:
        file = rigs.rigid(box[~lid], two_sided=True)
        file.add("nodes", mesh=rigs.painted(file, box[lid], two_sided=True))
    return file.track(1, "translation", [0, 1, 2], [0 * Y, Y - 2 * X, Y - 2 * X])


HARD_CASES = {
    **{f"parted by {by}": rigs.parting(by, 1.5) for by in ("skin", "morph", "nodes")},
    **{f"opened by {by}": opening(by) for by in ("skin", "morph", "nodes")},
    "grown from nothing": growing_from_nothing(),
    "unfolded": unfolding(),
    "mirrored, one-sided": mirroring(two_sided=False),
    "mirrored, two-sided": mirroring(two_sided=True),
    "mirrored skeleton": mirroring_a_skeleton(),
    "mirrored twice": unmirroring(),
    "far from its rest": rigs.travelling(),
}


@pytest.mark.parametrize("case", HARD_CASES)
def test_a_hard_case_is_exported_and_drawn_in_its_pose(api, case):
    assert_poses(api, HARD_CASES[case], [0, 0.3, 0.5, 1.9])
    assert_looks(api, HARD_CASES[case], 1.9)


@pytest.mark.parametrize("case", ["grown from nothing", "unfolded", "far from its rest"])
def test_the_description_is_of_what_is_drawn_at_rest(api, case):
    described = api.describe(HARD_CASES[case].glb())
    shape = poses.with_area(Pose(HARD_CASES[case]).triangles)
    assert (described["triangles"], described["warnings"]) == (len(shape), [])
    bounds = [described["bounds"]["min"], described["bounds"]["max"]]
    assert np.allclose(bounds, shapes.bounds(shape), atol=1e-5)


def test_a_model_that_a_clip_enlarges_is_lit_as_before(api):
    file = rigs.rigid(POST).track(0, "scale", [0, 1, 2], [(1, 1, 1), (9, 9, 9), (9, 9, 9)])
    request = {"mesh": api.store(file.glb()), "clip": 0, "width": SIZE, "occlusion": 0}
    small, large = (api.picture(request, time=time) for time in (0, 1))
    assert pictures.changed(small, large, threshold=4).mean() < 0.004


def test_a_model_that_only_its_clip_shows_says_so(api):
    file = rigs.rigid(POST, scale=[0, 0, 0]).track(0, "scale", [0, 1], [(0, 0, 0), (1, 1, 1)])
    described = api.describe(file.glb())
    assert described["warnings"] == ["the model is invisible as it was saved; choose a clip"]
    assert api.picture(mesh=described["name"], clip=0, time=0.5, width=32)[..., 3].any()


def test_a_pose_in_which_nothing_has_area_is_an_empty_picture(api):
    file = rigs.rigid(POST).track(0, "scale", [0, 1], [(0, 0, 0), (1, 1, 1)])
    request = {"mesh": api.store(file.glb()), "clip": 0, "width": 32}
    assert not api.picture(request)[..., 3].any()
    assert len(api.triangles(request)) == 0


def test_a_box_that_moves_around_the_eye_shows_its_inside(api):
    file = rigs.rigid(shapes.box(), two_sided=True)
    file.track(0, "translation", [0, 1, 2], [0 * Z, 5 * Z, 0 * Z])
    camera = {"eye": [0, 0, 5], "target": [0, 0, 0]}
    picture = api.picture(mesh=api.store(file.glb()), clip=0, time=1, camera=camera, width=32)
    assert pictures.covered(picture).all()


def flat_at_rest(by):
    """A fine sheet, which at rest two triangles would draw as well."""
    sheet = shapes.square(48)
    wave, normals = np.sin(7 * sheet[..., :1]) * np.sin(5 * sheet[..., 1:2]), 0 * sheet + Z
    if by == "morph":
        return rigs.morphing(sheet, sheet + 0.3 * wave * Z, normals, two_sided=True)
    file = rigs.hinged(sheet, (1 + wave) / 2, normals=normals, two_sided=True)
    return file.track(1, "translation", [0, 1, 2], [0 * Z, 0.6 * Z, 0.6 * Z])


def small_at_rest():
    """A lumpy ball that is a speck beside a box, until it grows."""
    file, ball = Gltf(), shapes.pebble(8000)
    mesh = rigs.painted(file, ball, {"NORMAL": file.accessor(shapes.unit(ball).reshape(-1, 3))})
    file.add("nodes", mesh=mesh, scale=[0.01] * 3)
    file.add("nodes", mesh=rigs.painted(file, shapes.box()), translation=[1, 0, 0])
    return file.track(0, "scale", [0, 1, 2], [[0.01] * 3, [3] * 3, [3] * 3])


@pytest.mark.parametrize("by", ["morph", "skin", "node"])
def test_levels_of_detail_do_not_show_in_a_pose(api, by):
    file = small_at_rest() if by == "node" else flat_at_rest(by)
    request = {"mesh": api.store(file.glb()), "clip": 0, "time": 1, "width": 128}
    auto, full = (api.picture(request, detail=detail) for detail in ("auto", "full"))
    assert (np.abs(auto - full).max(axis=2) > 24).sum() < 0.01 * (full[..., 3] > 0).sum()
    assert_looks(api, file, 1)


# Each changes the first sampler or channel of a sound animation.
DAMAGE = {
    "too few values": lambda file: {"output": file.accessor([X])},
    "values of the wrong type": lambda file: {"output": file.accessor([1, 2, 3])},
    "values that are not numbers": lambda file: {"output": file.accessor([X, np.nan * X, X])},
    "times that go back": lambda file: {"input": file.accessor([0, 2, 1])},
    "times that are not numbers": lambda file: {"input": file.accessor([0, np.nan, np.inf])},
    "a missing accessor": lambda file: {"input": 999},
    "a spline without tangents": lambda file: {"interpolation": "CUBICSPLINE"},
    "a missing sampler": lambda file: {"sampler": 7},
    "a missing node": lambda file: {"target": {"node": 7, "path": "translation"}},
}


@pytest.mark.parametrize("case", DAMAGE)
def test_a_damaged_animation_leaves_the_model_drawable_with_a_warning(api, case):
    file = rigs.rigid(POST).track(0, "translation", [0, 1, 2], [X, Y, Z], clip="damaged")
    file.track(0, "translation", [0, 1], [0 * Y, 2 * Y], clip="sound")
    change, animation = DAMAGE[case](file), file.json["animations"][0]
    animation["channels" if change.keys() & {"sampler", "target"} else "samplers"][0] |= change
    described = api.describe(file.glb())
    assert len(described["warnings"]) == 1
    request = {"mesh": described["name"], "time": 0.5, "width": 16}
    assert_same_shape(api.triangles(request), POST)
    assert_same_shape(api.triangles(request, clip="sound"), POST + Y)
    assert api.render(request, clip="damaged").status in (200, 422)


# Sequences

VIEW = {"clip": 0, "width": SIZE, "camera": {"yaw": 20, "pitch": 15}}


@pytest.fixture(scope="module")
def bar(api):
    return VIEW | {"mesh": api.store(rigs.bending().glb())}


@pytest.mark.parametrize(
    ("duration", "sequence", "count"),
    [
        (1.3, {"fps": 10}, 13),
        (0.52, {"start": 0}, 12),
        (0.53, {"turns": 1}, 13),
        (1.3, {"fps": 10, "start": 9}, 4),
        (1.3, {"frames": 3}, 3),
    ],
)
def test_a_sequence_is_as_long_as_its_clip(api, duration, sequence, count):
    file = rigs.rigid(POST).track(0, "translation", [0.1, duration], [X, Y])
    assert len(api.frames(mesh=api.store(file.glb()), clip=0, width=16, sequence=sequence)) == count


def test_the_frame_limit_holds_for_a_long_clip(api):
    file = rigs.rigid(POST).track(0, "translation", [0, 1e30], [X, Y])
    request = {"mesh": api.store(file.glb()), "clip": 0, "width": 16, "format": "zip"}
    api.render(request, sequence={"fps": 24}).refused(422, mentions="sequence.frames")


def test_the_camera_stays_still_unless_told_to_turn(api):
    file = Gltf()
    file.show(POST, material=rigs.material(file, (1, 0, 0, 1)))
    file.show(shapes.box(), material=rigs.material(file, (0, 0, 1, 1)))
    file.track(1, "translation", [0, 1], [6 * Y, 6 * Y + 5 * X])
    request = VIEW | {"mesh": api.store(file.glb()), "lighting": "unlit"}

    def masks(channel, **sequence):
        frames = api.frames(request, sequence={"fps": 4} | sequence)
        return [pictures.covered(frame) & (frame[..., channel] > 127) for frame in frames]

    post, box, turning = masks(0), masks(2), masks(0, turns=1)
    assert min(pictures.overlap(post[0], mask) for mask in post) > 0.99
    assert max(pictures.overlap(box[0], mask) for mask in box[1:]) < 0.5
    assert max(pictures.overlap(turning[0], mask) for mask in turning[1:]) < 0.7


def jumping():
    """Leaves its place for a single frame of 24."""
    times = np.array([0, 6.5, 7.5, 24]) / 24
    return rigs.rigid(POST).track(0, "translation", times, [0 * Y, 8 * Y, 0 * Y, 0 * Y], "STEP")


FRAMED = {
    "bending": (rigs.bending(), {"fps": 4}),
    "bending and turning": (rigs.bending(), {"fps": 4, "turns": 1}),
    "travelling": (rigs.travelling(), {"fps": 4}),
    "half of the clip": (rigs.travelling(), {"fps": 8, "frames": 8}),
    "morphing": (rigs.parting("morph", 4), {"fps": 4}),
    "jumping": (jumping(), {"fps": 24}),
}


@pytest.mark.parametrize("case", FRAMED)
def test_the_whole_motion_fits_and_fills_the_frame(api, case):
    file, sequence = FRAMED[case]
    frames = api.frames(VIEW, mesh=api.store(file.glb()), sequence=sequence)
    assert min(min(pictures.margins(frame)) for frame in frames) > 0
    assert 0.8 < pictures.extent(np.max(frames, axis=0)).max() / SIZE < 0.94


@pytest.mark.parametrize("case", ["bending", "travelling", "morphing"])
def test_a_still_is_framed_on_its_pose(api, case):
    file = FRAMED[case][0]
    posed = api.picture(VIEW, mesh=api.store(file.glb()), time=1.2)
    baked = api.picture(
        mesh=api.store(Pose(file, 0, 1.2).baked()), camera=VIEW["camera"], width=SIZE
    )
    assert pictures.margins(posed) == pytest.approx(pictures.margins(baked), abs=2)


def assert_frames_are_stills(api, request, sequence, stills):
    """`stills` has, for each frame, the fields of the still that it must equal."""
    reply = api.render(request, format="zip", sequence=sequence).ok()
    frames = list(pictures.unzip(reply.body).values())
    assert len(frames) == len(stills)
    request = {name: value for name, value in request.items() if name != "camera"}
    for frame, fields in zip(frames, stills):
        query = urlencode(dotted(request) | dotted(fields))
        still = api.get(f"/v1/render?{query}&{reply.headers['Facetd-Camera']}").picture()
        assert not pictures.changed(frame, still).any()
    pictures.assert_differ(frames[0], frames[1])


@pytest.mark.parametrize(
    "more",
    [{}, {"shadow": 1, "occlusion": 1}, {"effect": "voxelize", "params": {"progress": 0.25}}],
    ids=["plain", "shadow", "effect"],
)
def test_a_frame_is_the_still_at_its_time(api, bar, more):
    stills = [{"time": 1.25 + k / 2} for k in range(4)]
    assert_frames_are_stills(api, bar | more | {"time": 1.25}, {"fps": 2}, stills)


def test_slices_match_the_whole(api):
    request = VIEW | {"mesh": api.store(rigs.travelling().glb()), "effect": "crystals"}
    whole = api.frames(request, sequence={"fps": 3})
    middle = api.frames(request, sequence={"fps": 3, "start": 2, "count": 2})
    assert len(whole) == 6 and np.array_equal(middle, whole[2:4])


@pytest.mark.parametrize("effect", ["voxelize", "slice", "rotate", "extrude", "wireframe"])
def test_a_showcase_plays_without_its_turns_and_its_keys_for_time(api, bar, effect):
    stills = [{"time": k / 3} for k in range(4)]
    if effect in ("voxelize", "slice"):
        for still, progress in zip(stills, [0, 0.5, 1, 0.5]):
            still["params"] = {"progress": progress}
    assert_frames_are_stills(api, bar | {"effect": effect}, {"fps": 3, "frames": 4}, stills)


def test_the_request_s_own_keys_for_time_drive_the_clip(api, bar):
    sequence = {"frames": 3, "animate": {"time": [1, 0.25]}}
    assert_frames_are_stills(api, bar, sequence, [{"time": time} for time in (1, 0.625, 0.25)])


# Other people's files, from the folder that TEST_MODELS names. Without it there are no such tests.

if os.environ.get("TEST_MODELS"):

    @pytest.mark.parametrize(
        "name",
        ["field/gltf/CesiumMan.glb", "field/gltf/BoxAnimated.glb", "models/gltf/Fox/Fox.gltf"],
    )
    def test_a_real_model_plays_each_of_its_clips(api, name):
        path = Path(os.environ["TEST_MODELS"], name)
        file = Gltf.read(path.read_bytes(), path.parent)
        sides = [each["uri"] for each in file.json["buffers"] if "uri" in each]
        files = {side: (side, (path.parent / side).read_bytes()) for side in sides}
        form = multipart(files={"mesh": (path.name, path.read_bytes())} | files)
        described = api.send("POST", "/v1/meshes", *form).json()
        for clip, animation in enumerate(file.json["animations"]):
            length, mesh = poses.duration(file, clip), described["name"]
            assert_poses(api, file, [0.37 * length, 0.81 * length], clip, mesh)
            assert_looks(api, file, 0.6 * length, clip, mesh)
            listed = {"name": animation.get("name", str(clip)), "duration": pytest.approx(length)}
            assert described["clips"][clip] == listed


def test_a_morph_that_dwarfs_its_mesh_still_gives_a_valid_model(api):
    """It folds a corner back from 1e30, so rounding errors are far larger than what is left."""
    file = Gltf()
    corners = np.array([(0, 0, 0), (1, 1e30, 0), (0, 0, 1)], np.float32)
    target = {"POSITION": file.accessor(corners[[1, 0, 1]] * (0, 1, 0))}
    file.add("nodes", mesh=file.mesh(corners, targets=[target]), weights=[1])
    assert api.describe(file.track(0, "weights", [0, 1], [1, 0]).glb())["triangles"] == 1
