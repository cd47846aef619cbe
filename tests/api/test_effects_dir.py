"""An operator's own effects, starting from the example of docs/writing-an-effect.md."""

import os
import re
import time
from pathlib import Path

import numpy as np
import pytest
from support import daemon, formats, pictures, shapes

GUIDE = (daemon.ROOT / "docs/writing-an-effect.md").read_text()
EXAMPLE = re.search(r"```glsl\n(.*?)```", GUIDE, re.DOTALL)[1]
SPIKES = {"mesh": "demo:cube", "effect": "spikes", "width": 16}
TYPO = EXAMPLE.replace("* p_height", "* p_hight")


def painted(level):
    """An effect that makes the whole model one level of red."""
    shade = f"s.color = vec3({level}.0, 0.0, 0.0); s.unlit = true;"
    header = f'{{"summary": "Level {level}.", "surface": "shaded"}}'
    return f"/*{header}*/ void surface_shade(inout Surface s) {{ {shade} }}"


def level_of(picture):
    return picture[len(picture) // 2, len(picture) // 2, 0] / 255


def line_of(text):
    return EXAMPLE[: EXAMPLE.index(text)].count("\n") + 1


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A daemon that started with broken files, and its folder."""
    folder = tmp_path_factory.mktemp("effects")
    (folder / "typo.glsl").write_text(TYPO)
    (folder / "headless.glsl").write_text("void f() {}")
    flags = ["--effects-dir", folder, "--presets", '{"p": {"effect": "headless"}}']
    with daemon.Daemon(tmp_path_factory.mktemp("daemon"), "--workers", "1", *flags) as running:
        yield running, folder


@pytest.fixture
def live(served):
    """A client, and the path of the effect "spikes"."""
    running, folder = served
    workers = set(running.children())
    yield running.client, folder / "spikes.glsl"
    assert workers <= set(running.children())


def listed(api):
    return {effect["name"]: effect for effect in api.get("/v1/effects").json()["effects"]}


RELEASED_EXAMPLE = (Path(__file__).parent / "spikes-0.1.0.glsl").read_text()

# All that the released manual gives an effect, in the stages where it gives it.
RELEASED_PRELUDE = """
float everything(Triangle t) {
    vec3 v = t.na + t.nb + t.nc + t.mark + point_at(t, AT_A + AT_B) + normal_at(t, AT_C);
    v += rotation(random_direction(t.i, 1u), TAU) * noise(v).xyz + u_camera * toward_eye(v);
    v += studio_reflection(unit(v), 0.5) + phase_angle(uvec2(1), uvec2(1), t.i);
    float sum = saturate(peak(v)) + extent_along(t.n) + pixel_size(v) + phase_angle(uvec2(1));
    piece = vec4(sum + u_time + u_cell + float(copy_index()), u_second, u_exporting, u_back_light);
    emit_line(t.a, t.b, 1.0, 0.0);
    return pixels_from_zero(sum);
}
bool plain(Surface s) {
    vec3 v = s.position + s.normal + s.emission + s.piece.xyz;
    return s.front && !s.unlit && peak(v) > s.alpha + s.metallic + s.roughness + s.occlusion;
}"""


@pytest.mark.parametrize(
    "example", [EXAMPLE, RELEASED_EXAMPLE + RELEASED_PRELUDE], ids=["now", "0.1.0"]
)
def test_the_guide_s_example_works(live, example):
    # As an editor on Windows saves it, and beside a file that is no effect.
    api, path = live
    (path.parent / "notes.txt").write_text("not GLSL")
    path.write_text("\ufeff" + example.replace("\n", "\r\n"))
    assert "crystals" in listed(api) and listed(api)["spikes"]["params"]["height"]["maximum"] == 1

    request = {"mesh": "demo:sphere", "effect": "spikes", "width": 48}
    pictures.assert_differ(api.picture(request), api.picture(request, effect="none"))
    pictures.assert_differ(*api.frames(request, sequence={"frames": 2}))
    api.render(request, params={"height": 2}).refused(422, "out_of_range", "/params/height")

    mesh = api.store(formats.obj(shapes.square()))
    emitted = api.triangles(request, mesh=mesh, params={"cell_size": 0, "height": 0.5})
    tips = emitted[2:, :, 2].max(axis=1) / 2**0.5
    assert len(tips) == 6 and tips == pytest.approx(0.375, abs=0.126)
    assert shapes.area_vectors(emitted[2:]).sum(axis=0) == pytest.approx([0, 0, 4], abs=1e-4)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ('"passes":', "passes:", f"spikes.glsl:{line_of('passes')}:"),
        ('"summary"', '"sumary"', "summary"),
        ('"maximum": 1, "default": 0.2', '"default": 0.2', "height needs a minimum and a maximum"),
        ('"default": 0.2', '"default": 7', "height"),
        ('"reach": "height"', '"reach": "hight"', "hight"),
        ('"vertices": 9', '"vertices": 900', "vertices"),
        ('"vertices": 9', '"vertices": 9, "copies": 0', "copies"),
        ('"params.height"', '"params.hight"', "params.hight"),
        ('"reach": "height"', '"reach": "color"', "color"),
        ("spike_shade", "spike_shader", "did you mean"),
        ("spike_shade", "spkie_shade", "did you mean"),
        ("/*{", "{", "spikes.glsl:1:"),
        ("* p_height", "* p_hight", f"spikes.glsl:{line_of('* p_height')}("),
        ("void spike_emit", "void spike_emitted", "spike_emit"),
        ("bool spike_wanted", "bool wanted", "spike_wanted"),
        ("s.color = mix", "s.colour = mix", f"spikes.glsl:{line_of('s.color = mix')}("),
    ],
)
def test_a_mistake_is_located(live, right, wrong, words):
    api, path = live
    assert right in EXAMPLE
    path.write_text(EXAMPLE.replace(right, wrong))
    # At this height the pass has no work, which must not hide its mistakes.
    reply = api.render(SPIKES, params={"height": 0})
    reply.refused(422, "effect_broken", "/effect", ["spikes.glsl", words])


def test_the_compiler_s_whole_message_is_given(live):
    api, path = live
    path.write_text(EXAMPLE + "".join(f"float f{i}() {{ return x{i}; }}\n" for i in range(8)))
    first = EXAMPLE.count("\n") + 1
    words = [word for i in range(8) for word in (f"spikes.glsl:{first + i}(", f"`x{i}'")]
    api.render(SPIKES).refused(422, "effect_broken", mentions=words)


def test_files_that_are_broken_at_the_start_fail_only_their_requests(served):
    running, _ = served
    api, log = running.client, running.log().partition('"ready"')[0]
    assert f"typo.glsl:{line_of('* p_height')}(" in log and "headless.glsl:1:" in log
    api.render(SPIKES, effect="typo").refused(422, "effect_broken", mentions="p_hight")
    api.render(mesh="demo:cube", preset="p").refused(422, "effect_broken", mentions="headless")
    assert "headless.glsl:1:" in listed(api)["headless"]["error"]
    api.render(SPIKES, effect="crystals").ok()


def test_a_file_is_added_changed_broken_mended_and_removed(live):
    api, path = live
    path, request = path.with_name("red.glsl"), SPIKES | {"effect": "red"}
    request["version"] = api.get("/v1/meshes/demo:cube").json()["hash"]
    api.render(request).refused(422, "bad_value", "/effect")
    tags = []
    for level in 0, 1, 0:
        path.write_text(painted(level))
        os.utime(path, (0, 0))  # Neither its size nor its time tells that it has changed.
        asking = api.with_headers({"If-None-Match": tags[-1]} if tags else {})
        reply = asking.render_by_query(request)
        assert level_of(reply.picture()) == level and reply.headers["Cache-Control"] == "no-cache"
        tags.append(reply.headers["ETag"])
        api.with_headers({"If-None-Match": tags[-1]}).render_by_query(request).ok(304)
        assert listed(api)["red"]["summary"] == f"Level {level}."
        assert f"Level {level}." in api.get("/openapi.json").body.decode()
        path.write_text("/*{")
        api.render(request).refused(422, "effect_broken")
    assert tags[0] == tags[2] != tags[1]
    path.unlink()
    api.render(request).refused(422, "bad_value", "/effect")
    assert "red" not in listed(api) and b"Params.red" not in api.get("/openapi.json").body


def test_measured_framing_follows_an_edit(live):
    api, path = live
    for scale in "1.0", "9.0":
        source = EXAMPLE.replace('"reach": "height"', '"fullest": {}')
        path.write_text(source.replace("* p_height", f"* {scale} * p_height"))
        assert min(pictures.margins(api.picture(SPIKES, width=64))) > 0


def test_a_sequence_ends_with_the_version_that_it_began_with(live):
    api, path = live
    path.write_text(painted(1))
    query = "mesh=demo:cube&effect=spikes&width=32&format=zip&sequence.frames=100"
    with api.stream("GET", f"/v1/render?{query}") as response:
        path.write_text(painted(0))
        assert level_of(api.picture(SPIKES)) == 0
        path.unlink()
        assert "spikes" not in listed(api)
        frames = pictures.unzip(response.read()).values()
    assert np.array_equal([level_of(frame) for frame in frames], np.ones(100))


# Each editor pauses in the middle of its save.


def save_by_rename(path, text):
    path.with_suffix(".tmp").write_text(text)
    yield
    path.with_suffix(".tmp").replace(path)


def save_after_a_backup(path, text):
    path.replace(path.with_suffix(".glsl~"))
    yield
    path.write_text(text)


def save_in_two_writes(path, text):
    with path.open("wb", buffering=0) as file:
        file.write(text[:20].encode())
        yield
        file.write(text[20:].encode())


@pytest.mark.parametrize("save", [save_by_rename, save_after_a_backup, save_in_two_writes])
def test_a_request_waits_for_the_end_of_a_save(live, save):
    api, path = live

    def status_of_a_request_within_a_save():
        path.write_text(painted(0))
        assert level_of(api.picture(SPIKES)) == 0
        with api.connect() as connection:
            for _ in save(path, painted(1)):
                connection.request("GET", "/v1/render?mesh=demo:cube&effect=spikes&width=16")
                time.sleep(0.02)
            status = connection.getresponse().status
        assert level_of(api.picture(SPIKES)) == 1
        return status

    # On a busy machine the pause can outlast the daemon's wait.
    assert any(status_of_a_request_within_a_save() == 200 for _ in range(10))


def test_old_versions_are_let_go(served, live):
    (running, _), (api, path) = served, live

    def open_files():
        """Each version has a descriptor in the daemon, as do connections that are closing."""
        descriptors = Path(f"/proc/{running.process.pid}/fd").iterdir()
        return sum("memfd:" in os.path.realpath(descriptor) for descriptor in descriptors)

    counts = []
    for turn in range(5):
        path.write_text(painted(1) + f"// {turn}")
        api.picture(SPIKES)
        counts.append(open_files())
    assert counts[-1] <= counts[0] + 2


@pytest.mark.parametrize(
    ("name", "words"),
    [("crystals", "already"), ("My-Effect", "lower-case"), ("spikes.bak", "already")],
)
def test_a_file_whose_name_is_taken_or_odd_is_left_out(served, live, name, words):
    api, path = live
    path.write_text(EXAMPLE)
    path.with_name(f"{name}.glsl").write_text(painted(1))
    assert not any(effect["summary"] == "Level 1." for effect in listed(api).values())
    assert re.search(f"{name}.glsl is left out: .*{words}", served[0].log())


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("pipe", os.mkfifo, "not a file"),
        ("link", lambda path: path.symlink_to("nowhere"), "No such file"),
        ("wide", lambda path: path.write_text(EXAMPLE, "utf-16"), "not UTF-8"),
        ("huge", lambda path: path.write_text(EXAMPLE + " " * 2**20), "1 MiB"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(live, name, make, words):
    api, path = live
    make(path.with_name(f"{name}.glsl"))
    api.render(SPIKES, effect=name).refused(422, "effect_broken", mentions=words)


def test_commands_check_a_folder(tmp_path):
    (tmp_path / "typo.glsl").write_text(TYPO)
    (tmp_path / "headless.glsl").write_text("void f() {}")
    listing = daemon.run(tmp_path, "effects", "--effects-dir", ".")
    assert listing.returncode != 0 and "headless.glsl:1:" in listing.stderr
    render = ["render", "demo:cube", "-o", "a.png", "width=16", "--effects-dir", "."]
    broken = daemon.run(tmp_path, *render, "effect=typo")
    assert broken.returncode != 0 and f"typo.glsl:{line_of('* p_height')}(" in broken.stderr


def test_a_missing_folder_stops_the_start(tmp_path):
    result = daemon.run(tmp_path, "serve", "--listen", "127.0.0.1:0", "--effects-dir", "absent")
    assert result.returncode != 0 and "--effects-dir absent" in result.stderr
