"""Sizes, units, cameras and texture coordinates at the ends of their ranges."""

import numpy as np
import pytest
from support import formats, materials, pictures, shapes
from support.gltf import Gltf

CORNERS = shapes.torus().reshape(-1, 3)
ORANGE = (230, 120, 30)


@pytest.mark.parametrize("size", [(4096, 16), (17, 4096), (16, 16)], ids=str)
def test_a_thin_frame_is_the_middle_of_a_wider_one(api, size):
    width, height = size
    camera = {"eye": [3, 4, 8], "target": [0, -0.3, 0]}
    request = {"mesh": api.store(materials.still_life()), "height": height, "camera": camera}
    request |= {"occlusion": 0, "material": {"color": "#3a7bd5c0"}}
    narrow, wide = (api.picture(request, width=w) for w in sorted([width, 64 + width % 2]))
    margin = (wide.shape[1] - narrow.shape[1]) // 2
    pictures.assert_alike(narrow, wide[:, margin:-margin], share=0.01)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_unit_changes_nothing(api, scale):
    request = {"width": 64, "shadow": 1}
    shape = shapes.torus()
    usual, scaled = (api.render_file(formats.binary_stl(shape * s), request) for s in (1, scale))
    pictures.assert_alike(usual.picture(), scaled.picture())


@pytest.mark.parametrize("antialias", [True, False])
def test_a_closed_mesh_has_no_cracks_from_inside(api, antialias):
    """Its triangles cross the near plane and the sides of the frame."""
    camera = {"eye": [0.49, 0.2, 0.1], "target": [0.3, 0.5, -0.4], "fov": 150}
    request = {"width": 256, "camera": camera, "antialias": antialias}
    for shape in (shapes.box(), shapes.pebble(2000)):
        assert (api.render_file(formats.obj(shape), request).picture()[..., 3] == 255).all()


@pytest.mark.parametrize("mode", [0, 1, 4], ids=["points", "lines", "triangles"])
@pytest.mark.parametrize("value", [0, 3e38, np.inf, np.nan], ids=str)
def test_any_texture_coordinate_finds_the_colour_of_a_plain_texture(api, mode, value):
    file = Gltf()
    material = materials.add(file, members={"alphaMode": "MASK"})
    texture = file.texture(np.full((5, 3, 3), ORANGE))
    file.json["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"] = texture
    uvs = np.random.default_rng(1).choice([value, -value, 0], (len(CORNERS), 2))
    model = file.show(CORNERS, {"TEXCOORD_0": file.accessor(uvs)}, mode=mode, material=material)
    picture = api.render_file(model.glb(), width=96, lighting="unlit").picture()
    assert np.abs(picture[pictures.covered(picture), :3] - ORANGE).max() <= 2
