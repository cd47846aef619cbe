"""Models fetched from a real S3 server, with signed requests."""

import html
import json
import re
import shlex
import subprocess
import sys
from urllib.parse import quote

import numpy as np
import pytest
from support import buckets, formats, gltf, pictures, shapes, stored, textured
from support.daemon import ROOT, Daemon
from support.remote_models import BOX, IMAGE, OTHER_BOX, SMALL, describe, painted

FLIPPED = textured.QUARTERS[::-1]
OTHER_IMAGE = textured.encode(textured.quarters(colors=FLIPPED))
PREFIX = "uploads/our models"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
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
