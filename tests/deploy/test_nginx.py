"""Two daemons on one data folder, behind nginx with the configuration in deploy/."""

import contextlib
import getpass
import hmac
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from support import formats, pictures, processes, shapes, textured
from support.client import PATIENCE_S, Client
from support.daemon import ROOT, Daemon

TOKEN = {"Authorization": "Bearer a-token"}
MODEL = formats.binary_stl(shapes.signpost())


@dataclass
class Site:
    daemons: list
    stranger: Client
    client: Client

    def servers(self, reply):
        """The daemons that have logged the reply's request."""
        name = reply.headers["X-Request-ID"]
        processes.eventually(lambda: any(name in d.log() for d in self.daemons))
        return [d for d in self.daemons if name in d.log()]


def adapted(path, changes):
    text = (ROOT / "deploy" / path).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


@contextlib.contextmanager
def nginx(folder, daemons):
    """Only addresses and folders differ from what Compose mounts."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        here = {"/tmp/": f"{folder}/", "listen 8080": f"listen 127.0.0.1:{port}"}
        there = {f"facetd-{i}:8080": f"127.0.0.1:{d.client.port}" for i, d in enumerate(daemons, 1)}
        (folder / "nginx.conf").write_text(adapted("nginx/nginx.conf", here))
        (folder / "daemons.conf").write_text(adapted("compose/daemons.conf", there))
        # nginx takes over the sockets that $NGINX lists, so nobody else can get the port first.
        listener.setblocking(False)
        process = subprocess.Popen(
            ["/usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf"]
            + ["-g", f"daemon off; user {getpass.getuser()};"],
            env={"NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        )
    try:
        yield Client(port)
    finally:
        process.terminate()
        process.wait(PATIENCE_S)


@contextlib.contextmanager
def running_site(folders, *extra):
    flags = ["--workers", "1", "--token", "a-token", "--signing-key", "a-key"]
    flags += ["--data-dir", folders.mktemp("data"), *extra]
    with (
        Daemon(folders.mktemp("daemon"), *flags) as first,
        Daemon(folders.mktemp("daemon"), *flags) as second,
        nginx(folders.mktemp("nginx"), [first, second]) as client,
    ):
        yield Site([first, second], client, client.with_headers(TOKEN))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory) as site:
        yield site


@pytest.fixture(scope="module")
def pinned(site):
    version = site.client.put("pinned", MODEL).ok(201).json()["hash"]
    return f"/v1/render?mesh=pinned&width=16&version={version}"


def test_an_upload_through_one_daemon_renders_on_the_other(site):
    (taker,) = site.servers(site.client.put("part", MODEL).ok(201))
    (other,) = [d.client.with_headers(TOKEN) for d in site.daemons if d is not taker]
    request = {"mesh": "part", "width": 32}
    assert other.render(request).ok().body == site.client.render_by_query(request).ok().body


def test_a_mesh_is_rendered_where_it_was_uploaded(site):
    used = set()
    for name in (f"routed-{i}" for i in range(24)):
        (taker,) = site.servers(site.client.put(name, MODEL).ok(201))
        assert site.servers(site.client.render_by_query({"width": 16, "mesh": name})) == [taker]
        used.add(taker)
    assert used == set(site.daemons)


def test_a_reply_to_the_token_is_never_given_to_a_stranger(site, pinned):
    for path in (pinned, "/v1/render?mesh=pinned&width=16", "/v1/meshes/pinned", "/metrics"):
        for _ in range(2):
            assert "X-Cache" not in site.client.get(path).ok().headers
        site.stranger.get(path).refused(401)
        site.stranger.with_headers({"Authorization": "Bearer wrong"}).get(path).refused(401)


def test_a_signed_render_is_kept_for_that_url_alone(site, pinned):
    signed = f"{pinned}&sig={hmac.new(b'a-key', pinned.encode(), 'sha256').hexdigest()}"
    first = site.stranger.get(signed).ok()
    processes.eventually(lambda: site.stranger.get(signed).headers["X-Cache"] == "HIT")
    assert (first.headers["X-Cache"], first.body) == ("MISS", site.stranger.get(signed).body)
    site.stranger.get(pinned).refused(401)
    site.stranger.get(f"{pinned}&sig={'0' * 64}").refused(403)


def test_a_conditional_request_reaches_the_daemon(site, pinned):
    known = {"If-None-Match": site.client.get(pinned).ok().headers["ETag"]}
    reply = site.client.with_headers(known).get(pinned).ok(304)
    assert site.servers(reply)[0].entry(reply.headers["X-Request-ID"])["status"] == 304


def test_a_large_upload_passes_whole_or_in_chunks(site):
    torus = shapes.torus(200, 150)
    model = formats.binary_stl(torus)
    assert site.client.put("large", model).ok(201).json()["triangles"] == len(torus)
    chunks = iter([model[:1000], model[1000:]])
    assert site.client.put("large", chunks).ok().json()["triangles"] == len(torus)


def test_an_upload_past_the_limit_gets_the_daemons_own_refusal(site):
    reply = site.client.send("PUT", "/v1/meshes/vast", bytes(9), {"Content-Length": str(2**40)})
    reply.refused(413, mentions="max-model-mb")


def test_frames_arrive_before_the_sequence_has_ended(site):
    path = "/v1/render?mesh=demo:knot&format=zip&sequence.frames=1000"
    with site.client.stream("GET", path) as response:
        assert b"frame-0000.png" in response.read(100)
        assert not any(response.headers["X-Request-ID"] in d.log() for d in site.daemons)


def test_killing_a_daemon_under_load_fails_no_get(tmp_path_factory):
    with running_site(tmp_path_factory) as site, ThreadPoolExecutor(8) as threads:
        (victim,) = site.servers(site.client.put("part", MODEL).ok(201))
        request = {"mesh": "part", "width": 32}
        expected = site.client.render_by_query(request).ok().body
        assert pictures.covered(pictures.decode(expected)).any()

        def waiting():
            metrics = victim.client.with_headers(TOKEN).get("/metrics").body
            return b"\nfacetd_waiting_requests 0\n" not in metrics

        with victim.stalled():
            replies = [threads.submit(site.client.render_by_query, request) for _ in range(100)]
            processes.eventually(waiting)
            os.kill(victim.process.pid, signal.SIGKILL)
        assert victim.process.wait() == -signal.SIGKILL
        victim.process.returncode = 0  # Daemon demands a clean exit.
        assert {reply.result().ok().body for reply in replies} == {expected}


def test_long_warnings_in_another_script_pass(site):
    names = [f"{'текстура' * 6}{i}.png" for i in range(8)]
    library = "".join(f"newmtl m{i}\nmap_Kd {name}\n" for i, name in enumerate(names))
    faces = "".join(f"usemtl m{i}\n{textured.FACE}" for i in range(8))
    model = textured.pack(
        {"a.obj": f"mtllib a.mtl\n{textured.CORNERS}{faces}".encode(), "a.mtl": library.encode()}
    )
    site.client.put("warned", model).ok(201)
    request = {"mesh": "warned", "width": 16, "effect": "voxelize", "params": {"into": "warned"}}
    reply = site.client.render_by_query(request).ok()
    assert sum(map(len, reply.headers.get_all("Facetd-Warning"))) > 4096


def test_a_passed_deadline_is_not_tried_on_another_daemon(tmp_path_factory):
    with running_site(tmp_path_factory, "--timeout", "1") as site:
        with site.daemons[0].stalled(), site.daemons[1].stalled():
            reply = site.client.render_by_query({"mesh": "demo:cube", "width": 16})
        reply.refused(503, "deadline_passed")
        site.servers(reply)
        assert sum("deadline_passed" in daemon.log() for daemon in site.daemons) == 1
