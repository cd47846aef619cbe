"""Reference pictures of the looks. UPDATE_GOLDEN=1 rewrites them; look before you commit."""

import os
from pathlib import Path

import numpy as np
import pytest
from support import formats, materials, pictures, shapes
from support.gltf import Gltf


def textured_ball():
    """Tiles of rough paint and of polished metal, each with a bump, and thin lines that emit."""
    down, across = np.indices((128, 256))
    is_metal = ((down // 32 + across // 32) % 2)[..., None]
    slopes = 0.35 * np.sin(np.dstack([-across, down]) * np.pi / 16)
    normals = np.dstack([slopes, np.sqrt(1 - (slopes**2).sum(axis=2))])
    file = Gltf()

    def texture(texels):
        return {"index": file.add("textures", source=file.image(texels))}

    members = {"normalTexture": texture(127.5 * (normals + 1)), "emissiveFactor": [1, 1, 1]}
    members["emissiveTexture"] = texture((down % 32 == 16)[..., None] * (255, 60, 0))
    material = materials.add(file, metallic=1, roughness=1, members=members)
    file.json["materials"][material]["pbrMetallicRoughness"] |= {
        "baseColorTexture": texture(np.where(is_metal, (230, 230, 235), (30, 80, 170))),
        "metallicRoughnessTexture": texture(np.where(is_metal, (0, 60, 255), (0, 200, 0))),
    }
    return materials.show_ball(file, material).glb()


LOOKS = {
    "studio": {"mesh": "demo:knot"},
    "creases": {"mesh": "demo:cube", "background": "fff"},
    "gold": {
        "mesh": "demo:torus",
        "background": "000",
        "material": {"color": "e8b860", "metallic": 1, "roughness": 0.2},
    },
    "glass": {"mesh": "demo:knot", "material": {"color": "3a7bd580"}},
    "shadow": {"mesh": "demo:knot", "background": "fff", "shadow": 0.8},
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

STILL_LIFE = {"camera": {"eye": [3, 4, 9.5], "target": [0, -0.4, 0]}, "background": "000"}
STEPS = np.concatenate([shapes.box((4 - k, 0.5, 4 - k), (-k / 2, k / 2, -k / 2)) for k in range(4)])
FILES = {
    "textures": (textured_ball(), {}),
    "transmission": (materials.still_life(), STILL_LIFE),
    "occlusion": (formats.obj(STEPS), {"occlusion": 1}),
}


@pytest.mark.parametrize("name", [*LOOKS, *FILES])
def test_look(api, name):
    if name in FILES:
        reply = api.render_file(*FILES[name], width=160)
    else:
        reply = api.render(LOOKS[name], width=160)
    reference = Path(__file__).with_name(f"{name}.png")
    if os.environ.get("UPDATE_GOLDEN"):
        reference.write_bytes(reply.ok().body)
    pictures.assert_alike(reply.picture(), pictures.decode(reference.read_bytes()))
