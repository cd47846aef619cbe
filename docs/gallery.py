"""Redraws docs/pictures with a daemon of its own. Run it as `./dev gallery`.

The requests are read from the pages, so each picture is made by the command printed beside it.
"""

import io
import re
import tempfile
from pathlib import Path

from PIL import Image
from support.client import Client
from support.daemon import Daemon

DOCS = Path(__file__).parent
PICTURES = DOCS / "pictures"
BANNER = [
    {"mesh": "demo:knot"},
    {"mesh": "demo:sphere", "effect": "crystals"},
    {"mesh": "demo:knot", "effect": "voxelize"},
]
SPIKES = {"mesh": "demo:sphere", "effect": "spikes", "params": {"height": 0.3}}
COMMAND = re.compile(r"^curl localhost:8080/v1/render -o (\S+) -d '([^']+)'", re.MULTILINE)


def draw_banner(api: Client, size: int = 320) -> None:
    banner = Image.new("RGBA", (size * len(BANNER), size))
    for i, request in enumerate(BANNER):
        picture = api.render(request, width=size).ok().body
        banner.paste(Image.open(io.BytesIO(picture)), (i * size, 0))
    banner.save(PICTURES / "banner.webp", quality=88)


def draw_gallery(api: Client) -> None:
    gallery = (DOCS / "effects.md").read_text().partition("\n## Gallery")[2]
    for name, request in COMMAND.findall(gallery):
        (PICTURES / name).write_bytes(api.send("POST", "/v1/render", request).ok().body)


def main() -> None:
    guide = (DOCS / "writing-an-effect.md").read_text()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "spikes.glsl").write_text(re.search(r"```glsl\n(.*?)```", guide, re.DOTALL)[1])
        with Daemon(Path(folder), "--effects-dir", folder) as daemon:
            draw_banner(daemon.client)
            draw_gallery(daemon.client)
            spikes = daemon.client.render(SPIKES, width=256, format="webp")
            (PICTURES / "spikes.webp").write_bytes(spikes.ok().body)


if __name__ == "__main__":
    main()
