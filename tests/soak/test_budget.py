"""Everything that takes much memory, at once, against --memory-mb."""

import collections
import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import formats, heavy, processes, shapes

LOAD_S = 30
THUMBNAIL = {"mesh": "demo:knot", "width": 256}
CLEAN = {429: {"queue_full", "uploads_full", "memory_full"}, 503: {"deadline_passed"}}


@pytest.fixture(scope="module")
def models():
    return {
        "textures": heavy.textured_tiles(12, 4096),
        "helmet": heavy.textured_tiles(4, 2048),
        "cloud": heavy.cloud(5_000_000),
        "scan": formats.binary_stl(shapes.torus(1000, 600)),
        "cone": heavy.cone(200_000),
        "part": formats.binary_stl(shapes.torus()),
    }


def heavy_kinds(client, models):
    """Each kind of request, and how many clients send it."""

    def stored(name):
        reply = client.put(name, models[name])
        return client.render(mesh=name) if reply.status < 300 else reply

    video = {"format": "mp4", "width": 1280, "height": 720, "sequence": {"frames": 8}}
    return {
        name: (lambda name=name: stored(name), 1) for name in ("textures", "cloud", "scan", "cone")
    } | {
        "one call": (lambda: client.render_file(models["helmet"], width=256), 30),
        "large upload": (lambda: client.render_file(models["scan"], width=256), 3),
        "4096 pixels": (lambda: client.render(THUMBNAIL, width=4096, shadow=1), 2),
        "fur": (lambda: client.render(THUMBNAIL, width=4096, effect="fur"), 1),
        "video": (lambda: client.render(THUMBNAIL | video), 2),
    }


def outcome(reply):
    """A digest of a picture, "never" for a 422 of the budget, or "later" for a wait."""
    if reply.status == 200:
        return hashlib.sha256(reply.body).hexdigest()
    if reply.status == 422:
        reply.refused(422, "limit_exceeded", mentions="--memory-mb")
        return "never"
    assert reply.refused(reply.status)["code"] in CLEAN.get(reply.status, ()), reply
    return "later"


class Gauge(threading.Thread):
    """Records the most unreclaimable memory that the daemon's processes hold."""

    def __init__(self, daemon):
        super().__init__(daemon=True)
        self.watched, self.peak, self.is_on = daemon, 0, True
        self.start()

    def now(self):
        return processes.unreclaimable_mib(processes.family(self.watched))

    def run(self):
        while self.is_on:
            self.peak = max(self.peak, self.now())
            time.sleep(0.01)


@pytest.mark.parametrize(("budget", "workers"), [(512, 1), (1024, 2), (4096, 2)])
def test_the_budget_holds_under_everything_at_once(start_daemon, models, budget, workers):
    daemon = start_daemon("--memory-mb", str(budget), "--workers", str(workers))
    client, gauge = daemon.client, Gauge(daemon)
    kinds = heavy_kinds(client, models)
    thumbnails = {
        "thumbnail": lambda: client.render(THUMBNAIL),
        "one-call thumbnail": lambda: client.render_file(models["part"], width=256),
    }
    outcomes = {name: [outcome(send().ok())] for name, send in thumbnails.items()}
    idle = gauge.now()
    outcomes |= {name: [] for name in kinds}
    end = time.monotonic() + LOAD_S

    def repeat(name, send):
        while time.monotonic() < end:
            outcomes[name].append(outcome(send()))
            time.sleep(2 if outcomes[name][-1] == "never" else 0.2)

    senders = [(name, send) for name, (send, count) in kinds.items() for _ in range(count)]
    senders += thumbnails.items()
    with ThreadPoolExecutor(len(senders)) as clients:
        list(clients.map(lambda sender: repeat(*sender), senders))

    print()
    for name, seen in outcomes.items():
        print(f"{name}: {dict(collections.Counter(each[:5] for each in seen))}")
        # Whatever was answered under load is what the daemon answers alone.
        if answers := set(seen) - {"later"}:
            send = thumbnails.get(name) or kinds[name][0]
            assert answers == {outcome(send())}, name
    assert all("later" not in outcomes[name] for name in thumbnails)
    # Each is sent five times a second at most, and must not spend most of the run waiting.
    assert all(len(outcomes[name]) > LOAD_S / 2 for name in thumbnails)
    assert set(outcomes["one call"]) - {"later", "never"}

    for name in models:
        assert client.send("DELETE", f"/v1/meshes/{name}").status in (204, 404)
    # The spare worker has started since, and each worker may keep 64 MiB of scraps.
    near_idle = idle + 80 + 64 * (workers + 1)
    deadline = time.monotonic() + 20
    while (after := gauge.now()) > near_idle and time.monotonic() < deadline:
        time.sleep(0.2)
    gauge.is_on = False
    print(
        "by process:", [round(processes.unreclaimable_mib([p])) for p in processes.family(daemon)]
    )
    print(f"--memory-mb {budget}: {idle:.0f} MiB idle, {gauge.peak:.0f} at most, {after:.0f} after")
    assert gauge.peak <= budget
    assert after <= near_idle
