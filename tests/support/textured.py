"""Writes images, ZIP archives, and a square in OBJ that shows a material."""

import io
import zipfile

import numpy as np
from PIL import Image

from support import client, pictures

# Red, green, blue and grey, from the top left in reading order.
QUARTERS = np.array([[[220, 30, 30], [30, 200, 30]], [[30, 30, 210], [128, 128, 128]]], np.uint8)
CORNERS = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
FACE = "f 1/1 2/2 3/3 4/4\n"


def square(library="square.mtl", material="paint"):
    return f"mtllib {library}\n{CORNERS}usemtl {material}\n{FACE}".encode()


def mtl(*lines):
    return "\n".join(["newmtl paint", *lines, ""]).encode()


def quarters(side=64, colors=QUARTERS):
    return Image.fromarray(np.array(colors, np.uint8)).resize((side, side), Image.NEAREST)


def encode(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def image_kinds(side=64):
    """The quarters in colour, as each kind of file, by name."""
    rgb = quarters(side)
    palette = rgb.quantize(4)
    return {
        "png": encode(rgb),
        "png-alpha": encode(rgb.convert("RGBA")),
        "png-palette": encode(palette, bits=2),
        "jpeg": encode(rgb, "JPEG", quality=95),
        "jpeg-progressive": encode(rgb, "JPEG", quality=95, progressive=True),
        "jpeg-cmyk": encode(rgb.convert("CMYK"), "JPEG", quality=95),
        "webp": encode(rgb, "WEBP", quality=95),
        "webp-lossless": encode(rgb, "WEBP", lossless=True),
        "tga": encode(rgb, "TGA"),
        "tga-runs-from-top": encode(rgb, "TGA", compression="tga_rle", orientation=1),
        "tga-palette": encode(palette, "TGA"),
        "tga-unused-alpha": encode(
            Image.merge("RGBA", [*rgb.split(), Image.new("L", rgb.size)]), "TGA"
        ),
        "bmp": encode(rgb, "BMP"),
        "bmp-palette": encode(palette, "BMP"),
    }


def pack(files, compression=zipfile.ZIP_DEFLATED):
    """`files` maps names, or ZipInfo objects, to bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name) if isinstance(name, str) else name
            archive.writestr(entry, data, compression)
    return file.getvalue()


FRONT = {"width": 64, "lighting": "unlit", "camera": {"yaw": 0, "pitch": 0}}


def render(api, model, sides=None, **changes):
    """The square from the front, unlit. `sides` maps the names of side files to bytes."""
    files = {f"side{k}": side for k, side in enumerate((sides or {}).items())}
    fields = client.dotted(client.merge(FRONT, changes))
    form = client.multipart(fields, {"mesh": ("model", model)} | files)
    return api.send("POST", "/v1/render", *form)


def shown(reply):
    """The RGBA in the middle of each quarter of the picture."""
    return reply.picture()[20::24, 20::24]


def assert_shows(reply, colors=QUARTERS, tolerance=3):
    assert np.abs(shown(reply)[..., :3] - np.array(colors)).max() <= tolerance
    assert "Facetd-Warning" not in reply.headers


def assert_plain(api, reply, warning):
    """The picture of a square without a material, and a warning that says why."""
    pictures.assert_alike(reply.picture(), render(api, (CORNERS + FACE).encode()).picture())
    assert warning in reply.headers["Facetd-Warning"]
