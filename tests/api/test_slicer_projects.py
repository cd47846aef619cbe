"""Slicer projects: plates, filaments, painting, negative volumes, and sliced print jobs."""

import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import formats, pictures, shapes, textured
from support.threemf import ROOT, item, model, package, plate, project, shift, solid

SLICERS = ["bambu", "prusa2", "prusa3"]
COLORS = ["#FF0000", "#0000FF", "#00FF00", "#FFFF00"]
RGB = {1: (255, 0, 0), 2: (0, 0, 255), 3: (0, 255, 0), 4: (255, 255, 0)}
BOX = shapes.box()


def pack(parts):
    return package(parts[ROOT], parts)


def colors_at(api, data, points):
    """The colours of the model at points of x and z, from 0 to 4, as seen from the front."""
    # The picture is 4 high when the eye is this far from the target.
    away = 2 / np.tan(np.radians(15))
    camera = {"eye": [2, -away, 2], "target": [2, 0, 2], "projection": "orthographic"}
    picture = api.picture(mesh=api.store(data), width=128, lighting="unlit", camera=camera)
    return np.array([picture[int(128 - 32 * z), int(32 * x), :3] for x, z in points])


def assert_filaments(api, data, filaments):
    shown = colors_at(api, data, filaments)
    assert np.abs(shown - [RGB[number] for number in filaments.values()]).max() <= 2


def plated(*plates, extra=""):
    """Object 1 is placed twice, and object 2, which is open, once."""
    objects = solid(1, BOX, 'name="box"') + solid(2, BOX[:5], 'name="scrap"')
    build = item(1) + item(2, shift(300)) + item(1, shift(600)) + extra
    config = f"<config>{''.join(plates)}</config>"
    return package(model(objects, build), {"Metadata/model_settings.config": config})


def centres(api, name, **fields):
    """Where the triangles are, to the nearest hundred along x."""
    return set(np.round(api.triangles(mesh=name, **fields)[:, 0, 0], -2).tolist())


def test_plates_are_chosen_by_number_and_the_first_is_the_default(api):
    described = api.describe(plated(plate(1, (1, 1)), plate(2, (1, 0), (2, 0)), plate(3)))
    name = described["name"]
    assert (described["plates"], described["triangles"], len(described["parts"])) == (3, 12, 3)
    assert described["bounds"] == {"min": [599.5, -0.5, -0.5], "max": [600.5, 0.5, 0.5]}
    assert described["volume"] == pytest.approx(1, rel=1e-3)
    assert centres(api, name) == centres(api, name, plate=1) == {600}
    assert centres(api, name, plate=2) == {0, 300}
    assert centres(api, name, plate=0) == {0, 300, 600}
    assert centres(api, name, part="scrap") == {300}
    alone = api.store(formats.binary_stl(BOX))
    pictures.assert_alike(*(api.picture(mesh=mesh, width=64) for mesh in (name, alone)))
    api.render(mesh=name, plate=3).refused(422, "model_empty", "/plate")
    api.render(mesh=name, plate=4).refused(422, pointer="/plate", mentions=["1 to 3"])
    api.render(mesh=alone, plate=2).refused(422, pointer="/plate", mentions=["no slicer project"])


def test_what_is_off_the_plates_or_not_printed_shows_only_with_all(api):
    parked = item(1, shift(900)).replace("/>", ' printable="0"/>')
    name = api.store(plated(plate(1, (1, 0), (1, 2)), extra=parked))
    assert centres(api, name) == {0}
    assert centres(api, name, plate=0) == {0, 300, 600, 900}


def test_an_empty_first_plate_gives_way_to_the_next(api):
    described = api.describe(plated(plate(1), plate(2, (2, 0)), plate(3, (1, 0))))
    assert centres(api, described["name"]) == {300}
    assert "plate 2" in described["warnings"][0]


@pytest.mark.parametrize("slicer", ["prusa2", "prusa3"])
def test_prusa_items_are_on_the_bed_where_they_stand(api, slicer):
    parts = project(slicer, [{"shape": BOX}])
    parts[ROOT] = parts[ROOT].replace(item(1), item(1, shift(400, 9)) + item(1, shift(200, 9)))
    name = api.store(pack(parts))
    assert (centres(api, name), centres(api, name, plate=2)) == ({200}, {400})


@pytest.mark.parametrize("slicer", SLICERS)
def test_a_volume_has_its_filament_or_else_its_objects(api, slicer):
    volumes = [
        {"shape": shapes.box(centre=(k + 0.5, 0, 2)) * (1, 1 + k, 1), "extruder": extruder}
        for k, extruder in enumerate([0, 1, 3, 9])
    ]
    data = pack(project(slicer, volumes, COLORS, extruder=2))
    assert_filaments(api, data, {(0.5, 2): 2, (1.5, 2): 1, (2.5, 2): 3, (3.5, 2): 1})
    assert sorted(api.describe(data)["materials"]) == ["Filament 1", "Filament 2", "Filament 3"]


@pytest.mark.parametrize("slicer", SLICERS)
@pytest.mark.parametrize(("extruder", "warns"), [(0, False), (2, False), (3, True)])
def test_a_modifier_in_another_filament_gives_a_warning(api, slicer, extruder, warns):
    volumes = [{"shape": BOX}, {"shape": BOX + 0.5, "modifier": True, "extruder": extruder}]
    described = api.describe(pack(project(slicer, volumes, COLORS, extruder=2)))
    assert described["triangles"] == 12
    assert ["modifier" in text for text in described["warnings"]] == [True] * warns


RANGE = '<objects><object><range><option opt_key="extruder">{}</option></range></object></objects>'
LAYER = (
    '<custom_gcodes_per_layer><plate><layer top_z="1" type="{}"/></plate></custom_gcodes_per_layer>'
)
CODE = '<custom_gcodes_per_print_z><code print_z="1" type="{}"/></custom_gcodes_per_print_z>'


@pytest.mark.parametrize(
    ("slicer", "name", "text", "harmless", "change"),
    [
        ("bambu", "custom_gcode_per_layer", LAYER, 1, 2),
        ("bambu", "layer_config_ranges", RANGE, 0, 2),
        ("prusa2", "Prusa_Slicer_custom_gcode_per_print_z", CODE, 1, 0),
        ("prusa2", "Prusa_Slicer_layer_config_ranges", RANGE, 0, 3),
    ],
)
def test_a_change_of_filament_by_height_gives_a_warning(api, slicer, name, text, harmless, change):
    def warnings(number):
        parts = project(slicer, [{"shape": BOX}], COLORS)
        return api.describe(pack(parts | {f"Metadata/{name}.xml": text.format(number)}))["warnings"]

    assert warnings(harmless) == []
    assert "by height" in warnings(change)[0]


def test_prusa_3_keeps_changes_by_height_with_its_beds(api):
    parts = project("prusa3", [{"shape": BOX}], COLORS)
    name = "Metadata/PrusaSlicer3_project.json"
    codes = '"custom_gcode": {"gcodes": [{"gcode": {"type": 0, "print_z": 1}}]}, "position_x"'
    parts[name] = parts[name].replace('"position_x"', codes, 1)
    assert "by height" in api.describe(pack(parts))["warnings"][0]


def test_filaments_with_no_colours_still_differ(api):
    volumes = [{"shape": shapes.box(centre=(k + 0.5, 0, 2)), "extruder": k + 1} for k in range(4)]
    shown = colors_at(api, pack(project("bambu", volumes)), [(k + 0.5, 2) for k in range(4)])
    assert all(np.abs(shown[i] - shown[k]).max() > 40 for i in range(4) for k in range(i))


# The triangle has the corners a (0, 0), b (4, 0) and c (0, 4). In the text, pieces are in their own
# order, with their parent after them: 4, 8, 0C and 1C are the filaments 1 to 4.
TRIANGLE = np.array([[(0, 0, 0), (4, 0, 0), (0, 0, 4)]], float)
PAINTINGS = {
    "8": {(1, 1): 2},
    "0C1C1": {(2, 1): 3, (1, 2): 4},
    "0C1C5": {(0.5, 3): 3, (1, 0.5): 4},
    "80C1C2": {(0.5, 0.5): 2, (2, 0.5): 3, (1, 2.5): 4},
    "80C1CA": {(0.5, 3): 2, (0.5, 1.5): 3, (2, 0.5): 4},
    "080C1C3": {(0.5, 0.5): 1, (3, 0.5): 2, (0.5, 3): 3, (1.5, 1.5): 4},
    "80C14443": {(1, 0.3): 2, (0.3, 1): 3, (3, 0.5): 1},
}


@pytest.mark.parametrize(
    ("slicer", "code"),
    [*(("bambu", code) for code in PAINTINGS), *((s, "080C1C3") for s in SLICERS[1:])],
)
def test_a_painted_triangle_is_subdivided(api, slicer, code):
    data = pack(project(slicer, [{"shape": TRIANGLE, "painting": [code]}], COLORS))
    assert_filaments(api, data, PAINTINGS[code])


@pytest.mark.parametrize(("slicer", "code"), [("bambu", "2FC"), ("prusa2", "03EC")])
def test_the_twentieth_filament(api, slicer, code):
    colors = ["#FF0000"] * 19 + ["#00FF00"]
    data = pack(project(slicer, [{"shape": TRIANGLE, "painting": [code]}], colors))
    assert_filaments(api, data, {(1, 1): 3})


def random_painting(random, depth):
    if depth == 0 or random.random() < 0.25:
        return str(random.choice(["0", "4", "8", "0C"]))
    sides = random.integers(1, 4)
    pieces = "".join(random_painting(random, depth - 1) for _ in range(sides + 1))
    return f"{pieces}{sides + 4 * random.integers(3) * (sides < 3):X}"


def test_painting_leaves_a_solid_closed(api):
    random = np.random.default_rng(1)
    painting = [random_painting(random, 4) for _ in range(9)]
    described = api.describe(pack(project("bambu", [{"shape": BOX, "painting": painting}], COLORS)))
    assert described["triangles"] > 200
    assert (described["area"], described["volume"]) == pytest.approx((6, 1))


@pytest.mark.parametrize("code", ["3", "xyz", "4" * 70 + "41" * 70])
def test_damaged_painting_gives_a_warning(api, code):
    described = api.describe(pack(project("bambu", [{"shape": BOX, "painting": [code]}])))
    assert (described["triangles"], "painting" in described["warnings"][0]) == (12, True)


def test_painting_and_cutting_are_limited(start_daemon):
    api, code = start_daemon("--max-triangles", "1000").client, "4"
    for _ in range(5):
        code = 4 * code + "3"
    for slicer in SLICERS:
        data = pack(project(slicer, [{"shape": BOX, "painting": [code]}]))
        api.render_file(data).refused(422, "limit_exceeded", mentions=["--max-triangles"])

    stone = shapes.pebble(440)
    volumes = [{"shape": stone}, {"shape": stone + 0.01, "negative": True}]
    uncut = api.describe(pack(project("bambu", volumes)))
    assert (uncut["triangles"], uncut["volume"]) == (len(stone), None)
    assert "negative volumes" in uncut["warnings"][0]


SLAB = shapes.box((4, 4, 2))
CUTS = {
    "through": ([shapes.box((1, 1, 5))], 2),
    "flush with both faces": ([shapes.box((1, 1, 2), (1, 0.5, 0))], 2),
    "a pocket": ([shapes.box((1, 2, 1), (0, 0, 0.5))], 2),
    "a corner": ([shapes.box((2, 2, 2), (2, 2, 1))], 1),
    "a cavity": ([BOX], 1),
    "touching": ([shapes.box(centre=(0, 0, 1.5))], 0),
    "wound inward": ([shapes.box((1, 1, 5))[:, ::-1]], 2),
    "two that overlap": ([shapes.box((2, 1, 5)), shapes.box((1, 2, 5), (0.5, 0, 0))], 6),
    "the same twice": ([shapes.box((1, 1, 5))] * 2, 2),
}


@pytest.mark.parametrize(
    ("slicer", "name"),
    [*(("bambu", name) for name in CUTS), *((s, "through") for s in SLICERS[1:])],
)
def test_a_negative_volume_is_cut_out(api, slicer, name):
    holes, removed = CUTS[name]
    volumes = [{"shape": SLAB}, *({"shape": hole, "negative": True} for hole in holes)]
    described = api.describe(pack(project(slicer, volumes)))
    assert (described["volume"], described["warnings"]) == (pytest.approx(32 - removed), [])
    assert described["bounds"] == {"min": [-2, -2, -1], "max": [2, 2, 1]}
    assert shapes.volume(api.triangles(mesh=described["name"])) == pytest.approx(32 - removed)


@pytest.mark.parametrize("seed", range(4))
def test_the_two_sides_of_a_cut_add_up_to_the_whole(api, seed):
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    stone, volume = shapes.pebble(800), 0
    for side in (-1, 1):
        half = shapes.box((8, 8, 8), (0.1 + 4 * side, 0, 0)) @ turn
        data = pack(project("bambu", [{"shape": stone}, {"shape": half, "negative": True}]))
        volume += api.describe(data)["volume"]
    assert volume == pytest.approx(shapes.volume(stone), rel=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_rounding_leaves_no_film_over_a_flush_hole(api, seed):
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    slab, hole = ((s @ turn).astype(np.float32) for s in (SLAB, shapes.box((1, 1, 2))))
    data = pack(project("prusa2", [{"shape": slab}, {"shape": hole, "negative": True}]))
    described = api.describe(data)
    assert (described["area"], described["volume"]) == pytest.approx((64 - 2 + 8, 30), rel=1e-5)


def test_a_cut_keeps_painting_and_its_walls_have_the_volumes_filament(api):
    slab = shapes.box((4, 2, 4), (2, 0, 2))
    volumes = [
        {"shape": slab, "extruder": 2, "painting": ["0C"] * 12},
        {"shape": shapes.box((1, 2, 1), (2, -1, 2)), "negative": True, "extruder": 4},
    ]
    assert_filaments(api, pack(project("prusa2", volumes, COLORS)), {(2, 2): 2, (0.5, 0.7): 3})


def test_colours_blend_as_srgb(api):
    group = (
        '<m:colorgroup id="9"><m:color color="#000000"/><m:color color="#FFFFFF"/></m:colorgroup>'
    )
    data = package(model(group + solid(1, TRIANGLE, "", ['pid="9" p1="0" p2="1" p3="0"'])))
    assert np.abs(colors_at(api, data, [(1, 1), (2, 1)]) - [[65], [128]]).max() <= 2


def print_job(*plates):
    images = [textured.quarters(), textured.quarters(colors=textured.QUARTERS[::-1])]
    files = {f"Metadata/plate_{k + 1}.png": textured.encode(images[k]) for k in range(2)}
    return package(model("", ""), files | {f"Metadata/plate_{k}.gcode": "G28" for k in plates})


def test_a_print_job_gives_its_own_pictures(api):
    described = api.describe(print_job(1, 2))
    assert (described["triangles"], described["plates"], described["volume"]) == (0, 2, None)
    assert "sliced" in described["warnings"][0]
    first, second = (api.picture(mesh=described["name"], width=64, plate=k) for k in (1, 2))
    stored = pictures.pixels(textured.quarters())
    assert np.abs(first - stored).mean() < 2 and np.abs(second - stored[::-1]).mean() < 2
    assert np.array_equal(api.render_file(print_job(2), width=64).picture(), second)
    tall = api.picture(mesh=described["name"], width=32, height=64)
    assert list(pictures.extent(tall)) == [32, 32]


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"effect": "explode"}, "/effect"),
        ({"format": "stl"}, "/format"),
        ({"camera": {"yaw": 90}}, "/camera/yaw"),
        ({"format": "gif", "sequence": {"frames": 4}}, "/sequence"),
    ],
)
def test_a_print_job_refuses_what_needs_a_shape(api, fields, pointer):
    reply = api.render(fields, mesh=api.store(print_job(1)))
    reply.refused(422, "model_empty", pointer, mentions=["sliced"])


def shares(picture, palette):
    """The share of the model that each colour of the palette is nearest to."""
    distances = np.abs(pictures.opaque_colors(picture)[:, None] - palette).sum(axis=2)
    return np.bincount(distances.argmin(axis=1), minlength=len(palette)) / len(distances)


def test_real_projects_match_the_pictures_in_them(api):
    paths = sorted(Path(os.environ.get("TEST_MODELS", "/nonexistent")).glob("field/slicer/*.3mf"))
    if not paths:
        pytest.skip("TEST_MODELS has no slicer projects")
    camera = {"yaw": 0, "pitch": 90, "projection": "orthographic"}
    for path in paths:
        archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        colors = json.loads(archive.read("Metadata/project_settings.config"))["filament_colour"]
        palette = np.array([list(bytes.fromhex(color[1:7])) for color in colors[:5]])
        described = api.describe(path.read_bytes())
        for number in range(1, described["plates"] + 1):
            theirs = pictures.decode(archive.read(f"Metadata/top_{number}.png"))
            ours = api.picture(
                mesh=described["name"], plate=number, lighting="unlit", camera=camera
            )
            # The slicer shows black as dark grey, and lights top faces to about nine tenths.
            lit = 0.9 * np.where(palette.any(axis=1, keepdims=True), palette, 51)
            assert shares(ours, palette) == pytest.approx(shares(theirs, lit), abs=0.05)
