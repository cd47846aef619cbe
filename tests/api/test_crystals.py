"""The triangles of `crystals`, against its formulas."""

import numpy as np
import pytest
from support import formats, shapes
from support.specimen import Specimen, assert_faces, assert_same_triangles

EXACT = {
    "length": 0.06,
    "sharpness": 0.02,
    "thickness": 0.01,
    "skew": 0,
    "corner_weight": 0.5,
    "edge_weight": 0.4,
    "density": 1,
    "clustering": 0,
    "variation": 0,
    "progress": 1,
}
# On a wide scatter one unit of effect space is long, and crystals must keep clear of each other.
SHORT = EXACT | {"length": 0.01, "sharpness": 0.003, "thickness": 0.002}

# Points 0 to 2 are the triangle, 3 to 8 the foot, 9 to 14 the shoulder and 15 the tip.
RING = [(k, (k + 1) % 6) for k in range(6)]
FACES = [
    (0, 1, 2),
    *[(3 + k, 3 + after, 9 + after, 9 + k) for k, after in RING],
    *[(9 + k, 9 + after, 15) for k, after in RING],
]


def crystal_points(specimen, i, params):
    u, v = params["corner_weight"], params["edge_weight"]
    u2, v2 = (1 - u) / 2, 1 - 2 * v
    weights = [(u, u2, u2), (v, v, v2), (u2, u, u2), (v2, v, v), (u2, u2, u), (v, v2, v)]
    centre, rise = specimen.centres[i], specimen.normals[i] * specimen.radius
    foot = weights @ specimen.shape[i]
    push = params["thickness"] + params["skew"] * np.repeat([0, 1], 3)
    foot += shapes.unit(foot - centre) * push[:, None] * specimen.radius
    tip = centre + (params["length"] + params["sharpness"]) * rise
    return np.vstack([specimen.shape[i], foot, foot + params["length"] * rise, tip])


def assert_crystals(specimen, params):
    for i, piece in enumerate(specimen.pieces("crystals", params)):
        assert len(piece) == 19
        assert_faces(piece, crystal_points(specimen, i, params), FACES, 1e-4)


@pytest.fixture(scope="module")
def few(api):
    return Specimen(api, 4, size=0.2, heights=1)


@pytest.fixture(scope="module")
def many(api):
    return Specimen(api, 30)


def grown(specimen, seed=0, **changes):
    pieces = specimen.pieces("crystals", SHORT | changes, seed=seed)
    return np.array([len(piece) > 1 for piece in pieces])


def heights(specimen, **changes):
    """How far each crystal rises above its triangle, as a share of the nominal height."""
    pieces = specimen.pieces("crystals", SHORT | changes)
    rise = [((p - m) @ n).max() for p, m, n in zip(pieces, specimen.centres, specimen.normals)]
    return np.array(rise) / ((SHORT["length"] + SHORT["sharpness"]) * specimen.radius)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"skew": 0.015},
        {"sharpness": 0},
        {"sharpness": -0.03},
        {"thickness": 0},
        {"corner_weight": 0.8, "edge_weight": 0.45},
        {"corner_weight": 1, "edge_weight": 0.5},
        {"length": 0.12},
    ],
    ids=str,
)
def test_nineteen_triangles_corner_by_corner(few, changes):
    assert_crystals(few, EXACT | changes)


@pytest.mark.parametrize("up", shapes.UPRIGHT)
def test_lengths_follow_the_model_and_export_is_in_file_coordinates(api, up):
    assert_crystals(Specimen(api, 3, up, scale=250, offset=(900, -40, 7), size=0.2), EXACT)


def test_new_faces_look_away_from_the_column(few):
    for i, piece in enumerate(few.pieces("crystals", EXACT)):
        inside = few.centres[i] + few.normals[i] * few.radius * EXACT["length"] / 2
        facing = (shapes.area_vectors(piece) * (piece.mean(axis=1) - inside)).sum(axis=1)
        assert (facing > 0).sum() == 18


def test_exported_normals_agree_with_the_winding(api, few):
    request = {"mesh": few.name, "effect": "crystals", "params": EXACT | {"cell_size": 0}}
    data = api.render(request, format="stl").ok().body
    stated = np.frombuffer(data, formats.FACET, offset=84)["normal"]
    assert np.allclose(stated, formats.facet_normals(formats.read_stl(data)), atol=1e-3)


@pytest.mark.parametrize("changes", [{"density": 0}, {"progress": 0}], ids=str)
def test_nothing_grows(few, changes):
    assert_same_triangles(few.emit("crystals", EXACT | changes), few.shape, 1e-5)


@pytest.mark.parametrize("density", [0.1, 0.5, 0.9])
def test_density_is_the_share_that_grows(many, density):
    assert grown(many, density=density).mean() == pytest.approx(density, abs=0.06)


def test_seeds_choose_independently(many):
    agreement = (grown(many, 1, density=0.5) == grown(many, 2, density=0.5)).mean()
    assert agreement == pytest.approx(0.5, abs=0.07)


def test_clustering_gathers_crystals_in_patches(many):
    def neighbour_correlation(clustering):
        grid = grown(many, density=0.3, clustering=clustering).reshape(many.side, many.side)
        return np.corrcoef(grid[:, 1:].ravel(), grid[:, :-1].ravel())[0, 1]

    assert abs(neighbour_correlation(0)) < 0.12
    assert neighbour_correlation(1) > 0.3


def test_growth_is_staggered_and_never_goes_back(many):
    early, late = heights(many, progress=0.4), heights(many, progress=0.7)
    assert (early <= late + 1e-3).all() and (late <= 1.001).all()
    assert early.std() > 0.05
    assert 0 < early.mean() < late.mean() < 1


def test_variation_varies_the_lengths(many):
    assert heights(many).std() < 1e-3
    assert heights(many, variation=1).std() > 0.05


def test_zero_area_triangles_give_nothing(api):
    line = [[(0, 0, 0), (0.25, 0, 0), (0.5, 0, 0)]]
    point = np.full((1, 3, 3), 0.25)
    mesh = api.store(formats.binary_stl(np.concatenate([line, shapes.box(), point])))
    emitted = api.triangles(mesh=mesh, effect="crystals", params=EXACT | {"cell_size": 0})
    assert len(emitted) == 12 * 19
