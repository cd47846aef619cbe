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

    @classmethod
    def read(cls, data, folder=None):
        """Of a GLB file, or of a glTF file whose one buffer lies in `folder`."""
        if data.startswith(b"glTF"):
            (size,) = struct.unpack_from("<I", data, 12)
            file = cls(**json.loads(data[20 : 20 + size]))
            file.binary = data[28 + size :]
        else:
            file = cls(**json.loads(data))
            file.binary = (folder / file.json["buffers"][0]["uri"]).read_bytes()
            file.binary += bytes(-len(file.binary) % 4)
        return file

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

    def sparse(self, rows):
        """An accessor without a view, which stores only the rows that are not zero."""
        (places,) = np.nonzero(np.any(rows, axis=1))
        indices = {"bufferView": self.view(places.astype("u2").tobytes()), "componentType": 5123}
        values = {"bufferView": self.view(rows[places].astype("f4").tobytes())}
        sparse = {"count": len(places), "indices": indices, "values": values}
        shape = {"componentType": 5126, "count": len(rows), "type": TYPES[rows.shape[1]]}
        return self.add("accessors", sparse=sparse, **shape)

    def instances(self, **attributes):
        """The `extensions` of a node that draws its mesh once for each row of the attributes."""
        self.json["extensionsUsed"] = ["EXT_mesh_gpu_instancing"]
        accessors = {name.upper(): self.accessor(rows) for name, rows in attributes.items()}
        return {"EXT_mesh_gpu_instancing": {"attributes": accessors}}

    def track(self, node, path, times, values, interpolation=None, clip=None, dtype="f4"):
        """Adds a channel to the animation named `clip`. Integer values are normalised."""
        if clip not in [each.get("name") for each in self.json.get("animations", [])]:
            self.add("animations", channels=[], samplers=[], **({"name": clip} if clip else {}))
        animation = next(each for each in self.json["animations"] if each.get("name") == clip)
        rows = np.reshape(values, (-1, {"weights": 1, "rotation": 4}.get(path, 3)))
        if dtype != "f4":
            rows = np.round(rows * np.iinfo(dtype).max)
        first, last = np.float32(times)[[0, -1]].tolist()
        sampler = {
            "input": self.accessor(times, min=[first], max=[last]),
            "output": self.accessor(rows, dtype, normalized=dtype != "f4"),
        }
        if interpolation:
            sampler["interpolation"] = interpolation
        target = {"node": node, "path": path}
        animation["channels"].append({"sampler": len(animation["samplers"]), "target": target})
        animation["samplers"].append(sampler)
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
