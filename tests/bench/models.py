"""The models of the benchmark: real ones from TEST_MODELS, and generated ones."""

import io
import os
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
from support import formats, gltf, heavy, ply, rigs, shapes, textured, threemf
from support.gltf import Gltf

SIZES = {"5k": 5_000, "70k": 70_000, "1M": 1_000_000}
HEADLINE = [
    "field/stl/featuretype.STL",
    "field/obj/stanford-bunny.obj",
    "field/gltf/2CylinderEngine.glb",
    "field/gltf/Mixer.glb",
    "field/gltf/WickerChair.glb",
    "field/gltf/GlamVelvetSofa.glb",
    "field/gltf/CesiumMan.glb",
]
OTHERS = [
    "field/slicer/kuwait.3mf",
    "field/step/featuretype.STEP",
    "field/gltf/CandleHolder.glb",
    "field/gltf/Sunglasses.glb",
    "models/gltf/NormalTangentTest.glb",
    "models/gltf/CesiumBalloonKTX2.glb",
    "models/fbx/blender_293_instancing_7400_binary.fbx",
    "models/ply/pond.0.ply",
]
CLIPS = ["field/gltf/CesiumMan.glb", "field/gltf/BoxAnimated.glb", "models/gltf/Fox/Fox.gltf"]


def real(files):
    """Their paths; none without TEST_MODELS."""
    folder = os.environ.get("TEST_MODELS")
    return [Path(folder, file).resolve() for file in files] if folder else []


def stl(triangles):
    return formats.binary_stl(shapes.pebble(triangles), normals=0)


def generated(folder, name):
    """The path of one of SIZES."""
    path = folder / f"{name}.stl"
    if not path.exists():
        path.write_bytes(formats.binary_stl(shapes.pebble(SIZES[name])))
    return path


def versions(path):
    """For a binary STL, an OBJ or a GLB: a function that gives the same model in other bytes for
    each index."""
    data = path.read_bytes()

    def version(index):
        match path.suffix.lower():
            case ".stl":
                return (b"%d" % index).ljust(80) + data[80:]
            case ".obj":
                return b"# %d\n" % index + data
        (size,), added = struct.unpack_from("<I", data, 12), 4 * index
        sizes = struct.pack("<II", len(data) + added, size + added)
        return data[:8] + sizes + data[16 : 20 + size] + b" " * added + data[20 + size :]

    return version


def scan(count):
    """A PLY of coloured points on a lumpy ball, in no order, with a scanner's noise."""
    random = np.random.default_rng(1)
    corners = shapes.pebble(70_000).astype("f4")
    areas = np.linalg.norm(shapes.area_vectors(corners), axis=1).astype(float)
    chosen = corners[random.choice(len(corners), count, p=areas / areas.sum())]
    weights = random.dirichlet((1, 1, 1), count).astype("f4")
    points = np.einsum("nk,nkc->nc", weights, chosen)
    points += 2e-4 * random.standard_normal((count, 3), "f4")
    return ply.cloud(points, 140 + 90 * np.sin(points * 9) + random.integers(-8, 9, (count, 1)))


def with_stray_line(triangles):
    """A GLB, turned so that it stands as the STL does."""
    file = Gltf()
    points, attributes, indices = indexed(file, shapes.pebble(triangles) @ shapes.UPRIGHT["z"].T)
    file.show(points, attributes, indices=indices)
    return file.show([(0, 0, 0), (0.9, 0.9, 0)], mode=1).glb()


LARGE = {
    "1M triangles": lambda: stl(1_000_000),
    "1M triangles and a stray line": lambda: with_stray_line(1_000_000),
    "10M triangles": lambda: stl(10_000_000),
    "5M points of a scan": lambda: scan(5_000_000),
    "5M points that fill a cube": lambda: heavy.cloud(5_000_000),
}


def in_every_format(folder, name, triangles):
    """Writes one shape in each input format but STEP, and gives the paths."""
    shape = shapes.pebble(triangles)
    points, faces = np.unique(shape.reshape(-1, 3), axis=0, return_inverse=True)
    off = [f"OFF\n{len(points)} {len(shape)} 0", *map(formats.numbers, points)]
    off += [f"3 {a} {b} {c}" for a, b, c in faces.reshape(-1, 3)]
    indexed_file = Gltf()
    indexed_file.show(points, indices=indexed_file.accessor(faces, "u4"))
    halves = enumerate(np.array_split(shape, 2))
    files = {
        "stl": formats.binary_stl(shape),
        "text.stl": formats.text_stl(shape.round(5)),
        "obj": formats.obj(shape.round(6)),
        "off": "\n".join([*off, ""]).encode(),
        "glb": indexed_file.glb(),
        "draco.glb": gltf.draco_file(shape, 7).glb(),
        "meshopt.glb": gltf.meshopt_glb(shape, "-cc"),
        "3mf": threemf.package(threemf.model(threemf.solid(1, shape))),
        "zip": textured.pack({f"{i}.stl": formats.binary_stl(half) for i, half in halves}),
    }
    for extension, data in files.items():
        (folder / f"{name}.{extension}").write_bytes(data)
    exported = {"ply": "plyb", "fbx": "fbxa", "dae": "collada", "3ds": "3ds"}
    for extension, kind in exported.items():
        command = ["assimp", "export", f"{name}.obj", f"{name}.{extension}", f"-f{kind}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return [folder / f"{name}.{extension}" for extension in files | exported]


def indexed(file, shape):
    """The points and the primitive's members of a smooth, round shape."""
    points, indices = np.unique(shape.reshape(-1, 3), axis=0, return_inverse=True)
    return points, {"NORMAL": file.accessor(shapes.unit(points))}, file.accessor(indices, "u4")


def skinned_pebble(triangles, joints=8):
    """Closed and two-sided, so it is culled at rest. Every vertex has four weights."""
    file = Gltf()
    points, attributes, indices = indexed(file, shapes.pebble(triangles))
    place = (points[:, 1] - points[:, 1].min()) / np.ptp(points[:, 1]) * (joints - 4)
    nearest = place.astype(int).clip(max=joints - 4)[:, None] + np.arange(4)
    weights = np.maximum(2 - abs(nearest - 1 - place[:, None]), 1e-3)
    attributes |= rigs.influences(file, weights / weights.sum(axis=1, keepdims=True), nearest)
    bones = [file.add("nodes") for _ in range(joints)]
    for bone in bones:
        file.track(bone, "rotation", [0, 1], [(0, 0, 0, 1), rigs.turn((0, 1, 0), 8 * bone)])
    mesh = file.mesh(points, attributes, indices=indices)
    file.add("nodes", mesh=mesh, skin=file.add("skins", joints=bones))
    return file.glb()


def instanced_pebbles(triangles, count=100_000):
    file = Gltf()
    points, attributes, indices = indexed(file, shapes.pebble(triangles)[:triangles])
    places = np.random.default_rng(1).uniform(-100, 100, (count, 3))
    mesh = file.mesh(points, attributes, indices=indices)
    file.add("nodes", mesh=mesh, extensions=file.instances(translation=places))
    return file.glb()


def zipped_folder(model):
    """A GLB as it is, or a glTF file with its side files."""
    if model.suffix == ".glb":
        return model.read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in model.parent.iterdir():
            archive.write(path, path.name)
    return packed.getvalue()


def mixed_model(index):
    """The files of a model, its own first. Formats and sizes take turns; no two are equal."""
    shape = shapes.pebble((500, 2_000, 5_000, 1_000, 20_000)[index % 5]) * (1 + index / 4096)
    match index % 6:
        case 0 | 1:
            return {"model.stl": formats.binary_stl(shape)}
        case 2:
            return {"model.obj": formats.obj(shape)}
        case 3:
            return {"model.glb": Gltf().show(shape).glb()}
        case 4:
            return {"model.3mf": threemf.package(threemf.model(threemf.solid(1, shape)))}
    return {
        "model.obj": textured.square() + b"# %d\n" % index,
        "square.mtl": textured.mtl("map_Kd wood.png"),
        "wood.png": textured.encode(textured.quarters(256)),
    }
