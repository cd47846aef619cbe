"""`cell_size`: pieces of one size and of the surface's colour, whatever the tessellation."""

import numpy as np
import pytest
from support import formats, pictures, shapes, textured
from support.gltf import Gltf

# Nothing has turned yet, so the output is the cells themselves.
CELLS = {"effect": "rotate", "params": {"phase": 0}}
SWEEPS = ["voxelize", "explode", "slice"]


@pytest.fixture(scope="module")
def squares(api):
    """One shape in 2 to 250 thousand triangles: names, and their numbers of triangles."""
    return {api.store(formats.binary_stl(shapes.square(n))): 2 * n * n for n in (1, 7, 50, 354)}


def test_the_number_of_crystals_does_not_follow_the_tessellation(api, squares):
    counts = [
        (len(api.triangles(mesh=mesh, effect="crystals")) - own) / 18
        for mesh, own in squares.items()
    ]
    assert min(counts) > 20 and max(counts) < 2.5 * min(counts)


def test_the_number_of_cubes_does_not_follow_the_tessellation(api, squares):
    # Halfway through so wide a band, the cubes are all that is left.
    request = {"effect": "voxelize", "params": {"band": 10}}
    counts = [len(api.triangles(request, mesh=mesh)) / 12 for mesh in squares]
    assert min(counts) > 100 and max(counts) < 2.5 * min(counts)


@pytest.mark.parametrize("size", [0.04, 0.1])
def test_slivers_give_well_shaped_cells(api, size):
    cylinder = shapes.cylinder(256)
    mesh = api.store(formats.binary_stl(cylinder))
    cells = api.triangles(CELLS, mesh=mesh, params={"cell_size": size})
    edges = np.linalg.norm(cells - np.roll(cells, 1, axis=1), axis=2)
    areas = shapes.area_vectors(cells)
    # 1 for an equilateral triangle, 0 for a line.
    quality = 4 * 3**0.5 * np.linalg.norm(areas, axis=1) / (edges**2).sum(axis=1)
    assert np.median(quality) > 0.8 and (quality < 0.4).mean() < 0.02
    assert np.median(edges) == pytest.approx(size * 3**0.5, rel=0.25)
    assert shapes.area(cells) == pytest.approx(shapes.area(cylinder), rel=0.05)
    assert ((areas * cells.mean(axis=1)).sum(axis=1) > 0).all()


@pytest.mark.parametrize("effect", ["rotate", "crystals", "voxelize", "explode", "fur"])
def test_a_rod_thinner_than_a_cell_gets_pieces_all_along(api, effect):
    rod = shapes.cylinder(12, radius=0.004)
    request = {"mesh": api.store(formats.obj(rod)), "effect": effect}
    params = {
        "crystals": {"clustering": 0, "density": 1},
        "voxelize": {"band": 10, "density": 1},
        "explode": {"stagger": 0, "distance": 0, "gravity": 0},
    }
    emitted = api.triangles(request, params=params.get(effect, {}))
    pieces = emitted[np.ptp(emitted[..., 1], axis=1) < 1]
    assert np.histogram(pieces[..., 1].mean(axis=1), 5, (-0.9, 0.9))[0].all()


def painted_quarters(paint):
    """A square with textured.QUARTERS on it, as a model and its side files."""
    if paint == "texture":
        image = textured.encode(textured.quarters())
        return textured.square(), {"square.mtl": textured.mtl("map_Kd q.png"), "q.png": image}
    file = Gltf()
    for row, column in np.ndindex(2, 2):
        quarter = shapes.square() + (2 * column - 1, 1 - 2 * row, 0)
        color = pictures.linear(textured.QUARTERS[row, column]).tolist()
        if paint == "vertices":
            file.show(quarter, {"COLOR_0": file.accessor([color] * 6)})
        else:
            finish = {"baseColorFactor": [*color, 1]}
            file.show(quarter, material=file.add("materials", pbrMetallicRoughness=finish))
    return file.glb(), {}


@pytest.mark.parametrize("paint", ["vertices", "texture", "material"])
@pytest.mark.parametrize(
    ("effect", "params"),
    [
        ("rotate", {"phase": 0}),
        ("explode", {"stagger": 0, "distance": 0, "gravity": 0, "spin": 0, "ember_color": "000"}),
        ("slice", {"progress": 1, "swing": 0, "shift": 0, "gap": 0, "edge_color": "000"}),
    ],
)
def test_pieces_take_the_colour_of_the_surface(api, paint, effect, params):
    request = {"effect": effect, "params": params, "antialias": False}
    picture = textured.render(api, *painted_quarters(paint), **request).picture()
    for row, column in np.ndindex(2, 2):
        patch = picture[14 + 24 * row :, 14 + 24 * column :][:12, :12]
        colors = pictures.opaque_colors(patch)
        assert len(colors) > 30
        assert np.abs(colors - textured.QUARTERS[row, column]).max() <= 3


@pytest.mark.parametrize("mesh", ["demo:cube", "demo:knot"])
@pytest.mark.parametrize("effect", [*SWEEPS, "crystals"])
def test_progress_0_is_the_plain_model(api, mesh, effect):
    request = {"mesh": mesh, "width": 64, "camera": {"fit": "model"}}
    start = api.picture(request, effect=effect, params={"progress": 0})
    pictures.assert_alike(start, api.picture(request), share=0)


@pytest.mark.parametrize("depth", [0.3, 0.61, 0.92])
@pytest.mark.parametrize(
    ("effect", "params"),
    [
        ("voxelize", {"density": 0}),
        ("slice", {"gap": 0, "swing": 0, "shift": 0}),
        ("slice", {"gap": 0, "swing": 0, "shift": 0, "cell_size": 0}),
    ],
)
def test_no_gap_opens_at_the_plane(api, squares, effect, params, depth):
    """In so wide a band pieces near the plane have hardly changed, so a hole there is a gap."""
    height, band = 2**0.5, 10
    params = params | {"band": band, "progress": depth / (height + band)}
    request = {"mesh": next(iter(squares)), "up": "y", "width": 400, "glow": 0}
    request["camera"] = {"yaw": 0, "pitch": 0, "fit": "model"}
    picture = api.picture(request, effect=effect, params=params)
    # The square covers pixels 20 to 380. Hairlines between shards fill no block of 3 by 3.
    first_row = round(20 + 360 * (depth - 0.08) / height)
    blocks = np.lib.stride_tricks.sliding_window_view(picture[first_row:378, 22:378, 3], (3, 3))
    assert blocks.mean(axis=(2, 3)).min() > 100


@pytest.mark.parametrize("effect", ["voxelize", "explode"])
def test_the_surface_ends_under_the_first_pieces(api, squares, effect):
    params = {"direction": [0, -1, 0], "progress": 0.3}
    emitted = api.triangles(mesh=next(iter(squares)), up="y", effect=effect, params=params)
    large = np.linalg.norm(shapes.area_vectors(emitted), axis=1) > 0.05
    surface, pieces = emitted[large], emitted[~large]
    assert pieces[..., 1].min() < surface[..., 1].max() < 0.9


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"cell_size": 0.01}, ["cells", "params.cell_size"]),
        ({"cell_size": 0.2, "density": 1}, ["triangles", "params.cell_size", "params.density"]),
    ],
)
def test_too_much_geometry_is_refused(start_daemon, params, words):
    api = start_daemon("--max-emitted", "5000").client
    request = {"mesh": "demo:cube", "effect": "crystals", "width": 32}
    for output in ("png", "glb"):
        reply = api.render(request, params=params, format=output)
        reply.refused(422, "limit_exceeded", "/params/cell_size", ["--max-emitted", *words])
    api.render(request, params={"cell_size": 0.2, "density": 0.1}).ok()


@pytest.mark.parametrize(
    "fields",
    [
        {"params": {"cell_size": 0.005}},
        {"sequence": {"animate": {"params.cell_size": [0.1, 0.005]}}},
    ],
)
def test_cells_below_the_smallest_size_are_refused(api, fields):
    reply = api.render(fields, mesh="demo:cube", effect="explode")
    reply.refused(422, "out_of_range", "/params/cell_size", mentions="0.01")
