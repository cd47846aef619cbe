"""The playground's files, as HTTP sees them. tests/browser uses the page."""

import pytest
from support.daemon import ROOT

TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def test_every_file_is_served_without_the_token(start_daemon):
    stranger = start_daemon("--token", "a-token-for-the-tests").client
    files = {f"/web/{f.name}": f for f in (ROOT / "src/web").iterdir() if f.suffix in TYPES}
    for path, file in (files | {"/": files["/web/index.html"]}).items():
        reply = stranger.get(path).ok()
        assert reply.body == file.read_bytes()
        assert reply.headers["Content-Type"].split(";")[0] == TYPES[file.suffix]
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_the_policy_allows_only_the_daemon_and_blobs(api):
    header = api.get("/").ok().headers["Content-Security-Policy"]
    policy = {name: sources for name, *sources in map(str.split, header.split(";"))}
    assert policy.pop("require-trusted-types-for") == ["'script'"]
    assert policy.pop("img-src") == ["'self'", "blob:"]
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == ["'none'"]
    assert all(sources in (["'none'"], ["'self'"]) for sources in policy.values())


def test_a_file_is_revalidated(api):
    headers = api.get("/web/main.js").ok().headers
    assert headers["Cache-Control"] == "no-cache"
    api.with_headers({"If-None-Match": headers["ETag"]}).get("/web/main.js").ok(304)
    api.with_headers({"If-None-Match": '"another"'}).get("/web/main.js").ok(200)


@pytest.mark.parametrize("name", ["", "tsconfig.json", "../api/openapi.json", "x" * 500])
def test_nothing_else_is_served(api, name):
    api.get(f"/web/{name}").refused(404, "route_not_found")
