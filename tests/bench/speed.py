"""facetd against its peers, in one run. Prints Markdown: speed.py [SECTION...]"""

import collections
import functools
import io
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import limits
import numpy as np
import peers
from PIL import Image
from support import client, formats, processes, rigs, shapes, textured, threemf
from support.daemon import BINARY, Daemon, environment
from support.gltf import Gltf

SIZES = {"5k": 5_000, "70k": 70_000, "1M": 1_000_000}
REAL_MODELS = ["obj/spot_quadrangulated.obj", "stl/teapot.stl", "stl/angle_block.STL"]
REAL_CLIPS = ["field/gltf/CesiumMan.glb", "field/gltf/BoxAnimated.glb", "models/gltf/Fox/Fox.gltf"]
YAWS = (f"{i * 7.3 % 360:.3f}" for i in itertools.count())


class Timer:
    """Times requests from the client's side, on one connection, and keeps their stages."""

    def __init__(self, connection):
        self.connection = connection
        self.stages = collections.defaultdict(list)
        self.body = b""

    def send(self, method, path, body=None, headers=None):
        start = time.perf_counter()
        self.connection.request(method, path, body, headers or {})
        reply = self.connection.getresponse()
        self.body = reply.read()
        elapsed = (time.perf_counter() - start) * 1e3
        assert reply.status < 300, self.body
        for stage, ms in re.findall(r"(\w+);dur=([\d.]+)", reply.headers["Server-Timing"] or ""):
            self.stages[stage].append(float(ms))
        return elapsed

    def render(self, **fields):
        angle = "camera.roll" if "camera.eye" in fields else "camera.yaw"
        return self.send("GET", f"/v1/render?{angle}={next(YAWS)}&{urlencode(fields)}")

    def typical(self, count=40, **fields):
        """The median, after every worker has the mesh."""
        for _ in range(6):
            self.render(**fields)
        self.stages.clear()
        return median(self.render(**fields) for _ in range(count))

    def breakdown(self):
        stages = {stage: median(times) for stage, times in self.stages.items()}
        return ", ".join(
            f"{stage} {ms:.1f}" for stage, ms in stages.items() if stage != "total" and ms >= 0.15
        )


def row(*cells):
    print(
        "|", " | ".join(f"{c:.1f}" if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def table(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def pss_mb(daemon):
    rollups = (processes.read(pid, "smaps_rollup") for pid in processes.family(daemon))
    return sum(int(kb) for text in rollups for kb in re.findall(r"^Pss: +(\d+)", text, re.M)) / 1024


def indexed(file, shape):
    """The points and the primitive's members of a smooth, round shape."""
    points, indices = np.unique(shape.reshape(-1, 3), axis=0, return_inverse=True)
    return points, {"NORMAL": file.accessor(shapes.unit(points))}, file.accessor(indices, "u4")


def skinned_pebble(triangles, joints=8):
    """Closed and two-sided, so it is culled at rest. Every vertex has four weights."""
    file = Gltf()
    points, attributes, indices = indexed(file, shapes.pebble(triangles))
    place = (points[:, 1] - points[:, 1].min()) / np.ptp(points[:, 1]) * (joints - 4)
    nearest = place.astype(int).clip(max=joints - 4)[:, None] + np.arange(4)
    weights = np.maximum(2 - abs(nearest - 1 - place[:, None]), 1e-3)
    attributes |= rigs.influences(file, weights / weights.sum(axis=1, keepdims=True), nearest)
    bones = [file.add("nodes") for _ in range(joints)]
    for bone in bones:
        file.track(bone, "rotation", [0, 1], [(0, 0, 0, 1), rigs.turn((0, 1, 0), 8 * bone)])
    mesh = file.mesh(points, attributes, indices=indices)
    file.add("nodes", mesh=mesh, skin=file.add("skins", joints=bones))
    return file.glb()


def instanced_pebbles(triangles, count=100_000):
    file = Gltf()
    points, attributes, indices = indexed(file, shapes.pebble(triangles)[:triangles])
    places = np.random.default_rng(1).uniform(-100, 100, (count, 3))
    mesh = file.mesh(points, attributes, indices=indices)
    file.add("nodes", mesh=mesh, extensions=file.instances(translation=places))
    return file.glb()


def zipped_folder(model):
    """A GLB as it is, or a glTF file with its side files."""
    if model.suffix == ".glb":
        return model.read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in model.parent.iterdir():
            archive.write(path, path.name)
    return packed.getvalue()


def mixed_model(index):
    """The files of a model, its own first. Formats and sizes take turns; no two are equal."""
    shape = shapes.pebble((500, 2_000, 5_000, 1_000, 20_000)[index % 5]) * (1 + index / 4096)
    match index % 6:
        case 0 | 1:
            return {"model.stl": formats.binary_stl(shape)}
        case 2:
            return {"model.obj": formats.obj(shape)}
        case 3:
            return {"model.glb": Gltf().show(shape).glb()}
        case 4:
            return {"model.3mf": threemf.package(threemf.model(threemf.solid(1, shape)))}
    return {
        "model.obj": textured.square() + b"# %d\n" % index,
        "square.mtl": textured.mtl("map_Kd wood.png"),
        "wood.png": textured.encode(textured.quarters(256)),
    }


def peak_pss_mb(daemon, work):
    """Of all the daemon's processes together, its parsers included, while `work` runs."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(work)
        while not done.done():
            peak = max(peak, pss_mb(daemon))
            time.sleep(0.02)
    return peak, done.result()


class Bench:
    def __init__(self, folder, display):
        self.folder, self.display = folder, display
        self.models = {name: folder / f"{name}.stl" for name in SIZES}
        for name, path in self.models.items():
            path.write_bytes(formats.binary_stl(shapes.pebble(SIZES[name])))
        if shared := os.environ.get("TEST_MODELS"):
            self.models |= {Path(file).stem: Path(shared, "models", file) for file in REAL_MODELS}
        self.vtk = {}

    def daemon(self, *names, workers=2):
        daemon = Daemon(Path(tempfile.mkdtemp(dir=self.folder)), "--workers", str(workers))
        for name in names:
            daemon.client.put(name, self.models[name].read_bytes()).ok(201)
        return daemon

    def vtk_ms(self, name):
        if name not in self.vtk:
            self.vtk[name] = median(peers.vtk_ms(self.display, self.models[name], 15))
        return self.vtk[name]

    def resident(self):
        table("resident mesh", "facetd ms", "VTK ms", "ratio", "`detail=full` ms", "stages, ms")
        with self.daemon(*self.models) as daemon, daemon.client.connect() as connection:
            timer = Timer(connection)
            for name in self.models:
                theirs, full = self.vtk_ms(name), timer.typical(15, mesh=name, detail="full")
                ours = timer.typical(mesh=name)
                row(name, ours, theirs, theirs / ours, full, timer.breakdown())
            floor = timer.typical(
                mesh="demo:cube", **{"camera.eye": "0,0,9", "camera.target": "0,0,10"}
            )
            row("the floor: an empty frame", floor, "", "", "", timer.breakdown())

    def upload(self):
        table("new STL, one call", "facetd ms", "F3D ms", "ratio", "F3D peak MB", "stages, ms")
        with self.daemon() as daemon, daemon.client.connect() as connection:
            for name in SIZES:
                timer, times = Timer(connection), []
                shape = shapes.pebble(SIZES[name])
                for i in range(7 if name == "1M" else 21):
                    model = formats.binary_stl(shape * (1 + i / 64))
                    form = client.multipart(
                        {"camera.yaw": next(YAWS)}, {"mesh": ("new.stl", model)}
                    )
                    times.append(timer.send("POST", "/v1/render", *form))
                runs = [peers.f3d_ms(self.display, self.models[name], next(YAWS)) for _ in range(5)]
                theirs, memory = (median(column) for column in zip(*runs))
                row(name, median(times), theirs, theirs / median(times), memory, timer.breakdown())

    def effects(self):
        table("effect", "70k ms", "1M ms", "VTK's plain 70k against each", "stages at 1M, ms")
        theirs = self.vtk_ms("70k")
        with self.daemon("70k", "1M") as daemon, daemon.client.connect() as connection:
            timer = Timer(connection)
            for effect in daemon.client.get("/v1/effects").json()["effects"][1:]:
                ours = [
                    timer.typical(21, mesh=name, effect=effect["name"]) for name in ("70k", "1M")
                ]
                ratios = " / ".join(f"{theirs / ms:.1f}" for ms in ours)
                row(f"`{effect['name']}`", *ours, ratios, timer.breakdown())

    def rate(self, cores):
        """Images a second. The daemon inherits the cores, and the clients then share them too."""

        def work(_):
            with daemon.client.connect() as connection:
                timer = Timer(connection)
                for i in range(50):
                    timer.send("GET", f"/v1/render?mesh=70k&camera.yaw={time.time() % 360 + i}")

        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        with self.daemon("70k", workers=cores) as daemon, ThreadPoolExecutor(8) as clients:
            work(0)
            start = time.perf_counter()
            list(clients.map(work, range(8)))
            elapsed = time.perf_counter() - start
        os.sched_setaffinity(0, allowed)
        return 8 * 50 / elapsed

    def service(self):
        table("on the 70k mesh", "measured", "ratio")
        one, two = self.rate(1), self.rate(2)
        row(
            "images a second, 8 clients: two cores; one",
            f"{two:.0f}; {one:.0f}",
            f"{two / one:.2f}",
        )
        with self.daemon("70k") as daemon, daemon.client.connect() as connection:
            timer = Timer(connection)
            turn = timer.typical(5, mesh="70k", **{"sequence.frames": 60}) / 60
            still = timer.typical(mesh="70k")
            row(
                "ms a frame: a still; a 60-frame turntable",
                f"{still:.1f}; {turn:.1f}",
                f"{still / turn:.2f}",
            )
            for effect in ("none", "crystals"):
                timer.render(mesh="70k", effect=effect)
                ours, theirs = len(timer.body) / 1000, libpng_size(timer.body) / 1000
                row(
                    f"PNG kB, `{effect}`: ours; libpng's defaults",
                    f"{ours:.0f}; {theirs:.0f}",
                    f"{ours / theirs:.2f}",
                )

    def batch(self):
        """The command's time includes its start and its files. The daemon is warm, and its forms
        are made beforehand. BENCH_BATCH sets how many models there are."""
        count, cores = int(os.environ.get("BENCH_BATCH", "1000")), len(os.sched_getaffinity(0))
        forms = []
        for index in range(count):
            files = mixed_model(index)
            folder = self.folder / "batch" / str(index // 50) / str(index)
            folder.mkdir(parents=True)
            for name, data in files.items():
                (folder / name).write_bytes(data)
            forms.append(client.multipart(files=dict(zip(("mesh", "a", "b"), files.items()))))

        def send(share):
            with daemon.client.connect() as connection:
                for form in share:
                    Timer(connection).send("POST", "/v1/render", *form)

        with self.daemon(workers=cores) as daemon, ThreadPoolExecutor(4 * cores) as clients:
            list(clients.map(send, [forms[:6]] * cores))
            start = time.perf_counter()
            queue = iter(forms)
            list(clients.map(send, [queue] * 4 * cores))
            served = count / (time.perf_counter() - start)
        command = [BINARY, "render", "batch", "-o", "pictures/{path}.png", "--workers", str(cores)]
        start = time.perf_counter()
        subprocess.run(command, cwd=self.folder, env=environment(self.folder), check=True)
        batched = count / (time.perf_counter() - start)
        assert len(list(self.folder.glob("pictures/**/*.png"))) == count
        table("mixed models", "`facetd render`, a second", "the daemon in one call each", "ratio")
        row(f"{count:,}", batched, served, f"{batched / served:.2f}")

    def footprint(self):
        table("two workers", "measured")
        starts = []
        for _ in range(6):
            start = time.perf_counter()
            with self.daemon() as daemon:
                daemon.client.get("/readyz").ok()
                starts.append(time.perf_counter() - start)
        row("start to ready, warm shader cache", f"{median(starts[1:]):.2f} s")
        with self.daemon() as daemon, daemon.client.connect() as connection:
            timer = Timer(connection)
            row("PSS of all processes, idle", f"{pss_mb(daemon):.0f} MB")
            timer.typical(mesh="demo:cube")
            before = pss_mb(daemon)
            row("after 512-pixel frames", f"{before:.0f} MB")
            stored = timer.send("PUT", "/v1/meshes/1M", self.models["1M"].read_bytes())
            for detail in ("auto", "full"):
                timer.typical(10, mesh="1M", detail=detail)
                row(f"added by the 1M mesh, `detail={detail}`", f"{pss_mb(daemon) - before:.0f} MB")
            row("storing it, with its levels of detail", f"{stored / 1e3:.2f} s")

    def poses(self):
        table("animated model", "at rest, `detail=full`, ms", "posed, ms", "ratio", "stages, ms")
        models = {f"{name}, skinned": skinned_pebble(SIZES[name]) for name in SIZES}
        if shared := os.environ.get("TEST_MODELS"):
            models |= {Path(file).stem: zipped_folder(Path(shared, file)) for file in REAL_CLIPS}
        times = (f"{i * 0.0137:.4f}" for i in itertools.count())
        with self.daemon() as daemon, daemon.client.connect() as connection:
            for name, model in models.items():
                assert daemon.client.put("moving", model).status < 300
                still, moving = Timer(connection), Timer(connection)
                pairs = [
                    (
                        still.render(mesh="moving", detail="full"),
                        moving.render(mesh="moving", clip=0, time=next(times)),
                    )
                    for _ in range(36)
                ]
                rest, posed = (median(column) for column in zip(*pairs[6:]))
                row(name, rest, posed, f"{posed / rest:.2f}", moving.breakdown())

    def instances(self):
        table(
            "100,000 instances", "file, MB", "one call, s", "peak PSS of all processes, MB", "idle"
        )
        for triangles, effect in ((12, "none"), (192, "none"), (192, "voxelize")):
            model = instanced_pebbles(triangles)
            form = client.multipart({"effect": effect}, {"mesh": ("many.glb", model)})
            with self.daemon() as daemon, daemon.client.connect() as connection:
                idle = pss_mb(daemon)
                peak, ms = peak_pss_mb(
                    daemon, functools.partial(Timer(connection).send, "POST", "/v1/render", *form)
                )
            title = f"of {triangles} triangles, `effect={effect}`"
            row(title, len(model) / 1e6, ms / 1e3, f"{peak:.0f}", f"{idle:.0f}")

    def scale(self):
        table("binary STL, triangles", "one call, s", "parser's CPU to store it, s", "its peak MB")
        with self.daemon() as daemon, daemon.client.connect() as connection:
            importer = limits.find_importer(daemon)
            for count in (100_000, 1_000_000, 10_000_000):
                model = formats.binary_stl(shapes.pebble(count))
                form = client.multipart(files={"mesh": ("new.stl", model)})
                once = Timer(connection).send("POST", "/v1/render", *form)
                reply, seconds, peak = limits.measure(daemon.client, importer, model)
                reply.ok(201)
                row(f"{count:,}", f"{once / 1e3:.2f}", f"{seconds:.2f}", f"{peak:.0f}")


def libpng_size(png):
    """Through netpbm's pamtopng, which leaves libpng's settings alone."""
    pixels = np.asarray(Image.open(io.BytesIO(png)))
    header = b"P7\nWIDTH 512\nHEIGHT 512\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    return len(subprocess.check_output("pamtopng", input=header + pixels.tobytes()))


def main(*sections):
    with tempfile.TemporaryDirectory() as folder, peers.display() as display:
        bench = Bench(Path(folder), display)
        for section in sections or (
            "resident",
            "upload",
            "effects",
            "service",
            "batch",
            "footprint",
            "poses",
            "instances",
            "scale",
        ):
            getattr(bench, section)()


if __name__ == "__main__":
    main(*sys.argv[1:])
