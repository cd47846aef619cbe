"""STEP files. Expected sizes, areas and volumes are those of the exact solids."""

import shutil
import subprocess

import numpy as np
import pytest
from support import formats, pictures, processes, shapes, step, textured
from support.daemon import BINARY, run

RED, GREEN, BLUE = np.eye(3)
FROM_ABOVE = {"width": 64, "camera": {"yaw": 0, "pitch": 89.9, "projection": "orthographic"}}


def names(described):
    return [part["name"] for part in described["parts"]]


def primary(api, mesh, part):
    """The strongest channel of a part's colour."""
    return pictures.opaque_colors(api.picture(mesh=mesh, part=part, width=32)).mean(0).argmax()


@pytest.mark.parametrize("unit", step.METRES)
def test_a_model_keeps_its_unit(api, unit):
    described = api.describe(step.cube(unit, (1, 2, 3)))
    assert (described["format"], described["up"], names(described)) == ("step", "z", ["cube"])
    assert described["unit"] == pytest.approx(step.METRES[unit])
    assert described["bounds"]["max"] == pytest.approx([1, 2, 3])
    assert described["volume"] == pytest.approx(6)
    assert described["warnings"] == []


def test_parts_in_different_units_are_measured_in_millimetres(api):
    file = step.File()
    both = file.product("both")
    file.place(both, file.product("metric", file.box()), (-1, 0, 0))
    file.place(both, file.product("imperial", file.box(), context=file.unit_context("inch")))
    described = api.describe(file.write())
    assert described["unit"] == 0.001
    assert described["bounds"]["min"] == pytest.approx([-1, 0, 0])
    assert described["bounds"]["max"] == pytest.approx([25.4] * 3)


@pytest.mark.parametrize("radius", [0.01, 500])
def test_curved_solids_are_closed_and_true_at_any_size(api, radius):
    solids = {
        lambda file: file.sphere(radius): 4 / 3 * np.pi * radius**3,
        lambda file: file.cylinder(radius, 2 * radius): 2 * np.pi * radius**3,
    }
    for make, volume in solids.items():
        file = step.File()
        file.product("round", make(file))
        described = api.describe(file.write())
        assert described["closed"] and described["warnings"] == []
        assert described["volume"] == pytest.approx(volume, rel=0.006)


def test_a_sphere_is_round_to_a_pixel_at_1080(api):
    file = step.File()
    file.product("ball", file.sphere(1))
    triangles = api.triangles(mesh=api.store(file.write()))
    middles = (triangles + np.roll(triangles, 1, axis=1)) / 2
    assert np.linalg.norm(middles, axis=-1).min() > 1 - 1 / 540


def machine():
    """A red base, and two instances of an assembly of two pins. The second is turned about Z."""
    file = step.File()
    slab, rod = file.box((10, 10, 1)), file.box((1, 2, 3))
    file.paint(slab, RED)
    file.paint(rod, GREEN)
    wrapper, whole, pair = (file.product(name) for name in ("export", "machine", "pair"))
    pin = file.product("pin", rod)
    file.place(pair, pin)
    file.place(pair, pin, (2, 0, 0))
    file.place(whole, file.product("Fu\\X2\\00DF\\X0\\", slab))
    file.place(whole, pair, (0, 0, 1))
    file.place(whole, pair, (10, 5, 1), (0, 0, 1), (0, 1, 0))
    file.paint(rod, BLUE, instance=file.place(whole, pin, (5, 5, 1)))
    file.place(wrapper, whole, (100, 0, 0))
    return file.write()


def test_an_assembly_places_names_and_colours_its_components(api):
    described = api.describe(machine())
    mesh = described["name"]
    assert names(described) == ["Fuß", "pair", "pair", "pin"]
    assert [part["triangles"] for part in described["parts"]] == [12, 24, 24, 12]
    turned = api.triangles(mesh=mesh, part="2")
    assert np.array(shapes.bounds(turned)) == pytest.approx(np.array([[108, 5, 1], [110, 8, 4]]))
    assert shapes.volume(turned) == pytest.approx(12)
    assert [primary(api, mesh, part) for part in ("Fuß", "pair", "pin")] == [0, 1, 2]


def test_solids_that_share_a_face_are_closed(api):
    file = step.File()
    stack, block = file.product("stack"), file.product("block", file.box())
    for at in [(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1), (5, 0, 0)]:
        file.place(stack, block, at)
    described = api.describe(file.write())
    assert described["closed"] and described["volume"] == pytest.approx(5)


def test_a_face_has_its_own_colour_in_srgb(api):
    file = step.File()
    faces = file.box_faces()
    solid = file.solid(faces)
    file.product("painted", solid)
    file.paint(solid, BLUE)
    top = np.array(shapes.BOX_CORNERS)[shapes.BOX_QUADS][..., 2].sum(1).argmax()
    file.paint(faces[top], (0.8, 0.4, 0.2))
    mesh = api.store(file.write())
    # The two differ a little in gloss. Read as linear, green would be 60 levels higher.
    off = b"OFF\n4 1 0\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 0 1 2 3 204 102 51\n"
    expected = api.render_file(off, FROM_ABOVE, up="z").picture()[32, 32]
    assert np.abs(api.picture(FROM_ABOVE, mesh=mesh)[32, 32] - expected).max() <= 8
    assert api.picture(mesh=mesh, width=64, camera={"pitch": 0})[32, 32, :3].argmax() == 2


def test_a_transparent_solid_is_seen_through_and_an_invisible_one_left_out(api):
    file = step.File()
    glass, hidden = file.box(), file.box((9, 9, 9))
    file.product("glass", glass, hidden)
    file.paint(glass, RED, transparency=0.75)
    file.add(f"INVISIBILITY(({file.paint(hidden, GREEN)}))")
    described = api.describe(file.write())
    assert described["bounds"]["max"] == pytest.approx([1, 1, 1])
    alpha = api.picture(FROM_ABOVE, mesh=described["name"])[32, 32, 3]
    assert alpha == pytest.approx(255 * (1 - 0.75**2), abs=2)


def test_curves_show_only_in_a_file_without_surfaces(api):
    file = step.File()
    curves = file.add(f"GEOMETRIC_CURVE_SET('',({file.circle(5)}))")
    file.product("sketch", curves, kind="GEOMETRICALLY_BOUNDED_WIREFRAME_")
    alone = api.describe(file.write())
    assert alone["lines"] > 20 and alone["bounds"]["max"] == pytest.approx([5, 5, 0], abs=0.02)
    file.product("body", file.box())
    beside = api.describe(file.write())
    assert (beside["lines"], beside["triangles"], names(beside)) == (0, 12, ["body"])


CUBE = step.cube()
AS_SAVED = {
    "with a byte-order mark and CRLF": b"\xef\xbb\xbf" + CUBE.replace(b"\n", b"\r\n"),
    "after a comment": b"\n/* exported */\n" + CUBE,
    "padded": CUBE + b"\x1a" + bytes(100),
    "in a ZIP": textured.pack({"a/cube.STP": CUBE, "readme.txt": b"hello"}),
    "in a ZIP, with no extension": textured.pack({"cube": CUBE}),
}


@pytest.mark.parametrize("how", AS_SAVED)
def test_a_file_as_people_save_it_is_the_same_model(api, how):
    assert (
        api.render_file(AS_SAVED[how], width=32).ok().body == api.render_file(CUBE, width=32).body
    )


def test_a_zip_of_a_mesh_and_its_source_draws_the_mesh(api):
    files = {"part v3.step": CUBE, "part.stl": formats.binary_stl(shapes.box())}
    assert api.describe(textured.pack(files))["format"] == "stl"


def test_a_folder_serves_step(mesh_dir_daemon):
    client, folder = mesh_dir_daemon
    (folder / "bracket.step").write_bytes(CUBE)
    assert shapes.volume(client.triangles(mesh="bracket.step")) == pytest.approx(6)


def with_external_part(*solids):
    file = step.File()
    whole, part = file.product("whole"), file.product("part")
    file.place(whole, part)
    for make in solids:
        file.place(whole, file.product("here", make(file)))
    kind = file.add("DOCUMENT_TYPE('geometry')")
    document = file.add(f"DOCUMENT_FILE('part.stp','',$,{kind},'',$)")
    file.add(f"APPLIED_DOCUMENT_REFERENCE({document},'',({part.definition}))")
    return file.write()


REFUSED = {
    "cut short": CUBE[: len(CUBE) // 2],
    "IFC": CUBE.replace(b"AUTOMOTIVE_DESIGN", b"IFC4"),
    "no visible": step.File().write(),
    "damaged": b"ISO-10303-21;\n((((\nEND-ISO-10303-21;\n",
    "other files": with_external_part(),
}
WARNED = {
    "other STEP files": with_external_part(step.File.box),
    "faces could not be read": CUBE.replace(b"=PLANE(", b"=PLAIN(", 1),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_drawn_names_the_cause(api, cause):
    api.render_file(REFUSED[cause]).refused(422, mentions=cause)


@pytest.mark.parametrize("cause", WARNED)
def test_what_is_left_out_gives_a_warning(api, cause):
    assert cause in api.render_file(WARNED[cause], width=32).ok().headers["Facetd-Warning"]


def test_only_a_step_file_loads_open_cascade_and_the_result_never_varies(api, start_daemon):
    daemon = start_daemon()

    def loaded():
        return [pid for pid in processes.family(daemon) if "libTK" in processes.read(pid, "maps")]

    daemon.client.store(textured.pack({"a.stl": formats.binary_stl(shapes.box())}))
    assert loaded() == []
    file = step.File()
    file.product("round", file.sphere(1), file.cylinder(0.5, 3))
    model = file.write()
    first, second = (c.render_file(model, format="glb").ok().body for c in (api, daemon.client))
    assert first == second
    assert processes.eventually(lambda: len(loaded()) == 1)
    assert set(loaded()) < set(daemon.children()) - processes.workers(daemon)


def test_an_installed_program_finds_the_module_and_refuses_step_without_it(tmp_path):
    install = ["meson", "install", "-C", BINARY.parent, "--no-rebuild", "--destdir", tmp_path]
    subprocess.run(install, check=True, capture_output=True)
    (program,) = tmp_path.rglob("bin/facetd")
    (tmp_path / "cube.step").write_bytes(CUBE)

    def info():
        return run(tmp_path, "info", "cube.step", program=program)

    assert info().returncode == 0
    shutil.rmtree(program.parent.parent / "lib/facetd")
    refusal = info()
    assert refusal.returncode != 0 and "without STEP support" in refusal.stderr
