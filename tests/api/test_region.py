"""`region`: an effect acts in a ball, and the rest is the model's own."""

import re

import numpy as np
import pytest
from support import daemon, formats, pictures, poses, rigs, shapes
from support.poses import Pose

BUILT_IN = sorted({p.stem for p in (daemon.ROOT / "shaders/effects").glob("*.glsl")} - {"none"})
GUIDE = (daemon.ROOT / "docs/writing-an-effect.md").read_text()
PAINT = "_shade(inout Surface s) { s.color = vec3(1.0, 0.0, 0.0); s.unlit = true; }"
OWN = {
    "spikes": re.search(r"```glsl\n(.*?)```", GUIDE, re.DOTALL)[1],
    "erase": '/*{"summary": ".", "surface": "none"}*/',
    "halve": '/*{"summary": ".", "surface": "cut"}*/ float kept(vec3 p) { return p.y; }',
    "paint": '/*{"summary": ".", "surface": "shaded"}*/ void surface' + PAINT,
    "swell": """/*{"summary": ".", "surface": "none", "cells": "0.04",
                   "passes": {"skin": {"vertices": 3, "triangles": 1}}}*/
        bool skin_wanted(Triangle t) { return true; }
        void skin_emit(Triangle t) {
            emit(t.a + 0.1 * t.na, t.na, AT_A, vec4(0.0));
            emit(t.b + 0.1 * t.nb, t.nb, AT_B, vec4(0.0));
            emit(t.c + 0.1 * t.nc, t.nc, AT_C, vec4(0.0));
        }
        void skin"""
    + PAINT,
}

# The square runs from -1 to 1 in X and Y, and faces +Z.
BALL = {"center": [0.2, -0.1, 0], "radius": 0.6}
FACING = {"camera": {"eye": [0, 0, 5], "target": [0, 0, 0]}, "glow": 0, "width": 64}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("effects")
    for name, source in OWN.items():
        (folder / f"{name}.glsl").write_text(source)
    with daemon.Daemon(folder, "--workers", "1", "--effects-dir", ".") as running:
        yield running.client


@pytest.fixture(scope="module")
def square(api):
    """Two triangles, so that the ball is far smaller than they are."""
    return {"mesh": api.store(formats.obj(shapes.square()))}


def distances(points, region):
    return np.linalg.norm(points - region["center"], axis=-1)


def assert_own_outside(found, model, region, reach, rest=None):
    """Past the ball the model is all there, and past `reach` more nothing else is."""
    sign = -1 if region.get("invert") else 1
    tolerance = 1e-5 * poses.diagonal(model)

    def beyond(shape):
        return (sign * (distances(shape, region) - region["radius"])).min(axis=1)

    edge = np.linalg.norm(model - np.roll(model, 1, axis=1), axis=2).max()
    outside = model[beyond(model if rest is None else rest) > 0.1 * edge]
    assert len(outside) > 30 and poses.has_match(outside, found, tolerance).all()
    added = found[~poses.has_match(found, model, tolerance)]
    assert len(added) > 0
    assert rest is not None or beyond(added).max() < reach + edge


# Pieces that fly are kept near, so that any which started outside would be noticed.
NEAR = {
    "explode": {"distance": 0.1, "gravity": 0, "stagger": 0},
    "voxelize": {"band": 10, "travel": 0, "stretch": 0, "fluctuation": 0, "density": 0.5},
    "slice": {"progress": 1, "swing": 3},
    "crystals": {"density": 1, "length": 0.05},
}


@pytest.mark.parametrize("invert", [False, True], ids=["inside", "inverted"])
@pytest.mark.parametrize("cell_size", [0.06, 0], ids=["cells", "own triangles"])
@pytest.mark.parametrize("effect", [*BUILT_IN, "spikes"])
def test_outside_the_geometry_is_the_model_s_own(api, effect, cell_size, invert):
    torus = shapes.torus(48, 24) * 10 + [100, 0, -50]
    region = {"center": [110, 0, -50], "radius": 12 if invert else 7, "invert": invert}
    request = {"mesh": api.store(formats.obj(torus)), "effect": effect, "up": "z", "time": 1}
    params = NEAR.get(effect, {}) | {"cell_size": cell_size}
    assert_own_outside(api.triangles(request, params=params, region=region), torus, region, 3)


@pytest.mark.parametrize("effect", [*BUILT_IN, *OWN])
def test_a_ball_of_nothing_and_a_ball_of_everything(api, effect):
    request = {"mesh": api.store(formats.obj(shapes.box())), "effect": effect}
    nothing = api.triangles(request, region={"center": [0, 0, 0], "radius": 0})
    poses.assert_same_shape(nothing, shapes.box())
    if effect != "erase":
        everything = api.triangles(request, region={"center": [0, 0, 0], "radius": 1e15})
        np.testing.assert_allclose(everything, api.triangles(request), atol=1e-5)


@pytest.mark.parametrize(
    ("effect", "invert", "area"),
    [
        ("erase", False, 4 - np.pi * 0.25),
        ("erase", True, np.pi * 0.25),
        ("halve", False, 4 - np.pi * 0.125),
        ("halve", True, 2 + np.pi * 0.125),
    ],
)
def test_large_triangles_are_trimmed_to_the_ball(api, square, effect, invert, area):
    region = {"center": [0.3, 0, 0], "radius": 0.5, "invert": invert}
    left = api.triangles(square, effect=effect, region=region)
    assert shapes.area(left) == pytest.approx(area, rel=3e-3)
    assert shapes.area_vectors(left)[:, 2].min() > 0


@pytest.mark.parametrize("invert", [False, True])
def test_lines_end_at_the_ball(api, square, invert):
    """The diagonal passes through the ball, and the centres of both triangles lie outside it."""
    region = {"center": [0, 0, 0], "radius": 0.3, "invert": invert}
    request = square | {"effect": "wireframe", "params": {"surface": False}, "region": region}
    found = api.triangles(request, camera=FACING["camera"])
    lines = found[found[..., 2].min(axis=1) > 0]  # They are lifted toward the eye.
    assert shapes.area(found[found[..., 2].max(axis=1) == 0]) == pytest.approx(
        np.pi * 0.09 if invert else 4 - np.pi * 0.09, rel=3e-3
    )
    assert len(lines) == (12 if invert else 2)
    assert distances(lines, region).min() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("softness", [0, 0.5, 1])
def test_pieces_shrink_toward_the_edge(api, square, softness):
    params = {"density": 1, "variation": 0, "clustering": 0, "length": 0.1, "sharpness": 0}
    request = square | {"effect": "crystals", "params": params}
    crystals = api.triangles(request, region=BALL | {"softness": softness})[2:].reshape(-1, 54, 3)
    tips = crystals[:, 8]  # The last corner of a side's roof.
    depths = 1 - distances(tips * [1, 1, 0], BALL) / BALL["radius"]
    assert len(tips) > 50 and depths.min() > 0
    expected = np.clip(depths / max(softness, 1e-9), 0, 1) * 0.1 * 2**0.5
    assert tips[:, 2] == pytest.approx(expected, abs=1e-4)


def test_a_surface_that_is_replaced_joins_the_model(api, square):
    """The swollen cells come down to the square, which runs on under the first of them."""
    found = api.triangles(square, effect="swell", region=BALL)
    assert found[..., 2].max() == pytest.approx(0.1 * 2**0.5)
    corners, counts = np.unique(np.round(found.reshape(-1, 3), 5), axis=0, return_counts=True)
    assert counts[corners[:, 2] > 0].min() >= 3
    for camera in {"pitch": 0, "yaw": 0}, {"pitch": 50, "yaw": 40}:
        request = square | {"camera": camera | {"fit": "model"}, "width": 128}
        swollen = api.picture(request, effect="swell", region=BALL)
        assert np.array_equal(swollen[..., 3], api.picture(request)[..., 3])


@pytest.mark.parametrize("effect", ["paint", "swell"])
def test_shading_fades_toward_the_edge(api, square, effect):
    request = square | FACING | {"lighting": "unlit", "material": {"color": "#00f"}}
    region = {"center": [0, 0, 0], "radius": 0.8, "softness": 0.75}
    row = api.picture(request, effect=effect, region=region)[32, 32:55].astype(int)
    assert row[0].tolist() == [255, 0, 0, 255] and row[-1].tolist() == [0, 0, 255, 255]
    reds = np.array([pictures.linear(pixel)[0] for pixel in row])
    assert np.diff(reds).min() > -0.15 and np.diff(reds).max() < 0.02


@pytest.mark.parametrize("effect", [*BUILT_IN, "paint"])
def test_outside_the_picture_is_the_model_s_own(api, effect):
    request = {"mesh": api.store(rigs.rigid(shapes.square(2)).glb())} | FACING
    region = {"center": [-0.8, 0, 0], "radius": 0.4}
    plain, directed = (
        api.picture(request, effect=e, region=region, time=1) for e in ("none", effect)
    )
    pictures.assert_alike(plain[:, 36:], directed[:, 36:])


def test_a_dissolve_spreads_as_the_radius_grows(api, square):
    request = square | FACING | {"effect": "voxelize", "params": {"progress": 1}}
    request["region"] = {"center": [-1, -1, 0]}
    frames = api.frames(request, sequence={"frames": 5, "animate": {"region.radius": [0, 6]}})
    pictures.assert_alike(frames[0], api.picture(square | FACING))
    pictures.assert_alike(frames[1], api.picture(request, region={"radius": 1.5}))
    covered = [pictures.covered(frame).sum() for frame in frames]
    assert covered[0] > covered[1] > covered[2] > covered[4] == 0
    # Pieces are still leaving in the soft band, and are gone within it.
    region = {"center": [0, 0, 0], "radius": 0.9}
    left = api.triangles(request, region=region, params=NEAR["voxelize"] | {"band": 0.4})
    assert 0.35 < distances(left.mean(axis=1), region).min() < 0.6


def test_a_second_mesh_appears_only_inside(api):
    big = rigs.fine_box((2, 2, 2), side=6)
    region = {"center": [0, 0, 1], "radius": 1.1, "softness": 0.2}
    request = {"mesh": api.store(formats.obj(big)), "effect": "voxelize", "region": region}
    params = {"into": api.store(formats.obj(shapes.square())), "progress": 1, "travel": 0}
    found = api.triangles(request, params=params)
    assert_own_outside(found, big, region, 0.2)
    # The square passes through the box's centre, where the ball only just reaches.
    inner = found[np.abs(found[..., 2]).max(axis=1) < 0.2]
    assert len(inner) > 0 and distances(inner.mean(axis=1), region).max() < 1.25


@pytest.mark.parametrize("effect", ["crystals", "explode", "rotate", "fur", "erase"])
def test_the_ball_stays_with_the_model_under_a_clip(api, effect):
    file = rigs.bending()
    rest, posed = Pose(file).triangles, Pose(file, 0, 1).triangles
    region = {"center": [0, 2, 0], "radius": 0.8}
    request = {"mesh": api.store(file.glb()), "clip": 0, "time": 1, "effect": effect}
    found = api.triangles(request, region=region, params=NEAR.get(effect, {}))
    assert_own_outside(found, posed, region, 0, rest)
    tip = 2 * np.array([-np.sin(np.radians(70)), np.cos(np.radians(70)), 0])
    added = found[~poses.has_match(found, posed, 1e-4)]
    assert np.linalg.norm(added.mean(axis=1) - tip, axis=1).max() < 1.3


def test_shading_stays_with_the_model_under_a_clip(api):
    request = {"mesh": api.store(rigs.travelling().glb()), "clip": 0, "time": 1, "width": 48}
    picture = api.picture(request, effect="paint", region={"center": [0, 2, 0], "radius": 2})
    red = (picture == [255, 0, 0, 255]).all(axis=-1).sum()
    assert 0.05 < red / pictures.covered(picture).sum() < 0.6


def test_framing_holds_the_pieces_of_the_region(api):
    request = {"mesh": "demo:cube", "effect": "crystals", "width": 64}
    request |= {"params": {"length": 1, "density": 1}, "region": {"center": [0, 0.6, 0]}}
    still = api.picture(request, region={"radius": 0.5})
    assert 0 < min(pictures.margins(still)) < 8
    last = api.frames(request, sequence={"frames": 2, "animate": {"region.radius": [0, 9]}})[-1]
    assert min(pictures.margins(last)) > 0


def test_a_glb_has_the_shading_of_the_region_alone(api):
    request = {"mesh": api.store(formats.obj(shapes.square(8))), "material": {"color": "#00f"}}
    glb = api.render(request, effect="paint", region=BALL, format="glb").ok().body
    row = api.picture(FACING, mesh=api.store(glb), lighting="unlit")[34]
    assert row[37].tolist() == [255, 0, 0, 255] and row[12].tolist() == [0, 0, 255, 255]


def test_points_are_cut_only_inside(api):
    points = "".join(f"v {x} {y} 0\n" for x in (-1, 1) for y in (-1, 1)) + "p 1 2 3 4\n"
    request = FACING | {"mesh": api.store(points.encode()), "effect": "halve"}
    shown = api.picture(request, region={"center": [-1, 0, 0], "radius": 1.5})[..., 3] > 0
    assert shown.reshape(2, 32, 2, 32).any(axis=(1, 3)).tolist() == [[True, True], [False, True]]
