"""A unit square seen from the front, to tell which colours a file gives its parts."""

import numpy as np
from PIL import Image

from support import client, textured

POINTS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
FACES = [(0, 1, 2, 3)]
REQUEST = {"width": 48, "up": "y", "camera": {"yaw": 0, "pitch": 0}}
RED, GREEN, BLUE = range(3)


def png(top, bottom):
    """A picture whose halves are each a primary colour."""
    rows = np.repeat(np.eye(3, dtype=np.uint8)[[top, bottom]] * 255, 8, axis=0)
    return textured.encode(Image.fromarray(np.repeat(rows[:, None], 16, axis=1)))


def render(api, model, side_files=None):
    files = {name: (name, data) for name, data in (side_files or {}).items()}
    form = client.multipart(client.dotted(REQUEST), {"mesh": ("model", model), **files})
    return api.send("POST", "/v1/render", *form)


def primaries(picture):
    """The strongest channel above the middle, and below it."""
    return [picture[row, 24, :3].argmax() for row in (16, 32)]
