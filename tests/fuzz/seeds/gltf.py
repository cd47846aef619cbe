import numpy as np
from support import shapes
from support.gltf import Gltf, draco_file, meshopt_glb

from seeds import SEPARATOR

TRIANGLE = np.eye(3)


def posed():
    file = Gltf(scene=0, scenes=[{"nodes": [0, 1]}])
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": file.view(bytes(12))},
    }
    rows, quads = file.accessor(TRIANGLE, sparse=sparse), file.accessor(np.eye(3, 4), "u1")
    attributes = {"NORMAL": rows, "COLOR_0": quads, "JOINTS_0": quads, "WEIGHTS_0": quads}
    mesh = file.mesh(TRIANGLE, attributes, mode=5, targets=[{"POSITION": rows}])
    skin = file.add("skins", joints=[1, 2], inverseBindMatrices=file.accessor([np.eye(4)] * 2))
    instances = {"attributes": {"TRANSLATION": rows, "ROTATION": quads}}
    file.add("nodes", mesh=mesh, skin=skin, weights=[0.5])
    file.add("nodes", children=[2], scale=[1, -1, 2], rotation=[0, 1, 0, 1])
    file.add("nodes", mesh=mesh, extensions={"EXT_mesh_gpu_instancing": instances})
    return file


def painted():
    file = Gltf()
    info = file.texture([[[9, 9, 9, 9]]], wrapS=33071)
    info["extensions"] = {"KHR_texture_transform": {"rotation": 1, "texCoord": 0}}
    extensions = {
        "KHR_materials_pbrSpecularGlossiness": {"specularGlossinessTexture": info},
        "KHR_materials_transmission": {"transmissionFactor": 0.5},
    }
    material = file.add("materials", normalTexture=info, alphaMode="MASK", extensions=extensions)
    attributes = {"TEXCOORD_0": file.accessor(np.eye(3, 2))}
    return file.show(
        TRIANGLE, attributes, material=material, indices=file.accessor([0, 2, 1], "u2")
    )


def seeds():
    for file in (posed(), painted(), Gltf().show(TRIANGLE, mode=2)):
        yield file.glb()
        yield file.text()
        yield file.text("side.bin") + SEPARATOR + file.binary
    yield meshopt_glb(shapes.box(), "-cc")
    yield draco_file(shapes.box(), 7).glb()
