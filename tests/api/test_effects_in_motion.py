"""Effects on a model that a clip moves, checked on the exported triangles."""

import re

import numpy as np
import pytest
from support import daemon, pictures, poses, rigs, shapes
from support.poses import Pose, assert_same_shape

# Read from the folder, so that a new effect is tested without being listed here.
EFFECTS = sorted(
    {path.stem for path in (daemon.ROOT / "shaders/effects").glob("*.glsl")} - {"none"}
)
MODELS = {"bent": rigs.bending(), "carried": rigs.travelling()}
RADIUS = 18**0.5 / 2  # Of both models at rest: one unit of effect space.
COARSE = {"cell_size": 0.12}


def posed(api, file, **fields):
    return {"mesh": api.store(file.glb()), "clip": 0} | fields


def pieces(found, surface):
    """The exported triangles that are not the model's own."""
    return found[~poses.has_match(found, surface, 1e-4 * poses.diagonal(surface))]


def locate(points, surface):
    """For each point: the nearest triangle, the weights of its nearest spot, and the distance."""
    origins, edges = surface[:, 0], surface[:, 1:] - surface[:, :1]
    along = np.einsum("ptc,tck->ptk", points[:, None] - origins, np.linalg.pinv(edges))
    weights = np.maximum(np.concatenate([1 - along.sum(axis=2, keepdims=True), along], axis=2), 0)
    weights /= weights.sum(axis=2, keepdims=True)
    gaps = np.linalg.norm(np.einsum("ptk,tkc->ptc", weights, surface) - points[:, None], axis=2)
    nearest = gaps.argmin(axis=1)
    return nearest, weights[np.arange(len(points)), nearest], gaps.min(axis=1)


def assert_rooted(api, file, request, size):
    """Pieces of `size` triangles keep their number and their spots on the surface."""
    rest, spots = Pose(file).triangles, []
    for time in (0, 0.6, 1.1):
        surface = Pose(file, 0, time).triangles
        emitted = pieces(api.triangles(request, time=time), surface)
        assert len(emitted) % size == 0
        nearest, weights, gaps = locate(emitted.reshape(-1, 3 * size, 3).mean(axis=1), surface)
        assert gaps.max() < 0.06 * RADIUS
        spots.append(np.einsum("pk,pkc->pc", weights, rest[nearest]))
    assert len(spots[0]) > 30
    for later in spots[1:]:
        assert len(later) == len(spots[0])
        drift = np.linalg.norm(later[:, None] - spots[0], axis=2).min(axis=0)
        # A cell that cuts across one of the bar's edges is about as near to either face.
        assert np.quantile(drift, 0.8) < 0.01 * RADIUS and drift.max() < 0.08 * RADIUS


@pytest.mark.parametrize("cell_size", [0.09, 0], ids=["cells", "own triangles"])
@pytest.mark.parametrize("model", MODELS)
def test_crystals_stay_rooted(api, model, cell_size):
    # They are short and upright, so that the middle of each is over its root.
    params = {"length": 0.02, "sharpness": 0.01, "variation": 0, "cell_size": cell_size}
    request = posed(api, MODELS[model], effect="crystals", params=params)
    assert_rooted(api, MODELS[model], request, 18)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("effect", EFFECTS)
def test_no_piece_pops_between_close_frames(api, effect, model):
    camera = {"eye": [300, 200, 900], "target": [0, 0, 0], "fov": 1}
    request = posed(api, MODELS[model], effect=effect, params=COARSE, camera=camera)
    for time in (0, 0.7):
        before, after = (
            pieces(api.triangles(request, time=t), Pose(MODELS[model], 0, t).triangles)
            - Pose(MODELS[model], 0, t).triangles.mean(axis=(0, 1))
            for t in (time, time + 0.001)
        )
        # A few pieces do start or end in any step, as a plane passes over them.
        assert len(after) == pytest.approx(len(before), rel=0.15) and len(before) > 30
        assert poses.has_match(after[:: len(after) // 300 + 1], before, 0.02 * RADIUS).mean() > 0.9


@pytest.mark.parametrize("effect", ["crystals", "rotate", "fur", "normals"])
def test_an_effect_without_a_plane_has_the_same_pieces_in_every_pose(api, effect):
    request = posed(api, MODELS["bent"], effect=effect, params=COARSE)
    assert len({len(api.triangles(request, time=time)) for time in (0, 0.5, 1)}) == 1


@pytest.mark.parametrize(
    ("effect", "by"), [(e, "skin") for e in EFFECTS] + [("rotate", "morph"), ("rotate", "nodes")]
)
def test_no_piece_spans_limbs_that_touched_at_rest(api, effect, by):
    params = COARSE | ({"distance": 0.1} if effect == "explode" else {})
    request = posed(api, rigs.parting(by, gap=8), effect=effect, params=params, time=1.5)
    x = api.triangles(request)[..., 0]
    left, right = (x < 2).all(axis=1), (x > 6).all(axis=1)
    assert left.any() and right.any() and (left | right).all()


def stretching():
    """Grows to five times its height, which is the way that the planes sweep."""
    bar = rigs.fine_box((1, 4, 1), side=8)
    return rigs.morphing(bar, bar * (1, 5, 1) + (0, 3, 0))


SWEPT = MODELS | {"stretched": stretching()}


def assert_sweeps(api, file, request, ends_gone):
    """The model is whole at progress 0, and the plane takes it a part at a time."""
    surface = Pose(file, 0, request["time"]).triangles
    found = [api.triangles(request, params={"progress": p}) for p in (0, 0.02, 0.25, 1)]
    assert_same_shape(found[0], surface)
    whole = [
        poses.has_match(surface, each, 1e-4 * poses.diagonal(surface)).mean() for each in found
    ]
    assert whole[1] > 0.6 and 0.05 < whole[2] < 0.9 and whole[3] == 0
    assert (len(found[3]) == 0) == ends_gone


@pytest.mark.parametrize("model", SWEPT)
@pytest.mark.parametrize("effect", ["voxelize", "explode", "slice"])
def test_a_sweep_covers_the_model_in_any_pose(api, effect, model):
    request = posed(api, SWEPT[model], effect=effect, params=COARSE, time=1.1)
    assert_sweeps(api, SWEPT[model], request, ends_gone=effect != "slice")


@pytest.mark.parametrize("effect", ["crystals", "voxelize"])
def test_an_effect_far_from_the_rest_pose_is_drawn_and_framed(api, effect):
    request = posed(api, MODELS["carried"], effect=effect, time=1.9, width=96, glow=0)
    picture = api.picture(request, params={"progress": 0.2 if effect == "voxelize" else 1})
    assert min(pictures.margins(picture)) > 0 and pictures.extent(picture).max() > 0.55 * 96


@pytest.mark.parametrize("saved", [0.01, 100])
def test_an_effect_takes_its_size_from_a_clip_that_replaces_the_saved_scale(api, saved):
    def picture(scale):
        file = rigs.rigid(shapes.signpost(), scale=[scale] * 3)
        file.track(0, "scale", [0, 1], [(1, 1, 1), (1, 1, 1)])
        return api.picture(posed(api, file, effect="voxelize", params=COARSE, width=96, shadow=1))

    pictures.assert_alike(picture(saved), picture(1))


WIPE = """/*{
  "summary": "A plane wipes the model away from the top.",
  "params": {"progress": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.5,
                          "description": "Whole at 0, gone at 1."}},
  "surface": "cut",
  "cells": "0.1"
}*/

float kept(vec3 position) {
    return 1.001 * extent_along(vec3(0.0, 1.0, 0.0)) * (1.0 - 2.0 * p_progress) - position.y;
}
"""


def test_an_operator_s_effects_follow_the_mesh(start_daemon, tmp_path):
    guide = (daemon.ROOT / "docs/writing-an-effect.md").read_text()
    (tmp_path / "spikes.glsl").write_text(re.search(r"```glsl\n(.*?)```", guide, re.DOTALL)[1])
    (tmp_path / "wipe.glsl").write_text(WIPE)
    api = start_daemon("--effects-dir", str(tmp_path)).client
    for file in MODELS.values():
        assert_rooted(api, file, posed(api, file, effect="spikes", params={"height": 0.02}), 3)
    for file in SWEPT.values():
        request = posed(api, file, effect="wipe", time=1.1)
        assert_sweeps(api, file, request, ends_gone=True)
        half, surface = api.triangles(request), Pose(file, 0, 1.1).triangles
        assert locate(half.mean(axis=1), surface)[2].max() < 1e-4 * poses.diagonal(surface)
        assert 0.3 < shapes.area(half) / shapes.area(surface) < 0.7
