"""Runs the shell blocks of the README and the manual, page by page and in order.

Any port of `localhost` leads to a real daemon, and any HTTP error fails. A line that starts with
`facetd serve` or `./dev serve` gives the rest of the page a new one with those flags, on loopback.

A block is left out when it uses a program of ELSEWHERE, or follows `<!-- not run: REASON -->`.
"""

import contextlib
import gzip
import os
import re
import shlex
import shutil
import subprocess

import pytest
from support import daemon, formats, gltf, shapes, textured
from support.client import PATIENCE_S

ELSEWHERE = re.compile(
    r"\./dev (?!serve)|(?:^|[\s(])(?:docker|kubectl|systemctl|sudo|apt-get|git|meson) ",
    re.MULTILINE,
)
BLOCK = re.compile(
    r"(<!-- not run: .+ -->\n+)?^ *```(?:sh|bash|shell)\n((?s:.*?))```", re.MULTILINE
)
SERVE = re.compile(r"^(?:facetd|\./dev) serve\b((?:.*\\\n)*.*)", re.MULTILINE)
ADDRESS = re.compile(r"(localhost|127\.0\.0\.1):\d+")


def script_of(page):
    blocks = BLOCK.findall(page.read_text())
    return "".join(text for marked, text in blocks if not marked and not ELSEWHERE.search(text))


PAGES = [daemon.ROOT / "README.md", *sorted(daemon.ROOT.glob("docs/**/*.md"))]


def furnish(folder):
    """The files that the pages take a reader to have."""
    part, box = formats.binary_stl(shapes.signpost()), formats.binary_stl(shapes.box())
    picture = textured.encode(textured.quarters())
    guide = (daemon.ROOT / "docs/writing-an-effect.md").read_text()
    files = {
        "part.stl": part,
        "part.stl.gz": gzip.compress(part),
        "a.stl": part,
        "b.stl": box,
        "models/part.stl": part,
        "models/box.stl": box,
        "models/boats/hull v2.stl": box,
        "parts/box.stl": box,
        "thumbnail.json": b'{"width": 64}',
        "expected.png": picture,
        "actual.png": picture,
        "fox.glb": gltf.meshopt_glb(shapes.torus()),
        "keys": b"a-key-for-the-tests\n",
        "effects/spikes.glsl": re.search(r"```glsl\n(.*?)```", guide, re.DOTALL)[1].encode(),
    }
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    shutil.copytree(daemon.ROOT / "deploy", folder / "deploy")


def run_shell(script, folder, port):
    address = f"127.0.0.1:{port}"
    # With connect-to, curl reaches nothing but this daemon, whatever a page says.
    options = ["fail", "silent", "show-error", "noproxy *", f"connect-to ::{address}"]
    (folder / ".curlrc").write_text("\n".join(options) + "\n")
    env = {
        "CURL_HOME": str(folder),
        "FACETD_LISTEN": address,
        "PATH": f"{daemon.BINARY.parent}:{os.environ['PATH']}",
    }
    return subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", ADDRESS.sub(address, script)],
        cwd=folder,
        env=daemon.environment(folder, env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=5 * PATIENCE_S,
        check=False,
    )


def serve(folder, line):
    flags = shlex.split(line.replace("\\\n", "").replace("/srv/", ""), comments=True)
    return daemon.Daemon(folder, "--workers", "2", *flags, "--listen", "127.0.0.1:0")


@pytest.mark.parametrize("page", filter(script_of, PAGES), ids=lambda page: page.name)
def test_the_commands_of_a_page_work(page, tmp_path):
    furnish(tmp_path)
    pieces = ["", *SERVE.split(script_of(page))]
    for flags, script in zip(pieces[::2], pieces[1::2]):
        needs_daemon = flags or re.search(r"curl|facetd health", script)
        with serve(tmp_path, flags) if needs_daemon else contextlib.nullcontext() as running:
            result = run_shell(script, tmp_path, running.client.port if running else 0)
        assert result.returncode == 0, result.stderr[-3000:]
        assert not daemon.SANITIZER_REPORT.search(result.stderr), result.stderr


def test_a_refused_request_fails_its_page(api, tmp_path):
    script = "curl 'localhost:8080/v1/render?mesh=demo:cube&widht=16' -o cube.png\ntrue"
    result = run_shell(script, tmp_path, api.port)
    assert result.returncode != 0 and "422" in result.stderr
