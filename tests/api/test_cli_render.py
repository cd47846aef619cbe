"""facetd render: the daemon's bytes, and the care it takes of files."""

import json
import os
import pty
import re
import select
import signal
import subprocess

import pytest
from support import formats, pictures, shapes, textured
from support.client import PATIENCE_S, dotted
from support.daemon import BINARY, environment, run

SIGNPOST = formats.binary_stl(shapes.signpost())
BOX = formats.binary_stl(shapes.box())
ENDLESS = ["demo:knot", "width=1000", "sequence.frames=1000", "sequence.turns=1"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sign.stl").write_bytes(SIGNPOST)
    (tmp_path / "box.stl").write_bytes(BOX)
    return tmp_path


def render(folder, *arguments, status=0, env=None):
    result = run(folder, "render", *arguments, env=env)
    assert result.returncode == status, result.stderr
    return result.stderr


def start(folder, *arguments, **streams):
    command = [BINARY, "render", *arguments]
    return subprocess.Popen(command, cwd=folder, env=environment(folder), **streams)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def read_terminal(master, until=None):
    seen = b""
    while not (until and until in seen):
        assert select.select([master], [], [], PATIENCE_S)[0]
        try:
            seen += os.read(master, 4096)
        except OSError:  # The other end has closed.
            break
    return seen.decode()


@pytest.fixture
def terminal():
    master, slave = pty.openpty()
    with open(master, "rb", 0), open(slave, "wb", 0) as file:
        yield master, file


def add_textured_square(folder):
    (folder / "square.obj").write_bytes(textured.square())
    (folder / "square.mtl").write_bytes(textured.mtl("map_Kd box.png"))
    (folder / "box.png").write_bytes(textured.encode(textured.quarters()))


@pytest.mark.parametrize(
    ("output", "kind", "fields"),
    [
        ("a.png", "png", {"effect": "crystals", "shadow": 0.5}),
        ("a.JPG", "jpeg", {}),
        ("a.apng", "png", {"sequence": {"frames": 3, "turns": 1}}),
        ("a.gif", "gif", {"sequence": {"frames": 3, "turns": 1}}),
        ("a.mp4", "mp4", {}),
        ("a.glb", "glb", {"effect": "extrude"}),
        ("a.png", "sheet", {"format": "sheet", "sequence": {"frames": 2, "turns": 1}}),
    ],
)
def test_bytes_are_those_of_a_one_call_upload(api, folder, output, kind, fields):
    request = {"width": 48} | fields
    operands = [f"{name}={value}" for name, value in dotted(request).items()]
    assert render(folder, "sign.stl", "-o", output, *operands) == ""
    expected = api.render_file(SIGNPOST, request, format=kind).ok().body
    assert (folder / output).read_bytes() == expected
    assert names(folder) == [output, "box.stl", "sign.stl"]


def test_a_second_model_is_a_path_and_operands_win_over_the_request(api, folder):
    request = {"effect": "voxelize", "detail": "full", "width": 32, "params": {"into": "./box.stl"}}
    (folder / "r.json").write_text(json.dumps(request))
    render(
        folder, "sign.stl", "--request", "r.json", "-o", "a.png", "width=48", "sequence.frames=4"
    )
    stored = {"mesh": api.store(SIGNPOST), "params": {"into": api.store(BOX)}}
    expected = api.render(request, width=48, sequence={"frames": 4}, **stored)
    assert (folder / "a.png").read_bytes() == expected.ok().body


def test_standard_input_to_standard_output(api, folder):
    with start(folder, "-", "-o", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        picture, _ = process.communicate(SIGNPOST, PATIENCE_S)
    assert process.returncode == 0
    assert picture == api.render_file(SIGNPOST).ok().body


def test_side_files_come_from_the_folder_and_a_missing_one_is_a_warning(api, folder):
    add_textured_square(folder)
    assert render(folder, "square.obj", "-o", "a.png") == ""
    (folder / "box.png").unlink()
    assert re.search(r"square\.obj: .*box\.png", render(folder, "square.obj", "-o", "b.png"))
    pictures.assert_differ(*(pictures.decode((folder / f"{n}.png").read_bytes()) for n in "ab"))


def test_a_batch_carries_on_after_a_bad_model(api, folder):
    (folder / "bad.stl").write_bytes(SIGNPOST[:40])
    (folder / "size=2.stl").write_bytes(BOX)
    models = ["demo:knot", "bad.stl", "gone.stl", "size=2.stl"]
    said = render(folder, *models, "-o", "out/{name}.png", "width=32", status=1)
    assert "bad.stl" in said and "gone.stl" in said and "2 of 4" in said
    assert names(folder / "out") == ["knot.png", "size=2.png"]
    assert (folder / "out/knot.png").read_bytes() == api.render(mesh="demo:knot", width=32).body
    assert (folder / "out/size=2.png").read_bytes() == api.render_file(BOX, width=32).body


@pytest.mark.parametrize(
    ("arguments", "status", "mention"),
    [
        ("sign.stl", 2, "-o"),
        ("-o a.png", 2, "name a model"),
        ("sign.stl box.stl -o a.png", 2, "{name}"),
        ("box.stl sub/box.obj -o {name}.png", 2, "both be written to box.png"),
        ("sign.stl -o a.bmp", 2, "format="),
        ("sign.stl -o a.png widht=3", 2, '"width"'),
        ("sign.stl --ouput a.png", 2, "--output"),
        ("sign.stl -o a.png --max-frames 2 sequence.frames=3", 2, "--max-frames"),
        ("- --request - -o a.png", 2, "standard input"),
        ("sign.stl -o ./sign.stl", 2, "would replace"),
        ("sign.stl -o link.stl", 2, "would replace"),
        ("demo:cube square.obj box.stl -o {name}.png", 2, "would replace"),
        ("square.obj -o box.png", 1, "would replace"),
        ("sign.stl -o box.stl effect=voxelize params.into=box.stl", 1, "would replace"),
        ("sign.stl -o box.png --max-triangles 2", 1, "--max-triangles"),
        ("demo:knit -o box.png", 1, "demo:knot"),
        ("sign.stl -o nowhere/a.png", 1, "nowhere/a.png"),
    ],
)
def test_a_refusal_leaves_every_file_alone(folder, arguments, status, mention):
    add_textured_square(folder)
    (folder / "link.stl").symlink_to("sign.stl")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert mention in render(folder, *arguments.split(), status=status)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_daemons_folders_are_not_touched(folder):
    env = {"FACETD_DATA_DIR": str(folder / "data"), "FACETD_MESH_DIR": str(folder / "none")}
    render(folder, "demo:cube", "-o", "a.png", "width=16", env=env)
    assert names(folder) == ["a.png", "box.stl", "sign.stl"]


def test_a_replaced_file_keeps_its_permissions_and_its_link(folder):
    (folder / "old.png").touch(0o600)
    (folder / "a.png").symlink_to("old.png")
    render(folder, "demo:cube", "-o", "a.png", "width=16")
    assert (folder / "a.png").is_symlink()
    assert (folder / "old.png").stat().st_mode & 0o777 == 0o600
    assert pictures.decode((folder / "old.png").read_bytes()).shape == (16, 16, 4)


def test_a_terminal_gets_no_picture(folder, terminal):
    with start(
        folder, "demo:cube", "-o", "-", stdout=terminal[1], stderr=subprocess.PIPE
    ) as process:
        assert b"terminal" in process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 1
    assert not select.select([terminal[0]], [], [], 0)[0]


@pytest.mark.parametrize(("fields", "steps"), [([], []), (["sequence.frames=3"], list("0123"))])
def test_a_terminal_shows_the_progress_of_sequences(folder, terminal, fields, steps):
    master, slave = terminal
    with start(folder, "box.stl", "-o", "a.gif", "width=16", *fields, stderr=slave) as process:
        slave.close()
        seen = read_terminal(master)
    assert process.returncode == 0
    assert re.findall(r"\r\[#* *\] (\d)/3 box", seen) == steps
    assert re.search(r"\r +\r$", seen) if steps else seen == ""


def test_a_terminal_shows_the_progress_of_a_batch_below_its_messages(folder, terminal):
    master, slave = terminal
    (folder / "bad.stl").touch()
    with start(folder, ".", "-o", "{path}.png", "width=16", stderr=slave):
        slave.close()
        seen = read_terminal(master)
    assert sorted(set(re.findall(r"\[#* *\] (\d)/3", seen))) == list("0123")
    assert len(re.findall(r"\r +\rfacetd: ", seen)) == seen.count("facetd: ") == 2


@pytest.mark.parametrize(("number", "more"), [(signal.SIGINT, []), (signal.SIGTERM, ["box.stl"])])
def test_an_interruption_keeps_the_old_file(folder, terminal, number, more):
    master, slave = terminal
    (folder / "knot.png").write_bytes(b"old")
    arguments = [*ENDLESS, *more, "-o", "{name}.png"]
    with start(folder, *arguments, stderr=slave, preexec_fn=heed_sigint) as process:
        read_terminal(master, until=b" 2/1000")
        process.send_signal(number)
    assert process.returncode == -number
    assert names(folder) == ["box.stl", "knot.png", "sign.stl"]
    assert (folder / "knot.png").read_bytes() == b"old"


def heed_sigint():
    """A shell starts background jobs, which this suite may be, with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
