"""Shadow, occlusion, translucency, points and lines."""

import io
import json
from urllib.parse import parse_qsl

import numpy as np
import pytest
from PIL import Image
from support import formats, pictures, shapes
from support.client import multipart

CUBE = {"mesh": "demo:cube", "width": 96}


def same_view(api, request, **fields):
    """The request with the camera that these fields give it, since framing allows for a shadow."""
    camera = dict(parse_qsl(api.render(request, **fields).headers["Facetd-Camera"]))
    points = {name: json.loads(f"[{camera[f'camera.{name}']}]") for name in ("eye", "target")}
    return request | {"camera": points}


def test_a_shadow_is_black_below_the_model_and_leaves_its_lit_sides_alone(api):
    cube = same_view(api, CUBE, shadow=1)
    plain, shaded = api.picture(cube), api.picture(cube, shadow=1)
    solid, empty = plain[..., 3] == 255, plain[..., 3] == 0
    assert np.abs(shaded[solid] - plain[solid]).max() <= 6
    assert (shaded[empty][:, :3] == 0).all()
    shade = np.where(empty, shaded[..., 3], 0)
    assert shade[60:].max() > 80
    assert shade[:30].max() == 0
    assert not shade[[0, -1]].any() and not shade[:, [0, -1]].any()


def test_a_shadow_scales_with_its_value(api):
    cube = same_view(api, CUBE, shadow=1)
    empty = api.picture(cube)[..., 3] == 0
    full, half = (api.picture(cube, shadow=value)[..., 3][empty] for value in (1, 0.5))
    assert np.abs(full / 2 - half).max() <= 1


def test_a_shadow_lies_under_what_casts_it(api):
    # A small box on the ground at -X, +Z, and a speck in the opposite corner.
    model = np.concatenate(
        [shapes.box((1, 1, 1), (-2, 0.5, 2)), shapes.box((0.1,) * 3, (3, 1, -3))]
    )
    view = {"camera": {"yaw": 0, "pitch": 90, "zoom": 0.7, "projection": "orthographic"}}
    shade = api.render_file(formats.obj(model), view, width=96, shadow=1).picture()[..., 3]
    assert shade[48:, :48].sum() > 10 * (shade.sum() - shade[48:, :48].sum())


def test_no_shadow_shows_from_below_the_ground(api):
    below = CUBE | {"camera": {"pitch": -40}}
    assert (api.picture(below, shadow=1)[..., 3] == api.picture(below)[..., 3]).all()


def test_occlusion_darkens_an_inside_corner_and_not_a_convex_shape(api):
    pictures.assert_alike(api.picture(CUBE, occlusion=1), api.picture(CUBE, occlusion=0))
    step = np.concatenate([shapes.box((2, 0.2, 2), (0, 0, 0)), shapes.box((2, 2, 0.2), (0, 1, -1))])
    request = {"mesh": api.store(formats.obj(step)), "width": 96}
    plain, shaded = api.picture(request, occlusion=0), api.picture(request)
    assert (shaded[..., 3] == plain[..., 3]).all()
    assert (shaded <= plain).all()
    assert (plain - shaded).max() > 30


def test_a_nearly_opaque_colour_hides_what_an_opaque_one_does(api):
    knot = {"mesh": "demo:knot", "width": 96, "occlusion": 0}
    nearly, fully = (api.picture(knot, material={"color": c}) for c in ("8899aafe", "8899aa"))
    pictures.assert_alike(nearly, fully, share=0.01)


def test_two_translucent_layers_add_up(api):
    picture = api.picture(CUBE, lighting="unlit", material={"color": "ff000080"})
    assert np.abs(picture[48, 40] - (255, 0, 0, 255 * (1 - (127 / 255) ** 2))).max() <= 1


@pytest.mark.parametrize("size", [128, 1024])
def test_points_and_lines_keep_a_readable_share_of_the_frame(api, size):
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n"
    view = {"width": size, "camera": {"yaw": 0, "pitch": 0}}
    dots = api.render_file(corners.encode(), view).picture()[..., 3].sum() / 255
    assert np.sqrt(dots / np.pi) >= max(1.5, size / 100)
    line = api.render_file(f"{corners}l 1 2\n".encode(), view).picture()[..., 3]
    assert line[:, size // 2].sum() / 255 >= max(1.4, size / 300)


@pytest.mark.parametrize("effect", ["crystals", "rotate"])
def test_an_effect_leaves_a_point_cloud_visible(api, effect):
    cloud = b"v 0 0 0\nv 1 0 0\nv 0 1 1\n"
    assert api.render_file(cloud, effect=effect, width=64).picture()[..., 3].any()


def test_a_texture_finer_than_the_pixels_averages_in_linear_light(api):
    noise = np.random.default_rng(1).integers(0, 2, (1024, 1024), "u1") * 255
    image = io.BytesIO()
    Image.fromarray(noise).save(image, "png")
    square = "mtllib m.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
    square += "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
    files = {"mesh": ("m.obj", square.encode()), "image": ("m.png", image.getvalue())}
    files["materials"] = ("m.mtl", b"newmtl m\nmap_Kd m.png\n")
    form = multipart({"width": "32", "lighting": "unlit"}, files)
    colors = pictures.opaque_colors(api.send("POST", "/v1/render", *form).picture())
    assert np.abs(colors - 188).max() <= 6
