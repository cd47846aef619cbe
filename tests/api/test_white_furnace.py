"""In the same light from every side, no material may look brighter than that light."""

import numpy as np
import pytest
from support import daemon, pictures, radiance
from support.gltf import Gltf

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


def white_ball(metallic, extensions, rows=24):
    down, around = np.meshgrid(
        np.linspace(0, np.pi, rows + 1), np.linspace(0, 2 * np.pi, 2 * rows + 1), indexing="ij"
    )
    points = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)])
    tangents = np.stack([np.cos(around), 0 * around, -np.sin(around), 1 + 0 * around])
    at = np.arange(down.size).reshape(down.shape)
    quads = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], axis=-1)

    named = {f"KHR_materials_{name}": members for name, members in extensions.items()}
    file = Gltf(extensionsUsed=list(named)) if named else Gltf()
    positions = file.accessor(points.reshape(3, -1).T)
    return file.show(
        positions,
        {"NORMAL": positions, "TANGENT": file.accessor(tangents.reshape(4, -1).T)},
        indices=file.accessor(quads[..., [0, 1, 2, 0, 2, 3]].ravel(), "u2"),
        material=file.add(
            "materials", pbrMetallicRoughness={"metallicFactor": metallic}, extensions=named
        ),
    ).glb()


def light_of(shown):
    """Undoes the toe of the Khronos PBR Neutral curve, which is all that it does below 0.8."""
    least = shown.min(axis=-1, keepdims=True)
    return shown + np.where(least < 0.04, np.sqrt(least / 6.25) - least, 0.04)


def ball_on(furnace, page, metallic, extensions):
    """For each roughness, the linear colour of each pixel of the ball."""
    request = {
        "mesh": furnace.store(white_ball(metallic, extensions)),
        "width": 64,
        "light": {"environment": "even"},
        "strict": True,
    }
    ball = furnace.picture(request, mesh=furnace.store(white_ball(1, {})))[..., 3] == 255
    sequence = {"frames": len(ROUGHNESSES), "animate": {"material.roughness": ROUGHNESSES}}
    frames = np.array(furnace.frames(request, background=page, sequence=sequence))
    return pictures.linear(frames[:, ball, :3])


def albedos(furnace, metallic, extensions):
    return light_of(ball_on(furnace, "black", metallic, extensions)) / RADIANCE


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
    reflected = light_of(ball_on(furnace, "black", 0, GLASSES[name]))
    transmitted = ball_on(furnace, "white", 0, GLASSES[name]) - reflected
    shares = reflected / RADIANCE + transmitted
    assert 0.9 < shares.min() and shares.max() < 1 + ROUNDING
    assert transmitted.max() > 0.7
