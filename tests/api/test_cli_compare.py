"""facetd compare."""

import json

import numpy as np
import pytest
from PIL import Image
from support import formats, pictures, shapes
from support.daemon import run

RAMP = np.random.default_rng(1).integers(0, 256, (24, 32, 4), np.uint8)


def save(path, picture):
    if not isinstance(picture, Image.Image):
        picture = Image.fromarray(picture.astype(np.uint8))
    picture.save(path, compress_level=1)


def compare(folder, a, b, *flags):
    save(folder / "a.png", a)
    save(folder / "b.png", b)
    result = run(folder, "compare", "a.png", "b.png", "--json", *flags)
    found = json.loads(result.stdout)
    assert result.returncode == (0 if found["alike"] else 1)
    return found


@pytest.mark.parametrize("width", [64, 256, 768])
def test_defaults_pass_noise_and_catch_changes(api, tmp_path, width):
    def picture(shape, color="8090a0", yaw=0, **changes):
        turn = np.radians(yaw)
        eye = [2 * np.cos(turn) + 4 * np.sin(turn), 2.5, 4 * np.cos(turn) - 2 * np.sin(turn)]
        view = {"camera": {"eye": eye, "target": [0, 0, 0]}, "material": {"color": color}}
        return api.render_file(formats.obj(shape), view, width=width, **changes).picture()

    body = shapes.box((1.4, 1, 1))
    whole = np.concatenate([body, shapes.box((0.12, 0.12, 0.12), (0, 0.8, 0))])
    original = picture(whole)

    # A hair's turn flips samples along edges, as another rasteriser does.
    noisy = picture(whole, yaw=0.5 / width)
    rounding = np.random.default_rng(2).integers(-2, 3, (width, width, 3))
    noisy[..., :3] = np.clip(noisy[..., :3] + rounding, 0, 255)
    assert compare(tmp_path, original, noisy)["alike"]

    assert not compare(tmp_path, original, picture(body))["alike"]
    assert not compare(tmp_path, original, picture(whole, color="8c90a0"))["alike"]

    # The importer mends a face that disagrees with its neighbours, so this one stands alone.
    plate = shapes.square() * 0.06 + (0, 0.8, 0)
    sides = [np.concatenate([body, side]) for side in (plate, plate[:, ::-1])]
    shown = [picture(shape, effect="normals") for shape in sides]
    assert not compare(tmp_path, *shown)["alike"]


def test_counts_follow_the_blend_over_black_and_white(tmp_path):
    other = np.roll(RAMP, 1, axis=0)
    expected = pictures.changed(RAMP.astype(int), other.astype(int), 120.5).sum()
    assert compare(tmp_path, RAMP, other, "--threshold", "120")["pixels"] == expected


def test_colour_without_alpha_is_invisible_and_alpha_alone_is_not(tmp_path):
    assert compare(tmp_path, RAMP * [1, 1, 1, 0], RAMP * 0)["largest_gap"] == 0
    for level in (0, 255):
        solid = np.full((24, 32, 4), [level, level, level, 255])
        assert compare(tmp_path, solid, RAMP * 0)["largest_gap"] == 255


def test_limits_and_the_picture_of_differences(tmp_path):
    a = np.full((64, 128, 4), 255)
    b = a.copy()
    b[10:12, 20:24, :3] = b[50, 100, :3] = 0
    found = compare(tmp_path, a, b, "--diff", "d.png")
    assert (found["alike"], found["pixels"], found["largest_patch"]) == (False, 9, 8)
    assert found["box"] == {"x": 20, "y": 10, "width": 81, "height": 41}
    diff = pictures.decode((tmp_path / "d.png").read_bytes())
    assert ((diff[..., 1] == 0) == (b[..., 0] == 0)).all()
    assert (diff[..., 0] != diff[..., 2]).sum() == 6 * 8 + 5 * 5
    assert compare(tmp_path, a, b, "--max-patch", "8")["alike"]
    assert compare(tmp_path, a, b, "--max-pixels", "9")["alike"]
    assert not compare(tmp_path, a, b, "--max-pixels", "8")["alike"]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "I;16"])
def test_any_colour_type(tmp_path, mode):
    if mode == "I;16":
        image, plain = Image.fromarray(RAMP[..., 0].astype(np.uint16) * 257), RAMP[..., 0]
    else:
        image = Image.fromarray(RAMP).convert(mode)
        plain = image.convert("RGBA")
    assert compare(tmp_path, image, plain)["largest_gap"] == 0


def test_different_sizes_are_not_alike(tmp_path):
    assert compare(tmp_path, RAMP, RAMP[:20]) == {"alike": False, "sizes": [[32, 24], [32, 20]]}


@pytest.mark.parametrize(
    ("arguments", "mention"),
    [
        ("a.png", "two"),
        ("a.png gone.png", "gone.png"),
        ("a.png photo.jpg", "not a PNG"),
        ("a.png cut.png", "cut short"),
        ("a.png moving.png", "format=sheet"),
        ("a.png a.png --treshold 3", "--threshold"),
        ("a.png cut.png --diff ./a.png", "would replace"),
    ],
)
def test_errors(tmp_path, arguments, mention):
    image = Image.fromarray(RAMP)
    image.save(tmp_path / "a.png")
    image.convert("RGB").save(tmp_path / "photo.jpg")
    image.save(tmp_path / "moving.png", save_all=True, append_images=[image.rotate(90)])
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:-20])
    result = run(tmp_path, "compare", *arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert mention in result.stderr
