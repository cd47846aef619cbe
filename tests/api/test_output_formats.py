"""Every image format, read back by other programs: Pillow, ffprobe, pngcheck and webpinfo."""

import io
import json
import re
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageSequence, JpegImagePlugin
from support import pictures

KNOT = {"mesh": "demo:knot", "width": 97, "height": 75, "material": {"color": "#e0402a"}}
TURN = {"frames": 7, "turns": 0.5}
TICK_MS = {"png": 0.01, "webp": 1, "gif": 10}


def opened(reply):
    return Image.open(io.BytesIO(reply.ok().body))


@pytest.fixture
def examine(tmp_path):
    """Runs a program on a reply's file, demands that it has no complaint, and gives its output."""

    def run(reply, *command):
        path = tmp_path / "reply"
        path.write_bytes(reply.ok().body)
        result = subprocess.run([*command, path], capture_output=True, text=True, check=True)
        # Debian 13's pngcheck remarks on the zlib that it was built with.
        assert all("zlib warning" in line for line in result.stderr.splitlines() if line)
        return result.stdout

    return run


def probe(examine, reply):
    options = ["-v", "error", "-of", "json", "-count_frames", "-show_streams", "-show_packets"]
    return json.loads(examine(reply, "ffprobe", *options))


def error_on_pages(picture, truth):
    """The mean error where the model is, on a black or a white page, whichever is worse."""
    gaps = [np.abs(pictures.over(picture, gray) - pictures.over(truth, gray)) for gray in (0, 255)]
    return max(gap[truth[..., 3] > 0].mean() for gap in gaps)


def durations_ms(reply):
    durations = []
    for frame in ImageSequence.Iterator(opened(reply)):
        frame.load()
        durations.append(frame.info["duration"])
    return durations


@pytest.mark.parametrize(
    ("name", "codec"), [("png", "png"), ("jpeg", "mjpeg"), ("webp", "webp"), ("gif", "gif")]
)
def test_a_still_is_one_frame_of_its_format(api, examine, name, codec):
    reply = api.render(KNOT, format=name)
    assert reply.headers["Content-Type"] == f"image/{name}"
    assert (opened(reply).format, opened(reply).size) == (name.upper(), (97, 75))
    stream = probe(examine, reply)["streams"][0]
    assert (stream["codec_name"], stream["nb_read_frames"]) == (codec, "1")


@pytest.mark.parametrize("options", [{}, {"sequence": TURN}, {"sequence": TURN, "format": "sheet"}])
def test_pngcheck_accepts_each_png(api, examine, options):
    assert examine(api.render(KNOT | options), "pngcheck").startswith("OK")


@pytest.mark.parametrize("options", [{}, {"quality": 100}, {"background": "#123"}])
def test_webpinfo_accepts_each_webp(api, examine, options):
    request = KNOT | options | {"format": "webp"}
    assert "No error detected" in examine(api.render(request), "webpinfo", "-diag")
    report = examine(api.render(request, sequence=TURN | {"fps": 25}), "webpinfo", "-diag")
    assert "No error detected" in report and "Warning" not in report
    assert re.findall(r"Duration: (\d+)", report) == ["40"] * 7


def test_jpeg_lies_on_white_with_colour_at_full_resolution(api):
    reply = api.render(KNOT, format="jpeg")
    assert JpegImagePlugin.get_sampling(opened(reply)) == 0
    assert np.abs(reply.picture()[..., :3] - pictures.over(api.picture(KNOT), 255)).mean() < 3


@pytest.mark.parametrize("name", ["jpeg", "webp"])
def test_quality_trades_bytes_for_accuracy(api, name):
    request = KNOT | {"background": "#fff"}
    replies = [api.render(request, format=name, quality=quality) for quality in (1, 50, 85, 100)]
    sizes = [len(reply.body) for reply in replies]
    errors = [error_on_pages(reply.picture(), api.picture(request)) for reply in replies]
    assert sizes == sorted(set(sizes))
    assert errors == sorted(set(errors), reverse=True)
    assert api.render(request, format=name).body == replies[2].body


def test_webp_is_lossless_at_100(api):
    request = KNOT | {"effect": "crystals", "shadow": 0.5}
    assert np.array_equal(api.picture(request, format="webp", quality=100), api.picture(request))
    reply = api.render(request, format="webp", quality=100, sequence=TURN).ok()
    assert np.array_equal(pictures.animation(reply.body), api.frames(request, sequence=TURN))


def test_lossy_webp_keeps_alpha_exactly(api):
    frames = pictures.animation(api.render(KNOT, format="webp", sequence=TURN).ok().body)
    for frame, truth in zip(frames, api.frames(KNOT, sequence=TURN), strict=True):
        assert np.array_equal(frame[..., 3], truth[..., 3])
        assert error_on_pages(frame, truth) < 8


@pytest.mark.parametrize("name", TICK_MS)
@pytest.mark.parametrize("fps", [0.1, 24, 29.97, 50])
def test_equal_frames_are_all_kept_and_start_on_time(api, examine, name, fps):
    reply = api.render(KNOT, format=name, sequence={"frames": 13, "turns": 0, "fps": fps})
    assert opened(reply).info["loop"] == 0
    true_ends_ms = pytest.approx(np.arange(1, 14) * 1000 / fps, abs=TICK_MS[name] * 0.501)
    assert np.cumsum(durations_ms(reply)) == true_ends_ms
    assert min(durations_ms(reply)) >= 20
    if name != "webp":  # FFmpeg 5 reads no animated WebP.
        report = probe(examine, reply)
        assert report["streams"][0]["nb_read_frames"] == "13"
        starts_s = [float(packet["pts_time"]) for packet in report["packets"]]
        assert starts_s == pytest.approx(np.arange(13) / fps, abs=0.00501)


@pytest.mark.parametrize("name", TICK_MS)
@pytest.mark.parametrize("background", ["#00000000", "#1a2b3c"])
def test_frames_leave_no_trail(api, name, background):
    request = KNOT | {"background": background, "sequence": TURN}
    frames = pictures.animation(api.render(request, format=name).ok().body)
    for frame, truth in zip(frames, api.frames(request), strict=True):
        sure = np.isin(truth[..., 3], (0, 255))
        assert np.array_equal(frame[..., 3][sure], truth[..., 3][sure])
        assert np.abs(frame - truth)[truth[..., 3] == 255].mean() < 5


@pytest.mark.parametrize("name", TICK_MS)
@pytest.mark.parametrize("options", [{}, {"sequence": {"frames": 1}}])
def test_a_single_frame_keeps_its_outline(api, name, options):
    picture, truth = api.picture(KNOT | options, format=name), api.picture(KNOT | options)
    assert pictures.overlap(pictures.covered(picture), pictures.covered(truth)) > 0.97
    assert np.abs(picture - truth)[pictures.covered(picture)][:, :3].mean() < 8


def test_gif_keeps_the_background_exact_and_still_pixels_still(api):
    sweep = {"frames": 6, "animate": {"params.progress": [0.2, 0.6]}}
    request = KNOT | {"effect": "voxelize", "background": "#1a2b3d", "sequence": sweep}
    truth = np.array(api.frames(request))
    frames = np.array(pictures.animation(api.render(request, format="gif").ok().body))
    still = (truth[1:] == truth[:-1]).all(axis=3)
    assert np.array_equal(frames[1:][still], frames[:-1][still])
    backdrop = (truth == (0x1A, 0x2B, 0x3D, 255)).all(axis=3)
    assert (still & ~backdrop[1:]).sum() > 100
    assert np.array_equal(frames[backdrop], truth[backdrop])


def test_the_gif_palette_serves_the_last_frame_as_well_as_the_first(api):
    colors = {"frames": 3, "animate": {"material.color": ["#f00", "#0f0", "#00f"]}}
    request = {"mesh": "demo:knot", "width": 96, "background": "#000", "sequence": colors}
    frames = pictures.animation(api.render(request, format="gif").ok().body)
    for frame, truth in zip(frames, api.frames(request), strict=True):
        assert pictures.changed(frame, truth, threshold=24).mean() < 0.01


@pytest.mark.parametrize(("color", "share"), [("#0000ff00", 0), ("#0000ff80", 0.5)])
def test_gif_stipples_what_is_translucent(api, color, share):
    nothing = {"eye": [0, 0, 50], "target": [0, 0, 99]}
    picture = api.picture(KNOT, format="gif", background=color, camera=nothing)
    assert pictures.covered(picture).mean() == pytest.approx(share, abs=0.02)


def test_zip_entries_can_be_read_from_a_stream(api):
    """A stored entry whose size follows its data has no end that a streaming reader could find."""
    body = api.render(KNOT, format="zip", sequence=TURN).ok().body
    entries = zipfile.ZipFile(io.BytesIO(body)).infolist()
    assert [entry.compress_type for entry in entries] == [zipfile.ZIP_DEFLATED] * 7


@pytest.mark.parametrize(
    ("fields", "code", "pointer", "words"),
    [
        ({"format": "jpge"}, "bad_value", "/format", 'mean "jpeg"'),
        ({"format": "jpeg", "sequence": TURN}, "conflicting_fields", "/format", "webp"),
        ({"format": "gif", "sequence": {"fps": 50.1}}, "conflicting_fields", "/sequence/fps", "50"),
        ({"quality": 0}, "out_of_range", "/quality", "1 to 100"),
        ({"quality": 101}, "out_of_range", "/quality", "1 to 100"),
    ],
)
def test_refusals(api, fields, code, pointer, words):
    api.render(KNOT | fields).refused(422, code, pointer, words)


def test_bytes_do_not_depend_on_threads(api, start_daemon):
    other = start_daemon(env={"OMP_NUM_THREADS": "5", "LP_NUM_THREADS": "3"}).client
    request = KNOT | {"effect": "crystals", "width": 256, "height": 256}
    stills = [{"format": name} for name in ("jpeg", "webp", "gif")]
    for options in stills + [still | {"sequence": TURN} for still in stills[1:]]:
        assert other.render(request | options).ok().body == api.render(request | options).body


@pytest.mark.parametrize("name", ["webp", "gif", "mp4"])
def test_a_failure_to_spool_has_a_status(start_daemon, tmp_path, name):
    folder = tmp_path / "spool"
    folder.mkdir()
    client = start_daemon(env={"TMPDIR": str(folder)}).client
    folder.rmdir()
    client.render(KNOT, format=name, width=32, height=32, sequence=TURN).refused(500, "internal")


def test_a_long_silence_before_the_reply_is_not_idleness(start_daemon):
    daemon = start_daemon("--idle-timeout", "1")
    with ThreadPoolExecutor() as threads, daemon.stalled():
        replies = [
            threads.submit(daemon.client.render, KNOT, format=name, sequence=TURN)
            for name in ("webp", "gif")
        ]
        time.sleep(2.5)
    assert [opened(reply.result()).n_frames for reply in replies] == [7, 7]


@pytest.mark.parametrize("name", ["png", "webp"])
def test_a_rate_that_browsers_slow_down_is_refused(api, name):
    request = KNOT | {"format": name, "width": 16, "height": 16, "sequence": TURN}
    animation = opened(api.render(request, sequence={"fps": 90}))
    for frame in range(animation.n_frames):
        animation.seek(frame)
        animation.load()
        assert animation.info["duration"] > 10
    api.render(request, sequence={"fps": 91}).refused(422, "conflicting_fields", "/sequence/fps")
