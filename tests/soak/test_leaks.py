"""100 thousand mixed requests leave memory and descriptors where they were."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

from support import formats, processes, shapes
from support.client import multipart

ROUNDS, CLIENTS, REQUESTS_EACH = 10, 4, 2500
WARM_ROUNDS = 2
SLACK_MB = 8  # A leak of 100 bytes a request passes this.
STILL = {"mesh": "demo:cube", "width": 16}
CLIP = json.dumps(STILL | {"format": "zip", "sequence": {"frames": 3}})
BOX = formats.binary_stl(shapes.box())
FORM = multipart({"width": "16"}, {"mesh": ("box.stl", BOX)})


def menu(name, model):
    """Rows of a weight, the statuses allowed, and a request. No statuses: the client leaves."""
    mesh = f"/v1/meshes/{name}"
    return [
        (30, {200}, ("POST", "/v1/render", json.dumps(STILL), {})),
        (
            3,
            {200},
            ("GET", "/v1/render?mesh=demo:cube&width=16&effect=explode&format=webp", None, {}),
        ),
        (15, {200, 404}, ("GET", f"/v1/render?mesh={name}&width=16&format=jpeg", None, {})),
        (3, {200}, ("POST", "/v1/render", CLIP, {})),
        (4, {200}, ("POST", "/v1/render", *FORM)),
        (4, {200, 201}, ("PUT", mesh, model, {})),
        (3, {204, 404}, ("DELETE", mesh, None, {})),
        (1, {422}, ("PUT", mesh, b"not a model", {})),
        (6, {200, 404}, ("GET", mesh, None, {})),
        (4, {200}, ("GET", "/v1/meshes", None, {})),
        (6, {200}, ("GET", "/readyz", None, {})),
        (6, {422}, ("POST", "/v1/render", json.dumps(STILL | {"wdith": 1}), {})),
        (6, {400}, ("POST", "/v1/render", "{", {})),
        (3, None, ("POST", "/v1/render", CLIP, {})),
        (2, None, ("POST", "/v1/render", *FORM)),
        (4, None, ("PUT", mesh, model, {"Content-Length": str(2 * len(model))})),
    ]


def run_client(api, seed):
    dice, name = random.Random(seed), f"mesh-{seed % CLIENTS}"
    with api.connect() as connection:
        for _ in range(REQUESTS_EACH):
            rows = menu(name, dice.randbytes(8).hex().encode() + BOX[16:])
            _, statuses, request = dice.choices(rows, [row[0] for row in rows])[0]
            connection.request(*request)
            if statuses is None:
                connection.close()
                continue
            response = connection.getresponse()
            body = response.read()
            assert response.status in statuses, body
    assert api.send("DELETE", f"/v1/meshes/{name}").status in (204, 404)


def usage(daemon):
    """Megabytes, descriptors and mappings: the least of a few looks, as dropped work winds down."""
    looks = []
    for _ in range(10):
        time.sleep(0.1)
        pids = processes.family(daemon)
        memory = processes.megabytes(pids, "RssAnon", "RssShmem")
        mappings = sum(processes.read(pid, "maps").count("(deleted)") for pid in pids)
        looks.append((round(memory, 1), processes.descriptors(pids), mappings))
    return tuple(map(min, zip(*looks, strict=True)))


def test_memory_and_descriptors_stay_flat(start_daemon):
    daemon = start_daemon("--workers", "2")
    history, start = [], time.monotonic()
    for number in range(ROUNDS):
        seeds = range(number * CLIENTS, (number + 1) * CLIENTS)
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(run_client, [daemon.client] * CLIENTS, seeds))
        history.append(usage(daemon))
    print(f"\nin {time.monotonic() - start:.0f} s; MB, descriptors, mapped blobs: {history}")
    warm, last = history[WARM_ROUNDS - 1], history[-1]
    assert last[0] < warm[0] + SLACK_MB
    assert last[1] <= warm[1] and last[2] <= warm[2]
    assert "worker was lost" not in daemon.log()
