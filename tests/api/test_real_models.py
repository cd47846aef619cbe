"""Other people's files, from the folder that TEST_MODELS names. Without it there are no tests.

The folder holds models/INDEX.tsv (file, triangles, ...) and awkward/README.md, whose table gives
each file's right result: "the picture of OTHER" or "422". field/ holds files as users bring them.
"""

import csv
import os
import re
from pathlib import Path

import pytest
from support import pictures
from support.client import multipart

FOLDER = Path(os.environ.get("TEST_MODELS", ""))
READABLE = (".gltf", ".glb", ".3mf", ".stl", ".obj", ".ply", ".off", ".fbx", ".dae")
__test__ = bool(os.environ.get("TEST_MODELS"))

# Triangles that the index counts and the importer drops.
ZERO_AREA = {"gltf/cubeStripIndexed.glb": 20, "3mf/cube_gears.3mf": 92}


def indexed_models():
    rows = csv.DictReader((FOLDER / "models/INDEX.tsv").read_text().splitlines(), delimiter="\t")
    return [(row["file"], row["triangles"], row["sidecars"] or "") for row in rows]


def upload(api, path, sidecars):
    sides = {
        name: (name, (path.parent / name).read_bytes()) for name in sidecars.split(";") if name
    }
    form = multipart(files={"mesh": (path.name, path.read_bytes())} | sides)
    return api.send("POST", "/v1/meshes", *form).json()


def awkward_files():
    table = (FOLDER / "awkward/README.md").read_text()
    return re.findall(r"^\| (\S+) \| (.+) \| (.+) \|$", table, re.MULTILINE)


def cases(read_rows):
    rows = read_rows() if __test__ else []
    return [pytest.param(*row, id=row[0]) for row in rows if row[0].lower().endswith(READABLE)]


@pytest.mark.parametrize(("file", "triangles", "sidecars"), cases(indexed_models))
def test_a_model_is_counted_and_drawn_with_each_effect(api, file, triangles, sidecars):
    described = upload(api, FOLDER / "models" / file, sidecars)
    assert described["triangles"] == int(triangles) - ZERO_AREA.get(file, 0)
    request = {"mesh": described["name"], "width": 64}
    assert min(pictures.margins(api.picture(request))) > 0
    for effect in ("crystals", "rotate", "voxelize"):
        picture = api.picture(request, effect=effect)
        # An effect may leave nothing of a point cloud.
        assert picture[..., 3].any() or described["triangles"] == 0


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


def test_a_step_part_matches_the_stl_that_its_program_exported(api):
    """The STL file is in inches, but cannot say so."""
    paths = ("field/step/featuretype.STEP", "field/stl/featuretype.STL")
    exact, mesh = (api.describe((FOLDER / path).read_bytes()) for path in paths)
    cubic_metres = mesh["volume"] * 0.0254**3
    assert exact["volume"] * exact["unit"] ** 3 == pytest.approx(cubic_metres, rel=0.01)
    outlines = (pictures.covered(api.picture(mesh=m["name"], width=256)) for m in (exact, mesh))
    assert pictures.overlap(*outlines) > 0.998
