"""More work than the workers can do. Times are printed, and never asserted."""

import contextlib
import json
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import formats, processes, shapes

WORKERS, QUEUE, SECONDS = 2, 8, 8
STILL = json.dumps({"mesh": "demo:knot", "effect": "crystals"})


def offer(api, clients, rate=None):
    """Each status's replies a second. With no `rate`, clients ask again as soon as they can."""
    start = time.monotonic()

    def client(number):
        statuses = Counter()
        with api.connect() as connection:
            while time.monotonic() < start + SECONDS:
                if rate:
                    due = start + (number + statuses.total() * clients) / rate
                    time.sleep(max(0, due - time.monotonic()))
                connection.request("POST", "/v1/render", STILL)
                response = connection.getresponse()
                response.read()
                statuses[response.status] += 1
        return statuses

    with ThreadPoolExecutor(clients) as pool:
        statuses = sum(pool.map(client, range(clients)), Counter())
    return {status: count / (time.monotonic() - start) for status, count in statuses.items()}


def test_ten_times_capacity(start_daemon):
    api = start_daemon("--workers", str(WORKERS), "--queue", str(QUEUE)).client
    peak = max(offer(api, clients)[200] for clients in (WORKERS, WORKERS + QUEUE))
    rates = offer(api, 10 * (WORKERS + QUEUE), 10 * peak)
    print(
        f"\npeak {peak:.0f} images/s; offered {sum(rates.values()):.0f}/s: "
        f"{rates[200]:.0f} images/s, {rates[200] / peak:.0%} of the peak"
    )
    assert set(rates) == {200, 429}


@contextlib.contextmanager
def sequences(api, effect, count):
    clip = {"mesh": "demo:knot", "effect": effect, "width": 1024, "sequence": {"frames": 900}}
    begun, enough = threading.Barrier(count + 1), threading.Event()

    def watch():
        with api.stream("POST", "/v1/render", json.dumps(clip)) as response:
            begun.wait()
            while not enough.is_set():
                assert response.status == 200 and response.read1(1 << 20)

    with ThreadPoolExecutor(count) as pool:
        watchers = [pool.submit(watch) for _ in range(count)]
        try:
            begun.wait(100)
            yield
        finally:
            enough.set()
    for watcher in watchers:
        watcher.result()


def times_ms(send, expected):
    """The median and the 95th percentile."""
    times = []
    for _ in range(60):
        time.sleep(0.03)
        start = time.perf_counter()
        assert send().ok().body == expected
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


@pytest.mark.parametrize("effect", ["crystals", "fur"])
def test_a_thumbnail_among_long_sequences(start_daemon, effect):
    daemon = start_daemon("--workers", str(WORKERS))
    api, model = daemon.client, formats.binary_stl(shapes.torus(70, 36))
    kinds = {
        "stored": lambda: api.render(mesh="demo:knot", width=256),
        "uploaded": lambda: api.render_file(model, width=256),
    }
    expected = {kind: send().ok().body for kind, send in kinds.items()}
    idle = {kind: times_ms(send, expected[kind])[0] for kind, send in kinds.items()}
    with sequences(api, effect, 2 * WORKERS):
        processes.eventually(lambda: len(processes.workers(daemon)) > WORKERS)
        for kind, send in kinds.items():
            median, slow = times_ms(send, expected[kind])
            print(
                f"\n{kind} thumbnail among {effect}: {idle[kind]:.1f} ms idle, {median:.1f} ms "
                f"busy ({median / idle[kind]:.1f} times; 95% within {slow:.0f} ms)"
            )
