"""format=mp4: the file as FFmpeg reads it, and the life of the process that encodes it."""

import contextlib
import json
import math
import signal
import struct
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image
from support import formats, pictures, processes, shapes, textured, video

CLIP = {
    "mesh": "demo:knot",
    "effect": "voxelize",
    "width": 250,
    "height": 182,
    "sequence": {"frames": 10},
}
TINY = {"mesh": "demo:cube", "width": 16, "format": "mp4"}
ENDLESS = TINY | {"width": 256, "sequence": {"frames": 1000}}


def mp4(api, request, **changes):
    reply = api.render(request, format="mp4", **changes).ok()
    assert reply.headers["Content-Type"] == "video/mp4"
    return reply.body


def on_white(frames):
    return np.array([pictures.over(frame, 255) for frame in frames])


def bt601(rgb):
    """Y, Cb and Cr in limited range and at full resolution, by ITU-R BT.601."""
    luma = rgb @ [0.299, 0.587, 0.114]
    cb, cr = (rgb[..., 2] - luma) / 1.772, (rgb[..., 0] - luma) / 1.402
    return 16 + luma * 219 / 255, 128 + cb * 224 / 255, 128 + cr * 224 / 255


def test_with_no_sequence_field_it_is_the_showcase_as_tagged_h264(api):
    request = {"mesh": "demo:cube", "width": 64, "height": 48}
    data = mp4(api, request)
    assert data == mp4(api, request, sequence={})
    assert video.top_level_boxes(data) == ["ftyp", "moov", "mdat"]
    assert b"colrnclx" + struct.pack(">HHHB", 1, 13, 6, 0) in data

    # Without its colr box, the file's colour tags can come only from the H.264 stream.
    for file in (data, data.replace(b"colrnclx", b"freenclx")):
        (stream,) = video.probe(file)["streams"]
        wanted = {
            "codec_name": "h264",
            "profile": "Constrained Baseline",
            "pix_fmt": "yuv420p",
            "width": 64,
            "height": 48,
            "color_range": "tv",
            "color_space": "smpte170m",
            "color_primaries": "bt709",
            "color_transfer": "iec61966-2-1",
            "nb_read_frames": "48",
            "duration": "2.000000",
        }
        assert {name: stream[name] for name in wanted} == wanted


@pytest.mark.parametrize("background", ["transparent", "#14161c", "#2060c080"])
def test_the_frames_are_those_of_the_png_on_white(api, background):
    data = mp4(api, CLIP, background=background)
    truth = on_white(api.frames(CLIP, background=background))
    shown, (luma, _, _) = video.frames(data, 250, 182), video.planes(data, 250, 182)
    assert len(shown) == 10
    assert min(map(video.psnr, luma, bt601(truth)[0])) > 45
    # Chroma at half the resolution costs more than the compression does.
    assert min(map(video.psnr, shown, truth)) > 28
    assert np.abs(shown - truth)[:, 0, 0].max() <= 2


def test_chroma_lies_where_h264_says(api):
    """On the even columns and between the rows, so its centroid is that of the picture."""
    request = {"mesh": "demo:sphere", "width": 64, "lighting": "unlit", "background": "#808080"}
    request |= {"material": {"color": "#0040ff"}, "sequence": {"frames": 1}}
    _, (full,), _ = bt601(on_white(api.frames(request)))
    _, (half,), _ = video.planes(mp4(api, request, quality=100), 64, 64)

    def centroid(cb):
        return (np.indices(cb.shape) * (cb - 128)).sum(axis=(1, 2)) / (cb - 128).sum()

    assert 2 * centroid(half) + [0.5, 0] == pytest.approx(centroid(full), abs=0.1)


def test_quality_orders_sizes_and_errors(api):
    truth = bt601(on_white(api.frames(CLIP)))[0]
    files = [mp4(api, CLIP, quality=quality) for quality in (1, 50, 85, 100)]
    assert np.all(np.diff([len(file) for file in files]) > 0)
    assert np.all(np.diff([video.psnr(video.planes(f, 250, 182)[0], truth) for f in files]) > 0)


@pytest.mark.parametrize("fps", ["0.1", "12.5", "29.97", "30000/1001", "240"])
def test_every_frame_is_there_at_its_time_even_when_nothing_moves(api, fps):
    rate = Fraction(fps)
    report = video.probe(mp4(api, TINY, sequence={"frames": 65, "fps": float(rate), "turns": 0}))
    (stream,), packets = report["streams"], report["packets"]
    assert stream["nb_read_frames"] == "65"
    assert [p["pts"] * Fraction(stream["time_base"]) for p in packets] == [
        i / rate for i in range(65)
    ]
    assert float(report["format"]["duration"]) == pytest.approx(65 / rate, abs=1e-3)
    keys = [i for i, packet in enumerate(packets) if "K" in packet["flags"]]
    assert keys == list(range(0, 65, math.ceil(2 * rate)))


def test_a_slice_holds_its_own_frames_from_time_zero(api):
    data = mp4(api, CLIP, sequence={"start": 4, "count": 3})
    truth = bt601(on_white(api.frames(CLIP)[4:7]))[0]
    assert video.psnr(video.planes(data, 250, 182)[0], truth) > 45
    assert video.probe(data)["packets"][0]["pts"] == 0


@pytest.mark.parametrize(
    ("width", "height", "fps", "level"),
    [(16, 4096, 24, 40), (4096, 18, 24, 40), (1920, 1080, 120, 51), (4096, 2304, 24, 51)],
)
def test_extreme_sizes_and_their_levels(api, width, height, fps, level):
    """Each level is the lowest in table A-1 of H.264 that holds the size and the rate."""
    request = TINY | {"width": width, "height": height, "antialias": False}
    (stream,) = video.probe(mp4(api, request, sequence={"frames": 2, "fps": fps}))["streams"]
    assert (stream["width"], stream["height"], stream["nb_read_frames"]) == (width, height, "2")
    assert stream["level"] == level


def test_noise_that_overflows_the_encoder_loses_no_frame(api):
    noise = np.random.default_rng(1).integers(0, 2, (128, 128, 3), np.uint8) * 255
    files = {
        "square.obj": textured.square(),
        "square.mtl": textured.mtl("map_Kd noise.png"),
        "noise.png": textured.encode(Image.fromarray(noise)),
    }
    request = textured.FRONT | {"mesh": api.store(textured.pack(files)), "width": 160}
    request["sequence"] = {"frames": 3, "animate": {"camera.zoom": [0.1, 1.2, 1.21]}}
    data = mp4(api, request, quality=100)
    assert ["K" in p["flags"] for p in video.probe(data)["packets"]][:2] == [True, True]
    truth = bt601(on_white(api.frames(request)))[0]
    assert video.psnr(video.planes(data, 160, 160)[0], truth) > 38


def test_every_spelling_and_any_number_of_workers_give_the_same_bytes(api, start_daemon):
    request = CLIP | {"format": "mp4"}
    first = api.render(request).ok()
    again = start_daemon().client.render_by_query(request).ok()
    assert (again.body, again.headers["ETag"]) == (first.body, first.headers["ETag"])
    form = api.render_file(formats.binary_stl(shapes.box()), format="mp4", width=32).ok()
    assert len(video.frames(form.body, 32, 32)) == 48


@pytest.mark.parametrize(
    ("size", "code", "pointer", "words"),
    [
        ({"width": 33}, "conflicting_fields", "/width", "even width"),
        ({"height": 33}, "conflicting_fields", "/height", "even height"),
        ({"width": 32, "height": 17}, "conflicting_fields", "/height", "even height"),
        ({"width": 4096, "height": 2306}, "limit_exceeded", "/height", "4096 by 2304"),
        ({"width": 3074}, "limit_exceeded", "/width", "3072 by 3072"),
    ],
)
def test_a_size_that_h264_cannot_hold_is_refused(api, size, code, pointer, words):
    api.render({"mesh": "demo:cube", "format": "mp4"} | size).refused(422, code, pointer, words)


def test_the_default_limits_allow_ten_seconds_of_1080p(api):
    """Fields and limits are checked before the mesh is looked up."""
    request = {"mesh": "absent", "width": 1920, "height": 1080, "sequence": {"frames": 240}}
    api.render(request, format="mp4").refused(404, "mesh_not_found")


def await_encoder(daemon):
    """Gives the id of the daemon's only encoder, once it has confined itself with seccomp."""

    def filters(pid):
        return processes.read(pid, "status").partition("Seccomp_filters:")[2].split()[:1]

    (pid,) = processes.eventually(lambda: processes.encoders(daemon))
    processes.eventually(lambda: filters(pid) != filters(daemon.process.pid))
    return pid


@contextlib.contextmanager
def encoding(daemon):
    """Gives a connection whose reply cannot finish, because its encoder is stopped."""
    with daemon.client.connect() as connection:
        connection.request("POST", "/v1/render", json.dumps(ENDLESS))
        processes.send([await_encoder(daemon)], signal.SIGSTOP)
        yield connection


def test_a_killed_encoder_costs_only_its_own_request(start_daemon):
    daemon = start_daemon()
    before = mp4(daemon.client, TINY)
    assert not processes.encoders(daemon)
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(daemon.client.render, ENDLESS)
        processes.send([await_encoder(daemon)], signal.SIGKILL)
        reply.result().refused(503, "worker_lost", mentions="encoder")
    assert mp4(daemon.client, TINY) == before


def test_only_the_encoder_encodes_and_it_has_a_deadline(start_daemon):
    daemon = start_daemon("--timeout", "2")
    with encoding(daemon) as connection:
        response = connection.getresponse()
        assert response.status == 503
        assert "not encoded within --timeout" in json.load(response)["detail"]
    assert not processes.encoders(daemon)


def test_an_encoder_holds_a_place_in_the_queue_until_its_client_leaves(start_daemon):
    daemon = start_daemon("--queue", "0", "--timeout", "1000")
    with encoding(daemon):
        daemon.client.render(TINY).refused(429, "queue_full")
    processes.eventually(lambda: not processes.encoders(daemon))
    processes.eventually(lambda: daemon.client.render(TINY).status == 200)


def test_an_encoder_ends_with_the_daemon(start_daemon):
    daemon = start_daemon("--grace", "0", "--timeout", "1000")
    with encoding(daemon):
        (pid,) = processes.encoders(daemon)
        daemon.process.terminate()
        assert daemon.process.wait(100) == 0
        assert not processes.read(pid, "cmdline")
