"""In the same light from every side, no material may look brighter than that light."""

import numpy as np
import pytest
from support import daemon, materials, pictures, radiance

RADIANCE = 0.5
ROUNDING = 0.025  # Two steps of 8 bits, as a share of RADIANCE.
ROUGHNESSES = [0, 0.25, 0.5, 0.75, 1]

SHEEN = {"sheenColorFactor": [1, 1, 1]}
FILM = {"iridescenceFactor": 1, "iridescenceIor": 1.8, "iridescenceThicknessMaximum": 350}
GLASS = {"transmission": {"transmissionFactor": 1}}
SOLID_GLASS = GLASS | {"volume": {"thicknessFactor": 2}}
# The metallic factor, and the KHR_materials extensions.
MATERIALS = {
    "smooth sheen": (0, {"sheen": SHEEN | {"sheenRoughnessFactor": 0.2}}),
    "rough sheen": (0, {"sheen": SHEEN | {"sheenRoughnessFactor": 1}}),
    "clearcoat": (0, {"clearcoat": {"clearcoatFactor": 1}}),
    "rough clearcoat": (1, {"clearcoat": {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.6}}),
    "iridescent paint": (0, {"iridescence": FILM}),
    "iridescent metal": (1, {"iridescence": FILM}),
    "anisotropy": (1, {"anisotropy": {"anisotropyStrength": 1}}),
    "no specular": (0, {"specular": {"specularFactor": 0}}),
    "strong specular": (0, {"specular": {"specularColorFactor": [30, 10, 1]}}),
    "high ior": (0, {"ior": {"ior": 2.4}}),
}
GLASSES = {"thin": GLASS, "solid": SOLID_GLASS, "diamond": SOLID_GLASS | {"ior": {"ior": 2.4}}}


@pytest.fixture(scope="module")
def furnace(tmp_path_factory):
    home = tmp_path_factory.mktemp("furnace")
    (home / "even.hdr").write_bytes(radiance.constant(RADIANCE))
    with daemon.Daemon(home, "--workers", "1", "--environments-dir", ".") as running:
        yield running.client


def ball_on(furnace, page, metallic, extensions):
    """For each roughness, the colour of each pixel of the ball."""
    request = {
        "mesh": furnace.store(materials.ball(metallic=metallic, **extensions)),
        "width": 64,
        "light": {"environment": "even"},
        "strict": True,
        "antialias": False,  # The tone curve cannot be undone on a mean of several colours.
    }
    ball = furnace.picture(request, mesh=furnace.store(materials.ball()))[..., 3] == 255
    sequence = {"frames": len(ROUGHNESSES), "animate": {"material.roughness": ROUGHNESSES}}
    frames = np.array(furnace.frames(request, background=page, sequence=sequence))
    return frames[:, ball, :3]


def albedos(furnace, metallic, extensions):
    return materials.light_of(ball_on(furnace, "black", metallic, extensions)) / RADIANCE


@pytest.mark.parametrize("metallic", [0, 0.5, 1])
def test_plain_white_neither_gains_nor_loses_at_any_roughness(furnace, metallic):
    shares = albedos(furnace, metallic, {})
    assert shares.max() < 1 + ROUNDING
    assert shares.min() > 0.9
    assert shares.mean(axis=(1, 2)).min() > 0.95


@pytest.mark.parametrize("name", MATERIALS)
def test_no_material_gains_energy(furnace, name):
    shares = albedos(furnace, *MATERIALS[name])
    assert shares.max() < 1 + ROUNDING
    # glTF's layers lose some light, but a black ball must not pass.
    assert shares.max(axis=2).mean(axis=1).min() > 0.7


@pytest.mark.parametrize("name", GLASSES)
def test_glass_reflects_and_transmits_no_more_than_arrives(furnace, name):
    reflected = materials.light_of(ball_on(furnace, "black", 0, GLASSES[name]))
    transmitted = pictures.linear(ball_on(furnace, "white", 0, GLASSES[name])) - reflected
    shares = reflected / RADIANCE + transmitted
    assert shares.min() > 0.9 and shares.max() < 1 + ROUNDING
    assert transmitted.max() > 0.7
