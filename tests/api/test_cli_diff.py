"""facetd diff: what it catches, what it passes, and its report.

One run compares two folders that hold all the cases, since starting costs more than comparing.
"""

import json
import re

import numpy as np
import pytest
from support import formats, pictures, rigs, shapes, textured, threemf
from support.daemon import run
from support.gltf import Gltf

WIDTH = 96
SIDES = ["front", "right", "back", "left", "top", "bottom"]
RED, GREEN, BLUE = (0.8, 0.1, 0.1, 1), (0.1, 0.8, 0.1, 1), (0.1, 0.1, 0.8, 1)
BODY, KNOB = shapes.box((4, 2, 3)), shapes.box((0.5, 0.5, 0.5), (1, 1.25, 0))
SIGN, TORUS = shapes.signpost(), shapes.torus()
SLOPE = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]
ODD_NAME = "a`b``[c](d) <img src=x> @e\n# f.stl"
stl = formats.binary_stl


def shuffled(shape):
    """The triangles in another order, each starting at another corner."""
    return np.roll(np.random.default_rng(2).permutation(shape), 1, axis=1)


def scene(parts, turns=None, again=False):
    """`parts` maps names to a shape and a colour. `turns` is a clip's angle and duration."""
    file = Gltf()
    for name, (shape, color) in list(parts.items())[:: -1 if again else 1]:
        material = file.add(
            "materials",
            pbrMetallicRoughness={"baseColorFactor": color, "metallicFactor": 0},
            alphaMode="BLEND" if color[3] < 1 else "OPAQUE",
            doubleSided=True,
        )
        mesh = file.mesh(shuffled(shape) if again else shape, material=material)
        node = file.add("nodes", name=name, mesh=mesh)
        if turns and name == "knob":
            keys = [(0, 0, 0, 1), rigs.turn((0, 1, 0), turns[0])]
            file.track(node, "rotation", [0, turns[1]], keys, clip="Turn")
    return file.glb()


def machine(knob=KNOB, color=RED, turns=(90, 1), name="body", again=False):
    return scene({name: (BODY, GREEN), "knob": (knob, color)}, turns, again)


def layers(alpha, again=False):
    """Three sheets of their own colours, which overlap in one sloping plane."""
    sheets = [(shapes.square(2) + (k / 3, k / 5, 0)) @ SLOPE for k in range(3)]
    colors = [(*color[:3], alpha) for color in (RED, GREEN, BLUE)]
    return scene(dict(zip("abc", zip(sheets, colors))), again=again)


def confetti(again=False, digits=17):
    """OBJ triangles with vertex colours, which overlap in one sloping plane."""
    random = np.random.default_rng(4)
    corners = random.uniform(-1, 1, (30, 3, 3)) * (1, 1, 0) @ SLOPE
    rows = np.concatenate([corners, random.uniform(size=(30, 1, 3)).repeat(3, axis=1)], axis=2)
    rows = (shuffled(rows) if again else rows).round(digits).reshape(-1, 6)
    return formats.polygon_obj(rows, np.arange(len(rows)).reshape(-1, 3))


def one_sided(shape):
    file = Gltf()
    return file.show(shape, material=file.add("materials")).glb()


def package(unit):
    return threemf.package(threemf.model(threemf.solid(1, SIGN), attributes=f'unit="{unit}"'))


def hollow(centre):
    return stl(np.concatenate([BODY, shapes.box(centre=centre)[:, ::-1]]))


def square(name, *lines, colors=textured.QUARTERS):
    return {
        f"{name}/a.obj": textured.square(),
        f"{name}/square.mtl": textured.mtl(*lines),
        f"{name}/a.png": textured.encode(textured.quarters(colors=colors)),
    }


# Each has the old file, the new one, and the kinds of change. Files are read by their content.
CHANGED = {
    "inches.stl": (stl(SIGN), stl(SIGN * 25.4), {"size", "look"}),
    "shifted.stl": (stl(SIGN), stl(SIGN + (0.5, 0, 0)), {"position", "look"}),
    "underside.stl": (
        stl(BODY),
        stl(BODY[shapes.area_vectors(BODY)[:, 2] >= 0]),
        {"closed", "area", "look"},
    ),
    "cavity.stl": (hollow((0, 0, 0)), hollow((1, 0, 0)), {"surface"}),
    "unit.3mf": (package("millimeter"), package("inch"), {"unit"}),
    "still.glb": (machine(), machine(turns=None), {"clips"}),
    "slower.glb": (machine(), machine(turns=(90, 2)), {"clips"}),
    "further.glb": (machine(), machine(turns=(120, 1)), {"clips"}),
    "recoloured.glb": (machine(), machine(color=BLUE), {"look"}),
    "moved.glb": (machine(), machine(KNOB - (0.75, 0, 0)), {"look"}),
    "in red.stl": (stl(SIGN), scene({"a": (SIGN, RED)}), {"look"}),
    "renamed.glb": (machine(), machine(name="*`hull`*"), {"parts"}),
    ODD_NAME: (stl(BODY), stl(BODY * 2), {"size", "look"}),
}
ALIKE = {
    "shuffled.stl": (stl(SIGN), formats.text_stl(shuffled(SIGN))),
    "shuffled.glb": (machine(), machine(again=True)),
    "coplanar.glb": (layers(1), layers(1, again=True)),
    "blended.glb": (layers(0.5), layers(0.5, again=True)),
    "rounded.obj": (confetti(), confetti(again=True, digits=6)),
    "as obj.stl": (stl(TORUS), formats.obj(shuffled(TORUS).round(5))),
    "as glb.stl": (stl(TORUS), Gltf().show(shuffled(TORUS)).glb()),
    "turned upright.stl": (stl(SIGN), formats.obj(SIGN @ shapes.UPRIGHT["z"].T)),
    "in grey.stl": (stl(SIGN), scene({"a": (SIGN, (1, 1, 1, 1))})),
    "one-sided.stl": (stl(BODY[2:]), one_sided(BODY[2:])),
    "as 3mf.stl": (stl(SIGN), package("millimeter")),
}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def diff(folder, *arguments, status):
    result = run(folder, "diff", *arguments, "--width", str(WIDTH))
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """The results by path, the whole output, and the report's folder."""
    folder = tmp_path_factory.mktemp("diff")
    same = {"same.stl": stl(SIGN), "long broken.stl": b"?"} | square("same", "map_Kd a.png")
    for index, side in enumerate(("old", "new")):
        write(folder / side, same | {k: case[index] for k, case in (CHANGED | ALIKE).items()})
        colors = np.roll(textured.QUARTERS, index, axis=0)
        write(folder / side, square("texture", "map_Kd a.png", colors=colors))
        write(folder / side, square("warning", "Kd 1 0 0", "map_Ke lost.png" * index))
        write(
            folder / side,
            {f"only {side}.stl": stl(SIGN), "broken.stl": stl(SIGN)[: 40 * index or None]},
        )
    write(folder / "old", {"gone broken.stl": b"?"})
    output = json.loads(diff(folder, "old", "new", "--json", "--report", "r", status=2).stdout)
    return {result["path"]: result for result in output["models"]}, output, folder / "r"


def kinds(result):
    return {change["kind"] for change in result["changes"]}


@pytest.mark.parametrize("name", CHANGED)
def test_a_change_is_caught_and_named(compared, name):
    result = compared[0][name.replace("\n", "?")]
    assert (result["status"], result["alike"], kinds(result)) == (
        "changed",
        False,
        CHANGED[name][2],
    )


@pytest.mark.parametrize("name", ALIKE)
def test_a_model_that_was_saved_again_is_alike(compared, name):
    result = compared[0][name]
    assert (result["status"], result["alike"], result["changes"]) == ("alike", True, [])


def test_folders_are_compared_with_their_side_files(compared):
    results, output, _ = compared
    assert (output["alike"], output["identical"]) == (False, 3)
    assert kinds(results["texture/a.obj"]) == {"look"}
    assert "lost.png" in results["warning/a.obj"]["changes"][-1]["name"]
    assert results["gone broken.stl"]["status"] == "removed"
    statuses = [results[name]["status"] for name in ("only old.stl", "only new.stl", "broken.stl")]
    assert statuses == ["removed", "added", "failed"]


def sheets(compared, name):
    """Before, after and difference, each as an array of six views."""
    files = (compared[2] / path for path in compared[0][name]["pictures"].values())
    decoded = (pictures.decode(file.read_bytes())[..., :3].astype(int) for file in files)
    return [
        each.reshape(2, WIDTH, 3, WIDTH, 3).swapaxes(1, 2).reshape(6, WIDTH, WIDTH, 3)
        for each in decoded
    ]


def marked(difference):
    return (difference == (224, 0, 32)).all(axis=-1)


@pytest.mark.parametrize("name", ["recoloured.glb", "moved.glb"])
def test_only_the_place_that_changed_is_marked(compared, name):
    """The body is green, and the knob is not."""
    before, after, difference = sheets(compared, name)
    knob = np.zeros(difference.shape[:3], bool)
    for picture in (before, after):
        knob |= picture[..., ::2].max(axis=-1) > picture[..., 1] + 30
    near = sum(np.roll(knob, (y, x), (1, 2)) for y in range(-2, 3) for x in range(-2, 3)) > 0
    marks = marked(difference)
    assert not (marks & ~near).any()
    assert (marks & knob).sum() > 0.7 * knob.sum() > 0
    assert list(marks.any(axis=(1, 2))) == [side != "bottom" for side in SIDES]


def test_a_lost_underside_shows_only_from_below(compared):
    views = compared[0]["underside.stl"]["views"]
    assert [view["side"] for view in views if not view["alike"]] == ["bottom"]
    assert marked(sheets(compared, "underside.stl")[2])[5].mean() > 0.02


def test_the_summary_names_each_change_and_keeps_names_as_text(compared):
    results, _, report = compared
    summary = (report / "summary.md").read_text()
    assert "scaled by 25.4" in summary and "removed `Turn`" in summary
    # Code spans, as CommonMark defines them.
    span = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
    assert {*results, "*`hull`*"} <= {text.strip() for _, text in span.findall(summary)}
    links = re.findall(r"!\[.*\]\((.*)\)$", summary, re.MULTILINE)
    assert sorted(report / link for link in links) == sorted(report.rglob("*.png"))
    assert not re.search(r"[<@*\[`]", re.sub(r"(?m)^\*\*\w+\*\* .*", "", span.sub("", summary)))


def test_two_files_give_a_status_text_and_a_report(tmp_path):
    write(tmp_path, {"a.stl": stl(SIGN), "b.stl": stl(SIGN * 2), "c.obj": formats.obj(SIGN)})
    assert diff(tmp_path, "a.stl", "c.obj", status=0).stdout.startswith("alike: c.obj\n")
    said = diff(tmp_path, "a.stl", "b.stl", "--report", "r/s", status=1).stdout
    assert "size: from 5 x 3 x 2.5 to 10 x 6 x 5, scaled by 2\n" in said
    written = {path.name for path in (tmp_path / "r/s").iterdir()}
    assert written == {"summary.md", "before.png", "after.png", "difference.png"}


@pytest.mark.parametrize(
    ("arguments", "mention"),
    [
        ("a.obj", "two models"),
        ("a.obj .", "folder"),
        ("a.obj gone.stl", "gone.stl"),
        ("a.obj a.obj --report .", "would replace"),
    ],
)
def test_an_error_has_its_own_status(tmp_path, arguments, mention):
    texture = textured.encode(textured.quarters())
    files = {"a.obj": textured.square(), "square.mtl": textured.mtl("map_Kd after.png")}
    write(tmp_path, files | {"after.png": texture})
    assert mention in diff(tmp_path, *arguments.split(), status=2).stderr
    assert (tmp_path / "after.png").read_bytes() == texture
