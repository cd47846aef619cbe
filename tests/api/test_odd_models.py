"""Files of kinds that are easy to draw wrongly, from faults/ and field/ under TEST_MODELS."""

import os
from pathlib import Path

import numpy as np
import pytest
from support import pictures, stored

FOLDER = Path(os.environ.get("TEST_MODELS", ""))
__test__ = bool(os.environ.get("TEST_MODELS")) and (FOLDER / "faults").is_dir()
RED, BLUE = [255, 0, 0, 255], [0, 0, 255, 255]


def describe(api, folder):
    paths = sorted((FOLDER / folder).iterdir(), key=lambda path: path.suffix in (".mtl", ".png"))
    described = stored.upload(api, "odd", {p.name: p.read_bytes() for p in paths}).json()
    assert not described["warnings"]
    return described


def picture(api, name, **fields):
    mesh = describe(api, f"faults/{name}")["name"]
    return api.picture(mesh=mesh, width=64, lighting="unlit", **fields)


@pytest.mark.parametrize(
    ("name", "yaw", "left", "right"),
    [
        ("udim", 0, RED, BLUE),
        ("colour-stl", 0, RED, BLUE),
        ("blender-d0", 0, RED, RED),
        ("zbrush-mrgb", 0, RED, RED),
        ("dae-padded-colour", 0, RED, RED),
        ("two-sides-dae", 0, RED, RED),
        ("two-sides-dae", 180, BLUE, BLUE),
        ("fbx-factor", 0, [255, 0, 0, 102], [255, 0, 0, 102]),
        ("transmission-zero", 0, [255] * 4, [255] * 4),
    ],
)
def test_colours(api, name, yaw, left, right):
    shown = picture(api, name, camera={"yaw": yaw, "pitch": 0})[32, [14, 50]]
    np.testing.assert_allclose(shown, [left, right], atol=3)


@pytest.mark.parametrize("name", ["faces-away", "lying-plate", "far-splats"])
def test_the_default_view_is_well_filled(api, name):
    assert pictures.covered(picture(api, name)).mean() > 0.3


def test_a_hole_a_collider_and_a_sound(api):
    assert describe(api, "faults/dae-hole")["area"] == pytest.approx(1 - 0.4**2)
    assert describe(api, "faults/fbx-hidden")["bounds"] == {"min": [0, 0, 0], "max": [3, 2, 0.75]}
    sound = (FOLDER / "field/fbx/maya_audio_7500_binary.fbx").read_bytes()
    assert api.describe(sound)["triangles"] == 12
