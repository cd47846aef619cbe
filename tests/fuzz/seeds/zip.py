import zipfile

from support import formats, shapes, textured
from support.gltf import Gltf


def seeds():
    files = {
        "a/square.obj": textured.square(),
        "a/square.mtl": textured.mtl("map_Kd ..\\é.png"),
        "é.png": textured.encode(textured.quarters(2)),
        "__MACOSX/a/._square.obj": b"\0",
    }
    yield textured.pack(files)
    yield textured.pack(files, zipfile.ZIP_STORED)
    yield textured.pack({"source/inner.zip": textured.pack(files)}, zipfile.ZIP_STORED)
    yield textured.pack({"a.obj": textured.square(), "b.obj": textured.square()})
    file = Gltf()
    file.add("nodes", mesh=file.mesh(shapes.box()))
    box = formats.binary_stl(shapes.box())
    pile = {"a.stl": box, "b/a.stl": box, "c.stl": box, "d.glb": file.glb(), "d.stl": box}
    yield textured.pack(files | pile, zipfile.ZIP_STORED)
