"""`channels`: the arrays are compared with rays that NumPy casts through transforms.json."""

import io
import json

import numpy as np
import pytest
from support import daemon, formats, pictures, rigs, shapes, threemf
from support.gltf import Gltf
from support.poses import Pose

ALL = {"format": "zip", "channels": ["color", "depth", "normal", "part"], "width": 56, "height": 40}
CUBE = {"mesh": "demo:cube", "format": "zip", "width": 16}

# Three boxes with faces, edges and corners in common.
BLOCKS = [shapes.box(centre=centre) for centre in [(0, 0, 0), (1, 0, 0), (0, 1, 0)]]


class Frame:
    """One frame's files, read as the manual says."""

    def __init__(self, files, index=0):
        transforms = json.loads(files["transforms.json"])
        self.camera = camera = transforms["frames"][index]
        self.matrix = np.array(camera["transform_matrix"])
        for name in ("depth", "normal", "part"):
            if path := camera.get(f"{name}_file_path"):
                setattr(self, name, np.load(io.BytesIO(files[path])))
        u, v = np.meshgrid(np.arange(transforms["w"]) + 0.5, np.arange(transforms["h"]) + 0.5)
        aside = [(u - camera["cx"]) / camera["fl_x"], (camera["cy"] - v) / camera["fl_y"], 0 * u]
        aside = np.stack(aside, axis=-1) @ self.matrix[:3, :3].T
        is_parallel = {"PINHOLE": False, "ORTHOPHOTO": True}[transforms["camera_model"]]
        self.origins = self.matrix[:3, 3] + aside * is_parallel
        self.directions = aside * (not is_parallel) - self.matrix[:3, 2]

    def points(self):
        return self.origins + self.directions * self.depth[..., None]

    def cast(self, shape, pixels=...):
        """The depth of the nearest triangle and its index; 0 and -1 where there is none."""
        origins, directions = self.origins[pixels], self.directions[pixels]
        first, along, across = shape[:, 0], shape[:, 1] - shape[:, 0], shape[:, 2] - shape[:, 0]
        normals, found = np.cross(along, across), []
        for origin, direction in zip(origins.reshape(-1, 3), directions.reshape(-1, 3)):
            offset = origin - first
            turned = np.cross(offset, direction)
            with np.errstate(divide="ignore", invalid="ignore"):
                scale = -1 / (normals @ direction)
                u, v = (across * turned).sum(1) * scale, -(along * turned).sum(1) * scale
                depth = (offset * normals).sum(1) * scale
                depth[~((u >= 0) & (v >= 0) & (u + v <= 1) & (depth > 0))] = np.inf
            found.append((depth.min(), depth.argmin()) if depth.min() < np.inf else (0, -1))
        depths, indices = np.transpose(found).reshape(2, *origins.shape[:-1])
        return depths, indices.astype(int)


def unzip(reply):
    return pictures.unzip_files(reply.ok().body)


def draw(api, model, **changes):
    return Frame(unzip(api.render_file(model, ALL, **changes)))


def assert_shows(frame, parts, pixels=..., tolerance=1e-6):
    """`parts` maps a part's index to its triangles. One ray may pass an edge on its other side."""
    shape = np.concatenate(list(parts.values()))
    labels = np.concatenate([np.full(len(each), k + 1) for k, each in parts.items()] + [[0]])
    depths, indices = frame.cast(shape, pixels)
    assert (indices >= 0).mean() > 0.03
    assert (np.abs(frame.depth[pixels] - depths) > tolerance * depths.max()).sum() <= 1
    assert (frame.part[pixels] != labels[indices]).sum() <= 1
    assert np.array_equal(frame.part > 0, frame.depth > 0)
    assert np.allclose(np.linalg.norm(frame.normal, axis=-1), frame.depth > 0, atol=1e-6)
    return indices


def assert_flat_normals(frame, shape, indices):
    faces = shapes.unit(shapes.area_vectors(shape))[indices] * (indices >= 0)[..., None]
    assert (np.abs(frame.normal - faces).max(axis=-1) > 1e-4).sum() <= 1


def obj_of(parts):
    """Equal points are one vertex, also between parts."""
    points, indices = np.unique(np.concatenate(parts).reshape(-1, 3), axis=0, return_inverse=True)
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in points.tolist()]
    faces = iter(indices.reshape(-1, 3) + 1)
    for k, part in enumerate(parts):
        lines += [f"o part{k}", *("f {} {} {}".format(*next(faces)) for _ in part)]
    return "\n".join(lines).encode()


def test_the_files_have_their_names_types_and_shapes(api):
    request = ALL | {"mesh": "demo:torus", "antialias": False}
    files = unzip(api.render(request))
    names = ["frame-0000.png", "depth-0000.npy", "normal-0000.npy", "part-0000.npy"]
    assert list(files) == [*names, "transforms.json"]
    frame = Frame(files)
    assert frame.camera["file_path"] == names[0]
    assert (frame.depth.dtype, frame.depth.shape) == (np.float32, (40, 56))
    assert (frame.normal.dtype, frame.normal.shape) == (np.float32, (40, 56, 3))
    assert (frame.part.dtype, frame.part.shape) == (np.uint16, (40, 56))
    assert frame.camera["fl_y"] == pytest.approx(20 / np.tan(np.radians(15)))
    del request["channels"]
    picture = api.picture(request, format="png", detail="full")
    assert np.array_equal(pictures.decode(files[names[0]]), picture)
    assert np.array_equal(frame.part, pictures.covered(picture))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"up": "z", "camera": {"roll": 25, "zoom": 1.7, "fov": 70}},
        {"up": "-x", "camera": {"projection": "orthographic", "roll": -100, "zoom": 1.3}},
        {"up": "-z", "camera": {"pitch": -90, "yaw": 10}},
        {"camera": {"eye": [2, 1.2, 0.9], "target": [0, 0.4, 0], "fov": 110}},
        {"shadow": 1, "grid": 0.5, "background": "white", "glow": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("offset", [0, 4e7])
def test_depth_unprojected_lands_on_the_mesh(api, changes, offset):
    shape = shapes.signpost() + (offset, -offset / 2, offset / 4)
    camera = dict(changes.get("camera", {}))
    for name in {"eye", "target"} & set(camera):
        camera[name] = (camera[name] + offset * np.array([1, -0.5, 0.25])).tolist()
    frame = draw(api, obj_of([shape]), **changes | {"camera": camera})
    assert_flat_normals(frame, shape, assert_shows(frame, {0: shape}))
    turn = frame.matrix[:3, :3]
    assert np.allclose(turn @ turn.T, np.eye(3)) and np.linalg.det(turn) > 0


def test_the_normals_of_an_ellipsoid_are_its_gradient(api):
    ball, radii, file = shapes.unit(shapes.pebble(8000)), np.array([3, 1, 2]), Gltf()
    mesh = file.mesh(ball, {"NORMAL": file.accessor(ball.reshape(-1, 3))})
    file.add("nodes", mesh=mesh, scale=radii.tolist())
    frame = draw(api, file.glb(), up="x", camera={"roll": 40})
    seen = frame.depth > 0
    gradients = shapes.unit(frame.points()[seen] / radii**2)
    assert seen.sum() > 200 and np.abs(frame.normal[seen] - gradients).max() < 0.01


def test_a_sheet_has_the_normal_of_the_side_that_is_seen(api):
    for yaw, side in [(20, 1), (160, -1)]:
        frame = draw(api, obj_of([shapes.square()]), camera={"yaw": yaw})
        assert np.allclose(np.unique(frame.normal[frame.depth > 0].round(5), axis=0), (0, 0, side))


def test_levels_of_detail_are_not_drawn(api):
    shape = shapes.pebble(40000).astype(np.float32).astype(float)
    request = {"mesh": api.store(formats.binary_stl(shape)), "width": 16, "height": 16}
    assert api.render(request).body != api.render(request, detail="full").body
    assert_shows(Frame(unzip(api.render(ALL | request))), {0: shape}, np.s_[::2, ::2])


def test_parts_are_exact_where_they_touch(api):
    halves = np.split(shapes.square(4) * 0.5 + (1, 1, 0.5), 2)
    parts = [*BLOCKS, *halves]
    model = obj_of(parts)
    assert [part["name"] for part in api.describe(model)["parts"]] == [f"part{k}" for k in range(5)]
    assert_shows(draw(api, model), dict(enumerate(parts)))
    assert_shows(draw(api, model, part="part2"), {2: parts[2]})


def test_lines_and_points_have_their_parts(api):
    loose = (
        b"\no wire\nv 3 0 0\nv 3 2 0\nl -1 -2\no dot\nv -2 1 0\np -1\no last\nv 4 0 0\nv 4 2 0\n"
    )
    frame = draw(api, obj_of(BLOCKS[:1]) + loose + b"l -1 -2", camera={"yaw": 0, "pitch": 0})
    for label, x in [(2, 3), (3, -2), (4, 4)]:
        points = frame.points()[frame.part == label]
        assert len(points) and np.allclose(points[:, ::2], (x, 0), atol=0.2)
    assert np.allclose(np.linalg.norm(frame.normal, axis=-1), frame.depth > 0)


def test_a_plate_keeps_the_numbers_of_its_parts(api):
    solids = "".join(threemf.solid(k + 1, block) for k, block in enumerate(BLOCKS))
    root = threemf.model(solids, "".join(threemf.item(k) for k in (1, 2, 3)))
    plates = threemf.plate(1, (2, 0)) + threemf.plate(2, (1, 0), (3, 0))
    model = threemf.package(root, {"Metadata/model_settings.config": f"<config>{plates}</config>"})
    for plate, shown in [(0, (0, 1, 2)), (1, (1,)), (2, (0, 2))]:
        assert_shows(draw(api, model, plate=plate), {k: BLOCKS[k] for k in shown})


@pytest.fixture(scope="module")
def stage():
    """A still part, one that a clip moves far and mirrors, and two cameras that ride on that."""
    file = Gltf()
    file.add("nodes", mesh=file.mesh(BLOCKS[0]), scale=[9, 1, 3])
    file.add("nodes", mesh=file.mesh(shapes.signpost()), children=[2, 3])
    lenses = {"perspective": {"yfov": 0.8, "znear": 0.1}, "orthographic": {"xmag": 4, "ymag": 4}}
    for kind, lens in lenses.items():
        camera = file.add("cameras", type=kind, **{kind: {"znear": 0.1, "zfar": 99} | lens})
        turn = shapes.unit(np.array([-0.1, 0.1, 0.3, 1])).tolist()
        file.add("nodes", camera=camera, translation=[3.1, 2.2, 9], rotation=turn)
    file.track(1, "translation", [0, 2], [(0, 1.1, 0), (7, 3, 1)])
    return file.track(1, "scale", [0, 1, 2], [(1, 1, 1), (1, 1, 1), (-1, 1, 1)], "STEP")


def posed(file, time):
    return {k: Pose(file, 0, time, roots=[k]).triangles for k in (0, 1)}


@pytest.mark.parametrize("camera", [{}, {"name": 0}, {"name": 1}], ids=str)
def test_each_frame_of_a_slice_has_its_pose_and_camera(api, stage, camera):
    sequence = {"fps": 2, "frames": 4, "start": 1, "count": 2, "turns": 0 if camera else 1}
    files = unzip(api.render_file(stage.glb(), ALL, clip=0, camera=camera, sequence=sequence))
    assert len(files) == 9 and len(json.loads(files["transforms.json"])["frames"]) == 2
    for index, number in enumerate((1, 2)):
        frame = Frame(files, index)
        assert frame.camera["file_path"] == f"frame-{number:04}.png" in files
        parts = posed(stage, number / 2)
        indices = assert_shows(frame, parts, tolerance=3e-6)
        assert_flat_normals(frame, np.concatenate(list(parts.values())), indices)
        if camera:
            assert np.allclose(frame.matrix, Pose(stage, 0, number / 2).matrices[2], atol=1e-5)


def test_heavy_instancing_keeps_parts_and_depth(api):
    file, stone = Gltf(), shapes.pebble(4200)
    mesh, k = file.mesh(stone), np.arange(80)
    places = np.stack([k % 8, k // 8, 0 * k], axis=1) * 1.5
    file.add("nodes", mesh=file.mesh(BLOCKS[0]), scale=[30, 20, 1], translation=[11, 7, -3])
    for shift in (0, 12):
        instances = file.instances(translation=places + (shift, 0, 0))
        file.add("nodes", mesh=mesh, extensions=instances)
    frame = draw(api, file.glb(), camera={"yaw": 0, "pitch": 0})
    points = frame.points()
    expected = np.where(points[..., 2] < -2, 1, np.where(points[..., 0] < 11.25, 2, 3))
    sure = (frame.depth > 0) & (np.abs(points[..., 0] - 11.25) > 0.6)
    assert np.array_equal(frame.part[sure], expected[sure]) and len(set(frame.part.flat)) == 4
    near = {k: Pose(file, roots=[k]).triangles for k in range(3)}
    assert_shows(frame, near, np.s_[20, 18:42:6], tolerance=3e-6)


@pytest.mark.parametrize(
    ("effect", "params"),
    [
        ("explode", {"progress": 0.1}),
        ("explode", {"progress": 0.1, "cell_size": 0}),
        ("slice", {}),
        ("voxelize", {}),
        ("crystals", {}),
    ],
)
@pytest.mark.parametrize("clip", [{}, {"clip": 0, "time": 0.5}], ids=str)
def test_pieces_count_and_belong_to_their_parts(api, effect, params, clip):
    file = Gltf()
    for x in (-2.5, 0, 2.5):
        file.add("nodes", mesh=file.mesh(BLOCKS[0]), translation=[x, 0, 0])
    file.track(2, "translation", [0, 1], [(2.5, 0, 0), (2.5, 1, 0)])
    request = {"mesh": api.store(file.glb()), "effect": effect, "params": params} | clip
    frame = Frame(unzip(api.render(ALL | request)))
    seen = frame.depth > 0
    assert np.array_equal(frame.part[seen], np.round(frame.points()[seen][:, 0] / 2.5) + 2)
    assert len(set(frame.part.flat)) > 2
    some = tuple(np.argwhere(seen)[::5].T)
    depths, _ = frame.cast(api.triangles(request).astype(float), some)
    assert np.mean(np.abs(frame.depth[some] - depths) < 1e-4) > 0.9


def test_parts_survive_the_split_at_a_region(api):
    region = {"center": [0.5, 0.5, 0.5], "radius": 0.7}
    still = {"speed": 0, "cell_size": 0}
    frame = draw(api, obj_of(BLOCKS), effect="rotate", params=still, region=region)
    assert_shows(frame, dict(enumerate(BLOCKS)), tolerance=1e-5)


def test_glass_counts_and_cut_out_texels_do_not(api):
    file, square = Gltf(), shapes.square()
    holes = file.texture([[(255, 255, 255, 0), (255, 255, 255, 255)]])
    cut = file.add("materials", alphaMode="MASK", pbrMetallicRoughness={"baseColorTexture": holes})
    uvs = file.accessor(square.reshape(-1, 3)[:, :2] / 2 + 0.5)
    file.show(square + (0, 0, 1), {"TEXCOORD_0": uvs}, material=cut)
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    file.show(square, material=rigs.material(file, (1, 1, 1, 1), extensions=glass))
    frame = draw(api, file.glb(), camera={"yaw": 0, "pitch": 0, "projection": "orthographic"})
    x, _, z = frame.points()[frame.depth > 0].T
    inner = (np.abs(x) > 0.1) & (np.abs(x) < 0.9)
    assert np.allclose(z[inner], x[inner] > 0, atol=1e-5) and len(set(frame.part.flat)) == 3


def test_bands_of_a_large_frame_join(api):
    plane = shapes.square(3) * 10
    camera = {"eye": [1, 2, 3], "target": [0, 0, 0]}
    frame = draw(api, obj_of([plane]), width=1100, height=1001, channels="depth", camera=camera)
    assert frame.depth.all() and np.abs(frame.points()[..., 2]).max() < 2e-6


def test_every_interface_gives_the_same_file(api, start_daemon, tmp_path):
    reply = api.render(CUBE, channels=["depth", "part"])
    assert list(unzip(reply)) == ["depth-0000.npy", "part-0000.npy", "transforms.json"]
    (tmp_path / "config.json").write_text(
        json.dumps({"presets": {"data": {"format": "zip", "channels": ["part", "depth"]}}})
    )
    preset = start_daemon("--config", str(tmp_path / "config.json")).client
    for other in (
        api.render(CUBE, channels="part, depth,part"),
        api.render_by_query(CUBE | {"channels": "depth,part"}),
        preset.render(mesh="demo:cube", width=16, preset="data"),
    ):
        assert (other.body, other.headers["ETag"]) == (reply.body, reply.headers["ETag"])
    daemon.run(tmp_path, "render", "demo:cube", "-o", "out.zip", "width=16", "channels=depth,part")
    assert (tmp_path / "out.zip").read_bytes() == reply.body

    others = [api.render(CUBE), api.render(CUBE, channels="color"), reply]
    assert len({each.headers["ETag"] for each in others}) == 3
    assert list(unzip(others[0])) == ["frame-0000.png"]
    assert list(unzip(others[1])) == ["frame-0000.png", "transforms.json"]


@pytest.mark.parametrize(
    ("changes", "code", "mentions"),
    [
        ({"channels": "depth,normals"}, "bad_value", ["color, depth, normal, part", '"normal"']),
        ({"channels": ["depth", 1]}, "bad_value", "each of channels"),
        ({"channels": ["depth,part"]}, "bad_value", "one of"),
        ({"channels": "depth,"}, "bad_value", "one of"),
        ({"channels": ""}, "bad_value", "one of"),
        ({"channels": []}, "bad_value", "one or more"),
        ({"channels": True}, "bad_value", "between commas"),
        ({"channels": "depth", "format": "png"}, "conflicting_fields", "zip"),
    ],
    ids=str,
)
def test_bad_values_are_refused(api, changes, code, mentions):
    api.render(CUBE, **changes).refused(422, code, "/channels", mentions)


def test_arrays_count_toward_the_limit_on_pixels(api):
    request = CUBE | {"mesh": "absent", "width": 2000, "sequence": {"frames": 80}}
    api.render(request, channels="normal").refused(404)
    api.render(request, channels="normal,part").refused(422, "limit_exceeded", None, "channels")


def test_more_parts_than_the_array_can_number_are_refused(api):
    model = "".join(f"o {k}\nv {k} 0 0\np -1\n" for k in range(65536)).encode()
    request = CUBE | {"mesh": api.store(model)}
    api.render(request, channels="part").refused(422, "limit_exceeded", "/channels", "65536 parts")
    api.render(request, channels="depth").ok()
