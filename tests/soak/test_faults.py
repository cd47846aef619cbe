"""Workers, the importer and its parsers are killed at random while clients keep them busy."""

import http.client
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

from support import formats, processes, shapes

CLIENTS, REQUESTS_EACH, MEAN_PAUSE_S = 6, 500, 0.3
STILL = {"mesh": "demo:knot", "width": 96}
MODEL = formats.obj(shapes.torus(120, 60))
KINDS = {
    "still": lambda api: api.render(STILL),
    "effect": lambda api: api.render(STILL, effect="crystals"),
    "stored": lambda api: api.render(STILL, mesh="stored"),
    "upload": lambda api: api.render_file(MODEL, width=96),
    "sequence": lambda api: api.render(STILL, format="zip", sequence={"frames": 4}),
}


def ask(api, kind, expected):
    try:
        reply = KINDS[kind](api)
    except (http.client.IncompleteRead, ConnectionResetError):
        assert kind == "sequence"
        return "broken off"
    if reply.status == 200:
        assert reply.body == expected
        return "right"
    return reply.refused(503, "worker_lost")["code"]


def test_children_killed_at_random(start_daemon):
    daemon = start_daemon("--workers", "2")
    api = daemon.client
    api.put("stored", MODEL).ok(201)
    expected = {kind: send(api).ok().body for kind, send in KINDS.items()}

    def client(seed):
        kinds = random.Random(seed).choices(list(KINDS), k=REQUESTS_EACH)
        return Counter(ask(api, kind, expected[kind]) for kind in kinds)

    dice, kills, start = random.Random(0), 0, time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, seed) for seed in range(CLIENTS)]
        while wait(clients, dice.expovariate(1 / MEAN_PAUSE_S)).not_done:
            # The killing has an end, so that the test has one on a machine of any speed.
            if kills < 300 and (victims := processes.family(daemon)[1:]):
                processes.send([dice.choice(victims)], signal.SIGKILL)
                kills += 1
    outcomes = sum((client.result() for client in clients), Counter())
    print(f"\n{kills} kills in {time.monotonic() - start:.0f} s: {dict(outcomes)}")
    assert 0 < outcomes.total() - outcomes["right"] <= kills
    processes.eventually(lambda: all(ask(api, k, expected[k]) == "right" for k in KINDS))
