"""--environments-dir, `light.environment` and `light.rotation`. The filter has a unit test."""

import json
import struct

import numpy as np
import pytest
from support import daemon, formats, pictures, radiance, shapes
from support.client import dotted, merge

MIRROR = {"color": "fff", "metallic": 1, "roughness": 0}
BALL = {"mesh": "demo:sphere", "width": 64, "material": MIRROR, "occlusion": 0}
RED, GREEN, BLUE = np.eye(3)
SIDES = {
    (1, 0, 0): RED,
    (-1, 0, 0): GREEN + BLUE,
    (0, 1, 0): GREEN,
    (0, -1, 0): RED + BLUE,
    (0, 0, 1): BLUE,
    (0, 0, -1): RED + GREEN,
}
NAMES = ["studio", "0", "axes", "grey", "stripes", "Überall im Hof"]


def axes(height=16):
    """The nearest axis gives each direction its colour."""
    nearest = (radiance.directions(height) @ np.array(list(SIDES)).T).argmax(axis=-1)
    return np.array(list(SIDES.values()))[nearest] * 0.5


def stripes():
    """Larger than the map can be, with a stripe for each degree of longitude."""
    line = np.repeat(np.arange(360) % 2 * 0.5, 8)[None, :, None].repeat(3, axis=2)
    encoded = radiance.run_length(radiance.rgbe(line)[0])
    return radiance.HEADER + b"-Y 1440 +X 2880\n" + encoded * 1440


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environments")
    files = {
        "0.hdr": radiance.constant([0, 0, 0.5]),
        "axes.hdr": radiance.file(axes()),
        "grey.hdr": radiance.constant(0.5),
        "stripes.hdr": stripes(),
        "Überall im Hof.HDR": radiance.file(axes(), radiance.run_length),
        "._axes.hdr": b"what macOS leaves on a memory stick",
        "licence.txt": b"CC0",
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(scope="module")
def lit(folder, tmp_path_factory):
    flags = "--workers", "1", "--environments-dir", folder
    with daemon.Daemon(tmp_path_factory.mktemp("daemon"), *flags) as running:
        yield running.client


def under(environment, rotation=0, **changes):
    return merge(BALL | {"light": {"environment": environment, "rotation": rotation}}, changes)


def middle_hue(picture):
    return list(picture[32, 32, :3] > 128)


def render_command(folder, request, *flags):
    fields = [f"{name}={value}" for name, value in dotted(request).items() if name != "mesh"]
    return daemon.run(folder, "render", request["mesh"], "-o", "out.png", *fields, *flags)


@pytest.mark.parametrize("side", SIDES)
def test_a_mirror_shows_what_is_behind_the_camera(lit, side):
    picture = lit.picture(under("axes", camera={"eye": [6 * each for each in side]}))
    assert middle_hue(picture) == list(SIDES[side])


def test_it_stays_fixed_to_the_upright_model(lit):
    from_above = under("axes", up="z", camera={"eye": [0, 0, 6]})
    assert middle_hue(lit.picture(from_above)) == list(GREEN)


def test_rotation_goes_the_way_of_the_camera_s_yaw(lit):
    def seen(rotation, yaw):
        return lit.picture(under("axes", rotation, camera={"yaw": yaw, "fit": "sphere"}))

    assert middle_hue(seen(90, 90)) == list(BLUE)
    assert middle_hue(seen(-35910, 90)) == list(BLUE)
    assert middle_hue(seen(90, 180)) == list(RED)


def test_rotation_takes_keys(lit):
    sequence = {"frames": 3, "animate": {"light.rotation": [0, 180]}}
    frames = lit.frames(under("axes", camera={"yaw": 0}, sequence=sequence))
    assert [middle_hue(f) for f in frames] == [list(c) for c in (BLUE, GREEN + BLUE, RED + GREEN)]


@pytest.mark.parametrize("roughness", [0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1])
def test_each_level_is_read_from_its_own_place(lit, roughness):
    """In even light a white metal ball is even too, wherever the seam and the poles fall."""
    request = under("grey", material={"roughness": roughness}, camera={"yaw": -90, "pitch": 45})
    colors = pictures.opaque_colors(lit.picture(request))
    assert np.abs(pictures.linear(colors) - 0.47).max() < 0.06


def test_a_flat_mirror_shows_single_degrees(lit):
    view = {"yaw": 0, "pitch": 0, "fov": 20}
    mesh = lit.store(formats.obj(shapes.square()))
    row = lit.picture(under("stripes", mesh=mesh, width=256, camera=view))[128, 64:192, 0]
    assert row.min() < 20 and row.max() > 170
    assert np.count_nonzero(np.diff(row > 120)) in (9, 10, 11)  # Half of the field of view.


def test_every_way_to_ask_gives_the_same_picture(lit, folder, tmp_path):
    request = under("axes", 40, detail="full")
    expected = lit.render(request).ok()
    for reply in (
        lit.render_by_query(request),
        lit.render(under(2, 40, detail="full")),
        lit.render_by_query(under(2, 40, detail="full")),
        lit.render(under("Überall im Hof", 40, detail="full")),
    ):
        assert (reply.ok().body, reply.headers["ETag"]) == (expected.body, expected.headers["ETag"])

    model = formats.binary_stl(shapes.torus())
    sent = lit.render_file(model, {k: v for k, v in request.items() if k != "mesh"})
    assert sent.ok().body == lit.render(request, mesh=lit.store(model)).ok().body

    (tmp_path / "studio.hdr").write_bytes(radiance.file(axes()))
    for given, *flags in (["axes", "--environments-dir", folder], ["studio.hdr"]):
        assert render_command(tmp_path, under(given, 40, detail="full"), *flags).returncode == 0
        assert (tmp_path / "out.png").read_bytes() == expected.body


def test_a_name_wins_over_an_index_and_the_studio_is_first(lit, api):
    assert middle_hue(lit.picture(under(0))) == list(BLUE)
    usual = api.render(BALL).ok().body
    assert api.render(under(0)).ok().body == lit.render(under("studio")).ok().body == usual


@pytest.mark.parametrize("name", ["axis", "axes.hdr", "./axes.hdr", len(NAMES)])
def test_an_unknown_name_is_refused_with_the_names(lit, name):
    reply = lit.render(under(name, on_error="image"))
    reply.refused(422, "bad_value", "/light/environment", [f'"{each}"' for each in NAMES])


def test_openapi_lists_the_names(lit):
    document = lit.get("/openapi.json").json()
    light = document["components"]["schemas"]["RenderRequest"]["properties"]["light"]
    assert light["properties"]["environment"]["anyOf"][0]["enum"] == NAMES
    assert json.dumps(NAMES) in json.dumps(document["paths"]["/v1/render"]["get"])


def test_the_etag_follows_the_pixels_and_not_how_they_were_saved(lit, start_daemon, tmp_path):
    light = axes()
    photoshop = b"#?RGBE\n# Made by hand\nGAMMA=1\nEXPOSURE=2.0\nFORMAT=32-bit_rle_rgbe\n\n"
    saved = [
        radiance.file(light, radiance.old_run_length),
        radiance.file(light, header=photoshop, newline=b"\r\n"),
        radiance.file(light, header=b"#?RADIANCE\n" + b"pfilt " * 500 + b"\n\n") + b"\n",
        *(radiance.file(light, radiance.run_length, orientation=o) for o in radiance.ORIENTATIONS),
    ]
    for number, data in enumerate(saved):
        (tmp_path / f"saved-{number}.hdr").write_bytes(data)
    (tmp_path / "axes.hdr").write_bytes(radiance.file(light[::-1]))
    other = start_daemon("--environments-dir", tmp_path).client

    tag = lit.render(under("axes")).ok().headers["ETag"]
    knowing = other.with_headers({"If-None-Match": tag})
    for number in range(len(saved)):
        knowing.render_by_query(under(f"saved-{number}")).ok(304)
    for changed in (under("axes"), under("studio"), under("saved-0", 1)):
        assert knowing.render_by_query(changed).ok().headers["ETag"] != tag
    knowing.render_by_query(under("grey")).refused(422)


SOUND = radiance.file(axes(), radiance.run_length)
BAD_FILES = {
    "not a Radiance picture": b"\x76\x2f\x31\x01 is how OpenEXR starts",
    "header has no end": b"#?RADIANCE\n" + b"# more\n" * 10000,
    "32-bit_rle_xyze": SOUND.replace(b"rgbe", b"xyze"),
    'given as "-Y 16 +Y 32"': SOUND.replace(b"+X", b"+Y"),
    "past the limit": radiance.HEADER + b"-Y 16384 +X 32768\n",
    "cut off in scanline 16 of 16": SOUND[:-3],
    "damaged in scanline 1 of": radiance.HEADER
    + b"-Y 4 +X 8\n"
    + struct.pack("6B", 2, 2, 0, 8, 137, 0),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(tmp_path, cause):
    (tmp_path / "bad.hdr").write_bytes(BAD_FILES[cause])
    result = render_command(tmp_path, under("bad.hdr"))
    assert result.returncode == 1 and "bad.hdr: " in result.stderr and cause in result.stderr
    assert not (tmp_path / "out.png").exists()


def test_a_command_reads_only_the_file_that_it_uses(tmp_path):
    (tmp_path / "bad.hdr").write_bytes(b"")
    (tmp_path / "square.hdr").write_bytes(radiance.file(np.ones((1, 1, 3))))
    result = render_command(tmp_path, under("square"), "--environments-dir", ".")
    assert result.returncode == 0 and "twice as wide" in result.stderr
    result = render_command(tmp_path, under("round"), "--environments-dir", ".")
    assert result.returncode == 2 and '"studio", "bad", "square"' in result.stderr
    assert "absent.hdr: No such file" in render_command(tmp_path, under("absent.hdr")).stderr


def test_a_preset_s_environment_is_checked_at_the_start(tmp_path, start_daemon):
    presets = '{"shop": {"light": {"environment": "hall"}}}'
    flags = "--presets", presets, "--environments-dir", tmp_path
    refused = daemon.run(tmp_path, "serve", "--listen", "127.0.0.1:0", *flags)
    assert refused.returncode != 0
    assert "shop" in refused.stderr and "is not in --environments-dir" in refused.stderr
    (tmp_path / "hall.hdr").write_bytes(SOUND)
    start_daemon(*flags).client.get("/v1/render?mesh=demo:cube&width=16&preset=shop").ok()


def test_the_daemon_does_not_start_with_a_bad_folder(tmp_path):
    def refusal(folder, *flags):
        flags = "--listen", "127.0.0.1:0", "--environments-dir", folder, *flags
        result = daemon.run(tmp_path, "serve", *flags)
        assert result.returncode != 0
        return result.stderr

    assert "--environments-dir absent" in refusal("absent")
    (tmp_path / "a.hdr").write_bytes(SOUND[:-3])
    assert "a.hdr: it is cut off" in refusal(".")
    (tmp_path / "a.hdr").rename(tmp_path / "studio.hdr")
    assert "rename it" in refusal(".")
    (tmp_path / "studio.hdr").unlink()
    for number in range(4):
        (tmp_path / f"{number}.hdr").write_bytes(stripes())
    assert "32 MiB that they may" in refusal(".", "--memory-mb", "128")
