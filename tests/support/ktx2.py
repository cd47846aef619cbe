"""Writes KTX2 files, and reads the samples that tools/write_ktx2_samples.mjs made."""

import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np

SAMPLES = {
    path.stem: path.read_bytes()
    for path in sorted(Path(__file__).with_name("ktx2_samples").glob("*.ktx2"))
}
ZSTD, ZLIB = 2, 3
UASTC = 166
R8, RG8, RGB8, BGR8, RGBA8, BGRA8 = 9, 16, 29, 30, 43, 50  # Values of VkFormat.


def compress(data, scheme):
    if scheme == ZSTD:
        return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout
    return zlib.compress(data) if scheme == ZLIB else data


def write(size, levels, vk_format=0, scheme=0, metadata=None, **fields):
    """`levels` are uncompressed, largest first. `fields` change the header or the descriptor."""
    shape = [fields.get("depth", 0), fields.get("layers", 0), fields.get("faces", 1)]
    model = fields.get("model", 1 if vk_format else UASTC)
    descriptor = struct.pack("<IIHH4B12x", 44, 0, 2, 40, model, 1, 2, fields.get("flags", 0))
    descriptor += struct.pack("<3xB12x", fields.get("channel", 0))
    pairs = [f"{key}\0{value}\0".encode() for key, value in sorted((metadata or {}).items())]
    pairs = b"".join(struct.pack("<I", len(p)) + p + bytes(-len(p) % 4) for p in pairs)
    start = 80 + 24 * len(levels)
    index, body = b"", descriptor + pairs
    for level in reversed(levels):
        packed = compress(level, scheme)
        body += bytes(-(start + len(body)) % 48)
        index = struct.pack("<3Q", start + len(body), len(packed), len(level)) + index
        body += packed
    header = struct.pack("<9I", vk_format, 1, *size, *shape, len(levels), scheme)
    header += struct.pack("<4I16x", start, len(descriptor), start + len(descriptor), len(pairs))
    return b"\xabKTX 20\xbb\r\n\x1a\n" + header + index + body


def plain(texels, vk_format, **options):
    texels = np.asarray(texels, np.uint8)
    return write(texels.shape[1::-1], [texels.tobytes()], vk_format, **options)


def solid_blocks(colors):
    """UASTC's mode 8: a block of one RGB or RGBA colour for each of `colors`."""
    colors = np.asarray(colors, np.uint8)
    rgba = (bytes(color).ljust(4, b"\xff") for color in colors.reshape(-1, colors.shape[-1]))
    return b"".join((0x17 | int.from_bytes(c, "little") << 5).to_bytes(16, "little") for c in rgba)


def uastc(colors, **options):
    """An image with four times as many texels a side as `colors` has."""
    return write([4 * n for n in np.shape(colors)[1::-1]], [solid_blocks(colors)], **options)
