"""Framing and orientation."""

from urllib.parse import parse_qsl

import numpy as np
import pytest
from support import formats, pictures, shapes

SHAPES = {
    "cube": shapes.box(),
    "rod": shapes.box((100, 1, 1), (400, -30, 12)),
    "pole": shapes.box((0.01, 1, 0.01)),
    "plate": shapes.box((60, 0.5, 40)),
    "signpost": shapes.signpost(),
}
PROJECTIONS = ["perspective", "orthographic"]
SIZE = 128


@pytest.fixture(scope="module")
def signpost(api):
    return {"mesh": api.store(formats.obj(shapes.signpost())), "width": SIZE}


def assert_framed(picture):
    left, right, top, bottom = pictures.margins(picture)
    assert min(left, right, top, bottom) > 0
    assert abs(left - right) <= 2 and abs(top - bottom) <= 2
    assert 0.86 < (pictures.extent(picture) / picture.shape[1::-1]).max() < 0.94


def view_axes(toward_eye, right=None):
    """Rows: right, up and toward the eye."""
    right = shapes.unit(np.cross([0, 1, 0], toward_eye)) if right is None else right
    return np.array([right, np.cross(toward_eye, right), toward_eye])


def orthographic_overlap(picture, yaw, pitch):
    """Compares with the signpost's outline from that side, scaled as the picture has it."""
    yaw, pitch = np.radians([yaw, pitch])
    eye = [np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)]
    flat = shapes.signpost() @ view_axes(eye, [np.cos(yaw), 0, -np.sin(yaw)])[:2].T * [1, -1]
    low, high = shapes.bounds(flat)
    scale = (pictures.extent(picture).max() - 0.5) / (high - low).max()
    expected = pictures.silhouette((flat - (low + high) / 2) * scale + SIZE / 2, SIZE, SIZE)
    return pictures.overlap(pictures.covered(picture), expected)


@pytest.mark.parametrize("projection", PROJECTIONS)
@pytest.mark.parametrize("size", [(192, 64), (64, 192)], ids=["wide", "tall"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_outline_is_centred_and_fills_the_frame(api, shape, size, projection):
    request = {"mesh": api.store(formats.obj(SHAPES[shape])), "width": size[0], "height": size[1]}
    assert_framed(api.picture(request, camera={"projection": projection, "yaw": 35, "pitch": 25}))


@pytest.mark.parametrize(
    "camera",
    [{}, {"fov": 5}, {"fov": 100}, {"roll": 40}, {"pitch": 90}, {"pitch": -90}, {"fit": "model"}],
    ids=str,
)
def test_framing_holds_for_any_camera(api, signpost, camera):
    assert_framed(api.picture(signpost, camera=camera))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_units_do_not_matter(api, signpost, scale):
    scaled = api.store(formats.obj(shapes.signpost() * scale))
    pictures.assert_alike(api.picture(signpost, mesh=scaled), api.picture(signpost))


@pytest.mark.parametrize("projection", PROJECTIONS)
def test_zoom_scales_the_outline(api, signpost, projection):
    half, whole, double = (
        api.picture(signpost, camera={"projection": projection, "zoom": zoom})
        for zoom in (0.5, 1, 2)
    )
    assert pictures.extent(half) == pytest.approx(pictures.extent(whole) / 2, abs=3)
    assert min(pictures.margins(double)) == 0


def test_fit_effect_keeps_crystals_in_and_fit_model_does_not(api):
    params = {"cell_size": 0, "length": 0.4, "density": 1, "variation": 0, "clustering": 0}
    torus = api.store(formats.obj(shapes.torus()))
    request = {"mesh": torus, "effect": "crystals", "params": params, "width": SIZE, "glow": 0}
    # An effect's reach is a bound, so the crystals may stop a little short of the margin.
    whole = api.picture(request, camera={"fit": "effect"})
    assert 0.8 < pictures.extent(whole).max() / SIZE < 0.94
    assert min(pictures.margins(whole)) > 0
    assert min(pictures.margins(api.picture(request, camera={"fit": "model"}))) == 0


@pytest.mark.parametrize("projection", PROJECTIONS)
def test_fit_sphere_never_cuts(api, signpost, projection):
    for yaw, pitch in [(0, 0), (50, 30), (140, -60), (270, 90)]:
        camera = {"fit": "sphere", "projection": projection, "yaw": yaw, "pitch": pitch}
        assert min(pictures.margins(api.picture(signpost, camera=camera, height=64))) > 0


def test_fit_sphere_keeps_one_scale(api, signpost):
    camera = {"fit": "sphere", "projection": "orthographic", "pitch": 0}
    extents = [pictures.extent(api.picture(signpost, camera=camera | {"yaw": y})) for y in (0, 90)]
    assert extents[0][1] == pytest.approx(extents[1][1], abs=1)
    assert extents[0][0] > 0.6 * SIZE


@pytest.mark.parametrize(
    ("yaw", "pitch"),
    [(0, 0), (90, 0), (180, 0), (-90, 0), (0, 90), (0, -90), (90, 90), (35, 25), (200, -40)],
)
def test_yaw_and_pitch(api, signpost, yaw, pitch):
    camera = {"projection": "orthographic", "yaw": yaw, "pitch": pitch}
    assert orthographic_overlap(api.picture(signpost, camera=camera), yaw, pitch) > 0.93


def test_roll_turns_the_picture(api, signpost):
    level, quarter, half, back = (
        pictures.covered(api.picture(signpost, camera={"roll": roll})) for roll in (0, 90, 180, -90)
    )
    assert max(pictures.overlap(quarter, np.rot90(level, k)) for k in (1, -1)) > 0.97
    assert pictures.overlap(half, np.rot90(level, 2)) > 0.97
    assert pictures.overlap(back, np.rot90(quarter, 2)) > 0.97


@pytest.mark.parametrize("up", shapes.UPRIGHT)
def test_up_stands_the_model_upright_without_mirroring_it(api, up):
    mesh = api.store(formats.obj(shapes.signpost() @ shapes.UPRIGHT[up]))
    camera = {"projection": "orthographic", "yaw": 35, "pitch": 25}
    picture = api.picture(mesh=mesh, up=up, camera=camera, width=SIZE)
    fronts = [0] if up in ("y", "z") else [0, 90, 180, 270]
    assert max(orthographic_overlap(picture, 35 + front, 25) for front in fronts) > 0.93


@pytest.mark.parametrize(("write", "up"), [(formats.binary_stl, "z"), (formats.obj, "y")])
def test_auto_up_follows_the_format(api, write, up):
    request = {"mesh": api.store(write(shapes.signpost())), "width": 64}
    assert api.render(request, up="auto").ok().body == api.render(request, up=up).body
    assert api.render(request).body == api.render(request, up=up).body


@pytest.mark.parametrize(("up", "fov", "width"), [("y", 30, 128), ("y", 60, 192), ("z", 40, 96)])
def test_eye_and_target_are_a_pinhole_camera_in_file_coordinates(api, up, fov, width):
    def in_file(points):
        return points @ shapes.UPRIGHT[up] * 20 + (500, -70, 30)

    eye, target = np.array([7.0, 5, 8]), np.array([1.5, 1, 0])
    seen = (shapes.signpost() - eye) @ view_axes(shapes.unit(eye - target)).T
    focal = SIZE / 2 / np.tan(np.radians(fov / 2))
    flat = seen[..., :2] / -seen[..., 2:] * [focal, -focal] + [width / 2, SIZE / 2]

    mesh = api.store(formats.obj(in_file(shapes.signpost())))
    camera = {"eye": in_file(eye).tolist(), "target": in_file(target).tolist(), "fov": fov}
    picture = api.picture(mesh=mesh, up=up, camera=camera, width=width, height=SIZE)
    assert (
        pictures.overlap(pictures.covered(picture), pictures.silhouette(flat, width, SIZE)) > 0.93
    )


def test_an_eye_at_a_person_s_height_sees_the_ground_of_a_large_site(api):
    site = api.store(formats.obj(shapes.box((2000, 0.1, 2000), (0, -0.05, 0))))
    picture = api.picture(mesh=site, width=32, camera={"eye": [0, 1.7, 0], "target": [0, 0, 0]})
    assert pictures.covered(picture).all()


def test_an_eye_inside_a_closed_model_sees_its_walls(api):
    camera = {"eye": [0, 0, 0.1], "target": [0, 0, -1]}
    picture = api.picture(mesh=api.store(formats.obj(shapes.box())), camera=camera, width=64)
    assert pictures.covered(picture).all()


@pytest.mark.parametrize(
    "camera",
    [
        {},
        {"yaw": 130, "pitch": -35, "roll": 20, "zoom": 1.4, "fov": 50},
        {"projection": "orthographic", "zoom": 0.7},
        {"yaw": 40, "pitch": 90},
        {"fit": "sphere"},
        {"eye": [9, -7, 5], "target": [1, 0, 0]},
    ],
    ids=str,
)
def test_the_camera_header_reproduces_the_picture(api, camera):
    mesh = api.store(formats.binary_stl(shapes.signpost() + (3, 1, -2)))
    first = api.render(mesh=mesh, width=96, height=64, camera=camera).ok()
    header = first.headers["Facetd-Camera"]
    assert all(name.startswith("camera.") for name, _ in parse_qsl(header, strict_parsing=True))
    assert api.get(f"/v1/render?mesh={mesh}&width=96&height=64&{header}").ok().body == first.body


def test_the_camera_header_of_a_slice_is_of_its_first_frame(api):
    request = {"mesh": "demo:knot", "width": 48}
    turn = {"frames": 8, "turns": 1, "start": 3, "count": 1}
    reply = api.render(request, format="zip", sequence=turn).ok()
    (frame,) = pictures.unzip(reply.body).values()
    again = api.get(f"/v1/render?mesh=demo:knot&width=48&{reply.headers['Facetd-Camera']}")
    assert np.array_equal(again.picture(), frame)


@pytest.mark.parametrize("field", [{"yaw": 10}, {"pitch": 10}, {"fit": "model"}], ids=str)
def test_what_an_exact_eye_would_override_is_refused(api, field):
    reply = api.render(mesh="demo:cube", camera={"eye": [3, 3, 3]} | field)
    reply.refused(422, "conflicting_fields", f"/camera/{next(iter(field))}")
