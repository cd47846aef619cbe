"""kill -9 in the middle of uploads, replacements and deletions."""

import http.client
import os
import random
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import formats, shapes, stored
from support.daemon import Daemon

ROUNDS = 200
WRITERS = 4
NAMES_EACH = 2

# Few, so that names often share content, and each with its own number of triangles.
MODELS = [formats.binary_stl(shapes.torus(8 + index, 6)) for index in range(8)]
TRIANGLES = {stored.sha256(model): struct.unpack_from("<I", model, 80)[0] for model in MODELS}


class Writer:
    """Changes names of its own, and knows what each may hold: a hash, or None for nothing."""

    def __init__(self, index):
        self.random = random.Random(index)
        self.allowed = {f"w{index}-{k}": {None} for k in range(NAMES_EACH)}
        self.acknowledged = 0
        self.running = False

    def change(self, api):
        name = self.random.choice(list(self.allowed))
        model = self.random.choice([None, None, None, *MODELS])
        (before,) = self.allowed[name]
        after = model and stored.sha256(model)
        self.allowed[name].add(after)
        if model:
            api.put(name, model).ok(200 if before else 201)
        else:
            api.send("DELETE", f"/v1/meshes/{name}").ok(204 if before else 404)
        self.allowed[name] = {after}
        self.acknowledged += 1

    def run(self, api, doomed):
        try:
            while self.running:
                self.change(api)
        except (OSError, http.client.HTTPException):
            assert doomed

    def check(self, api, listed):
        for name, allowed in self.allowed.items():
            found = listed.get(name)
            assert found in allowed
            self.allowed[name] = {found}
            if found:
                assert len(api.triangles(mesh=name, version=found)) == TRIANGLES[found]


def kill(daemon):
    daemon.process.kill()
    daemon.process.communicate()


def write_until_killed(writers, daemons, victim, delay_s):
    with ThreadPoolExecutor(len(writers)) as threads:
        runs = []
        for index, writer in enumerate(writers):
            daemon = daemons[index % len(daemons)]
            writer.running = True
            runs.append(threads.submit(writer.run, daemon.client, daemon is victim))
        time.sleep(delay_s)
        kill(victim)
        for writer in writers:
            writer.running = False
        for run in runs:
            run.result()


@pytest.mark.parametrize("count", [1, 2], ids=["one daemon", "two daemons"])
def test_acknowledged_changes_outlast_kills(tmp_path, count):
    folder = tmp_path / "data"
    chance = random.Random(count)
    writers = [Writer(index) for index in range(WRITERS)]
    daemons = []
    mid_change = 0

    def start(index):
        home = tmp_path / str(index)
        home.mkdir(exist_ok=True)
        return Daemon(home, "--workers", "1", "--imports", "2", "--data-dir", folder)

    try:
        daemons.extend(start(index) for index in range(count))
        for _ in range(ROUNDS):
            victim = chance.randrange(count)
            write_until_killed(writers, daemons, daemons[victim], chance.uniform(0.005, 0.08))
            mid_change += "-" in (folder / "lock").read_text() or any(folder.glob("incoming/*"))
            daemons[victim] = start(victim)

            api = daemons[victim].client
            listed = {m["name"]: m["hash"] for m in api.get("/v1/meshes").ok().json()["meshes"]}
            for writer in writers:
                writer.check(api, listed)
            # A change waits for the sweep that follows a start.
            api.send("DELETE", "/v1/meshes/absent").ok(404)
            assert stored.contents(folder) == set(listed.values())
            assert not os.listdir(folder / "incoming")
            used = sum(path.stat().st_size for path in folder.glob("content/*/files"))
            assert int((folder / "lock").read_text()) == used + 4096 * len(listed)
    finally:
        for daemon in daemons:
            if daemon.process.returncode is None:
                kill(daemon)
    acknowledged = sum(writer.acknowledged for writer in writers)
    print(f"{ROUNDS} kills, {mid_change} of them in mid-change; {acknowledged} acknowledged")
    assert mid_change and acknowledged


def test_a_mesh_deleted_elsewhere_leaves_memory(tmp_path, start_daemon):
    holder, other = (start_daemon("--data-dir", tmp_path) for _ in range(2))

    def mappings():
        with open(f"/proc/{holder.process.pid}/maps") as maps:
            return maps.read().count("memfd:facetd")

    idle = mappings()
    holder.client.put("passing", MODELS[0]).ok(201)
    assert mappings() > idle
    other.client.send("DELETE", "/v1/meshes/passing").ok(204)
    stored.eventually(lambda: mappings() == idle)
