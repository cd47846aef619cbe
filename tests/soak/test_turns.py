"""Cheap work gets through beside heavy work, and heavy work still finishes."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support import formats, heavy, processes, shapes

WORKERS = 2
THUMBNAIL = {"mesh": "demo:knot", "width": 256}


def seconds(send, count):
    times = []
    for _ in range(count):
        start = time.monotonic()
        send().ok()
        times.append(time.monotonic() - start)
        time.sleep(0.03)
    return np.array(times)


def test_thumbnails_beside_heavy_stills_and_imports(start_daemon):
    daemon = start_daemon("--workers", str(WORKERS), "--timeout", "120")
    client, part = daemon.client, formats.binary_stl(shapes.torus())
    slow = heavy.slow_obj(200_000_000)
    cheap = {
        "stored": lambda: client.render(THUMBNAIL),
        "one call": lambda: client.render_file(part, width=256),
    }
    costly = [
        lambda: client.render(THUMBNAIL, effect="fur", width=4096),
        lambda: client.send("POST", "/v1/meshes", slow),
    ]
    idle = {name: np.median(seconds(send, 40)) for name, send in cheap.items()}
    done = threading.Event()

    def repeat(send):
        statuses = [send().status]
        while not done.is_set():
            statuses.append(send().status)
        return statuses

    # One more of each than there are workers, so that none is ever free.
    senders = costly * (WORKERS + 1)
    with ThreadPoolExecutor(len(senders)) as clients:
        replies = [clients.submit(repeat, send) for send in senders]
        try:
            processes.eventually(lambda: len(processes.parsers(daemon)) >= WORKERS)
            ratios = {name: seconds(send, 100) / idle[name] for name, send in cheap.items()}
        finally:
            done.set()
    print()
    for name, ratio in ratios.items():
        median, most = np.percentile(ratio, [50, 95])
        print(f"{name}: {idle[name] * 1e3:.0f} ms idle; median {median:.1f}x, 95% {most:.1f}x")
    assert {status for reply in replies for status in reply.result()} <= {200, 201}
    assert all(np.mean(ratio <= 10) >= 0.95 for ratio in ratios.values())


def test_textures_past_a_worker_s_share_are_uploaded_once(start_daemon):
    client = start_daemon("--resident-mb", "64").client
    mesh = client.store(heavy.textured_tiles(3, 4096))
    client.render(THUMBNAIL).ok()
    times = []
    for _ in range(6):
        times.extend(seconds(lambda: client.render(THUMBNAIL, mesh=mesh), 1))
        client.render(THUMBNAIL).ok()
    print(f"\nthe first frame takes {times[0] / np.median(times):.0f} times as long as the rest")
    assert np.median(times) < times[0] / 5
