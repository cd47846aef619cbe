"""Models served from --mesh-dir."""

import json
import os
import shutil
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from support import formats, gltf, shapes, stored, textured
from support.daemon import run

BOX = formats.binary_stl(shapes.box())
IMAGE = textured.encode(textured.quarters())
FLIPPED = textured.QUARTERS[::-1]
OTHER_IMAGE = textured.encode(textured.quarters(colors=FLIPPED))


@pytest.fixture
def api(mesh_dir_daemon):
    return mesh_dir_daemon[0]


@pytest.fixture
def folder(mesh_dir_daemon):
    shutil.rmtree(mesh_dir_daemon[1])
    mesh_dir_daemon[1].mkdir()
    return mesh_dir_daemon[1]


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def painted(texture, library="paint.mtl"):
    material = textured.mtl("Kd 1 1 1", f"map_Kd {texture}")
    return {"square.obj": textured.square(library), library: material}


def square(api):
    return api.render(textured.FRONT, mesh="square.obj")


def test_models_are_listed_described_and_read_only(api, folder):
    fill(folder, {"a.stl": BOX, "c.STL": BOX, "d.stl": b"nonsense", "e.png": IMAGE, ".f.stl": BOX})
    uploaded = api.put("b", BOX).ok(201).json()
    a, b, c, d = api.get("/v1/meshes").ok().json()["meshes"]
    assert (a["name"], b, c["name"]) == ("a.stl", uploaded, "c.STL")
    assert stored.of_model(a) == stored.of_model(b) == stored.of_model(c)
    assert (d["name"], d["error"]["code"]) == ("d.stl", "model_unreadable")
    assert api.get("/v1/meshes/a.stl").json() == a
    assert api.render(mesh="a.stl", width=32).ok().body == api.render(mesh="b", width=32).body
    api.render(mesh="d.stl").refused(422, "model_unreadable")
    api.put("a.stl", BOX).refused(422, mentions="--mesh-dir")
    api.send("DELETE", "/v1/meshes/a.stl").refused(422, mentions="--mesh-dir")
    api.send("DELETE", "/v1/meshes/b").ok(204)


@pytest.mark.parametrize(
    ("written", "actual"),
    [
        ("wood.png", "wood.png"),
        ("-s 1 1 1 ./maps/old wood.png", "maps/old wood.png"),
        ("C:\\Users\\me\\Maps\\WOOD.PNG", "deep/maps/wood.png"),
        ("wood.tga", "maps/wood.png"),
        ("e\u0301te\u0301.png", "\u00e9t\u00e9.png"),
    ],
)
def test_side_files_are_found_and_others_left_unread(api, folder, written, actual):
    too_large = bytes(2 << 20)
    others = dict.fromkeys(["other.png", "plywood.png", "wood.bin", "other.stl"], too_large)
    fill(folder, painted(written) | {actual: IMAGE} | others)
    textured.assert_shows(square(api))
    api.render(mesh="other.stl").refused(422, "limit_exceeded", mentions="--max-model-mb")


def test_a_library_in_a_subfolder_has_its_own_textures(api, folder):
    fill(folder, painted("wood.png", "own/paint.mtl") | {"own/wood.png": IMAGE})
    fill(folder, {"wood.png": OTHER_IMAGE})
    textured.assert_shows(square(api))


@pytest.mark.parametrize("name", ["data/my part.bin", "caf\u00e9.bin"])
def test_a_buffer_of_gltf(api, folder, name):
    corners = shapes.box().reshape(-1, 3).astype("<f4")
    model = gltf.Gltf()
    model.show(corners)
    document = json.loads(model.text(name.replace(" ", "%20")))
    fill(folder, {"part.gltf": json.dumps(document).encode(), name: corners.tobytes()})
    assert np.allclose(api.triangles(mesh="part.gltf"), shapes.box(), atol=1e-5)


def test_changes_are_noticed(api, folder):
    fill(folder, painted("maps/wood.png") | {"maps/other.png": IMAGE})
    assert "wood.png" in square(api).ok().headers["Facetd-Warning"]
    fill(folder, {"maps/wood.png": IMAGE})
    textured.assert_shows(square(api))
    fill(folder, {"maps/wood.png": OTHER_IMAGE})
    textured.assert_shows(square(api), FLIPPED)
    for shift in range(5):
        model = formats.binary_stl(shapes.box() + shift)
        fill(folder, {"part.stl": model})
        os.utime(folder / "part.stl", (0, 0))
        assert api.get("/v1/meshes/part.stl").json()["hash"] == stored.sha256(model)
    (folder / "part.stl").unlink()
    api.render(mesh="part.stl").refused(404, "mesh_not_found")


def test_a_better_match_that_appears_is_used_and_an_unrelated_file_changes_nothing(api, folder):
    fill(folder, painted("C:/maps/wood.png") | {"old/wood.png": IMAGE, "maps/other.png": IMAGE})
    etag = square(api).ok().headers["ETag"]
    fill(folder, {"maps/new.png": IMAGE, "old/wood.png": IMAGE})
    assert square(api).headers["ETag"] == etag
    fill(folder, {"maps/wood.png": OTHER_IMAGE})
    textured.assert_shows(square(api), FLIPPED)


def test_links_as_in_a_config_map(api, folder):
    for name in ("square.obj", "paint.mtl", "maps"):
        (folder / name).symlink_to(Path("..data") / name)
    for version, image, colors in (
        ("..1", IMAGE, textured.QUARTERS),
        ("..2", OTHER_IMAGE, FLIPPED),
    ):
        fill(folder / version, painted("wood.png") | {"maps/wood.png": image})
        (folder / "..next").symlink_to(version)
        (folder / "..next").rename(folder / "..data")
        textured.assert_shows(square(api), colors)


def test_nothing_outside_is_reached(api, folder):
    outside = folder.with_name("models-private")
    fill(outside, {"part.stl": BOX, "wood.png": IMAGE})
    (folder / "part.stl").symlink_to(outside / "part.stl")
    (folder / "wood.png").symlink_to("../models-private/wood.png")
    (folder / "maps").symlink_to(outside)
    (folder / "loop").symlink_to(".")
    os.mkfifo(folder / "pipe.stl")
    for name in ("part.stl", "pipe.stl", "maps%2Fpart.stl", "..%2Fmodels-private%2Fpart.stl"):
        api.get(f"/v1/meshes/{name}").refused(404)
    assert api.get("/v1/meshes").json()["meshes"] == []
    for path in ("wood.png", "maps/wood.png", "../models-private/wood.png", outside / "wood.png"):
        fill(folder, painted(path))
        textured.assert_plain(api, square(api), "wood.png")


def listed(api, limit=1000):
    names, after = [], ""
    while after is not None:
        page = api.get(f"/v1/meshes?limit={limit}&after={quote(after)}").ok().json()
        names, after = names + [mesh["name"] for mesh in page["meshes"]], page["next"]
    return names


def test_a_tree_is_listed_and_rendered(api, folder):
    names = ["my part.stl", "boats/hull v2.stl", "boats.stl", "boats/a/b/c.stl", "boats0/x.stl"]
    names += ["船/корпус (1).STL", "_a+b&c=#?%41.stl", "d/" * 125 + "e.stl", "x.stl/y.stl"]
    unserved = [
        ".git/a.stl",
        "boats/._c.stl",
        "__MACOSX/a.stl",
        "a\\b.stl",
        "a\nb.stl",
        "\udcff.stl",
    ]
    fill(folder, dict.fromkeys([*names, *unserved, "d/" * 126 + "e.stl"], BOX))
    assert listed(api) == listed(api, 2) == sorted(names, key=str.encode)
    expected = api.render_file(BOX, width=16).body
    for name in names:
        assert api.render_by_query({"mesh": name, "width": 16}).ok().body == expected
        described = api.get(f"/v1/meshes/{quote(name)}").ok().json()
        assert (described["name"], described["filename"]) == (name, Path(name).name)
    for name in (
        ".git/a.stl",
        "boats/../boats.stl",
        "./boats.stl",
        "boats//a/b/c.stl",
        "/boats.stl",
    ):
        api.render(mesh=name).refused(422, "bad_value", "/mesh")
    api.render(mesh="__MACOSX/a.stl").refused(404)


def test_linked_folders_are_listed_and_loops_end(api, folder):
    fill(folder, {"a/1.stl": BOX, "b/2.stl": BOX})
    for link, target in {"a/b": "../b", "b/a": "../a", "a/top": "..", "a/self": "."}.items():
        (folder / link).symlink_to(target)
    assert listed(api) == ["a/1.stl", "a/b/2.stl", "b/2.stl", "b/a/1.stl"]


def test_a_wrong_path_is_searched_for_only_under_the_models_folder(api, folder):
    request = textured.FRONT | {"mesh": "boats/square.obj"}
    fill(folder, {"chairs/wood.png": OTHER_IMAGE})
    fill(folder / "boats", painted("C:/maps/wood.png"))
    textured.assert_plain(api, api.render(request), "wood.png")
    fill(folder, {"boats/textures/wood.png": IMAGE})
    textured.assert_shows(api.render(request))
    fill(folder / "boats", painted("../chairs/wood.png"))
    textured.assert_shows(api.render(request), FLIPPED)


def test_a_missing_folder_stops_the_start(tmp_path):
    result = run(tmp_path, "serve", "--listen", "127.0.0.1:0", "--mesh-dir", "absent")
    assert result.returncode == 1 and "--mesh-dir" in result.stderr and "absent" in result.stderr
