"""Runs effects on separate triangles, and tells which source each emitted triangle came from."""

from collections import Counter

import numpy as np

from support import formats, shapes


class Specimen:
    """A stored `shapes.scatter`. Its file may be turned, scaled and moved: `emit` undoes that.

    Everything here is upright and in the scatter's units, where one unit of effect space is
    `radius` long.
    """

    def __init__(self, api, side, up="y", scale=1.0, offset=(0, 0, 0), **scatter):
        self.api, self.side, self.up, self.scale, self.offset = api, side, up, scale, offset
        self.shape = shapes.scatter(side, **scatter)
        self.centres = self.shape.mean(axis=1)
        self.normals = shapes.unit(shapes.area_vectors(self.shape))
        self.low, self.high = shapes.bounds(self.shape)
        self.radius = np.linalg.norm(self.high - self.low) / 2
        self.name = api.store(formats.binary_stl(self.shape @ shapes.UPRIGHT[up] * scale + offset))

    def emit(self, effect, params, **fields):
        request = {"mesh": self.name, "up": self.up, "effect": effect}
        emitted = self.api.triangles(request, params={"cell_size": 0} | params, **fields)
        return (emitted - self.offset) / self.scale @ shapes.UPRIGHT[self.up].T

    def sources(self, emitted):
        """For each emitted triangle, the index of the source that it lies above or below."""
        x, _, z = np.round(emitted.mean(axis=1)).astype(int).T
        assert ((x >= 0) & (x < self.side) & (z >= 0) & (z < self.side)).all()
        return z * self.side + x

    def pieces(self, effect, params, **fields):
        """A list with, for each source triangle, the shape that it became."""
        emitted = self.emit(effect, params, **fields)
        sources = self.sources(emitted)
        return [emitted[sources == i] for i in range(len(self.shape))]


def corner_gap(a, b):
    """How far apart triangles are, pair by pair. They may start at any corner but not flip."""
    gaps = [np.abs(np.roll(a, k, axis=-2) - b).max(axis=(-2, -1)) for k in range(3)]
    return np.min(gaps, axis=0)


def assert_same_triangles(actual, expected, tolerance):
    """In any order."""
    assert len(actual) == len(expected)
    gaps = corner_gap(actual[:, None], expected[None])
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < tolerance


def directed_edges(faces):
    return Counter((f[k - 1], f[k]) for f in faces for k in range(len(f)))


def assert_faces(actual, points, faces, tolerance):
    """`actual` is exactly these faces, wound as given. A quad may split along either diagonal."""
    assert len(actual) == sum(len(face) - 2 for face in faces)
    distances = np.linalg.norm(actual[:, :, None] - points, axis=-1)
    assert distances.min(axis=-1).max() < tolerance
    triangles = distances.argmin(axis=-1).tolist()
    for face in faces:
        parts = [triangle for triangle in triangles if set(triangle) <= set(face)]
        outline = directed_edges(parts) - directed_edges([part[::-1] for part in parts])
        assert outline == directed_edges([face])
