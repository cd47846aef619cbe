"""Presets, placeholders, and the framing that a still shares with its turntable."""

import hmac
import json

import numpy as np
import pytest
from support import formats, pictures, shapes, textured, video
from support.daemon import Daemon, run

THUMB = {"width": 48, "format": "webp", "quality": 100, "camera": {"yaw": 70, "pitch": 5}}
PRESETS = {
    "thumb": THUMB,
    "spin": {"width": 16, "format": "sheet", "sequence": {"frames": 4, "turns": 1}},
    "burst": {"width": 32, "effect": "explode", "params": {"progress": 0.3}},
    "safe": {"width": 40, "height": 24, "on_error": "image"},
}
KNOT = {"mesh": "demo:knot"}
ABSENT = {"mesh": "absent", "on_error": "image", "width": 40, "height": 24}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    (folder / "config.json").write_text(json.dumps({"presets": PRESETS}))
    (folder / "models").mkdir()
    (folder / "models/bad.stl").write_bytes(b"a shopping list")
    (folder / "models/empty.stl").write_bytes(b"")
    (folder / "models/large.stl").write_bytes(bytes(2 << 20))
    (folder / "models/warned.obj").write_bytes(textured.square("absent.mtl"))
    return folder


@pytest.fixture(scope="module")
def daemon(home):
    flags = ["--config", "config.json", "--mesh-dir", "models", "--max-model-mb", "1"]
    with Daemon(home, "--workers", "1", *flags, "--token", "t", "--signing-key", "k") as running:
        yield running


@pytest.fixture
def owner(daemon):
    return daemon.client.with_headers({"Authorization": "Bearer t"})


def assert_same(a, b):
    assert (a.ok().body, a.headers["ETag"]) == (b.ok().body, b.headers["ETag"])


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_its_fields(owner, name):
    expected = owner.render(KNOT | PRESETS[name])
    assert_same(owner.render(KNOT, preset=name), expected)
    assert_same(owner.render_by_query(KNOT | {"preset": name}), expected)


def test_the_requests_own_fields_win(owner):
    own = {"width": 24, "camera": {"yaw": 10}}
    expected = owner.render(KNOT | THUMB, **own)
    assert_same(owner.render(KNOT | own, preset="thumb"), expected)
    assert_same(owner.render_by_query(KNOT | own | {"preset": "thumb"}), expected)
    assert_same(owner.render(KNOT, preset="burst", effect="none"), owner.render(KNOT, width=32))
    exact = {"camera": {"eye": [3, 2, 9]}}
    assert_same(owner.render(KNOT | exact, preset="thumb"), owner.render(KNOT | THUMB | exact))
    assert_same(owner.render(KNOT, preset="thumb"), owner.render(KNOT | THUMB))


def test_an_unknown_preset_lists_the_known_ones(owner, api):
    owner.render(KNOT, preset="thum").refused(422, "bad_value", "/preset", PRESETS)
    api.render(KNOT, preset="thumb").refused(422, "bad_value", "/preset", "--config")


@pytest.mark.parametrize(
    ("presets", "mentions"),
    [
        ({"a": {"widht": 16}}, 'did you mean "width"'),
        ({"a": {"camera": {"pitch": 91}}}, "camera.pitch"),
        ({"a": {"preset": "a"}}, "another preset"),
        ({"a": 5}, "object"),
        (["a"], "object"),
    ],
)
def test_a_bad_preset_stops_the_start(tmp_path, presets, mentions):
    (tmp_path / "config.json").write_text(json.dumps({"presets": presets}))
    result = run(tmp_path, "serve", "--listen", "127.0.0.1:0", "--config", "config.json")
    assert result.returncode == 1 and mentions in json.loads(result.stderr)["message"]


@pytest.mark.parametrize(("name", "file_format"), [("thumb", "png"), ("spin", "sheet")])
def test_the_command_line_takes_presets_and_the_outputs_extension(owner, home, name, file_format):
    flags = ["-o", f"{name}.png", "--config", "config.json"]
    assert run(home, "render", "demo:knot", f"preset={name}", *flags).returncode == 0
    expected = owner.render(KNOT, preset=name, format=file_format)
    assert (home / f"{name}.png").read_bytes() == expected.body


def test_both_work_in_a_signed_url(daemon):
    def get(query):
        target = f"/v1/render?{query}"
        return daemon.client.get(
            f"{target}&sig={hmac.new(b'k', target.encode(), 'sha256').hexdigest()}"
        )

    assert get("mesh=demo:knot&preset=safe").picture().shape == (24, 40, 4)
    for query in ("preset=safe", "on_error=image&width=40&height=24"):
        assert pictures.decode(get(f"mesh=absent&{query}").ok(404).body).shape == (24, 40, 4)
    forged = f"/v1/render?mesh=absent&preset=safe&sig={'0' * 64}"
    daemon.client.get(forged).refused(403, "bad_signature")


@pytest.mark.parametrize(
    ("changes", "status", "code"),
    [
        ({}, 404, "mesh_not_found"),
        ({"mesh": "demo:knot", "version": "0" * 64}, 404, "mesh_not_found"),
        ({"mesh": "bad.stl", "effect": "crystals", "part": "lid"}, 422, "model_unreadable"),
        ({"mesh": "empty.stl"}, 422, "model_empty"),
        ({"mesh": "large.stl"}, 422, "limit_exceeded"),
        ({"mesh": "warned.obj", "strict": True}, 422, "model_warning"),
    ],
)
def test_a_placeholder_keeps_the_errors_status(daemon, owner, changes, status, code):
    reply = owner.render_by_query(ABSENT | changes).ok(status)
    headers = reply.headers
    assert (headers["Facetd-Error"], headers["Cache-Control"]) == (code, "no-store")
    assert headers["Content-Type"] == "image/png" and "ETag" not in headers
    assert reply.body == owner.render_file(b"nonsense", ABSENT | {"mesh": "x"}).body
    assert daemon.entry(headers["X-Request-ID"])["code"] == code


def test_a_placeholder_is_grey_on_the_background(owner):
    picture = pictures.decode(owner.render(ABSENT, background="#fff").body)
    assert (picture[0] == 255).all() and picture[12, 20, 0] < 245
    assert np.ptp(picture[..., :3], axis=2).max() <= 8


@pytest.mark.parametrize(
    ("changes", "shape"),
    [
        ({"format": "jpeg"}, (24, 40)),
        ({"format": "webp", "sequence": {"turns": 1}}, (24, 40)),
        ({"format": "gif", "clip": "Run", "sequence": {}}, (24, 40)),
        ({"format": "sheet", "sequence": {"frames": 6, "columns": 3}}, (48, 120)),
    ],
)
def test_a_placeholder_has_the_size_and_format(owner, changes, shape):
    reply = owner.render(ABSENT | changes).ok(404)
    kind = changes["format"].replace("sheet", "png")
    assert reply.headers["Content-Type"] == f"image/{kind}"
    assert pictures.decode(reply.body).shape[:2] == shape


def test_a_placeholder_can_be_a_video(owner):
    assert len(video.frames(owner.render(ABSENT, format="mp4").ok(404).body, 40, 24)) == 1


def test_other_errors_stay_json(owner):
    owner.render(ABSENT, width=1).refused(422, "out_of_range")
    owner.render(ABSENT, mesh="demo:knot", part="lid").refused(422, pointer="/part")
    owner.render(ABSENT, format="stl").refused(404, "mesh_not_found")


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_a_still_shares_the_framing_of_its_turntable(api, projection):
    plank = api.store(formats.binary_stl(shapes.box() * (1, 8, 1)))
    camera = {"fit": "turntable", "yaw": 0, "projection": projection}
    request = {"mesh": plank, "width": 80, "camera": camera}
    still = api.picture(request)
    for count in (5, 24):
        frames = api.frames(request, sequence={"frames": count, "turns": 1})
        assert (frames[0] == still).all()
    # Framing leaves 5% on each side, which is 4 pixels.
    assert 3 <= min(min(pictures.margins(frame)) for frame in frames) <= 5


def test_a_turntable_starts_from_the_face_of_a_flat_model(api):
    plate = {"mesh": api.store(formats.binary_stl(shapes.box() * (1, 1, 0.01))), "width": 64}
    chosen = api.picture(plate, camera={"fit": "turntable"})
    oblique = api.picture(plate, camera={"fit": "turntable", "pitch": 20})
    assert pictures.covered(chosen).sum() > 1.5 * pictures.covered(oblique).sum()
