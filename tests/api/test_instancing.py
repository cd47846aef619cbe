"""A model with so many instances that they are not expanded looks and exports as if they were."""

import numpy as np
import pytest
from support import pictures, poses, rigs, shapes
from support.gltf import Gltf
from support.poses import Pose

STONE = shapes.pebble(4200) * (0.5, 0.4, 0.3) + (0.2, 0, 0)
PANE = shapes.box((5, 2, 0.2))
COUNT, PANES = 156, 3
FIELD, GLASS = 0, PANES + 1  # The root nodes.
VIEW = {"width": 96, "detail": "full", "camera": {"yaw": 25, "pitch": 35}}


def garden():
    """A field of stones, every third one mirrored, and panes of glass in front of each other."""
    random, file = np.random.default_rng(1), Gltf()
    points, indices = np.unique(STONE.reshape(-1, 3), axis=0, return_inverse=True)
    attributes = {"NORMAL": file.accessor(shapes.unit(points - (0.2, 0, 0)))}
    color = rigs.material(file, (0.8, 0.4, 0.1, 1))
    stone = file.mesh(points, attributes, indices=file.accessor(indices, "u2"), material=color)
    k = np.arange(COUNT)
    scales = random.uniform(0.7, 1.2, (COUNT, 3))
    scales[::3, 0] *= -1
    instances = file.instances(
        translation=np.stack([k % 6, k // 6 % 5, k // 30], axis=1) * 2,
        rotation=shapes.unit(random.normal(size=(COUNT, 4))),
        scale=scales,
    )
    file.add("nodes", name="field", mesh=stone, extensions=instances, scale=[1, 0.8, 1])
    pane = file.mesh(PANE, material=rigs.material(file, (0.1, 0.3, 1, 0.5), alphaMode="BLEND"))
    places = [{"translation": [4 + k, 5, 1 + 4 * k], "scale": [(-1) ** k, 1, 1]} for k in (1, 0, 2)]
    file.add("nodes", name="glass", children=[file.add("nodes", mesh=pane, **p) for p in places])
    return file.track(FIELD, "scale", [0, 1, 2], [(1, 0.8, 1), (1, 0.8, -1), (1, 0.8, -1)])


@pytest.fixture(scope="module")
def file():
    return garden()


@pytest.fixture(scope="module")
def rest(file):
    return Pose(file)


@pytest.fixture(scope="module")
def described(api, file):
    return api.describe(file.glb())


@pytest.fixture(scope="module")
def expanded(api, rest):
    return api.store(rest.baked())


def assert_exported(found, expected):
    """There are too many triangles to match them all, so this matches a sample and the volume."""
    assert len(found) == len(expected)
    assert poses.has_match(expected[::499], found, 1e-4 * poses.diagonal(expected)).all()
    assert shapes.volume(found) == pytest.approx(shapes.volume(expected), rel=1e-4)


def test_the_description_counts_every_instance(described, rest):
    shape = rest.triangles
    assert described["triangles"] == COUNT * len(STONE) + PANES * len(PANE) > 600_000
    bounds = [described["bounds"]["min"], described["bounds"]["max"]]
    assert np.allclose(bounds, shapes.bounds(shape), atol=1e-4 * poses.diagonal(shape))
    assert described["parts"] == [
        {"name": "field", "triangles": COUNT * len(STONE)},
        {"name": "glass", "triangles": PANES * len(PANE)},
    ]
    assert described["closed"] is True
    assert described["area"] == pytest.approx(shapes.area(shape), rel=1e-3)
    assert described["volume"] == pytest.approx(shapes.volume(shape), rel=1e-3)


def test_the_export_holds_every_instance_wound_outward(api, described, rest):
    assert_exported(api.triangles(mesh=described["name"]), rest.triangles)


def test_a_part_follows_a_clip_that_mirrors_it(api, file, described):
    found = api.triangles(mesh=described["name"], part="field", clip=0, time=1.5)
    assert_exported(found, Pose(file, 0, 1.5, [FIELD]).triangles)


def test_a_small_part_is_drawn_as_a_model_of_its_own(api, file, described):
    alone = api.picture(VIEW, mesh=api.store(Pose(file, roots=[GLASS]).baked()))
    pictures.assert_alike(api.picture(VIEW, mesh=described["name"], part="glass"), alone)


def both(api, described, expanded, **fields):
    """The pictures of the two files, through the camera that frames the expanded one."""
    reply = api.render(VIEW, mesh=expanded, **fields).ok()
    camera = dict(pair.split("=") for pair in reply.headers["Facetd-Camera"].split("&"))
    request = VIEW | fields | camera | {"mesh": described["name"], "camera": {}}
    return api.render_by_query(request).picture(), reply.picture()


LOOKS = {
    "plain": {},
    "shadow": {"shadow": 1},
    "blended": {"material": {"color": "40c08080"}},
    "effect": {"effect": "voxelize", "params": {"cell_size": 0, "band": 0.05, "density": 0}},
}


@pytest.mark.parametrize("look", LOOKS)
def test_the_picture_is_that_of_the_expanded_model(api, described, expanded, look):
    pictures.assert_alike(*both(api, described, expanded, **LOOKS[look]), share=0.01)


def test_cells_cover_every_instance(api, described, expanded):
    # The two files may be divided into different cells, so only the outlines are compared.
    params = {"cell_size": 0.02, "phase": 0}
    ours, theirs = both(api, described, expanded, effect="rotate", params=params)
    assert pictures.overlap(pictures.covered(ours), pictures.covered(theirs)) > 0.75


def test_framing_and_automatic_detail_do_not_show_the_difference(api, described, expanded):
    ours, theirs = (api.picture(VIEW, mesh=m, detail="auto") for m in (described["name"], expanded))
    assert pictures.margins(ours) == pytest.approx(pictures.margins(theirs), abs=2)
    assert pictures.covered(ours).sum() == pytest.approx(pictures.covered(theirs).sum(), rel=0.06)


def test_a_region_cuts_into_every_chunk(api, described, rest):
    region = {"center": [5, 3, 5], "radius": 3, "softness": 0, "invert": True}
    request = {"mesh": described["name"], "effect": "explode", "region": region}
    left = api.triangles(request, params={"progress": 1, "cell_size": 0})
    inside = np.linalg.norm(rest.triangles.mean(axis=1) - region["center"], axis=1) < 3
    assert inside.sum() > 10000 and len(left) == pytest.approx(inside.sum(), abs=5)
