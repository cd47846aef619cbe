"""A description's file name and date, and the records that another version left in a data folder.

tests/tools/write_released_store.py says how store-0.1.0.tar.gz was made, and what it holds.
"""

import fcntl
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from support import formats, shapes, stored, textured
from support.client import multipart
from support.daemon import Daemon, run

BOX = formats.binary_stl(shapes.box((2, 4, 6)))
LONG_AGO, LONG_AGO_TEXT = 1234567890, "2009-02-13T23:31:30Z"
NAMES = ["animated", "box", "box-twin", "form", "plates", "torus", "unpainted", "zip"]


def created(description):
    return datetime.strptime(description["created"], "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=UTC)


def describe(api, name):
    return api.get(f"/v1/meshes/{name}").ok().json()


def record(folder, name):
    return json.loads(stored.record_path(folder, name).read_text())


def edit_record(folder, name, **changes):
    stored.record_path(folder, name).write_text(json.dumps(record(folder, name) | changes))
    os.utime(stored.record_path(folder, name), (LONG_AGO, LONG_AGO))


def remove_content(folder, name):
    """From here on, only what the daemon has kept can describe the mesh."""
    stored.content_path(folder, record(folder, name)["hash"]).unlink()


def push_out_of_memory(api):
    """With --resident-mb 1, these meshes together evict every other."""
    for shift in range(3):
        api.put(f"filler{shift}", formats.binary_stl(shapes.torus(90, 60) + shift)).ok(201)


@pytest.mark.parametrize(
    ("disposition", "filename"),
    [
        (None, None),
        ("attachment", None),
        ('attachment; filename=""', None),
        ("attachment; filename=part.stl", "part.stl"),
        ('attachment; filename="my part; v2.stl"', "my part; v2.stl"),
        (f"attachment; filename=x; filename*=UTF-8''{quote('Würfel 立方.stl')}", "Würfel 立方.stl"),
        (r'attachment; filename="C:\parts\gear.stl"', "gear.stl"),
        ('attachment; filename="../../<b>&.stl"', "<b>&.stl"),
        ("attachment; filename*=UTF-8''a%0D%0A%1Bb%FF.stl", "a???b?.stl"),
    ],
)
def test_a_raw_upload_names_its_file_in_a_header(api, disposition, filename):
    headers = {"Content-Disposition": disposition} if disposition else {}
    described = api.send("PUT", "/v1/meshes/named", BOX, headers).json()
    assert described["filename"] == filename
    assert described["hash"] == stored.sha256(BOX)
    assert describe(api, "named") == described


def test_a_file_name_that_is_too_long_is_refused(api):
    headers = {"Content-Disposition": f"attachment; filename={'n' * 256}"}
    api.send("PUT", "/v1/meshes/named", BOX, headers).refused(400, mentions="Content-Disposition")


def test_a_form_gives_the_file_name_of_its_model(api):
    files = {"side": ("a.png", b"x"), "mesh": ("parts/Würfel.stl", BOX)}
    assert (
        api.send("POST", "/v1/meshes", *multipart(files=files)).json()["filename"] == "Würfel.stl"
    )


def test_created_changes_only_with_the_content(tmp_path, start_daemon):
    api = start_daemon("--data-dir", tmp_path, env={"TZ": "Asia/Tokyo"}).client
    before = int(time.time())
    assert before <= created(api.put("a", BOX).json()).timestamp() <= time.time()
    edit_record(tmp_path, "a", created=LONG_AGO_TEXT)
    assert api.put("a", BOX).ok(200).json()["created"] == LONG_AGO_TEXT
    assert describe(api, "a")["created"] == LONG_AGO_TEXT
    assert created(api.put("a", BOX + b"\0").ok(200).json()).timestamp() >= before


def test_info_gives_the_apis_description(tmp_path, start_daemon):
    """Of each model of the released store, as a file in --mesh-dir and as an upload."""
    data = stored.unpack_released(tmp_path / "data")
    (tmp_path / "models").mkdir()
    api = start_daemon("--data-dir", data, "--mesh-dir", tmp_path / "models").client
    names = {"animated": "a.glb", "box": "b.stl", "plates": "c.3mf", "zip": "d.zip"}
    for name, file in (names | {"form": "square.obj"}).items():
        for side, content in stored.read(data, record(data, name)["hash"]).items():
            (tmp_path / "models" / (side or file)).write_bytes(content)
        os.utime(tmp_path / "models" / file, (LONG_AGO, LONG_AGO))
        info = json.loads(run(tmp_path, "info", f"models/{file}", "--json").stdout)
        assert (info["filename"], info["created"]) == (file, LONG_AGO_TEXT)
        assert info == describe(api, file) | {"name": file.split(".")[0]}
        assert stored.of_model(info) == stored.of_model(describe(api, name))


@pytest.fixture
def released(tmp_path):
    return stored.unpack_released(tmp_path / "data")


def test_a_store_of_the_released_version_opens_whole(api, released, start_daemon):
    """Each mesh must be what its files give when they are uploaded today."""
    # What an importer that read these files differently would have left.
    edit_record(released, "torus", triangles=7, warnings=["no longer true"], up="x")
    edit_record(released, "unpainted", lines=3, warnings=[])
    old = {name: record(released, name) for name in NAMES}
    written = {name: stored.record_path(released, name).stat().st_mtime for name in NAMES}

    upgraded = start_daemon("--data-dir", released).client
    page = upgraded.get("/v1/meshes").ok().json()
    listed = {mesh["name"]: mesh for mesh in page["meshes"]}
    assert (list(listed), page["next"]) == (NAMES, None)
    for name, mesh in listed.items():
        files = stored.read(released, old[name]["hash"])
        assert mesh["hash"] == old[name]["hash"] == stored.hash_of(files)
        fresh = stored.upload(api, f"fresh-{name}", files).json()
        assert mesh == fresh | {"name": name, "created": mesh["created"]}
        assert mesh == describe(upgraded, name)
        assert created(mesh).timestamp() == written[name]
        picture = upgraded.render(mesh=name, width=32).ok().body
        assert picture == api.render(mesh=fresh["name"], width=32).body

    counts = {"animated": 24, "box": 12, "box-twin": 12, "form": 2, "torus": 2 * 12 * 6, "zip": 2}
    counts["plates"] = 12
    assert {name: listed[name]["triangles"] for name in counts} == counts
    assert (listed["torus"]["warnings"], listed["unpainted"]["lines"]) == ([], 0)
    assert "square.mtl" in listed["unpainted"]["warnings"][0]
    assert (listed["form"]["filename"], listed["box"]["filename"]) == ("square.obj", None)
    for name in ("form", "zip"):
        textured.assert_shows(upgraded.render(textured.FRONT, mesh=name))

    # The records were written back, so another daemon describes them without their files.
    shutil.rmtree(released / "content")
    assert start_daemon("--data-dir", released).client.get("/v1/meshes").json() == page
    assert (released / "format").read_text() == "1\n"
    assert all(record(released, name).keys() >= old[name].keys() for name in NAMES)


def test_a_record_of_a_later_importer_is_stale_too(tmp_path, start_daemon):
    api = start_daemon("--data-dir", tmp_path).client
    described = stored.upload(api, "box", {"box.stl": BOX}).json()
    current = record(tmp_path, "box")
    edit_record(tmp_path, "box", importer=current["importer"] + 1, triangles=1, novelty=True)
    assert describe(api, "box") == described
    assert record(tmp_path, "box") == current


def test_strict_and_etags_go_by_todays_warnings(api, released, start_daemon):
    edit_record(released, "box", warnings=["no longer true"])
    edit_record(released, "unpainted", warnings=[])
    upgraded = start_daemon("--data-dir", released).client
    tag = api.render(mesh=api.store(BOX), strict=True, width=16).ok().headers["ETag"]
    query = "/v1/render?strict=true&width=16&mesh="
    upgraded.send("GET", query + "box", headers={"If-None-Match": tag}).ok(304)
    reply = upgraded.send("GET", query + "unpainted", headers={"If-None-Match": "*"})
    reply.refused(422, "model_warning", mentions="square.mtl")


def test_a_model_that_can_no_longer_be_imported_stays_listed(released, start_daemon):
    api = start_daemon("--data-dir", released, "--max-triangles", "100").client
    before = stored.record_path(released, "torus").read_bytes()
    with ThreadPoolExecutor(4) as threads:
        for reply in threads.map(api.get, ["/v1/meshes/torus"] * 4):
            reply.refused(422, "limit_exceeded", mentions=["stored", "--max-triangles"])
    # A second import would find the files missing, and say so.
    remove_content(released, "torus")
    listed = {mesh["name"]: mesh for mesh in api.get("/v1/meshes").ok().json()["meshes"]}
    assert list(listed) == NAMES
    assert listed.pop("torus")["error"]["code"] == "limit_exceeded"
    assert all("triangles" in mesh for mesh in listed.values())
    assert stored.record_path(released, "torus").read_bytes() == before
    api.send("DELETE", "/v1/meshes/torus").ok(204)
    api.get("/v1/meshes/torus").refused(404)


@pytest.mark.parametrize("obstacle", ["locked", "unwritable"])
def test_a_folder_that_takes_no_write_still_gives_todays_description(released, tmp_path, obstacle):
    edit_record(released, "box", triangles=7)
    flags = ["--workers", "1", "--data-dir", released, "--resident-mb", "1"]
    with Daemon(tmp_path, *flags) as daemon, (released / "lock").open() as lock:
        api = daemon.client
        if obstacle == "locked":
            fcntl.flock(lock, fcntl.LOCK_EX)
        else:
            # Permissions would not stop root.
            (released / "incoming").rmdir()
        described = describe(api, "box")
        assert (described["triangles"], described["created"]) == (12, LONG_AGO_TEXT)
        assert record(released, "box")["triangles"] == 7

        fcntl.flock(lock, fcntl.LOCK_UN)
        (released / "incoming").mkdir(exist_ok=True)
        remove_content(released, "box")
        push_out_of_memory(api)
        api.render(mesh="box").refused(500, "mesh_damaged")
        assert describe(api, "box") == described
        assert record(released, "box")["triangles"] == 12


@pytest.mark.parametrize("change", ["deleted", "replaced"])
def test_writing_back_does_not_undo_a_change(released, start_daemon, change):
    """A pipe in the content's place holds the daemon between its reading and its writing."""
    # With these members, only the import opens the content.
    edit_record(released, "torus", filename=None, created=LONG_AGO_TEXT)
    api = start_daemon("--data-dir", released).client
    content = stored.content_path(released, record(released, "torus")["hash"])
    original = content.read_bytes()
    content.unlink()
    os.mkfifo(content)
    with ThreadPoolExecutor(1) as threads:
        pending = threads.submit(describe, api, "torus")
        with content.open("wb") as pipe:
            if change == "deleted":
                api.send("DELETE", "/v1/meshes/torus").ok(204)
            else:
                replacement = api.put("torus", BOX).ok(200).json()
            pipe.write(original)
        assert pending.result()["triangles"] == 2 * 12 * 6
    if change == "deleted":
        api.get("/v1/meshes/torus").refused(404)
    else:
        assert describe(api, "torus") == replacement


def test_long_descriptions_are_read_whole_and_shorten_a_page(tmp_path, start_daemon):
    api = start_daemon("--data-dir", tmp_path).client
    parts = [{"name": f"{number:0200}", "triangles": 0} for number in range(12000)]
    for name in "abc":
        api.put(name, BOX).ok(201)
        head = record(tmp_path, name) | {"parts": []}
        text = json.dumps(head) + "\0" + json.dumps(head | {"parts": parts})
        stored.record_path(tmp_path, name).write_text(text)
    assert describe(api, "a")["parts"] == parts
    api.render(mesh="a", width=16).ok()
    page = api.get("/v1/meshes").json()
    assert ([mesh["name"] for mesh in page["meshes"]], page["next"]) == (["a", "b"], "b")
    small = start_daemon("--data-dir", tmp_path, "--store-mb", "1").client
    small.put("d", BOX).refused(507, "store_full")

    # Damage to the lists alone is repaired from the content.
    stored.record_path(tmp_path, "c").write_text(text[:-9])
    assert stored.of_model(describe(api, "c")) == stored.of_model(api.describe(BOX))
