"""Models fetched from --mesh-url, from a server that can misbehave."""

import contextlib
import gzip
import os
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from support import buckets, formats, stored, textured
from support.daemon import Daemon, run
from support.remote_models import BOX, IMAGE, OTHER_BOX, SMALL, describe, painted


@pytest.fixture(scope="module")
def web():
    with buckets.WebServer() as server:
        yield server


def url_of(web):
    return f"http://127.0.0.1:{web.server_port}/base"


@pytest.fixture(scope="module")
def site(web, tmp_path_factory):
    flags = ["--workers", "1", "--max-model-mb", "1", "--mesh-url", url_of(web)]
    with Daemon(tmp_path_factory.mktemp("daemon"), *flags, env=buckets.aws_variables(1)) as daemon:
        yield daemon.client


def test_a_session_token_is_signed_and_shown_nowhere(web, start_daemon):
    token = "hush/token+=="
    env = buckets.aws_variables(web.server_port) | {"AWS_SESSION_TOKEN": token}
    daemon = start_daemon("--mesh-url", "s3://bucket/", env=env)
    refusal = f"<Error><Code>ExpiredToken</Code><Token-0>{token}</Token-0></Error>".encode()
    web.files["/bucket/é 1.stl"] = lambda handler: handler.answer(400, refusal)
    reply = daemon.client.render(mesh="é 1.stl")
    reply.refused(502, "source_failed", mentions="ExpiredToken")

    (headers,) = web.asked("/bucket/é 1.stl")
    names = ["host", "x-amz-content-sha256", "x-amz-date", "x-amz-security-token"]
    signed = {name: headers[name] for name in names}
    assert headers["Authorization"] == buckets.signature("GET", "/bucket/é 1.stl", signed)
    assert (signed[names[1]], signed[names[3]]) == (buckets.EMPTY_HASH, token)

    daemon.entry(reply.headers["X-Request-ID"])
    assert "hush" not in (daemon.log() + reply.body.decode()).lower()
    assert daemon.children()
    for pid in (daemon.process.pid, *daemon.children()):
        # Only root can look into a process that leaves no core dump.
        with contextlib.suppress(PermissionError):
            assert b"hush" not in Path(f"/proc/{pid}/environ").read_bytes().lower()
            has_curl = "libcurl.so" in Path(f"/proc/{pid}/maps").read_text()
            assert has_curl == (pid == daemon.process.pid)
            assert os.geteuid() == 0 or pid != daemon.process.pid


def test_a_certificate_is_checked(tmp_path, start_daemon):
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command.split() + names, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with buckets.WebServer(tls) as server:
        server.files["/public/box.stl"] = BOX
        env = {"AWS_ENDPOINT_URL": f"https://127.0.0.1:{server.server_port}"}
        api = start_daemon("--mesh-url", "s3://public", env=env).client
        describe(api, "box.stl").refused(502, "source_failed", mentions="certificate")
        env["AWS_CA_BUNDLE"] = str(tmp_path / "cert.pem")
        api = start_daemon("--mesh-url", "s3://public", env=env).client
        assert describe(api, "box.stl").ok().json()["hash"] == stored.sha256(BOX)
        assert ["Authorization" in headers for _, headers in server.requests] == [False]


def test_a_web_server_gets_no_credentials_and_only_paths_under_the_base(site, web):
    names = ["a?b#c", "@127.0.0.1:1/x", "http:/x", "%2e%2e%2fx", "a;b c"]
    web.requests.clear()
    for name in names:
        site.render(mesh=name).refused(404, "mesh_not_found")
    site.render(mesh="demo:absent").refused(404, "mesh_not_found")
    assert [target for target, _ in web.requests] == [f"/base/{quote(name)}" for name in names]
    assert not any("Authorization" in headers for _, headers in web.requests)


def test_each_file_is_fetched_once_until_the_ttl_has_passed(site, web):
    files = painted("/base/once") | {"/base/once/wood.png": IMAGE}
    web.files |= files
    with ThreadPoolExecutor(6) as pool:
        for reply in pool.map(
            lambda _: site.render(textured.FRONT, mesh="once/square.obj"), range(12)
        ):
            textured.assert_shows(reply)
    assert [len(web.asked(path)) for path in files] == [1, 1, 1]


@pytest.mark.parametrize("stuck", ["square.obj", "wood.png"])
def test_a_hanging_source_holds_up_nothing_else(site, web, stuck):
    """More models hang than the daemon imports at once."""
    folders = [f"/base/{stuck}-{i}" for i in range(3)]
    web.released.clear()
    for folder in folders:
        web.files |= painted(folder) | {f"{folder}/wood.png": IMAGE}
        data = web.files[f"{folder}/{stuck}"]
        web.files[f"{folder}/{stuck}"] = lambda handler, data=data: (
            web.released.wait(),
            handler.send_file(data),
        )
    web.files[f"/base/beside-{stuck}"] = BOX
    with ThreadPoolExecutor(len(folders)) as pool:
        try:
            waiting = []
            for folder in folders:
                waiting.append(pool.submit(describe, site, f"{folder[6:]}/square.obj"))
                web.await_request(f"{folder}/{stuck}")
            site.render_file(OTHER_BOX, SMALL).ok()
            site.render(SMALL, mesh=f"beside-{stuck}").ok()
            assert not any(future.done() for future in waiting)
        finally:
            web.released.set()
        assert all(future.result().ok().json()["warnings"] == [] for future in waiting)


def test_a_source_that_hangs_is_a_504_and_takes_no_place_in_the_queue(web, start_daemon):
    flags = ["--mesh-url", url_of(web), "--timeout", "2", "--queue", "0"]
    api = start_daemon(*flags).client
    web.released.clear()
    web.files["/base/silent"] = lambda _: web.released.wait()
    web.files["/base/stalled"] = lambda handler: (
        handler.answer(200, BOX[:100], {"Content-Length": len(BOX)}),
        web.released.wait(),
    )
    with ThreadPoolExecutor(2) as pool:
        stalled = pool.submit(api.render, mesh="stalled")
        web.await_request("/base/stalled")
        holder = api.with_headers({"If-None-Match": '"old"'})
        silent = pool.submit(holder.render_by_query, {"mesh": "silent"})
        api.render(SMALL, mesh="demo:cube").ok()
        stalled.result().refused(504, "source_timeout", mentions="--timeout")
        silent.result().refused(504, "source_timeout")
    web.released.set()
    assert len(web.asked("/base/silent")) == 1


def test_a_hanging_source_does_not_delay_the_exit(web, tmp_path):
    web.released.clear()
    web.files["/base/at-exit"] = lambda _: web.released.wait()
    flags = ["--workers", "1", "--mesh-url", url_of(web), "--timeout", "9999", "--grace", "0"]
    with ThreadPoolExecutor(1) as pool, Daemon(tmp_path, *flags) as daemon:
        pool.submit(daemon.client.render, mesh="at-exit")
        web.await_request("/base/at-exit")
    web.released.set()


CHUNKED = {"Content-Length": None, "Transfer-Encoding": "chunked"}


@pytest.mark.parametrize(
    "answer",
    [
        (200, IMAGE[:40], {"Content-Length": len(IMAGE)}),
        (200, b"4\r\nsome\r\n", CHUNKED),
        (206, IMAGE),
        (304,),
        (302, b"", {"Location": "/base/elsewhere"}),
        (500, bytes(100000)),
        None,
    ],
    ids=["cut", "cut chunks", "range", "304", "redirect", "500", "no reply"],
)
@pytest.mark.parametrize("broken", ["square.obj", "wood.png"])
def test_a_failure_is_a_502_and_is_not_remembered(site, web, request, answer, broken):
    name = request.node.callspec.id
    files = painted(f"/base/{name}") | {f"/base/{name}/wood.png": IMAGE}
    web.files |= files | {f"/base/{name}/{broken}": lambda h: answer and h.answer(*answer)}
    site.render(mesh=f"{name}/square.obj").refused(502, "source_failed", mentions=broken)
    placeholder = site.render(SMALL, mesh=f"{name}/square.obj", on_error="image").ok(502)
    assert placeholder.headers["Facetd-Error"] == "source_failed"
    web.files |= files
    textured.assert_shows(site.render(textured.FRONT, mesh=f"{name}/square.obj"))
    assert not web.asked("/base/elsewhere")


def test_size_limits_hold_however_the_bytes_come(site, web):
    half, large = bytes(600_000), bytes(2 << 20)
    web.files |= painted("/base/sum") | {
        "/base/announced": lambda handler: handler.answer(200, BOX, {"Content-Length": 1 << 40}),
        "/base/unannounced": lambda handler: handler.answer(200, large, {"Content-Length": None}),
        "/base/packed": lambda h: h.answer(200, gzip.compress(large), {"Content-Encoding": "gzip"}),
        "/base/sum/wood.png": IMAGE + half,
    }
    web.files["/base/sum/paint.mtl"] += b"\n" * len(half)
    for name in ("announced", "unannounced", "packed", "sum/square.obj"):
        site.render(mesh=name).refused(422, "limit_exceeded", mentions="--max-model-mb")


def test_a_side_file_that_is_forbidden_counts_as_missing(site, web):
    web.files |= painted("/base/no") | {"/base/no/wood.png": lambda handler: handler.answer(403)}
    textured.assert_plain(site, site.render(textured.FRONT, mesh="no/square.obj"), "wood.png")


def test_a_model_that_left_memory_is_still_checked_by_its_etag(web, start_daemon):
    flags = ["--mesh-url", url_of(web), "--mesh-url-ttl", "0", "--resident-mb", "1"]
    api = start_daemon(*flags).client
    soup = np.random.default_rng(1).random((20000, 3, 3))
    web.files |= {f"/base/soup-{i}": formats.binary_stl(soup + i) for i in range(2)}
    first, _ = (api.render_by_query(SMALL | {"mesh": f"soup-{i}"}).ok() for i in range(2))
    holder = api.with_headers({"If-None-Match": first.headers["ETag"]})
    holder.render_by_query(SMALL | {"mesh": "soup-0"}).ok(304)
    assert api.render_by_query(SMALL | {"mesh": "soup-0"}).body == first.body
    assert ["If-None-Match" in headers for headers in web.asked("/base/soup-0")] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("url", "variables", "mentions"),
    [
        ("file:///hush", {}, "s3://"),
        ("http://me:hush@127.0.0.1:1/models", {}, "password"),
        ("http://127.0.0.1:1/models?key=hush", {}, "query"),
        ("s3://me:hush@bucket", {}, "AWS_"),
        ("s3://bucket", {"AWS_ACCESS_KEY_ID": ""}, "AWS_ACCESS_KEY_ID"),
        ("s3://bucket", {"AWS_ENDPOINT_URL": "127.0.0.1:1"}, "AWS_ENDPOINT_URL"),
    ],
)
def test_a_bad_setting_stops_the_start(tmp_path, url, variables, mentions):
    flags = ["--listen", "127.0.0.1:0", "--workers", "1", "--mesh-url", url]
    result = run(tmp_path, "serve", *flags, env=buckets.aws_variables(1) | variables)
    assert result.returncode == 1 and mentions in result.stderr and "hush" not in result.stderr
