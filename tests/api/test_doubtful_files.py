"""Files that cannot give the picture that was meant, and must say why."""

import gzip

import numpy as np
import pytest
from support import formats, ply, scenes, shapes, swatch, textured

POINTS, FACES = shapes.BOX_CORNERS, shapes.BOX_QUADS
FAR = POINTS + np.array([5e6, 300, 4e6])
OFF_BODY = b"0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"


def uncounted_ply(encoding):
    model = ply.write(ply.vertices(POINTS), ply.faces(FACES), encoding=encoding)
    return model.replace(b"face 6", b"face 0")


WARNED = {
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
