"""The example backends of docs/examples, before a daemon that demands a token."""

import contextlib
import hashlib
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import pytest
from support import daemon, formats, shapes
from support.client import Client

SECRETS = {"FACETD_TOKEN": "a-token-for-the-tests", "FACETD_SIGNING_KEY": "a-key-for-the-tests"}
MODEL = formats.binary_stl(shapes.signpost())
PUBLIC = "https://pictures.example"

each_backend = pytest.mark.parametrize(
    "command", [(sys.executable, "backend.py"), ("node", "backend.mjs")], ids=["python", "node"]
)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with daemon.Daemon(tmp_path_factory.mktemp("daemon"), "--workers", "1", env=SECRETS) as running:
        yield running.client


@contextlib.contextmanager
def backend(command, api, **changes):
    folder = daemon.ROOT / "docs/examples"
    places = {"FACETD_URL": f"http://127.0.0.1:{api.port}", "FACETD_PUBLIC_URL": PUBLIC}
    env = daemon.environment(folder, SECRETS | places | {"PORT": "0", "no_proxy": "*"} | changes)
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE) as process:
        try:
            yield Client(int(process.stdout.readline().rpartition(b":")[2]))
        finally:
            process.terminate()


@each_backend
def test_an_upload_becomes_a_public_pinned_picture(command, guarded):
    with backend(command, guarded) as site:
        url = site.send("POST", "/upload", MODEL).ok(201).json()["url"]
    assert url.startswith(f"{PUBLIC}/v1/render?")
    assert parse_qs(urlsplit(url).query)["version"] == [hashlib.sha256(MODEL).hexdigest()]

    target = url.removeprefix(PUBLIC)
    reply = guarded.get(target).ok()
    owner = guarded.with_headers({"Authorization": f"Bearer {SECRETS['FACETD_TOKEN']}"})
    assert reply.body == owner.render_file(MODEL, width=256, format="webp").ok().body
    assert reply.headers["Cache-Control"].startswith("public, max-age=31536000")
    guarded.get(target.replace("width=256", "width=257")).refused(403, "bad_signature")


@each_backend
def test_the_uploader_hears_what_is_wrong_with_the_file(command, guarded):
    owner = guarded.with_headers({"Authorization": f"Bearer {SECRETS['FACETD_TOKEN']}"})
    problem = owner.send("POST", "/v1/meshes", b"a shopping list").refused(422)
    with backend(command, guarded) as site:
        reply = site.send("POST", "/upload", b"a shopping list")
        assert reply.ok(422).json() == {"error": problem["detail"]}
        site.send("POST", "/upload", headers={"Content-Length": str(1 << 30)}).ok(413)


@each_backend
def test_a_wrong_token_is_not_blamed_on_the_uploader(command, guarded):
    with backend(command, guarded, FACETD_TOKEN="another") as site:
        assert "token" not in site.send("POST", "/upload", MODEL).ok(502).json()["error"]
