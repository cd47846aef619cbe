"""Writes 3D Studio's 3DS files: nested chunks, each with a 16-bit id and a 32-bit size."""

import struct

import numpy as np


def chunk(kind, *parts):
    body = b"".join(parts)
    return struct.pack("<HI", kind, 6 + len(body)) + body


def text(name):
    return name.encode() + b"\0"


def counted(rows, kind):
    return struct.pack("<H", len(rows)) + np.asarray(rows, kind).tobytes()


def material(name, rgb=(255, 255, 255), texture=None, transparency=0, glow=0):
    """`transparency` and `glow` are percentages."""
    shares = [(0xA050, transparency), (0xA084, glow)]
    return chunk(
        0xAFFF,
        chunk(0xA000, text(name)),
        chunk(0xA020, chunk(0x0011, bytes(rgb))),
        *(chunk(kind, chunk(0x0030, struct.pack("<H", share))) for kind, share in shares),
        chunk(0xA200, chunk(0xA300, text(texture))) if texture else b"",
    )


def mesh(name, shape, materials=None, uvs=None, origin=(0, 0, 0), group=None):
    """`shape` is in the scene's coordinates. `materials` maps a name to its faces."""
    faces = [(3 * k, 3 * k + 1, 3 * k + 2, 0) for k in range(len(shape))]
    extras = [chunk(0x4130, text(k), counted(v, "<u2")) for k, v in (materials or {}).items()]
    if group is not None:
        extras.append(chunk(0x4150, struct.pack("<I", group) * len(faces)))
    parts = [
        chunk(0x4110, counted(np.reshape(shape, (-1, 3)), "<f4")),
        b"" if uvs is None else chunk(0x4140, counted(uvs, "<f4")),
        chunk(0x4160, np.array([*np.eye(3), origin], "<f4").tobytes()),
        chunk(0x4120, counted(faces, "<u2"), *extras),
    ]
    return chunk(0x4000, text(name), chunk(0x4100, *parts))


def node(name, position=(0, 0, 0), parent=-1):
    """An object's node in the keyframer. `position` is relative to the parent's."""
    track = struct.pack("<10xIIH3f", 1, 0, 0, *position)
    header = text(name) + struct.pack("<4xh", parent)
    return chunk(0xB002, chunk(0xB010, header), chunk(0xB020, track))


def write(*contents, nodes=()):
    keyframer = chunk(0xB000, *nodes) if nodes else b""
    return chunk(0x4D4D, chunk(0x0002, struct.pack("<I", 3)), chunk(0x3D3D, *contents), keyframer)
