"""--memory-mb, and what a shortage of memory may not do to a reply."""

import hashlib
import resource
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from support import daemon as daemons
from support import formats, heavy, processes, shapes, textured

KNOT = {"mesh": "demo:knot", "width": 64}
FLAT = {"lighting": "unlit", "camera": {"yaw": 0, "pitch": 0}, "width": 96, "height": 32}
TILES = heavy.textured_tiles(3, 2048)  # 48 MiB once decoded.

# A sanitizer's allocator cannot be held to a limit.
needs_limits = pytest.mark.skipif(daemons.is_sanitized(), reason="built with a sanitizer")


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    home = tmp_path_factory.mktemp("tight")
    (home / "models").mkdir()
    image = Image.new("P", (4096, 4096))
    image.putpalette([10, 200, 30])
    (home / "models/wall.png").write_bytes(textured.encode(image))
    (home / "models/square.mtl").write_bytes(textured.mtl("map_Kd wall.png"))
    (home / "models/square.obj").write_bytes(textured.square())
    flags = ["--workers", "1", "--memory-mb", "512", "--mesh-dir", "models"]
    with daemons.Daemon(home, *flags) as daemon:
        yield daemon


def metric(daemon, name):
    lines = daemon.client.get("/metrics").body.decode().split("\n")
    return sum(float(line.split()[1]) for line in lines if line.startswith(f"facetd_{name}"))


def test_textures_are_scaled_to_their_share_and_the_etag_knows(tight, api):
    replies = [client.render_file(TILES, FLAT) for client in (tight.client, api)]
    for reply in replies:
        shown = reply.picture()[16, [20, 48, 76], :3].astype(int)
        assert np.abs(shown - [heavy.tile_color(i) for i in range(3)]).max() <= 1
    assert replies[0].headers["ETag"] != replies[1].headers["ETag"]

    # At 512 the share is 16 MiB, which three textures of 1024 pixels fit.
    before = metric(tight, "loaded_mesh_bytes")
    tight.client.put("tiles", TILES).ok(201)
    assert 12 * 2**20 < metric(tight, "loaded_mesh_bytes") - before < 13 * 2**20
    tight.client.send("DELETE", "/v1/meshes/tiles").ok(204)


def test_work_that_does_not_fit_at_once_waits_and_gives_the_same_bytes(tight):
    kinds = [
        lambda: tight.client.render_file(TILES, FLAT),
        lambda: tight.client.render(KNOT, width=1200),
        lambda: tight.client.render(KNOT, format="mp4", sequence={"frames": 2}),
    ]
    expected = [kind().ok().body for kind in kinds]
    with ThreadPoolExecutor(9) as clients:
        assert list(clients.map(lambda kind: kind().ok().body, kinds * 3)) == expected * 3
    for account in ("buffers", "sequences", "models", "small_models"):
        name = f'memory_leased_bytes{{account="{account}"}}'
        processes.eventually(lambda name=name: metric(tight, name) == 0)


def test_a_body_larger_than_its_share_goes_to_disk_whole(tight):
    model = formats.binary_stl(shapes.box())
    padded = b"#" * 30_000_000 + b"\n" + formats.obj(formats.read_stl(model))
    assert len(padded) > metric(tight, 'memory_limit_bytes{account="buffers"}')
    chunks = (padded[i : i + 10**6] for i in range(0, len(padded), 10**6))
    reply = tight.client.put("padded", chunks).ok(201)
    assert reply.json()["hash"] == hashlib.sha256(padded).hexdigest()
    tight.client.send("DELETE", "/v1/meshes/padded").ok(204)


def test_a_parser_that_outgrows_its_first_lease_reads_its_side_files_again(tight):
    reply = tight.client.render(FLAT, mesh="square.obj", strict=True)
    assert list(reply.picture()[16, 48, :3]) == pytest.approx([10, 200, 30], abs=1)


def test_a_temporary_folder_in_memory_counts(start_daemon):
    client = start_daemon("--memory-mb", "512", env={"TMPDIR": "/dev/shm"}).client
    client.put("vast", bytes(80_000_000)).refused(422, "limit_exceeded", mentions="TMPDIR")
    client.render(KNOT, format="webp", sequence={"frames": 2}).ok()


def test_a_stream_that_can_never_fit_is_refused(tight):
    reply = tight.client.render(KNOT, format="mp4", width=4096, height=2304)
    reply.refused(422, "limit_exceeded", mentions="--memory-mb")


@needs_limits
def test_a_frame_or_model_that_can_never_fit_is_refused(tight):
    reply = tight.client.render(KNOT, format="webp", width=4096)
    reply.refused(422, "limit_exceeded", mentions="--memory-mb")
    tight.client.get("/readyz").ok()
    reply = tight.client.render_file(heavy.textured_tiles(1, 8192), FLAT)
    reply.refused(422, "limit_exceeded", mentions="--memory-mb")
    tight.client.render(KNOT).ok()


def test_a_budget_too_small_for_the_workers_stops_the_start(tmp_path):
    flags = ["--listen", "127.0.0.1:0", "--workers", "1", "--memory-mb", "100"]
    result = daemons.run(tmp_path, "serve", *flags)
    assert result.returncode == 1
    assert "raise --memory-mb" in result.stderr


@needs_limits
def test_a_worker_that_runs_out_of_memory_gives_no_wrong_picture(start_daemon):
    daemon = start_daemon("--queue", "0")
    request = FLAT | {"mesh": daemon.client.store(TILES)}
    (worker,) = processes.workers(daemon)
    # This is enough to map the model, and too little to copy its textures too.
    size = int((processes.megabytes([worker], "VmSize") + 60) * 1e6)
    resource.prlimit(worker, resource.RLIMIT_AS, (size, size))
    first = daemon.client.render(request)
    assert worker not in processes.workers(daemon)
    second = daemon.client.render(request)
    assert first.status == 503 or first.body == second.body
    assert list(second.picture()[16, 48, :3]) == pytest.approx(heavy.tile_color(1), abs=1)


def test_a_worker_does_not_hold_a_large_model_while_it_draws_another(start_daemon):
    """It could not give that memory back before the frame ends."""
    daemon = start_daemon()
    daemon.client.put("tiles", TILES).ok(201)
    (worker,) = processes.workers(daemon)
    first = daemon.client.render(FLAT, mesh="tiles").ok().body
    assert processes.memory_files_mib([worker]) > 48
    daemon.client.render(KNOT).ok()
    assert processes.memory_files_mib([worker]) < 16
    assert daemon.client.render(FLAT, mesh="tiles").ok().body == first


def test_a_large_cone_is_stored_without_minutes_in_the_simplifier(api):
    assert api.describe(heavy.cone(300_000))["triangles"] == 300_000
