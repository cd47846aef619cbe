"""A ball and a square in glTF that show a material, and what undoes the tone curve."""

import numpy as np

from support import pictures
from support.gltf import Gltf


def add(file, color=(1, 1, 1), metallic=0, roughness=0, members=None, **extensions):
    """Extensions are named without their KHR_materials prefix. Gives the material's index."""
    named = {f"KHR_materials_{name}": value for name, value in extensions.items()}
    if named:
        file.json["extensionsUsed"] = sorted({*file.json.get("extensionsUsed", []), *named})
    factors = {"baseColorFactor": [*color, 1], "metallicFactor": metallic}
    factors["roughnessFactor"] = roughness
    return file.add("materials", pbrMetallicRoughness=factors, extensions=named, **(members or {}))


def show_grid(file, material, points, normals, tangents):
    """Each array is (rows, columns, 3). The texture spans the grid, from the top left."""
    rows, columns = points.shape[:2]
    at = np.arange(rows * columns).reshape(rows, columns)
    quads = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], axis=-1)
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)
    tangents = np.dstack([tangents, np.ones(at.shape)])
    arrays = {"NORMAL": normals, "TANGENT": tangents, "TEXCOORD_0": uvs}
    return file.show(
        points,
        {name: file.accessor(array.reshape(at.size, -1)) for name, array in arrays.items()},
        indices=file.accessor(quads[..., [0, 1, 2, 0, 2, 3]].ravel(), "u2"),
        material=material,
    )


def show_ball(file, material, centre=(0, 0, 0), rows=24):
    """Of radius 1. Its tangents run around the Y axis."""
    down, around = np.meshgrid(
        np.linspace(0, np.pi, rows + 1), np.linspace(0, 2 * np.pi, 2 * rows + 1), indexing="ij"
    )
    points = np.dstack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)])
    tangents = np.dstack([np.cos(around), 0 * around, -np.sin(around)])
    return show_grid(file, material, points + centre, points, tangents)


def show_square(file, material, centre=(0, 0, 0), size=(2, 2), yaw=0):
    """It faces +Z, turned toward +X by `yaw` degrees."""
    sine, cosine = np.sin(np.radians(yaw)), np.cos(np.radians(yaw))
    x, y = np.meshgrid([-size[0] / 2, size[0] / 2], [size[1] / 2, -size[1] / 2])
    points, each = np.dstack([x * cosine, y, -x * sine]) + centre, np.ones((2, 2, 1))
    return show_grid(file, material, points, each * (sine, 0, cosine), each * (cosine, 0, -sine))


def ball(**material):
    file = Gltf()
    return show_ball(file, add(file, **material)).glb()


def square(**material):
    file = Gltf()
    return show_square(file, add(file, **material)).glb()


def light_of(color):
    """From sRGB levels. Undoes the toe of the Khronos PBR Neutral curve, which is all that it does
    below 0.8."""
    shown = pictures.linear(color)
    least = shown.min(axis=-1, keepdims=True)
    return shown + np.where(least < 0.04, np.sqrt(least / 6.25) - least, 0.04)


def still_life():
    """A glass ball, a polished one and one that glows, on a chequered floor."""
    file = Gltf()
    board = np.indices((8, 8, 1)).sum(axis=0) % 2 * (150, 160, 170) + (90, 70, 50)
    floor = add(file, roughness=0.8, members={"doubleSided": True})
    file.json["materials"][floor]["pbrMetallicRoughness"]["baseColorTexture"] = file.texture(board)
    show_square(file, floor, (0, 0, -1), (6, 6))
    file.json["nodes"][0]["rotation"] = [-np.sqrt(0.5), 0, 0, np.sqrt(0.5)]
    glass = {"transmission": {"transmissionFactor": 1}, "volume": {"thicknessFactor": 1.5}}
    show_ball(file, add(file, (0.6, 0.85, 1), **glass), (0.6, 0, 1.5))
    show_ball(file, add(file, (0.9, 0.6, 0.3), metallic=1, roughness=0.25), (-1.6, 0, -0.4))
    glowing = {"emissiveFactor": [1, 0.2, 0.05]}
    show_ball(file, add(file, (0.2, 0, 0), roughness=0.5, members=glowing), (1.2, 0, -1.4))
    return file.glb()
