"""Where settings come from, bad settings, and the limits that they set."""

import json

import pytest
from support import formats, shapes
from support.daemon import ROOT, Daemon, run

SERVE = ["serve", "--listen", "127.0.0.1:0"]
LIMITS = {
    "FACETD_MAX_JSON_KB": "2",
    "FACETD_MAX_MODEL_MB": "1",
    "FACETD_MAX_TRIANGLES": "576",
    "FACETD_MAX_FRAMES": "5",
    "FACETD_MAX_MEGAPIXELS": "1",
    "FACETD_MAX_EMITTED": "5000",
}
CUBE = {"mesh": "demo:cube", "width": 16}


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), "--workers", "1", env=LIMITS) as daemon:
        yield daemon.client


@pytest.mark.parametrize(
    ("flags", "env", "winner"),
    [
        (["--token", "from-the-flag"], {"FACETD_TOKEN": "from-the-variable"}, "from-the-flag"),
        ([], {"FACETD_TOKEN": "from-the-variable"}, "from-the-variable"),
        ([], {}, "from-the-file"),
    ],
)
def test_flag_beats_variable_beats_file(start_daemon, tmp_path, flags, env, winner):
    (tmp_path / "config.json").write_text(json.dumps({"token": "from-the-file", "queue": 9}))
    api = start_daemon(*flags, "--config", tmp_path / "config.json", env=env).client
    for token in ("from-the-flag", "from-the-variable", "from-the-file"):
        reply = api.with_headers({"Authorization": f"Bearer {token}"}).get("/v1/effects")
        assert reply.status == (200 if token == winner else 401)


def assert_stopped(result, mentions):
    assert result.returncode > 0
    assert mentions in result.stderr
    assert "http://" not in result.stdout


@pytest.mark.parametrize(
    ("flags", "mentions"),
    [
        (["--wrokers", "2"], "workers"),
        (["--workers", "many"], "workers"),
        (["--workers", "-1"], "workers"),
        (["--workers"], "workers"),
        (["--timeout", "0"], "timeout"),
        (["--max-frames", "1.5"], "max-frames"),
        (["--auth", "nnoe"], "none"),
        (["--config", "absent.json"], "absent.json"),
        (["stray"], "stray"),
    ],
    ids=str,
)
def test_a_bad_flag_stops_the_start(tmp_path, flags, mentions):
    assert_stopped(run(tmp_path, *SERVE, *flags), mentions)


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:99999", "127.0.0.1:port"])
def test_a_bad_address_stops_the_start(tmp_path, address):
    assert_stopped(run(tmp_path, "serve", "--listen", address), address)


def test_a_taken_port_stops_the_start(api, tmp_path):
    assert_stopped(run(tmp_path, "serve", "--listen", f"127.0.0.1:{api.port}"), str(api.port))


def test_a_bad_variable_stops_the_start(tmp_path):
    assert_stopped(run(tmp_path, *SERVE, env={"FACETD_QUEUE": "long"}), "FACETD_QUEUE")


@pytest.mark.parametrize(
    ("text", "mentions"),
    [('{"wrokers": 2}', "workers"), ('{"queue": "long"}', "queue"), ('{\n"queue": }', "line 2")],
)
def test_a_bad_config_file_stops_the_start(tmp_path, text, mentions):
    (tmp_path / "config.json").write_text(text)
    assert_stopped(run(tmp_path, *SERVE, "--config", "config.json"), mentions)


def test_unknown_variables_are_ignored_and_near_misses_named(start_daemon):
    injected = {"FACETD_PORT": "tcp://127.0.0.1:80", "FACETD_SERVICE_HOST": "127.0.0.1"}
    entries = start_daemon(env=injected | {"FACETD_TOKN": "hush"}).entries()
    (warning,) = (entry for entry in entries if entry["level"] == "warning")
    assert "FACETD_TOKN " in warning["message"] and "FACETD_TOKEN" in warning["message"]
    assert "hush" not in warning["message"]


def test_the_example_config_starts(start_daemon):
    path = ROOT / "config/facetd.json"
    api = start_daemon("--config", path).client
    frames = json.loads(path.read_text())["max-frames"]
    api.render(CUBE, sequence={"frames": frames + 1}).refused(422, mentions=str(frames))


def test_help_gives_units_and_defaults(tmp_path):
    text = run(tmp_path, "serve", "--help").stdout
    assert "--timeout SECONDS  (default 30)" in text
    assert "--max-model-mb MiB  (default 512)" in text
    assert "--auth auto|none" in text


@pytest.mark.parametrize(
    ("env", "mentions"),
    [
        ({"__EGL_VENDOR_LIBRARY_FILENAMES": "absent.json"}, "libegl-mesa0"),
        ({"MESA_GLES_VERSION_OVERRIDE": "3.0"}, "libgl1-mesa-dri"),
    ],
    ids=["no EGL", "no geometry stage"],
)
def test_a_missing_driver_stops_the_start(tmp_path, env, mentions):
    assert_stopped(run(tmp_path, *SERVE, "--workers", "1", env=env), mentions)


def test_an_unknown_command_is_refused(tmp_path):
    assert_stopped(run(tmp_path, "serv"), "serve")


def test_max_json(limited):
    body = json.dumps(CUBE)
    limited.send("POST", "/v1/render", body.ljust(2048)).ok()
    for longer in (body.ljust(2049), iter([body.encode(), b" " * 2048])):
        reply = limited.send("POST", "/v1/render", longer)
        reply.refused(413, "body_too_large", mentions="--max-json-kb")


def test_max_model(limited):
    model = formats.obj(shapes.box())
    limited.put("largest", model.ljust(1 << 20, b"\n")).ok(201)
    reply = limited.put("larger", model.ljust((1 << 20) + 1, b"\n"))
    reply.refused(413, "body_too_large", mentions="--max-model-mb")
    reply = limited.render_file(model.ljust(3 << 20, b"\n"))
    reply.refused(413, "body_too_large", mentions="--max-model-mb")


@pytest.mark.parametrize("write", [formats.binary_stl, formats.text_stl, formats.obj])
def test_max_triangles(limited, write):
    assert limited.describe(write(shapes.torus(24, 12)))["triangles"] == 576
    reply = limited.put("finer", write(shapes.torus(25, 12)))
    reply.refused(422, "limit_exceeded", mentions="--max-triangles")


def test_max_frames(limited):
    assert len(limited.frames(CUBE, sequence={"frames": 5})) == 5
    reply = limited.render(CUBE, sequence={"frames": 6})
    reply.refused(422, "limit_exceeded", "/sequence/frames", "--max-frames")


def test_max_megapixels(limited):
    limited.render(CUBE, width=500, sequence={"frames": 5, "count": 1}).ok()
    for change in ({"width": 1100}, {"width": 500, "sequence": {"frames": 5}}):
        limited.render(CUBE | change).refused(422, "limit_exceeded", mentions="--max-megapixels")


@pytest.mark.parametrize("output", ["png", "stl"])
def test_max_emitted(limited, output):
    request = {"mesh": limited.store(formats.obj(shapes.torus())), "width": 16, "format": output}
    request |= {"effect": "crystals", "params": {"cell_size": 0, "clustering": 0}}
    limited.render(request, params={"density": 0.1}).ok()
    reply = limited.render(request, params={"density": 1})
    reply.refused(422, "limit_exceeded", mentions="--max-emitted")
