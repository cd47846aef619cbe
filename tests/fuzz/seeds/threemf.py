from support import shapes, textured
from support.threemf import (
    ROOT,
    URI,
    assembly,
    component,
    item,
    model,
    plate,
    project,
    relationships,
    solid,
)

from . import SEPARATOR

SHAPE = shapes.box()[:3]
MIRROR = [(-1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 2, 0)]
PROPERTIES = (
    '<basematerials id="2"><base displaycolor="#FF0000"/></basematerials>'
    '<m:colorgroup id="3"><m:color color="#00FF0080"/><m:color color="#0000FF"/></m:colorgroup>'
    '<m:compositematerials id="4" matid="2" matindices="0 0"><m:composite values="1 2"/>'
    '</m:compositematerials><m:texture2d id="5" path="/image.png" tilestyleu="none"/>'
    '<m:texture2dgroup id="6" texid="5"><m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="2"/>'
    '</m:texture2dgroup><m:multiproperties id="7" pids="4 3 6" blendmethods="mix multiply">'
    '<m:multi pindices="0 0 0"/><m:multi pindices="0 1 1"/></m:multiproperties>'
)
SETTINGS = (
    '<config><object id="2"><part id="1" subtype="modifier_part"/></object><object id="1">'
    '<volume firstid="0" lastid="1"><metadata key="modifier" value="1"/></volume></object></config>'
)
CURA = '<metadatagroup><metadata name="cura:infill_mesh">True</metadata></metadatagroup><mesh>'
IMAGE = textured.encode(textured.quarters(2))
VOLUMES = [
    {"shape": shapes.box((4, 4, 1)), "extruder": 2, "painting": ["0C84843", "41FC5", "4801ECA"]},
    {"shape": shapes.box((1, 1, 1), (1, 1, 0)), "negative": True},
]


def join_named(parts):
    """As package.h describes."""
    encoded = {name: c.encode() if isinstance(c, str) else c for name, c in parts.items() if c}
    root = encoded.pop(ROOT)
    return SEPARATOR.join([root, *(f"{name}\n".encode() + c for name, c in encoded.items())])


def join(root, part="", settings="<config/>"):
    parts = {ROOT: root, "3D/part.model": part, "Metadata/model_settings.config": settings}
    return join_named(parts | {"image.png": IMAGE, "_rels/.rels": relationships("/" + ROOT)})


def seeds():
    plain = model(solid(1, SHAPE))
    corners = [f'pid="{group}" p1="0" p2="1" p3="0"' for group in (3, 6, 7)]
    both = assembly(2, component(1), component(1, MIRROR, "/3D/part.model"))
    slices = f'unit="inch" xmlns:s="{URI}slice/2015/07" requiredextensions="p s"'
    yield plain.encode()
    yield plain.replace("<mesh>", CURA).encode()
    yield join(model(PROPERTIES + solid(1, SHAPE, 'pid="2" pindex="0"', corners)))
    yield join(model(solid(1, SHAPE) + both, item(2) + item(1), slices), plain, SETTINGS)
    plates = f"<config>{plate(1, (1, 1))}{plate(2, (1, 0))}</config>"
    yield join(model(solid(1, SHAPE), item(1) + item(1, MIRROR)), "", plates)
    yield join_named(
        {ROOT: model("", ""), "Metadata/plate_2.gcode": "G28", "Metadata/plate_2.png": IMAGE}
    )
    for slicer in ("bambu", "prusa2", "prusa3"):
        yield join_named(project(slicer, VOLUMES, ["#FF0000", "#00FF0080"], 1))
