"""3DS files, whose vertices are stored where they stand in the scene."""

import numpy as np
import pytest
from support import formats, pictures, shapes, swatch, textured, threeds
from support.threeds import material, mesh, node

BOX = shapes.box()
SQUARE = shapes.fan(np.array(swatch.POINTS), swatch.FACES)


def box_at(name, x):
    return mesh(name, shapes.box(centre=(x, 0, 0)), origin=(x, 0, 0))


def centres(api, described):
    parts = (
        api.triangles(mesh=described["name"], part=str(k)) for k, _ in enumerate(described["parts"])
    )
    return [round(part[..., 0].mean(), 3) for part in parts]


def test_an_object_is_one_part_whatever_its_materials(api):
    paints = material("red", (255, 0, 0), glow=100), material("blue", (0, 0, 255))
    both = mesh("both", BOX, {"red": range(6), "blue": range(6, 12)})
    red = mesh("lamp", shapes.box(centre=(3, 0, 0)), {"red": range(12)})
    described = api.describe(threeds.write(*paints, both, red, box_at("plain", 6)))
    assert (described["format"], described["up"], described["warnings"]) == ("3ds", "z", [])
    assert described["parts"] == [{"name": k, "triangles": 12} for k in ("both", "lamp", "plain")]
    assert described["materials"] == ["red", "blue"]
    assert described["volume"] == pytest.approx(3)
    lamp = pictures.opaque_colors(api.picture(mesh=described["name"], part="lamp", width=32))
    assert lamp[:, 0].mean() > 2 * lamp[:, 1].mean()


@pytest.mark.parametrize("group", [None, 0])
def test_a_box_without_smoothing_groups_looks_like_its_stl(api, group):
    models = threeds.write(mesh("box", BOX, group=group)) + bytes(64), formats.binary_stl(BOX)
    pictures.assert_alike(*(api.render_file(model, width=48).picture() for model in models))


def test_a_smoothing_group_blends_across_edges(api):
    models = threeds.write(mesh("box", BOX, group=1)), formats.binary_stl(BOX)
    pictures.assert_differ(*(api.render_file(model, width=48).picture() for model in models))


def test_a_texture_is_found_by_its_dos_name_and_stands_upright(api):
    square = mesh("square", SQUARE, {"paint": [0, 1]}, uvs=SQUARE.reshape(-1, 3)[:, :2])
    model = threeds.write(material("paint", texture="WOOD.PNG"), square)
    reply = swatch.render(api, model, {"wood.png": swatch.png(swatch.RED, swatch.BLUE)})
    assert swatch.primaries(reply.picture()) == [swatch.RED, swatch.BLUE]


def test_transparency_is_a_percentage(api):
    model = threeds.write(material("glass", transparency=75), mesh("a", SQUARE, {"glass": [0, 1]}))
    assert swatch.render(api, model).picture()[20, 30, 3] == pytest.approx(64, abs=2)


def test_a_hierarchy_repeated_names_and_objects_without_nodes_move_nothing(api):
    places = {"a": 1, "b": 3, "c": 6, "d": 10}
    nodes = [node("a", (1, 0, 0)), node("b", (2, 0, 0), 0), node("c", (3, 0, 0), 1)]
    objects = [box_at(name, x) for name, x in [*places.items(), ("a", 15)]]
    described = api.describe(textured.pack({"a.3DS": threeds.write(*objects, nodes=nodes)}))
    assert centres(api, described) == [*places.values(), 15]


def test_instances_are_placed_or_left_out_with_a_warning(api):
    def with_second(parent):
        nodes = [node("a", (1, 0, 0)), node("a", (5, 0, 0), parent)]
        return api.describe(threeds.write(box_at("a", 1), nodes=nodes))

    assert centres(api, with_second(-1)) == [1, 5]
    assert "instances" in with_second(0)["warnings"][0]


WHOLE = threeds.write(mesh("box", BOX))
REFUSED = {
    "cut short": WHOLE[:-20],
    "damaged": WHOLE[:-8] + b"\xff\x7f" + WHOLE[-6:],
    "no faces": threeds.write(material("red")),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_drawn_names_the_cause(api, cause):
    api.render_file(REFUSED[cause]).refused(422, mentions=cause)
