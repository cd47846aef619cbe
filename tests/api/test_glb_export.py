"""format=glb, read back by Assimp's own program and by facetd."""

import json
import struct
import subprocess

import numpy as np
import pytest
from support import formats, pictures, shapes, textured

CRYSTALS = {"effect": "crystals", "params": {"cell_size": 0.3}}
GONE = {"mesh": "demo:cube", "effect": "voxelize", "params": {"progress": 1}}


def export(api, request, **changes):
    reply = api.render(request, format="glb", **changes).ok()
    assert reply.headers.get_content_type() == "model/gltf-binary"
    return reply.body


@pytest.fixture
def assimp(tmp_path):
    """Gives a GLB file's triangles and their corners' RGBA, from 0 to 255 in linear light."""

    def read(glb):
        (tmp_path / "in.glb").write_bytes(glb)
        command = ["assimp", "export", "in.glb", "out.ply", "-fply", "-ptv"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        header, body = (tmp_path / "out.ply").read_text().split("end_header\n")
        names = [line.split()[-1] for line in header.splitlines() if line.startswith("property")]
        rows = [line.split() for line in body.splitlines()]
        vertices = np.array([row for row in rows if len(row) > 4], float)
        corners = vertices[np.array([row[1:] for row in rows if len(row) == 4], int)]
        return corners[..., :3], corners[..., names.index("red") :][..., :4]

    return read


@pytest.mark.parametrize("effect", ["none", "crystals", "voxelize", "slice"])
def test_it_holds_the_triangles_of_the_stl(api, assimp, effect):
    request = {"mesh": api.store(formats.obj(shapes.signpost())), "effect": effect}
    glb, expected = export(api, request), api.triangles(request)
    assert np.allclose(assimp(glb)[0], expected, atol=1e-5)
    ours = api.triangles(mesh=api.store(glb))
    assert shapes.area(ours) == pytest.approx(shapes.area(expected), rel=1e-4)
    assert np.allclose(shapes.bounds(ours), shapes.bounds(expected), atol=1e-5)


@pytest.mark.parametrize("color", [(200, 120, 40, 255), (40, 90, 220, 128)])
def test_colours_are_linear_and_keep_their_alpha(api, assimp, color):
    glb = export(api, {"mesh": "demo:cube"}, material={"color": bytes(color).hex()})
    assert np.abs(assimp(glb)[1] - [*pictures.linear(color[:3]) * 255, color[3]]).max() <= 1.5
    assert (b'"BLEND"' in glb) == (color[3] < 255)


def test_a_texture_becomes_the_colours_of_the_pieces(api):
    image = textured.encode(textured.quarters())
    sides = {"square.mtl": textured.mtl("map_Kd q.png"), "q.png": image}
    request = {"effect": "rotate", "params": {"phase": 0}, "format": "glb"}
    glb = textured.render(api, textured.square(), sides, **request).ok().body
    textured.assert_shows(textured.render(api, glb))


def test_an_effect_s_own_colours_are_kept(api, assimp):
    params = {"color": "f00", "tip_color": "f00"}
    request = CRYSTALS | {"mesh": "demo:cube", "material": {"color": "00f"}}
    colors = assimp(export(api, request, params=params))[1]
    strongest = colors[..., :3].argmax(axis=-1)
    assert (strongest[:12] == 2).all() and (strongest[12:] == 0).all() and len(colors) > 12


def test_far_from_the_origin_nothing_is_lost(api, assimp):
    offset = np.array([4e6, -2e6, 1e6])
    near, far = (api.store(formats.obj(shapes.signpost() + place)) for place in (0, offset))
    expected, glb = api.triangles(CRYSTALS, mesh=near), export(api, CRYSTALS, mesh=far)
    described = api.describe(glb)
    assert described["triangles"] == len(expected)
    corners = np.array([described["bounds"]["min"], described["bounds"]["max"]])
    assert np.allclose(corners - offset, shapes.bounds(expected), atol=1e-4)
    # Assimp places them in single precision.
    assert np.allclose(assimp(glb)[0] - offset, expected, atol=1)


def test_nothing_left_is_an_empty_scene(api, tmp_path):
    glb = export(api, GONE)
    assert struct.unpack_from("<4sIII4s", glb) == (b"glTF", 2, len(glb), len(glb) - 20, b"JSON")
    assert json.loads(glb[20:])["scenes"] == [{}] and len(glb) % 4 == 0
    api.render_file(glb).refused(422, "model_empty")
    (tmp_path / "empty.glb").write_bytes(glb)
    command = ["assimp", "info", "empty.glb", "--raw"]
    info = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    assert ["Meshes:", "0"] in [line.split() for line in info.stdout.splitlines()]


def test_a_sequence_is_refused(api):
    api.render(GONE, format="glb", sequence={"frames": 2}).refused(422, mentions="one frame")
