"""Imported models are cached in the data folder, and nothing depends on that."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import formats, processes, shapes, stored
from support.daemon import Daemon

MIB = 2**20


def ring(mark, around=24, across=12):
    return formats.binary_stl(shapes.torus(around, across), header=str(mark).encode())


def assets(folder, model=None):
    return sorted(folder.glob(f"assets/*/{stored.sha256(model) if model else '*'}"))


def usage(folder):
    return sum(path.stat().st_size for path in assets(folder))


def draw(api, name):
    return api.render(mesh=name, width=32).ok().body


@contextlib.contextmanager
def without_imports(daemon):
    """Within the block, a request that needs the importer fails or hangs."""
    importers = set(daemon.children()) - processes.workers(daemon)
    assert importers
    processes.send(importers, signal.SIGSTOP)
    try:
        yield
    finally:
        processes.send(importers, signal.SIGCONT)


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    """A data folder, a client that uploads, and a daemon that has not seen those uploads."""
    folder = tmp_path_factory.mktemp("shared")
    flags = ["--workers", "1", "--data-dir", folder]
    with (
        Daemon(tmp_path_factory.mktemp("a"), *flags) as first,
        Daemon(tmp_path_factory.mktemp("b"), *flags) as second,
    ):
        yield folder, first.client, second


def test_another_daemon_draws_the_same_bytes_without_importing(replicas):
    _, first, second = replicas
    first.put("fine", ring("fine", 120, 60)).ok(201)
    with without_imports(second), ThreadPoolExecutor(4) as threads:
        assert set(threads.map(draw, [second.client] * 4, ["fine"] * 4)) == {draw(first, "fine")}


def flip_bit(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


DAMAGE = {
    "empty": lambda data: b"",
    "cut-in-the-header": lambda data: data[:50],
    "half-written": lambda data: data[: len(data) // 2],
    "longer": lambda data: data + bytes(16),
    "zeroed-tail": lambda data: data[:-4096] + bytes(4096),
    "noise": lambda data: random.Random(1).randbytes(len(data)),
    **{f"bit-{at}": lambda data, at=at: flip_bit(data, at) for at in (0, 100, 152, 160, 200, 6000)},
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_file_is_imported_again_and_replaced(replicas, kind):
    folder, first, second = replicas
    first.put(kind, ring(kind)).ok(201)
    (path,) = assets(folder, ring(kind))
    whole = path.read_bytes()
    path.write_bytes(DAMAGE[kind](whole))
    assert draw(second.client, kind) == draw(first, kind)
    assert path.read_bytes() == whole


@pytest.mark.parametrize("kind", ["another-mesh", "link", "pipe", "folder"])
def test_a_foreign_file_is_not_used(replicas, kind):
    folder, first, second = replicas
    other = formats.binary_stl(shapes.box())
    first.put(kind, ring(kind)).ok(201)
    first.put("other", other)
    (path,), (foreign,) = assets(folder, ring(kind)), assets(folder, other)
    path.unlink()
    match kind:
        case "another-mesh":
            shutil.copy(foreign, path)
        case "link":
            path.symlink_to(foreign)
        case "pipe":
            os.mkfifo(path)
        case "folder":
            path.mkdir()
    before = foreign.read_bytes()
    assert draw(second.client, kind) == draw(first, kind)
    assert foreign.read_bytes() == before


def test_files_may_go_or_shrink_at_any_time(replicas):
    folder, first, second = replicas
    for name in ("loaded", "lost"):
        first.put(name, ring(name)).ok(201)
    picture = draw(second.client, "loaded")
    os.truncate(*assets(folder, ring("loaded")), 0)
    assert len(second.client.triangles(mesh="loaded")) == 2 * 24 * 12
    shutil.rmtree(folder / "assets")
    assert draw(second.client, "loaded") == draw(second.client, "lost") == picture
    assert assets(folder) == assets(folder, ring("lost")) != []


def test_settings_keep_assets_apart_and_all_go_with_the_last_name(replicas, start_daemon):
    folder, first, _ = replicas
    small, large = ring("keyed"), ring("keyed", 48, 24)
    for name, model in {
        "small": small,
        "twin": small,
        "large": large,
        "left": ring("left"),
    }.items():
        first.put(name, model).ok(201)
    # As if a daemon had been killed while it deleted this, or had known nothing of assets.
    stored.record_path(folder, "left").unlink()
    shutil.rmtree(stored.content_path(folder, stored.sha256(ring("left"))).parent)

    strict = start_daemon("--data-dir", folder, "--max-triangles", "1000").client
    stored.eventually(lambda: not assets(folder, ring("left")))
    strict.render(mesh="large").refused(422, mentions="--max-triangles")
    assert draw(strict, "small") == draw(first, "small")
    first.send("DELETE", "/v1/meshes/small").ok(204)
    assert len(assets(folder, small)) == 2
    first.put("twin", large).ok(200)
    assert not assets(folder, small)
    for name in ("twin", "large"):
        strict.send("DELETE", f"/v1/meshes/{name}").ok(204)
    assert not assets(folder, large)


def test_the_oldest_go_to_keep_within_both_limits(tmp_path, start_daemon):
    api = start_daemon("--data-dir", tmp_path, "--asset-cache-mb", "1", "--store-mb", "6").client
    models = [ring(index, 80, 40) for index in range(10)]
    for index, model in enumerate(models):
        api.put(f"m{index}", model).ok(201)
        assert usage(tmp_path) <= MIB
    kept = [bool(assets(tmp_path, model)) for model in models]
    assert kept == sorted(kept) and 2 <= sum(kept) < 10

    large = ring("large", 320, 80)
    api.put("large", large).ok(201)
    assert not assets(tmp_path, large)
    assert 0 < usage(tmp_path) <= 6 * MIB - len(large) - sum(map(len, models))


def test_a_limit_of_0_keeps_nothing(tmp_path, start_daemon):
    start_daemon("--data-dir", tmp_path, "--asset-cache-mb", "0").client.put("a", ring(0)).ok(201)
    assert not (tmp_path / "assets").exists()


def test_a_full_or_read_only_disk_costs_only_the_cache(tmp_path):
    folder = tmp_path / "disk"
    flags = ["--workers", "1", "--data-dir", folder, "--resident-mb", "1"]
    with stored.small_disk(folder, 72), Daemon(tmp_path, *flags) as daemon:
        api, models = daemon.client, [ring(index, 200, 50) for index in range(3)]
        for index, model in enumerate(models):
            api.put(f"m{index}", model).ok(201)
        picture = draw(api, "m2")
        assert len(assets(folder)) == 3

        os.truncate(*assets(folder, models[0]), 9000)
        subprocess.run(["mount", "-o", "remount,ro", folder], check=True)
        assert draw(api, "m0") == picture
        with without_imports(daemon):
            assert draw(api, "m1") == picture
        subprocess.run(["mount", "-o", "remount,rw", folder], check=True)

        # An upload fits only into the space that the cache has.
        (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free))
        api.put("last", ring("last", 100, 50)).ok(201)
        assert draw(api, "m2") == picture
        assert not assets(folder)
