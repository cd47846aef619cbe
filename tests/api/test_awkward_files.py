"""STL and OBJ as programs really write them: the picture of a clean file, or a reason why not."""

import re

import numpy as np
import pytest
from support import formats, pictures, shapes

# An L-shaped prism. Its outline starts at a corner that cannot see all the others.
OUTLINE = [(3, 1), (1, 1), (1, 2), (0, 2), (0, 0), (3, 0)]
POINTS = np.array([(x, y, z) for z in (0, 0.75) for x, y in OUTLINE])
WALLS = [(k, (k + 1) % 6, (k + 1) % 6 + 6, k + 6) for k in range(6)]
CONCAVE = [(0, 5, 4, 3, 2, 1), (6, 7, 8, 9, 10, 11), *WALLS]
SHAPE = shapes.fan(POINTS, [(4, 3, 2, 1, 0, 5), (10, 11, 6, 7, 8, 9), *WALLS])

BINARY, TEXT, OBJ = formats.binary_stl(SHAPE), formats.text_stl(SHAPE), formats.obj(SHAPE)
BOM = b"\xef\xbb\xbf"
NOT_FINITE = np.concatenate([SHAPE, [[(0, 0, 0), (np.nan, 0, 0), (0, 1, 0)]]])
REQUEST = {"width": 64, "up": "z"}


def negative_indices(text):
    def relative(face):
        return b"f %d %d %d" % tuple(int(k) - len(POINTS) - 1 for k in face.groups())

    return re.sub(rb"f (\d+) (\d+) (\d+)", relative, text)


HARMLESS = {
    "text stl": TEXT,
    "binary stl whose header starts with solid": formats.binary_stl(SHAPE, b"solid part\n"),
    "stl with zero normals": formats.binary_stl(SHAPE, normals=0),
    "stl with wrong normals": formats.binary_stl(SHAPE, normals=(0, 0, 1)),
    "stl with a zero count": formats.binary_stl(SHAPE, count=0),
    "stl with padding at the end": BINARY + b"\0\0",
    "stl wound inward": formats.binary_stl(SHAPE[:, ::-1]),
    "stl with an empty solid first": b"solid none\nendsolid none\n" + TEXT,
    "stl with two solids": formats.text_stl(SHAPE[:7]) + formats.text_stl(SHAPE[7:], "rest"),
    "stl from windows": BOM + TEXT.upper().replace(b"\n", b"\r\n").replace(b"ENDS", b"END S"),
    "stl with tabs and no name": b"\n" + formats.text_stl(SHAPE, "").replace(b" ", b"\t"),
    "stl with a keyword in its name": formats.text_stl(SHAPE, "vertex facet 1 2 3"),
    "obj": OBJ,
    "obj with concave faces": formats.polygon_obj(POINTS, CONCAVE),
    "obj far from the origin": formats.obj(SHAPE + (4.5e8, 5.2e9, 3e7)),
    "obj with negative indices": negative_indices(OBJ),
    "obj with texture coordinates": b"vt 0 0\n" + formats.obj(SHAPE, "{}/1"),
    "obj with zero normals": b"vn 0 0 0\n" + formats.obj(SHAPE, "{}//1"),
    "obj from windows": BOM + OBJ.replace(b"\n", b"\r\n"),
    "obj with groups and comments": b"# caf\xe9\no part\n" + OBJ.replace(b"\nf", b"\ng a\n\nf"),
    "obj with continued lines": OBJ.replace(b"f ", b"f \\\n"),
    "obj without a last newline": OBJ.rstrip(),
    "obj with an unused vertex": OBJ + b"v 900 900 900\n",
}

WARNED = {
    "binary stl with a facet that is not finite": (formats.binary_stl(NOT_FINITE), "finite"),
    "text stl with a facet that is not finite": (formats.text_stl(NOT_FINITE), "finite"),
    "obj without its material file": (b"mtllib paint.mtl\nusemtl red\n" + OBJ, "paint.mtl"),
}

# The code, and a pattern for the cause.
BROKEN = {
    "no bytes": (b"", None, "empty"),
    "binary stl without facets": (formats.binary_stl(SHAPE[:0]), "model_empty", "no(thing)? "),
    "text stl without facets": (b"solid a\nendsolid a\n", "model_empty", "no(thing)? "),
    "binary stl cut short": (BINARY[:-75], "model_unreadable", "short|truncat|ends"),
    "text stl cut short": (TEXT[: TEXT.rindex(b"vertex")], "model_unreadable", "short|trunc|ends"),
    "stl with a huge count": (BINARY[:80] + b"\xf0\xff\xff\x7f" + BINARY[84:-9], None, "facet|tri"),
    "obj with an index past the end": (OBJ + b"f 1 2 99\n", "model_unreadable", "99"),
    "obj with index zero": (OBJ + b"f 0 1 2\n", "model_unreadable", "line|index"),
    "a web page": (b"<!DOCTYPE html>\n<html><body>Sign in</body></html>", None, "html|web page"),
    "noise": (np.random.default_rng(1).bytes(999), "model_unreadable", "stl|format"),
}


@pytest.fixture(scope="module")
def clean(api):
    return api.render_file(BINARY, REQUEST).picture()


@pytest.mark.parametrize("kind", HARMLESS)
def test_gives_the_clean_picture(api, clean, kind):
    pictures.assert_alike(api.render_file(HARMLESS[kind], REQUEST).picture(), clean)
    assert api.describe(HARMLESS[kind])["triangles"] == len(SHAPE)


def test_concave_faces_keep_their_area(api):
    emitted = api.triangles(mesh=api.store(HARMLESS["obj with concave faces"]))
    assert shapes.area(emitted) == pytest.approx(shapes.area(SHAPE))
    assert shapes.volume(emitted) == pytest.approx(4 * 0.75)


def test_far_bounds_keep_their_precision(api):
    bounds = api.describe(HARMLESS["obj far from the origin"])["bounds"]
    assert np.subtract(bounds["max"], bounds["min"]) == pytest.approx([3, 2, 0.75])


def test_crystals_grow_outward_on_a_model_wound_inward(api):
    params = {"cell_size": 0, "density": 1, "variation": 0, "clustering": 0, "length": 0.2}
    mesh = api.store(formats.binary_stl(shapes.box()[:, ::-1]))
    assert api.triangles(mesh=mesh, effect="crystals", params=params).max() > 0.6


def test_mixed_winding_leaves_no_holes(api, clean):
    mixed = SHAPE.copy()
    mixed[::3] = mixed[::3, ::-1]
    pictures.assert_alike(api.render_file(formats.binary_stl(mixed), REQUEST).picture(), clean)


@pytest.mark.parametrize("kind", WARNED)
def test_gives_the_clean_picture_with_a_warning(api, clean, kind):
    model, cause = WARNED[kind]
    reply = api.render_file(model, REQUEST)
    pictures.assert_alike(reply.picture(), clean)
    described = api.describe(model)
    assert cause in " ".join(described["warnings"])
    assert reply.headers.get_all("Facetd-Warning") == described["warnings"]
    api.render(mesh=described["name"], strict=True).refused(422, "model_warning", mentions=cause)


def test_a_warning_stays_text_in_its_header(api):
    reply = api.render_file("mtllib caf\u00e9\x1b[0m.mtl\nusemtl a\n".encode() + OBJ, REQUEST).ok()
    assert re.fullmatch(r"[ -~]+", reply.headers["Facetd-Warning"])


@pytest.mark.parametrize("kind", BROKEN)
def test_is_refused_with_its_cause(api, kind):
    model, code, cause = BROKEN[kind]
    for reply in (api.render_file(model, REQUEST), api.put("broken", model)):
        assert re.search(cause, reply.refused(422, code)["detail"], re.IGNORECASE)
    api.get("/v1/meshes/broken").refused(404)
    api.render_file(BINARY, REQUEST).ok()
