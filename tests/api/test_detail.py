"""`detail=auto` saves time, and must not show."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from support import formats, pictures, shapes
from support.gltf import Gltf

POLISHED = {"material": {"metallic": 1, "roughness": 0.08, "color": "ddd"}}


def welded(shape):
    points, corners = np.unique(shape.reshape(-1, 3).astype("f4"), axis=0, return_inverse=True)
    return points, corners.reshape(-1, 3) + 1


def lines(word, rows, form):
    return "".join(f"{word} {form.format(*row)}\n" for row in rows.tolist())


def coloured(shape):
    """Smooth gradients, and spots with sharp borders."""
    points, faces = welded(shape)
    spots = np.prod(np.sin(points * 7), axis=1, keepdims=True) > 0.2
    colors = np.where(spots, 0.05, 0.55 + 0.4 * np.sin(points * 2))
    text = lines("v", np.hstack([points, colors]), " ".join(["{:.6f}"] * 6))
    return (text + lines("f", faces, "{} {} {}")).encode()


def textured(shape):
    """A chequerboard, on coordinates that no flat triangle follows exactly."""
    points, faces = welded(shape)
    uv = points[:, :2] / 2 + 0.08 * np.sin(5 * points[:, 1:])
    model = "mtllib m.mtl\nusemtl m\n" + lines("v", points, "{:.6f} {:.6f} {:.6f}")
    model += lines("vt", uv, "{:.6f} {:.6f}") + lines("f", faces, "{0}/{0} {1}/{1} {2}/{2}")
    board = (np.indices((256, 256)) // 16).sum(axis=0) % 2 * 200 + 30
    image = io.BytesIO()
    Image.fromarray(board.astype("u1")).save(image, "png")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("m.obj", model)
        files.writestr("m.mtl", "newmtl m\nmap_Kd m.png\n")
        files.writestr("m.png", image.getvalue())
    return archive.getvalue()


def with_strays(shape, start):
    """A line and a point beside the shape."""
    ends = np.array([start, np.add(start, (0, 1, 0)), np.add(start, (0, -0.5, 0))])
    points, faces = welded(shape)
    text = lines("v", np.vstack([ends, points]), "{:.6f} {:.6f} {:.6f}")
    return (text + "l 1 2\np 3\n" + lines("f", faces + 3, "{} {} {}")).encode()


@pytest.fixture(scope="module")
def meshes(api):
    pebble = shapes.pebble(120_000)
    ring = shapes.torus(500, 80)
    hoop = ring - 0.85 * (ring - shapes.unit(ring * (1, 0, 1)))
    models = {
        "plain": formats.binary_stl(pebble),
        "hoop": formats.binary_stl(hoop),
        "coloured": coloured(pebble),
        "textured": textured(pebble),
        "dense": formats.binary_stl(shapes.pebble(300_000), normals=0),
        "faceted": Gltf().show(shapes.pebble(60_000)).glb(),
        "strays": with_strays(shapes.pebble(40_000), (1.5, 0, 0)),
        "far": with_strays(shapes.pebble(40_000), (90, 30, 20)),
    }
    return {kind: api.store(model) for kind, model in models.items()}


@pytest.mark.parametrize(
    "view", [{"width": 128}, {"width": 512}, {"camera": {"zoom": 1.6, "pitch": 5}}], ids=str
)
@pytest.mark.parametrize(
    ("kind", "look"),
    [
        *((kind, {}) for kind in ("plain", "hoop", "coloured", "textured", "faceted", "strays")),
        ("far", {}),
        ("plain", POLISHED),
        ("dense", POLISHED),
    ],
    ids=lambda value: value if isinstance(value, str) else "polished" if value else "matte",
)
def test_under_one_percent_of_covered_pixels_change(api, meshes, kind, look, view):
    auto, full = (
        api.picture(look | view, mesh=meshes[kind], detail=detail) for detail in ("auto", "full")
    )
    changed = (np.abs(auto - full).max(axis=2) > 24).sum()
    assert changed < 0.01 * (full[..., 3] > 0).sum()


def test_a_texture_keeps_the_rule_in_the_smallest_thumbnails(api, meshes):
    test_under_one_percent_of_covered_pixels_change(api, meshes, "textured", {}, {"width": 64})


@pytest.mark.parametrize(("gap", "fov"), [(0.2, 100), (0.5, 60)])
def test_an_eye_at_the_end_of_a_long_model_sees_its_detail(api, gap, fov):
    rod = shapes.pebble(80_000) * (1, 1, 12)
    camera = {"eye": [0.3, 0.2, float(rod[..., 2].max()) + gap], "fov": fov}
    request = {"mesh": api.store(formats.binary_stl(rod)), "up": "y", "camera": camera}
    auto, full = (api.picture(request, detail=d, width=256) for d in ("auto", "full"))
    changed = (np.abs(auto - full).max(axis=2) > 24).sum()
    assert changed < 0.005 * (full[..., 3] > 0).sum()


@pytest.mark.parametrize("kind", ["plain", "dense", "faceted", "strays", "far"])
def test_auto_does_leave_something_out(api, meshes, kind):
    auto, full = (api.picture(mesh=meshes[kind], detail=d, width=128) for d in ("auto", "full"))
    assert (auto != full).any()


def test_lines_and_points_stay_in_every_level(api, meshes):
    request = {"mesh": meshes["strays"], "width": 128, "camera": {"yaw": 0, "pitch": 0}}
    auto, full = (api.picture(request, detail=d) for d in ("auto", "full"))
    last = 128 - pictures.margins(full)[1]
    strip = np.s_[:, last - 3 :, 3]
    runs = np.diff(full[strip].any(axis=1).astype(int), prepend=0) == 1
    assert runs.sum() == 2
    assert (auto[strip] == full[strip]).all()


def test_exported_geometry_is_never_simplified(api, meshes):
    assert len(api.triangles(mesh=meshes["hoop"], width=16)) == 2 * 500 * 80
