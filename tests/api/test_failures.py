"""Lost workers, deadlines, a full queue, clients that leave, and shutting down."""

import http.client
import json
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from support import formats, pictures, shapes

STILL = {"mesh": "demo:cube", "width": 32}


def long_clip(container, frames=400):
    sequence = {"frames": frames} | ({"columns": 2} if container == "sheet" else {})
    request = {"mesh": "demo:knot", "width": 128, "format": container, "sequence": sequence}
    return "POST", "/v1/render", json.dumps(request)


def read_while_killing_workers(daemon, response):
    """Gives what arrived, and whether the transfer broke."""
    received = b""
    try:
        while chunk := response.read1(1 << 20):
            received += chunk
            daemon.signal_children(signal.SIGKILL)
    except (http.client.IncompleteRead, ConnectionResetError):
        return received, True
    return received, False


@pytest.mark.parametrize(
    ("container", "read"),
    [("png", pictures.animation), ("zip", pictures.unzip), ("sheet", pictures.decode)],
)
def test_a_sequence_that_fails_partway_never_looks_complete(start_daemon, container, read):
    daemon = start_daemon()
    before = daemon.client.render(STILL).ok().body
    with daemon.client.stream(*long_clip(container)) as response:
        assert response.status == 200
        received, broke = read_while_killing_workers(daemon, response)
    assert received and broke
    with pytest.raises((OSError, EOFError, SyntaxError, zipfile.BadZipFile)):
        read(received)
    assert daemon.client.render(STILL).ok().body == before


def test_a_passed_deadline_costs_one_request(start_daemon):
    daemon = start_daemon("--timeout", "2")
    with daemon.stalled():
        daemon.client.render(STILL).refused(503, "deadline_passed", mentions="--timeout")
    daemon.client.get("/healthz").ok()
    # The new worker's start counts toward a deadline, and can be slow on a busy machine.
    assert any(daemon.client.render(STILL).status == 200 for _ in range(30))


def test_a_full_queue_refuses_and_the_rest_are_served(start_daemon):
    daemon = start_daemon("--queue", "1")
    with ThreadPoolExecutor(5) as pool:
        with daemon.stalled():
            pending = [pool.submit(daemon.client.render, STILL) for _ in range(5)]
            first = next(as_completed(pending)).result()
            daemon.client.get("/healthz").ok()
        first.refused(429, "queue_full")
        assert int(first.headers["Retry-After"]) > 0
        assert {future.result().status for future in pending} == {200, 429}


def test_a_lost_worker_costs_only_its_own_request(start_daemon):
    daemon = start_daemon("--queue", "1")
    with ThreadPoolExecutor(4) as pool:
        with daemon.stalled():
            pending = [pool.submit(daemon.client.render, STILL) for _ in range(4)]
            # A refusal shows that the others have been taken in.
            next(as_completed(pending)).result().refused(429)
            daemon.signal_children(signal.SIGKILL)
        failed = [future.result() for future in pending if future.result().status >= 500]
    assert len(failed) <= 1
    for reply in failed:
        reply.refused(503, "worker_lost")
    daemon.client.render(STILL).ok()
    daemon.client.render_file(formats.obj(shapes.box()), width=32).ok()


def test_a_client_that_leaves_harms_nobody(api):
    before = api.render(STILL).ok().body
    with api.stream(*long_clip("zip")) as response:
        assert response.read(4) == b"PK\x03\x04"
    assert api.render(STILL).ok().body == before


def test_sigterm_lets_a_running_sequence_finish(start_daemon):
    daemon = start_daemon("--grace", "100")
    with daemon.client.stream(*long_clip("zip", frames=24)) as response:
        daemon.process.terminate()
        assert len(pictures.unzip(response.read())) == 24
    assert daemon.process.wait(100) == 0


def test_sigterm_ends_what_outlasts_the_grace(start_daemon):
    daemon = start_daemon("--grace", "0")
    with daemon.client.stream(*long_clip("zip", frames=1000)) as response, daemon.stalled():
        daemon.process.terminate()
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            response.read()
    assert daemon.process.wait(100) == 0
