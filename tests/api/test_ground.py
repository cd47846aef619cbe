"""The room that framing leaves for the ground, and the grid on it."""

import json

import numpy as np
import pytest
from support import formats, pictures, rigs, shapes

SIDE = 64
TABLE = np.concatenate([shapes.box((3, 0.1, 2), (0, 2, 0)), shapes.box((0.2, 2, 0.2), (0, 1, 0))])


def hopping():
    file = rigs.rigid(shapes.box())
    return file.track(0, "translation", [0, 1, 2], [(0, 0, 0), (1, 1, 0), (2, 0, 1)]).glb()


MODELS = {"box": formats.obj(shapes.box()), "table": formats.obj(TABLE), "hopping": hopping()}


def camera_of(api, request, **changes):
    return api.render(request, **changes).ok().headers["Facetd-Camera"]


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        ("box", {}),
        ("box", {"up": "-x", "camera": {"pitch": 90, "yaw": 0, "projection": "orthographic"}}),
        ("table", {"camera": {"pitch": 50, "roll": 30}}),
        ("table", {"sequence": {"turns": 1, "frames": 5}}),
        ("table", {"camera": {"fit": "turntable"}, "sequence": {"turns": 1, "frames": 5}}),
        ("table", {"shadow": 0, "sequence": {"frames": 2, "animate": {"shadow": [0, 1]}}}),
        ("hopping", {"clip": 0, "camera": {"pitch": 45}, "sequence": {"fps": 2}}),
    ],
    ids=str,
)
def test_the_frame_holds_the_shadow_and_little_more(api, model, changes):
    # At half the zoom and twice the size, the middle of the picture is the frame.
    request = {"mesh": api.store(MODELS[model]), "shadow": 1, "width": 2 * SIDE} | changes
    alpha = np.max(api.frames(request, camera={"zoom": 0.5}), axis=0)[..., 3]
    inside = np.s_[SIDE // 2 : -SIDE // 2]
    frame = alpha[inside, inside].copy()
    alpha[inside, inside] = 0
    assert alpha.max() <= 12
    assert min(pictures.margins((frame > 12)[..., None].repeat(4, axis=2))) <= 0.1 * SIDE


@pytest.mark.parametrize("ground", [{"shadow": 1}, {"grid": 0.1}], ids=str)
def test_room_is_left_only_where_the_ground_shows(api, ground):
    request = {"mesh": "demo:cube", "width": 16}
    for camera, shows in [
        ({"pitch": 20}, True),
        ({"pitch": -3}, True),
        ({"pitch": -30}, False),
        ({"pitch": -3, "projection": "orthographic"}, False),
    ]:
        plain = camera_of(api, request, camera=camera)
        assert (camera_of(api, request | ground, camera=camera) != plain) == shows


def from_above(api, up, centre, **changes):
    """Looks down on specks at the corners of a cube. The picture has 50 pixels to a unit."""
    eye = centre + 4 * shapes.UPRIGHT[up][1]
    camera = {"eye": eye.tolist(), "target": centre.tolist(), "projection": "orthographic"}
    camera["fov"] = np.degrees(2 * np.arctan(0.5))
    corners = [centre + (x, y, z) for x in (-1.5, 1.5) for y in (-1.5, 1.5) for z in (-1.5, 1.5)]
    model = formats.obj(np.concatenate([shapes.box((1 / 32,) * 3, corner) for corner in corners]))
    return api.render_file(model, up=up, camera=camera, width=200, **changes)


@pytest.mark.parametrize("up", shapes.UPRIGHT)
@pytest.mark.parametrize("offset", [0, 3e7])
def test_lines_lie_at_multiples_of_the_spacing_in_the_file(api, up, offset):
    centre, spacing = np.array([0.125, -0.25, 0.4375]) + offset, 0.7
    reply = from_above(api, up, centre, grid=spacing, format="zip", channels="color")
    files = pictures.unzip_files(reply.ok().body)
    alpha = pictures.decode(files["frame-0000.png"])[40:160, 40:160, 3]
    axes = np.array(json.loads(files["transforms.json"])["frames"][0]["transform_matrix"])[:3]
    steps = (np.arange(40, 160) + 0.5 - 100) / 50
    for profile, axis in [(alpha.min(axis=0), axes[:, 0]), (alpha.min(axis=1), -axes[:, 1])]:
        places = (centre @ axis + steps) / spacing
        pixels_away = np.abs(places - places.round()) * spacing * 50
        assert np.allclose(profile / alpha.max(), np.maximum(1 - pixels_away, 0), atol=0.25)
        assert not profile[pixels_away > 1.01].any()


@pytest.mark.parametrize(("background", "level"), [("white", 255), ("black", 0)])
def test_lines_read_on_white_and_on_black(api, background, level):
    reply = from_above(api, "y", np.array([0.01, 0, 0.01]), grid=0.5, background=background)
    contrast = np.abs(reply.picture()[60:140, 60:140, :3] - level)
    assert np.median(contrast) == 0 and 50 < contrast.max() < 128


def test_crowded_lines_leave_every_tenth(api):
    centre = np.array([0.3, 0, 0.2])
    wide = from_above(api, "y", centre, grid=0.2).picture()
    for spacing in (0.02, 2e-4, 2e-15):
        assert np.abs(from_above(api, "y", centre, grid=spacing).picture() - wide).max() <= 1


def test_a_spacing_wider_than_the_picture_leaves_only_the_axes(api):
    centre = np.array([0.3, 0, 0.2])
    axes = from_above(api, "y", centre, grid=50).picture()
    assert 0 < (axes[..., 3] > 0).mean() < 0.03
    assert np.array_equal(from_above(api, "y", centre, grid=1e15).picture(), axes)


def test_a_grid_lies_behind_the_model_and_needs_a_spacing_above_zero(api):
    request = {"mesh": "demo:cube", "width": SIDE, "camera": {"eye": [3, 3, 5]}}
    plain, ruled = api.picture(request), api.picture(request, grid=0.5)
    solid = plain[..., 3] == 255
    assert np.array_equal(ruled[solid], plain[solid]) and (ruled != plain).any()
    api.render(request, grid=0).refused(422, "out_of_range", "/grid")


def test_far_debris_leaves_the_shadows_of_a_model_as_they_are(api):
    debris = shapes.box((0.02,) * 3, (500, -200, 300))
    request = {"width": 96, "shadow": 1, "background": "white"}
    alone, with_debris = (
        api.render_file(formats.obj(shape), request).picture()
        for shape in (TABLE, np.concatenate([TABLE, debris]))
    )
    assert pictures.changed(alone, with_debris, threshold=32).mean() < 0.02
    assert np.abs(alone - with_debris).mean() < 2
