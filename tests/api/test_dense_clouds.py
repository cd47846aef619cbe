"""Clouds with several points for each pixel, which are sorted when stored and drawn by cells."""

import numpy as np
import pytest
from support import pictures, ply
from support.gltf import Gltf

SIDE, COUNT = 64, 210_000
# The eye is inside the cloud, and the picture spans from -1 to 1 at a distance of 1.
VIEW = {
    "width": SIDE,
    "up": "y",
    "lighting": "unlit",
    "occlusion": 0,
    "camera": {"eye": [0, 0, 1], "target": [0, 0, 0], "fov": 90},
}


@pytest.fixture(scope="module")
def cloud():
    """Positions and colours in no order: a slab that runs out of the picture, and one behind the
    eye."""
    random = np.random.default_rng(5)
    positions = random.uniform((-1.6, -0.6, -0.4), (0.5, 0.7, 0), (COUNT, 3)).astype("f4")
    positions[::10, 2] += 1.6
    return positions, random.integers(0, 256, (COUNT, 3))


def nearest_colors(positions, colors, sample):
    """For that place in each pixel, the colour of the nearest disc, and whether there is one."""
    ahead = positions[:, 2] < 1
    positions, colors = positions[ahead].astype(float), colors[ahead]
    depths = 1 - positions[:, 2]
    pixels = (positions[:, :2] * (1, -1) / depths[:, None] + 1) * SIDE / 2
    centres = (np.floor(2 * pixels) + 0.5) / 2
    order = np.argsort(-depths)
    ranks = np.full((SIDE, SIDE), -1)
    for step in np.ndindex(3, 3):
        pixel = np.floor(centres[order]).astype(int) + step - 1
        inside = np.linalg.norm(pixel + sample - centres[order], axis=1) <= 0.75
        inside &= ((pixel >= 0) & (pixel < SIDE)).all(axis=1)
        np.maximum.at(ranks, (pixel[inside, 1], pixel[inside, 0]), np.flatnonzero(inside))
    return colors[order][ranks], ranks >= 0


@pytest.mark.parametrize("stored", [False, True], ids=["one-call", "stored"])
def test_each_pixel_shows_the_nearest_point(api, cloud, stored):
    model, request = ply.cloud(*cloud), VIEW | {"antialias": False}
    reply = (
        api.render(request, mesh=api.store(model)) if stored else api.render_file(model, request)
    )
    picture = reply.picture()
    colors, covered = nearest_colors(*cloud, 0.5)
    assert 0.3 < covered.mean() < 0.7
    assert ((picture[..., 3] > 0) == covered).mean() > 0.998
    assert (abs(picture[..., :3] - colors)[covered].max(axis=1) <= 2).mean() > 0.995


def test_a_pixel_has_the_mean_colour_of_its_samples(api, cloud):
    positions, colors = cloud
    colors = np.where(colors[:, :1] < 128, 0, [255] * 3)
    picture = api.render_file(ply.cloud(positions, colors), VIEW).picture()
    samples = [(0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)]
    seen, covered = map(np.array, zip(*(nearest_colors(positions, colors, s) for s in samples)))
    assert (abs(picture[..., 3] - 255 * covered.mean(axis=0)) <= 1).mean() > 0.995
    whites = (seen[..., 0] > 0).sum(axis=0)
    levels = [np.median(picture[covered.all(axis=0) & (whites == n), 0]) for n in range(5)]
    assert levels[0] == 0 and levels[4] == 255 and (np.diff(levels) > 20).all()


def test_sorted_points_keep_their_parts(api, cloud):
    file, colors = Gltf(), [[1, 0, 0], [0, 0, 1]]
    for half, color in zip(np.split(cloud[0], 2), colors):
        file.show(half, {"COLOR_0": file.accessor(np.full(half.shape, color))}, mode=0)
    request = {"mesh": api.store(file.glb()), "width": SIDE, "lighting": "unlit", "occlusion": 0}
    for part, color in enumerate(colors):
        shown = pictures.opaque_colors(api.picture(request, part=str(part)))
        assert (np.unique(shown, axis=0) / 255).tolist() == [color]
