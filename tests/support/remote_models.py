"""Models and requests for the tests of --mesh-url."""

from urllib.parse import quote

from support import formats, shapes, textured

BOX = formats.binary_stl(shapes.box())
OTHER_BOX = formats.binary_stl(shapes.box() + 1)
IMAGE = textured.encode(textured.quarters())
SMALL = {"width": 16}


def painted(folder, texture="wood.png"):
    material = textured.mtl("Kd 1 1 1", f"map_Kd {texture}")
    return {f"{folder}/square.obj": textured.square("paint.mtl"), f"{folder}/paint.mtl": material}


def describe(api, name):
    return api.get(f"/v1/meshes/{quote(name)}")
