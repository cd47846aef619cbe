"""Several models in one ZIP or form."""

import itertools

import numpy as np
import pytest
from support import client, formats, pictures, shapes, textured, threemf
from support.formats import binary_stl as stl
from support.gltf import Gltf
from support.poses import assert_same_shape
from support.textured import pack

BOX, POST = shapes.box(), shapes.signpost()


def parts(described):
    return [part["name"] for part in described["parts"]]


def form(api, *files):
    """Stores a form whose parts are all named `mesh`."""
    body, headers = client.multipart({}, {f"mesh#{k}": file for k, file in enumerate(files)})
    for k in range(len(files)):
        body = body.replace(f'name="mesh#{k}"'.encode(), b'name="mesh"')
    return api.send("POST", "/v1/meshes", body, headers)


def glb(shape, moves=False):
    file = Gltf()
    node = file.add("nodes", mesh=file.mesh(shape))
    if moves:
        keys = {
            "input": file.accessor([0, 2], min=[0], max=[2]),
            "output": file.accessor([[0, 0, 0], [0, 8, 0]]),
        }
        channel = {"sampler": 0, "target": {"node": node, "path": "translation"}}
        file.add("animations", name=f"rise{len(shape)}", samplers=[keys], channels=[channel])
    return file.glb()


def boxes(api, described):
    """The lowest and highest corner of each part."""
    name = described["name"]
    return {
        part: np.array(shapes.bounds(api.triangles(mesh=name, part=part)))
        for part in parts(described)
    }


def assert_side_by_side(placed):
    for a, b in itertools.combinations(placed.values(), 2):
        assert (np.maximum(a[0], b[0]) > np.minimum(a[1], b[1]))[:2].any()
        assert a[0][2] == pytest.approx(b[0][2], abs=1e-4)


RING = shapes.torus()
ASSEMBLIES = {
    "apart": [BOX, BOX + (3, 0, 0)],
    "stacked": [BOX, BOX + (0, 0, 1)],
    "a peg in a ring": [RING, shapes.box((0.2, 0.2, 0.2))],
    "a tenon that overlaps": [shapes.box((4, 4, 4)), shapes.box((4, 1, 1), (3, 0, 0))],
    "open surfaces": [BOX[:6], BOX[6:] + (0.3, 0, 0)],
}


@pytest.mark.parametrize("name", ASSEMBLIES)
def test_parts_in_one_frame_stay_assembled(api, name):
    first, second = ASSEMBLIES[name]
    described = api.describe(pack({"kit/b.obj": formats.obj(second), "kit/a.stl": stl(first)}))
    assert (parts(described), described["up"]) == (["kit/a.stl", "kit/b.obj"], "z")
    assert_same_shape(api.triangles(mesh=described["name"]), np.concatenate([first, second]))
    assert_same_shape(api.triangles(mesh=described["name"], part="kit/b.obj"), second)


def test_an_assembly_looks_as_it_does_in_one_file(api):
    described = api.describe(pack({"a.stl": stl(POST), "b.stl": stl(BOX + (5, 0, 0))}))
    whole = api.describe(stl(np.concatenate([POST, BOX + (5, 0, 0)])))
    assert described["triangles"] == whole["triangles"]
    assert described["area"] == pytest.approx(whole["area"])
    pictures.assert_alike(*(api.picture(mesh=d["name"], width=64) for d in (described, whole)))


def on_bed(size, x=0, y=0):
    return shapes.box(size, (x, y, size[2] / 2))


PILES = {
    "centred": [shapes.box((k, k + 1, 6 - k)) for k in range(1, 6)],
    "on the middle of a bed": [on_bed((40, 40, 2), 100, 100), on_bed((5, 5, 30), 100, 100)],
    "in a corner": [on_bed((9, 9, 1), 4.5, 4.5), on_bed((2, 2, 9), 1, 1)],
    "about the origin": [shapes.box((2, 2, 2)), on_bed((0.5, 0.5, 2))],
    "the same twice": [POST, POST],
    "one inside the other": [shapes.box((9, 9, 9)), BOX + 2],
    "open surfaces": [BOX[:-1], 2 * BOX[:-1]],
    "far apart": [BOX, BOX + (9000, 0, 0)],
}


@pytest.mark.parametrize("name", PILES)
def test_a_pile_is_laid_out_to_scale(api, name):
    pile = PILES[name]
    described = api.describe(pack({f"{k}.stl": stl(shape) for k, shape in enumerate(pile)}))
    placed = boxes(api, described)
    assert_side_by_side(placed)
    sizes = [np.ptp(shapes.bounds(shape), axis=0) for shape in pile]
    assert np.allclose([high - low for low, high in placed.values()], sizes, atol=1e-4)
    reach = np.ptp([described["bounds"]["min"], described["bounds"]["max"]], axis=0)
    assert reach.max() < 1.5 * np.sum(np.max(sizes, axis=1))


def test_a_copy_of_the_whole_stands_beside_its_assembled_parts(api):
    halves = {"left.stl": BOX, "right.stl": BOX + (1, 0, 0)}
    files = {name: stl(shape) for name, shape in halves.items()}
    placed = boxes(
        api, api.describe(pack(files | {"all.stl": stl(shapes.box((2, 1, 1), (0.5, 0, 0)))}))
    )
    for name, shape in halves.items():
        assert np.allclose(placed[name], shapes.bounds(shape), atol=1e-5)
        assert_side_by_side({0: placed[name], 1: placed["all.stl"]})


def test_units_and_up_axes_are_brought_together(api):
    """Each is 25.4 by 50.8 millimetres, and 76.2 tall."""
    inches = threemf.model(threemf.solid(1, shapes.box((1, 2, 3))), attributes='unit="inch"')
    files = {
        "a.glb": glb(shapes.box((0.0254, 0.0762, 0.0508))),
        "b.3mf": threemf.package(inches),
        "c.stl": stl(shapes.box((25.4, 50.8, 76.2))),
        "d.obj": formats.obj(shapes.box((25.4, 76.2, 50.8))),
    }
    described = api.describe(pack(files))
    placed = boxes(api, described)
    assert (described["unit"], described["up"], len(placed)) == (0.001, "z", 4)
    assert_side_by_side(placed)
    assert np.allclose([high - low for low, high in placed.values()], (25.4, 50.8, 76.2))


PROJECT = threemf.package(threemf.model(threemf.solid(1, POST, 'name="post.stl"')))
OTHER = {"z.stl": stl(BOX + 5)}
COPIES = {
    "by name": ({"stl/A.stl": stl(POST), "obj/a.obj": formats.obj(POST)}, ["obj/a.obj"]),
    "by bytes": ({"new/a.stl": stl(POST), "old/a.stl": stl(POST)}, ["new/a.stl"]),
    "in a project": ({"post.stl": stl(POST), "print.3mf": PROJECT}, ["print.3mf"]),
    "a source": ({"a.stl": stl(POST), "cad/whole.step": b"ISO-10303-21;"}, ["a.stl"]),
    "only the nearest": (
        {"l/a.stl": stl(BOX - 3), "r/a.stl": stl(POST), "r/a.obj": formats.obj(POST)},
        ["l/a.stl", "r/a.obj"],
    ),
}


@pytest.mark.parametrize("name", COPIES)
def test_copies_count_once(api, name):
    files, kept = COPIES[name]
    described = api.describe(pack(files | OTHER))
    assert (parts(described), described["warnings"]) == ([*kept, "z.stl"], [])


def test_a_print_job_gives_way_to_a_shape(api):
    job = {
        "Metadata/plate_1.gcode": "G28",
        "Metadata/plate_1.png": textured.encode(textured.quarters()),
    }
    files = {"a.3mf": threemf.package(threemf.model("", ""), job), "a.stl": stl(POST)}
    described = api.describe(pack(files))
    assert (described["triangles"], described["warnings"]) == (len(POST), [])


def test_every_mesh_part_of_a_form_is_drawn(api):
    files = [
        ("b.stl", stl(BOX)),
        ("blob", stl(BOX + 2)),
        ("more.zip", pack({"a.stl": stl(BOX + 4)})),
    ]
    described = form(api, *files, ("b.stl", stl(BOX)), ("c.3mf", PROJECT)).json()
    assert parts(described) == ["b.stl", "blob", "a.stl", "c.3mf"]
    assert described["triangles"] == 36 + len(POST)


def test_an_unreadable_model_is_left_out_unless_it_is_the_first_of_a_form(api):
    good, bad = ("good.stl", stl(BOX)), ("bad.stl", b"<html>")
    for described in (form(api, good, bad).json(), api.describe(pack(dict([bad, good])))):
        assert (described["triangles"], "bad.stl" in described["warnings"][0]) == (12, True)
    form(api, bad, good).refused(422, "model_unreadable", mentions=["web page"])


def test_each_model_keeps_its_own_side_files(api):
    palettes = {"a": textured.QUARTERS, "b": textured.QUARTERS[::-1]}
    files = {"c/lost.obj": textured.square("lost.mtl")}
    for folder, colors in palettes.items():
        files[f"{folder}/{folder}.obj"] = textured.square()
        files[f"{folder}/square.mtl"] = textured.mtl("map_Kd t.png")
        files[f"{folder}/t.png"] = textured.encode(textured.quarters(colors=colors))
    described = api.describe(pack(files))
    assert described["warnings"][0].startswith("c/lost.obj: ")
    for folder, colors in palettes.items():
        reply = api.render(textured.FRONT, mesh=described["name"], part=f"{folder}/{folder}.obj")
        assert np.abs(textured.shown(reply)[..., :3] - colors).max() <= 3


def test_each_model_keeps_its_clips(api):
    described = api.describe(pack({"a.glb": glb(BOX, True), "b.glb": glb(POST, True)}))
    assert [clip["name"] for clip in described["clips"]] == ["rise12", f"rise{len(POST)}"]
    for part, rise in (("a.glb", 0), ("b.glb", 4)):
        request = {"mesh": described["name"], "part": part}
        posed = api.triangles(request, clip=f"rise{len(POST)}", time=1)
        assert_same_shape(posed, api.triangles(request) + (0, rise, 0))


def test_models_share_the_limits(start_daemon):
    api = start_daemon("--max-triangles", "30").client
    files = {f"{k}.stl": stl(BOX + 2 * k) for k in range(3)}
    for reply in (api.render_file(pack(files)), form(api, *files.items())):
        reply.refused(422, "limit_exceeded", mentions=["--max-triangles"])
    del files["2.stl"]
    assert api.describe(pack(files | {"0.obj": formats.obj(BOX)}))["triangles"] == 24
    many = pack({f"{k}.obj": b"v 0 0 0" for k in range(1001)})
    api.render_file(many).refused(422, "limit_exceeded", mentions=["1000 models"])
