"""PLY in its many spellings."""

import numpy as np
import pytest
from support import formats, pictures, ply, shapes, swatch
from support.swatch import BLUE, GREEN, RED

POINTS, QUADS = (shapes.BOX_CORNERS + 1) * (5, 10, 15), shapes.BOX_QUADS
VERTICES, FACES = ply.vertices(POINTS), ply.faces(QUADS)
RGB = "red green blue"
NOTES = ("note", ["list ushort double text", "short x"], [((1, 2), 3), ((), 4)])
STRIPS = [k for a, b, c, d in QUADS for k in (a, b, d, c, -1)]

BOXES = {
    "plain": [VERTICES, FACES],
    "faces first": [FACES, VERTICES],
    "unknown elements": [NOTES, VERTICES, NOTES, FACES, NOTES],
    "unknown lists": [ply.vertices(POINTS, ["list uchar float w"], [((1, 2),)]), FACES],
    "z first": [("vertex", ply.scalars("float", "z y x"), POINTS[:, ::-1]), FACES],
    "vertex_index": [VERTICES, ply.faces(QUADS, indices="list int32 uint16 vertex_index")],
    "strips": [VERTICES, ("tristrips", ["list int int vertex_indices"], [(STRIPS,)])],
    "far away": [ply.vertices(POINTS + 5e9, kind="double"), FACES],
}


def assert_box(api, model):
    expected = api.render_file(formats.polygon_obj(POINTS, QUADS), width=48).picture()
    pictures.assert_alike(api.render_file(model, width=48).picture(), expected)


@pytest.mark.parametrize("encoding", ply.ENCODINGS)
@pytest.mark.parametrize("name", BOXES)
def test_a_box_looks_like_its_obj(api, name, encoding):
    assert_box(api, ply.write(*BOXES[name], encoding=encoding))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_binary_data_may_start_with_a_line_feed(api, newline):
    vertices = ply.vertices(POINTS + 10, kind="uchar")
    assert_box(api, ply.write(vertices, FACES, encoding="binary_big_endian", newline=newline))


@pytest.mark.parametrize("kind", ply.CODES)
def test_every_type_keeps_its_values(api, kind):
    points = POINTS + (200 if kind.startswith("u") else -100)
    for encoding in ply.ENCODINGS:
        model = ply.write(ply.vertices(points, kind=kind), FACES, encoding=encoding)
        assert api.describe(model)["bounds"]["min"] == list(points.min(axis=0))


def square(on_vertices=((), ()), on_faces=((), ()), **options):
    vertices = ply.vertices(swatch.POINTS, *on_vertices)
    return ply.write(vertices, ply.faces(swatch.FACES, *on_faces), **options)


ORANGES = {
    "bytes": (ply.scalars("uchar", RGB), [(204, 102, 51)]),
    "diffuse": ([f"uchar diffuse_{name}" for name in RGB.split()], [(204, 102, 51)]),
    "floats": (ply.scalars("float", "r g b"), [(0.8, 0.4, 0.2)]),
    "floats to 255": (ply.scalars("float", RGB), [(204, 102, 51)]),
    "shorts": (ply.scalars("ushort", RGB), [(204 * 257, 102 * 257, 51 * 257)]),
    "unfilled alpha": (ply.scalars("uchar", RGB + " alpha"), [(204, 102, 51, 0)]),
    "full alpha": (ply.scalars("float", RGB + " alpha"), [(0.8, 0.4, 0.2, 1)]),
}


def assert_orange(api, model):
    obj = formats.polygon_obj([(*p, 0.8, 0.4, 0.2) for p in swatch.POINTS], swatch.FACES)
    pictures.assert_alike(swatch.render(api, model).picture(), swatch.render(api, obj).picture())


@pytest.mark.parametrize("place", ["on_vertices", "on_faces"])
@pytest.mark.parametrize("name", ORANGES)
def test_colours_are_srgb_in_any_range(api, name, place):
    assert_orange(api, square(**{place: ORANGES[name]}))


def test_splat_colours_are_harmonics(api):
    terms = (np.array([0.8, 0.4, 0.2]) - 0.5) / 0.28209479
    assert_orange(api, square((ply.scalars("float", "f_dc_0 f_dc_1 f_dc_2"), [terms])))


def test_face_colours_win_over_a_filler(api):
    assert_orange(api, square((ply.scalars("uchar", RGB), [(255, 255, 255)]), ORANGES["bytes"]))


def test_alpha_shows_what_is_behind(api):
    model = square((ply.scalars("uchar", RGB + " alpha"), [(204, 102, 51, 128)]))
    assert swatch.render(api, model).picture()[20, 24, 3] == pytest.approx(128, abs=8)


def test_textures_are_upright_and_chosen_by_number(api):
    files = {"a b.png": swatch.png(RED, GREEN), "c.png": swatch.png(BLUE, RED)}
    comments = [f"TextureFile {name}" for name in files]
    uvs = [p[:2] for p in swatch.POINTS]
    by_vertex = square((ply.scalars("float", "s t"), uvs), comments=comments)
    assert swatch.primaries(swatch.render(api, by_vertex, files).picture()) == [RED, GREEN]
    lists = ["list uchar float texcoord", "int texnumber"], [(np.ravel(uvs), 1)]
    by_face = square(on_faces=lists, comments=comments)
    assert swatch.primaries(swatch.render(api, by_face, files).picture()) == [BLUE, RED]
    assert "c.png" in " ".join(api.describe(by_face)["warnings"])


@pytest.mark.parametrize(
    "rest", [[], [ply.faces([])], [("edge", ply.scalars("int", "vertex1 vertex2"), [(0, 7)])]]
)
def test_points_and_edges_are_drawn(api, rest):
    described = api.describe(ply.write(VERTICES, *rest))
    assert described["triangles"] == 0
    assert described["bounds"]["max"] == [10, 20, 30]
    assert api.picture(mesh=described["name"], width=64)[..., 3].any()


TEXT = ply.write(VERTICES, FACES)
REFUSED = {
    "cut text": (TEXT[:-9], "cut short"),
    "cut binary": (ply.write(VERTICES, FACES, encoding="binary_big_endian")[:-1], "cut short"),
    "cut header": (TEXT[:50], "cut short"),
    "many faces": (TEXT.replace(b"face 6", b"face 4000000000"), "--max-triangles"),
    "many vertices": (TEXT.replace(b"vertex 8", b"vertex 4000000000"), "--max-triangles"),
    "stray index": (ply.write(VERTICES, ply.faces([(0, 1, 8)])), "vertex 8"),
    "unknown type": (TEXT.replace(b"float y", b"real y"), '"real"'),
    "no positions": (ply.write(FACES), "x, y and z"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(api, name):
    model, cause = REFUSED[name]
    api.render_file(model).refused(422, mentions=cause)


@pytest.mark.parametrize(("opacities", "points"), [((4, -6), 4), ((0, -2), 8), ((-6, -6), 8)])
def test_faint_splats_are_left_out_unless_they_are_the_model(api, opacities, points):
    terms = ply.scalars("float", "f_dc_0 f_dc_1 f_dc_2 opacity")
    model = ply.write(ply.vertices(POINTS, terms, [(1, 0, 0, logit) for logit in opacities]))
    assert api.describe(model)["points"] == points
