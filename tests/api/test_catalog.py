"""What holds for every effect. The parameters come from /v1/effects, so new ones are covered."""

import numpy as np
import pytest
from support import formats, pictures, shapes
from support.daemon import ROOT

EFFECTS = sorted(path.stem for path in (ROOT / "shaders/effects").glob("*.glsl"))

# Parameters that act only beside another one.
COMPANIONS = {
    ("voxelize", "stretch"): {"band": 10, "progress": 0.8},
    ("voxelize", "travel"): {"band": 10, "progress": 0.8},
    ("wireframe", "crease_width"): {"crease_angle": 0},
}


@pytest.fixture(scope="module")
def schemas(api):
    return {e["name"]: e["params"] for e in api.get("/v1/effects").json()["effects"]}


@pytest.fixture(scope="module")
def trough(api):
    """Part of a torus: it has curves, creases, open borders and back faces in view."""
    torus = shapes.torus(16, 8)
    return api.store(formats.obj(torus[torus[..., 1].max(axis=1) < 0.3][48:]))


def extremes(schema):
    if "enum" in schema:
        return schema["enum"]
    if schema.get("format") == "mesh":
        return ["demo:cube", "demo:torus"]
    if schema["type"] == "boolean":
        return [False, True]
    if "items" in schema:
        return [[bound] * 3 for bound in extremes(schema["items"])]
    return [schema["minimum"], schema["maximum"]]


def test_each_file_is_an_effect(schemas):
    assert sorted(schemas) == EFFECTS


@pytest.mark.parametrize("effect", [name for name in EFFECTS if name != "none"])
def test_each_parameter_renders_at_its_bounds_and_changes_the_picture(api, schemas, trough, effect):
    request = {"mesh": trough, "effect": effect, "time": 0.37, "width": 64}
    request["camera"] = {"fit": "model", "zoom": 0.8}
    idle = []
    for name, schema in schemas[effect].items():
        params = COMPANIONS.get((effect, name), {})
        if (effect, name) == ("wireframe", "cell_size"):
            request = request | {"mesh": "demo:sphere"}  # Only a fine mesh is shown as cells.
        first, *others = (api.picture(request, params=params | {name: v}) for v in extremes(schema))
        if min(pictures.changed(first, other).sum() for other in others) < 8:
            idle.append(name)
    assert idle == []


def steps_between(frames):
    """How much each frame differs from the next, in blocks of 4 by 4, so that thin lines blur."""
    shown = np.array([pictures.over(frame, 64) for frame in frames])
    shown = shown.reshape(len(frames), 12, 4, 12, 4, 3).mean(axis=(2, 4))
    return np.abs(np.diff(shown, axis=0)).mean(axis=(1, 2, 3))


@pytest.mark.parametrize("effect", EFFECTS)
def test_a_showcase_has_no_jump_even_at_its_seam(api, trough, effect):
    """Motion spreads over frames that are put between two others, and a jump does not."""
    count, split = 15, 8
    request = {"mesh": trough, "effect": effect, "width": 48, "camera": {"fit": "sphere"}}
    frames = api.frames(request, sequence={"frames": count})
    frames.append(frames[0])
    steps = steps_between(frames)
    assert steps.max() > 0.2
    for i in {int(steps.argmax()), count - 1}:
        between = {"frames": count * split, "start": i * split, "count": split}
        finer = steps_between([*api.frames(request, sequence=between), frames[i + 1]])
        assert finer.max() < 0.6 * steps[i] + 0.05


@pytest.mark.parametrize(
    ("effect", "field"),
    [(name, "params.progress") for name in ("crystals", "voxelize", "explode", "slice")]
    + [(name, "time") for name in ("rotate", "extrude", "fur")],
)
def test_no_piece_pops(api, trough, effect, field):
    """Over so short a step nothing moves far, but a piece that pops changes its pixels fully."""
    sequence = {"frames": 12, "animate": {"time": [0, 0], field: [0.3, 0.302]}}
    frames = api.frames(mesh=trough, effect=effect, width=96, sequence=sequence)
    assert max(pictures.changed(a, b, 140).sum() for a, b in zip(frames, frames[1:])) <= 1


@pytest.mark.parametrize("cell_size", [0, 0.035])
def test_a_slab_starts_in_the_light_that_its_surface_had(api, cell_size):
    request = {"mesh": api.store(formats.obj(shapes.square())), "effect": "slice", "width": 64}
    request |= {"camera": {"yaw": 180}, "params": {"cell_size": cell_size, "thickness": 0.5}}
    pictures.assert_alike(*(api.picture(request, params={"progress": p}) for p in (0, 1e-4)))


def outwardness(faces, inside):
    """The cosine between each face's normal and the way to it from a point."""
    away = shapes.unit(faces.mean(axis=-2) - inside)
    return (shapes.unit(shapes.area_vectors(faces)) * away).sum(axis=-1)


@pytest.mark.parametrize(
    ("effect", "params", "faces"),
    [
        ("crystals", {"variation": 0}, 18),
        ("explode", {"stagger": 0}, 4),
        ("extrude", {"coverage": 1, "wavelength": 20, "direction": [1, 0, 0]}, 7),
        ("voxelize", {"band": 10}, 12),
    ],
)
def test_solid_pieces_are_wound_outward(api, effect, params, faces):
    box = shapes.box()
    emitted = api.triangles(mesh=api.store(formats.obj(box)), effect=effect, params=params)
    pieces = emitted[len(box) if effect in ("crystals", "extrude") else 0 :]
    middles = pieces.reshape(-1, 3 * faces, 3).mean(axis=1).repeat(faces, axis=0)
    assert len(pieces) > 1000 and outwardness(pieces, middles).min() > 0


@pytest.mark.parametrize("cell_size", [0, 0.035, 0.3])
def test_slabs_are_wound_outward(api, cell_size):
    params = {"shift": 0, "cell_size": cell_size}
    slabs = api.triangles(mesh=api.store(formats.obj(shapes.box())), effect="slice", params=params)
    assert outwardness(slabs, 0).min() > 0


@pytest.mark.parametrize("effect", ["wireframe", "normals", "fur"])
def test_lines_and_blades_face_the_eye(api, effect):
    box = shapes.box()
    request = {"mesh": api.store(formats.obj(box)), "effect": effect}
    strips = api.triangles(request, camera={"eye": [3, 4, 5], "target": [0, 0, 0]})[len(box) :]
    facing = outwardness(strips, np.array([3, 4, 5])) < 0
    # A blade that curls toward the eye shows a little of its back.
    assert facing.mean() >= (0.9 if effect == "fur" else 1)


@pytest.mark.parametrize("effect", EFFECTS)
def test_needles_and_specks_emit_finite_faces(api, schemas, effect):
    needle = [[0, 0, 0], [1, 0, 0], [0.5, 1e-7, 0]]
    speck = np.eye(3) * 1e-6
    mesh = api.store(formats.obj(np.concatenate([shapes.box() + 1, [needle, speck]])))
    params = {"cell_size": 0} if "cell_size" in schemas[effect] else {}
    emitted = api.triangles(mesh=mesh, effect=effect, params=params, time=1)
    assert len(emitted) > 0 and np.abs(emitted).max() < 50


@pytest.mark.parametrize("thickness", [0.02, 0.2])
@pytest.mark.parametrize("progress", [0.2, 1])
def test_slice_cuts_large_triangles_into_every_slab(api, thickness, progress):
    gap, band, radius = 0.5, 0.01, 2**0.5
    params = {"thickness": thickness, "progress": progress, "gap": gap, "band": band}
    params |= {"cell_size": 0, "swing": 0, "shift": 0}
    slabs = api.triangles(
        mesh=api.store(formats.obj(shapes.square())), effect="slice", params=params
    )
    assert np.ptp(slabs[..., 1], axis=1).max() <= thickness * radius * 1.001
    # The square is 2 wide and 2 high, and only the last loose slab is in doubt.
    assert shapes.area(slabs) == pytest.approx(4 * (1 - gap * progress), abs=thickness * radius)


@pytest.mark.parametrize(("progress", "whole"), [(0, "demo:knot"), (1, "demo:cube")])
def test_into_is_whole_at_both_ends(api, progress, whole):
    request = {"mesh": "demo:knot", "effect": "voxelize"}
    emitted = api.triangles(request, params={"into": "demo:cube", "progress": progress})
    plain = api.triangles(mesh=whole)
    assert len(emitted) == len(plain)

    def share_of_box(shape):
        return shapes.area(shape) / (np.ptp(shape, axis=(0, 1)) ** 2).sum()

    assert share_of_box(emitted) == pytest.approx(share_of_box(plain), rel=1e-4)


def test_into_has_its_own_scale_up_axis_and_place(api):
    upright = shapes.signpost()
    lying = api.store(formats.binary_stl(upright @ shapes.UPRIGHT["z"] * 100 + 7))
    request = {"mesh": api.store(formats.obj(upright)), "effect": "voxelize", "width": 64}
    start, middle, end = (
        api.picture(request, params={"into": lying, "progress": p}) for p in (0, 0.5, 1)
    )
    pictures.assert_alike(start, end)
    pictures.assert_differ(start, middle)


def test_into_names_a_missing_mesh(api):
    reply = api.render(mesh="demo:cube", effect="voxelize", params={"into": "absent"})
    reply.refused(404, "mesh_not_found", "/params/into", "absent")
