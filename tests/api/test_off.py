"""OFF, with the variants that its keyword announces."""

import pytest
from support import formats, pictures, shapes, swatch

POINTS, QUADS = shapes.BOX_CORNERS * (1, 2, 3), shapes.BOX_QUADS


def off(points, faces, keyword="OFF\n", vertex_tail="", face_tail=""):
    lines = [f"{keyword}{len(points)} {len(faces)} 0"]
    lines += [formats.numbers(point) + vertex_tail for point in points]
    lines += [" ".join(map(str, (len(face), *face))) + face_tail for face in faces]
    return "\n".join([*lines, ""]).encode()


PLAIN = off(POINTS, QUADS)
BOXES = {
    "plain": PLAIN,
    "counts joined to the keyword": off(POINTS, QUADS, "OFF"),
    "comments": b"# box\r\n" + PLAIN.replace(b"\n", b" # note\r\n\r\n"),
    "far away": off(POINTS + 5e9, QUADS),
    "divisor": off(POINTS * 2, QUADS, "4OFF\n", " 2"),
    "texture coordinates": off(POINTS, QUADS, "STOFF\n", " 0.5 0.5"),
    "colour map index": off(POINTS, QUADS, face_tail=" 7"),
}


@pytest.mark.parametrize("name", BOXES)
def test_a_box_looks_like_its_obj(api, name):
    expected = api.render_file(formats.polygon_obj(POINTS, QUADS), width=48).picture()
    pictures.assert_alike(api.render_file(BOXES[name], width=48).picture(), expected)


@pytest.mark.parametrize(
    "spelling",
    [
        ("COFF\n", " 204 102 51 255"),
        ("CNOFF\n", " 0 0 1 0.8 0.4 0.2 1"),
        ("OFF\n", "", " 204 102 51"),
        ("OFF\n", "", " 0.8 0.4 0.2 0"),
    ],
)
def test_colours_are_srgb_in_either_range(api, spelling):
    obj = formats.polygon_obj([(*p, 0.8, 0.4, 0.2) for p in swatch.POINTS], swatch.FACES)
    model = off(swatch.POINTS, swatch.FACES, *spelling)
    pictures.assert_alike(swatch.render(api, model).picture(), swatch.render(api, obj).picture())


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (PLAIN[:-6], "cut short"),
        (b"OFF\n4000000000 1 0\n", "--max-triangles"),
        (b"OFF\n3 4000000000 0\n", "--max-triangles"),
        (off(POINTS, [(0, 1, 8)]), "vertex 8"),
        (b"OFF BINARY\n\0\0\0\3", "binary OFF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(api, model, cause):
    api.render_file(model).refused(422, mentions=cause)
