"""The reference for poses: what a glTF file draws at a time, by the glTF 2.0 specification.

It follows the sections on accessors, transformations, skins, morph targets and animations, and
appendix C on interpolation. It reads lists of triangles, which is all that the tests pose.
"""

import copy
import itertools
from dataclasses import dataclass

import numpy as np

from support import shapes
from support.gltf import COMPONENTS, TYPES, Gltf

DTYPES = {code: np.dtype(name) for name, code in COMPONENTS.items()}
WIDTHS = {name: width for width, name in TYPES.items()}


def read(file, index):
    """An accessor's elements, as rows of doubles."""

    def rows(source, dtype, count, width):
        view = file.json["bufferViews"][source["bufferView"]]
        offset = view.get("byteOffset", 0) + source.get("byteOffset", 0)
        strides = view.get("byteStride", width * dtype.itemsize), dtype.itemsize
        return np.ndarray((count, width), dtype, file.binary, offset, strides)

    accessor = file.json["accessors"][index]
    dtype, width = DTYPES[accessor["componentType"]], WIDTHS[accessor["type"]]
    values = np.zeros((accessor["count"], width))
    if "bufferView" in accessor:
        values[:] = rows(accessor, dtype, accessor["count"], width)
    if sparse := accessor.get("sparse"):
        indices, count = sparse["indices"], sparse["count"]
        places = rows(indices, DTYPES[indices["componentType"]], count, 1)[:, 0]
        values[places] = rows(sparse["values"], dtype, count, width)
    return np.maximum(values / np.iinfo(dtype).max, -1) if accessor.get("normalized") else values


def slerp(a, b, share):
    cosine = a @ b
    angle, b = np.arccos(min(abs(cosine), 1)), b if cosine >= 0 else -b
    if angle < 1e-6:
        return a + (b - a) * share
    return (np.sin(angle * (1 - share)) * a + np.sin(angle * share) * b) / np.sin(angle)


def sample(file, sampler, time, is_rotation):
    times, method = read(file, sampler["input"])[:, 0], sampler.get("interpolation", "LINEAR")
    keys = read(file, sampler["output"]).reshape(
        len(times), 3 if method == "CUBICSPLINE" else 1, -1
    )
    values = keys[:, keys.shape[1] // 2]
    k = np.searchsorted(times, time, side="right") - 1
    if k < 0 or k == len(times) - 1 or method == "STEP":
        return values[max(k, 0)]
    span = times[k + 1] - times[k]
    t, a, b = (time - times[k]) / span, values[k], values[k + 1]
    if method == "LINEAR":
        return slerp(a, b, t) if is_rotation else a + (b - a) * t
    leaving, arriving = span * keys[k, 2], span * keys[k + 1, 0]
    return (
        (2 * t**3 - 3 * t**2 + 1) * a
        + (t**3 - 2 * t**2 + t) * leaving
        + (3 * t**2 - 2 * t**3) * b
        + (t**3 - t**2) * arriving
    )


def duration(file, clip):
    return max(
        read(file, each["input"]).max() for each in file.json["animations"][clip]["samplers"]
    )


def animated_nodes(file, clip, time):
    nodes = [dict(node) for node in file.json["nodes"]]
    if clip is not None:
        animation, length = file.json["animations"][clip], duration(file, clip)
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            value = sample(file, sampler, length and time % length, target["path"] == "rotation")
            nodes[target["node"]][target["path"]] = value
    return nodes


def local_matrix(node):
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    x, y, z, w = shapes.unit(np.array(node.get("rotation", (0, 0, 0, 1)), float))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def global_matrices(nodes):
    parents = {child: k for k, node in enumerate(nodes) for child in node.get("children", [])}

    def of(k):
        return (of(parents[k]) if k in parents else np.eye(4)) @ local_matrix(nodes[k])

    return [of(k) for k in range(len(nodes))]


def instance_matrices(file, node):
    instancing = node.get("extensions", {}).get("EXT_mesh_gpu_instancing")
    if not instancing:
        return [np.eye(4)]
    columns = {name.lower(): read(file, k) for name, k in instancing["attributes"].items()}
    return [local_matrix(dict(zip(columns, row))) for row in zip(*columns.values())]


def morphed(file, primitive, name, weights):
    values = read(file, primitive["attributes"][name])
    for target, weight in zip(primitive.get("targets", []), weights):
        values += weight * read(file, target[name]) if name in target else 0
    return values


def blend_joints(file, primitive, matrices):
    """For each vertex, the weighted mean of its joints' matrices.

    The specification has weights add up to 1. In real files they may not, and viewers scale them.
    """
    total, weight, attributes = 0, 0, primitive["attributes"]
    for k in itertools.takewhile(lambda k: f"JOINTS_{k}" in attributes, itertools.count()):
        joints, weights = (read(file, attributes[f"{name}_{k}"]) for name in ("JOINTS", "WEIGHTS"))
        total = total + np.einsum("vj,vjrc->vrc", weights, matrices[joints.astype(int)])
        weight = weight + weights.sum(axis=1)
    return total / weight[:, None, None]


@dataclass
class Primitive:
    """One of the file's primitives, placed in the scene."""

    source: dict
    points: np.ndarray
    normals: np.ndarray | None
    faces: np.ndarray


def place(file, primitive, weights, matrices, skinned):
    """`matrices` are those of the joints, or else the one of the node."""

    def apply(matrices, vectors):
        matrix = blend_joints(file, primitive, matrices) if skinned else matrices[0]
        return (matrix @ vectors[..., None])[..., 0]

    points = morphed(file, primitive, "POSITION", weights)
    points = apply(matrices[:, :3], np.pad(points, [(0, 0), (0, 1)], constant_values=1))
    normals = None
    if "NORMAL" in primitive["attributes"]:
        inverse_transposes = np.linalg.pinv(matrices[:, :3, :3]).transpose(0, 2, 1)
        normals = shapes.unit(
            apply(inverse_transposes, morphed(file, primitive, "NORMAL", weights))
        )
    indices = read(file, primitive["indices"]) if "indices" in primitive else np.arange(len(points))
    faces = indices.astype(int).reshape(-1, 3)
    mirrored = (np.linalg.det(matrices) < 0).all()
    return Primitive(primitive, points, normals, faces[:, ::-1] if mirrored else faces)


class Pose:
    """The file at `time` in the clip of that index, which repeats; at rest without a clip.

    `roots` limits it to those nodes and their descendants.
    """

    def __init__(self, file, clip=None, time=0, roots=None):
        self.file, self.primitives = file, []
        self.nodes = animated_nodes(file, clip, time)
        self.matrices = global_matrices(self.nodes)
        for root in self.scene_roots() if roots is None else roots:
            self.add_node(root)

    def scene_roots(self):
        if "scenes" in self.file.json:
            return self.file.json["scenes"][self.file.json.get("scene", 0)]["nodes"]
        children = {child for node in self.nodes for child in node.get("children", [])}
        return [k for k in range(len(self.nodes)) if k not in children]

    def joint_matrices(self, skin):
        matrices = np.array([self.matrices[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return matrices
        unbind = read(self.file, skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        return matrices @ unbind[: len(matrices)]

    def add_node(self, index):
        node, json = self.nodes[index], self.file.json
        if "mesh" in node:
            mesh, skinned = json["meshes"][node["mesh"]], "skin" in node
            weights = node.get("weights", mesh.get("weights", []))
            if skinned:
                placements = [self.joint_matrices(json["skins"][node["skin"]])]
            else:
                placements = (self.matrices[index] @ instance_matrices(self.file, node))[:, None]
            for matrices, primitive in itertools.product(placements, mesh["primitives"]):
                self.primitives.append(place(self.file, primitive, weights, matrices, skinned))
        for child in node.get("children", []):
            self.add_node(child)

    @property
    def triangles(self):
        return np.concatenate([each.points[each.faces] for each in self.primitives])

    @property
    def normals(self):
        """At each corner of `triangles`. They are flat where the file gives none."""
        return np.concatenate(
            [
                shapes.unit(shapes.area_vectors(each.points[each.faces]))[:, None].repeat(3, axis=1)
                if each.normals is None
                else each.normals[each.faces]
                for each in self.primitives
            ]
        )

    def baked(self):
        """A GLB file that holds this pose as static meshes, with the same materials."""
        moving = ("nodes", "meshes", "scene", "scenes", "skins", "animations", "cameras")
        file = Gltf(**{k: copy.deepcopy(v) for k, v in self.file.json.items() if k not in moving})
        file.binary = self.file.binary
        for each in self.primitives:
            given = each.source["attributes"]
            attributes = {k: v for k, v in given.items() if k.startswith(("COLOR", "TEXCOORD"))}
            if each.normals is not None:
                attributes["NORMAL"] = file.accessor(each.normals)
            material = {k: v for k, v in each.source.items() if k == "material"}
            indices = file.accessor(each.faces.ravel(), "u4")
            file.show(each.points, attributes, indices=indices, **material)
        return file.glb()


def diagonal(shape):
    low, high = shapes.bounds(shape)
    return np.linalg.norm(high - low)


def with_area(shape):
    """Without the triangles that have collapsed to a line or a point."""
    return shape[np.linalg.norm(shapes.area_vectors(shape), axis=1) > 1e-10 * diagonal(shape) ** 2]


def match(wanted, among, tolerance):
    """Finds each triangle among others: the same corners and winding, starting from any corner.

    Gives an array (n, 3) of indices into among.reshape(-1, 3), with -1 where there is no match.
    """
    # Only triangles whose centres are about as far along one slanted axis need comparing.
    axis = shapes.unit(np.array([1, np.e, np.pi]))
    keys, places = among.mean(axis=1) @ axis, wanted.mean(axis=1) @ axis
    order = np.argsort(keys)
    first, end = np.searchsorted(keys[order], [places - tolerance, places + tolerance])
    rows = np.repeat(np.arange(len(wanted)), end - first)
    others = order[np.arange(len(rows)) + (end - np.cumsum(end - first))[rows]]
    found = np.full((len(wanted), 3), -1)
    for start in range(3):
        corners = 3 * others[:, None] + (start + np.arange(3)) % 3
        gaps = np.linalg.norm(among.reshape(-1, 3)[corners] - wanted[rows], axis=2).max(axis=1)
        found[rows[gaps <= tolerance]] = corners[gaps <= tolerance]
    return found


def has_match(wanted, among, tolerance):
    return match(wanted, among, tolerance)[:, 0] >= 0


def assert_same_shape(found, expected):
    """The same triangles, wound the same way, in any order, to 0.01% of the diagonal."""
    solid, tolerance = with_area(expected), 1e-4 * diagonal(expected)
    assert len(solid) <= len(found) <= len(expected)
    missing = np.count_nonzero(~has_match(solid, found, tolerance))
    extra = np.count_nonzero(~has_match(found, expected, tolerance))
    assert (missing, extra) == (0, 0), f"of {len(expected)} triangles"
