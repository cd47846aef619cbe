import numpy as np
from support import rigs, shapes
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
        "KHR_materials_volume": {"thicknessFactor": 1, "attenuationDistance": 2},
        "KHR_materials_sheen": {"sheenColorFactor": [1, 0, 0], "sheenColorTexture": info},
        "KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatNormalTexture": info},
        "KHR_materials_iridescence": {"iridescenceFactor": 1},
        "KHR_materials_anisotropy": {"anisotropyStrength": 1},
    }
    material = file.add("materials", normalTexture=info, alphaMode="MASK", extensions=extensions)
    attributes = {
        "TEXCOORD_0": file.accessor(np.eye(3, 2)),
        "NORMAL": file.accessor(np.ones((3, 3))),
        "TANGENT": file.accessor(np.eye(3, 4)),
    }
    return file.show(
        TRIANGLE, attributes, material=material, indices=file.accessor([0, 2, 1], "u2")
    )


def animated():
    """A skin with two sets of weights and a morph, under every kind of channel."""
    file = Gltf()
    target = {"POSITION": file.accessor(TRIANGLE), "NORMAL": file.sparse(TRIANGLE)}
    weights = rigs.influences(file, np.full((3, 6), 1 / 6), np.tile([0, 1], (3, 3)))
    mesh = file.mesh(TRIANGLE, weights | {"NORMAL": target["POSITION"]}, targets=[target] * 2)
    file.add("nodes", children=[1], matrix=np.eye(4).ravel().tolist())
    file.add("nodes", translation=[0, 1, 0])
    file.add("nodes", name="skin", mesh=mesh, skin=file.add("skins", joints=[0, 1]))
    file.track(0, "translation", [0, 1], np.eye(6, 3), "CUBICSPLINE", clip="a")
    file.track(1, "rotation", [0, 2], np.eye(2, 4), clip="a", dtype="i2")
    file.track(1, "scale", [0.5, 1], [(1, -1, 1), (0, 0, 0)], "STEP", clip="b")
    return file.track(2, "weights", [0, 1], np.eye(2), clip="b")


def staged():
    """Cameras, variants, and instances of a node that moves."""
    variants = "KHR_materials_variants"
    file = Gltf(extensions={variants: {"variants": [{"name": "v"}, {}]}})
    mappings = [{"material": rigs.material(file, alphaMode="BLEND"), "variants": [0, 1]}]
    plain = rigs.material(file, name="m")
    mesh = file.mesh(TRIANGLE, material=plain, extensions={variants: {"mappings": mappings}})
    far = file.add("cameras", type="orthographic", orthographic={"xmag": 1, "ymag": 2})
    near = file.add("cameras", name="c", type="perspective", perspective={"yfov": 1})
    instances = file.instances(translation=TRIANGLE, rotation=np.eye(3, 4), scale=1 - 2 * TRIANGLE)
    file.add("nodes", name="n", mesh=mesh, camera=far, children=[1], extensions=instances)
    file.add("nodes", camera=near, translation=[0, 0, 5])
    file.add("nodes", mesh=mesh, scale=[-1, 1, 1])
    return file.track(0, "rotation", [0, 1], np.eye(2, 4))


def glass():
    file = Gltf()
    info = file.texture([[[0, 0, 0], [255, 0, 0]]])
    clear = {"KHR_materials_transmission": {"transmissionFactor": 1, "transmissionTexture": info}}
    material = file.add("materials", pbrMetallicRoughness={"metallicFactor": 0}, extensions=clear)
    return file.show(TRIANGLE, material=material)


def seeds():
    for file in (posed(), painted(), Gltf().show(TRIANGLE, mode=2)):
        yield file.glb()
        yield file.text()
        yield file.text("side.bin") + SEPARATOR + file.binary
    yield meshopt_glb(shapes.box(), "-cc")
    yield draco_file(shapes.box(), 7).glb()
    yield animated().glb()
    yield staged().glb()
    yield glass().glb()
