"""glTF geometry: containers, accessors, the node graph, poses, compression and refusals."""

import base64
import itertools

import numpy as np
import pytest
from support import pictures, shapes
from support.client import multipart
from support.gltf import Gltf, draco_file, meshopt_glb

POST = shapes.signpost()
POINTS = POST.reshape(-1, 3)
QUARTER_TURN_Z = [0, 0, 0.5**0.5, 0.5**0.5]
TURN_Z = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])


def assert_shape(api, model, expected, tolerance=1e-4):
    """The same triangles in the same order, facing the same way."""
    found = api.triangles(mesh=api.store(model))
    np.testing.assert_allclose(found.mean(axis=1), expected.mean(axis=1), atol=tolerance)
    np.testing.assert_allclose(
        shapes.area_vectors(found), shapes.area_vectors(expected), atol=10 * tolerance
    )


def assert_solid(api, model, expected):
    """For encoders that reorder and round."""
    found = api.triangles(mesh=api.store(model))
    assert len(found) == len(expected)
    np.testing.assert_allclose(shapes.bounds(found), shapes.bounds(expected), atol=0.01)
    assert shapes.volume(found) == pytest.approx(shapes.volume(expected), rel=0.01)


@pytest.mark.parametrize(
    "save",
    [
        Gltf.glb,
        Gltf.text,
        lambda file: b"\xef\xbb\xbf\r\n" + file.text() + b"\0\0",
        lambda file: file.text().decode().encode("utf-16"),
        lambda file: file.text().replace(b'"mesh":', b'"name": "W\xfcrfel", "mesh":'),
    ],
    ids=["glb", "text", "mark and padding", "utf-16", "latin-1"],
)
def test_containers(api, save):
    assert_shape(api, save(Gltf().show(POST)), POST)


@pytest.mark.parametrize("extra", [1, 2, 3])
def test_base64_may_be_url_safe_wrapped_and_unpadded(api, extra):
    file = Gltf().show(POST)
    file.binary = b"\xfb\xff\xfe\0" * extra + file.binary
    file.json["bufferViews"][0]["byteOffset"] = 4 * extra
    digits = base64.urlsafe_b64encode(file.binary).decode().rstrip("=")
    assert_shape(api, file.text(f"data:;base64,{digits[:10]}\r\n{digits[10:]}"), POST)


@pytest.mark.parametrize(
    ("uri", "name"),
    [("my%20data.bin", "my data.bin"), ("a%20b.bin", "a%20b.bin"), (".\\Bin\\A.BIN", "a.bin")],
)
def test_a_buffer_is_found_among_the_side_files(api, uri, name):
    file = Gltf().show(POST)
    form = multipart(files={"mesh": ("a.gltf", file.text(uri)), "side": (name, file.binary)})
    assert api.send("PUT", "/v1/meshes/gltf-sides", *form).json()["triangles"] == len(POST)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
@pytest.mark.parametrize("normalized", [False, True])
def test_quantised_positions(api, dtype, normalized):
    whole = POINTS * 8 + (16 if dtype[0] == "u" else 0)
    file = Gltf()
    file.show(file.accessor(whole, dtype, normalized=normalized))
    file.json["nodes"][0]["scale"] = [int(np.iinfo(dtype).max) if normalized else 1] * 3
    assert_shape(api, file.glb(), whole.reshape(-1, 3, 3), 1e-3)


@pytest.mark.parametrize("based", [True, False], ids=["over a view", "over zeros"])
def test_sparse_accessors(api, based):
    replaced = np.arange(0, len(POINTS), 5 if based else 1)
    stale = POINTS.copy()
    stale[replaced] = 99
    file = Gltf()
    sparse = {
        "count": len(replaced),
        "indices": {
            "bufferView": file.view(replaced.astype("u2").tobytes()),
            "componentType": 5123,
        },
        "values": {"bufferView": file.view(POINTS[replaced].astype("f4").tobytes())},
    }
    file.show(file.accessor(stale, sparse=sparse))
    if not based:
        del file.json["accessors"][0]["bufferView"]
    assert_shape(api, file.glb(), POST)


@pytest.mark.parametrize(
    ("mode", "faces"),
    [
        (4, [(0, 1, 2)]),
        (5, [(0, 1, 2), (1, 3, 2), (2, 3, 4)]),
        (6, [(1, 2, 0), (2, 3, 0), (3, 4, 0)]),
    ],
)
def test_triangle_modes(api, mode, faces):
    points, order = np.random.default_rng(1).random((5, 3)), np.array([3, 1, 4, 0, 2])
    file = Gltf()
    file.show(points, mode=mode, indices=file.accessor(order, "u1"))
    assert_shape(api, file.glb(), points[order][np.array(faces)])


@pytest.mark.parametrize(
    ("mode", "kind", "count"), [(0, "points", 5), (1, "lines", 2), (2, "lines", 5), (3, "lines", 4)]
)
def test_point_and_line_modes(api, mode, kind, count):
    points = np.random.default_rng(1).random((5, 3))
    assert api.describe(Gltf().show(points, mode=mode).glb())[kind] == count


def test_transforms_nest_and_mirror(api):
    file = Gltf()
    shear = np.array([[1, 0.5, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]])
    parts = {"translation": [5, 0, 0], "rotation": QUARTER_TURN_Z, "scale": [-2, 1, 3]}
    file.add("nodes", mesh=file.mesh(POST), **parts)
    file.add("nodes", children=[0], matrix=shear.T.ravel().tolist())
    expected = ((POST * [-2, 1, 3]) @ TURN_Z.T + [5, 0, 0]) @ shear[:3, :3].T + [1, 2, 3]
    assert_shape(api, file.glb(), expected[:, ::-1])


def test_normals_follow_a_squashing_mirror(api):
    torus, scale = shapes.torus(), np.array([-1, 3, 1])
    normals = shapes.unit(torus - shapes.unit(torus * [1, 0, 1])).reshape(-1, 3)
    scaled, baked = Gltf(), Gltf()
    scaled.show(torus, {"NORMAL": scaled.accessor(normals)}).json["nodes"][0]["scale"] = [-1, 3, 1]
    baked.show(
        (torus * scale).reshape(-1, 3)[::-1], {"NORMAL": baked.accessor((normals / scale)[::-1])}
    )
    pictures.assert_alike(*(api.render_file(f.glb(), width=96).picture() for f in (scaled, baked)))


def test_faces_without_normals_are_flat(api):
    torus, given = shapes.torus(), Gltf()
    normals = np.repeat(shapes.unit(shapes.area_vectors(torus)), 3, axis=0)
    files = Gltf().show(torus), given.show(torus, {"NORMAL": given.accessor(normals)})
    pictures.assert_alike(*(api.render_file(f.glb(), width=96).picture() for f in files))


@pytest.mark.parametrize(
    ("members", "count"),
    [
        ({"scenes": [{"nodes": [0]}, {"nodes": [1]}], "scene": 1}, 2),
        ({"scenes": [{"nodes": [0]}, {"nodes": [1]}]}, 1),
        ({}, 3),
        ({"nodes": []}, 3),
        (
            {
                "nodes": [
                    {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": False}}},
                    {"mesh": 1},
                ]
            },
            2,
        ),
    ],
    ids=["default scene", "first scene", "no scene", "no nodes", "hidden node"],
)
def test_what_is_shown(api, members, count):
    file = Gltf().show(POST[:1]).show(POST[1:3])
    file.json |= members
    assert api.describe(file.glb())["triangles"] == count


def test_instances_are_placed_inside_their_node(api):
    file = Gltf()
    attributes = {
        "TRANSLATION": file.accessor([[0, 0, 0], [9, 0, 0]]),
        "ROTATION": file.accessor([[0, 0, 0, 1], QUARTER_TURN_Z]),
        "SCALE": file.accessor([[1, 1, 1], [1, 1, -1]]),
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    file.add("nodes", mesh=file.mesh(POST), scale=[2, 2, 2], extensions=extensions)
    second = (POST * [1, 1, -1]) @ TURN_Z.T + [9, 0, 0]
    assert_shape(api, file.glb(), 2 * np.concatenate([POST, second[:, ::-1]]))


@pytest.mark.parametrize(("of_node", "weight"), [({}, 0.5), ({"weights": [2]}, 2)])
def test_default_morph_weights(api, of_node, weight):
    file = Gltf()
    file.show(POST, targets=[{"POSITION": file.accessor(POINTS * [1, 0, 0])}])
    file.json["meshes"][0]["weights"] = [0.5]
    file.json["nodes"][0] |= of_node
    assert_shape(api, file.glb(), POST * [1 + weight, 1, 1])


def test_a_skin_follows_its_joints_and_not_its_node(api):
    file = Gltf()
    attributes = {
        "JOINTS_0": file.accessor([[0, 1, 0, 0]] * len(POINTS), "u1"),
        "WEIGHTS_0": file.accessor([[51, 204, 0, 0]] * len(POINTS), "u1", normalized=True),
    }
    file.add("nodes", translation=[0, 1, 0], children=[1])
    file.add("nodes", rotation=QUARTER_TURN_Z)
    unbind = [np.eye(4).ravel(), np.diag([2, 2, 2, 1]).ravel()]
    skin = file.add("skins", joints=[0, 1], inverseBindMatrices=file.accessor(unbind))
    file.add("nodes", mesh=file.mesh(POST, attributes), skin=skin, translation=[50, 0, 0])
    assert_shape(api, file.glb(), 0.2 * POST + 0.8 * 2 * POST @ TURN_Z.T + [0, 1, 0])


@pytest.mark.parametrize("level", [0, 7], ids=["sequential", "edgebreaker"])
def test_draco(api, level):
    assert_solid(api, draco_file(shapes.torus(), level).glb(), shapes.torus())


@pytest.mark.parametrize("flags", ["-c", "-cc", "-cc -noq"])
@pytest.mark.parametrize("vendor", [b"EXT", b"KHR"])
def test_meshopt(api, flags, vendor):
    model = meshopt_glb(shapes.torus(), *flags.split()).replace(
        b"EXT_meshopt", vendor + b"_meshopt"
    )
    assert_solid(api, model, shapes.torus())


def altered(**members):
    file = Gltf().show(POST)
    file.json |= members
    return file


def accessor(**changes):
    return [altered().json["accessors"][0] | changes]


def stray_index():
    file = Gltf()
    return file.show(POST[:1], indices=file.accessor([0, 1, 3], "u2"))


DOUBLINGS = [{"children": [k + 1, k + 1]} for k in range(99)] + [{"mesh": 0}]
CHAIN = [{"children": [k + 1]} for k in range(5000)] + [{"mesh": 0}]
CYCLE = [{"children": [1]}, {"children": [0], "mesh": 0}]
SWARM = {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 1}}}
HUGE = {"componentType": 5126, "type": "VEC3", "count": 10**12}
BOMB = {"buffer": 0, "byteLength": 64, "byteStride": 12, "count": 10**10, "mode": "ATTRIBUTES"}
REFUSALS = {
    "missing buffer": (altered().text("../my%20data.bin"), "my data.bin"),
    "short buffer": (altered().text("data:;base64,AAAA"), "cut short"),
    "version 1": (altered(asset={"version": "1.0"}).text(), "glTF 1.0"),
    "binary version 1": (b"glTF\1\0\0\0" + bytes(40), "glTF 1.0"),
    "extension": (altered(extensionsRequired=["ACME_bend"]).glb(), "ACME_bend"),
    "bad JSON": (altered().text().replace(b'"nodes":', b'"nodes"'), "line 1"),
    "trailing comma": (altered().text()[:-1] + b",}", "not valid JSON"),
    "missing mesh": (altered(nodes=[{"mesh": 4}]).glb(), "meshes[4]"),
    "long accessor": (altered(accessors=accessor(byteOffset=4)).glb(), "past the end"),
    "stray index": (stray_index().glb(), "index 3"),
    "cycle": (altered(nodes=CYCLE, scenes=[{"nodes": [0]}]).glb(), "cycle"),
    "cycle without a scene": (altered(nodes=CYCLE).glb(), "cycle"),
    "nesting": (altered(nodes=CHAIN).glb(), "nested"),
    "declared count": (altered(accessors=[HUGE]).glb(), "--max-triangles"),
    "shared nodes": (altered(nodes=DOUBLINGS).glb(), "--max-triangles"),
    "instances": (
        altered(accessors=[*accessor(), HUGE], nodes=[{"mesh": 0, "extensions": SWARM}]).glb(),
        "--max-triangles",
    ),
    "meshopt size": (
        altered(bufferViews=[{"extensions": {"EXT_meshopt_compression": BOMB}}]).glb(),
        "--max-unpacked-mb",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_its_cause(api, case):
    model, cause = REFUSALS[case]
    api.render_file(model).refused(422, mentions=cause)


def test_a_file_cut_anywhere_says_so(api):
    for model, eighths in itertools.product([altered().glb(), altered().text()], range(1, 8)):
        api.render_file(model[: len(model) * eighths // 8]).refused(422, mentions="cut short")


def test_draco_is_counted_by_its_own_header(api):
    file = draco_file(shapes.torus(), 0)
    # A sequential stream's 11 bytes of header are followed by its number of faces.
    file.binary = file.binary[:11] + b"\xff\xff\xff\x7f" + file.binary[15:]
    api.render_file(file.glb()).refused(422, mentions="--max-triangles")


def test_a_required_extension_of_looks_only_warns(api):
    reply = api.render_file(
        altered(extensionsRequired=["KHR_materials_dispersion"]).glb(), width=32
    )
    assert "KHR_materials_dispersion" in reply.ok().headers["Facetd-Warning"]
