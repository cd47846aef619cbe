import json

from support.client import dotted
from support.daemon import ROOT

KEYS = {"camera.zoom": [1, 2], "background": ["#fff", "#0008"], "time": [0, 1e3]}
REQUESTS = [
    {"mesh": "demo:cube", "width": 16, "height": 4096, "up": "-z", "seed": 7, "strict": True},
    {"camera": {"yaw": 1, "pitch": 90, "roll": 3, "fit": "sphere", "fov": 170, "zoom": 0.1}},
    {"camera": {"eye": [0, 1, 2], "target": [0, 0, 0]}, "sequence": {"turns": 1, "frames": 3}},
    {"camera": {"projection": "orthographic"}, "format": "glb", "detail": "full"},
    {"material": {"color": [1, 0, 0], "roughness": 0.5}, "glow": 1, "shadow": 1, "quality": 9},
    {"sequence": {"frames": 9, "fps": 5, "animate": KEYS, "easing": "smooth", "loop": True}},
    {"sequence": {"frames": 9, "start": 2, "count": 3, "columns": 2}, "format": "sheet"},
    {
        "sequence": {
            "showcase": True,
            "animate": {"glow": [{"time": 0, "value": 1, "easing": "in"}]},
        }
    },
    {"effect": "crystals", "region": {"center": [0, 1, 0], "radius": 0.5, "invert": True}},
    {"effect": "explode", "sequence": {"animate": {"params.progress": [0, 1, 0]}}},
]


def seeds():
    effects = sorted(path.stem for path in (ROOT / "shaders/effects").glob("*.glsl"))
    for request in REQUESTS + [{"effect": name, "sequence": {"frames": 2}} for name in effects]:
        yield json.dumps(request).encode()
        yield "\n".join(f"{name}={text}" for name, text in dotted(request).items()).encode()
