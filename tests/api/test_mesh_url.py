"""Models fetched from --mesh-url: from a real S3 server, and from one that misbehaves."""

import contextlib
import gzip
import html
import json
import os
import re
import shlex
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from support import buckets, formats, gltf, pictures, shapes, stored, textured
from support.daemon import ROOT, Daemon, run

BOX = formats.binary_stl(shapes.box())
OTHER_BOX = formats.binary_stl(shapes.box() + 1)
IMAGE = textured.encode(textured.quarters())
FLIPPED = textured.QUARTERS[::-1]
OTHER_IMAGE = textured.encode(textured.quarters(colors=FLIPPED))
PREFIX = "uploads/our models"
SMALL = {"width": 16}


@pytest.fixture(scope="module", autouse=True)
def s3(tmp_path_factory):
    """It delays writes for its first 15 seconds, so it starts first and its tests come last."""
    with buckets.seaweedfs(tmp_path_factory.mktemp("s3"), "uploads") as client:
        yield client


@pytest.fixture(scope="module")
def bucket_daemon(s3, tmp_path_factory):
    flags = ["--workers", "1", "--mesh-url", f"s3://{PREFIX}", "--mesh-url-ttl", "0"]
    # A Secret that was made from a file ends in a newline.
    env = buckets.aws_variables(s3.port) | {"AWS_SECRET_ACCESS_KEY": buckets.SECRET + "\n"}
    with Daemon(tmp_path_factory.mktemp("daemon"), *flags, env=env) as daemon:
        yield daemon


@pytest.fixture
def api(bucket_daemon):
    return bucket_daemon.client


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


def painted(folder, texture="wood.png"):
    material = textured.mtl("Kd 1 1 1", f"map_Kd {texture}")
    return {f"{folder}/square.obj": textured.square("paint.mtl"), f"{folder}/paint.mtl": material}


def describe(api, name):
    return api.get(f"/v1/meshes/{quote(name)}")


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


def test_the_server_demands_signatures(s3):
    s3.fill(PREFIX, {"box.stl": BOX})
    assert s3.get(quote(f"/{PREFIX}/box.stl")).status == 403


@pytest.mark.parametrize(
    "name",
    [
        "boats/hull v2.stl",
        "船/船体 é ñ.stl",
        "0b5c-no-extension",
        "a+b=c&d,e;f:g$h!(i)'j'*k~[l].stl",
        "what?x=1.stl",
        "part#2.stl",
        "user@example.invalid/x.stl",
        "100%.stl",
        "a%20b%2Fc.stl",
        "a..b/c...stl",
    ],
)
def test_any_key_is_signed_and_fetched(api, s3, name):
    model = formats.binary_stl(shapes.box() + len(name))
    s3.fill(PREFIX, {name: model})
    described = describe(api, name).ok().json()
    assert (described["name"], described["hash"]) == (name, stored.sha256(model))
    rendered = api.render_by_query(SMALL | {"mesh": name}).ok()
    assert rendered.body == api.render_file(model, SMALL).body


def test_a_gltf_with_side_files(api, s3):
    corners = shapes.box().reshape(-1, 3).astype("<f4")
    model = gltf.Gltf()
    model.show(corners)
    document = json.loads(model.text("../data/my%20part.bin"))
    document["images"] = [{"uri": "maps/%C3%A9t%C3%A9.png"}]
    document["textures"] = [{"source": 0}]
    document["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    document["meshes"][0]["primitives"][0]["material"] = 0
    files = {
        "kit/scene/part.gltf": json.dumps(document).encode(),
        "kit/data/my part.bin": corners.tobytes(),
        "kit/scene/maps/été.png": IMAGE,
    }
    s3.fill(PREFIX, files)
    assert np.allclose(api.triangles(mesh="kit/scene/part.gltf"), shapes.box(), atol=1e-5)
    assert "été" not in str(describe(api, "kit/scene/part.gltf").json()["warnings"])
    s3.signed("DELETE", f"/{PREFIX}/kit/scene/maps/été.png").ok(204)
    assert ".png" in str(describe(api, "kit/scene/part.gltf").json()["warnings"])


def test_replaced_added_and_deleted_objects_are_noticed(api, s3):
    request = textured.FRONT | {"mesh": "tile/square.obj"}
    api.render(request).refused(404, "mesh_not_found", "/mesh", "--mesh-url")
    s3.fill(PREFIX, painted("tile"))
    assert "wood.png" in api.render(request).ok().headers["Facetd-Warning"]
    s3.fill(PREFIX, {"tile/wood.png": IMAGE})
    first = api.render_by_query(request)
    textured.assert_shows(first)
    holder = api.with_headers({"If-None-Match": first.headers["ETag"]})
    holder.render_by_query(request).ok(304)
    s3.fill(PREFIX, {"tile/wood.png": OTHER_IMAGE})
    textured.assert_shows(holder.render_by_query(request), FLIPPED)
    s3.fill(PREFIX, {"tile/square.obj": BOX})
    assert describe(api, "tile/square.obj").json()["hash"] == stored.sha256(BOX)
    s3.signed("DELETE", f"/{PREFIX}/tile/square.obj").ok(204)
    holder.render_by_query(request).refused(404, "mesh_not_found")


def test_an_upload_hides_an_object(api, s3):
    s3.fill(PREFIX, {"both": BOX})
    api.put("both", OTHER_BOX).ok(201)
    assert describe(api, "both").json()["hash"] == stored.sha256(OTHER_BOX)
    api.send("DELETE", "/v1/meshes/both").ok(204)
    assert describe(api, "both").json()["hash"] == stored.sha256(BOX)


def test_nothing_outside_the_prefix_is_reached(api, s3):
    s3.fill("uploads", {"private.stl": BOX, "wood.png": IMAGE, "our models-2/private.stl": BOX})
    for name in ("../private.stl", "a/../../private.stl", "/private.stl", "..\\private.stl"):
        api.render(mesh=name).refused(422, "bad_value", "/mesh")
        api.get(f"/v1/meshes/{quote(name, safe='')}").refused(404)
    for name in ("%2e%2e/private.stl", "%2E%2E%2Fprivate.stl", "-2/private.stl", "?/private.stl"):
        api.render(mesh=name).refused(404)
    for path in ("../../wood.png", "%2e%2e/%2e%2e%2fwood.png", "/uploads/wood.png"):
        s3.fill(PREFIX, painted("thief", path))
        textured.assert_plain(api, api.render(textured.FRONT, mesh="thief/square.obj"), "wood.png")


@pytest.mark.parametrize(
    ("url", "variables", "code"),
    [
        (PREFIX, {"AWS_SECRET_ACCESS_KEY": "hush-wrong"}, "SignatureDoesNotMatch"),
        ("absent", {}, "NoSuchBucket"),
    ],
)
def test_a_wrong_key_or_bucket_is_the_servers_fault(s3, start_daemon, url, variables, code):
    s3.fill(PREFIX, {"box.stl": BOX})
    daemon = start_daemon(
        "--mesh-url", f"s3://{url}", env=buckets.aws_variables(s3.port) | variables
    )
    reply = daemon.client.render(mesh="box.stl")
    reply.refused(502, "source_failed", mentions=code)
    assert daemon.entry(reply.headers["X-Request-ID"])["level"] == "error"
    assert "hush" not in (daemon.log() + reply.body.decode()).lower()


def test_temporary_credentials(s3, start_daemon):
    s3.fill(PREFIX, {"é session.stl": BOX})
    env = buckets.aws_variables(s3.port) | s3.start_session()
    api = start_daemon("--mesh-url", f"s3://{PREFIX}/", env=env).client
    assert describe(api, "é session.stl").ok().json()["hash"] == stored.sha256(BOX)


def test_the_thumbnail_guide(s3, tmp_path):
    section = (ROOT / "docs/thumbnails.md").read_text().split("\n## ")[1]
    assert len(section.splitlines()) <= 40
    shell, backend = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    setup, flags = shell.split("facetd serve")
    subprocess.run(["bash", "-euc", setup], cwd=tmp_path, check=True)
    tag = subprocess.check_output([sys.executable, "-c", backend], cwd=tmp_path, text=True)
    targets = {k: html.unescape(v) for k, v in re.findall(r'(\S+)="http://[^/]+(.*?)"', tag)}
    env = buckets.aws_variables(s3.port)
    with Daemon(tmp_path, "--workers", "1", *shlex.split(flags), env=env) as daemon:
        browser = daemon.client
        assert pictures.decode(browser.get(targets["src"]).ok(404).body).shape == (256, 256, 4)
        s3.fill("uploads/models", {"boats/hull v2.stl": formats.binary_stl(shapes.signpost())})
        still = browser.get(targets["src"]).picture()
        frames = pictures.animation(browser.get(targets["data-turning"]).ok().body)
        browser.get(targets["src"].replace("hull", "mast")).refused(403, "bad_signature")
    assert still[..., 3].any() and (still[..., 3] == frames[0][..., 3]).all()
    pictures.assert_differ(still, frames[len(frames) // 4])
