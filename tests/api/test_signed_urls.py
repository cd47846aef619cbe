"""Signed URLs, checked against Python's own HMAC."""

import hmac
import re
import time
from urllib.parse import parse_qs

import pytest
from support.daemon import Daemon, run

TOKEN = {"Authorization": "Bearer a-token"}
CUBE = "/v1/render?mesh=demo:cube&width=16"


def sign(target, key="new-key"):
    return f"{target}&sig={hmac.new(key.encode(), target.encode(), 'sha256').hexdigest()}"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    (folder / "keys").write_text("new-key\nold-key\n")
    with Daemon(folder, "--workers", "1", "--token", "a-token", "--signing-key-file", "keys") as d:
        yield d


@pytest.mark.parametrize("key", ["new-key", "old-key"])
def test_any_key_stands_in_for_the_token(daemon, key):
    expected = daemon.client.with_headers(TOKEN).get(CUBE).ok()
    for target in (CUBE, f"{CUBE}&expires={int(time.time()) + 999}", CUBE.replace(":", "%3a")):
        reply = daemon.client.get(sign(target, key)).ok()
        assert (reply.body, reply.headers["ETag"]) == (expected.body, expected.headers["ETag"])
    daemon.client.send("HEAD", sign(CUBE, key)).ok()


@pytest.mark.parametrize(
    "target",
    [
        sign(CUBE, "another-key"),
        sign(CUBE, ""),
        sign(CUBE).replace("16", "17", 1),
        sign(CUBE).replace(":", "%3A"),
        sign(CUBE) + "&height=32",
        sign(CUBE)[:-1],
        f"{CUBE}&sig=",
        sign(f"{CUBE}&expires=soon"),
        sign(f"{CUBE}&expires=99999999999&expires=99999999998"),
    ],
)
def test_a_bad_signature_is_refused(daemon, target):
    daemon.client.get(target).refused(403, "bad_signature")


@pytest.mark.parametrize("expires", [0, 1700000000])
def test_an_expired_url_is_refused(daemon, expires):
    daemon.client.get(sign(f"{CUBE}&expires={expires}")).refused(403, "expired_signature")


def test_a_signature_opens_nothing_else(daemon):
    daemon.client.send("GET", sign(CUBE), '{"height": 32}').refused(403, mentions="body")
    daemon.client.send("POST", sign(CUBE)).refused(401)
    daemon.client.get(sign("/v1/meshes?limit=1")).refused(401)


def test_no_signature_reaches_the_log(daemon):
    for target in (sign(CUBE), sign(CUBE).replace("?", "%3F")):
        daemon.entry(daemon.client.with_headers(TOKEN).get(target).headers["X-Request-ID"])
    assert sign(CUBE)[-64:] not in daemon.log()


def test_a_pinned_url_is_public_only_when_signed_and_until_it_expires(daemon):
    owner = daemon.client.with_headers(TOKEN)
    pinned = f"{CUBE}&version={owner.get('/v1/meshes/demo:cube').json()['hash']}"
    assert owner.get(pinned).headers["Cache-Control"].startswith("private, max-age=31536000")
    caching = daemon.client.get(sign(pinned)).headers["Cache-Control"]
    assert caching.startswith("public, max-age=31536000")
    reply = daemon.client.get(sign(f"{pinned}&expires={int(time.time()) + 600}"))
    assert 400 < int(re.match(r"public, max-age=(\d+)", reply.headers["Cache-Control"])[1]) <= 600


def test_with_only_keys_a_public_listener_serves_only_signed_renders(start_daemon):
    flags = ["--listen", "0.0.0.0:0", "--signing-key", "a,b", "--signing-key", "c"]
    api = start_daemon(*flags).client
    for key in "abc":
        api.with_headers({"Host": "img.example"}).get(sign(CUBE, key)).ok()
    for target in (CUBE, "/v1/meshes", "/metrics"):
        api.get(target).refused(401, mentions="signed")
    api.with_headers({"Authorization": "Bearer "}).put("part", b"").refused(401)


def test_without_a_key_no_signature_is_good(api):
    api.get(sign(CUBE, "")).refused(403, "bad_signature", mentions="--signing-key")


def test_the_command_signs_with_the_first_key(tmp_path):
    env = {"FACETD_SIGNING_KEY": "new-key,old-key"}
    assert run(tmp_path, "sign", CUBE, env=env).stdout == sign(CUBE) + "\n"
    result = run(tmp_path, "sign", "--expires=2000000000", f"https://img.example{CUBE}", env=env)
    assert result.stdout == f"https://img.example{sign(CUBE + '&expires=2000000000')}\n"


def test_the_command_escapes_what_a_browser_would(daemon, tmp_path):
    flags = ["--signing-key", "old-key", "--expires-in", "600"]
    target = run(tmp_path, "sign", f"{CUBE}&background=#f00", *flags).stdout.strip()
    assert "background=%23f00&" in target
    assert 400 < int(parse_qs(target)["expires"][0]) - time.time() <= 600
    daemon.client.get(target).ok()


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        ([CUBE], "--signing-key"),
        (["--signing-key", "k"], "/v1/render"),
        (["--signing-key", "k", "/v1/meshes?limit=1"], "/v1/render"),
        (["--signing-key", "k", sign(CUBE)], "already"),
        (["--signing-key", "k", "--expires-in", "9", f"{CUBE}&expires=9"], "only one"),
    ],
)
def test_the_command_refuses(tmp_path, arguments, mentions):
    result = run(tmp_path, "sign", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert mentions in result.stderr
