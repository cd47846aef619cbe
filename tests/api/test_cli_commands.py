"""facetd health, info and effects, and the manual."""

import http.server
import json
import re
import socket
import threading

import pytest
from support import formats, shapes, stored
from support.daemon import ROOT, run

NO_GL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}


def output(folder, *arguments, env=None):
    result = run(folder, *arguments, env=env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_health_finds_the_daemon_by_url_or_by_its_settings(api, tmp_path):
    address = f"127.0.0.1:{api.port}"
    (tmp_path / "c.json").write_text(json.dumps({"listen": address}))
    for url in (address, f"http://{address}/", f"http://{address}/readyz"):
        assert output(tmp_path, "health", url) == f"{address} is ready\n"
    assert address in output(tmp_path, "health", "--config", "c.json")
    assert address in output(tmp_path, "health", env={"FACETD_LISTEN": f"0.0.0.0:{api.port}"})


def test_health_fails_on_another_status(tmp_path):
    class NotReady(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(503 if self.path == "/readyz" else 404)

    with http.server.HTTPServer(("127.0.0.1", 0), NotReady) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        result = run(tmp_path, "health", f"127.0.0.1:{server.server_port}")
    assert result.returncode == 1 and "503" in result.stderr


@pytest.mark.parametrize(("listens", "mention"), [(False, "refused"), (True, "--within")])
def test_health_fails_without_an_answer(tmp_path, listens, mention):
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if listens:
            mute.listen()
        result = run(tmp_path, "health", f"127.0.0.1:{mute.getsockname()[1]}", "--within", "1")
    assert result.returncode == 1 and mention in result.stderr


def test_info_is_the_apis_description_and_needs_no_gl(api, tmp_path):
    model = formats.binary_stl(shapes.box((1, 2, 3)))
    (tmp_path / "box.stl").write_bytes(model)
    assert run(tmp_path, "render", "box.stl", "-o", "a.png", env=NO_GL).returncode == 1
    described = json.loads(output(tmp_path, "info", "box.stl", "--json", env=NO_GL))
    assert described["name"] == "box"
    assert stored.of_model(described) == stored.of_model(api.describe(model))
    text = output(tmp_path, "info", "box.stl", env=NO_GL)
    assert re.search(r"triangles +12\n", text) and re.search(r"size +1, 2, 3\n", text)
    demo = json.loads(output(tmp_path, "info", "--json", "demo:knot", env=NO_GL))
    assert demo == api.get("/v1/meshes/demo:knot").json()
    assert demo["filename"] is None


def test_info_fails_on_a_bad_model(tmp_path):
    (tmp_path / "notes.txt").write_text("no model")
    result = run(tmp_path, "info", "notes.txt")
    assert (result.returncode, result.stdout) == (1, "") and result.stderr


def test_effects_are_the_apis_and_need_no_gl(api, tmp_path):
    expected = api.get("/v1/effects").json()
    assert json.loads(output(tmp_path, "effects", "--json", env=NO_GL)) == expected
    listed = [line.split()[0] for line in output(tmp_path, "effects").splitlines()]
    assert listed == [effect["name"] for effect in expected["effects"]]
    last = expected["effects"][-1]
    assert json.loads(output(tmp_path, "effects", last["name"], "--json")) == last
    text = output(tmp_path, "effects", last["name"])
    assert re.findall(r"^  params\.(\w+)", text, re.MULTILINE) == list(last["params"])
    result = run(tmp_path, "effects", "cristals")
    assert result.returncode == 2 and '"crystals"' in result.stderr


def test_the_manual_names_every_command_and_flag(tmp_path):
    manual = (ROOT / "docs/facetd.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+) ", output(tmp_path, "--help"), re.MULTILINE)
    assert sorted(re.findall(r"^\.SS facetd (\w+)", manual, re.MULTILINE)) == sorted(commands)
    helps = "".join(output(tmp_path, command, "--help") for command in commands)
    entries = re.findall(r"^\.TP\n.*?(--[a-z-]+)", manual, re.MULTILINE)
    assert set(entries) == set(re.findall(r"--[a-z][a-z-]+", helps))
