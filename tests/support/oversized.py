"""Uploads that are past one limit each."""

import io
import struct
import zipfile
import zlib

import numpy as np
from PIL import Image

from support import gltf, ply, scenes, step, swatch, textured, threeds, threemf

TRIANGLE = np.eye(3)
POINTS = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n"


def repeated(piece, count, head=b"", tail=b""):
    """The pieces of a file, each of a modest size."""
    many, few = divmod(count, 1 << 16)
    return [head, *[piece * (1 << 16)] * many, piece * few, tail]


def packed(files):
    """A ZIP archive. `files` maps names to lists of pieces."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in files.items():
            with archive.open(name, "w", force_zip64=True) as entry:
                for piece in pieces:
                    entry.write(piece)
    return data.getvalue()


def obj_pieces(count):
    return repeated(b"f 1000001 1000002 1000003 1000004\n", count // 2 + 1, POINTS * 250001)


def stl_pieces(count):
    facet = struct.pack("<12fH", 0, 0, 1, *TRIANGLE.flat, 0)
    return repeated(facet, count, bytes(80) + struct.pack("<I", count))


def ply_pieces(count):
    head = ply.write(ply.vertices(TRIANGLE), ply.faces([]), encoding="binary_little_endian")
    head = head.replace(b"face 0", b"face %d" % count)
    return repeated(struct.pack("<B3i", 3, 0, 1, 2), count, head)


def off_pieces(count):
    return repeated(b"3 0 1 2\n", count, b"OFF\n3 %d 0\n0 0 0\n1 0 0\n0 1 0\n" % count)


def threemf_triangles(count):
    head, tail = threemf.model(threemf.solid(1, TRIANGLE[None])).encode().split(b"</triangles>")
    model = repeated(b'<triangle v1="0" v2="1" v3="2"/>\n', count, head, b"</triangles>" + tail)
    return packed({"[Content_Types].xml": [b"<Types/>"], threemf.ROOT: model})


def threemf_chain(levels, copies, last=None):
    """Each object uses the next `copies` times."""
    uses = [threemf.assembly(k, threemf.component(k + 1) * copies) for k in range(1, levels + 1)]
    last = last or threemf.solid(levels + 1, TRIANGLE[None])
    return threemf.package(threemf.model(last + "".join(uses)))


def gltf_declared(count):
    file = gltf.Gltf()
    return file.show(file.add("accessors", componentType=5126, type="VEC3", count=3 * count)).glb()


def gltf_instances(count):
    file = gltf.Gltf()
    mesh = file.mesh(np.tile(TRIANGLE, (count // 1000 + 1, 1)))
    file.json["nodes"] = [{"mesh": mesh}] * 1000
    return file.glb()


def gltf_chain(levels, last):
    file = gltf.Gltf(scenes=[{"nodes": [0]}])
    file.json["nodes"] = [{"children": [k + 1]} for k in range(levels)]
    file.add("nodes", mesh=file.mesh(TRIANGLE), children=last)
    return file.glb()


def gltf_meshopt(size):
    file = gltf.Gltf(extensionsRequired=["EXT_meshopt_compression"]).show(TRIANGLE)
    stream = {"buffer": 0, "byteLength": 36, "byteStride": 12, "mode": "ATTRIBUTES"}
    extension = {"EXT_meshopt_compression": stream | {"count": size // 12 + 1}}
    file.json["bufferViews"][0] |= {"byteLength": size + 12 - size % 12, "extensions": extension}
    return file.glb()


def fbx_chain(levels, copies, more=()):
    """Each node holds the next `copies` times."""
    nodes = range(2, levels + 3)
    links = [(2, 0), (1, nodes[-1]), *[(k, k - 1) for k in nodes[1:]] * copies, *more]
    return scenes.fbx(TRIANGLE, [(0, 1, 2)], "".join(map(scenes.fbx_model, nodes)), links)


def fbx_packed(name, kind, length, pieces):
    """A placed mesh with one compressed array."""
    packer = zlib.compressobj(1)
    data = b"".join(map(packer.compress, pieces)) + packer.flush()
    array = kind + struct.pack("<III", length, 1, len(data)) + data
    root, mesh, node = (b"L" + struct.pack("<q", k) for k in range(3))
    links = [(b"C", [b"S\2\0\0\0OO", *ends]) for ends in [(mesh, node), (node, root)]]
    objects = (b"Geometry", [mesh], (name, [array])), (b"Model", [node])
    return scenes.binary_fbx((b"Objects", [], *objects), (b"Connections", [], *links))


def fbx_quads(count):
    quads = count // 2 + 1
    pieces = repeated(struct.pack("<4i", 0, 1, 2, ~3), quads)
    return fbx_packed(b"PolygonVertexIndex", b"i", 4 * quads, pieces)


def fbx_text_quads(count):
    quads = b"a: " + b"0,1,2,-4," * (count // 2 + 1)
    return scenes.fbx(swatch.POINTS, swatch.FACES).replace(b"a: 0,1,2,-4", quads + b"0,1,2,-4")


def collada_declared(count):
    model = scenes.collada(swatch.POINTS, swatch.FACES)
    return model.replace(b'"slot" count="1"', b'"slot" count="%d"' % count)


def images(count, width, height):
    """PNG files by name. Each ends in a byte of its own, so that no two are the same."""
    image = textured.encode(Image.new("1", (width, height)))
    return {f"{k}.png": image + bytes([k]) for k in range(count)}


def obj_with(files):
    library = "".join(f"newmtl {name}\nmap_Kd {name}\n" for name in files)
    faces = "".join(f"usemtl {name}\n{textured.FACE}" for name in files)
    model = f"mtllib a.mtl\n{textured.CORNERS}{faces}"
    return textured.pack(files | {"a.obj": model, "a.mtl": library})


def ply_with(files):
    vertices = ply.vertices(TRIANGLE, ply.scalars("float", "s t"), [(0, 0)])
    model = ply.write(
        vertices, ply.faces([(0, 1, 2)]), comments=[f"TextureFile {f}" for f in files]
    )
    return textured.pack(files | {"a.ply": model})


def gltf_with(files):
    file = gltf.Gltf()
    for image in files.values():
        texture = file.add("textures", source=file.add("images", bufferView=file.view(image)))
        material = file.add("materials", emissiveTexture={"index": texture})
        file.show(TRIANGLE, {"TEXCOORD_0": file.accessor(TRIANGLE[:, :2])}, material=material)
    return file.glb()


def threemf_with(files):
    groups = "".join(
        f'<m:texture2d id="{100 + k}" path="/{name}" contenttype="image/png"/><m:texture2dgroup '
        f'id="{200 + k}" texid="{100 + k}"><m:tex2coord u="0" v="0"/></m:texture2dgroup>'
        for k, name in enumerate(files)
    )
    paints = [f'pid="{200 + k}" p1="0"' for k in range(len(files))]
    solid = threemf.solid(1, np.tile(TRIANGLE, (len(files), 1, 1)), properties=paints)
    return threemf.package(threemf.model(groups + solid), files)


def threeds_faces(count):
    """An object holds at most 65,535 faces. These all use the same three vertices."""
    each = min(count, 65535)
    points = threeds.chunk(0x4110, threeds.counted(np.eye(3), "<f4"))
    faces = threeds.chunk(0x4120, threeds.counted([(0, 1, 2, 0)] * each, "<u2"))
    one = threeds.chunk(0x4000, b"a\0", threeds.chunk(0x4100, points, faces))
    return threeds.write(one * -(-count // each))


def collada_with(files):
    """The first three images are the maps of one material."""
    first, *others = files
    model = scenes.collada(swatch.POINTS, swatch.FACES, image=first).decode()
    for slot, name in zip(["emission", "transparent"], others):
        image = f'<image id="{slot}"><init_from>{name}</init_from></image>'
        model = model.replace("<library_images>", "<library_images>" + image)
        model = model.replace("<lambert>", f'<lambert><{slot}><texture texture="{slot}"/></{slot}>')
    return textured.pack(files | {"a.dae": model})


def cases(triangles, unpacked_mb, side):
    """Maps a title to a word of the refusal and a function that makes the file. Three images of
    `side` by `side` pixels must be above `unpacked_mb`."""
    count, size = triangles + 1, (unpacked_mb << 20) + 1
    many = {
        "OBJ, faces": lambda: b"".join(obj_pieces(count)),
        "PLY, faces": lambda: b"".join(ply_pieces(count)),
        "OFF, faces": lambda: b"".join(off_pieces(count)),
        "glTF, declared count": lambda: gltf_declared(count),
        "glTF, instances": lambda: gltf_instances(count),
        "3MF, triangles": lambda: threemf_triangles(count),
        "3MF, instances": lambda: threemf_chain(12, 10),
        "FBX, compressed faces": lambda: fbx_quads(count),
        "FBX, faces as text": lambda: fbx_text_quads(count),
        "FBX, instances": lambda: fbx_chain(40, 2),
        "Collada, declared count": lambda: collada_declared(count),
        "Collada, instances": lambda: scenes.collada_chain(12, 10),
        "3DS, faces": lambda: threeds_faces(count),
        "STEP, instances": lambda: step.chain(12, 10),
        "ZIP, STL facets": lambda: packed({"a.stl": stl_pieces(count)}),
        "ZIP, OBJ faces": lambda: packed({"a.obj": obj_pieces(count)}),
        "ZIP, PLY faces": lambda: packed({"a.ply": ply_pieces(count)}),
        "ZIP, OFF faces": lambda: packed({"a.off": off_pieces(count)}),
    }
    large = {
        "ZIP, unpacked size": lambda: packed({"a.stl": repeated(bytes(64), size // 64 + 1)}),
        "glTF, unpacked size": lambda: gltf_meshopt(size),
        "FBX, unpacked size": lambda: fbx_packed(b"Vertices", b"d", size // 8 + 1, []),
    }
    loop = threemf.assembly(3, threemf.component(1))
    cyclic = {
        "glTF, cycle": lambda: gltf_chain(2, [1]),
        "3MF, cycle": lambda: threemf_chain(2, 1, loop),
        "FBX, cycle": lambda: fbx_chain(2, 1, [(2, 4)]),
        "Collada, cycle": lambda: scenes.collada_chain(2, 1, '<instance_node url="#n0"/>'),
        "STEP, cycle": lambda: step.chain(3, 1, cyclic=True),
    }
    deep = {
        "glTF, nesting": lambda: gltf_chain(5000, []),
        "3MF, nesting": lambda: threemf_chain(5000, 1),
        "FBX, nesting": lambda: fbx_chain(5000, 1),
        "Collada, nesting": lambda: scenes.collada_chain(5000, 1),
        "STEP, nesting": lambda: step.chain(300, 1),
    }
    wide = {}
    holders = {"OBJ": obj_with, "PLY": ply_with, "glTF": gltf_with, "3MF": threemf_with}
    for name, holding in (holders | {"Collada": collada_with}).items():
        wide[f"{name}, texture side"] = lambda holding=holding: holding(images(1, side + 1, side))
        large[f"{name}, all textures"] = lambda holding=holding: holding(images(3, side, side))
    groups = {
        "--max-triangles": many,
        "--max-unpacked-mb": large,
        "--max-texture-side": wide,
        "cycle": cyclic,
        "nest": deep,
    }
    return {title: (word, make) for word, group in groups.items() for title, make in group.items()}
