"""Writes glTF 2.0 files."""

import base64
import json
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from support import formats, textured

COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Gltf:
    """A file with one buffer. Methods that add an item give its index."""

    def __init__(self, **members):
        self.json = {"asset": {"version": "2.0"}} | members
        self.binary = b""

    def add(self, kind, **item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        offset = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **more)

    def accessor(self, rows, dtype="f4", **more):
        """Rows of several components are padded to four bytes, as vertex attributes must be."""
        rows = np.asarray(rows).astype(dtype).reshape(len(rows), -1)
        width = rows.shape[1]
        padding = -rows[0].nbytes % 4 // rows.itemsize if width > 1 else 0
        padded = np.pad(rows, [(0, 0), (0, padding)])
        view = self.view(padded.tobytes(), **({"byteStride": padded[0].nbytes} if padding else {}))
        shape = {"componentType": COMPONENTS[dtype], "count": len(rows), "type": TYPES[width]}
        return self.add("accessors", bufferView=view, **shape, **more)

    def mesh(self, points, attributes=None, **primitive):
        """`points` is an accessor's index, or coordinates."""
        if not isinstance(points, int):
            points = self.accessor(np.reshape(points, (-1, 3)))
        primitive["attributes"] = {"POSITION": points} | (attributes or {})
        return self.add("meshes", primitives=[primitive])

    def show(self, points, attributes=None, **primitive):
        """Adds a mesh with a node of its own, and gives the file."""
        self.add("nodes", mesh=self.mesh(points, attributes, **primitive))
        return self

    def image(self, texels, encoding="PNG"):
        file = textured.encode(Image.fromarray(np.array(texels, np.uint8)), encoding, lossless=True)
        return self.add("images", bufferView=self.view(file))

    def texture(self, texels, **sampler):
        """Gives a textureInfo. The texture is magnified without smoothing."""
        sampler = self.add("samplers", magFilter=9728, **sampler)
        return {"index": self.add("textures", source=self.image(texels), sampler=sampler)}

    def text(self, uri=None):
        buffer = {"byteLength": len(self.binary), "uri": uri or data_uri(self.binary)}
        return json.dumps(self.json | {"buffers": [buffer]}).encode()

    def glb(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.binary)}]}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def encode(shape, program, output, *flags):
    """What another program makes of the shape."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.obj").write_bytes(formats.obj(shape))
        command = [program, "-i", "in.obj", "-o", output, *flags]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return Path(folder, output).read_bytes()


def meshopt_glb(shape, *flags):
    return encode(shape, "gltfpack", "out.glb", *flags)


def draco_file(shape, level):
    file = Gltf(extensionsRequired=["KHR_draco_mesh_compression"])
    view = file.view(encode(shape, "draco_encoder", "out.drc", "-cl", str(level)))
    stream = {"bufferView": view, "attributes": {"POSITION": 0}}
    positions = file.add("accessors", componentType=5126, type="VEC3", count=3)
    return file.show(positions, extensions={"KHR_draco_mesh_compression": stream})
