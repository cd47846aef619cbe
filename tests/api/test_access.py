"""Who may use the daemon."""

import pytest
from support.daemon import Daemon, run

TOKEN = "a-token-for-the-tests"
GUARDED = [
    ("GET", "/v1/effects"),
    ("GET", "/v1/meshes"),
    ("GET", "/v1/meshes/demo:cube"),
    ("GET", "/v1/render?mesh=demo:cube&width=16"),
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
