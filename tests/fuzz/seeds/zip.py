import zipfile

from support import textured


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
