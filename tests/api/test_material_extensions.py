"""The KHR_materials extensions and their maps, against the formulas of their specifications."""

import numpy as np
import pytest
from support import daemon, materials, pictures, radiance
from support.gltf import Gltf

FLAT = {"width": 32, "strict": True, "camera": {"yaw": 0, "pitch": 0, "projection": "orthographic"}}
BLACK = (0, 0, 0)
NO_SPECULAR = {"specularFactor": 0}


@pytest.fixture(scope="module")
def lit(tmp_path_factory):
    """With a light of 1 from every side, and one lamp at +Z."""
    home = tmp_path_factory.mktemp("lit")
    (home / "even.hdr").write_bytes(radiance.constant(1))
    lamp = radiance.directions(64)[..., 2:] > np.cos(np.radians(12))
    (home / "lamp.hdr").write_bytes(radiance.file(lamp * np.full(3, 8.0)))
    with daemon.Daemon(home, "--workers", "1", "--environments-dir", ".") as running:
        yield running.client


def reflectance(lit, degrees=0, exposure=2, **material):
    """The share of even light that a square sends back, at that angle from its normal."""
    fields = {"light": {"environment": "even"}, "camera": {"yaw": degrees}, "exposure": exposure}
    picture = lit.render_file(materials.square(**material), FLAT, **fields).picture()
    return materials.light_of(picture[16, 16, :3]) / exposure


def schlick(f0, degrees, f90=1):
    return f0 + (f90 - f0) * (1 - np.cos(np.radians(degrees))) ** 5


def near(expected, margin=0.004):
    return pytest.approx(np.broadcast_to(expected, 3), rel=0.04, abs=margin)


@pytest.mark.parametrize("degrees", [0, 70])
@pytest.mark.parametrize("ior", [1.2, 1.5, 2.4])
def test_the_index_of_refraction_sets_the_reflectance(lit, ior, degrees):
    expected = schlick(((ior - 1) / (ior + 1)) ** 2, degrees)
    assert reflectance(lit, degrees, color=BLACK, ior={"ior": ior}) == near(expected)


@pytest.mark.parametrize("degrees", [0, 70])
@pytest.mark.parametrize(("factor", "color"), [(0, (1, 1, 1)), (0.5, (1, 1, 1)), (1, (4, 2, 1))])
def test_specular_scales_the_reflection_and_tints_it_head_on(lit, factor, color, degrees):
    specular = {"specularFactor": factor, "specularColorFactor": color}
    expected = schlick(0.04 * factor * np.array(color), degrees, factor)
    assert reflectance(lit, degrees, color=BLACK, specular=specular) == near(expected)


def test_a_metal_ignores_specular_and_the_index_of_refraction(lit):
    metal = {"color": (0.3, 0.2, 0.1), "metallic": 1}
    assert reflectance(lit, **metal, specular=NO_SPECULAR, ior={"ior": 2.4}) == near(metal["color"])


@pytest.mark.parametrize("degrees", [0, 70])
@pytest.mark.parametrize("factor", [0.5, 1])
def test_a_clearcoat_reflects_white_and_dims_what_is_under_it(lit, factor, degrees):
    base, emission = np.array([0.2, 0, 0]), np.array([0, 0.2, 0])
    material = {"color": base.tolist(), "members": {"emissiveFactor": emission.tolist()}}
    material |= {"specular": NO_SPECULAR, "clearcoat": {"clearcoatFactor": factor}}
    coat = factor * schlick(0.04, degrees)
    assert reflectance(lit, degrees, **material) == near(coat + (1 - coat) * (base + emission))


def sheen_albedo(roughness, degrees):
    """The integral of the Charlie distribution and Ashikhmin's visibility over the sky."""
    alpha = roughness**2
    up, around = np.meshgrid((np.arange(200) + 0.5) / 200, np.linspace(0, np.pi, 200))
    view = np.array([np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees))])
    aside = np.sqrt(1 - up**2)
    half = np.dstack([aside * np.cos(around), aside * np.sin(around), up]) + view
    sine_squared = 1 - half[..., 2] ** 2 / (half**2).sum(axis=2)
    distribution = (2 + 1 / alpha) * sine_squared ** (0.5 / alpha) / (2 * np.pi)
    visibility = 1 / (4 * (up + view[2] - up * view[2]))
    return 2 * np.pi * (distribution * visibility * up).mean()


@pytest.mark.parametrize("degrees", [0, 70])
@pytest.mark.parametrize("roughness", [0.4, 0.9])
def test_sheen_adds_its_colour_toward_the_rim_and_dims_the_base(lit, roughness, degrees):
    base, color = np.array([0, 0.2, 0.4]), np.array([1, 0.5, 0])
    sheen = {"sheenColorFactor": color.tolist(), "sheenRoughnessFactor": roughness}
    found = reflectance(lit, degrees, 1, color=base.tolist(), specular=NO_SPECULAR, sheen=sheen)
    albedo = sheen_albedo(roughness, degrees)
    assert found == near(color * albedo + base * (1 - albedo), 0.03)


@pytest.mark.parametrize("nanometres", [0, 70, 140, 200])
def test_iridescence_is_the_interference_in_a_thin_film(lit, nanometres):
    film, base = 2.0, 1.5
    top, bottom = (1 - film) / (1 + film), (film - base) / (film + base)
    phase = np.exp(4j * np.pi * film * nanometres / np.array([612, 546, 452]))
    airy = np.abs((top + bottom * phase) / (1 + top * bottom * phase)) ** 2
    iridescence = {"iridescenceFactor": 1, "iridescenceIor": film}
    iridescence |= {"iridescenceThicknessMinimum": 0, "iridescenceThicknessMaximum": nanometres}
    assert reflectance(lit, color=BLACK, iridescence=iridescence) == near(airy, 0.02)


@pytest.mark.parametrize("degrees", [0, 45, 90])
def test_anisotropy_stretches_a_highlight_along_the_turned_tangent(lit, degrees):
    anisotropy = {"anisotropyStrength": 0.8, "anisotropyRotation": np.radians(degrees)}
    ball = materials.ball(metallic=1, roughness=0.3, anisotropy=anisotropy)
    picture = lit.render_file(ball, FLAT, width=64, light={"environment": "lamp"}).picture()
    rows, columns = np.nonzero(picture[..., 1] > picture[..., 1].max() / 2)
    spreads, axes = np.linalg.eigh(np.cov(columns, -rows))
    assert spreads[1] > 4 * spreads[0]
    assert abs(axes[:, 1] @ (np.cos(np.radians(degrees)), np.sin(np.radians(degrees)))) > 0.97


TEXEL = np.array([60, 110, 170, 30])
RED, GREEN, BLUE, ALPHA = (TEXEL / 255).tolist()
COLOR = pictures.linear(TEXEL[:3])
SHEEN = {"sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 1}
COAT = {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0}
FILM = {"iridescenceFactor": 1, "iridescenceIor": 2, "iridescenceThicknessMaximum": 400}
GRAIN = {"anisotropyStrength": 1, "anisotropyRotation": 0.5}
TINT = {"thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [0.1, 0.5, 0.9]}
# For each map: its extension, that one's factors, and the factors that stand for a map of TEXEL.
MAPS = {
    "specular": ("specular", {"specularColorFactor": [5, 5, 5]}, {"specularFactor": ALPHA}),
    "specularColor": (
        "specular",
        {"specularColorFactor": [5, 5, 5]},
        {"specularColorFactor": (5 * COLOR).tolist()},
    ),
    "sheenColor": ("sheen", SHEEN, {"sheenColorFactor": COLOR.tolist()}),
    "sheenRoughness": ("sheen", SHEEN, {"sheenRoughnessFactor": ALPHA}),
    "clearcoat": ("clearcoat", COAT, {"clearcoatFactor": RED}),
    "clearcoatRoughness": (
        "clearcoat",
        COAT | {"clearcoatRoughnessFactor": 1},
        {"clearcoatRoughnessFactor": GREEN},
    ),
    "iridescence": ("iridescence", FILM, {"iridescenceFactor": RED}),
    "iridescenceThickness": (
        "iridescence",
        FILM,
        {"iridescenceThicknessMaximum": 100 + 300 * GREEN},
    ),
    "anisotropy": (
        "anisotropy",
        GRAIN,
        {
            "anisotropyStrength": BLUE,
            "anisotropyRotation": 0.5 + np.arctan2(2 * GREEN - 1, 2 * RED - 1),
        },
    ),
    "transmission": ("transmission", {"transmissionFactor": 1}, {"transmissionFactor": RED}),
    "thickness": ("volume", TINT, {"thicknessFactor": GREEN}),
}


@pytest.mark.parametrize("name", MAPS)
def test_a_map_multiplies_its_factor_by_its_own_channel(api, name):
    extension, factors, equivalent = MAPS[name]

    def draw(changes):
        file = Gltf()
        extensions = {extension: factors | changes(file)}
        if extension == "volume":
            extensions["transmission"] = {"transmissionFactor": 1}
        material = materials.add(file, (0.2, 0.1, 0.1), roughness=0.3, **extensions)
        ball = materials.show_ball(file, material).glb()
        return api.render_file(ball, width=48, strict=True).picture()

    mapped = draw(lambda file: {f"{name}Texture": file.texture([[TEXEL]])})
    assert pictures.changed(mapped, draw(lambda _: equivalent), threshold=3).mean() < 0.005
    pictures.assert_differ(mapped, draw(lambda _: {}))


@pytest.mark.parametrize("layer", ["base", "coat"])
@pytest.mark.parametrize("tilt", [(0.4, 0), (0, 0.4)], ids=str)
def test_a_normal_map_moves_the_highlight_of_its_own_layer(lit, layer, tilt):
    """The lamp shows where the tilted normal faces it, so against the tilt."""
    file = Gltf()
    normal = np.array([*tilt, np.sqrt(1 - 0.4**2)])
    texture = file.texture([[np.round(127.5 * (normal + 1))]])
    material = materials.add(
        file,
        BLACK,
        members={"normalTexture": texture} if layer == "base" else {},
        specular={"specularColorFactor": [3, 0, 0]},
        clearcoat=COAT | ({"clearcoatNormalTexture": texture} if layer == "coat" else {}),
    )
    ball = materials.show_ball(file, material).glb()
    picture = lit.render_file(ball, FLAT, width=96, light={"environment": "lamp"}).picture()
    radius = pictures.extent(picture)[0] / 2
    red, green = picture[..., 0], picture[..., 1]
    for name, highlight in {"base": red - green > 100, "coat": green > 100}.items():
        rows, columns = np.nonzero(highlight)
        place = np.array([columns.mean() - 47.5, 47.5 - rows.mean()]) / radius
        assert place == pytest.approx(-np.array(tilt) * (name == layer), abs=0.04)
