"""3MF: where things are placed, what slicers add, colours, and refusals."""

import io

import numpy as np
import pytest
from PIL import Image
from support import formats, pictures, shapes
from support.threemf import (
    URI,
    assembly,
    component,
    item,
    mesh,
    model,
    package,
    relationships,
    solid,
)

SHAPE = shapes.signpost()
HELPER = shapes.box((9, 9, 9))
SOLID = solid(1, SHAPE)
PLAIN = model(SOLID)
TURN = np.array([(0, 2, 0), (-2, 0, 0), (0, 0, 2), (5, 0, 1)])
MIRROR = np.array([(-1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 7, 0)])


def moved(shape, matrix):
    return shape @ matrix[:3] + matrix[3]


def assert_shows(api, data, shape):
    described, expected = api.describe(data), api.describe(formats.binary_stl(shape))
    assert described["format"] == "3mf"
    assert described["triangles"] == len(shape)
    for side in ("min", "max"):
        assert described["bounds"][side] == pytest.approx(expected["bounds"][side], abs=1e-4)
    pictures.assert_alike(*(api.picture(mesh=d["name"], width=64) for d in (described, expected)))


def bambu_project(parts, second=2):
    settings = "".join(f'<part id="{number}" subtype="{kind}"/>' for number, kind in parts)
    settings = f'<config><object id="3">{settings}</object></config>'
    path = "/3D/Objects/object_1.model"
    both = assembly(3, component(1, path=path), component(second, TURN, path))
    return package(
        model(both, item(3), 'requiredextensions="p"'),
        {
            path[1:]: model(solid(1, SHAPE) + solid(2, HELPER), ""),
            "Metadata/model_settings.config": settings,
        },
    )


def prusa_project(key, value):
    settings = (
        '<config><object id="1"><volume firstid="0" lastid="11">'
        f'<metadata type="volume" key="{key}" value="{value}"/><slic3rpe:text/></volume>'
        f'<volume firstid="12" lastid="{11 + len(SHAPE)}">'
        '<metadata type="volume" key="volume_type" value="ModelPart"/></volume></object></config>'
    )
    root = model(solid(1, np.concatenate([HELPER, SHAPE])))
    return package(root, {"Metadata/Slic3r_PE_model.config": settings})


def with_second(second):
    return package(model(solid(1, SHAPE) + second, item(1) + item(2)))


def requiring(uri, resources=SOLID):
    return package(model(resources, attributes=f'xmlns:x="{uri}" requiredextensions="m x"'))


def tower(height, copies):
    levels = [assembly(k + 1, *[component(k)] * copies) for k in range(1, height + 1)]
    return package(model(solid(1, SHAPE) + "".join(levels), item(height + 1)))


CURA_BLOCKER = (
    '<object id="2"><metadatagroup><metadata name="cura:anti_overhang_mesh">True</metadata>'
    f"</metadatagroup>{mesh(HELPER)}</object>"
)
PREFIXED = PLAIN.replace("<", "<c:").replace("<c:/", "</c:").replace("<c:?", "<?")

SAME = {
    "plain": package(PLAIN),
    "root elsewhere": package(PLAIN, {"3D/3dmodel.model": model(solid(1, HELPER))}, "a/b.model"),
    "encoded name": package(
        PLAIN, {"_rels/.rels": relationships("3d/A%20b.model")}, "3D/a b.model"
    ),
    "core with a prefix": package(PREFIXED.replace("xmlns=", "xmlns:c=")),
    "foreign namesake": package(PLAIN.replace("<vertices>", '<vertices><vertex xmlns="urn:x"/>')),
    "utf-16": package(PLAIN.encode("utf-16")),
    "from windows": package("\ufeff\r\n" + PLAIN.replace("><", ">\r\n<")),
    "a long comment": package(PLAIN.replace("<build>", f"<!--{'x' * 3_000_000}--><build>")),
    "inches": package(model(solid(1, SHAPE), attributes='unit="inch"')),
    "an object outside the build": package(model(solid(1, SHAPE) + solid(2, HELPER))),
    "an object of type other": with_second(solid(2, HELPER, 'type="other"')),
    "deep components": tower(256, 1),
    "broken but not built": package(model(SOLID + assembly(2, component(2), component(9)))),
    "required triangle sets": requiring(URI + "trianglesets/2021/07"),
    "cura blocker": with_second(CURA_BLOCKER),
    "bambu modifier": bambu_project([(1, "normal_part"), (2, "modifier_part")]),
    "bambu enforcer out of order": bambu_project([(2, "support_enforcer"), (1, "normal_part")]),
    "bambu blocker on a shared mesh": bambu_project(
        [(1, "normal_part"), (1, "support_blocker")], 1
    ),
    "prusa blocker": prusa_project("volume_type", "SupportBlocker"),
    "prusa old modifier": prusa_project("modifier", "1"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_package_gives_the_picture_of_its_shape(api, name):
    assert_shows(api, SAME[name], SHAPE)


def test_components_move_before_items_and_mirrors_keep_their_outside(api):
    root = model(solid(1, SHAPE) + assembly(2, component(1, TURN)), item(2, MIRROR) + item(1))
    placed = moved(moved(SHAPE, TURN), MIRROR)[:, ::-1]
    assert_shows(api, package(root), np.concatenate([placed, SHAPE]))


def test_a_mirrored_open_surface_keeps_its_front(api):
    name = api.store(package(model(solid(1, SQUARE), item(1, MIRROR))))
    assert (shapes.area_vectors(api.triangles(mesh=name))[:, 1] < 0).all()


def test_a_part_in_another_unit_is_scaled_to_the_roots(api):
    root = model("", item(1, TURN, "/3D/part.model"), 'unit="centimeter"')
    part = model(solid(1, SHAPE), attributes='unit="inch"')
    assert_shows(api, package(root, {"3D/part.model": part}), moved(SHAPE * 2.54, TURN))


ENTITY = PLAIN.replace("\n", '<!DOCTYPE model [<!ENTITY a "1">]>')
LOOP = assembly(1, component(2)) + assembly(2, component(1))
KEYSTORE = relationships("/Secure/keystore.xml", URI + "2019/04/keystore")
REFUSED = {
    "dtd": (package(ENTITY), "model_unreadable", "DTD"),
    "cut xml": (package(PLAIN[:-200]), "model_unreadable", "cut short"),
    "cut zip": (package(PLAIN)[:-200], "model_unreadable", "cut short"),
    "bad index": (package(PLAIN.replace('v1="0"', 'v1="999"')), "model_unreadable", "999"),
    "bad number": (package(PLAIN.replace(' x="', ' x="oops')), "model_unreadable", "oops"),
    "repeated id": (package(model(solid(1, SHAPE) * 2)), "model_unreadable", "id"),
    "missing object": (package(model(solid(1, SHAPE), item(7))), "model_unreadable", "object 7"),
    "missing part": (package(model("", item(1, path="/a.model"))), "model_unreadable", "a.model"),
    "cycle": (package(model(LOOP)), "model_unreadable", "object 1 of"),
    "one level too many": (tower(257, 1), "limit_exceeded", "256"),
    "nested components": (tower(5000, 1), "limit_exceeded", "nest"),
    "nested elements": (package(model("<a>" * 5000)), "model_unreadable", "nest"),
    "blow-up": (tower(100, 10), "limit_exceeded", "--max-triangles"),
    "empty build": (package(model(solid(1, SHAPE), "")), "model_empty", "build"),
    "sliced": (package(model("", ""), {"Metadata/plate_1.gcode": "G28"}), "model_empty", "G-code"),
    "beam lattice": (requiring(URI + "beamlattice/2017/02"), "model_unreadable", "beam lattice"),
    "unknown extension": (requiring("urn:shapes"), "model_unreadable", "urn:shapes"),
    "slices only": (requiring(URI + "slice/2015/07", '<object id="1"/>'), None, "slice extension"),
    "encrypted": (package("?", {"_rels/.rels": KEYSTORE}), "model_unreadable", "secure content"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause(api, name):
    data, code, cause = REFUSED[name]
    api.render_file(data).refused(422, code, mentions=[cause])


LOST_IMAGE = (
    '<m:texture2d id="5" path="/lost.png"/>'
    '<m:texture2dgroup id="6" texid="5"><m:tex2coord u="0" v="0"/></m:texture2dgroup>'
)
BEAMS = f'<beamlattice xmlns="{URI}beamlattice/2017/02"/></mesh>'
WARNED = {
    "lost.png": package(model(LOST_IMAGE + solid(1, SHAPE, 'pid="6" pindex="0"'))),
    "lacks": package(model(solid(1, SHAPE, 'pid="6" pindex="0"'))),
    "beam lattice": package(PLAIN.replace("</mesh>", BEAMS)),
    "slice": requiring(URI + "slice/2015/07"),
    "modifiers": package(PLAIN, {"Metadata/model_settings.config": "<config>&"}),
}


@pytest.mark.parametrize("cause", WARNED)
def test_what_is_left_out_gives_a_warning(api, cause):
    reply = api.render_file(WARNED[cause], width=32).ok()
    assert cause in reply.headers["Facetd-Warning"]


# It faces -Y, which is the front when Z is up. Its corners start at the lower left.
SQUARE = shapes.fan([(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)], [(0, 1, 2, 3)])
RED, GREEN, BLUE, YELLOW, CLEAR = (
    (255, 0, 0, 255),
    (0, 255, 0, 255),
    (0, 0, 255, 255),
    (255, 255, 0, 255),
    (0, 0, 0, 0),
)
BASE = (
    '<basematerials id="2"><base displaycolor="#FF000000"/><base displaycolor="#00ff00"/>'
    "</basematerials>"
)


def colors(*values):
    entries = "".join(f'<m:color color="{value}"/>' for value in values)
    return f'<m:colorgroup id="3">{entries}</m:colorgroup>'


def texture(number, path, reach=1, style="wrap"):
    corners = [(0, 0), (reach, 0), (reach, 1), (0, 1)]
    entries = "".join(f'<m:tex2coord u="{u}" v="{v}"/>' for u, v in corners)
    return (
        f'<m:texture2d id="{number + 10}" path="/{path}" tilestyleu="{style}" filter="nearest"/>'
        f'<m:texture2dgroup id="{number}" texid="{number + 10}">{entries}</m:texture2dgroup>'
    )


def layers(groups, pattern, methods=""):
    entries = "".join(f'<m:multi pindices="{pattern.format(k)}"/>' for k in range(4))
    head = f'<m:multiproperties id="9" pids="{groups}" blendmethods="{methods}">'
    return f"{head}{entries}</m:multiproperties>"


def png(rows):
    data = io.BytesIO()
    Image.fromarray(np.array(rows, np.uint8).repeat(8, 0).repeat(8, 1)).save(data, "PNG")
    return data.getvalue()


IMAGES = {
    "four.png": png([[RED, GREEN], [BLUE, YELLOW]]),
    "left.png": png([[RED, CLEAR]]),
    "top.png": png([[GREEN], [CLEAR]]),
}
COMPOSITE = (
    '<m:compositematerials id="4" matid="2" matindices="0 1"><m:composite values="0.2 0.2"/>'
    "</m:compositematerials>"
)


def by_corner(group):
    return [f'pid="{group}" p1="0" p2="1" p3="2"', f'pid="{group}" p1="0" p2="2" p3="3"']


# Resources, the triangles' attributes, and the hues in two rows of four spots.
# The object's own colour is the first of BASE.
PAINTED = {
    "object's material": ("", [], "rrrr rrrr"),
    "triangle's material": ("", ["", 'p1="1"'], "gggr grrr"),
    "corner colours": (
        colors("#0000FF", "#00FF00", "#00FF00", "#0000FF"),
        by_corner(3),
        "b..g b..g",
    ),
    "composite": (COMPOSITE, ['pid="4" p1="0"'] * 2, "yyyy yyyy"),
    "texture": (texture(5, "four.png"), by_corner(5), "rrgg bbyy"),
    "wrap": (texture(5, "four.png", 2), by_corner(5), "rgrg byby"),
    "mirror": (texture(5, "four.png", 2, "mirror"), by_corner(5), "rggr byyb"),
    "clamp": (texture(5, "four.png", 2, "clamp"), by_corner(5), "rggg byyy"),
    "no tiles": (texture(5, "four.png", 2, "none"), by_corner(5), "rgrr byrr"),
    "mixed colours": (colors("#0000FF00") + layers("2 3", "1 0"), by_corner(9), "gggg gggg"),
    "two images over a colour": (
        colors("#0000FF")
        + texture(5, "left.png")
        + texture(6, "top.png")
        + layers("3 5 6", "0 {0} {0}"),
        by_corner(9),
        "gggg rrbb",
    ),
    "multiplied": (
        colors("#00FFFF") + texture(5, "four.png") + layers("3 5", "0 {0}", "multiply"),
        by_corner(9),
        "..gg bbgg",
    ),
}


def hue(pixel):
    strong = tuple(bool(value > 0.8 * pixel[:3].max()) for value in pixel[:3])
    return {(1, 0, 0): "r", (0, 1, 0): "g", (0, 0, 1): "b", (1, 1, 0): "y"}.get(strong, "?")


def painted_square(name):
    resources, properties, _ = PAINTED[name]
    return model(BASE + resources + solid(1, SQUARE, 'pid="2" pindex="0"', properties))


@pytest.mark.parametrize("name", PAINTED)
def test_properties_colour_a_square(api, name):
    camera = {"yaw": 0, "pitch": 0}
    reply = api.render_file(package(painted_square(name), IMAGES), width=96, camera=camera)
    picture = reply.picture()
    assert "Facetd-Warning" not in reply.headers
    left, _, top, _ = pictures.margins(picture)
    width, height = pictures.extent(picture)
    for y, row in zip((0.25, 0.75), PAINTED[name][2].split()):
        spots = picture[int(top + y * height), (left + np.arange(1, 8, 2) / 8 * width).astype(int)]
        assert (spots[:, 3] == 255).all()
        assert "".join("." if want == "." else hue(s) for want, s in zip(row, spots)) == row


@pytest.mark.parametrize("u", ["q", "nan", "1e999"])
def test_a_texture_coordinate_that_is_no_number_still_draws(api, u):
    resources = texture(5, "four.png").replace('u="0"', f'u="{u}"', 1)
    square = model(resources + solid(1, SQUARE, 'pid="5" pindex="0"', by_corner(5)))
    assert api.render_file(package(square, IMAGES), width=32).picture()[..., 3].any()


def long_run(tags):
    """A triangle on the last three vertices, after thousands of alike ones, one to a line."""
    filler = '<vertex x="0" y="0" z="0"/>\r\n' * 3000
    triangle = '<triangles><triangle v1="3000" v2="3001" v3="3002"/></triangles>'
    body = f"<vertices>{filler}{tags}</vertices>{triangle}"
    return package(model(f'<object id="1"><mesh>{body}</mesh></object>'))


@pytest.mark.parametrize(
    "middle",
    [
        '<vertex x="0" y="12" z="0"/>',
        '<vertex y="12" x="0" z="0"/>',
        '<vertex x="0" y="1&#50;" z="0"/>',
        '<vertex x="0" y=\'12\' z="0" ></vertex>',
        '<!-- <vertex x="0" y="99" z="0"/> --><vertex x="0" y="12" z="0"/>',
        '<vertex xmlns="urn:other" x="0" y="99" z="0"/><vertex x="0" y="12" z="0"/>',
        "<!--" + '<vertex x="0" y="99" z="0"/>' * 900 + '--><vertex x="0" y="12" z="0"/>',
        '<a xmlns="urn:other">'
        + '<vertex x="0" y="99" z="0"/>' * 900
        + '</a><vertex x="0" y="12" z="0"/>',
    ],
    ids=["same", "order", "entity", "quotes", "comment", "namespace", "long comment", "nested"],
)
def test_any_spelling_may_interrupt_a_long_run_of_tags(api, middle):
    tags = f'<vertex x="5" y="0" z="0"/>{middle}<vertex x="0" y="0" z="7"/>'
    assert api.describe(long_run(tags))["bounds"] == {"min": [0, 0, 0], "max": [5, 12, 7]}


@pytest.mark.parametrize("tag", ['<vertex x="one" y="0" z="0"/>', '<vertex x="<" y="0" z="0"/>'])
def test_a_fault_in_a_long_run_of_tags_is_found_by_its_line(api, tag):
    line = 3001 + model("@").split("@")[0].count("\n")
    api.render_file(long_run(tag)).refused(422, mentions=f"line {line}:")
