"""The script behind the GitHub Actions job, in a repository of two models."""

import os
import shutil
import subprocess

from support import formats, pictures, shapes
from support.client import PATIENCE_S
from support.daemon import BINARY, ROOT, environment


def check(folder):
    shutil.rmtree(folder / "changes", ignore_errors=True)
    return subprocess.run(
        [ROOT / "deploy/github/check-models", "models", "pictures", "changes", "width=96"],
        cwd=folder,
        env=environment(folder, {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}),
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        check=False,
    )


def kept(folder):
    return {str(path.relative_to(folder / "changes")) for path in folder.glob("changes/**/*.png")}


def test_only_a_visual_change_fails_and_its_difference_is_kept(tmp_path):
    post, box = tmp_path / "models/road signs/Post.STL", tmp_path / "models/box.obj"
    post.parent.mkdir(parents=True)
    post.write_bytes(formats.binary_stl(shapes.signpost()))
    box.write_bytes(formats.obj(shapes.box()))
    first = check(tmp_path)
    assert (first.returncode, first.stderr.count("has no picture")) == (1, 2)
    shutil.copytree(tmp_path / "changes/new", tmp_path / "pictures")

    post.write_bytes(formats.text_stl(shapes.signpost()))
    assert (check(tmp_path).returncode, kept(tmp_path)) == (0, set())

    post.write_bytes(formats.binary_stl(shapes.signpost()[:-12]))
    box.unlink()
    last = check(tmp_path)
    assert last.returncode == 1
    assert "looks different" in last.stderr and "box.obj.png: has lost its model" in last.stderr
    assert kept(tmp_path) == {"new/road signs/Post.STL.png", "diff/road signs/Post.STL.png"}
    difference = (tmp_path / "changes/diff/road signs/Post.STL.png").read_bytes()
    assert pictures.decode(difference).shape[:2] == (96, 96)


def test_a_folder_without_models_fails(tmp_path):
    result = check(tmp_path)
    assert (result.returncode, result.stderr) == (1, "models: holds no models\n")
