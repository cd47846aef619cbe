"""Files that cannot give the picture that was meant, and must say why."""

import gzip

import numpy as np
import pytest
from support import formats, ply, scenes, shapes, swatch, textured
from support.gltf import Gltf

POINTS, FACES = shapes.BOX_CORNERS, shapes.BOX_QUADS
FAR = POINTS + np.array([5e6, 300, 4e6])
OFF_BODY = b"0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"


def uncounted_ply(encoding):
    model = ply.write(ply.vertices(POINTS), ply.faces(FACES), encoding=encoding)
    return model.replace(b"face 6", b"face 0")


def gltf_with(name, **values):
    file = Gltf()
    material = file.add("materials", extensions={f"KHR_materials_{name}": values})
    return file.show(shapes.box(), material=material).glb()


def pointer_gltf():
    file = Gltf().show(shapes.box()).track(0, "scale", [0, 1], np.ones(6))
    pointer = {"KHR_animation_pointer": {"pointer": "/nodes/0/scale"}}
    file.json["animations"][0]["channels"][0]["target"] = {"path": "pointer", "extensions": pointer}
    return file.glb()


def morphing_gltf(attribute):
    file = Gltf()
    file.show(shapes.box(), targets=[{attribute: file.accessor(np.ones((36, 3)))}])
    return file.track(0, "weights", [0, 1], [0, 1]).glb()


def fbx_with(objects, *links):
    return scenes.fbx(POINTS, FACES, scenes.fbx_model(2) + objects, [(1, 2), (2, 0), *links])


def visibility_fbx(*values, more=""):
    keys = scenes.fbx_array("KeyTime", [0, 1]) + scenes.fbx_array("KeyValueFloat", values)
    objects = f'AnimationCurve: 8, "AnimCurve::", "" {{\n{keys}}}\n{more}'
    objects += 'AnimationCurveNode: 7, "AnimCurveNode::Visibility", "" {\n}\n'
    return fbx_with(objects, (7, 2, "Visibility"), (8, 7, "d|Visibility"))


def collada_with(text):
    return scenes.collada(POINTS, FACES, f"<node>{text}{scenes.COLLADA_INSTANCE}</node>")


PLY_MATERIAL = b"element material 1\nproperty uchar diffuse_red\nend_header"
TEXT_PLY = ply.write(ply.vertices(POINTS), ply.faces(FACES), encoding="ascii")
HEIGHTS = {
    "square.obj": textured.square(),
    "square.mtl": textured.mtl("bump h.png"),
    "h.png": textured.encode(textured.quarters(colors=np.full((2, 2, 3), 99, np.uint8))),
}
WARNED = {
    "dispersion": (gltf_with("dispersion", dispersion=1), "KHR_materials_dispersion"),
    "thin cloth": (
        gltf_with("diffuse_transmission", diffuseTransmissionFactor=1),
        "KHR_materials_diffuse_transmission",
    ),
    "unknown extension": (gltf_with("toon", steps=3), "KHR_materials_toon"),
    "animation pointer": (pointer_gltf(), "KHR_animation_pointer"),
    "morphing colours": (morphing_gltf("COLOR_0"), "morph targets"),
    "nurbs": (fbx_with('Geometry: 7, "Geometry::", "NurbsSurface" {\n}\n'), "NURBS"),
    "blinking": (visibility_fbx(1, 0), "hides and shows"),
    "constraint": (
        visibility_fbx(1, 1, more='Constraint: 9, "Constraint::", "Aim" {\n}\n'),
        "constraints",
    ),
    "other document": (collada_with('<instance_node url="b.dae#n"/>'), "other Collada files"),
    "height map": (textured.pack(HEIGHTS), "bump map"),
    "ply material": (TEXT_PLY.replace(b"end_header", PLY_MATERIAL) + b"255\n", "materials"),
    "colour map": (b"OFF\n3 1 0\n" + OFF_BODY[:-1] + b" 7\n", "in a map"),
    "translucent off": (b"OFF\n3 1 0\n" + OFF_BODY[:-1] + b" 1 0 0 0.5\n", "opaque"),
    "far collada": (scenes.collada(FAR, FACES), "far from the origin"),
    "far fbx": (scenes.fbx(FAR, FACES), "far from the origin"),
    "uncounted text ply": (uncounted_ply("ascii"), "declares no faces"),
    "uncounted binary ply": (uncounted_ply("binary_little_endian"), "declares no faces"),
    "uncounted off": (b"OFF\n3 0 0\n" + OFF_BODY, "declares no faces"),
}
FOREIGN = {
    "gzip": gzip.compress(formats.polygon_obj(POINTS, FACES), mtime=0),
    "G-code": b";FLAVOR:Marlin\nG28\n",
    "SketchUp": b"\xff\xfe\xff\x0e" + "SketchUp Model".encode("utf-16-le") + bytes(range(256)),
    "CAD": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(range(256)),
}


@pytest.mark.parametrize("name", WARNED)
def test_a_picture_that_may_be_wrong_comes_with_a_warning(api, name):
    model, cause = WARNED[name]
    assert cause in swatch.render(api, model).ok().headers["Facetd-Warning"]


def test_what_is_read_or_has_no_effect_gives_no_warning(api):
    sheen = gltf_with("sheen", sheenColorFactor=[0, 0, 1])
    clear = gltf_with("dispersion", dispersion=0)
    for model in (sheen, clear, morphing_gltf("POSITION"), visibility_fbx(1, 1)):
        assert api.describe(model)["warnings"] == []


def test_a_collada_skew_is_named(api):
    api.render_file(collada_with("<skew>45 0 1 0 1 0 0</skew>")).refused(422, mentions="skew")


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_file_that_is_no_mesh_is_named_for_what_it_is(api, kind):
    api.render_file(FOREIGN[kind]).refused(422, mentions=kind)


UNREAD = {
    "VRML": b"#VRML V2.0 utf8\nShape { geometry Box {} }\n",
    "X3D": b'<?xml version="1.0"?>\n<X3D><Scene><Shape><Box/></Shape></Scene></X3D>',
    "AMF": b'<?xml version="1.0"?>\n<amf unit="inch"><object id="0"/></amf>',
}


@pytest.mark.parametrize("kind", UNREAD)
def test_a_model_in_a_format_that_is_not_read_is_named_alone_and_in_a_zip(api, kind):
    for upload in (UNREAD[kind], textured.pack({"model": UNREAD[kind], "notes.txt": b"hello"})):
        api.render_file(upload).refused(422, mentions=f"is {kind}, which is not read")
