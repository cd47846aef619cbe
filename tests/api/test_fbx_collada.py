"""The formats that Assimp parses."""

import base64
import re
import struct

import numpy as np
import pytest
from PIL import Image
from support import formats, pictures, scenes, shapes, stored, swatch, textured
from support.scenes import COLLADA_INSTANCE, collada, collada_chain, fbx, fbx_array, fbx_model
from support.swatch import BLUE, GREEN, RED

BOX = shapes.BOX_CORNERS * (1, 2, 3), shapes.BOX_QUADS
SQUARE = swatch.POINTS, swatch.FACES


def assert_bounds(described, low, high):
    assert described["bounds"]["min"] == pytest.approx(low, abs=1e-4)
    assert described["bounds"]["max"] == pytest.approx(high, abs=1e-4)


@pytest.mark.parametrize("axis", range(3))
def test_the_up_axis_is_reported_and_coordinates_are_the_files(api, axis):
    asset = f'<unit meter="0.0254"/><up_axis>{"XYZ"[axis]}_UP</up_axis>'
    for name, model in {"dae": collada(*BOX, asset=asset), "fbx": fbx(*BOX, up=axis)}.items():
        described = api.describe(model)
        assert (described["format"], described["up"]) == (name, "xyz"[axis])
        assert_bounds(described, (-1, -2, -3), (1, 2, 3))


def test_a_concave_face_mirrored_far_away_looks_like_its_obj(api):
    points = np.array([(3, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (3, 0, 0)])
    faces = [tuple(range(6))]
    node = fbx_model(2, Lcl_Translation=(2**30, 0, 0), Lcl_Scaling=(-1, 1, 1))
    picture = swatch.render(api, fbx(points, faces, node)).picture()
    expected = swatch.render(api, formats.polygon_obj(points * (-1, 1, 1), faces)).picture()
    pictures.assert_alike(picture, expected)


def test_instances_are_placed_and_counted(api):
    nodes = "".join(
        f'<node><translate>{x} 0 0</translate><instance_node url="#part"/></node>' for x in (0, 10)
    )
    part = f'<node id="part"><rotate>0 0 1 90</rotate>{COLLADA_INSTANCE}</node>'
    described = api.describe(collada(*BOX, nodes, part))
    assert described["triangles"] == 24
    assert_bounds(described, (-2, -1, -3), (12, 1, 3))


def shift(x, y, z):
    return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1]


@pytest.mark.parametrize("depth", range(4))
def test_a_skin_follows_its_bone_from_where_it_was_bound(api, depth):
    """The mesh is under `depth` groups, each 10 along X. The bone has risen by 5 since binding."""
    groups = list(range(10, 10 + depth))
    objects = fbx_model(2) + fbx_model(3, "LimbNode", Lcl_Translation=(0, 6, 0))
    objects += "".join(fbx_model(k, "Null", Lcl_Translation=(10, 0, 0)) for k in groups)
    objects += f"""Deformer: 4, "Deformer::skin", "Skin" {{\n}}
Deformer: 5, "SubDeformer::cluster", "Cluster" {{
{fbx_array("Indexes", range(8))}{fbx_array("Weights", [1] * 8)}
{fbx_array("Transform", shift(10 * depth, -1, 0))}{fbx_array("TransformLink", shift(0, 1, 0))}}}
"""
    links = [(1, 2), (3, 0), (4, 1), (5, 4), (3, 5), *zip([2, *groups], [*groups, 0])]
    described = api.describe(fbx(*BOX, objects, links))
    assert_bounds(described, (10 * depth - 1, 3, -3), (10 * depth + 1, 7, 3))


def test_a_material_gives_its_colour(api):
    picture = swatch.render(api, collada(*SQUARE, color=(0, 1, 0))).picture()
    assert swatch.primaries(picture) == [GREEN, GREEN]


def test_a_texture_comes_only_from_the_upload(api, tmp_path):
    image = tmp_path / "two tones.png"
    image.write_bytes(swatch.png(RED, BLUE))
    model = collada(*SQUARE, color=(0, 1, 0), image=image.as_uri())
    picture = swatch.render(api, model, {image.name: image.read_bytes()}).picture()
    assert swatch.primaries(picture) == [RED, BLUE]
    assert image.name in swatch.render(api, model).ok().headers["Facetd-Warning"]


def with_material(model):
    """Has the faces of an FBX file use the first material of their node, and gives the corners
    of a square their texture coordinates."""
    layers = f"""LayerElementMaterial: 0 {{
MappingInformationType: "AllSame"\nReferenceInformationType: "IndexToDirect"
{fbx_array("Materials", [0])}}}
LayerElementUV: 0 {{
MappingInformationType: "ByPolygonVertex"\nReferenceInformationType: "Direct"
{fbx_array("UV", np.array(swatch.POINTS)[:, :2])}}}
Layer: 0 {{\nLayerElement: {{\nType: "LayerElementMaterial"\nTypedIndex: 0\n}}
LayerElement: {{\nType: "LayerElementUV"\nTypedIndex: 0\n}}\n}}
"""
    return model.replace(b"Vertices:", layers.encode() + b"Vertices:")


def with_embedded_texture(image, slot):
    content = base64.b64encode(image).decode()
    name = 'RelativeFilename: "maps\\green.png"'
    objects = f"""{fbx_model(2)}Material: 3, "Material::paint", "" {{\nShadingModel: "phong"\n}}
Texture: 4, "Texture::green", "" {{\n{name}\n}}
Video: 5, "Video::green", "Clip" {{\n{name}\nContent: , "{content}"\n}}
"""
    model = fbx(*SQUARE, objects, [(1, 2), (2, 0), (3, 2), (5, 4)])
    link = f'C: "OO",5,4\nC: "OP",4,3, "{slot}"'
    return with_material(model.replace(b'C: "OO",5,4', link.encode()))


@pytest.mark.parametrize("slot", ["NormalMap", "Bump"])
def test_a_bump_map_is_drawn_if_it_holds_normals_and_else_gives_a_warning(api, slot):
    heights, normals = (
        api.render_file(
            with_embedded_texture(textured.encode(Image.new("RGB", (2, 2), color)), slot), width=64
        )
        for color in [(99, 99, 99), (128, 30, 210)]
    )
    assert "bump map" in heights.headers["Facetd-Warning"]
    assert "Facetd-Warning" not in normals.headers
    pictures.assert_differ(heights.picture(), normals.picture())


def test_an_embedded_texture_is_drawn(api):
    reply = swatch.render(api, with_embedded_texture(swatch.png(GREEN, GREEN), "DiffuseColor"))
    assert swatch.primaries(reply.picture()) == [GREEN, GREEN]
    assert "Facetd-Warning" not in reply.headers


def test_a_turned_texture_gives_a_warning(api):
    start = b'"Texture::green", "" {\n'
    turn = b'Properties70: {\nP: "Rotation", "Vector", "", "A",0,0,30\n}\n'
    model = with_embedded_texture(swatch.png(GREEN, GREEN), "DiffuseColor").replace(
        start, start + turn
    )
    assert "rotation" in swatch.render(api, model).headers["Facetd-Warning"]


def test_lines_are_drawn(api):
    assert swatch.render(api, collada(swatch.POINTS, [(0, 2), (1, 3)])).picture()[..., 3].any()


REFUSED = {
    "text fbx 6": (fbx(*BOX, version=6100), "FBX 6.1"),
    "binary fbx 6": (b"Kaydara FBX Binary  \0\x1a\0" + (6100).to_bytes(200, "little"), "FBX 6.1"),
    "cut fbx": (fbx(*BOX)[:400], "cut short"),
    "cut collada": (collada(*BOX)[:-300], "cut short"),
    "instances of nothing": (collada_chain(12, 10, ""), "--import-memory-mb"),
    "deep nodes": (collada(*BOX, "<node>" * 2000 + COLLADA_INSTANCE + "</node>" * 2000), "nested"),
    "morph": (collada(*BOX, library="<controller><morph/></controller>"), "morph targets"),
    "huge array": (collada(*BOX).replace(b'count="24"', b'count="400000000"'), "400000000"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(api, name):
    model, cause = REFUSED[name]
    api.render_file(model).refused(422, mentions=cause)


def test_fbx_instances_count_toward_the_limit(start_daemon):
    api = start_daemon("--max-triangles", "30").client
    links = [link for k in (2, 3, 4) for link in ((1, k), (k, 0))]
    model = fbx(*BOX, "".join(fbx_model(k) for k in (2, 3, 4)), links)
    api.render_file(model).refused(422, mentions="--max-triangles")


def test_spaces_around_collada_values_change_nothing(api):
    moves = "<translate>1 2 3</translate><rotate>0 1 0 20</rotate><scale>1 2 1</scale>"
    moves += "<matrix>1 0 0 0 0 1 0 0 0 0 2 0 0 0 0 1</matrix>"
    nodes, asset = f"<node>{moves}{COLLADA_INSTANCE}</node>", "<up_axis>Z_UP</up_axis>"
    clear = b"<transparent><color>1 1 1 1</color></transparent>"
    clear += b"<transparency><float>0.5</float></transparency></lambert>"
    for image in (None, "a.png"):
        model = collada(*BOX, nodes, asset=asset, color=(1, 0, 0), image=image)
        model = model.replace(b"</lambert>", clear)
        padded = re.sub(rb">([^<>\s][^<>]*)</", rb">\r\n\t \1 \n</", model)
        short = model.replace(b"0.0 1</color>", b"0.0</color>")
        sides = {"a.png": swatch.png(RED, BLUE)}
        assert len({swatch.render(api, m, sides).ok().body for m in (model, padded, short)}) == 1
        assert api.describe(padded)["bounds"] == api.describe(model)["bounds"]


def star(random, centre, radius):
    """A ring whose corners are in order around its centre, either way."""
    count = random.integers(4, 9)
    angles = (np.arange(count) + random.uniform(0, 0.8, count)) * 2 * np.pi / count
    offsets = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return (centre + offsets * radius * random.uniform(0.7, 1, (count, 1)))[
        :: random.choice([1, -1])
    ]


@pytest.mark.parametrize("seed", range(6))
def test_a_collada_polygon_has_its_holes(api, seed):
    random = np.random.default_rng(seed)
    cells = np.array([(x, y, 0) for x in (-3, -1, 1, 3) for y in (-3, -1, 1, 3)])
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    rings = [star(random, 0, 30), *(star(random, cell, 0.9) for cell in cells)]
    if seed < 2:
        rings = [square * 5, *(cell + square[:: 2 * seed - 1] / 2 for cell in cells)]
    areas = [np.linalg.norm(np.cross(ring, np.roll(ring, 1, 0)).sum(0)) / 2 for ring in rings]
    described = api.describe(scenes.collada_with_holes(*(np.roll(ring, seed, 1) for ring in rings)))
    assert described["area"] == pytest.approx(areas[0] - sum(areas[1:]), rel=1e-5)
    assert not described["warnings"]


def two_sided_collada(points, faces):
    model = collada(points, faces, color=(1, 0, 0)).decode()
    back = collada(points, [face[::-1] for face in faces], color=(0, 0, 1)).decode()
    back = re.sub(r'"(#?)(effect|paint|slot)"', r'"\1back-\2"', back)
    for tag in ("effect", "material", "polylist", "instance_material"):
        copy = re.search(rf"(?s)<{tag} (.*</{tag}>|.*?/>)", back)[0]
        model = model.replace(f"<{tag} ", f"{copy}<{tag} ")
    return model.encode(), {}


def two_sided_obj(points, faces):
    backs = "".join(f"f {' '.join(str(k + 1) for k in face[::-1])}\n" for face in faces)
    model = formats.polygon_obj(points, faces) + f"\nusemtl back\n{backs}".encode()
    library = b"# Exported from SketchUp\nnewmtl front\nKd 1 0 0\nnewmtl back\nKd 0 0 1\n"
    return b"mtllib a.mtl\nusemtl front\n" + model, {"a.mtl": library}


@pytest.mark.parametrize("write", [two_sided_collada, two_sided_obj])
def test_each_side_of_a_two_sided_face_has_its_own_material(api, write):
    def colors(shape, **camera):
        model, sides = write(*shape)
        mesh = stored.upload(api, "two-sided", {"model": model} | sides).json()["name"]
        picture = api.picture(mesh=mesh, width=32, lighting="unlit", camera=camera)
        return np.unique(pictures.opaque_colors(picture), axis=0).tolist()

    square = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [(0, 1, 2, 3)]
    assert colors(square, yaw=20) == colors(BOX, yaw=200, pitch=30) == [[255, 0, 0]]
    assert colors(square, yaw=200) == colors(BOX, eye=[0.1, 0.2, 0.3]) == [[0, 0, 255]]


def flags(**values):
    rows = (f'P: "{k.replace("_", " ")}", "bool", "", "",{v}\n' for k, v in values.items())
    return f"Properties70: {{\n{''.join(rows)}}}\n"


def node(number, name="", kind="Mesh", **values):
    return f'Model: {number}, "Model::{name or number}", "{kind}" {{\n{flags(**values)}}}\n'


def layer(show):
    return f'CollectionExclusive: 9, "DisplayLayer::a", "DisplayLayer" {{\n{flags(Show=show)}}}\n'


# A box of 12 triangles is on node 2, and one triangle on node 3. Node 4 may group them.
APART, GROUPED = [(2, 0), (3, 0)], [(4, 0), (3, 4), (2, 4)]
VISIBILITY = {
    "invisible": (node(2, Visibility=0) + node(3), APART, 1),
    "not shown": (node(2) + node(3, Show=0), APART, 12),
    "parent": (node(2) + node(3) + node(4, "", "Null", Visibility=0), [(4, 0), (2, 4), (3, 0)], 1),
    "not inherited": (
        node(2) + node(3, Visibility_Inheritance=0) + node(4, "", "Null", Visibility=0),
        GROUPED,
        1,
    ),
    "hidden layer": (node(2) + node(3) + layer(0), [*APART, (2, 9)], 1),
    "shown layer": (node(2) + node(3) + layer(1), [*APART, (2, 9)], 13),
    "levels": (node(2) + node(3) + node(4, "", "LodGroup"), GROUPED, 12),
    "levels saved from afar": (
        node(2, Visibility=0) + node(3) + node(4, "", "LodGroup"),
        GROUPED,
        12,
    ),
    "levels by name": (node(2, "rock_LOD0") + node(3, "rock_LOD1"), APART, 12),
    "levels of two things": (node(2, "rock_LOD0") + node(3, "tree_LOD1"), APART, 13),
    "all hidden": (node(2, Visibility=0) + node(3, Visibility=0), APART, 13),
}


@pytest.mark.parametrize("name", VISIBILITY)
def test_hidden_fbx_objects_are_left_out(api, name):
    objects, links, triangles = VISIBILITY[name]
    arrays = fbx_array("Vertices", np.eye(3) * 9) + fbx_array("PolygonVertexIndex", [0, 1, ~2])
    objects += f'Geometry: 5, "Geometry::other", "Mesh" {{\n{arrays}}}\n'
    assert api.describe(fbx(*BOX, objects, [*links, (1, 2), (5, 3)]))["triangles"] == triangles


@pytest.mark.parametrize(
    ("values", "alpha"),
    [
        ({"TransparencyFactor": 0.6}, 102),
        ({"TransparencyFactor": 0.6, "TransparentColor": "1,1,1"}, 102),
        ({"TransparencyFactor": 1, "TransparentColor": "0.6,0.6,0.6"}, 102),
        ({"TransparencyFactor": 1, "TransparentColor": "0,0,0"}, 255),
        ({"TransparencyFactor": 1}, 255),
        ({"TransparencyFactor": 0.6, "Opacity": 1}, 255),
    ],
    ids=str,
)
def test_fbx_transparency(api, values, alpha):
    rows = "".join(
        f'P: "{k}", "{"Color" if "Color" in k else "double"}", "", "",{v}\n'
        for k, v in values.items()
    )
    material = f'Material: 3, "Material::a", "" {{\nProperties70: {{\n{rows}}}\n}}\n'
    model = with_material(fbx(*SQUARE, fbx_model(2) + material, [(1, 2), (2, 0), (3, 2)]))
    assert swatch.render(api, model).picture()[..., 3].max() == pytest.approx(alpha, abs=2)


@pytest.mark.parametrize("byte", [b"Z\2", b"B\1"])
def test_binary_fbx_may_hold_the_newer_types_of_one_byte(api, byte):
    def text(*texts):
        return [b"S" + struct.pack("<I", len(each)) + each for each in texts]

    def ids(*numbers):
        return [b"L" + struct.pack("<q", number) for number in numbers]

    def array(name, code, values):
        data = struct.pack(f"<{len(values)}{code}", *values)
        return name, [code.encode() + struct.pack("<III", len(values), 0, len(data)) + data]

    corners = (
        array(b"Vertices", "d", np.eye(3).ravel()),
        array(b"PolygonVertexIndex", "i", [0, 1, ~2]),
    )
    channels = b"Properties70", [], (b"P", [*text(b"Channels", b"UByte", b"", b""), byte])
    model = scenes.binary_fbx(
        (b"FBXHeaderExtension", [], (b"FBXVersion", [b"I" + struct.pack("<i", 7400)])),
        (
            b"Objects",
            [],
            (b"Geometry", ids(1) + text(b"a\0\1Geometry", b"Mesh"), *corners),
            (b"Model", ids(2) + text(b"a\0\1Model", b"Mesh"), channels),
        ),
        (b"Connections", [], (b"C", text(b"OO") + ids(1, 2)), (b"C", text(b"OO") + ids(2, 0))),
    )
    assert api.describe(model)["triangles"] == 1
