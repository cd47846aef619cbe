"""The image that `./dev image` has built, run as its own user by buildah. Needs root."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import formats, pictures, shapes, step
from support.client import PATIENCE_S, Client

MODEL = formats.binary_stl(shapes.signpost())


def buildah(*arguments):
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


@pytest.fixture
def container():
    name = buildah("from", "--pull-never", "facetd")
    yield name
    buildah("rm", name)


def inside(container, *command):
    return ["buildah", "run", "--isolation", "chroot", container, *command]


def run(container, *command, stdin=b""):
    return subprocess.run(
        inside(container, *command), input=stdin, capture_output=True, timeout=PATIENCE_S
    )


def test_it_serves_as_its_own_user_and_stops_cleanly(container):
    config = json.loads(buildah("inspect", container))["Docker"]["config"]
    serve = ["env", "FACETD_LISTEN=127.0.0.1:0", *config["Entrypoint"], *config["Cmd"]]
    started = time.monotonic()
    command = inside(container, "sh", "-c", 'echo $$; exec "$@"', "sh", *serve)
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        try:
            port = int(re.search(rb"127.0.0.1:(\d+)", process.stdout.readline())[1])
            print(f"\nready after {time.monotonic() - started:.2f} s")
            assert "\nUid:\t10001\t10001" in Path(f"/proc/{pid}/status").read_text()
            client = Client(port)
            thumbnail = client.render_file(MODEL, width=64).picture()
            assert thumbnail.shape == (64, 64, 4) and pictures.covered(thumbnail).any()
            client.put("part", MODEL).ok(201)
            frames = client.frames(mesh="part", effect="explode", width=64, sequence={"frames": 4})
            pictures.assert_differ(frames[0], frames[2])
            probe = ["env", f"FACETD_LISTEN=127.0.0.1:{port}", *config["Healthcheck"]["Test"][1:]]
            assert run(container, *probe).returncode == 0
        finally:
            os.kill(pid, signal.SIGTERM)
    assert process.returncode == 0
    assert run(container, *probe).returncode != 0


@pytest.mark.parametrize("model", [MODEL, step.cube()], ids=["stl", "step"])
def test_it_renders_with_no_daemon(container, model):
    result = run(container, "facetd", "render", "-", "-o", "-", "width=64", stdin=model)
    assert result.returncode == 0, result.stderr
    assert pictures.covered(pictures.decode(result.stdout)).any()


def test_it_has_a_shader_cache_and_no_compiler_or_x_server(container):
    root = Path(buildah("mount", container))
    assert len(list(root.glob("usr/share/facetd/shaders/*/*/*"))) > 20
    programs = {path.name for path in root.glob("usr/bin/*")}
    assert not programs & {"cc", "gcc", "clang", "ld", "X", "Xorg", "Xvfb"}
