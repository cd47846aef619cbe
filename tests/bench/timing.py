"""Times facetd through its interfaces, and prints Markdown tables."""

import collections
import os
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median
from urllib.parse import urlencode

from support import client, processes
from support.daemon import BINARY, Daemon, environment

WORKERS = 2


def repeats(count):
    """BENCH_SCALE multiplies every count of repeats."""
    return max(round(count * float(os.environ.get("BENCH_SCALE", "1"))), 1)


def yaws(count):
    """Views that are spread evenly around a model."""
    count = repeats(count)
    return [f"{(30 + 360 * i / count) % 360:.3f}" for i in range(count)]


def row(*cells):
    texts = (f"{cell:.1f}" if isinstance(cell, float) else cell for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def table(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def summary(ratios, worst=min, digits=1):
    return f"**{geometric_mean(ratios):.{digits}f}**; worst {worst(ratios):.{digits}f}"


def daemon_in(folder, *flags, workers=WORKERS, env=None):
    """A daemon with a new folder of its own."""
    return Daemon(Path(tempfile.mkdtemp(dir=folder)), "--workers", str(workers), *flags, env=env)


def cpu_ms(daemon):
    """The processor time so far of the threads that the daemon and its children have now."""
    threads = (
        (pid, task.name)
        for pid in processes.family(daemon)
        for task in Path(f"/proc/{pid}/task").glob("*")
    )
    stats = (processes.read(pid, f"task/{thread}/schedstat") for pid, thread in threads)
    return sum(int(stat.split()[0]) for stat in stats if stat) / 1e6


def pss_mb(daemon):
    rollups = (processes.read(pid, "smaps_rollup") for pid in processes.family(daemon))
    return sum(int(kb) for text in rollups for kb in re.findall(r"^Pss: +(\d+)", text, re.M)) / 1024


def run_ms(command, **options):
    """Runs a program to its end. Gives its time, and its processor time with its children's."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, **options)
    elapsed = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert result.returncode == 0, result.stderr
    return elapsed * 1e3, (sum(after[:2]) - sum(before[:2])) * 1e3


def command_ms(folder, model, fields, env=None):
    """As run_ms, of `facetd render`."""
    output = folder / "picture"
    output.unlink(missing_ok=True)
    assignments = (f"{name}={value}" for name, value in ({"format": "png"} | fields).items())
    command = [BINARY, "render", model, "-o", output, *assignments]
    times = run_ms(command, env=environment(folder, env))
    assert output.stat().st_size > 200
    return times


class Timer:
    """Times requests from the client's side, on one connection, and keeps their stages."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.connection = daemon.client.connect().thing
        self.connection.connect()
        self.stages = collections.defaultdict(list)
        self.body, self.headers = b"", {}
        self.cpu_ms = 0.0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def send(self, method, path, body=None, headers=None):
        start = time.perf_counter()
        self.connection.request(method, path, body, headers or {})
        reply = self.connection.getresponse()
        self.body, self.headers = reply.read(), reply.headers
        elapsed = (time.perf_counter() - start) * 1e3
        assert reply.status < 300, self.body
        for stage, ms in re.findall(r"(\w+);dur=([\d.]+)", reply.headers["Server-Timing"] or ""):
            self.stages[stage].append(float(ms))
        return elapsed

    def put(self, name, model):
        return self.send("PUT", f"/v1/meshes/{name}", model)

    def render(self, yaw, **fields):
        angle = "camera.roll" if "camera.eye" in fields else "camera.yaw"
        return self.send("GET", f"/v1/render?{urlencode({angle: yaw} | fields)}")

    def upload(self, name, model, yaw, **fields):
        form = client.multipart(
            client.dotted({"camera.yaw": yaw} | fields), {"mesh": (name, model)}
        )
        return self.send("POST", "/v1/render", *form)

    def typical(self, count, warm_up=2 * WORKERS, **fields):
        """The median over `count` views, after every worker has the mesh. Sets `cpu_ms` to their
        mean processor time."""
        for i in range(warm_up):
            self.render(7 + 360 * i / warm_up, **fields)
        self.stages.clear()
        before = cpu_ms(self.daemon)
        times = [self.render(yaw, **fields) for yaw in yaws(count)]
        self.cpu_ms = (cpu_ms(self.daemon) - before) / len(times)
        return median(times)

    def in_turn(self, count, requests, **fields):
        """The median of each request. They take turns at each view, so that a host whose speed
        drifts slows all alike."""
        for request in requests:
            self.typical(1, **fields, **request)
        views = [[self.render(yaw, **fields, **one) for one in requests] for yaw in yaws(count)]
        return [median(times) for times in zip(*views)]

    def typical_upload(self, count, name, versions, **fields):
        """The median of one call. `versions` gives the bytes for each index, from 0."""
        self.upload(name, versions(0), "0", **fields)
        self.stages.clear()
        views = enumerate(yaws(count), 1)
        return median(self.upload(name, versions(i), yaw, **fields) for i, yaw in views)

    def breakdown(self):
        stages = {stage: median(times) for stage, times in self.stages.items()}
        return ", ".join(
            f"{stage} {ms:.1f}" for stage, ms in stages.items() if stage != "total" and ms >= 0.15
        )
