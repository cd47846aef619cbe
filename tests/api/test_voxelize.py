"""The triangles of `voxelize`, against its formulas.

The noise and the random numbers are read back from the output, and checked for range and spread.
"""

import numpy as np
import pytest
from support import shapes
from support.specimen import Specimen, assert_faces, assert_same_triangles, corner_gap

EXACT = {
    "progress": 0.5,
    "direction": [0, -1, 0],
    "band": 0.6,
    "density": 1,
    "scale": 1.5,
    "stretch": 6,
    "travel": 30,
    "fluctuation": 0,
}
TOLERANCE = 1e-4


def own_progress(specimen, params):
    direction = shapes.unit(np.array(params["direction"], float)) / specimen.radius
    reach = shapes.box(specimen.high - specimen.low, (specimen.high + specimen.low) / 2) @ direction
    plane = reach.min() + params["progress"] * (np.ptp(reach) + params["band"])
    return (plane - specimen.centres @ direction) / params["band"]


def morph_of(p):
    t = np.clip(p / 0.25, 0, 1)
    return t * t * (3 - 2 * t)


def sizes(specimen):
    return np.linalg.norm(specimen.shape[:, 0] - specimen.centres, axis=1)


def boxes(specimen, params, **fields):
    """Demands upright boxes wound outward. Gives their sources, centres and halves."""
    found = []
    for i, piece in enumerate(specimen.pieces("voxelize", params, **fields)):
        if len(piece) == 0:
            continue
        low, high = shapes.bounds(piece)
        centre, half = (low + high) / 2, (high - low) / 2
        # Where the noise all but closes a box, rounding decides which faces have an area.
        if half.min() > 10 * TOLERANCE:
            assert_faces(piece, centre + shapes.BOX_CORNERS * half, shapes.BOX_QUADS, TOLERANCE)
            found.append((i, centre, half))
    assert len(found) > 10
    return [np.array(column) for column in zip(*found)]


def assert_noise_factors(factors):
    """clamp(1 + 2w, 0, 1) is 1 for about half of all w, and spread below that for the rest."""
    assert factors.max() == pytest.approx(1, abs=0.01)
    assert 0.3 < (factors > 0.99).mean() < 0.8
    assert factors.min() < 0.5


@pytest.fixture(scope="module")
def level(api):
    """All at one height, so a vertical sweep gives each triangle the same progress."""
    return Specimen(api, 20)


@pytest.fixture(scope="module")
def deep(api):
    return Specimen(api, 16, heights=6)


@pytest.mark.parametrize("direction", [[0, -1, 0], [1, 0, 0], [-1, 2, 3]], ids=str)
def test_whole_at_0_and_gone_at_1(deep, direction):
    params = EXACT | {"direction": direction, "density": 0.5, "fluctuation": 1}
    assert_same_triangles(deep.emit("voxelize", params | {"progress": 0}), deep.shape, 1e-5)
    assert len(deep.emit("voxelize", params | {"progress": 1})) == 0


def assert_shrinking(specimen, params):
    p = own_progress(specimen, params)
    assert (p < 0).any() and ((p > 0.03) & (p < 0.22)).any() and (p > 0.25).any()
    arms = specimen.shape - specimen.centres[:, None]
    expected = specimen.shape - arms * morph_of(p)[:, None, None]
    for i, piece in enumerate(specimen.pieces("voxelize", params)):
        assert len(piece) in ([1] if p[i] < 0.23 else [0] if p[i] > 0.2501 else [0, 1])
        assert (corner_gap(piece, expected[i]) < TOLERANCE).all()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"progress": 0.25, "band": 1},
        {"progress": 0.68, "band": 0.3, "direction": [1, 0, 0]},
        {"direction": [-0.2, 0.4, 0.6]},
    ],
    ids=str,
)
def test_the_others_shrink_behind_the_plane(deep, changes):
    assert_shrinking(deep, EXACT | {"density": 0} | changes)


@pytest.mark.parametrize("up", shapes.UPRIGHT)
def test_the_plane_comes_down_whatever_is_up(api, up):
    specimen = Specimen(api, 10, up, scale=40, offset=(100, 0, -300), heights=4)
    assert_shrinking(specimen, EXACT | {"density": 0})


def test_direction_is_in_upright_coordinates(api):
    specimen = Specimen(api, 10, "z", heights=4)
    assert_shrinking(specimen, EXACT | {"density": 0, "direction": [0.3, -0.5, 0.8]})


@pytest.mark.parametrize("progress", [0.08, 0.16])
def test_cubes_unfold_from_their_triangles(level, progress):
    params = EXACT | {"progress": progress}
    morph, nominal = morph_of(own_progress(level, params)), sizes(level) * params["scale"]
    factors = []
    for i, piece in enumerate(level.pieces("voxelize", params)):
        # Corners that start together part along Z alone, which gives the cube's size away.
        edges = np.abs(piece - np.roll(piece, 1, axis=1)).reshape(-1, 3)
        half = edges[edges[:, :2].max(axis=1) < 1e-5, 2].max(initial=0) / (2 * morph[i])
        if half > 0.01:
            folded = level.shape[i][[2, 2, 0, 1, 2, 2, 0, 1]]
            cube = level.centres[i] + shapes.BOX_CORNERS * half
            corners = folded + (cube - folded) * morph[i]
            # From some triangles the corners pass through a mirrored box: outward is reversed.
            outward = 1 if shapes.volume(shapes.fan(corners, shapes.BOX_QUADS)) > 0 else -1
            assert_faces(piece, corners, [q[::outward] for q in shapes.BOX_QUADS], TOLERANCE)
            factors.append(half / nominal[i])
    assert_noise_factors(np.array(factors))


@pytest.mark.parametrize(("progress", "scale"), [(0.3, 1.5), (0.5, 3), (0.7, 0.8)])
def test_cubes_stand_on_their_centres(level, progress, scale):
    sources, centres, halves = boxes(level, EXACT | {"progress": progress, "scale": scale})
    assert len(sources) > 0.7 * len(level.shape)
    assert np.allclose(centres, level.centres[sources], atol=TOLERANCE)
    assert np.allclose(halves, halves[:, :1], atol=TOLERANCE)
    assert_noise_factors(halves[:, 0] / (sizes(level)[sources] * scale))


@pytest.mark.parametrize(
    ("up", "progress", "stretch", "travel"),
    [("y", 0.88, 6, 30), ("y", 0.94, 20, 200), ("y", 0.92, 0, 30), ("z", 0.92, 6, 30)],
)
def test_cubes_stretch_and_rise_as_they_leave(api, up, progress, stretch, travel):
    specimen = Specimen(api, 20, up)
    params = EXACT | {"progress": progress, "stretch": stretch, "travel": travel}
    sources, centres, halves = boxes(specimen, params)
    move = (4 * own_progress(specimen, params)[sources] - 3) ** 2
    size = sizes(specimen)[sources]
    nominal = np.stack([1 - move, 1 + move * stretch, 1 - move], axis=1) * size[:, None]
    factors = halves / (nominal * params["scale"])
    assert np.allclose(factors, factors[:, :1], atol=2e-3)
    assert_noise_factors(factors[:, 0])

    shift = centres - specimen.centres[sources]
    assert np.abs(shift[:, [0, 2]]).max() < TOLERANCE
    r1 = (shift[:, 1] / (move**2 * size * travel) - 0.25) / 0.75
    assert -0.005 < r1.min() < 0.05 and 0.95 < r1.max() < 1.005
    assert r1.mean() == pytest.approx(0.5, abs=0.07)


def test_fluctuation_moves_cubes_in_proportion(level):
    still, some, twice = (
        boxes(level, EXACT | {"scale": 0.5, "fluctuation": amount}) for amount in (0, 0.2, 0.4)
    )
    assert np.allclose(some[2], still[2], atol=TOLERANCE)
    assert np.allclose(twice[1] - still[1], 2 * (some[1] - still[1]), atol=TOLERANCE)
    slopes = np.linalg.norm(some[1] - still[1], axis=1) / (0.2 * sizes(level)[still[0]])
    assert 0.5 < slopes.mean() < 5
    assert slopes.std() > 0.2, "the gradient is not normalised"


@pytest.mark.parametrize("density", [0.15, 0.6])
def test_density_is_the_share_of_cubes(level, density):
    every, chosen = (boxes(level, EXACT | {"density": d})[0] for d in (1, density))
    assert len(chosen) / len(every) == pytest.approx(density, abs=0.08)


def test_the_seed_chooses_the_cubes(level):
    first, second = (set(boxes(level, EXACT | {"density": 0.3}, seed=s)[0]) for s in (1, 2))
    assert len(first & second) < 0.5 * len(first)


def test_a_sweep_holds_every_stage_at_once(deep):
    params = EXACT | {"direction": [1, -1, 0]}
    p = own_progress(deep, params)
    counts = np.array([len(piece) for piece in deep.pieces("voxelize", params)])
    assert set(counts[p < -0.001]) == {1}
    assert np.median(counts[(p > 0.01) & (p < 0.99)]) == 12
    assert set(counts[p > 1.001]) == {0}


@pytest.mark.parametrize("eye", [[3, 2, 4], [-1, -3, -2]])
def test_faces_that_are_left_out_never_show(api, eye):
    """A shadow needs all six faces of each cube, and one this faint adds nothing itself."""
    request = {"mesh": "demo:cube", "effect": "voxelize", "width": 96, "glow": 0}
    request |= {"camera": {"eye": eye, "target": [0, 0, 0]}, "params": {"cell_size": 0.12}}
    some, every = (api.picture(request, shadow=shadow) for shadow in (0, 1e-6))
    assert np.abs(some - every).max() <= 2
