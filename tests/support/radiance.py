"""Writes Radiance .hdr files from arrays (height, width, 3) of linear light."""

import itertools

import numpy as np

HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
ORIENTATIONS = [
    f"{first_sign}{first} {second_sign}{second}"
    for first, second in ("YX", "XY")
    for first_sign in "-+"
    for second_sign in "+-"
]


def directions(height):
    """Where each pixel looks: the centre toward +X, the top toward +Y, and further right is +Z."""
    down = (np.arange(height)[:, None] + 0.5) * np.pi / height
    around = (np.arange(2 * height) + 0.5) * np.pi / height - np.pi
    x, y, z = np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def rgbe(light):
    fraction, exponent = np.frexp(light.max(axis=-1, keepdims=True))
    mantissas = np.floor(light * 256 / 2.0**exponent)
    return np.dstack([mantissas, np.where(fraction > 0, exponent + 128, 0)]).astype(np.uint8)


def flat(line):
    return line.tobytes()


def run_length(line):
    out = bytearray([2, 2, len(line) >> 8, len(line) & 255])
    for component in line.T:
        for start in range(0, len(line), 127):
            span = component[start : start + 127]
            is_run = (span == span[0]).all()
            out += bytes([128 + len(span), span[0]] if is_run else [len(span), *span])
    return bytes(out)


def old_run_length(line):
    out = b""
    for pixel, same in itertools.groupby(map(bytes, line)):
        repeats = len(list(same)) - 1
        counts = repeats.to_bytes((repeats.bit_length() + 7) // 8, "little")
        out += pixel + b"".join(bytes([1, 1, 1, count]) for count in counts)
    return out


def file(light, encode=flat, header=HEADER, orientation="-Y +X", newline=b"\n"):
    pixels = rgbe(np.asarray(light, float))
    pixels = pixels[:: -1 if "+Y" in orientation else 1, :: -1 if "-X" in orientation else 1]
    first, second = orientation.split()
    lines = pixels.swapaxes(0, 1) if "X" in first else pixels
    size = f"{first} {lines.shape[0]} {second} {lines.shape[1]}\n".encode()
    return (header + size).replace(b"\n", newline) + b"".join(map(encode, lines))


def constant(color):
    return file(np.full((8, 16, 3), color))
