"""An operator's own effects, starting from the example of docs/writing-an-effect.md."""

import re

import pytest
from support import daemon, formats, pictures, shapes

GUIDE = (daemon.ROOT / "docs/writing-an-effect.md").read_text()
EXAMPLE = re.search(r"```glsl\n(.*?)```", GUIDE, re.DOTALL)[1]


def folder_with(tmp_path, source, name="spikes"):
    (tmp_path / f"{name}.glsl").write_text(source)
    return "--effects-dir", str(tmp_path)


def refusal(tmp_path, *flags):
    result = daemon.run(tmp_path, "serve", "--listen", "127.0.0.1:0", "--workers", "1", *flags)
    assert result.returncode != 0
    return result.stderr


def line_of(text):
    return EXAMPLE[: EXAMPLE.index(text)].count("\n") + 1


def test_the_guide_s_example_works(start_daemon, tmp_path):
    # As an editor on Windows saves it, and beside a file that is no effect.
    (tmp_path / "notes.txt").write_text("not GLSL")
    api = start_daemon(*folder_with(tmp_path, "\ufeff" + EXAMPLE.replace("\n", "\r\n"))).client
    listed = {e["name"]: e for e in api.get("/v1/effects").json()["effects"]}
    assert "crystals" in listed and listed["spikes"]["params"]["height"]["maximum"] == 1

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
        ("s.color = mix", "s.colour = mix", f"spikes.glsl:{line_of('s.color = mix')}("),
    ],
)
def test_a_mistake_stops_the_start_and_is_located(tmp_path, right, wrong, words):
    assert right in EXAMPLE
    message = refusal(tmp_path, *folder_with(tmp_path, EXAMPLE.replace(right, wrong)))
    assert str(tmp_path / "spikes.glsl") in message and words in message


@pytest.mark.parametrize(("name", "words"), [("crystals", "already"), ("My-Effect", "lower-case")])
def test_a_name_must_be_new_and_plain(tmp_path, name, words):
    message = refusal(tmp_path, *folder_with(tmp_path, EXAMPLE, name))
    assert f"{name}.glsl" in message and words in message


def test_a_missing_folder_stops_the_start(tmp_path):
    assert "--effects-dir absent" in refusal(tmp_path, "--effects-dir", "absent")
