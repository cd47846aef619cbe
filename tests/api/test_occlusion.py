"""What ambient occlusion and the key light's shadow darken on the model, and what they leave."""

import io

import numpy as np
import pytest
from support import formats, materials, pictures, shapes
from support.gltf import Gltf

ABOVE = {"width": 128, "camera": {"yaw": 0, "pitch": 90, "projection": "orthographic"}}


def tray(width=1.0, depth=0.5):
    """A slab of side 4, with a square pocket in the middle of its top."""
    rim, middle = 2 - width / 2, 1 + width / 4
    walls = [
        shapes.box(size, centre)
        for side in (-middle, middle)
        for size, centre in [((rim, depth, 4), (side, 0, 0)), ((width, depth, rim), (0, 0, side))]
    ]
    return np.concatenate([*walls, shapes.box((4, 0.1, 4), (0, -depth / 2 - 0.05, 0))])


def in_material(shape, **material):
    file = Gltf()
    return file.show(shape, material=materials.add(file, **material)).glb()


def with_and_without(api, model, request=ABOVE):
    return (api.render_file(model, request, occlusion=value).picture() for value in (1, 0))


def floor_share(api, model, **fields):
    """The share of its light that the middle of the pocket keeps."""
    shaded, plain = (
        materials.light_of(api.render_file(model, ABOVE, **f).picture()[60:68, 60:68, :3]).mean()
        for f in (fields, {"occlusion": 0})
    )
    return shaded / plain


def test_a_pocket_is_darker_when_it_is_deeper_and_with_more_occlusion(api):
    shallow, deep = (formats.obj(tray(0.5, depth)) for depth in (0.04, 0.3))
    assert floor_share(api, deep, occlusion=1) < floor_share(api, deep) < 0.85
    assert floor_share(api, deep) < floor_share(api, shallow) - 0.05


def test_the_surface_around_a_pocket_stays_as_it_is(api):
    shaded, plain = with_and_without(api, formats.obj(tray()))
    changed = pictures.changed(shaded, plain, threshold=1)
    half = pictures.extent(plain)[0] // 8 + 5
    assert changed[64 - half : 64 + half, 64 - half : 64 + half].sum() == changed.sum() > 0


@pytest.mark.parametrize(
    "material",
    [
        {"color": (0, 0, 0), "specular": {"specularFactor": 0}}
        | {"members": {"emissiveFactor": [0.6, 0.3, 0.1]}},
        {"color": (0.6, 0.3, 0.1), "unlit": {}},
        {"color": (0.6, 0.8, 1), "transmission": {"transmissionFactor": 1}},
    ],
    ids=["emission", "unlit", "glass"],
)
def test_occlusion_leaves_alone(api, material):
    shaded, plain = with_and_without(api, in_material(tray(), **material), {"width": 96})
    assert plain[..., :3].max() > 100
    assert np.array_equal(shaded, plain)


def test_glass_casts_no_occlusion(api):
    file = Gltf()
    materials.show_square(file, materials.add(file, (0.5,) * 3, roughness=1), (0, 0, -1), (4, 4))
    materials.show_ball(file, materials.add(file, transmission={"transmissionFactor": 1}))
    assert np.array_equal(*with_and_without(api, file.glb(), {"width": 96}))


def test_highlights_in_a_hollow_stay_bright(api):
    file = Gltf()
    black = materials.add(file, (0, 0, 0), roughness=0.2)
    materials.show_ball(file, black)
    matte = materials.add(file, (0.2,) * 3, roughness=1)
    for centre in [(-1.6, 0, 1.2), (0, 1.6, 1.2), (1.6, 0, 1.2), (0, -1.6, 1.2)]:
        materials.show_ball(file, matte, centre)
    front = ABOVE | {"camera": ABOVE["camera"] | {"pitch": 0}}
    shaded, plain = (p[48:80, 48:80, 1] for p in with_and_without(api, file.glb(), front))
    assert (plain > 170).sum() > 4 and (plain - shaded).max() > 8
    assert (plain - shaded)[plain > 170].max() <= 3


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
@pytest.mark.parametrize("width", [128, 1100], ids=["whole", "in bands"])
@pytest.mark.parametrize(
    "model",
    [materials.ball(color=(0.5,) * 3, roughness=1), formats.obj(shapes.cylinder(24))],
    ids=["ball", "cylinder"],
)
def test_a_smooth_convex_surface_is_not_darkened(api, model, width, projection):
    request = {"width": width, "camera": {"projection": projection}}
    assert not pictures.changed(*with_and_without(api, model, request), threshold=2).any()


def shadow_of_tile(api, height, **fields):
    """On a floor of side 6: the area of the shadow of a unit tile, and its place from above."""
    model = np.concatenate([shapes.box((6, 0.01, 6)), shapes.box((1, 0.01, 1), (0, height, 0))])
    camera = ABOVE["camera"] | {"zoom": 1.5, "fit": "model"}
    request = ABOVE | {"camera": camera, "occlusion": 0, "mesh": api.store(formats.obj(model))}
    plain, shaded = (api.picture(request, shadow=value, **fields)[..., 1] for value in (1e-6, 1))
    unit = pictures.extent(api.picture(request, camera={"zoom": 0.5}, shadow=1e-6))[0] / 2
    assert (shaded <= plain + 1).all() and (plain - shaded).max() > 30
    rows, columns = np.nonzero(plain - shaded > (plain - shaded).max() / 2)
    return len(rows) / unit**2, np.array([columns.mean() - 63.5, rows.mean() - 63.5]) / unit


def test_the_key_light_casts_a_parallel_shadow_from_the_upper_left(api):
    (low_area, low), (high_area, high) = (shadow_of_tile(api, height) for height in (1, 1.3))
    assert (low_area, high_area) == pytest.approx((1, 1), abs=0.15)
    assert (low > 0.3).all() and high == pytest.approx(1.3 * low, abs=0.06)


@pytest.mark.parametrize("mesh", ["demo:sphere", "demo:cube"])
def test_a_convex_shape_casts_no_shadow_on_itself(api, mesh):
    plain, shaded = (api.picture(mesh=mesh, width=128, shadow=value) for value in (1e-6, 1))
    assert np.abs(shaded - plain)[plain[..., 3] == 255].max() <= 8


@pytest.mark.parametrize(
    ("fields", "levels"),
    [({}, 15), ({"shadow": 1}, 15), ({"material": {"color": "fff"}}, 8)],
    ids=str,
)
def test_the_three_sides_of_a_box_have_three_clear_values(api, fields, levels):
    request = {"mesh": "demo:cube", "width": 64} | fields
    files = pictures.unzip_files(api.render(request, format="zip", channels="normal").ok().body)
    (normals,) = (np.load(io.BytesIO(data)) for name, data in files.items() if ".npy" in name)
    picture = api.picture(request)
    sides = [np.abs(normals[..., axis]) > 0.99 for axis in range(3)]
    values = sorted(np.median(picture[side, 1]) for side in sides)
    assert np.diff(values).min() >= levels
