"""The data folder: restarts, replicas, its format, damage, and running out of room."""

import fcntl
import os
import random
import resource
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import formats, shapes, stored, textured
from support.client import multipart
from support.daemon import Daemon, run

BOX = formats.binary_stl(shapes.box((2, 4, 6)))
TORUS = formats.obj(shapes.torus())
PAINTED = {
    "square.obj": textured.square(),
    "square.mtl": textured.mtl("Kd 1 1 1", "map_Kd é.png"),
    "é.png": textured.encode(textured.quarters()),
}
SERVE = ["serve", "--listen", "127.0.0.1:0", "--workers", "1"]


def bulky(kilobytes, mark):
    """A small shape in a large file."""
    return f"# {mark}\n".encode() + (b"#" * 1023 + b"\n") * kilobytes + TORUS


def delete(api, name):
    return api.send("DELETE", f"/v1/meshes/{name}")


def flat_meshes(daemon):
    """The sizes of the shared-memory files that the daemon holds, by inode."""
    found = {}
    for fd in Path(f"/proc/{daemon.process.pid}/fd").iterdir():
        try:
            if "memfd:facetd" in os.readlink(fd):
                found[fd.stat().st_ino] = fd.stat().st_size
        except FileNotFoundError:
            continue
    return found


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    """A data folder, and clients of two daemons on it."""
    folder = tmp_path_factory.mktemp("shared")
    flags = ["--workers", "1", "--data-dir", folder]
    with (
        Daemon(tmp_path_factory.mktemp("a"), *flags) as first,
        Daemon(tmp_path_factory.mktemp("b"), *flags) as second,
    ):
        yield folder, first.client, second.client


def test_meshes_outlast_a_kill(tmp_path, start_daemon):
    daemon = Daemon(tmp_path, "--workers", "1")
    folder = tmp_path / "state/facetd"
    form = multipart(files=dict(zip(["mesh", "a", "b"], PAINTED.items())))
    try:
        described = [
            daemon.client.put("fine", formats.binary_stl(shapes.torus(120, 60))).ok(201).json(),
            daemon.client.send("PUT", "/v1/meshes/painted", *form).ok(201).json(),
        ]
        before = [daemon.client.render(mesh=m["name"], width=48).ok().body for m in described]
    finally:
        daemon.process.kill()
        daemon.process.communicate()
    assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [folder, *folder.rglob("*")])

    api = start_daemon("--data-dir", folder).client
    assert api.get("/v1/meshes").json()["meshes"] == described
    assert [api.render(mesh=m["name"], width=48).ok().body for m in described] == before


def test_replicas_see_each_other_at_once(replicas):
    folder, first, second = replicas
    for model, status in ((BOX, 201), (TORUS, 200)):
        described = first.put("shared", model).ok(status).json()
        assert second.get("/v1/meshes/shared").json() == described
        assert len(second.triangles(mesh="shared")) == described["triangles"]
    assert stored.sha256(BOX) not in stored.contents(folder)
    second.put("twin", TORUS).ok(201)
    delete(second, "shared").ok(204)
    first.render(mesh="shared").refused(404, "mesh_not_found")
    assert stored.sha256(TORUS) in stored.contents(folder)
    delete(first, "twin").ok(204)
    assert stored.sha256(TORUS) not in stored.contents(folder)


def test_one_of_many_creates_and_one_deletes(replicas):
    clients = replicas[1:] * 6
    with ThreadPoolExecutor(len(clients)) as threads:
        puts = threads.map(lambda api: api.put("raced", BOX).status, clients)
        assert sorted(puts) == [200] * 11 + [201]
        deletes = threads.map(lambda api: delete(api, "raced").status, clients)
        assert sorted(deletes) == [204] + [404] * 11


def test_content_is_never_collected_from_under_a_new_name(replicas):
    folder, *clients = replicas
    model = bulky(0, "contested")

    def churn(index):
        for _ in range(15):
            clients[index].put(f"churn{index}", model).ok(201)
            assert stored.content_path(folder, stored.sha256(model)).exists()
            delete(clients[index], f"churn{index}").ok(204)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(churn, range(2)))
    assert stored.sha256(model) not in stored.contents(folder)


def test_alike_names_stay_apart(replicas):
    folder, first, second = replicas
    names = ["Fox", "fox", "FOX", "a..b", "a.", "a..", "format", "N" * 128]
    hashes = [first.put(name, bulky(0, name)).ok(201).json()["hash"] for name in names]
    assert [second.get(f"/v1/meshes/{name}").json()["hash"] for name in names] == hashes
    assert len({stored.record_path(folder, name).name.lower() for name in names}) == len(names)
    second.get("/v1/meshes/..%2Fformat").refused(404)


@pytest.mark.parametrize("damage", [b"", b"{}", b"\xff" * 20000], ids=["empty", "bare", "noise"])
def test_a_damaged_record_costs_one_name(replicas, damage):
    folder, api, _ = replicas
    model = bulky(0, "hurt")
    api.put("hurt", model).ok(201)
    stored.record_path(folder, "hurt").write_bytes(damage)
    api.render(mesh="hurt").refused(500, "mesh_damaged", mentions="hurt")
    listed = {mesh["name"]: mesh for mesh in api.get("/v1/meshes").ok().json()["meshes"]}
    assert listed["hurt"]["error"]["code"] == "mesh_damaged"
    delete(api, "hurt").ok(204)
    assert stored.sha256(model) not in stored.contents(folder)


@pytest.mark.parametrize("damage", ["changed", "cut", "missing"])
def test_uploading_again_mends_damaged_content(replicas, damage):
    folder, first, second = replicas
    model = bulky(0, damage)
    path = stored.content_path(folder, first.put(damage, model).ok(201).json()["hash"])
    whole = path.read_bytes()
    path.write_bytes(whole[:-9] if damage == "cut" else whole.replace(b"v 1", b"v 2", 1))
    if damage == "missing":
        path.unlink()
    second.render(mesh=damage).refused(500, "mesh_damaged", mentions="upload it again")
    first.put(damage, model).ok(200)
    second.render(mesh=damage, width=16).ok()


def test_format_1_is_read_and_leftovers_are_collected(tmp_path, start_daemon):
    described = {
        "name": "Painted",
        "hash": stored.hash_of(PAINTED),
        "format": "obj",
        "triangles": 2,
        "lines": 0,
        "points": 0,
        "bounds": {"min": [-1, -1, 0], "max": [1, 1, 0]},
        "up": "y",
        "warnings": [],
    }
    names = [f"n{number}" for number in random.Random(1).sample(range(1000), 200)]
    for name in ["Painted", *names]:
        stored.write(tmp_path, described | {"name": name}, PAINTED)
    stored.write(tmp_path, described | {"name": "gone", "hash": stored.sha256(BOX)}, {"": BOX})
    stored.record_path(tmp_path, "gone").unlink()
    (tmp_path / "incoming").mkdir()
    (tmp_path / "incoming/abandoned").write_bytes(BOX)

    with (tmp_path / "incoming/live").open("wb") as live:
        fcntl.flock(live, fcntl.LOCK_EX)
        api = start_daemon("--data-dir", tmp_path).client
        delete(api, names.pop()).ok(204)
        assert os.listdir(tmp_path / "incoming") == ["live"]
    assert stored.contents(tmp_path) == {described["hash"]}
    assert api.get("/v1/meshes/Painted").json().items() >= described.items()
    textured.assert_shows(api.render(textured.FRONT, mesh="Painted"))

    listed, after = [], "Painted"
    while after:
        page = api.get(f"/v1/meshes?limit=9&after={after}").json()
        listed, after = listed + [mesh["name"] for mesh in page["meshes"]], page["next"]
    assert listed == sorted(names)


def test_a_start_reads_records_without_the_lock_and_mends_claims(tmp_path, start_daemon):
    folder = tmp_path / "data"
    with Daemon(tmp_path, "--workers", "1", "--data-dir", folder) as daemon:
        for name in ("kept", "twin"):
            daemon.client.put(name, BOX).ok(201)
    content = stored.content_path(folder, stored.sha256(BOX))
    content.with_name(stored.sha256(b"kept")).unlink()
    # A pipe in a record's place holds the daemon in the middle of its reading.
    record = stored.record_path(folder, "kept")
    aside = record.rename(tmp_path / "record")
    os.mkfifo(record)

    api = start_daemon("--data-dir", folder).client
    with record.open("wb") as pipe, (folder / "lock").open() as lock:
        pipe.write(aside.read_bytes())
        aside.rename(record)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    delete(api, "twin").ok(204)
    assert content.exists()


@pytest.mark.parametrize(("text", "word"), [("2\n", "newer"), ("one\n", "format number")])
def test_another_format_is_refused_untouched(tmp_path, text, word):
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / "format").write_text(text)
    result = run(tmp_path, *SERVE, "--data-dir", folder)
    assert result.returncode == 1 and word in result.stderr and "--data-dir" in result.stderr
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"format": text}


def test_an_unusable_folder_stops_the_start(tmp_path):
    (tmp_path / ".local").write_text("in the way")
    result = run(tmp_path, *SERVE, env={"XDG_STATE_HOME": "", "HOME": str(tmp_path)})
    assert result.returncode == 1
    assert f"{tmp_path}/.local/state/facetd" in result.stderr and "--data-dir" in result.stderr


def check_running_out(api, folder, mentions):
    """The folder has room for one of these models, and not for two."""
    first, second = bulky(600, 1), bulky(600, 2)
    kept = api.put("first", first).ok(201).json()
    api.put("second", second).refused(507, "store_full", mentions=mentions)
    api.put("first", bulky(1100, 3)).refused(507, "store_full")
    assert api.get("/v1/meshes").json()["meshes"] == [kept]
    assert stored.content_path(folder, kept["hash"]).read_bytes().endswith(first)
    assert stored.contents(folder) == {kept["hash"]} and not os.listdir(folder / "incoming")
    delete(api, "first").ok(204)
    api.put("second", second).ok(201)


def test_store_mb_is_a_limit(tmp_path, start_daemon):
    api = start_daemon("--data-dir", tmp_path, "--store-mb", "1").client
    check_running_out(api, tmp_path, "--store-mb")
    api.put("second", bulky(600, 4)).ok(200)
    api.put("twin", bulky(600, 4)).ok(201)
    api.put("twin", bulky(600, 5)).refused(507)


def test_a_full_disk_loses_nothing(tmp_path):
    folder = tmp_path / "disk"
    flags = ["--workers", "1", "--data-dir", folder]
    with stored.small_disk(folder, 1), Daemon(tmp_path, *flags) as daemon:
        api = daemon.client
        check_running_out(api, folder, "space")
        # Room for a small model's bytes, and none for its record.
        (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - 4096))
        api.put("small", BOX).refused(507, "store_full", mentions="record")
        (folder / "rest").write_bytes(bytes(4096))
        assert shutil.disk_usage(folder).free == 0
        api.render(mesh="second", width=16).ok()
        delete(api, "second").ok(204)
        api.put("small", BOX).ok(201)


def test_residency_is_bounded_and_least_recently_used(start_daemon):
    daemon = start_daemon("--resident-mb", "1")
    api, always = daemon.client, flat_meshes(daemon)
    api.put("favourite", bulky(0, "favourite")).ok(201)
    # The body of a request is such a file too, until just after its reply.
    stored.eventually(lambda: len(flat_meshes(daemon)) == len(always) + 1)
    (favourite,) = flat_meshes(daemon).keys() - always.keys()
    for index in range(12):
        api.put(f"m{index}", formats.binary_stl(shapes.torus(48, 24) + index)).ok(201)
        api.render(mesh="favourite", width=16).ok()
    stored.eventually(lambda: sum(flat_meshes(daemon).values()) <= sum(always.values()) + 2**19)
    assert favourite in flat_meshes(daemon)
    assert len(flat_meshes(daemon)) - len(always) < 13
    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(lambda _: len(api.triangles(mesh="m0")), range(6))) == {2304}


def test_the_latest_mesh_past_the_budget_stays_ready(tmp_path, start_daemon):
    api = start_daemon("--resident-mb", "1", "--data-dir", tmp_path).client
    large = shapes.torus(240, 120)
    for name, shape in {"small": shapes.box(), "earlier": large, "latest": large + 1}.items():
        digest = api.put(name, formats.binary_stl(shape)).ok(201).json()["hash"]
        # Without its files, only a mesh that is ready can be drawn.
        stored.content_path(tmp_path, digest).unlink()
    api.render(mesh="latest", width=16).ok()
    api.render(mesh="small", width=16).ok()
    api.render(mesh="earlier", width=16).refused(500, "mesh_damaged")


def test_more_meshes_than_descriptors(start_daemon):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    daemon = start_daemon()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (64, limits[1]))
    for index in range(70):
        daemon.client.put(f"m{index}", formats.binary_stl(shapes.box() + index)).ok(201)
    daemon.client.render(mesh="m0", width=16).ok()
