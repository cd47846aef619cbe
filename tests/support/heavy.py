"""Small files that take much memory or time, and large ones."""

import numpy as np
from PIL import Image

from support import formats, textured
from support.gltf import Gltf


def textured_tiles(count, side):
    """A GLB of `count` squares in a row, each with its own texture of one colour."""
    file = Gltf()
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], float)
    for i in range(count):
        image = Image.new("P", (side, side))
        image.putpalette(tile_color(i))
        source = file.add("images", bufferView=file.view(textured.encode(image)))
        color = {"baseColorTexture": {"index": file.add("textures", source=source)}}
        material = file.add("materials", pbrMetallicRoughness=color)
        points = np.c_[corners + (i, 0), np.zeros(6)]
        file.show(points, {"TEXCOORD_0": file.accessor(corners)}, material=material)
    return file.glb()


def tile_color(index):
    return [40 + 15 * index, 200 - 10 * index, 90]


def cloud(count):
    """A PLY of random points."""
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\n"
    return header.encode() + np.random.default_rng(1).random((count, 3), "f4").tobytes()


def cone(triangles):
    """An STL in which half of the triangles meet at the tip, and half at the base's centre."""
    turn = 2 * np.pi * np.arange(triangles // 2) / (triangles // 2)
    ring = np.c_[np.cos(turn), np.sin(turn), 0 * turn]
    after, centre = np.roll(ring, -1, axis=0), 0 * ring
    fans = [np.stack([ring, after, centre + (0, 0, 1)], 1), np.stack([after, ring, centre], 1)]
    return formats.binary_stl(np.concatenate(fans))


def slow_obj(lines):
    """A small ZIP whose OBJ has this many comments before its one square."""
    return textured.pack({"a.obj": b"#\n" * lines + (textured.CORNERS + textured.FACE).encode()})
