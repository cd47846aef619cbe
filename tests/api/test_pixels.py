"""Size, colour, alpha and light in a still."""

import numpy as np
import pytest
from PIL import Image
from support import formats, materials, pictures, shapes

TORUS = {"mesh": "demo:torus", "width": 96}
UNLIT = TORUS | {"lighting": "unlit"}
VOXELS = TORUS | {"effect": "voxelize", "params": {"cell_size": 0, "progress": 0.4}}

# Linear 0.5 and 0.1 are 188 and 89 on the sRGB curve.
COLORS = [
    ("#3b82f6", (0x3B, 0x82, 0xF6)),
    ("C01080", (0xC0, 0x10, 0x80)),
    ("#f80", (255, 0x88, 0)),
    ("#fff", (255, 255, 255)),
    ("#000000", (0, 0, 0)),
    ("#010203ff", (1, 2, 3)),
    ([0.5, 0.1, 1], (188, 89, 255)),
]


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ({}, (512, 512)),
        ({"width": 16}, (16, 16)),
        ({"height": 70}, (70, 70)),
        ({"width": 101, "height": 33}, (101, 33)),
        ({"width": 4096, "height": 16}, (4096, 16)),
        ({"width": 16, "height": 4096}, (16, 4096)),
    ],
    ids=str,
)
def test_size(api, size, expected):
    picture = api.picture(size, mesh="demo:cube")
    assert picture.shape[1::-1] == expected
    assert pictures.covered(picture).any()


@pytest.mark.parametrize(("color", "expected"), COLORS, ids=str)
def test_unlit_colours_arrive_unchanged(api, color, expected):
    colors = pictures.opaque_colors(api.picture(UNLIT, material={"color": color}))
    assert set(map(tuple, colors)) == {expected}


@pytest.mark.parametrize("effect", ["rotate", "voxelize"])
def test_unlit_colours_survive_an_effect(api, effect):
    params = {"cell_size": 0} | ({"progress": 0} if effect == "voxelize" else {})
    picture = api.picture(UNLIT, effect=effect, params=params, material={"color": "#e0c8f6"})
    assert set(map(tuple, pictures.opaque_colors(picture))) == {(0xE0, 0xC8, 0xF6)}


@pytest.mark.parametrize(("color", "expected"), COLORS, ids=str)
def test_background_colours_arrive_unchanged(api, color, expected):
    picture = api.picture(TORUS, background=color, exposure=2)
    assert tuple(picture[0, 0]) == (*expected, 255)
    assert (picture[..., 3] == 255).all()


def test_the_background_is_transparent_by_default(api):
    picture = api.picture(TORUS)
    assert picture[0, :, 3].max() == 0
    assert np.array_equal(picture, api.picture(TORUS, background="transparent"))


def test_a_translucent_background_has_straight_alpha(api):
    picture = api.picture(TORUS, background="#ff800080")
    assert tuple(picture[0, 0]) == pytest.approx((255, 128, 0, 128), abs=1)
    assert picture[..., 3].max() == 255


def test_the_background_does_not_tint_the_model(api):
    alone, on_red = api.picture(TORUS), api.picture(TORUS, background="#f00")
    inside = alone[..., 3] == 255
    assert np.abs(alone[inside] - on_red[inside]).max() <= 1


@pytest.mark.parametrize("color", [(255, 255, 255), (32, 200, 96), (0, 0, 0)], ids=str)
def test_edges_have_no_fringe(api, color):
    picture = api.picture(UNLIT, material={"color": bytes(color).hex()})
    edge = picture[(picture[..., 3] > 0) & (picture[..., 3] < 255)]
    assert len(edge) > 50
    assert np.abs(edge[:, :3] - color).max() <= 3


def test_antialias(api):
    smooth, hard = api.picture(TORUS), api.picture(TORUS, antialias=False)
    assert len(np.unique(smooth[..., 3])) >= 5
    assert set(np.unique(hard[..., 3])) == {0, 255}
    assert smooth[..., 3].sum() == pytest.approx(hard[..., 3].sum(), rel=0.02)


def test_exposure_brightens_without_changing_coverage(api):
    dim, normal, bright = (api.picture(TORUS, exposure=value) for value in (0.5, 1, 2))
    levels = [pictures.opaque_colors(picture).mean() for picture in (dim, normal, bright)]
    assert levels[0] + 10 < levels[1] < levels[2] - 10
    assert np.array_equal(dim[..., 3], bright[..., 3])
    assert np.array_equal(normal, api.picture(TORUS))


def test_the_default_material_reads_on_white_and_on_black(api):
    levels = pictures.opaque_colors(api.picture(TORUS)).mean(axis=1)
    assert 60 < np.median(levels) < 225
    assert levels.std() > 8


def test_studio_light_keeps_the_hue(api):
    picture = api.picture(TORUS, material={"color": "#20c040"})
    red, green, blue = pictures.opaque_colors(picture).mean(axis=0)
    assert green > 1.5 * max(red, blue)


@pytest.mark.parametrize(("field", "values"), [("metallic", (0, 1)), ("roughness", (0.15, 1))])
def test_material_fields_change_the_look(api, field, values):
    pictures.assert_differ(*(api.picture(TORUS, material={field: value}) for value in values))


def test_near_surfaces_hide_far_ones(api):
    hidden = shapes.torus() * 0.2
    alone, filled = (
        api.picture(mesh=api.store(formats.obj(shape)), width=64)
        for shape in (shapes.box(), np.concatenate([hidden, shapes.box(), hidden + 0.1]))
    )
    pictures.assert_alike(alone, filled)


def test_an_open_surface_is_lit_from_behind(api):
    sheet = api.store(formats.obj(shapes.box()[-2:]))
    front, back = (api.picture(mesh=sheet, width=64, camera={"yaw": y}) for y in (0, 180))
    pictures.assert_alike(front, back)


def test_glow_spreads_light_and_alpha_around_emission(api):
    plain, glowing = (api.picture(VOXELS, glow=value, camera={"zoom": 0.7}) for value in (0, 1))
    outside = plain[..., 3] == 0
    assert (glowing[outside][:, 3] > 4).sum() > 50
    assert (glowing[..., 3] >= plain[..., 3] - 1).all()
    halo = glowing[outside & (glowing[..., 3] > 4)]
    assert halo[:, :3].max(axis=1).mean() > 150, "a dark halo would smudge a white page"


def test_voxels_glow_by_default(api):
    assert api.picture(VOXELS)[..., 3].sum() > api.picture(VOXELS, glow=0)[..., 3].sum()


def test_glow_needs_emission(api):
    pictures.assert_alike(api.picture(TORUS, glow=1), api.picture(TORUS, glow=0), share=0.01)


def test_unlit_still_adds_emission(api):
    green = dict.fromkeys(["emission_color", "emission_color2", "line_color"], (0, 1, 0))
    request = VOXELS | {"lighting": "unlit", "material": {"color": "#000"}, "glow": 0}
    picture = api.picture(request, params=green | {"transition_color": [0, 0, 0], "density": 1})
    red, green, blue = pictures.opaque_colors(picture).max(axis=0)
    assert green > 180 and max(red, blue) < green / 2


@pytest.mark.parametrize(
    ("fields", "threshold"),
    [
        ({"mesh": "demo:knot"}, 2),
        ({"effect": "crystals", "glow": 0, "antialias": False}, 2),
        ({"effect": "voxelize", "glow": 0}, 2),
        ({"effect": "voxelize", "glow": 1}, 8),
    ],
    ids=str,
)
def test_a_large_frame_has_no_seams(api, fields, threshold):
    """Widening the frame changes how it is cut into bands, and must not change its middle."""
    request = {"mesh": "demo:torus", "height": 1024, "detail": "full", "occlusion": 0} | fields
    bounds = api.get(f"/v1/meshes/{request['mesh']}").json()["bounds"]
    eye = np.linalg.norm(bounds["max"]) * np.array([1, 2.5, 2.5])
    request["camera"] = {"eye": eye.tolist(), "target": [0, 0, 0], "roll": 17}
    square, wide = (api.picture(request, width=width) for width in (1024, 4096))
    assert pictures.covered(square).mean() > 0.1
    changed = pictures.changed(wide[:, 1536:2560], square, threshold)
    assert max(changed.mean(axis=0).max(), changed.mean(axis=1).max()) < 0.03


@pytest.mark.parametrize(
    "fields", [{}, {"shadow": 1, "glow": 2, "material": {"roughness": 0.4}}], ids=str
)
def test_bands_show_no_seam_in_occlusion_shadow_glass_or_glow(api, fields):
    """Occlusion is coarser in the wide frame, so the two differ, but no more at one row than at
    its neighbours."""
    request = {"mesh": api.store(materials.still_life()), "height": 1024, "occlusion": 1} | fields
    request |= {"camera": {"eye": [3, 4, 8], "target": [0, -0.3, 0]}, "background": "#888"}
    square, wide = (api.picture(request, width=width) for width in (1024, 4096))
    # Glow and the ground fade out toward a frame's border.
    square, wide = square[:, 128:-128], wide[:, 1664:-1664]
    assert pictures.changed(wide, square, 16).mean() < 0.01
    steps = np.abs(np.diff(wide - square, axis=0)).mean(axis=(1, 2))
    around = np.lib.stride_tricks.sliding_window_view(steps, 9)
    assert (around[:, 4] - np.median(around, axis=1)).max() < 0.5


@pytest.mark.parametrize("size", [(400, 4096), (1604, 1604)], ids=str)
def test_a_large_frame_is_the_small_one_enlarged(api, size):
    request = {"mesh": "demo:knot", "camera": {"zoom": size[1] / size[0]}, "background": "#888"}
    large = api.picture(request, width=size[0], height=size[1])
    small = api.picture(request, width=size[0] // 4, height=size[1] // 4)
    reduced = pictures.pixels(Image.fromarray(large.astype(np.uint8)).reduce(4))
    assert pictures.changed(reduced, small, threshold=24).mean() < 0.005
