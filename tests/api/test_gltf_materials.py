"""glTF materials, on a square that faces the camera."""

import numpy as np
import pytest
from support import pictures
from support.gltf import Gltf

RED, GREEN, BLUE, WHITE = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]
QUARTERS = [[RED, GREEN], [BLUE, WHITE]]
UVS = np.array([[0, 0], [0, 1], [1, 1], [0, 0], [1, 1], [1, 0]])
SQUARE = np.column_stack([UVS[:, 0], -UVS[:, 1], np.zeros(6)])
UNLIT = {"KHR_materials_unlit": {}}
FRONT = {"width": 64, "camera": {"yaw": 0, "pitch": 0, "projection": "orthographic"}}


def square(file, attributes=None, **material):
    attributes = {"TEXCOORD_0": file.accessor(UVS)} | (attributes or {})
    return file.show(SQUARE, attributes, material=file.add("materials", **material)).glb()


def unlit(file, attributes=None, **pbr):
    return square(file, attributes, pbrMetallicRoughness=pbr, extensions=UNLIT)


def quarters(api, model, **changes):
    """The RGBA in the middle of each quarter."""
    return api.render_file(model, FRONT, **changes).picture()[18::28, 18::28]


def assert_colors(api, model, expected):
    np.testing.assert_allclose(quarters(api, model)[..., :3], expected, atol=2)


@pytest.mark.parametrize(
    ("transform", "wrap", "expected"),
    [
        ({}, 10497, QUARTERS),
        ({"offset": [0.5, 0]}, 10497, [[GREEN, RED], [WHITE, BLUE]]),
        ({"offset": [1, 0]}, 33071, [[GREEN, GREEN], [WHITE, WHITE]]),
        ({"offset": [1, 0]}, 33648, [[GREEN, RED], [WHITE, BLUE]]),
        ({"scale": [1, 0.5]}, 10497, [[RED, GREEN], [RED, GREEN]]),
        ({"rotation": np.pi / 2}, 10497, [[BLUE, RED], [WHITE, GREEN]]),
    ],
)
def test_transforms_and_wrapping(api, transform, wrap, expected):
    file = Gltf()
    info = file.texture(QUARTERS, wrapS=wrap) | {"extensions": {"KHR_texture_transform": transform}}
    assert_colors(api, unlit(file, baseColorTexture=info), expected)


def test_maps_that_share_an_image_wrap_it_each_their_own_way(api):
    file = Gltf()
    shifted = {"extensions": {"KHR_texture_transform": {"offset": [1, 0]}}}
    clamped = file.texture(QUARTERS, wrapS=33071) | shifted
    repeated = {"index": file.add("textures", source=0)}
    pbr = {"baseColorTexture": clamped}
    model = square(
        file, pbrMetallicRoughness=pbr, emissiveTexture=repeated, emissiveFactor=[1e-6] * 3
    )
    seen = quarters(api, model, lighting="unlit")[..., :3]
    np.testing.assert_allclose(seen, [[GREEN, GREEN], [WHITE, WHITE]], atol=2)


def test_emission_leaves_a_full_channel_full(api):
    pbr = {"baseColorFactor": [1, 1, 1, 1]}
    model = square(Gltf(), pbrMetallicRoughness=pbr, emissiveFactor=[1, 0, 0])
    np.testing.assert_allclose(quarters(api, model, lighting="unlit"), 255, atol=1)


def test_a_map_may_use_any_set_of_coordinates(api):
    file = Gltf()
    flipped = {"TEXCOORD_3": file.accessor((1 - UVS) * 255, "u1", normalized=True)}
    model = unlit(file, flipped, baseColorTexture=file.texture(QUARTERS) | {"texCoord": 3})
    assert_colors(api, model, [[WHITE, BLUE], [GREEN, RED]])


def test_vertex_colours_multiply_the_factor(api):
    file = Gltf()
    colors = {"COLOR_0": file.accessor([[65535, 32768, 0]] * 6, "u2", normalized=True)}
    # A linear 0.5 is 188 in sRGB.
    assert_colors(
        api, unlit(file, colors, baseColorFactor=[0.5, 1, 1, 1]), [[[188, 188, 0]] * 2] * 2
    )


def test_a_webp_image_is_read(api):
    file = Gltf(extensionsRequired=["EXT_texture_webp"])
    info = file.texture([[RED]])
    file.json["textures"][0]["extensions"] = {
        "EXT_texture_webp": {"source": file.image(QUARTERS, "WEBP")}
    }
    assert_colors(api, unlit(file, baseColorTexture=info), QUARTERS)


@pytest.mark.parametrize(
    ("material", "alpha"),
    [
        ({}, 255),
        ({"alphaMode": "BLEND"}, 102),
        ({"alphaMode": "MASK"}, 0),
        ({"alphaMode": "MASK", "alphaCutoff": 0.3}, 255),
    ],
)
def test_alpha_modes(api, material, alpha):
    pbr = {"baseColorFactor": [1, 1, 1, 0.4], "metallicFactor": 0}
    model = square(Gltf(), pbrMetallicRoughness=pbr, **material)
    np.testing.assert_allclose(quarters(api, model, lighting="unlit")[..., 3], alpha, atol=2)


def test_backs_show_unless_a_material_is_one_sided(api):
    models = square(Gltf()), square(Gltf(), doubleSided=True), Gltf().show(SQUARE).glb()
    alphas = [quarters(api, model, camera={"yaw": 180})[0, 0, 3] for model in models]
    assert alphas == [0, 255, 255]


def test_emission_is_factor_times_strength_times_map(api):
    file, black = Gltf(), {"baseColorFactor": [0, 0, 0, 1]}
    model = square(
        file,
        pbrMetallicRoughness=black,
        emissiveFactor=[0.125] * 3,
        emissiveTexture=file.texture(QUARTERS),
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    )
    found = quarters(api, model, lighting="unlit")[..., :3]
    plain = square(Gltf(), pbrMetallicRoughness=black, emissiveFactor=[0.5] * 3)
    level = quarters(api, plain, lighting="unlit")[0, 0, 0]
    assert level > 128
    np.testing.assert_allclose(found, np.array(QUARTERS) / 255 * level, atol=2)


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("metal", [False, True])
def test_specular_glossiness_looks_like_its_metallic_twin(api, metal, mapped):
    file, color = Gltf(), [0.9, 0.5, 0.1]
    old = {"diffuseFactor": [0, 0, 0, 1] if metal else [*color, 1]}
    old["specularFactor"] = color if metal else [0.04] * 3
    if mapped:
        old["specularGlossinessTexture"] = file.texture([[[*WHITE, 153]]])
    else:
        old["glossinessFactor"] = 0.6
    new = {"baseColorFactor": [*color, 1], "metallicFactor": int(metal), "roughnessFactor": 0.4}
    models = (
        square(file, extensions={"KHR_materials_pbrSpecularGlossiness": old}),
        square(Gltf(), pbrMetallicRoughness=new),
    )
    pictures.assert_alike(*(api.render_file(model, width=64).picture() for model in models))


def test_large_images_that_are_decoded_together_keep_their_places(api):
    file, noise = Gltf(), np.random.default_rng(1).integers(0, 256, (300, 300, 3))
    file.texture(noise)
    damaged = file.add("images", bufferView=file.view(b"\xff\xd8\xff" + bytes(99)))
    color = file.texture(np.kron(QUARTERS, np.ones((64, 64, 1), int)))
    model = square(
        file,
        pbrMetallicRoughness={"baseColorTexture": color},
        normalTexture={"index": file.add("textures", source=damaged)},
        occlusionTexture=file.texture(noise[::-1]),
    )
    reply = api.render_file(model, FRONT, lighting="unlit")
    assert f"image {damaged}" in reply.headers["Facetd-Warning"]
    np.testing.assert_allclose(reply.picture()[18::28, 18::28, :3], QUARTERS, atol=2)
