"""Other people's files, from the folder that TEST_MODELS names. Without it there are no tests.

The folder holds models/INDEX.tsv (file, triangles, ...) and awkward/README.md, whose table gives
each file's right result: "the picture of OTHER" or "422".
"""

import csv
import os
import re
from pathlib import Path

import pytest
from support import pictures

FOLDER = Path(os.environ.get("TEST_MODELS", ""))
READABLE = (".3mf", ".stl", ".obj", ".ply", ".off", ".fbx", ".dae")
__test__ = bool(os.environ.get("TEST_MODELS"))

# Triangles that the index counts and the importer drops.
ZERO_AREA = {"3mf/cube_gears.3mf": 92}


def indexed_models():
    lines = (FOLDER / "models/INDEX.tsv").read_text().splitlines()
    return [(row["file"], row["triangles"]) for row in csv.DictReader(lines, delimiter="\t")]


def awkward_files():
    table = (FOLDER / "awkward/README.md").read_text()
    return re.findall(r"^\| (\S+) \| (.+) \| (.+) \|$", table, re.MULTILINE)


def cases(read_rows):
    rows = read_rows() if __test__ else []
    return [pytest.param(*row, id=row[0]) for row in rows if row[0].lower().endswith(READABLE)]


@pytest.mark.parametrize(("file", "triangles"), cases(indexed_models))
def test_a_model_is_counted_and_drawn_with_each_effect(api, file, triangles):
    described = api.describe((FOLDER / "models" / file).read_bytes())
    assert described["triangles"] == int(triangles) - ZERO_AREA.get(file, 0)
    request = {"mesh": described["name"], "width": 64}
    assert min(pictures.margins(api.picture(request))) > 0
    for effect in ("crystals", "rotate", "voxelize"):
        picture = api.picture(request, effect=effect)
        # Pieces come from triangles, so an effect may leave nothing of a point cloud.
        assert picture[..., 3].any() or not described["triangles"]


@pytest.mark.parametrize(("file", "oddity", "result"), cases(awkward_files))
def test_an_awkward_file_has_its_right_result(api, file, oddity, result):
    def render(name):
        return api.render_file((FOLDER / "awkward" / name).read_bytes(), name=name, width=96)

    reply = render(file)
    if result.startswith("422"):
        reply.refused(422)
    else:
        pictures.assert_alike(reply.picture(), render(result.split()[-1]).picture())
        assert "with a warning" not in oddity or reply.headers["Facetd-Warning"]
