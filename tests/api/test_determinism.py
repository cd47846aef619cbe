"""The same request gives the same bytes."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import formats, materials, shapes
from support.gltf import Gltf

MODEL = formats.obj(shapes.torus())
VARIANTS = [
    {},
    {"effect": "crystals", "seed": 3},
    {"effect": "crystals", "params": {"length": 0.3, "color": "#f00"}, "background": "#123"},
    {"effect": "rotate", "time": 1.5, "params": {"sides": "front", "axis": "random"}},
    {"effect": "rotate", "lighting": "unlit", "antialias": False},
    {"effect": "voxelize", "width": 100, "height": 40},
    {"effect": "voxelize", "glow": 0, "up": "x", "camera": {"projection": "orthographic"}},
    {"effect": "voxelize", "format": "stl"},
    {"effect": "crystals", "format": "zip", "sequence": {"frames": 4}},
    {"material": {"color": "#0a0", "metallic": 1}, "exposure": 2, "sequence": {"frames": 4}},
]


def test_across_workers_daemons_and_request_order(api, start_daemon):
    fresh = start_daemon().client
    meshes = [fresh.store(MODEL), "demo:torus"]
    assert api.store(MODEL) == meshes[0]
    requests = [{"mesh": mesh, "width": 64} | variant for mesh in meshes for variant in VARIANTS]
    expected = [fresh.render(request).ok().body for request in requests]
    assert len(set(expected)) == len(requests)

    order = random.Random(1).sample(list(range(len(requests))) * 3, 3 * len(requests))
    with ThreadPoolExecutor(4) as pool:
        bodies = pool.map(lambda i: api.render(requests[i]).ok().body, order)
        assert [requests[i] for i, body in zip(order, bodies) if body != expected[i]] == []


def test_for_any_number_of_threads(start_daemon):
    """A worker has a thread for each core that it may use, and llvmpipe has its own number."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        single = start_daemon().client
    finally:
        os.sched_setaffinity(0, cores)
    clients = [single, start_daemon(env={"LP_NUM_THREADS": "5"}).client]
    points = np.random.default_rng(1).normal(size=(60_000, 3))
    for model, fields in [
        (materials.still_life(), {"shadow": 1, "glow": 1, "grid": 1}),
        (materials.still_life(), {"width": 1100}),
        (formats.binary_stl(shapes.pebble(20_000)[100:]), {"material": {"color": "#0088ff88"}}),
        (Gltf().show(points, mode=0).glb(), {"width": 64}),
        (MODEL, {"effect": "crystals"}),
    ]:
        request = {"width": 200} | fields
        assert len({client.render_file(model, request).ok().body for client in clients}) == 1


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_stored_and_one_call(api, variant):
    request = {"width": 64, "detail": "full"} | variant
    stored = api.render(request, mesh=api.store(MODEL)).ok()
    assert api.render_file(MODEL, request).ok().body == stored.body


@pytest.mark.parametrize("effect", ["crystals", "rotate", "voxelize"])
def test_the_seed_decides(api, effect):
    request = {"mesh": api.store(MODEL), "effect": effect, "width": 64}
    unset, zero, one = (api.render(request | s).ok().body for s in ({}, {"seed": 0}, {"seed": 1}))
    assert unset == zero != one
