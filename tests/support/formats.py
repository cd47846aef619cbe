"""Writes shapes as model files, and reads exported STL."""

import struct

import numpy as np

from support import shapes

FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def facet_normals(shape):
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(shapes.unit(shapes.area_vectors(shape)))


def binary_stl(shape, header=b"", count=None, normals=None, attributes=0):
    """`count` and `normals` replace the right values, as careless exporters do."""
    facets = np.zeros(len(shape), FACET)
    facets["corners"] = shape
    facets["attribute"] = attributes
    facets["normal"] = facet_normals(shape) if normals is None else normals
    stated = struct.pack("<I", len(shape) if count is None else count)
    return header.ljust(80, b"\0") + stated + facets.tobytes()


def numbers(values):
    return " ".join(repr(float(value)) for value in values)


def text_stl(shape, name="part"):
    lines = [f"solid {name}"]
    for corners, normal in zip(shape, facet_normals(shape)):
        lines += [f" facet normal {numbers(normal)}", "  outer loop"]
        lines += [f"   vertex {numbers(corner)}" for corner in corners]
        lines += ["  endloop", " endfacet"]
    return "\n".join([*lines, f"endsolid {name}", ""]).encode()


def polygon_obj(points, faces, corner="{}"):
    """`faces` count from 0. `corner` spells one index, such as "{}/1"."""
    lines = [f"v {numbers(point)}" for point in points]
    lines += ["f " + " ".join(corner.format(k + 1) for k in face) for face in faces]
    return "\n".join([*lines, ""]).encode()


def obj(shape, corner="{}"):
    points, indices = np.unique(shape.reshape(-1, 3), axis=0, return_inverse=True)
    return polygon_obj(points, indices.reshape(-1, 3), corner)


def read_stl(data):
    """The shape in a binary STL file, which must be well formed and finite."""
    (count,) = struct.unpack_from("<I", data, 80)
    assert len(data) == 84 + count * FACET.itemsize
    assert not data.startswith(b"solid"), "other programs would take it for text"
    facets = np.frombuffer(data, FACET, offset=84)
    assert np.isfinite(facets["corners"]).all() and np.isfinite(facets["normal"]).all()
    return facets["corners"].astype(float)
