"""Who may use the daemon."""

import contextlib
from pathlib import Path

import pytest
from support.daemon import Daemon, run

TOKEN = "a-token-for-the-tests"
GUARDED = [
    ("GET", "/v1/effects"),
    ("GET", "/v1/meshes"),
    ("GET", "/v1/meshes/demo:cube"),
    ("GET", "/v1/render?mesh=demo:cube&width=16"),
    ("GET", "/metrics"),
    ("POST", "/v1/render"),
    ("POST", "/v1/meshes"),
    ("PUT", "/v1/meshes/part"),
    ("DELETE", "/v1/meshes/part"),
]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), "--workers", "1", "--token", TOKEN) as daemon:
        yield daemon


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_routes_need_the_token(guarded, method, path):
    reply = guarded.client.send(method, path)
    reply.refused(401, "unauthorized", mentions="Bearer")
    assert reply.headers["WWW-Authenticate"].startswith("Bearer")
    admitted = guarded.client.send(method, path, headers={"Authorization": f"Bearer {TOKEN}"})
    assert admitted.status not in (401, 403)


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_probes_need_no_token(guarded, path):
    guarded.client.get(path).ok()


@pytest.mark.parametrize(
    "value",
    ["", "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Bearer {TOKEN.upper()}", TOKEN],
)
def test_a_wrong_token_is_refused(guarded, value):
    reply = guarded.client.with_headers({"Authorization": value}).get("/v1/effects")
    reply.refused(401, "unauthorized")


def test_a_token_admits_any_host_and_stays_out_of_the_log(guarded):
    headers = {"Authorization": f"bearer {TOKEN}", "Host": "render.example"}
    guarded.client.with_headers(headers).render(mesh="demo:cube", width=16).ok()
    assert TOKEN not in guarded.log()


def test_without_a_token_it_listens_only_on_loopback(tmp_path):
    result = run(tmp_path, "serve", "--listen", "0.0.0.0:0")
    assert result.returncode > 0
    assert "--token" in result.stderr and "--auth none" in result.stderr


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "other.example"),
        ("Host", "other.example:{port}"),
        ("Host", "localhost.other.example:{port}"),
        ("Host", "127.0.0.1.other.example"),
        ("Origin", "https://other.example"),
        ("Origin", "http://localhost.other.example:{port}"),
        ("Origin", "null"),
    ],
)
def test_a_foreign_host_or_origin_is_refused(api, header, value):
    foreign = api.with_headers({header: value.format(port=api.port)})
    for reply in (foreign.get("/v1/meshes"), foreign.render(mesh="demo:cube", width=16)):
        reply.refused(403, "foreign_origin", mentions=header)


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1", "[::1]"])
def test_its_own_host_and_origin_are_admitted(api, name):
    host = f"{name}:{api.port}"
    api.with_headers({"Host": host, "Origin": f"http://{host}"}).get("/v1/meshes").ok()


def test_auth_none_admits_any_host(start_daemon):
    api = start_daemon("--auth", "none").client
    api.with_headers({"Host": "render.example"}).get("/v1/meshes").ok()


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Referer": "https://other.example/page"},
    ],
    ids=str,
)
def test_a_foreign_page_is_refused_without_its_origin(api, headers):
    reply = api.with_headers(headers).get("/v1/render?mesh=demo:cube&width=16")
    reply.refused(403, "foreign_origin", mentions="--allow-origin")


def test_its_own_page_and_the_address_bar_are_admitted(api):
    own = {"Sec-Fetch-Site": "same-origin", "Referer": f"http://127.0.0.1:{api.port}/"}
    for headers in (own, {"Sec-Fetch-Site": "none"}):
        api.with_headers(headers).get("/v1/meshes").ok()


def preflight(api, origin):
    headers = {
        "Origin": origin,
        "Access-Control-Request-Method": "PUT",
        "Access-Control-Request-Headers": "authorization",
    }
    return api.send("OPTIONS", "/v1/meshes/part", headers=headers)


def test_allow_origin_admits_those_origins_only(start_daemon):
    api = start_daemon("--allow-origin", "https://a.example, http://b.example:3000").client
    for origin in ("https://a.example", "http://b.example:3000"):
        page = api.with_headers({"Origin": origin, "Sec-Fetch-Site": "cross-site"})
        for reply in (page.get("/v1/meshes").ok(), page.get("/v1/meshes/absent").ok(404)):
            assert reply.headers["Access-Control-Allow-Origin"] == origin
            assert "ETag" in reply.headers["Access-Control-Expose-Headers"]
        assert "PUT" in preflight(api, origin).ok(204).headers["Access-Control-Allow-Methods"]
    for origin in ("https://a.example.net", "http://a.example", "http://b.example", "null"):
        for reply in (preflight(api, origin), api.with_headers({"Origin": origin}).get("/metrics")):
            reply.refused(403, "foreign_origin")
            assert "Access-Control-Allow-Origin" not in reply.headers
    assert api.get("/v1/meshes").headers["Vary"] == "Origin"


def test_a_preflight_needs_no_token_but_the_request_does(start_daemon):
    api = start_daemon("--token", TOKEN, "--allow-origin", "*").client
    headers = preflight(api, "https://a.example").ok(204).headers
    assert headers["Access-Control-Allow-Headers"] == "authorization"
    reply = api.with_headers({"Origin": "https://a.example"}).get("/v1/meshes")
    reply.refused(401)
    assert reply.headers["Access-Control-Allow-Origin"] == "*"


@pytest.mark.parametrize("origin", ["a.example", "https://a.example/", "https://*.example"])
def test_an_origin_that_no_browser_sends_stops_the_start(tmp_path, origin):
    result = run(tmp_path, "serve", "--listen", "127.0.0.1:0", "--allow-origin", origin)
    assert result.returncode > 0 and origin in result.stderr


def test_a_token_file_is_read_as_an_editor_saves_it(start_daemon, tmp_path):
    (tmp_path / "token").write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    env = {"FACETD_TOKEN": "overridden"}
    api = start_daemon("--token-file", tmp_path / "token", env=env).client
    api.with_headers({"Authorization": f"Bearer {TOKEN}"}).get("/v1/meshes").ok()
    api.with_headers({"Authorization": "Bearer overridden"}).get("/v1/meshes").refused(401)


@pytest.mark.parametrize("flag", ["--token", "--signing-key"])
@pytest.mark.parametrize("text", ["", "\n"])
def test_an_empty_secret_stops_the_start(tmp_path, flag, text):
    (tmp_path / "secret").write_text(text)
    for flags in ([flag, text], [f"{flag}-file", "secret"]):
        result = run(tmp_path, "serve", "--listen", "127.0.0.1:0", *flags)
        assert result.returncode > 0
        assert flag in result.stderr and "empty" in result.stderr


def test_no_process_shows_a_secret(start_daemon):
    flags = ["--token", "hush-1", "--signing-key=hush-2"]
    daemon = start_daemon(*flags, env={"FACETD_SIGNING_KEY": "hush-3"})
    assert daemon.children()
    for pid in (daemon.process.pid, *daemon.children()):
        for name in ("cmdline", "environ"):
            # The sandbox hides an importer's environment altogether.
            with contextlib.suppress(PermissionError):
                assert b"hush-" not in Path(f"/proc/{pid}/{name}").read_bytes()


@pytest.mark.parametrize("text", ['{"token" "hush"}', '{"token": ["hush"]}', '{"token": hush}'])
def test_a_bad_config_file_does_not_quote_its_secret(tmp_path, text):
    (tmp_path / "config.json").write_text(text)
    result = run(tmp_path, "serve", "--config", "config.json")
    assert result.returncode > 0
    assert "config.json" in result.stderr and "hush" not in result.stderr
