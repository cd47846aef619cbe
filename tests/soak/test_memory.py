"""What the largest frame costs, and that each limit refuses before the memory is spent."""

import resource
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from support import formats, oversized, processes, shapes

CAP_MB = 200
KNOT = {"mesh": "demo:knot", "width": 64}
MODELS = oversized.cases(triangles=20_000_000, unpacked_mb=2048, side=16384)


def held_mb(pids):
    return processes.megabytes(pids, "RssAnon", "RssShmem")


def measure(daemon, send):
    """Gives the reply, the seconds, and the most megabytes added, looking every 2 ms."""
    pids = processes.family(daemon)
    before = peak = held_mb(pids)
    start = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(send)
        while wait([reply], 0.002).not_done:
            parsers = " ".join(processes.read(pid, f"task/{pid}/children") for pid in pids[1:])
            peak = max(peak, held_mb(pids + parsers.split()))
    return reply.result(), time.monotonic() - start, peak - before


FRAMES = {name: ({"format": name}, 300) for name in ("png", "jpeg", "gif", "zip", "sheet")} | {
    "opaque webp": ({"format": "webp", "background": "#fff"}, 300),
    # For alpha, and without loss, libwebp makes several working copies at four bytes a pixel.
    "transparent webp": ({"format": "webp"}, 600),
    "lossless webp": ({"format": "webp", "quality": 100}, 600),
}


@pytest.mark.parametrize("title", FRAMES)
def test_the_largest_frame(start_daemon, title):
    fields, budget_mb = FRAMES[title]
    daemon = start_daemon("--timeout", "100")
    request = KNOT | {"effect": "crystals", "glow": 1, "shadow": 1, "occlusion": 1}
    daemon.client.render(request).ok()
    reply, seconds, added = measure(
        daemon, lambda: daemon.client.render(request | fields, width=4096)
    )
    print(f"\n4096 x 4096 as {title}: {seconds:.1f} s, {added:.0f} MB more")
    reply.ok()
    assert added < budget_mb


def cap(daemon):
    """Lets each process, and each parser to come, allocate CAP_MB more than it has."""
    for pid in processes.family(daemon):
        size = int((processes.megabytes([pid], "VmData") + CAP_MB) * 1e6)
        resource.prlimit(pid, resource.RLIMIT_DATA, (size, size))


def model(title):
    return lambda: ("POST", "/v1/meshes", MODELS[title][1]())


def query(fields):
    return lambda: ("GET", f"/v1/render?mesh=demo:knot&{fields}")


def large_stl():
    return "POST", "/v1/meshes", formats.binary_stl(shapes.torus(600, 300))


# A setting, a value for it where the default is too costly to pass, a status and a request.
LIMITS = [
    ("--max-model-mb", None, 413, lambda: ("PUT", "/v1/meshes/a", b"", {"Content-Length": 2**30})),
    ("--max-json-kb", None, 413, lambda: ("POST", "/v1/render", b" " * 2**21)),
    ("--max-frames", None, 422, query("sequence.frames=1001")),
    ("--max-megapixels", None, 422, query("sequence.frames=1000&width=4096")),
    ("--max-emitted", "100000", 422, query("effect=voxelize&params.cell_size=0.01&format=stl")),
    ("--max-triangles", None, 422, model("glTF, declared count")),
    ("--max-triangles", None, 422, model("3MF, instances")),
    ("--max-unpacked-mb", None, 422, model("glTF, unpacked size")),
    ("--max-unpacked-mb", None, 422, model("OBJ, all textures")),
    ("--max-texture-side", None, 422, model("OBJ, texture side")),
    ("--import-memory-mb", "16", 422, large_stl),
    ("--store-mb", "1", 507, large_stl),
]


@pytest.mark.parametrize(("setting", "value", "status", "make"), LIMITS)
def test_a_limit_under_a_memory_cap(start_daemon, setting, value, status, make):
    daemon = start_daemon(*([setting, value] if value else []))
    request = make()
    cap(daemon)
    reply, seconds, added = measure(daemon, lambda: daemon.client.send(*request))
    print(f"\n{setting}: {reply.status} in {seconds * 1e3:.0f} ms, {added:.0f} MB more")
    reply.refused(status, mentions=setting)
    assert added < CAP_MB
    daemon.client.render(KNOT).ok()
    assert "worker was lost" not in daemon.log()
