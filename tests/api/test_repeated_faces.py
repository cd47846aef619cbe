"""A file that holds its faces more than once gives the picture of one that holds them once."""

import numpy as np
import pytest
from support import formats, pictures, shapes

TORUS = shapes.torus()
SHAPES = {
    "closed": TORUS,
    "open": TORUS[(TORUS[..., 0] < 0.3).all(axis=1)],
    "creased": shapes.box(),
}


def shuffled(shape):
    return np.random.default_rng(1).permutation(shape)


REPEATS = {
    "twice": lambda shape: np.concatenate([shape, shape]),
    "three times in a row": lambda shape: shape.repeat(3, axis=0),
    "reversed": lambda shape: np.concatenate([shape, shape[:, ::-1]]),
    "reversed first": lambda shape: np.concatenate([shape[:, ::-1], shape]),
    "reversed and shuffled": lambda shape: shuffled(np.concatenate([shape, shape[:, ::-1]])),
    "some twice": lambda shape: np.concatenate([shape, shape[::7]]),
    "some reversed": lambda shape: np.concatenate([shape, shape[::7, ::-1]]),
}


def assert_same_picture(api, clean, repeated):
    pictures.assert_alike(*(api.render_file(f, width=128).picture() for f in (clean, repeated)))


@pytest.mark.parametrize("repeat", REPEATS)
@pytest.mark.parametrize("name", SHAPES)
def test_repeated_triangles_stay_smooth(api, name, repeat):
    shape = SHAPES[name]
    assert_same_picture(api, formats.binary_stl(shape), formats.binary_stl(REPEATS[repeat](shape)))


def test_reversed_quads_stay_smooth_though_cut_along_the_other_diagonal(api):
    turns = np.arange(16) * np.pi / 8
    points = [(np.cos(turn), y, np.sin(turn)) for turn in turns for y in (0, 1)]
    quads = [(k, k + 1, (k + 3) % 32, (k + 2) % 32) for k in range(0, 32, 2)]
    both = [face for quad in quads for face in (quad, quad[::-1])]
    assert_same_picture(api, formats.polygon_obj(points, quads), formats.polygon_obj(points, both))
