"""Decodes and measures pictures. A picture is an integer array (height, width, 4) of sRGB RGBA."""

import io
import zipfile

import numpy as np
from PIL import Image, ImageDraw, ImageSequence


def pixels(image):
    return np.asarray(image.convert("RGBA")).astype(np.int16)


def decode(data):
    return pixels(Image.open(io.BytesIO(data)))


def animation(data):
    """The frames of an animated file."""
    return [pixels(frame) for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data)))]


def unzip_files(data):
    """A ZIP's files by name, in the archive's order."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unzip(data):
    """The same, as pictures."""
    return {name: decode(file) for name, file in unzip_files(data).items()}


def linear(color):
    """sRGB levels from 0 to 255 as linear light."""
    level = np.asarray(color) / 255
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def covered(picture):
    """Which pixels the model covers, on a transparent background."""
    return picture[..., 3] > 127


def opaque_colors(picture):
    return picture[picture[..., 3] == 255][:, :3]


def margins(picture):
    """The empty pixels at the left, right, top and bottom."""
    rows, columns = np.nonzero(picture[..., 3])
    assert rows.size, "the picture is empty"
    height, width = picture.shape[:2]
    return columns.min(), width - 1 - columns.max(), rows.min(), height - 1 - rows.max()


def extent(picture):
    """The width and height of what is drawn."""
    left, right, top, bottom = margins(picture)
    return np.array([picture.shape[1] - left - right, picture.shape[0] - top - bottom])


def over(picture, gray):
    """The RGB that a page of that gray level shows."""
    alpha = picture[..., 3:] / 255
    return picture[..., :3] * alpha + gray * (1 - alpha)


def changed(a, b, threshold=8):
    """Which pixels differ by more than `threshold`, on a black or a white page."""
    assert a.shape == b.shape
    gap = np.maximum(*(np.abs(over(a, gray) - over(b, gray)) for gray in (0, 255)))
    return gap.max(axis=2) > threshold


def assert_alike(a, b, share=0.003):
    """The same picture but for rounding, which may flip a few samples along edges."""
    assert a[..., 3].any(), "the picture is empty"
    assert changed(a, b).mean() <= share


def assert_differ(a, b):
    assert changed(a, b).mean() > 0.01


def silhouette(triangles, width, height, samples=4):
    """Which pixels flat triangles cover, drawn by Pillow. Corners are in pixels, Y down."""
    image = Image.new("L", (width * samples, height * samples))
    draw = ImageDraw.Draw(image)
    for corners in triangles * samples - 0.5:
        draw.polygon([tuple(corner) for corner in np.round(corners)], fill=255)
    return np.asarray(image.reduce(samples)) > 127


def overlap(a, b):
    """Of two masks: 1 when equal, 0 when apart."""
    return (a & b).sum() / (a | b).sum()
