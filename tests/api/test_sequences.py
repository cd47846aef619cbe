"""Sequences: what each frame shows, and the three containers."""

import io
import math
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import formats, pictures, shapes
from support.client import merge

FIXED_CAMERA = {"eye": [2.5, 3, 5], "target": [0, 0, 0]}


@pytest.fixture(scope="module")
def signpost(api):
    return {"mesh": api.store(formats.obj(shapes.signpost())), "width": 64, "height": 48}


@pytest.fixture(scope="module")
def torus(api):
    """Seen by a fixed camera, so that a frame and a still are framed alike."""
    return {"mesh": api.store(formats.obj(shapes.torus())), "width": 64, "camera": FIXED_CAMERA}


def with_effect(request, effect, **params):
    return request | {"effect": effect, "params": {"cell_size": 0} | params}


def nest(field, value):
    group, _, name = field.rpartition(".")
    return {group: {name: value}} if group else {name: value}


def assert_frames_are_stills(api, request, sequence, field, values):
    frames = api.frames(request, sequence=sequence)
    assert len(frames) == len(values)
    for frame, value in zip(frames, values):
        pictures.assert_alike(frame, api.picture(merge(request, nest(field, value))))


@pytest.mark.parametrize(("turns", "step"), [(1, 90), (0.5, 45), (-2, -180), (0, 0)])
def test_turns_add_to_the_yaw(api, signpost, turns, step):
    request = signpost | {"camera": {"yaw": 20, "fit": "sphere"}}
    yaws = [(20 + step * i) % 360 for i in range(4)]
    assert_frames_are_stills(api, request, {"frames": 4, "turns": turns}, "camera.yaw", yaws)


def test_turns_orbit_an_exact_camera(api, signpost):
    request = signpost | {"camera": {"eye": [1, 5, 14], "target": [1, 1, 0]}}
    eyes = [[1, 5, 14], [15, 5, 0], [1, 5, -14], [-13, 5, 0]]
    assert_frames_are_stills(api, request, {"frames": 4, "turns": 1}, "camera.eye", eyes)


@pytest.mark.parametrize(("fps", "given"), [(4, {"fps": 4}), (24, {})])
def test_time_advances_by_the_frame_rate(api, torus, fps, given):
    request = with_effect(torus, "rotate", speed=3) | {"time": 2}
    times = [2 + i / fps for i in range(3)]
    assert_frames_are_stills(api, request, {"frames": 3, "turns": 0} | given, "time", times)


@pytest.mark.parametrize(
    ("field", "keys", "options", "values"),
    [
        ("params.progress", [0.1, 0.5], {}, [0.1, 0.2, 0.3, 0.4, 0.5]),
        ("params.progress", [0, 0.6, 0.2], {}, [0, 0.3, 0.6, 0.4, 0.2]),
        ("params.progress", [0, 0.6, 0], {"loop": True}, [0, 0.3, 0.6, 0.3]),
        ("params.progress", [0, 0.64], {"easing": "smooth"}, [0, 0.1, 0.32, 0.54, 0.64]),
        ("params.progress", [0.3, 0.6], {}, [0.3]),
        ("params.direction", [[1, 0, 0], [0, 0, 1]], {}, [[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]]),
        ("camera.eye", [[0, 3, 5], [4, 1, 5]], {}, [[0, 3, 5], [2, 2, 5], [4, 1, 5]]),
        ("camera.fov", [20, 60], {}, [20, 40, 60]),
        ("exposure", [0.5, 1.5], {}, [0.5, 1, 1.5]),
        ("material.color", ["#f00", [0, 0, 1]], {}, ["#f00", [0.5, 0, 0.5], "#00f"]),
        ("background", ["#fff", "#203040"], {}, ["#fff", "#203040"]),
    ],
    ids=str,
)
def test_animate_interpolates_its_keys(api, torus, field, keys, options, values):
    sequence = {"frames": len(values), "animate": {field: keys}} | options
    request = with_effect(torus, "voxelize", density=0.3)
    assert_frames_are_stills(api, request, sequence, field, values)


def timed(*keys):
    return [dict(zip(("time", "value", "easing"), key)) for key in keys]


@pytest.mark.parametrize(
    ("field", "keys", "options", "values"),
    [
        # At 4 frames a second. The value holds before the first key and after the last.
        ("params.progress", timed((0.25, 0.2), (0.75, 0.6)), {}, [0.2, 0.2, 0.4, 0.6, 0.6]),
        ("params.progress", timed((0, 0), (0.25, 0.6), (1, 0.3)), {}, [0, 0.6, 0.5, 0.4]),
        ("params.progress", timed((0, 0.2), (2, 1)), {"loop": True}, [0.2, 0.3, 0.4]),
        ("params.progress", timed((9, 0.4)), {}, [0.4, 0.4]),
        ("params.progress", timed((0, 0, "smooth"), (1, 0.64)), {}, [0, 0.1, 0.32, 0.54]),
        (
            "params.progress",
            timed((0, 0.2), (0.5, 0.6, "out"), (1, 0.2, "hold"), (1.5, 0.5)),
            {"easing": "in"},
            [0.2, 0.3, 0.6, 0.3, 0.2, 0.2, 0.5],
        ),
        ("camera.eye", timed((0, [0, 3, 5]), (1, [8, 3, 5])), {}, [[0, 3, 5], [2, 3, 5]]),
        ("material.color", timed((0, "#f00"), (0.5, "#00f")), {}, ["#f00", [0.5, 0, 0.5]]),
    ],
    ids=str,
)
def test_timed_keys_give_the_stills_of_their_times(api, torus, field, keys, options, values):
    sequence = {"frames": len(values), "fps": 4, "animate": {field: keys}} | options
    request = with_effect(torus, "voxelize", density=0.3) | {"time": 7}
    assert_frames_are_stills(api, request, sequence, field, values)


def test_timed_keys_reach_a_slice_a_query_and_the_tag(api, torus):
    def request(*keys, **part):
        sequence = {"frames": 4, "fps": 2, "animate": {"exposure": timed(*keys)}} | part
        return torus | {"sequence": sequence}

    sliced = api.render_by_query(request((0, 0), (2, 4), start=3)).picture()
    pictures.assert_alike(sliced, api.picture(torus, exposure=3))
    variants = [((0, 0), (2, 4)), ((0, 0), (1, 4)), ((0, 0, "in"), (2, 4))]
    assert len({api.render(request(*keys)).ok().headers["ETag"] for keys in variants}) == 3


def test_a_showcase_plays_beside_turns_and_keys_on_request(api, torus):
    """The showcase of crystals loops and eases, which must not change the request's own keys."""
    request = with_effect(torus, "crystals", density=0.5)
    sequence = {"frames": 4, "turns": 1, "animate": {"exposure": [0.5, 2]}, "showcase": True}
    frames = api.frames(request, sequence=sequence)
    eyes = [[2.5, 3, 5], [5, 3, -2.5], [-2.5, 3, -5], [-5, 3, 2.5]]
    for frame, eye, progress, exposure in zip(frames, eyes, [0, 0.5, 1, 0.5], [0.5, 1, 1.5, 2]):
        still = {"camera": {"eye": eye}, "params": {"progress": progress}, "exposure": exposure}
        pictures.assert_alike(frame, api.picture(merge(request, still)))


def test_the_request_s_keys_win_over_the_showcase_s(api, torus):
    sequence = {"frames": 2, "animate": {"params.progress": [0.3, 0.6]}, "showcase": "true"}
    request = with_effect(torus, "voxelize")
    assert_frames_are_stills(api, request, sequence, "params.progress", [0.3, 0.6])


@pytest.mark.parametrize("effect", ["none", "voxelize"])
def test_a_showcase_can_be_turned_off(api, torus, effect):
    request = torus | {"effect": effect}
    reply = api.render_by_query(
        request | {"format": "zip", "sequence": {"frames": 3, "showcase": False}}
    )
    for frame in pictures.unzip(reply.ok().body).values():
        pictures.assert_alike(frame, api.picture(request))


def test_several_fields_animate_beside_turns(api, signpost):
    request = signpost | {"camera": {"yaw": 0, "fit": "sphere"}}
    animate = {"camera.pitch": [0, 40], "exposure": [1, 2]}
    last = api.frames(request, sequence={"frames": 2, "turns": 1, "animate": animate})[-1]
    pictures.assert_alike(last, api.picture(request, camera={"yaw": 180, "pitch": 40}, exposure=2))


def test_the_showcase_of_no_effect_is_one_turn(api, signpost):
    showcase = api.frames(signpost, sequence={"frames": 5})
    assert np.array_equal(showcase, api.frames(signpost, sequence={"frames": 5, "turns": 1}))


@pytest.mark.parametrize(("frames", "speed"), [(4, 0.5), (5, 2)])
def test_the_showcase_of_rotate_is_one_revolution(api, torus, frames, speed):
    times = [2 * math.pi / speed * i / frames for i in range(frames)]
    request = with_effect(torus, "rotate", speed=speed)
    assert_frames_are_stills(api, request, {"frames": frames}, "time", times)


@pytest.mark.parametrize("effect", ["crystals", "voxelize"])
def test_a_showcase_plays_progress_unless_it_is_given(api, torus, effect):
    request = with_effect(torus, effect, density=0.5)
    frames = api.frames(request, sequence={"frames": 6})
    pictures.assert_alike(frames[0], api.picture(request, params={"progress": 0}))
    pictures.assert_differ(frames[0], frames[2])
    held = with_effect(torus, effect, density=0.5, progress=0.4)
    assert_frames_are_stills(api, held, {"frames": 3}, "params.progress", [0.4] * 3)


def test_a_turntable_is_framed_once_and_never_cut(api, signpost):
    camera = {"projection": "orthographic", "pitch": 0}
    frames = api.frames(signpost, camera=camera, sequence={"frames": 12, "turns": 1})
    margins = np.array([pictures.margins(frame) for frame in frames])
    assert 0 < margins.min() < 8
    assert np.ptp(margins[:, 2:], axis=0).max() <= 1


def test_growing_crystals_do_not_move_the_camera(api):
    request = with_effect({"mesh": "demo:cube", "width": 96, "glow": 0}, "crystals", length=0.4)
    request["params"] |= {"density": 1, "variation": 0, "clustering": 0}
    bare, *_, grown = api.frames(
        request, sequence={"frames": 3, "animate": {"params.progress": [0, 1]}}
    )
    assert min(pictures.margins(grown)) > 0
    assert not (pictures.covered(bare) & (grown[..., 3] == 0)).any()


@pytest.mark.parametrize(
    ("part", "numbers"),
    [({"start": 2, "count": 3}, [2, 3, 4]), ({"start": 6}, [6, 7]), ({"count": 1}, [0])],
    ids=str,
)
@pytest.mark.parametrize("effect", ["none", "crystals"])
def test_a_slice_is_part_of_the_whole(api, signpost, effect, part, numbers):
    request = signpost | {"effect": effect, "sequence": {"frames": 8}}
    expected = np.array(api.frames(request))[numbers]
    sliced = pictures.unzip(api.render(request, format="zip", sequence=part).ok().body)
    assert list(sliced) == [f"frame-{i:04}.png" for i in numbers]
    assert np.array_equal(list(sliced.values()), expected)
    assert np.array_equal(pictures.animation(api.render(request, sequence=part).body), expected)


@pytest.mark.parametrize("fps", [24, 10, 12.5])
def test_animated_png(api, signpost, tmp_path, fps):
    request = signpost | {"sequence": {"frames": 5, "fps": fps}}
    reply = api.render(request).ok()
    assert reply.headers["Content-Type"] in ("image/png", "image/apng")
    assert np.array_equal(pictures.animation(reply.body), api.frames(request))
    info = Image.open(io.BytesIO(reply.body)).info
    assert (info["loop"], info["duration"]) == (0, pytest.approx(1000 / fps, rel=1e-3))
    (tmp_path / "clip.png").write_bytes(reply.body)
    subprocess.run(["pngcheck", "-q", tmp_path / "clip.png"], check=True)


def test_zip(api, signpost):
    reply = api.render(signpost, format="zip", sequence={"frames": 11}).ok()
    assert reply.headers["Content-Type"] == "application/zip"
    assert list(pictures.unzip(reply.body)) == [f"frame-{i:04}.png" for i in range(11)]


@pytest.mark.parametrize(
    ("sequence", "columns", "rows"),
    [
        ({"frames": 9}, 3, 3),
        ({"frames": 7, "columns": 3}, 3, 3),
        ({"frames": 4, "columns": 4}, 4, 1),
        ({"frames": 3, "columns": 1}, 1, 3),
        ({"frames": 9, "start": 3, "count": 4, "columns": 2}, 2, 2),
    ],
    ids=str,
)
def test_sheet(api, signpost, sequence, columns, rows):
    request = signpost | {"width": 50, "sequence": sequence}
    sheet = api.picture(request, format="sheet")
    assert sheet.shape == (rows * 48, columns * 50, 4)
    cells = np.array([cell for row in np.vsplit(sheet, rows) for cell in np.hsplit(row, columns)])
    frames = api.frames(
        signpost, width=50, sequence={k: sequence[k] for k in sequence.keys() - {"columns"}}
    )
    assert np.array_equal(cells[: len(frames)], frames)
    assert not cells[len(frames) :, ..., 3].any()


def test_a_still_fills_one_zip_entry_or_one_cell(api, signpost):
    still = api.picture(signpost)
    assert np.array_equal(api.frames(signpost), [still])
    assert np.array_equal(api.picture(signpost, format="sheet"), still)


def test_an_empty_sequence_object_plays_the_showcase(api, signpost):
    assert len(api.frames(signpost, width=16, height=16, sequence={})) > 1


@pytest.mark.parametrize("kind", ["jpeg", "stl", "glb"])
def test_a_slice_of_one_frame_fits_a_format_that_holds_one(api, torus, kind):
    request = with_effect(torus, "explode") | {"format": kind}
    keys = {"frames": 5, "fps": 4, "animate": {"params.progress": [0, 1]}}
    frame = api.render(request, sequence=keys | {"start": 2, "count": 1}).ok()
    assert frame.body == api.render(request, time=0.5, params={"progress": 0.5}).ok().body
    api.render(request, sequence=keys | {"count": 2}).refused(422, mentions="sequence.count")
