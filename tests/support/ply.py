"""Writes PLY files."""

import struct

import numpy as np

TYPES = {
    "b": ("char", "int8"),
    "B": ("uchar", "uint8"),
    "h": ("short", "int16"),
    "H": ("ushort", "uint16"),
    "i": ("int", "int32"),
    "I": ("uint", "uint32"),
    "f": ("float", "float32"),
    "d": ("double", "float64"),
}
CODES = {name: code for code, names in TYPES.items() for name in names}
ENCODINGS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}


def scalars(kind, names):
    return [f"{kind} {name}" for name in names.split()]


def record(properties, row, order):
    values = []
    for declaration, value in zip(properties, row):
        *kinds, _ = declaration.split()
        if kinds[0] == "list":
            values += [(CODES[kinds[1]], len(value))] + [(CODES[kinds[2]], v) for v in value]
        else:
            values.append((CODES[kinds[0]], value))
    values = [(code, float(v) if code in "fd" else int(v)) for code, v in values]
    if order:
        return b"".join(struct.pack(order + code, v) for code, v in values)
    return " ".join(repr(v) for _, v in values).encode() + b"\n"


def write(*elements, encoding="ascii", comments=(), newline="\n"):
    """An element is (name, properties, rows); a property is as in the header, such as "float x"."""
    header = ["ply", f"format {encoding} 1.0", *(f"comment {text}" for text in comments)]
    body = []
    for name, properties, rows in elements:
        header += [f"element {name} {len(rows)}", *(f"property {p}" for p in properties)]
        body += [record(properties, row, ENCODINGS[encoding]) for row in rows]
    return newline.join([*header, "end_header", ""]).encode() + b"".join(body)


def vertices(points, extra=(), values=(), kind="float"):
    """`values` has a row for each point, or one row for all."""
    rows = [(*p, *(values[k % len(values)] if values else ())) for k, p in enumerate(points)]
    return "vertex", [*scalars(kind, "x y z"), *extra], rows


def faces(polygons, extra=(), values=(), indices="list uchar int vertex_indices"):
    rows = [(p, *(values[k % len(values)] if values else ())) for k, p in enumerate(polygons)]
    return "face", [indices, *extra], rows


def cloud(positions, colors):
    """A binary file of coloured points, written quickly however many there are."""
    points = np.zeros(len(positions), [("position", "<f4", 3), ("color", "u1", 3)])
    points["position"], points["color"] = positions, colors
    properties = scalars("float", "x y z") + scalars("uchar", "red green blue")
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [*(f"property {p}" for p in properties), "end_header", ""]
    return "\n".join(header).encode() + points.tobytes()
