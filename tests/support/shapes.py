"""Generated geometry. A shape is an array (n, 3, 3): triangles, corners, coordinates.

Closed shapes are wound outward, and Y is up.
"""

import numpy as np

# For each value of `up`, a rotation from a file's coordinates to upright ones. Only `y` and `z`
# have a documented front, so for the others any quarter turn about Y is as good.
UPRIGHT = {
    "y": np.eye(3),
    "z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "x": np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    "-x": np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
    "-y": np.array([[-1, 0, 0], [0, -1, 0], [0, 0, 1]]),
    "-z": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
}

# Corner k of a box is on the high side of X, Y and Z where bits 0, 1 and 2 of k are set.
BOX_CORNERS = np.array([[k & 1, k >> 1 & 1, k >> 2] for k in range(8)]) * 2.0 - 1
BOX_QUADS = [(0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]


def fan(points, faces):
    """Triangulates convex faces, given as indices into `points`."""
    corners = [(f[0], f[k], f[k + 1]) for f in faces for k in range(1, len(f) - 1)]
    return np.asarray(points, float)[np.array(corners)]


def box(size=(1, 1, 1), centre=(0, 0, 0)):
    return fan(BOX_CORNERS * size / 2 + centre, BOX_QUADS)


def signpost():
    """Three unequal arms and a block: no rotation or mirror image has the same outline."""
    return np.concatenate(
        [
            box((4, 1, 1), (2.5, 0, 0)),
            box((1, 3, 1), (0, 1, 0)),
            box((1, 1, 1.5), (0, 0, 1.25)),
            box((0.75, 1, 0.75), (3, 1, 0)),
        ]
    )


def torus(around=24, across=12):
    u, v = np.meshgrid(np.arange(around) / around, np.arange(across) / across, indexing="ij")
    u, v = 2 * np.pi * u.ravel(), 2 * np.pi * v.ravel()
    reach = 1 + 0.4 * np.cos(v)
    points = np.stack([reach * np.cos(u), 0.4 * np.sin(v), -reach * np.sin(u)], axis=1)
    steps = [(0, 0), (1, 0), (1, 1), (0, 1)]
    quads = [
        [(i + di) % around * across + (j + dj) % across for di, dj in steps]
        for i in range(around)
        for j in range(across)
    ]
    return fan(points, quads)


def square(side=1):
    """From -1 to 1 in X and Y, facing +Z, in 2 * side * side triangles."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, side + 1)] * 2)
    points = np.stack([x, y, 0 * x], axis=-1)
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def cylinder(sides, radius=1, height=2):
    """As CAD programs save one: the wall and both ends are made of slivers."""
    turn = 2 * np.pi * np.arange(sides) / sides
    ring = np.stack([np.cos(turn), 0 * turn, -np.sin(turn)], axis=1) * radius
    points = np.concatenate([ring - (0, height / 2, 0), ring + (0, height / 2, 0)])
    wall = [(k, (k + 1) % sides, (k + 1) % sides + sides, k + sides) for k in range(sides)]
    return fan(points, [*wall, range(sides)[::-1], range(sides, 2 * sides)])


def pebble(triangles):
    """A closed, lumpy ball of about that many triangles: the same shape at any number."""
    rings = round((triangles / 4) ** 0.5)
    u, v = np.meshgrid(np.arange(2 * rings), np.arange(rings + 1), indexing="ij")
    u, v = u * np.pi / rings, v * np.pi / rings
    points = np.stack([np.sin(v) * np.cos(u), np.sin(v) * np.sin(u), np.cos(v)], axis=-1)
    points[:, 0], points[:, -1] = (0, 0, 1), (0, 0, -1)
    random, radius = np.random.default_rng(3), 1
    for frequency, height in [(1.8, 0.07), (4, 0.02), (10, 0.004)] * 6:
        wave = points @ random.normal(size=3) * frequency + random.uniform(0, 6)
        radius = radius + height * np.sin(wave)
    here = points * radius[..., None]
    there = np.roll(here, -1, axis=0)
    lower = np.stack([here[:, :-2], here[:, 1:-1], there[:, 1:-1]], axis=2)
    upper = np.stack([here[:, 1:-1], there[:, 2:], there[:, 1:-1]], axis=2)
    lower = np.concatenate(
        [lower, np.stack([here[:, -2:-1], here[:, -1:], there[:, -2:-1]], axis=2)], axis=1
    )
    return np.concatenate([lower, upper[:, :-1]], axis=1).reshape(-1, 3, 3)


def scatter(side, size=0.1, heights=0.0):
    """side * side separate triangles facing every way, with corners about `size` from the centre.

    Triangle i has its centre at x = i % side, z = i // side, and y within `heights` of 0.
    """
    random = np.random.default_rng(side)
    count = side * side
    u = unit(random.normal(size=(count, 3)))
    v = unit(np.cross(u, random.normal(size=(count, 3))))
    flat = np.array([[1.0, 0.0], [-0.25, 0.75], [-0.75, -0.75]]) * size
    corners = (flat @ np.stack([u, v], axis=1)) * random.uniform(0.7, 1, (count, 1, 1))
    i = np.arange(count)
    centres = np.stack([i % side, random.uniform(-heights, heights, count), i // side], axis=1)
    return corners + centres[:, None]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def area_vectors(shape):
    """Each triangle's normal, by its winding, times its area."""
    return np.cross(shape[:, 1] - shape[:, 0], shape[:, 2] - shape[:, 0]) / 2


def area(shape):
    return np.linalg.norm(area_vectors(shape), axis=1).sum()


def volume(shape):
    """Of a closed shape; negative when it is wound inward."""
    return (area_vectors(shape) * (shape[:, 0] - shape[0, 0])).sum() / 3


def bounds(shape):
    return shape.min(axis=(0, 1)), shape.max(axis=(0, 1))
