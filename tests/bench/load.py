"""Throughput, memory, and models that move or repeat."""

import functools
import io
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import models
import numpy as np
from PIL import Image
from support import client
from support.daemon import BINARY, environment
from timing import Timer, daemon_in, pss_mb, repeats, row, table, yaws


def peak_pss_mb(daemon, work):
    """Of all the daemon's processes together, its parsers included, while `work` runs."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(work)
        while not done.done():
            peak = max(peak, pss_mb(daemon))
            time.sleep(0.02)
    return peak, done.result()


def libpng_size(png):
    """Through netpbm's pamtopng, which leaves libpng's settings alone."""
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))
    header = b"P7\nWIDTH 512\nHEIGHT 512\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    return len(subprocess.check_output("pamtopng", input=header + pixels.tobytes()))


def pair(title, first, second, digits=1):
    row(title, f"{first:.{digits}f}; {second:.{digits}f}", f"{first / second:.2f}")


class Load:
    def __init__(self, folder):
        self.folder = folder

    def store(self, daemon, name):
        daemon.client.put(name, models.generated(self.folder, name).read_bytes()).ok(201)

    def rate(self, cores):
        """Images a second. The daemon inherits the cores, and the clients then share them too."""
        views = yaws(30)

        def work(index):
            with Timer(daemon) as timer:
                for yaw in views:
                    timer.render(float(yaw) + index, mesh="70k")

        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        with daemon_in(self.folder, workers=cores) as daemon, ThreadPoolExecutor(8) as clients:
            self.store(daemon, "70k")
            work(8)
            start = time.perf_counter()
            list(clients.map(work, range(8)))
            elapsed = time.perf_counter() - start
        os.sched_setaffinity(0, allowed)
        return 8 * len(views) / elapsed

    def service(self):
        table("on the 70k mesh", "measured", "ratio")
        pair("images a second, 8 clients: two cores; one", self.rate(2), self.rate(1), 0)
        with daemon_in(self.folder) as daemon, Timer(daemon) as timer:
            self.store(daemon, "70k")
            turn = timer.typical(3, warm_up=1, mesh="70k", **{"sequence.frames": 60}) / 60
            pair("ms a frame: a still; a 60-frame turntable", timer.typical(30, mesh="70k"), turn)
            for effect in ("none", "crystals"):
                timer.render(30, mesh="70k", effect=effect)
                sizes = len(timer.body) / 1000, libpng_size(timer.body) / 1000
                pair(f"PNG kB, `{effect}`: ours; libpng's defaults", *sizes, 0)

    def batch(self):
        """The command's time includes its start and its files. The daemon is warm, and its forms
        are made beforehand."""
        count, cores = repeats(300), len(os.sched_getaffinity(0))
        forms = []
        for index in range(count):
            files = models.mixed_model(index)
            folder = self.folder / "batch" / str(index // 50) / str(index)
            folder.mkdir(parents=True)
            for name, data in files.items():
                (folder / name).write_bytes(data)
            forms.append(client.multipart(files=dict(zip(("mesh", "a", "b"), files.items()))))

        def send(share):
            with Timer(daemon) as timer:
                for form in share:
                    timer.send("POST", "/v1/render", *form)

        with daemon_in(self.folder, workers=cores) as daemon, ThreadPoolExecutor(4 * cores) as pool:
            list(pool.map(send, [forms[:6]] * cores))
            start = time.perf_counter()
            queue = iter(forms)
            list(pool.map(send, [queue] * 4 * cores))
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
        model = models.generated(self.folder, "1M").read_bytes()
        with daemon_in(self.folder) as daemon, Timer(daemon) as timer:
            row("PSS of all processes, idle", f"{pss_mb(daemon):.0f} MB")
            timer.typical(10, mesh="demo:cube")
            before = pss_mb(daemon)
            row("after 512-pixel frames", f"{before:.0f} MB")
            storing = timer.put("1M", model)
            for detail in ("auto", "full"):
                timer.typical(4, mesh="1M", detail=detail)
                row(f"added by the 1M mesh, `detail={detail}`", f"{pss_mb(daemon) - before:.0f} MB")
            row("storing it, with its levels of detail", f"{storing / 1e3:.2f} s")

    def poses(self):
        table("animated model", "at rest, `detail=full`, ms", "posed, ms", "ratio", "stages, ms")
        moving = {f"{k}, skinned": models.skinned_pebble(n) for k, n in models.SIZES.items()}
        moving |= {path.stem: models.zipped_folder(path) for path in models.real(models.CLIPS)}
        with daemon_in(self.folder) as daemon, Timer(daemon) as still, Timer(daemon) as posed:
            for name, model in moving.items():
                still.put("moving", model)
                pairs = [
                    (
                        still.render(yaw, mesh="moving", detail="full"),
                        posed.render(yaw, mesh="moving", clip=0, time=f"{i * 0.0637:.4f}"),
                    )
                    for i, yaw in enumerate(["0"] * 3 + yaws(11))
                ]
                rest, ms = map(median, zip(*pairs[3:]))
                row(name, rest, ms, f"{ms / rest:.2f}", posed.breakdown())
                posed.stages.clear()

    def instances(self):
        table(
            "100,000 instances", "file, MB", "one call, s", "peak PSS of all processes, MB", "idle"
        )
        for triangles, effect in ((12, "none"), (192, "none"), (192, "voxelize")):
            model = models.instanced_pebbles(triangles)
            with daemon_in(self.folder) as daemon, Timer(daemon) as timer:
                idle = pss_mb(daemon)
                work = functools.partial(timer.upload, "many.glb", model, "30", effect=effect)
                peak, ms = peak_pss_mb(daemon, work)
            title = f"of {triangles} triangles, `effect={effect}`"
            row(title, len(model) / 1e6, ms / 1e3, f"{peak:.0f}", f"{idle:.0f}")
