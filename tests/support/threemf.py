"""Writes 3MF packages."""

import json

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


def shift(x, y=0, z=0):
    return [(1, 0, 0), (0, 1, 0), (0, 0, 1), (x, y, z)]


def settings(**values):
    return "".join(f'<metadata key="{key}" value="{value}"/>' for key, value in values.items())


def plate(number, *instances):
    """Bambu Studio's entry for a plate. An instance is an object's id and an index."""
    listed = "".join(
        f"<model_instance>{settings(object_id=owner, instance_id=index)}</model_instance>"
        for owner, index in instances
    )
    return f"<plate>{settings(plater_id=number)}{listed}</plate>"


def project(slicer, volumes, colors=(), extruder=0):
    """The parts of a package with one object, as "bambu", "prusa2" or "prusa3" writes them.

    A volume is a dict with `shape`, and maybe `negative`, `modifier`, `extruder` and `painting`,
    which has a code for each of its first triangles.
    """
    return {"bambu": bambu, "prusa2": prusa2, "prusa3": prusa3}[slicer](volumes, colors, extruder)


def bambu(volumes, colors, extruder):
    objects, parts = "", ""
    for k, volume in enumerate(volumes, 2):
        painting = [f'paint_color="{code}"' for code in volume.get("painting", ())]
        objects += solid(k, volume["shape"], "", painting)
        kind = "negative_part" if volume.get("negative") else "normal_part"
        kind = "modifier_part" if volume.get("modifier") else kind
        own = settings(extruder=volume.get("extruder", 0))
        parts += f'<part id="{k}" subtype="{kind}">{own}</part>'
    whole = assembly(1, *(component(k + 2, path="/3D/part.model") for k in range(len(volumes))))
    config = f'<config><object id="1">{settings(extruder=extruder)}{parts}</object></config>'
    return {
        ROOT: model(whole),
        "3D/part.model": model(objects, ""),
        "Metadata/model_settings.config": config,
        "Metadata/project_settings.config": json.dumps({"filament_colour": colors}),
    }


def prusa_role(volume):
    if volume.get("modifier"):
        return "ParameterModifier"
    return "NegativeVolume" if volume.get("negative") else "ModelPart"


def prusa2(volumes, colors, extruder):
    runs, painting = "", []
    for volume in volumes:
        first, count = len(painting), len(volume["shape"])
        codes = [f'slic3rpe:mmu_segmentation="{code}"' for code in volume.get("painting", ())]
        painting += codes + [""] * (count - len(codes))
        kind = prusa_role(volume)
        own = settings(volume_type=kind, extruder=volume.get("extruder", 0))
        runs += f'<volume firstid="{first}" lastid="{first + count - 1}">{own}</volume>'
    whole = solid(1, np.concatenate([volume["shape"] for volume in volumes]), "", painting)
    config = f'<config><object id="1">{settings(extruder=extruder)}{runs}</object></config>'
    # An extruder's colour wins over its filament's, and the first has none here.
    extruders, filaments = ['""', *colors[1:]], [*colors[:1], *["#123456"] * len(colors[1:])]
    return {
        ROOT: model(whole, attributes='xmlns:slic3rpe="http://schemas.slic3r.org/3mf/2017/06"'),
        "Metadata/Slic3r_PE_model.config": config,
        "Metadata/Slic3r_PE.config": "; generated by PrusaSlicer 2.9.2 on 2025-01-01\n"
        f"; bed_shape = 0x0,250x0,250x210,0x210\n; extruder_colour = {';'.join(extruders)}\n"
        f"; filament_colour = {';'.join(filaments)}\n",
    }


def prusa3(volumes, colors, extruder):
    objects, listed, paintings = "", [], []
    for k, volume in enumerate(volumes, 1):
        objects += solid(2 * k, volume["shape"]) + assembly(2 * k + 1, component(2 * k))
        kind = prusa_role(volume)
        own = {"extruder": volume.get("extruder", 0)}
        listed.append({"id": 2 * k + 1, "type": kind, "volume_settings": own})
        codes = enumerate(volume.get("painting", ()))
        facets = [{"triangle": index, "dividing": code} for index, code in codes if code]
        paintings.append({"id": 2 * k + 1, "mmSegmentationFacets": facets})
    printer = {
        "beds": [{"position_x": 0, "position_y": 0}, {"position_x": 300, "position_y": 0}],
        "configuration": {
            "project_settings": {"extruder_colour": colors},
            "printer_settings": {"bed_shape": [[0, 0], [250, 0], [250, 210], [0, 210]]},
        },
    }
    whole = {"id": 1, "volumes": listed, "object_settings": {"extruder": extruder}}
    return {
        ROOT: model(objects + assembly(1, *(component(volume["id"]) for volume in listed))),
        "Metadata/PrusaSlicer3_project.json": json.dumps(
            {"objects": [whole], "config_containers": [printer]}
        ),
        "Metadata/Slic3r_facets_annotation.json": json.dumps(paintings),
    }
