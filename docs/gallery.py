"""Redraws the pictures in docs/pictures with a running daemon: gallery.py http://127.0.0.1:8080"""

import io
import json
import sys
import urllib.request
from pathlib import Path

from PIL import Image

PICTURES = Path(__file__).with_name("pictures")
BANNER = [
    {"mesh": "demo:knot"},
    {"mesh": "demo:sphere", "effect": "crystals"},
    {"mesh": "demo:knot", "effect": "voxelize"},
]


def render(address: str, request: dict) -> bytes:
    with urllib.request.urlopen(f"{address}/v1/render", json.dumps(request).encode()) as reply:
        return reply.read()


def main(address: str) -> None:
    size = 320
    banner = Image.new("RGBA", (size * len(BANNER), size))
    for i, request in enumerate(BANNER):
        banner.paste(
            Image.open(io.BytesIO(render(address, request | {"width": size}))), (i * size, 0)
        )
    banner.save(PICTURES / "banner.webp", quality=88)


if __name__ == "__main__":
    main(*sys.argv[1:])
