"""The scripts and the workflow that check the models of a repository."""

import os
import re
import shutil
import subprocess
import textwrap

import pytest
from support import formats, pictures, shapes, textured
from support.client import PATIENCE_S
from support.daemon import BINARY, ROOT, SANITIZER_REPORT, environment

BOX = shapes.box((4, 2, 3))
CHECK = f"{ROOT}/deploy/github/check-models models/ pictures changes width=32"


def shell(folder, script, status=0, **env):
    env |= {
        "PATH": f"{BINARY.parent}:{ROOT}/deploy/git:{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": "/dev/null",
    }
    result = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=environment(folder, env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=3 * PATIENCE_S,
        check=False,
    )
    assert result.returncode == status, result.stdout
    assert not SANITIZER_REPORT.search(result.stdout), result.stdout
    return result.stdout


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def kept(folder):
    return {str(path.relative_to(folder / "changes")) for path in folder.glob("changes/*/*/*")}


def test_stored_pictures_catch_size_the_back_and_the_underside(tmp_path):
    names = [".old/Size.STL", "a b/{name}.stl", "a b/under.stl"]
    write(tmp_path / "models", dict.fromkeys(names, formats.binary_stl(BOX)) | {"a.blend": b""})
    assert "a.blend: is not checked" in shell(tmp_path, CHECK, status=1)
    assert kept(tmp_path) == {f"new/{n}{e}" for n in names for e in (".png", ".sides.png", ".txt")}
    (tmp_path / "changes/new").rename(tmp_path / "pictures")

    write(tmp_path / "models", {names[0]: formats.text_stl((BOX * (1 + 1e-6))[::-1])})
    shell(tmp_path, CHECK)
    assert kept(tmp_path) == set()

    facing = shapes.area_vectors(BOX)
    changed = [BOX * 25.4, BOX[facing[:, 1] <= 0], BOX[facing[:, 2] >= 0]]
    write(tmp_path / "models", dict(zip(names, map(formats.binary_stl, changed))))
    write(tmp_path, {"pictures/gone.obj.png": b"", "models/empty.zip": textured.pack({})})
    said = shell(tmp_path, CHECK, status=1)
    assert "gone.obj.png: has lost its model" in said and "empty.zip: cannot be rendered" in said
    assert {f"new/{names[0]}.txt", *(f"diff/{n}.sides.png" for n in names[1:])} <= kept(tmp_path)
    difference = (tmp_path / f"changes/diff/{names[2]}.sides.png").read_bytes()
    assert pictures.decode(difference).shape[:2] == (64, 96)


def test_a_folder_without_models_fails(tmp_path):
    assert shell(tmp_path, CHECK, status=1) == "models: holds no models\n"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """Its last commit scales, adds, deletes and retextures a model, and edits a comment in one."""
    folder = tmp_path_factory.mktemp("repository")
    commit = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm a"
    box, image = formats.binary_stl(BOX), textured.encode(textured.quarters())
    square = {"a.obj": textured.square(), "square.mtl": textured.mtl("map_Kd ../wood.png")}
    write(folder, {"my box.stl": box, "art/wood.png": image})
    write(folder / "art/square", square | {"gone.obj": textured.square()})
    shell(folder, f"git init -q; {commit}")
    (folder / "art/square/gone.obj").unlink()
    other = textured.encode(textured.quarters(colors=textured.QUARTERS[::-1]))
    write(folder, {"my box.stl": formats.binary_stl(BOX * 25.4), "art/wood.png": other})
    write(folder, {"new.obj": formats.obj(BOX), "art/square/a.obj": square["a.obj"] + b"# b\n"})
    shell(folder, commit)
    return folder


def verdicts(said):
    found = re.findall(r"^(alike|changed|added|removed): (.*)", said, re.MULTILINE)
    return {path: status for status, path in found}


VERDICTS = {"my box.stl": "changed", "art/square/gone.obj": "removed", "new.obj": "added"}


def test_git_calls_it_as_a_difftool(repository):
    said = shell(repository, "git difftool -y -x 'facetd diff --width 32' HEAD^ HEAD")
    assert verdicts(said) == VERDICTS | {"art/square/a.obj": "alike"}
    assert "those of the working tree" in said and "art/wood.png is not a model" in said
    guide = (ROOT / "docs/visual-checks.md").read_text()
    setup = re.search(r"^git config difftool.*", guide, re.MULTILINE)[0]
    said = shell(repository / "art", f"{setup}; git difftool -y -t facetd HEAD^ -- '*/gone.obj'")
    assert verdicts(said) == {"art/square/gone.obj": "removed"} and "working tree" in said


def test_git_diff_models_uses_the_side_files_of_each_commit(repository):
    said = shell(repository / "art", "git diff-models HEAD^ --width 32", status=1)
    assert verdicts(said) == {"square/a.obj": "changed", "square/gone.obj": "removed"}
    assert "nothing" in shell(repository, "git diff-models nothing", status=2)
    assert shell(repository, "git status --short") == ""


def test_the_workflow_writes_a_summary(repository, tmp_path):
    """Its own commands run, with a clone for each checkout and no container."""
    workflow = (ROOT / "deploy/github/models.yml").read_text()
    find_base = re.search(r"run: (echo .*)", workflow)[1]
    compare = re.search(r'FACETD_IMAGE}" (.*)', workflow)[1]
    summarise = textwrap.dedent(workflow.split("run: |\n")[1])
    shell(tmp_path, f"git clone -q {repository} new; {find_base}", GITHUB_OUTPUT="output")
    shutil.copytree(tmp_path / "new", tmp_path / "old")
    shell(tmp_path, '. ./output; git -C old checkout -q "$commit"')
    shell(tmp_path, f"facetd {compare} --width 32", status=1)
    shell(tmp_path, summarise, GITHUB_STEP_SUMMARY="job.md", REPORT="pictures.zip")
    summary = (tmp_path / "job.md").read_text()
    headings = dict(re.findall(r"^## `(.*)`: (\w+)", summary, re.MULTILINE))
    assert headings == VERDICTS | {"art/square/a.obj": "changed"}
    assert "scaled by 25.4" in summary and "(pictures.zip)" in summary and "![" not in summary


def test_the_script_knows_the_extensions_that_the_daemon_does(api):
    known = api.get("/openapi.json").ok().json()["components"]["schemas"]["Model"]["x-extensions"]
    script = (ROOT / "deploy/github/check-models").read_text()
    listed = re.search(r"^ +(\*\.glb[^)]*)\)", script, re.MULTILINE)[1]
    assert set(re.findall(r"\.\w+", listed)) == {each["extension"] for each in known["models"]}
