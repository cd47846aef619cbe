"""The parts, materials and plates that OBJ, STL and 3MF files give."""

import numpy as np
import pytest
from support import formats, pictures, shapes, textured
from support.poses import assert_same_shape
from support.rigs import X, Y, Z
from support.threemf import assembly, component, item, model, package, solid

BOX = shapes.box()
RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def parts(described):
    return [(part["name"], part["triangles"]) for part in described["parts"]]


def obj_box(statements):
    """The box, with `statements[k]` before its face k."""
    lines = [f"v {formats.numbers(point)}" for point in BOX.reshape(-1, 3)]
    for k in range(len(BOX)):
        lines += [statements.get(k, ""), f"f {3 * k + 1} {3 * k + 2} {3 * k + 3}"]
    return "\n".join([*lines, statements.get(len(BOX), ""), ""]).encode()


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ({}, [("0", 12)]),
        ({0: "g lid", 2: "g left side ", 5: "g lid"}, [("lid", 9), ("left side", 3)]),
        ({0: "g default\ng top\n# no o here", 4: "g"}, [("top", 4), ("1", 8)]),
        ({0: "g a", 3: "g b", 8: "o late"}, [("0", 8), ("late", 4)]),
        ({0: "g a", 8: "\r\t O late\r"}, [("0", 8), ("late", 4)]),
        ({0: "o a", 1: "o short\nf 1 2\no b", 7: "o a", 12: "o none"}, [("a", 6), ("b", 6)]),
        ({0: "o a", 12: "o wire\nl 1 2"}, [("a", 12), ("wire", 0)]),
    ],
    ids=str,
)
def test_an_obj_s_parts_are_its_objects_or_else_its_groups(api, statements, expected):
    described = api.describe(obj_box(statements))
    assert parts(described) == expected
    assert (described["closed"], described["volume"]) == (True, pytest.approx(1))


def test_a_part_of_an_obj_may_be_in_several_places_in_the_file(api):
    mesh = api.store(obj_box({0: "g a", 2: "g b", 7: "g a"}))
    assert_same_shape(api.triangles(mesh=mesh, part="a"), np.concatenate([BOX[:2], BOX[7:]]))


def test_the_objects_of_a_point_cloud_are_their_vertices(api):
    near = "v 0 0 0\nv 1 0 0\nv 0 1 1\n"
    described = api.describe(f"o none\no far\nv 90 0 0\nv 90 9 0\no near\n{near}".encode())
    assert parts(described) == [("far", 0), ("near", 0)]
    alone = api.picture(mesh=api.store(near.encode()), width=48)
    pictures.assert_alike(api.picture(mesh=described["name"], part="near", width=48), alone)


def test_a_part_whose_faces_have_no_area_draws_nothing(api):
    mesh = api.store(obj_box({0: "o flat\nf 1 1 1\no box"}))
    assert not pictures.covered(api.picture(mesh=mesh, part="flat", width=32)).any()


def test_an_obj_lists_only_its_first_256_undefined_materials(api):
    points = "".join(f"v {k} {k % 7} 0\ng g{k}\nusemtl m{k}\np -1\n" for k in range(300))
    described = api.describe(points.encode())
    assert described["points"] == 300
    assert (len(described["parts"]), len(described["materials"])) == (300, 256)


def text_solid(name, shape):
    loops = ("".join(f"vertex {formats.numbers(p)}\n" for p in each) for each in shape)
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{v}endloop\nendfacet\n" for v in loops)
    return f"solid {name}\n{facets}endsolid {name}\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " "])
def test_each_solid_of_an_stl_is_a_part(api, line_end):
    solids = [("inlet 1", BOX[:2]), ("empty", []), ("", BOX[2:5]), ("wall", BOX[5:])]
    text = "".join(text_solid(*each) for each in solids).replace("\n", line_end)
    described = api.describe(text.encode())
    assert parts(described) == [("inlet 1", 2), ("1", 3), ("wall", 7)]
    assert described["closed"] is True
    assert_same_shape(api.triangles(mesh=described["name"], part="wall"), BOX[5:])


# Materials. Each model is three tiles in a row, of the materials "a", "b" and "a" again.

TILES = [shapes.square() + 2 * k * X for k in range(3)]
FRONT = {"yaw": 0, "pitch": 0, "projection": "orthographic"}


def obj_tiles(library):
    lines = ["mtllib tiles.mtl", "usemtl (null)", "usemtl unused"]
    for name, tile in zip("aba", TILES):
        lines.append(f"usemtl {name}")
        for triangle in tile:
            lines += [*(f"v {formats.numbers(point)}" for point in triangle), "f -3 -2 -1"]
    return textured.pack({"tiles.obj": "\n".join(lines)} | library)


def threemf_tiles():
    """The last tile's material is a namesake in another group, under a layer of colour."""
    resources = (
        '<basematerials id="7"><base name="a" displaycolor="#ff0000"/>'
        '<base name="b" displaycolor="#00ff00"/><base displaycolor="#000000"/></basematerials>'
        '<basematerials id="8"><base name="a" displaycolor="#ffffff"/></basematerials>'
        '<m:colorgroup id="9"><m:color color="#ff0000"/></m:colorgroup>'
        '<m:multiproperties id="10" pids="8 9"><m:multi pindices="0 0"/></m:multiproperties>'
    )
    for k, (group, index) in enumerate([(7, 0), (7, 1), (10, 0)]):
        resources += solid(k + 1, TILES[k], f'pid="{group}" pindex="{index}"')
    return package(model(resources, item(1) + item(2) + item(3)))


MATERIALS = {
    "obj": obj_tiles({"tiles.mtl": "newmtl b\nKd 0 1 0\nnewmtl a\nKd 1 0 0\nnewmtl unused"}),
    "obj without its library": obj_tiles({}),
    "obj without its texture": obj_tiles({"tiles.mtl": "newmtl a\nmap_Kd lost.png"}),
    "3mf": threemf_tiles(),
}


@pytest.mark.parametrize("kind", MATERIALS)
def test_material_only_changes_the_material_of_that_name(api, kind):
    described = api.describe(MATERIALS[kind])
    assert described["materials"] == ["a", "b"]

    def colors(**material):
        view = {"camera": FRONT, "up": "y", "lighting": "unlit", "width": 96, "height": 32}
        picture = api.picture(view, mesh=described["name"], material=material)
        return [tuple(picture[16, x, :3] / 255) for x in (20, 48, 76)]

    plain = colors()
    assert (plain == [RED, GREEN, RED]) == ("without" not in kind)
    assert colors(only="a", color="00f") == [BLUE, plain[1], BLUE]
    assert colors(only="b", color="00f") == [plain[0], BLUE, plain[2]]


def test_a_3mf_lists_only_its_first_256_materials(api):
    bases = "".join(f'<base name="m{k}" displaycolor="#ff0000"/>' for k in range(300))
    resources = f'<basematerials id="2">{bases}</basematerials>'
    described = api.describe(package(model(resources + solid(1, BOX, 'pid="2" pindex="299"'))))
    assert described["materials"] == [f"m{k}" for k in range(256)]
    picture = api.picture(mesh=described["name"], lighting="unlit", width=32)
    assert tuple(picture[16, 16, :3] / 255) == RED


# Slicer projects


def at(x, y):
    return [X, Y, Z, (x, y, 0)]


@pytest.mark.parametrize("plates", [1, 3])
def test_a_bambu_project_has_its_own_names_and_lists_its_plates(api, plates):
    settings = (
        '<config><object id="2"><metadata key="name" value="Lid &amp; hinge"/>'
        '<part id="1"><metadata key="name" value="lid.stl"/></part></object>'
        + '<plate><metadata key="name" value="plate"/></plate>' * plates
        + "</config>"
    )
    root = model(solid(1, BOX, 'name="mesh"') + assembly(2, component(1)), item(2) + item(1))
    described = api.describe(package(root, {"Metadata/model_settings.config": settings}))
    assert (parts(described), described["plates"]) == ([("Lid & hinge", 12), ("mesh", 12)], plates)


# Beds of 250 by 210 are 0.3 of their diagonal apart, which is 98.
@pytest.mark.parametrize(
    ("version", "place", "plates"),
    [
        ("2.9.2", (240, 200), 1),
        ("2.9.2", (-200, 100), 1),
        ("2.9.2", (360, 10), 2),
        ("2.10.0", (125, 410), 3),
        ("2.9.0", (470, 410), 4),
        ("2.9.0", (820, 720), 9),
        ("2.8.1", (360, 10), 1),
    ],
)
def test_a_prusa_project_has_the_beds_that_its_items_reach(api, version, place, plates):
    files = {
        "Metadata/Slic3r_PE_model.config": '<config><object id="1" instances_count="2">'
        '<metadata type="object" key="name" value="Cube"/></object></config>',
        "Metadata/Slic3r_PE.config": f"; generated by PrusaSlicer {version} on 2025-01-01\n\n"
        "; bed_shape = 0x0,250x0,250x210,0x210\n",
    }
    root = model(solid(1, BOX) + assembly(2, component(1)), item(1) + item(2, at(*place)))
    described = api.describe(package(root, files))
    assert (parts(described), described["plates"]) == ([("Cube", 12)] * 2, plates)


def test_a_heavily_instanced_3mf_is_not_expanded(start_daemon):
    """Its 4 million triangles would take several times the memory that the parser is given."""
    stone = shapes.pebble(4200) * 0.4
    row = assembly(2, *(component(1, at(k, 0)) for k in range(40)))
    field = assembly(3, *(component(2, [X, Y, (-1) ** k * Z, k * Y]) for k in range(24)))
    root = model(solid(1, stone) + row + field, item(3) + item(1, at(-5, 0)))
    described = start_daemon("--import-memory-mb", "128").client.describe(package(root))
    assert parts(described) == [("0", 960 * len(stone)), ("1", len(stone))]
    assert described["volume"] == pytest.approx(961 * shapes.volume(stone), rel=1e-3)
