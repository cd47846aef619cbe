"""What a slow or greedy client can hold, and for how long."""

import contextlib
import http.client
import select
import socket
import time

import pytest
from support import formats, shapes
from support.client import PATIENCE_S, Reply
from support.daemon import Daemon

BOX = formats.obj(shapes.box())
STRICT = ["--header-timeout", "0.5", "--slow-grace", "0.5", "--min-rate-kb", "1000000"]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    flags = ["--workers", "1", "--queue", "0", "--idle-timeout", "9999", *STRICT]
    with Daemon(tmp_path_factory.mktemp("daemon"), *flags) as daemon:
        yield daemon


def connect(daemon, text=""):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(PATIENCE_S)
    connection.connect(("127.0.0.1", daemon.client.port))
    connection.sendall(text.encode())
    return connection


def head(line, *headers):
    return "\r\n".join([f"{line} HTTP/1.1", "Host: localhost", *headers, "", ""])


def read_reply(connection):
    with contextlib.closing(http.client.HTTPResponse(connection)) as response:
        response.begin()
        return Reply(response.status, response.headers, response.read())


def trickle_until_closed(connection):
    deadline = time.monotonic() + PATIENCE_S
    with contextlib.suppress(ConnectionError):
        while not select.select([connection], [], [], 0.05)[0]:
            assert time.monotonic() < deadline
            connection.sendall(b"a")
        assert connection.recv(1) == b""


@pytest.mark.parametrize("start", ["GET /", "GET /healthz HTTP/1.1\r\nLong: "])
def test_trickled_headers_are_cut_off(strict, start):
    with connect(strict, start) as connection:
        trickle_until_closed(connection)


def test_a_pause_between_requests_is_not_slowness(strict):
    with connect(strict, head("GET /healthz")) as connection:
        read_reply(connection).ok()
        time.sleep(0.9)
        connection.sendall(head("GET /healthz").encode())
        read_reply(connection).ok()


def test_a_slow_render_is_not_the_clients_fault_and_a_full_queue_reads_no_body(strict):
    with strict.stalled():
        waiting = connect(strict, head("GET /v1/render?mesh=demo:cube&width=16"))
        time.sleep(0.9)
        with connect(strict, head("PUT /v1/meshes/late", "Content-Length: 999")) as upload:
            read_reply(upload).refused(429, "queue_full", mentions="--queue")
    with waiting:
        strict.entry(read_reply(waiting).ok().headers["X-Request-ID"])


def test_a_trickled_body_is_cut_off(strict):
    text = head("PUT /v1/meshes/slow", "Content-Length: 99999", "X-Request-ID: trickle")
    with connect(strict, text) as connection:
        trickle_until_closed(connection)
    entry = strict.entry("trickle")
    assert entry["status"] == 408 and "--min-rate-kb" in entry["detail"]


def test_a_stalled_reader_loses_its_place(strict):
    target = "/v1/render?mesh=demo:knot&sequence.frames=1000&format=zip"
    with connect(strict, head(f"GET {target}", "X-Request-ID: stalled")):
        entry = strict.entry("stalled")
        assert (entry["status"], entry["code"]) == (200, "too_slow")
        strict.entry(strict.client.render(mesh="demo:cube", width=16).ok().headers["X-Request-ID"])


def test_a_client_that_keeps_the_rate_may_outlast_the_grace(start_daemon):
    daemon = start_daemon("--slow-grace", "0.3", "--min-rate-kb", "1")
    body = BOX.ljust(200_000, b"\n")
    text = head("PUT /v1/meshes/steady", f"Content-Length: {len(body)}") + body[:-1].decode()
    with connect(daemon, text) as connection:
        time.sleep(0.7)
        connection.sendall(body[-1:])
        read_reply(connection).ok(201)


def test_a_silent_connection_is_closed(start_daemon):
    daemon = start_daemon("--idle-timeout", "1", "--header-timeout", "9999")
    with connect(daemon, head("GET /healthz")) as connection:
        read_reply(connection).ok()
        assert connection.recv(1) == b""


def test_bodies_in_flight_are_bounded(start_daemon):
    daemon = start_daemon("--max-inflight-mb", "1")
    api, body = daemon.client, BOX.ljust(600_000, b"\n")
    headers = ["Content-Length: 600000", "Expect: 100-continue", "X-Request-ID: holder"]
    with connect(daemon, head("PUT /v1/meshes/first", *headers)) as holder:
        assert b" 100 " in holder.recv(100)
        for second in (body, iter([body])):
            reply = api.put("second", second)
            reply.refused(429, "uploads_full", mentions="--max-inflight-mb")
            assert reply.headers["Retry-After"] == "1"
        api.render(mesh="demo:cube", width=16).ok()
    assert daemon.entry("holder")["status"] == 499
    api.put("alone", body.ljust(2 << 20, b"\n")).ok(201)
