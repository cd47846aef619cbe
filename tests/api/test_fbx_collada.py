"""The formats that Assimp parses."""

import base64

import numpy as np
import pytest
from support import formats, pictures, shapes, swatch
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


def test_an_embedded_texture_is_drawn(api):
    content = base64.b64encode(swatch.png(GREEN, GREEN)).decode()
    name = 'RelativeFilename: "maps\\green.png"'
    objects = f"""{fbx_model(2)}Material: 3, "Material::paint", "" {{\nShadingModel: "phong"\n}}
Texture: 4, "Texture::green", "" {{\n{name}\n}}
Video: 5, "Video::green", "Clip" {{\n{name}\nContent: , "{content}"\n}}
"""
    model = fbx(*SQUARE, objects, [(1, 2), (2, 0), (3, 2), (5, 4)])
    model = model.replace(b'C: "OO",5,4', b'C: "OO",5,4\nC: "OP",4,3, "DiffuseColor"')
    layers = f"""LayerElementMaterial: 0 {{
MappingInformationType: "AllSame"\nReferenceInformationType: "IndexToDirect"
{fbx_array("Materials", [0])}}}
Layer: 0 {{\nLayerElement: {{\nType: "LayerElementMaterial"\nTypedIndex: 0\n}}\n}}
"""
    reply = swatch.render(api, model.replace(b"Vertices:", layers.encode() + b"Vertices:"))
    assert swatch.primaries(reply.picture()) == [GREEN, GREEN]
    assert "Facetd-Warning" not in reply.headers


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
