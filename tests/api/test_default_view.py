"""The view with no camera field, and framing that leaves out strays."""

import numpy as np
import pytest
from support import formats, pictures, ply, shapes
from support.gltf import Gltf

USUAL = {"yaw": 30, "pitch": 20}
RANDOM = np.random.default_rng(5)
BALL = shapes.unit(RANDOM.normal(size=(3000, 3)))


def turn(yaw, pitch=0):
    """Takes +Z to the direction of a camera at these angles, for points in rows."""
    a, b = np.radians([yaw, pitch])
    backward = np.array([np.sin(a) * np.cos(b), np.sin(b), np.cos(a) * np.cos(b)])
    right = np.array([np.cos(a), 0, -np.sin(a)])
    return np.array([right, np.cross(backward, right), backward])


def one_sided(*parts):
    file = Gltf(materials=[{"pbrMetallicRoughness": {"metallicFactor": 0}}])
    for part in parts:
        file.show(part, material=0)
    return file


def cloud(*points):
    return ply.write(ply.vertices(np.concatenate(points)), encoding="binary_little_endian")


def dome():
    ball = shapes.pebble(600)
    return ball[ball.mean(axis=1)[:, 2] > 0]


def picture(api, model, **fields):
    return api.render_file(model, width=64, **fields).picture()


SHOWS_LITTLE = {
    "lying plate": formats.binary_stl(shapes.box((100, 100, 1))),
    "lying card": formats.obj(shapes.box((85, 2, 55))),
    "edge on": formats.obj(shapes.box((9, 9, 0.1)) @ turn(120)),
    "tilted edge on": formats.obj(shapes.square() @ turn(210, 70)),
    "flat cloud": cloud(RANDOM.uniform(-1, 1, (6000, 3)) * (1, 0.001, 1)),
    "sign": one_sided(shapes.square() @ turn(180)).glb(),
    "sign to the left": one_sided(shapes.square() @ turn(-90)).glb(),
    "ceiling": one_sided(shapes.square() @ turn(0, -90)).glb(),
    "scan": one_sided(dome() @ turn(200)).glb(),
    "corner of a room": one_sided(shapes.box()[[2, 3, 6, 7, 10, 11], ::-1]).glb(),
}


@pytest.mark.parametrize("name", SHOWS_LITTLE)
def test_a_flat_or_one_sided_thing_is_seen_from_its_face(api, name):
    chosen = picture(api, SHOWS_LITTLE[name])
    assert pictures.covered(chosen).mean() > 0.3
    assert min(pictures.margins(chosen)) > 0
    assert pictures.covered(picture(api, SHOWS_LITTLE[name], camera={"fov": 30})).mean() < 0.25


ORDINARY = {
    "cube": formats.obj(shapes.box()),
    "torus": formats.obj(shapes.torus()),
    "brick": formats.binary_stl(shapes.box((4, 2, 0.6))),
    "pole": formats.obj(shapes.box((1, 50, 1))),
    "back of a two-sided sign": formats.obj(shapes.square() @ turn(180)),
    "sign": one_sided(shapes.square()).glb(),
    "room": one_sided(shapes.box((5, 2.5, 4))[:, ::-1]).glb(),
    "line": b"v 0 0 0\nv 1 0 0\nl 1 2\n",
    "point": b"v 1 2 3\n",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_anything_else_keeps_the_usual_angles(api, name):
    assert (picture(api, ORDINARY[name]) == picture(api, ORDINARY[name], camera=USUAL)).all()


def test_a_rod_is_not_seen_end_on(api):
    rod = formats.obj(shapes.box((1, 1, 100)) @ turn(30, 20))
    width, height = pictures.extent(picture(api, rod))
    assert width > 2 * height


def test_the_choice_follows_up_and_has_its_own_etag_and_camera(api):
    request = {"mesh": api.store(SHOWS_LITTLE["lying plate"]), "width": 32}
    chosen, usual = api.render(request).ok(), api.render(request, camera=USUAL).ok()
    assert chosen.headers["ETag"] != usual.headers["ETag"]
    query = f"mesh={request['mesh']}&width=32&{chosen.headers['Facetd-Camera']}"
    assert api.get(f"/v1/render?{query}").body == chosen.body
    assert api.render(request, up="y").ok().body == api.render(request, up="y", camera=USUAL).body


def test_a_turntable_shows_a_lying_plate_all_the_way_round(api):
    mesh = api.store(SHOWS_LITTLE["lying plate"])
    for frame in api.frames(mesh=mesh, width=48, sequence={"frames": 8, "turns": 1}):
        assert pictures.covered(frame).mean() > 0.3
        assert min(pictures.margins(frame)) > 0


def test_a_part_is_seen_from_its_own_face(api):
    model = one_sided(shapes.box((3, 3, 3)), shapes.square() @ turn(180) + (4, 0, 0)).glb()
    assert pictures.covered(picture(api, model, part=1)).mean() > 0.3
    assert (picture(api, model) == picture(api, model, camera=USUAL)).all()


def test_a_clip_keeps_the_direction_of_the_model_at_rest(api):
    file = one_sided(shapes.square() @ turn(180))
    model = file.track(0, "rotation", [0, 1], [[0, 0, 0, 1], [0, 1, 0, 0]]).glb()
    assert pictures.covered(picture(api, model, clip=0)).mean() > 0.3
    assert not pictures.covered(picture(api, model, clip=0, time=0.99)).any()


@pytest.mark.parametrize("distance", [12, 200, 3000])
@pytest.mark.parametrize(
    "fields",
    [{}, {"part": 0}, {"camera": {"yaw": 100, "projection": "orthographic", "fit": "sphere"}}],
    ids=str,
)
def test_stray_points_are_left_out_of_the_framing(api, distance, fields):
    strays = np.array([[1, 0.2, 0], [0.3, 1, 0.1], [0.8, -0.6, 0]] * 5) * distance
    framed = picture(api, cloud(BALL, strays + RANDOM.normal(size=(15, 3))), **fields)
    assert pictures.extent(framed) == pytest.approx(
        pictures.extent(picture(api, cloud(BALL), **fields)), abs=2
    )


def test_strays_stay_in_the_model_and_a_turntable_turns_about_the_rest(api):
    described = api.describe(cloud(BALL, [[500, 0, 0]]))
    assert described["points"] == len(BALL) + 1
    for frame in api.frames(mesh=described["name"], width=48, sequence={"frames": 3, "turns": 1}):
        assert pictures.extent(frame).min() > 40 and min(pictures.margins(frame)) > 0


@pytest.mark.parametrize("stray", ["p -1", "l -1 -2", "f -1 -2 -3"])
def test_far_debris_does_not_make_a_speck_of_a_surface(api, stray):
    model = formats.obj(shapes.box())
    debris = f"\nv 300 0 0\nv 300.1 0 0\nv 300 0.1 0\n{stray}\n".encode()
    outlines = (pictures.covered(picture(api, each)) for each in (model, model + debris))
    assert pictures.overlap(*outlines) > 0.98


REAL_PARTS = {
    "screw": [shapes.pebble(600), shapes.box((0.05, 0.05, 0.05), (12, 0, 0))],
    "antenna": [shapes.pebble(600), shapes.box((0.001, 60, 0.001), (0, 30, 0))],
    "twin": [shapes.box(), shapes.box(centre=(100, 0, 0))],
    "ground": [shapes.pebble(9000), shapes.square() * 80 @ turn(0, 90)],
}


@pytest.mark.parametrize("name", REAL_PARTS)
def test_small_real_parts_are_not_cropped(api, name):
    shape = np.concatenate(REAL_PARTS[name])
    camera = {"yaw": 0, "pitch": 0, "projection": "orthographic"}
    header = api.render_file(formats.obj(shape), width=16, camera=camera).ok().headers
    target = header["Facetd-Camera"].split("&")[1].split("=")[1].split(",")
    assert np.array(target[:2], float) == pytest.approx(
        np.mean(shapes.bounds(shape), 0)[:2], abs=0.01
    )


def test_a_second_cluster_of_points_is_no_stray(api):
    width, height = pictures.extent(picture(api, cloud(BALL, BALL[:150] + (30, 0, 0))))
    assert width > 2 * height
