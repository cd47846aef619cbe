"""Writes tests/api/store-0.1.0.tar.gz, a data folder as the program in TEST_BINARY leaves it.

It was run once, with facetd 0.1.0 (commit b51796f), and the file must not be made again by a later
version: TEST_BINARY=... PYTHONPATH=tests python3 tests/tools/write_released_store.py
"""

import tarfile
import tempfile
from pathlib import Path

import numpy as np
from support import formats, shapes, stored, textured, threemf
from support.daemon import ROOT, Daemon
from support.gltf import Gltf

BOX = formats.binary_stl(shapes.box((2, 4, 6)))
PAINTED = {
    "square.obj": textured.square(),
    "square.mtl": textured.mtl("Kd 1 1 1", "map_Kd é.png"),
    "é.png": textured.encode(textured.quarters()),
}


def animated():
    """Two boxes, one of which moves, and a camera."""
    file = Gltf()
    mesh = file.mesh(shapes.box())
    file.add("nodes", name="still", mesh=mesh)
    moving = file.add("nodes", name="moving", mesh=mesh, translation=[2, 0, 0])
    lens = file.add("cameras", type="perspective", perspective={"yfov": 0.7, "znear": 0.1})
    file.add("nodes", camera=lens, translation=[0, 0, 9])
    keys = {"input": file.accessor([0, 2], min=[0], max=[2]), "output": file.accessor(np.eye(2, 3))}
    channel = {"sampler": 0, "target": {"node": moving, "path": "translation"}}
    file.add("animations", name="slide", samplers=[keys], channels=[channel])
    return file.glb()


def two_plates():
    """A slicer project with a box on each of two plates."""
    objects = threemf.solid(1, shapes.box()) + threemf.solid(2, shapes.box(centre=(300, 0, 0)))
    plates = "".join(
        f'<plate><metadata key="plater_id" value="{number}"/><model_instance>'
        f'<metadata key="object_id" value="{number}"/><metadata key="instance_id" value="0"/>'
        "</model_instance></plate>"
        for number in (1, 2)
    )
    settings = {"Metadata/model_settings.config": f"<config>{plates}</config>"}
    return threemf.package(threemf.model(objects, threemf.item(1) + threemf.item(2)), settings)


UPLOADS = {
    "box": {"": BOX},
    "box-twin": {"": BOX},
    "torus": {"": formats.obj(shapes.torus(12, 6))},
    "form": PAINTED,
    "zip": {"": textured.pack(PAINTED)},
    "unpainted": {"": textured.square()},
    "animated": {"": animated()},
    "plates": {"": two_plates()},
}


def without_owner(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = int(entry.mtime)
    return entry


with tempfile.TemporaryDirectory() as home:
    with Daemon(Path(home), "--workers", "1", "--data-dir", "data") as daemon:
        for name, files in UPLOADS.items():
            stored.upload(daemon.client, name, files).ok(201)
    with tarfile.open(ROOT / "tests/api/store-0.1.0.tar.gz", "w:gz") as archive:
        archive.add(Path(home, "data"), ".", filter=without_owner)
