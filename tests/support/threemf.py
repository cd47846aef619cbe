"""Writes 3MF packages."""

import numpy as np

from support import textured
from support.formats import numbers

URI = "http://schemas.microsoft.com/3dmanufacturing/"
SPACES = (
    f'xmlns="{URI}core/2015/02" xmlns:m="{URI}material/2015/02" xmlns:p="{URI}production/2015/06"'
)
ROOT = "3D/3dmodel.model"


def mesh(shape, properties=()):
    """`properties` are more attributes for the first triangles."""
    points, indices = np.unique(shape.reshape(-1, 3), axis=0, return_inverse=True)
    extras = [*properties, *[""] * len(shape)]
    vertices = "".join(f'<vertex x="{x!r}" y="{y!r}" z="{z!r}"/>' for x, y, z in points.tolist())
    triangles = "".join(
        f'<triangle v1="{a}" v2="{b}" v3="{c}" {extra}/>'
        for (a, b, c), extra in zip(indices.reshape(-1, 3), extras)
    )
    return f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"


def solid(number, shape, attributes="", properties=()):
    return f'<object id="{number}" {attributes}>{mesh(shape, properties)}</object>'


def assembly(number, *components):
    return f'<object id="{number}"><components>{"".join(components)}</components></object>'


def placement(tag, number, matrix=None, path=None):
    """`matrix` has four rows: where the axes go, then the origin."""
    transform = "" if matrix is None else f' transform="{numbers(np.ravel(matrix))}"'
    part = f' p:path="{path}"' if path else ""
    return f'<{tag} objectid="{number}"{transform}{part}/>'


def component(*args, **kwargs):
    return placement("component", *args, **kwargs)


def item(*args, **kwargs):
    return placement("item", *args, **kwargs)


def model(resources, build='<item objectid="1"/>', attributes=""):
    return (
        f'<?xml version="1.0"?>\n<model {SPACES} {attributes}>'
        f"<resources>{resources}</resources><build>{build}</build></model>"
    )


def relationships(target, kind=URI + "2013/01/3dmodel"):
    return (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="a" Target="{target}" Type="{kind}"/></Relationships>'
    )


def package(root, parts=None, name=ROOT):
    """`parts` maps more names to their contents, and may replace the relationships."""
    usual = {"[Content_Types].xml": "<Types/>", "_rels/.rels": relationships("/" + name)}
    return textured.pack(usual | {name: root} | (parts or {}))
