"""Generated glTF files that move, and the parts to make more."""

import numpy as np

from support import shapes
from support.gltf import Gltf

X, Y, Z = np.eye(3)


def turn(axis, degrees):
    """A quaternion."""
    half = np.radians(degrees) / 2
    return [*(shapes.unit(np.array(axis, float)) * np.sin(half)).tolist(), np.cos(half).item()]


def fine_box(size, centre=(0, 0, 0), side=4):
    """A box whose faces each have 2 * side * side triangles."""
    top = shapes.square(side) + Z
    faces = [np.roll(face, k, axis=2) for face in (top, -top[:, ::-1]) for k in range(3)]
    return np.concatenate(faces) * size / 2 + centre


def material(file, color=(1, 1, 1, 1), **members):
    factors = {"baseColorFactor": list(color), "metallicFactor": 0, "roughnessFactor": 0.7}
    return file.add("materials", pbrMetallicRoughness=factors, **members)


def painted(file, shape, attributes=None, two_sided=False, **primitive):
    """Adds a mesh whose colours tell its sides apart, so that an unlit picture shows them."""
    points = shape.reshape(-1, 3)
    colors = (points - points.min(axis=0) + 0.1) / (np.ptp(points, axis=0) + 0.2)
    attributes = {"COLOR_0": file.accessor(colors)} | (attributes or {})
    return file.mesh(shape, attributes, material=material(file, doubleSided=two_sided), **primitive)


def influences(file, weights, joints=None):
    """A skin's attributes, from a row for each vertex. Without `joints`, column k is joint k."""
    if joints is None:
        joints = np.broadcast_to(np.arange(weights.shape[1]), weights.shape)
    padding = [(0, 0), (0, -weights.shape[1] % 4)]
    joints, weights = np.pad(joints, padding), np.pad(weights, padding)
    attributes = {}
    for k in range(weights.shape[1] // 4):
        attributes[f"JOINTS_{k}"] = file.accessor(joints[:, 4 * k : 4 * k + 4], "u1")
        attributes[f"WEIGHTS_{k}"] = file.accessor(weights[:, 4 * k : 4 * k + 4])
    return attributes


def hinged(shape, share, normals=None, two_sided=False):
    """A skin of two joints, node 0 and its child, node 1, which has that share of each vertex."""
    file, share = Gltf(), np.ravel(share).astype(float)
    file.add("nodes", children=[1])
    file.add("nodes")
    skin = file.add("skins", joints=[0, 1])
    attributes = influences(file, np.stack([1 - share, share], axis=1))
    if normals is not None:
        attributes["NORMAL"] = file.accessor(normals.reshape(-1, 3))
    file.add("nodes", mesh=painted(file, shape, attributes, two_sided), skin=skin)
    return file


def morphing(shape, goal, normals=None, two_sided=False):
    """Turns into `goal` in its first second, and stays so for another."""
    file = Gltf()
    attributes = {} if normals is None else {"NORMAL": file.accessor(normals.reshape(-1, 3))}
    targets = [{"POSITION": file.accessor((goal - shape).reshape(-1, 3))}]
    file.add("nodes", mesh=painted(file, shape, attributes, two_sided, targets=targets))
    return file.track(0, "weights", [0, 1, 2], [0, 1, 1])


def rigid(shape, two_sided=False, **node):
    """Node 0 draws the shape. It has no animation yet."""
    file = Gltf()
    file.add("nodes", mesh=painted(file, shape, two_sided=two_sided), **node)
    return file


def bending():
    """An upright bar whose upper half bends over by 70 degrees in a second, and back in another."""
    bar = fine_box((1, 4, 1), side=8)
    file = hinged(bar, np.clip(0.5 + bar[..., 1] / 2, 0, 1))
    return file.track(1, "rotation", [0, 1, 2], [turn(Z, 0), turn(Z, 70), turn(Z, 0)])


def travelling():
    """A bar that tumbles over 30 times its own size in two seconds, in every axis."""
    file = rigid(fine_box((1, 4, 1), side=8))
    file.track(0, "translation", [0, 2], [(0, 0, 0), (90, 70, -60)])
    return file.track(0, "rotation", [0, 2], [turn(X, 0), turn((1, 0.3, 1), 160)])


def parting(by, gap):
    """Two blocks that touch at x = 0, and are `gap` apart after a second.

    They are moved `by` a "skin", a "morph" or "nodes".
    """
    left, right = (fine_box((1, 2, 1), (x, 0, 0)) for x in (-0.5, 0.5))
    both, moves = np.concatenate([left, right]), np.repeat([0, 1], 3 * len(left))
    if by == "morph":
        return morphing(both, np.concatenate([left, right + gap * X]))
    if by == "skin":
        file = hinged(both, moves)
    else:
        file = rigid(left)
        file.add("nodes", mesh=painted(file, right))
    return file.track(1, "translation", [0, 1, 2], [0 * X, gap * X, gap * X])
