"""facetd render and facetd info on folders, and numbered frames."""

import io
import json
import os
import re
import zipfile

import pytest
from support import formats, pictures, shapes, textured
from support.daemon import run

SIGNPOST = formats.binary_stl(shapes.signpost())
BOX = formats.binary_stl(shapes.box())
SQUARE = {
    "square.obj": textured.square(),
    "square.mtl": textured.mtl("map_Kd square.png"),
    "square.png": textured.encode(textured.quarters()),
}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def render(folder, *arguments, status=0):
    result = run(folder, "render", *arguments, "width=16")
    assert result.returncode == status, result.stderr
    return result.stderr


def test_a_folder_is_rendered_but_for_its_bad_models_and_resumes(api, tmp_path):
    good = {f"many/{k}.stl": formats.binary_stl(shapes.box((1, 1 + k, 1))) for k in range(8)}
    good |= {"boats/hull v2.STL": SIGNPOST, "船/{name}.v1.stl": BOX}
    others = {"bad.stl": SIGNPOST[:40], ".git/a.stl": BOX, "__MACOSX/a.stl": BOX, "a.txt": b"a"}
    write(tmp_path / "in", good | others | SQUARE)
    (tmp_path / "in/loop").symlink_to(".")
    (tmp_path / "in/gone.stl").symlink_to("nowhere")
    expected = {f"{k[:-4]}.png": api.render_file(v, width=16).ok().body for k, v in good.items()}
    expected["square.png"] = api.render_file(textured.pack(SQUARE), width=16).ok().body

    said = render(tmp_path, "in/", "-o", "out/{path}.png", status=1)
    assert "in/bad.stl" in said and "in/gone.stl" in said and "2 of 13" in said
    assert contents(tmp_path / "out") == expected

    (tmp_path / "in/gone.stl").unlink()
    write(tmp_path, {"in/bad.stl": BOX, "out/many/0.png": b"kept", "out/many/1.png": b""})
    assert render(tmp_path, "in", "-o", "out/{path}.png", "--skip-existing") == ""
    mended = {"bad.png": expected["many/0.png"], "many/0.png": b"kept"}
    assert contents(tmp_path / "out") == expected | mended


@pytest.mark.parametrize(
    ("arguments", "mention"),
    [
        ("in -o a.png", "{path}"),
        ("in -o out/{name}.png", "both be written to out/box.png"),
        ("in -o in/{path}.png", "would replace the input"),
        ("in -o in/{path}.png --skip-existing", "would replace the input"),
        ("in -o in/{path}.stl", "would replace the input"),
        ("in twins -o out/{path}.png", "{ext}"),
        ("in -o out/{path}-{frame}.mp4", "{frame}"),
        ("in empty -o out/{path}.png", "empty holds no"),
    ],
)
def test_a_batch_that_would_lose_a_file_is_refused_whole(tmp_path, arguments, mention):
    write(tmp_path / "in", SQUARE | {"a/box.stl": BOX, "b/box.stl": BOX})
    write(tmp_path, {"twins/a.stl": BOX, "twins/a.obj": BOX, "empty/a.txt": b"a"})
    before = contents(tmp_path)
    assert mention in render(tmp_path, *arguments.split(), status=2)
    assert contents(tmp_path) == before


def test_a_numbered_frame_never_replaces_a_side_file(tmp_path):
    files = SQUARE | {
        "square.mtl": textured.mtl("map_Kd 0002.png"),
        "0002.png": SQUARE["square.png"],
    }
    write(tmp_path, files)
    assert "would replace" in render(tmp_path, "square.obj", "-o", "{frame}.png", status=1)
    assert contents(tmp_path) == files


def test_a_side_file_may_lie_above_its_model_but_is_not_taken_from_a_neighbour(api, tmp_path):
    shared = {"square.obj": textured.square(), "square.mtl": textured.mtl("map_Kd ../square.png")}
    write(tmp_path / "in/shared", shared | {"../square.png": SQUARE["square.png"]})
    write(tmp_path / "in/lost", {name: SQUARE[name] for name in shared})
    write(tmp_path / "in/own", SQUARE | {"square.mtl": textured.mtl("map_Kd C:/art/SQUARE.png")})
    said = render(tmp_path, "in", "-o", "out/{path}.png")
    assert said.count("\n") == 1 and "in/lost/square.obj" in said
    expected = api.render_file(textured.pack(SQUARE), width=16).ok().body
    found = contents(tmp_path / "out")
    assert found["shared/square.png"] == found["own/square.png"] == expected


def test_earlier_outputs_are_not_taken_for_models(tmp_path):
    write(tmp_path, {"a.stl": BOX, "a.obj": formats.obj(shapes.box())})
    for _ in range(2):
        render(tmp_path, ".", "-o", "out/{path}.{ext}.glb", "--skip-existing")
        assert set(contents(tmp_path / "out")) == {"a.stl.glb", "a.obj.glb"}


def test_numbered_files_are_the_frames_of_a_zip_and_resume(api, tmp_path):
    write(tmp_path / "in", {"sign.stl": SIGNPOST, "box.stl": BOX})
    sequence = {"frames": 6, "turns": 1, "start": 2}
    fields = [f"sequence.{name}={value}" for name, value in sequence.items()]
    expected = {}
    for name, model in {"sign": SIGNPOST, "box": BOX}.items():
        body = api.render_file(model, width=16, format="zip", sequence=sequence).ok().body
        with zipfile.ZipFile(io.BytesIO(body)) as frames:
            expected |= {f"{name}/{each}": frames.read(each) for each in frames.namelist()}
    command = ["in", "-o", "out/{path}/frame-{frame}.png", *fields, "--skip-existing"]
    write(tmp_path / "out", kept := {f"sign/frame-000{k}.png": b"kept" for k in (2, 4)})
    render(tmp_path, *command)
    assert contents(tmp_path / "out") == expected | kept

    render(tmp_path, "in/sign.stl", "-o", "jpeg/{frame}.jpg", "sequence.frames=2")
    stills = contents(tmp_path / "jpeg")
    assert set(stills) == {"0000.jpg", "0001.jpg"}
    assert all(still.startswith(b"\xff\xd8") for still in stills.values())
    pictures.assert_differ(*map(pictures.decode, stills.values()))


def test_info_gives_a_line_for_each_model_in_order(tmp_path):
    odd = os.fsdecode(b"caf\xe9\n.stl")
    write(tmp_path / "in", SQUARE | {"a/sign.stl": SIGNPOST, "bad.stl": b"?", odd: BOX})
    result = run(tmp_path, "info", "in", "demo:cube", "--json")
    assert result.returncode == 1 and "in/bad.stl" in result.stderr
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    counts = {"in/a/sign.stl": 48, "in/caf??.stl": 12, "in/square.obj": 2, "demo:cube": 12}
    assert [(line["path"], line["triangles"]) for line in lines] == list(counts.items())
    alone = json.loads(run(tmp_path, "info", "in/square.obj", "--json").stdout)
    assert lines[2] == alone | {"path": "in/square.obj"}

    text = run(tmp_path, "info", "in/a", "in/square.obj").stdout
    assert re.findall(r"^path +(.*)", text, re.MULTILINE) == ["in/a/sign.stl", "in/square.obj"]
