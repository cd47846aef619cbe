"""The sections that the project's claims of speed rest on."""

import os
import sys
from pathlib import Path
from statistics import median

import limits
import models
import peers
from timing import Timer, command_ms, daemon_in, repeats, row, summary, table, yaws

VIEWS = 12  # Of a stored model, for facetd and VTK alike.
FILE_VIEWS = 5  # Of a new file, for facetd and F3D alike.


def real_models():
    paths = models.real(models.HEADLINE)
    if not paths:
        print("TEST_MODELS is not set, so a table of real models is left out", file=sys.stderr)
    return paths


class Headline:
    def __init__(self, folder, display):
        self.folder, self.display = folder, display
        self.f3d_times = {}

    def peer_ms(self, peer, timer, path, count):
        """A peer's median over `count` views. The model is stored under its file's name."""
        cameras = []
        for yaw in yaws(count):
            timer.render(yaw, mesh=path.name)
            cameras.append(peers.camera_of(timer.headers["Facetd-Camera"], path))
        picture = self.folder / f"{path.stem}.{peer.__name__.removesuffix('_ms')}.png"
        times = peer(self.display, path, cameras, picture)
        peers.check_picture(picture, timer.body)
        return median(times)

    def f3d_ms(self, timer, path):
        """Measured once a run, for all the tables that need it."""
        if path not in self.f3d_times:
            timer.put(path.name, path.read_bytes())
            self.f3d_times[path] = self.peer_ms(peers.f3d_ms, timer, path, FILE_VIEWS)
        return self.f3d_times[path]

    def against_vtk(self, title, paths):
        table(title, "facetd ms", "VTK ms", "ratio", "CPU ms", "`detail=full` ms", "stages, ms")
        ratios = []
        with daemon_in(self.folder) as daemon, Timer(daemon) as timer:
            for path in paths:
                timer.put(path.name, path.read_bytes())
                theirs = self.peer_ms(peers.vtk_ms, timer, path, VIEWS)
                full = timer.typical(VIEWS, mesh=path.name, detail="full")
                ours = timer.typical(3 * VIEWS, mesh=path.name)
                ratios.append(theirs / ours)
                row(path.stem, ours, theirs, ratios[-1], timer.cpu_ms, full, timer.breakdown())
        return ratios

    def against_f3d(self, title, paths):
        table(title, "facetd ms", "F3D ms", "ratio", "stages, ms")
        ratios = []
        with daemon_in(self.folder) as daemon, Timer(daemon) as timer:
            for path in paths:
                theirs = self.f3d_ms(timer, path)
                ours = timer.typical_upload(2 * FILE_VIEWS, path.name, models.versions(path))
                ratios.append(theirs / ours)
                row(path.stem, ours, theirs, ratios[-1], timer.breakdown())
        return ratios

    def stored(self):
        if paths := real_models():
            ratios = self.against_vtk("stored model", paths)
            row("geometric mean", "", "", summary(ratios), "", "", "")

    def upload(self):
        if paths := real_models():
            ratios = self.against_f3d("new file, one call", paths)
            row("geometric mean", "", "", summary(ratios), "")

    def command(self):
        if not (paths := real_models()):
            return
        with daemon_in(self.folder) as daemon, Timer(daemon) as timer:
            theirs = {path: self.f3d_ms(timer, path) for path in paths}
        table("`facetd render`", "facetd ms", "F3D ms", "ratio", "CPU ms")
        ratios = []
        for path in paths:
            command_ms(self.folder, path, {})
            runs = [command_ms(self.folder, path, {"camera.yaw": y}) for y in yaws(FILE_VIEWS)]
            ours, cpu = map(median, zip(*runs))
            ratios.append(theirs[path] / ours)
            row(path.stem, ours, theirs[path], ratios[-1], cpu)
        row("geometric mean", "", "", summary(ratios), "")

    def against_plain(self, looks):
        """`looks` maps titles to fields."""
        if not (paths := real_models()):
            return
        table("stored model", "plain, ms", *(f"`{title}`: ms; times the plain" for title in looks))
        ratios = []
        with daemon_in(self.folder) as daemon, Timer(daemon) as timer:
            for path in paths:
                timer.put(path.name, path.read_bytes())
                plain, *times = timer.in_turn(3 * VIEWS, [{}, *looks.values()], mesh=path.name)
                ratios.append([ms / plain for ms in times])
                row(path.stem, plain, *(f"{ms:.1f}; {ms / plain:.2f}" for ms in times))
        row("geometric mean", "", *(summary(column, max, 2) for column in zip(*ratios)))

    def effects(self):
        self.against_plain({name: {"effect": name} for name in ("crystals", "rotate", "voxelize")})

    def shadow(self):
        self.against_plain({"shadow=0.6": {"shadow": 0.6}})

    def restart(self):
        path, data_dir = models.generated(self.folder, "1M"), self.folder / "restarted"
        with daemon_in(self.folder, "--data-dir", data_dir) as daemon, Timer(daemon) as timer:
            once = timer.typical_upload(FILE_VIEWS, path.name, models.versions(path))
            timer.put("1M", path.read_bytes())
        table("1M triangles", "ms", "times one call", "stages, ms")
        row("sent in one call", once, "", timer.breakdown())
        for title, cold in (("first picture after a restart", False), ("with cold files", True)):
            times = []
            for yaw in yaws(FILE_VIEWS):
                with daemon_in(self.folder, "--data-dir", data_dir) as daemon:
                    daemon.client.get("/readyz").ok()
                    if cold:
                        drop_from_page_cache(data_dir)
                    with Timer(daemon) as timer:
                        times.append(timer.render(yaw, mesh="1M"))
            row(title, median(times), f"{median(times) / once:.2f}", timer.breakdown())

    def large(self):
        table(
            "stored",
            "ms",
            "times the first",
            "CPU ms",
            "`detail=full` ms",
            "parser's CPU to store it, s",
            "its peak MB",
        )
        first = None
        for title, make in models.LARGE.items():
            with daemon_in(self.folder) as daemon:
                reply, seconds, peak = limits.measure(
                    daemon.client, limits.find_importer(daemon), make()
                )
                name = reply.ok(201).json()["name"]
                with Timer(daemon) as timer:
                    ms, cpu = timer.typical(2 * VIEWS, mesh=name), timer.cpu_ms
                    full = timer.typical(3, warm_up=repeats(2), mesh=name, detail="full")
            first = first or ms
            row(title, ms, f"{ms / first:.2f}", cpu, full, f"{seconds:.2f}", f"{peak:.0f}")

    def shapes(self):
        paths = [models.generated(self.folder, name) for name in models.SIZES]
        self.against_vtk("stored shape", paths)
        with daemon_in(self.folder) as daemon, Timer(daemon) as timer:
            away = {"camera.eye": "0,0,9", "camera.target": "0,0,10"}
            floor = timer.typical(3 * VIEWS, mesh="demo:cube", **away)
            row("the floor: an empty frame", floor, "", "", timer.cpu_ms, "", timer.breakdown())
        self.against_f3d("new STL, one call", paths)


def drop_from_page_cache(folder):
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
