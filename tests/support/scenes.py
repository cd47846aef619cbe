"""Writes Collada and FBX files."""

import re
import struct

import numpy as np

from support import shapes
from support.formats import numbers


def collada_source(name, rows, parts):
    rows = np.asarray(rows, float)
    params = "".join(f'<param name="{part}" type="float"/>' for part in parts)
    return f"""<source id="{name}">
<float_array id="{name}-array" count="{rows.size}">{numbers(rows.flat)}</float_array>
<technique_common><accessor source="#{name}-array" count="{len(rows)}" stride="{len(parts)}">
{params}</accessor></technique_common></source>"""


COLLADA_INSTANCE = """<instance_geometry url="#mesh"><bind_material><technique_common>
<instance_material symbol="slot" target="#paint"/></technique_common></bind_material>
</instance_geometry>"""
COLLADA_NODE = f'<node id="only">{COLLADA_INSTANCE}</node>'


def collada(points, faces, nodes=COLLADA_NODE, library="", asset="", color=(1, 1, 1), image=None):
    """One geometry, "#mesh". A point's x and y are its texture coordinates too."""
    indices = " ".join(str(k) for face in faces for k in face)
    kind, counts = "lines", ""
    if len(faces[0]) > 2:
        kind, counts = "polylist", f"<vcount>{' '.join(str(len(f)) for f in faces)}</vcount>"
    diffuse, images = f"<color>{numbers(color)} 1</color>", ""
    if image:
        diffuse = '<texture texture="picture" texcoord="uv"/>'
        images = f'<image id="picture"><init_from>{image}</init_from></image>'
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA version="1.4.1"><asset>{asset}</asset>
<library_images>{images}</library_images>
<library_effects><effect id="effect"><profile_COMMON><technique sid="common"><lambert>
<diffuse>{diffuse}</diffuse></lambert></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="paint"><instance_effect url="#effect"/></material>
</library_materials>
<library_geometries><geometry id="mesh"><mesh>
{collada_source("points", points, "XYZ")}{collada_source("uvs", np.array(points)[:, :2], "ST")}
<vertices id="vertices"><input semantic="POSITION" source="#points"/></vertices>
<{kind} material="slot" count="{len(faces)}">
<input semantic="VERTEX" source="#vertices" offset="0"/>
<input semantic="TEXCOORD" source="#uvs" offset="0" set="0"/>{counts}<p>{indices}</p></{kind}>
</mesh></geometry></library_geometries>
<library_nodes>{library}</library_nodes>
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>
""".encode()


def collada_with_holes(*rings):
    """One polygon: an outline and its holes. A corner has two indices, the position's last."""
    points = np.concatenate(rings)
    runs = np.split(np.arange(len(points)), np.cumsum([len(ring) for ring in rings])[:-1])
    outline, *holes = (" ".join(f"0 {k}" for k in run) for run in runs)
    polygons = f"""<polygons material="slot" count="1">
<input semantic="TEXCOORD" source="#uvs" offset="0"/>
<input semantic="VERTEX" source="#vertices" offset="1"/>
<ph>\n<p>{outline}</p><!-- <h> -->{"".join(f"<h> {hole} </h>" for hole in holes)}</ph></polygons>"""
    return re.sub(rb"(?s)<polylist.*</polylist>", polygons.encode(), collada(points, [(0, 1, 2)]))


def collada_chain(levels, copies, last=COLLADA_INSTANCE):
    """Each library node uses the next `copies` times."""
    uses = [f'<instance_node url="#n{k + 1}"/>' * copies for k in range(levels)] + [last]
    library = "".join(f'<node id="n{k}">{use}</node>' for k, use in enumerate(uses))
    top = '<node><instance_node url="#n0"/></node>'
    return collada(shapes.BOX_CORNERS, shapes.BOX_QUADS, top, library)


def fbx_array(name, values):
    values = np.asarray(values).flatten().tolist()
    return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"


def fbx_model(number, kind="Mesh", **vectors):
    """A keyword such as Lcl_Translation names a property, with a space for the underscore."""
    rows = "".join(
        f'P: "{name.replace("_", " ")}", "Vector3D", "", "A",{",".join(map(str, vector))}\n'
        for name, vector in vectors.items()
    )
    return f'Model: {number}, "Model::m{number}", "{kind}" {{\nProperties70: {{\n{rows}}}\n}}\n'


def fbx(points, faces, objects=None, links=((1, 2), (2, 0)), up=1, version=7400):
    """The geometry is object 1 and the root is 0. A link is a child, a parent, and maybe one of the
    parent's properties."""
    indices = [k for face in faces for k in (*face[:-1], ~face[-1])]
    forms = {2: 'C: "OO",{},{}\n', 3: 'C: "OP",{},{}, "{}"\n'}
    connections = "".join(forms[len(link)].format(*link) for link in links)
    return f"""; FBX project file
FBXHeaderExtension: {{
FBXVersion: {version}
}}
GlobalSettings: {{
Properties70: {{
P: "UpAxis", "int", "Integer", "",{up}
P: "UnitScaleFactor", "double", "Number", "",2.54
}}
}}
Objects: {{
Geometry: 1, "Geometry::mesh", "Mesh" {{
{fbx_array("Vertices", points)}{fbx_array("PolygonVertexIndex", indices)}}}
{objects or fbx_model(2)}}}
Connections: {{
{connections}}}
""".encode()


def binary_fbx(*records):
    """Version 7.4. A record is its name, a list of encoded properties, and more records."""

    def write(at, name, properties, *inner):
        body = name + b"".join(properties)
        for record in inner:
            body += write(at + 13 + len(body), *record)
        body += bytes(13 if inner else 0)
        sizes = at + 13 + len(body), len(properties), sum(map(len, properties)), len(name)
        return struct.pack("<IIIB", *sizes) + body

    file = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400)
    for record in records:
        file += write(len(file), *record)
    return file + bytes(13)
