"""Each feature through each interface, to show where the worst gap is."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import models
from timing import Timer, command_ms, daemon_in, row, table, yaws

SEQUENCE = {"sequence.frames": 12, "sequence.turns": 1}
OUTPUTS = {
    **{name: {"format": name} for name in ("png", "jpeg", "webp", "gif", "stl", "glb")},
    **{
        f"{name}, 12 frames": {"format": name} | SEQUENCE
        for name in ("png", "webp", "gif", "mp4", "sheet", "zip")
    },
}
SIZES = {"128 pixels": {"width": 128}, "1080p": {"width": 1920, "height": 1080}}
INTERFACES = ["one call", "stored", "folder", "command line"]


class Features:
    def __init__(self, folder):
        self.folder, self.mesh_dir = folder, folder / "models"
        self.mesh_dir.mkdir()

    def daemon(self):
        return daemon_in(self.folder, "--mesh-dir", self.mesh_dir)

    def copy_real(self, files):
        return [Path(shutil.copy(path, self.mesh_dir)) for path in models.real(files)]

    def samples(self):
        """A plain model and, with TEST_MODELS, a textured one."""
        return [models.generated(self.mesh_dir, "70k"), *self.copy_real(models.HEADLINE[4:5])]

    def through_interfaces(self, timer, path, fields, count=3):
        """The times for INTERFACES. The model is in the folder, and is stored as `stored`."""
        data, views = path.read_bytes(), yaws(count)
        stored = timer.typical(count, warm_up=2, mesh="stored", **fields)
        folder = timer.typical(count, warm_up=1, mesh=path.name, **fields)
        once = median(timer.upload(path.name, data, yaw, **fields) for yaw in views)
        runs = [command_ms(self.folder, path, fields | {"camera.yaw": yaw}) for yaw in views[:2]]
        return once, stored, folder, min(ms for ms, _ in runs)

    def inputs(self):
        paths = models.in_every_format(self.mesh_dir, "5k", 5_000)
        paths += models.in_every_format(self.mesh_dir, "100k", 100_000)
        table("input, ms", "MB", *INTERFACES, "storing it", "first from the folder")
        with self.daemon() as daemon, Timer(daemon) as timer:
            for path in paths + self.copy_real(models.OTHERS):
                first = timer.render(30, mesh=path.name)
                storing = timer.put("stored", path.read_bytes())
                times = self.through_interfaces(timer, path, {})
                row(path.name, f"{path.stat().st_size / 1e6:.2f}", *times, storing, first)

    def by_request(self, title, requests, paths):
        """`requests` maps titles to fields, or is a function that asks the daemon for them."""
        with self.daemon() as daemon, Timer(daemon) as timer:
            requests = requests(daemon) if callable(requests) else requests
            for path in paths:
                table(f"{title} of {path.stem}, ms", *INTERFACES, "kB")
                timer.put("stored", path.read_bytes())
                for name, fields in requests.items():
                    times = self.through_interfaces(timer, path, fields)
                    row(name, *times, f"{len(timer.body) / 1000:.0f}")

    def outputs(self):
        self.by_request("output", OUTPUTS, self.samples()[:1])

    def all_effects(self):
        def requests(daemon):
            names = (
                effect["name"] for effect in daemon.client.get("/v1/effects").json()["effects"]
            )
            return {f"`{name}`": {"effect": name} for name in names}

        self.by_request("effect", requests, self.samples()[-1:])

    def sizes(self):
        self.by_request("size", SIZES, self.samples())

    def cold(self):
        path = self.samples()[-1]
        table(
            f"shader cache, with {path.stem}",
            "start to ready, ms",
            "first picture, one call",
            "command line",
            "its CPU ms",
        )
        daemon_env, command_env = (
            {"MESA_SHADER_CACHE_DIR": tempfile.mkdtemp(dir=self.folder)} for _ in range(2)
        )
        for title in ("empty", "warm"):
            start = time.perf_counter()
            with daemon_in(self.folder, env=daemon_env) as daemon, Timer(daemon) as timer:
                daemon.client.get("/readyz").ok()
                ready = (time.perf_counter() - start) * 1e3
                first = timer.upload(path.name, path.read_bytes(), "30")
            row(title, ready, first, *command_ms(self.folder, path, {}, command_env))
