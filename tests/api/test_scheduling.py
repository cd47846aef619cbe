"""Who gets a worker, and what happens to work that nobody waits for."""

import contextlib
import json
import signal
from concurrent.futures import ThreadPoolExecutor

from support import formats, heavy, pictures, shapes
from support.processes import eventually, parsers, send, workers

STILL = {"mesh": "demo:cube", "width": 32}
CLIP = STILL | {"format": "zip", "sequence": {"frames": 12}}
SLOW_MODEL = heavy.slow_obj(30_000_000)


@contextlib.contextmanager
def unread(daemon, method, path, body):
    """A request whose client leaves at the end of the block."""
    with daemon.client.connect() as connection:
        connection.request(method, path, body)
        yield connection


@contextlib.contextmanager
def stuck_import(daemon):
    earlier = parsers(daemon)
    with unread(daemon, "PUT", "/v1/meshes/slow", SLOW_MODEL):
        stuck = eventually(lambda: parsers(daemon) - earlier)
        send(stuck, signal.SIGSTOP)
        yield stuck


def stick_workers(daemon):
    stuck = workers(daemon)
    send(stuck, signal.SIGSTOP)
    return stuck


def test_a_still_does_not_wait_for_a_frame_of_a_sequence(start_daemon):
    daemon = start_daemon("--timeout", "1000")
    before = daemon.client.render(STILL).ok().body
    stuck = stick_workers(daemon)
    with unread(daemon, "POST", "/v1/render", json.dumps(CLIP)) as connection:
        eventually(lambda: workers(daemon) - stuck)
        assert daemon.client.render(STILL).ok().body == before
        send(stuck, signal.SIGCONT)
        assert len(pictures.unzip(connection.getresponse().read())) == 12


def test_a_thumbnail_passes_heavy_stills_and_slow_imports(start_daemon):
    daemon = start_daemon("--timeout", "1000")
    model = formats.obj(shapes.box())
    before = daemon.client.render_file(model, width=32).ok().body
    stuck = stick_workers(daemon)
    fur = json.dumps(STILL | {"effect": "fur", "width": 4096})
    with (
        unread(daemon, "POST", "/v1/render", fur),
        unread(daemon, "POST", "/v1/render", fur),
        stuck_import(daemon),
    ):
        assert daemon.client.render_file(model, width=32).ok().body == before
    send(stuck, signal.SIGKILL)


def test_clients_that_leave_end_one_worker_at_a_time(start_daemon):
    daemon = start_daemon("--timeout", "1000", "--workers", "2")
    stuck = stick_workers(daemon)
    with contextlib.ExitStack() as clients:
        for _ in range(2):
            clients.enter_context(unread(daemon, "POST", "/v1/render", json.dumps(STILL)))
        # The spare starts once both workers have a frame.
        eventually(lambda: workers(daemon) - stuck)

    def are_replaced():
        daemon.client.get("/readyz").ok()
        assert b"\nfacetd_ready_workers 0\n" not in daemon.client.get("/metrics").body
        return not workers(daemon) & stuck

    eventually(are_replaced)


def test_a_draw_ends_when_its_client_leaves(start_daemon):
    daemon = start_daemon("--timeout", "1000")
    stuck = stick_workers(daemon)

    def leave():
        with unread(daemon, "POST", "/v1/render", json.dumps(STILL)):
            return not workers(daemon) & stuck

    eventually(leave)
    eventually(lambda: daemon.client.render(STILL).status == 200)


def test_an_import_ends_when_its_client_leaves(start_daemon):
    daemon = start_daemon("--timeout", "1000")
    with stuck_import(daemon) as stuck:
        assert stuck <= parsers(daemon)
    eventually(lambda: not parsers(daemon))
    daemon.client.get("/v1/meshes/slow").refused(404)


def test_a_worker_that_hangs_between_frames_is_replaced(start_daemon):
    daemon = start_daemon("--timeout", "2")
    stuck = stick_workers(daemon)
    # Refused after its import, so the worker is only told to forget the mesh.
    daemon.client.render_file(formats.obj(shapes.box()), version="0" * 64).refused(404)
    eventually(lambda: not workers(daemon) & stuck)


def test_sigterm_does_not_wait_for_a_stuck_draw_or_import(start_daemon):
    daemon = start_daemon("--timeout", "1000", "--grace", "0.1")
    stick_workers(daemon)
    with unread(daemon, "POST", "/v1/render", json.dumps(STILL)), stuck_import(daemon):
        daemon.process.terminate()
        assert daemon.process.wait(100) == 0


def test_sigterm_to_every_process_still_drains(start_daemon):
    daemon = start_daemon()
    clip = json.dumps(CLIP | {"sequence": {"frames": 200}})
    with daemon.client.stream("POST", "/v1/render", clip) as response:
        send([*daemon.children(), daemon.process.pid], signal.SIGTERM)
        assert len(pictures.unzip(response.read())) == 200


def test_mixed_requests_at_once_each_get_their_own_image(api):
    model = formats.obj(shapes.box())
    kinds = [
        lambda: api.render(STILL),
        lambda: api.render(CLIP),
        lambda: api.render(STILL, effect="crystals"),
        lambda: api.render_file(model, width=32),
    ]
    expected = [kind().ok().body for kind in kinds]
    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(lambda kind: kind().ok().body, kinds * 8)) == expected * 8
