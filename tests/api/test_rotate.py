"""The triangles of `rotate`, against its formula."""

import numpy as np
import pytest
from support import formats, pictures, shapes
from support.specimen import Specimen, corner_gap

EXACT = {"speed": 0.5, "phase": 1, "axis": "diagonal", "sides": "both"}
DIAGONAL = shapes.unit(np.ones(3))


def turned(specimen, axes, angles):
    """Rodrigues' rotation of each triangle about its centre."""
    arms = specimen.shape - specimen.centres[:, None]
    axes = np.broadcast_to(axes, specimen.centres.shape)[:, None]
    cos, sin = np.cos(angles)[:, None, None], np.sin(angles)[:, None, None]
    along = axes * (axes * arms).sum(axis=-1, keepdims=True)
    return specimen.centres[:, None] + along + (arms - along) * cos + np.cross(axes, arms) * sin


def emit_in_order(specimen, params, **fields):
    emitted = specimen.emit("rotate", params, **fields)
    sources = specimen.sources(emitted)
    assert np.array_equal(np.sort(sources), np.arange(len(specimen.shape)))
    return emitted[np.argsort(sources)]


def signs(specimen, params, axes=DIAGONAL, time=0, seed=0, tolerance=1e-4):
    """Demands that each triangle turned by the formula's angle, and tells which way."""
    emitted = emit_in_order(specimen, params, time=time, seed=seed)
    angles = (params["phase"] * np.arange(len(emitted)) + time) * params["speed"]
    forward, back = (corner_gap(emitted, turned(specimen, axes, s * angles)) for s in (1, -1))
    assert np.minimum(forward, back).max() < tolerance
    return np.where(forward < back, 1, -1)


def sides_of(shape):
    return np.sort(np.linalg.norm(shape - np.roll(shape, 1, axis=1), axis=-1), axis=1)


@pytest.fixture(scope="module")
def specimen(api):
    return Specimen(api, 40, size=0.3, heights=5)


@pytest.mark.parametrize(
    ("speed", "phase", "time"),
    [(0.5, 1, 0), (0.5, 0, 0), (0.5, 0, 2), (1.3, 0.37, 4.25), (0, 1, 3), (0.7, 1, 3600.1)],
)
def test_angle(specimen, speed, phase, time):
    signs(specimen, EXACT | {"speed": speed, "phase": phase}, time=time)


def test_angle_stays_accurate_at_high_indices(api):
    large = Specimen(api, 560, size=0.4)
    # A thousandth of a radian at these corners; single precision would be off by several.
    signs(large, EXACT | {"speed": 0.7, "phase": 0.93}, time=1.5, tolerance=5e-4)


def test_normal_axis_spins_in_the_plane(specimen):
    signs(specimen, EXACT | {"axis": "normal"}, specimen.normals, time=1)


def test_the_axis_is_upright_and_export_is_in_file_coordinates(api):
    signs(Specimen(api, 6, "z", scale=0.01, offset=(0.2, 0, -0.1), size=0.3), EXACT, time=1)


def test_signs_are_even_and_follow_only_index_and_seed(specimen):
    together = EXACT | {"phase": 0}
    first, later = (signs(specimen, together, time=time, seed=1) for time in (1, 2))
    other = signs(specimen, together, time=1, seed=2)
    assert np.array_equal(first, later)
    for coin_tosses in (
        first,
        other,
        first * other,
        first[1:] * first[:-1],
        first[1:] * other[:-1],
    ):
        assert abs(coin_tosses.mean()) < 0.1


@pytest.mark.parametrize("axis", ["diagonal", "random", "normal"])
def test_triangles_stay_rigid_and_in_place(specimen, axis):
    emitted = emit_in_order(specimen, EXACT | {"axis": axis}, time=2.5)
    assert np.allclose(emitted.mean(axis=1), specimen.centres, atol=1e-4)
    assert np.allclose(sides_of(emitted), sides_of(specimen.shape), atol=1e-4)


def test_random_axes_point_every_way_and_keep_the_angle(specimen):
    def basis(shape):
        arms = shape - shape.mean(axis=1, keepdims=True)
        ranked = np.argsort(np.linalg.norm(arms, axis=-1), axis=1)
        x = shapes.unit(arms[np.arange(len(arms)), ranked[:, 0]])
        z = shapes.unit(shapes.area_vectors(shape))
        return np.stack([x, np.cross(z, x), z], axis=-1)

    emitted = emit_in_order(specimen, EXACT | {"axis": "random", "phase": 0}, time=2)
    turns = basis(emitted) @ basis(specimen.shape).transpose(0, 2, 1)
    assert np.allclose(np.trace(turns, axis1=1, axis2=2), 1 + 2 * np.cos(1), atol=1e-3)
    axes = shapes.unit((turns - turns.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]])
    assert np.allclose(axes.T @ axes / len(axes), np.eye(3) / 3, atol=0.08)


@pytest.mark.parametrize(
    ("sides", "yaw", "seen"),
    [("both", 0, True), ("both", 180, True), ("front", 0, True), ("front", 180, False)],
)
def test_sides(api, sides, yaw, seen):
    mesh = api.store(formats.obj(np.array([[(0, 0, 0), (1, 0, 0), (0, 1, 0)]], float)))
    params = EXACT | {"sides": sides, "phase": 0, "cell_size": 0}
    camera = {"yaw": yaw, "pitch": 0}
    picture = api.picture(mesh=mesh, effect="rotate", params=params, camera=camera, width=64)
    assert pictures.covered(picture).any() == seen
    assert not seen or pictures.opaque_colors(picture).mean() > 40
