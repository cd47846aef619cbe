"""Reference pictures of the looks. UPDATE_GOLDEN=1 rewrites them; look before you commit."""

import os
from pathlib import Path

import pytest
from support import pictures

LOOKS = {
    "studio": {"mesh": "demo:knot"},
    "creases": {"mesh": "demo:cube", "background": "fff"},
    "gold": {
        "mesh": "demo:torus",
        "background": "000",
        "material": {"color": "e8b860", "metallic": 1, "roughness": 0.2},
    },
    "glass": {"mesh": "demo:knot", "material": {"color": "3a7bd580"}},
    "crystals": {"mesh": "demo:sphere", "effect": "crystals"},
    "rotate": {"mesh": "demo:torus", "effect": "rotate", "time": 1},
    "voxelize": {"mesh": "demo:knot", "effect": "voxelize"},
    "wireframe": {"mesh": "demo:torus", "effect": "wireframe", "params": {"cell_size": 0.15}},
    "normals": {"mesh": "demo:torus", "effect": "normals"},
    "explode": {"mesh": "demo:knot", "effect": "explode"},
    "extrude": {"mesh": "demo:sphere", "effect": "extrude"},
    "fur": {"mesh": "demo:torus", "effect": "fur"},
    "slice": {"mesh": "demo:cube", "effect": "slice"},
}


@pytest.mark.parametrize("name", LOOKS)
def test_look(api, name):
    reply = api.render(LOOKS[name], width=160)
    reference = Path(__file__).with_name(f"{name}.png")
    if os.environ.get("UPDATE_GOLDEN"):
        reference.write_bytes(reply.ok().body)
    pictures.assert_alike(reply.picture(), pictures.decode(reference.read_bytes()))
