"""Storing, describing, listing and deleting meshes."""

import os

import numpy as np
import pytest
from support import formats, pictures, shapes
from support.client import multipart
from support.specimen import assert_same_triangles

BOX = formats.binary_stl(shapes.box((2, 4, 6), (10, 20, -30)))
TORUS = formats.obj(shapes.torus())
DEMOS = ["demo:knot", "demo:torus", "demo:sphere", "demo:cube"]


def listed(api, query=""):
    page = api.get(f"/v1/meshes?{query}").ok().json()
    return [mesh["name"] for mesh in page["meshes"]], page["next"]


def test_put_describes_the_mesh(api):
    described = api.put("described", BOX).ok(201).json()
    assert described["hash"]
    assert described == described | {
        "name": "described",
        "format": "stl",
        "triangles": 12,
        "points": 0,
        "bounds": {"min": [9, 18, -33], "max": [11, 22, -27]},
        "up": "z",
        "warnings": [],
    }
    assert api.get("/v1/meshes/described").ok().json() == described


def test_the_format_comes_from_the_content(api):
    described = api.put("misnamed.stl", TORUS).ok(201).json()
    assert (described["format"], described["up"]) == ("obj", "y")


def test_replacing_reaches_every_worker(api):
    request = {"mesh": "replaced", "width": 48}
    first = api.put("replaced", BOX).ok(201).json()
    before = api.frames(request, sequence={"frames": 6})
    second = api.put("replaced", TORUS).ok(200).json()
    after = api.frames(request, sequence={"frames": 6})
    assert first["hash"] != second["hash"]
    assert np.array_equal(after, api.frames(request, mesh=api.store(TORUS), sequence={"frames": 6}))
    pictures.assert_differ(before[0], after[0])


def test_a_failed_upload_keeps_the_old_mesh(api):
    kept = api.put("kept", BOX).ok(201).json()
    api.put("kept", b"not a model").refused(422, "model_unreadable")
    assert api.get("/v1/meshes/kept").ok().json() == kept


def test_version_pins_the_content(api):
    request = {"mesh": "pinned", "width": 32}
    request["version"] = api.put("pinned", BOX).ok(201).json()["hash"]
    api.render_by_query(request).ok()
    api.put("pinned", TORUS).ok(200)
    api.render_by_query(request).refused(404, "mesh_not_found", "/version", "version")


def test_post_names_a_mesh_after_its_content(api):
    model = formats.obj(shapes.box((1, 2, 3.25)))
    first = api.send("POST", "/v1/meshes", model).ok(201).json()
    assert api.send("POST", "/v1/meshes", model).ok(200).json() == first
    assert first["name"] != api.store(BOX)
    assert api.put("same-content", model).json()["hash"] == first["hash"]


def test_put_takes_a_form(api):
    form = multipart(files={"mesh": ("box.stl", BOX)})
    assert api.send("PUT", "/v1/meshes/from-form", *form).ok(201).json()["triangles"] == 12


def test_delete_removes_one_name(api):
    for name in ("doomed", "twin"):
        api.put(name, BOX).ok(201)
    before = api.render(mesh="doomed", width=32).ok().body
    assert api.send("DELETE", "/v1/meshes/doomed").ok(204).body == b""
    api.get("/v1/meshes/doomed").refused(404, "mesh_not_found", mentions="doomed")
    api.render(mesh="doomed").refused(404, "mesh_not_found")
    api.send("DELETE", "/v1/meshes/doomed").refused(404, "mesh_not_found")
    assert api.render(mesh="twin", width=32).ok().body == before
    api.put("doomed", BOX).ok(201)


def test_listing_pages_through_stored_meshes_only(start_daemon):
    api = start_daemon().client
    api.render_file(BOX, width=32).ok()
    assert listed(api) == ([], None)
    for name in "dbeac":
        api.put(name, BOX).ok(201)
    assert listed(api) == (list("abcde"), None)
    assert listed(api, "limit=2") == (["a", "b"], "b")
    assert listed(api, "limit=2&after=b") == (["c", "d"], "d")
    assert listed(api, "limit=2&after=c") == (["d", "e"], None)
    api.send("DELETE", "/v1/meshes/b").ok(204)
    assert listed(api, "after=b") == (list("cde"), None)
    assert api.get("/v1/meshes").json()["meshes"][0] == api.get("/v1/meshes/a").json()


def test_listing_the_newest_first(start_daemon, tmp_path):
    (tmp_path / "zoo").mkdir()
    for name, year in {"zoo/old.stl": 1, "shadowed.stl": 2, "later.stl": 200}.items():
        (tmp_path / name).write_bytes(BOX)
        os.utime(tmp_path / name, (0, year * 365 * 86400))
    (tmp_path / "shadowed.stl").rename(tmp_path / ".aside")
    api = start_daemon("--mesh-dir", tmp_path).client
    for name in [*"dbeac", "shadowed.stl"]:
        api.put(name, BOX).ok(201)
    (tmp_path / ".aside").rename(tmp_path / "shadowed.stl")
    wanted = ["later.stl", *"caebd", "shadowed.stl", "zoo/old.stl"]
    assert listed(api, "order=newest") == (wanted, None)

    first, position = listed(api, "order=newest&limit=3")
    api.send("DELETE", f"/v1/meshes/{first[-1]}").ok(204)
    api.put("f", BOX).ok(201)
    second, position = listed(api, f"order=newest&limit=4&after={position}")
    third, position = listed(api, f"order=newest&limit=4&after={position}")
    assert (first + second + third, position) == (wanted, None)
    api.get("/v1/meshes?order=newest&after=b").refused(422, "bad_value", "/after")


@pytest.mark.parametrize(
    ("query", "code"),
    [("limit=0", "out_of_range"), ("limit=few", "bad_value"), ("limt=2", "unknown_field")],
)
def test_bad_listing_fields(api, query, code):
    api.get(f"/v1/meshes?{query}").refused(422, code, mentions="limit")


@pytest.mark.parametrize("name", ["7", "Part_1.v2-final", pytest.param("n" * 128, id="longest")])
def test_good_names(api, name):
    assert api.put(name, BOX).ok(201).json()["name"] == name
    api.render_by_query({"mesh": name, "width": 16}).ok()


@pytest.mark.parametrize(
    "name", [".hidden", "-dash", "a%20b", "a%0Ab", "caf%C3%A9", pytest.param("n" * 129, id="long")]
)
def test_bad_names(api, name):
    api.put(name, BOX).refused(422, mentions="name")


@pytest.mark.parametrize("name", DEMOS)
def test_demos_are_closed_and_permanent(api, name):
    api.put(name, BOX).refused(422, mentions="demo")
    api.send("DELETE", f"/v1/meshes/{name}").refused(422, mentions="demo")
    described = api.get(f"/v1/meshes/{name}").ok().json()
    shape = api.triangles(mesh=name, detail="full")
    assert (described["name"], described["triangles"]) == (name, len(shape))
    assert np.allclose([described["bounds"][k] for k in ("min", "max")], shapes.bounds(shape))
    assert np.allclose(shapes.area_vectors(shape).sum(axis=0), 0, atol=1e-4)
    assert shapes.volume(shape) > 0


@pytest.mark.parametrize("up", ["auto", *shapes.UPRIGHT])
def test_export_without_an_effect_returns_the_model(api, up):
    shape = shapes.signpost() * 30 + (200, -50, 10)
    assert_same_triangles(api.triangles(mesh=api.store(formats.obj(shape)), up=up), shape, 1e-3)
