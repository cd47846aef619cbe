"""Image files of every kind, as a texture on a square."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from support import textured
from support.textured import QUARTERS, assert_shows, encode, quarters

KINDS = textured.image_kinds()
GREYS = np.array([[20, 90], [160, 230]])


def render(api, image):
    sides = {"square.mtl": textured.mtl("map_Kd image.png"), "image.png": image}
    return textured.render(api, textured.square(), sides)


def png(width, height, depth=8, interlace=0, rows=b""):
    """An RGB file, for the kinds that Pillow does not write."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, interlace)
    chunks = [header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


@pytest.mark.parametrize("kind", KINDS)
def test_an_image_is_read_by_its_content(api, kind):
    assert_shows(render(api, KINDS[kind]), tolerance=5)


@pytest.mark.parametrize(
    ("kind", "mode"), [("PNG", "L"), ("PNG", "LA"), ("JPEG", "L"), ("TGA", "L"), ("BMP", "L")]
)
def test_a_grey_image(api, kind, mode):
    assert_shows(render(api, encode(quarters(colors=GREYS).convert(mode), kind)), GREYS[..., None])


def test_an_interlaced_png_of_sixteen_bits(api):
    texels = (np.asarray(quarters()).astype(int) * 257).astype(">u2")
    passes = [
        (0, 8, 0, 8),
        (0, 8, 4, 8),
        (4, 8, 0, 4),
        (0, 4, 2, 4),
        (2, 4, 0, 2),
        (0, 2, 1, 2),
        (1, 2, 0, 1),
    ]
    rows = [row for y, dy, x, dx in passes for row in texels[y::dy, x::dx]]
    assert_shows(render(api, png(64, 64, 16, 1, b"".join(b"\0" + row.tobytes() for row in rows))))


def test_a_gamma_chunk_changes_nothing(api):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100000))
    assert_shows(render(api, encode(quarters(), pnginfo=chunks)))


def test_a_bmp_stored_from_the_top(api):
    file = bytearray(KINDS["bmp"])
    struct.pack_into("<i", file, 22, -64)
    assert_shows(render(api, bytes(file)), QUARTERS[::-1])


def test_a_large_image_is_averaged_down(api):
    stripes = np.tile(np.array([100, 140], np.uint8), (4, 4096))
    assert_shows(render(api, encode(Image.fromarray(stripes))), 120)
    assert_shows(render(api, encode(Image.fromarray(stripes.T))), 120)
    assert_shows(render(api, encode(quarters(4501))))


@pytest.mark.parametrize(
    ("image", "named"),
    [
        pytest.param(b"\xabKTX 11\xbb\r\n\x1a\n" + bytes(80), "KTX 1", id="ktx1"),
        pytest.param(b"DDS " + bytes(124), "DDS", id="dds"),
        pytest.param(encode(quarters(), "TIFF"), "TIFF", id="tiff"),
        pytest.param(KINDS["png"][:-40], "cut-off PNG", id="png"),
        pytest.param(KINDS["jpeg"][:-40], "cut-off JPEG", id="jpeg"),
        pytest.param(KINDS["tga"][:2000], "whole", id="tga"),
        pytest.param(KINDS["tga-runs-from-top"][:-60], "whole", id="tga-runs"),
        pytest.param(KINDS["bmp"][:-40], "cut-off", id="bmp"),
        pytest.param(KINDS["bmp-palette"][:-40], "cut-off", id="bmp-palette"),
        pytest.param(b"<html>Not found</html>", "image.png", id="page"),
    ],
)
def test_an_unreadable_image_leaves_the_geometry_and_a_warning(api, image, named):
    textured.assert_plain(api, render(api, image), named)


def test_a_side_past_the_limit_is_refused_from_the_header(api):
    render(api, png(16385, 16385)).refused(422, "limit_exceeded", mentions="--max-texture-side")


def test_textures_share_a_limit_and_equal_ones_count_once(start_daemon):
    api = start_daemon("--max-unpacked-mb", "1").client
    library = textured.mtl("map_Kd a.png", "norm b.png")
    sides = {"square.mtl": library, "a.png": encode(quarters(512))}
    assert_shows(textured.render(api, textured.square(), sides | {"b.png": sides["a.png"]}))
    reply = textured.render(api, textured.square(), sides | {"b.png": KINDS["png"]})
    reply.refused(422, "limit_exceeded", mentions="--max-unpacked-mb")
