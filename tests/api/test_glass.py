"""Transmission and volume: what glass lets through, reflects and bends."""

import numpy as np
import pytest
from support import materials, pictures
from support.gltf import Gltf

FLAT = {"width": 64, "strict": True, "camera": {"yaw": 0, "pitch": 0, "projection": "orthographic"}}
CLEAR = {"transmission": {"transmissionFactor": 1}}
SOLID = CLEAR | {"volume": {"thicknessFactor": 2}}
UNREFLECTING = CLEAR | {"specular": {"specularFactor": 0}}
BLUE = (0.1, 0.3, 0.9)


def transmittance(api, model):
    return pictures.linear(api.render_file(model, FLAT, background="white").picture()[32, 32, :3])


@pytest.mark.parametrize("color", [(1, 1, 1), BLUE, (0.8, 0.5, 0.05)], ids=str)
def test_thin_glass_filters_the_page_by_its_colour(api, color):
    pane = materials.square(color=color, **UNREFLECTING)
    assert transmittance(api, pane) == pytest.approx(color, abs=0.015)


@pytest.mark.parametrize(("thickness", "scale"), [(0.5, 1), (2, 1), (0.5, 3)])
def test_a_volume_absorbs_by_the_law_of_beer_and_lambert(api, thickness, scale):
    """Thickness is in the mesh's space, and the attenuation distance in the world's."""
    color = np.array([0.3, 0.6, 0.9])
    volume = {"thicknessFactor": thickness, "attenuationDistance": 1.5}
    volume["attenuationColor"] = color.tolist()
    file = Gltf()
    materials.show_square(file, materials.add(file, volume=volume, **UNREFLECTING))
    file.json["nodes"][0]["scale"] = [scale] * 3
    expected = color ** (thickness * scale / 1.5)
    assert transmittance(api, file.glb()) == pytest.approx(expected, abs=0.015)


def test_a_metal_lets_nothing_through(api):
    ball = materials.ball(color=BLUE, metallic=1, **CLEAR)
    opaque = materials.ball(color=BLUE, metallic=1)
    pictures.assert_alike(*(api.render_file(model, FLAT).picture() for model in (ball, opaque)))


def line_behind(api, yaw=0, width=0.1, **glass):
    """The redness along a row, where a red line at x = 0 lies behind a turned pane."""
    file = Gltf()
    materials.show_square(file, materials.add(file, unlit={}), (0, 0, -1.1), (4, 4))
    red = materials.add(file, (1, 0, 0), unlit={})
    materials.show_square(file, red, (0, 0, -1), (width, 4))
    materials.show_square(file, materials.add(file, **UNREFLECTING, **glass), yaw=yaw)
    picture = api.render_file(file.glb(), FLAT, width=256).picture()
    redness = np.maximum(picture[128, :, 0] - picture[128, :, 2] - 8, 0)
    return redness, (np.arange(256) - 127.5) * 4 / pictures.extent(picture)[0]


@pytest.mark.parametrize(
    ("yaw", "ior", "thickness"), [(35, 1.5, 1), (-35, 2.4, 0.5), (35, 1, 1), (35, 1.5, 0)]
)
def test_a_volume_bends_by_the_law_of_snell(api, yaw, ior, thickness):
    redness, xs = line_behind(api, yaw, ior={"ior": ior}, volume={"thicknessFactor": thickness})
    turn = np.radians(yaw) - np.arcsin(np.sin(np.radians(yaw)) / ior)
    assert np.average(xs, weights=redness) == pytest.approx(thickness * np.sin(turn), abs=0.01)


def test_rough_glass_blurs_what_is_behind_it_unless_it_has_the_index_of_air(api):
    smooth, rough, air = (
        (line_behind(api, width=0.2, roughness=roughness, ior={"ior": ior})[0] > 0).sum()
        for roughness, ior in [(0, 1.5), (0.5, 1.5), (0.5, 1)]
    )
    assert rough > 1.5 * smooth and air == smooth


def test_an_opaque_thing_in_front_does_not_show_in_the_glass_behind_it(api):
    file = Gltf()
    materials.show_ball(file, materials.add(file, **SOLID))
    materials.show_square(file, materials.add(file, (1, 0, 0), unlit={}), (0, 0, 1.5), (0.4, 0.4))
    picture = api.render_file(file.glb(), FLAT, width=128, background="white").picture()
    side = 0.4 * pictures.extent(api.render_file(file.glb(), FLAT, width=128).picture())[0] / 2
    assert (picture[..., 0] - picture[..., 2] > 60).sum() == pytest.approx(side**2, rel=0.15)


@pytest.mark.parametrize("roughness", [0.3, 0.6, 1])
@pytest.mark.parametrize("size", [(0.5, 0.5), (0.2, 3), (3, 0.2)], ids=str)
def test_rough_glass_does_not_blur_what_is_in_front_of_it(api, size, roughness):
    """A red shape and a blue one must leave the same picture around them."""

    def picture(color):
        file = Gltf()
        materials.show_square(file, materials.add(file, (0, 0.5, 0), unlit={}), (0, 0, -1), (4, 4))
        materials.show_square(file, materials.add(file, roughness=roughness, **CLEAR))
        materials.show_square(file, materials.add(file, color, unlit={}), (0, 0, 1), size)
        return api.render_file(file.glb(), FLAT, width=256, antialias=False).picture()

    red, blue = picture((1, 0, 0)), picture((0, 0, 1))
    around = red[..., 1] > 0
    assert 0.3 < around.mean() < 1
    assert (red[around] == blue[around]).all()


@pytest.mark.parametrize("glass", [CLEAR, SOLID], ids=["thin", "solid"])
def test_glass_keeps_the_highlights_of_an_opaque_surface(api, glass):
    opaque, clear = (
        api.render_file(materials.ball(**material), FLAT, background="black").picture()[..., :3]
        for material in ({"color": (0, 0, 0)}, glass)
    )
    highlights = opaque.min(axis=2) > 150
    assert highlights.sum() > 8
    assert (clear[highlights] >= opaque[highlights] - 6).all()


@pytest.mark.parametrize("glass", [CLEAR, SOLID], ids=["thin", "solid"])
@pytest.mark.parametrize("color", [(1, 1, 1), BLUE], ids=["colourless", "blue"])
def test_glass_reads_on_white_on_black_and_as_a_transparent_picture(api, glass, color):
    request = {"mesh": api.store(materials.ball(color=color, **glass)), "width": 64}
    ball = api.picture(request, mesh=api.store(materials.ball()))[..., 3] == 255
    transparent = api.picture(request)
    assert transparent[32, 32, 3] < 200
    for page, level in [("white", 255), ("black", 0)]:
        shown = api.picture(request, background=page)[ball, :3]
        assert (np.abs(shown - level).max(axis=1) > 16).mean() > 0.2
        assert np.abs(pictures.over(transparent, level)[ball] - shown).max() <= 2
        red, _, blue = shown.mean(axis=0)
        assert blue - red > 15 if color == BLUE else abs(blue - red) < 8
