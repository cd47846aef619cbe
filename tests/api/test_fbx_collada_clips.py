"""Clips, parts and cameras of FBX and Collada, against formulas from the formats' own documents."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
from support import pictures, shapes
from support.formats import numbers
from support.poses import assert_same_shape
from support.scenes import COLLADA_INSTANCE, collada, collada_source, fbx, fbx_array, fbx_model

POINTS = shapes.BOX_CORNERS * (1.0, 2, 3) + (0.5, 0, 0)
FACES = [(q[0], q[k], q[k + 1]) for q in shapes.BOX_QUADS for k in (1, 2)]
AXES = dict(zip("xyz", np.eye(3)))
RANDOM = np.random.default_rng(11)
OFFSETS = RANDOM.uniform(-0.4, 0.4, (2, 8, 3))
WEIGHTS = RANDOM.dirichlet(np.ones(6), 8)


def move(by):
    matrix = np.eye(4)
    matrix[:3, 3] = by
    return matrix


def scale(by):
    return np.diag([*by, 1.0])


def rotate(axis, degrees):
    cross, angle = np.cross(np.eye(3), shapes.unit(np.array(axis, float))), np.radians(degrees)
    matrix = np.eye(4)
    matrix[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    return matrix


def euler(degrees, order="xyz"):
    """The first axis of the order turns first."""
    turns = [rotate(AXES[axis], degrees["xyz".index(axis)]) for axis in order]
    return turns[2] @ turns[1] @ turns[0]


def placed(matrix, points=POINTS):
    """`matrix` is one for all the points, or one for each."""
    moved = (matrix[..., :3, :3] @ points[..., None])[..., 0] + matrix[..., :3, 3]
    return moved[np.array(FACES)]


def bezier(points, time):
    """The value of the cubic through four (time, value) control points."""
    s = np.linspace(0, 1, 20001)[:, None]
    a, b, c, d = np.array(points, float)
    curve = (1 - s) ** 3 * a + 3 * s * (1 - s) ** 2 * b + 3 * s**2 * (1 - s) * c + s**3 * d
    return np.interp(time, *curve.T)


def assert_plays(api, model, expected, times=(0, 0.31, 0.77, 1.4, 1.93), clip=0):
    described = api.describe(model)
    assert described["warnings"] == []
    for time in times:
        found = api.triangles(mesh=described["name"], clip=clip, time=time)
        assert_same_shape(found, expected(time))
    return described


def clips(described):
    return [(clip["name"], round(clip["duration"], 5)) for clip in described["clips"]]


# FBX

TICKS = 46186158000
CONSTANT, LINEAR, CUBIC_AUTO, CUBIC_USER = 0x2, 0x4, 0x108, 0x408
NEXT, PROGRESSIVE, WEIGHTED = 0x100, 0x6000, 0x3000000
ORDERS = ["xyz", "xzy", "yzx", "yxz", "zxy", "zyx"]


def properties(**values):
    rows = "".join(f'P: "{k}", "Number", "", "A",{v}\n' for k, v in values.items())
    return f"Properties70: {{\n{rows}}}\n"


class Fbx:
    """The geometry is object 1, and its node is object 2."""

    def __init__(self, parent=0, **vectors):
        self.objects, self.links, self.last = fbx_model(2, **vectors), [(1, 2), (2, parent)], 100

    def add(self, record, title, body="", *parents):
        """A parent is an object, or an object and one of its properties."""
        self.last += 1
        self.objects += f"{record}: {self.last}, {title} {{\n{body}}}\n"
        self.links += [(self.last, *(p if isinstance(p, tuple) else [p])) for p in parents]
        return self.last

    def node(self, number, parent, kind="Null", **vectors):
        self.objects += fbx_model(number, kind, **vectors)
        self.links.append((number, parent))

    def take(self, name="Take", start=0, stop=0):
        span = properties(LocalStart=int(start * TICKS), LocalStop=int(stop * TICKS))
        self.stack = self.add("AnimationStack", f'"AnimStack::{name}", ""', span)
        return self.new_layer()

    def new_layer(self):
        self.layer = self.add("AnimationLayer", '"AnimLayer::layer", ""', "", self.stack)
        return self

    def animate(self, target, name, times, flags=LINEAR, data=(0, 0, 0), **curves):
        """`data` is the two slopes and the packed weights, which all keys share."""
        node = self.add(
            "AnimationCurveNode", '"AnimCurveNode::n", ""', "", self.layer, (target, name)
        )
        bits = struct.unpack("<4i", struct.pack("<ffii", *data, 0))
        for component, values in curves.items():
            arrays = {
                "KeyTime": [int(time * TICKS) for time in times],
                "KeyValueFloat": values,
                "KeyAttrFlags": [flags],
                "KeyAttrDataFloat": bits,
                "KeyAttrRefCount": [len(times)],
            }
            body = "".join(fbx_array(*each) for each in arrays.items())
            self.add("AnimationCurve", '"AnimCurve::", ""', body, (node, f"d|{component}"))
        return self

    def blend_shape(self, name, percent, *offsets):
        shape = self.add("Deformer", '"Deformer::shapes", "BlendShape"', "", 1)
        title = f'"SubDeformer::{name}", "BlendShapeChannel"'
        channel = self.add("Deformer", title, f"DeformPercent: {percent}\n", shape)
        for k, each in enumerate(offsets):
            arrays = {"Indexes": range(8), "Vertices": each, "Normals": 0 * each}
            body = "".join(fbx_array(*array) for array in arrays.items())
            self.add("Geometry", f'"Geometry::{name}{k}", "Shape"', body, channel)
        return channel

    def bytes(self):
        return fbx(POINTS, FACES, self.objects, self.links, up=2)


PIVOTS = {
    "PreRotation": (20, -35, 50),
    "PostRotation": (-15, 40, 25),
    "RotationOffset": (0.3, -0.2, 0.5),
    "RotationPivot": (1, 2, -1),
    "ScalingOffset": (-0.4, 0.1, 0.2),
    "ScalingPivot": (0.5, -1, 2),
}


def fbx_transform(given, translation, rotation, scaling, order="xyz"):
    """As in the FBX SDK's guide, "Computing transformation matrices"."""
    pre, post, r_offset, r_pivot, s_offset, s_pivot = (
        np.array(given.get(name, (0, 0, 0))) for name in PIVOTS
    )
    turn = move(r_pivot) @ euler(pre) @ euler(rotation, order) @ euler(post).T @ move(-r_pivot)
    grow = move(s_pivot) @ scale(scaling) @ move(-s_pivot)
    return move(translation) @ move(r_offset) @ turn @ move(s_offset) @ grow


@pytest.mark.parametrize(
    ("used", "order"),
    [((), 0), (("PreRotation",), 0), (("PreRotation", "PostRotation"), 0)]
    + [(tuple(PIVOTS), order) for order in range(6)],
)
def test_fbx_euler_angles_turn_about_the_pivots_between_sparse_keys(api, used, order):
    given = {name: PIVOTS[name] for name in used}
    file = Fbx(Lcl_Translation=(1, 2, 3), Lcl_Rotation=(10, 20, 30), **given).take()
    file.objects = file.objects.replace(
        "P: ", f'P: "RotationOrder", "enum", "", "",{order}\nP: ', 1
    )
    file.animate(2, "Lcl Rotation", [0, 2], X=[0, 400], Z=[-60, 110])
    file.animate(2, "Lcl Translation", [0, 2], Y=[0, 4])
    file.animate(2, "Lcl Scaling", [0, 2], X=[1, 2], Y=[1, 0.5])

    def expected(t):
        now = (1, 2 * t, 3), (200 * t, 20, 85 * t - 60), (1 + t / 2, 1 - t / 4, 1)
        return placed(fbx_transform(given, *now, ORDERS[order]))

    described = assert_plays(api, file.bytes(), expected)
    assert described["parts"] == [{"name": "m2", "triangles": 12}]
    assert described["unit"] == pytest.approx(0.0254)
    at_rest = fbx_transform(given, (1, 2, 3), (10, 20, 30), (1, 1, 1), ORDERS[order])
    assert_same_shape(api.triangles(mesh=described["name"]), placed(at_rest))


def test_an_fbx_geometric_transform_moves_the_mesh_but_not_the_children(api):
    file = Fbx(GeometricTranslation=(9, 0, 0), GeometricRotation=(0, 30, 0)).take()
    file.node(3, 2, "Mesh", Lcl_Translation=(0, 7, 0))
    file.links.append((1, 3))
    file.animate(2, "Lcl Rotation", [0, 2], Z=[0, 1440])

    def expected(t):
        own, child = move((9, 0, 0)) @ euler((0, 30, 0)), move((0, 7, 0))
        return np.concatenate([placed(euler((0, 0, 720 * t)) @ m) for m in (own, child)])

    assert_plays(api, file.bytes(), expected)


def segments(*controls):
    """Two Beziers, through the keys (0, 0), (1, 3) and (2, 4)."""
    first, second = [(0, 0), *controls[:2], (1, 3)], [(1, 3), *controls[2:], (2, 4)]
    return lambda t: bezier(first if t < 1 else second, t)


def with_slopes(a, b, c):
    return segments((1 / 3, a / 3), (2 / 3, 3 - b / 3), (4 / 3, 3 + b / 3), (5 / 3, 4 - c / 3))


CURVES = {
    "constant": (CONSTANT, (0, 0, 0), lambda t: 0 if t < 1 else 3),
    "constant next": (CONSTANT | NEXT, (0, 0, 0), lambda t: 3 if t < 1 else 4),
    "user tangents": (CUBIC_USER, (-2, -2, 0), with_slopes(-2, -2, -2)),
    "weighted": (
        CUBIC_USER | WEIGHTED,
        (5, -1, 6000 | 1000 << 16),
        segments((0.6, 3), (0.9, 3.1), (1.6, 6), (1.9, 4.1)),
    ),
    "automatic": (CUBIC_AUTO, (0, 0, 0), with_slopes(3, 2, 1)),
    "automatic and clamped": (CUBIC_AUTO | PROGRESSIVE, (0, 0, 0), with_slopes(0, 2, 0)),
}


@pytest.mark.parametrize("name", CURVES)
def test_an_fbx_curve_is_interpolated_as_its_keys_say(api, name):
    flags, data, value = CURVES[name]
    file = Fbx().take().animate(2, "Lcl Translation", [0, 1, 2], flags, data, X=[0, 3, 4])
    times = 0.1, 0.5, 0.999, 1, 1.3, 1.9
    assert_plays(api, file.bytes(), lambda t: placed(move((value(t), 0, 0))), times)


def test_an_fbx_take_starts_at_its_own_beginning(api):
    file = Fbx().take("empty", 0, 5)
    file.take("cut", 3, 5).animate(2, "Lcl Translation", [0, 10], X=[0, 20])
    file.take("keys").animate(2, "Lcl Translation", [-1, 1.5], Y=[0, 5])
    assert_plays(api, file.bytes(), lambda t: placed(move((6 + 2 * t, 0, 0))), clip="cut")
    described = assert_plays(api, file.bytes(), lambda t: placed(move((0, 2 * t, 0))), clip="keys")
    assert clips(described) == [("cut", 2), ("keys", 2.5)]


def test_an_fbx_skin_blends_six_bones_over_blend_shapes(api):
    """Another node has the name of the first bone."""
    file = Fbx(parent=3).take()
    file.node(3, 0, Lcl_Translation=(10, 0, 0))
    file.objects = file.objects.replace("Model::m3", "Model::m10")
    skin = file.add("Deformer", '"Deformer::skin", "Skin"', "", 1)
    binds = [move((10, -k, 0)) @ euler((5 * k, 0, 0)) for k in range(6)]
    for k, bind in enumerate(binds):
        file.node(10 + k, 9 + k if k else 0, "LimbNode", Lcl_Translation=(0, 1, 0))
        arrays = {"Indexes": range(8), "Weights": WEIGHTS[:, k], "Transform": bind.T}
        body = "".join(fbx_array(*each) for each in (arrays | {"TransformLink": np.eye(4)}).items())
        file.links.append((10 + k, file.add("Deformer", '"SubDeformer::c", "Cluster"', body, skin)))
        file.animate(10 + k, "Lcl Rotation", [0, 2], Z=[0, 4 * k])
    file.blend_shape("held", 40, OFFSETS[0])
    smile = file.blend_shape("smile", 0, OFFSETS[1])
    file.animate(smile, "DeformPercent", [0, 2], DeformPercent=[0, 100])

    def expected(t):
        bone, joints = np.eye(4), []
        for k, bind in enumerate(binds):
            bone = bone @ move((0, 1, 0)) @ euler((0, 0, 2 * k * t))
            joints.append(bone @ bind)
        points = POINTS + 0.4 * OFFSETS[0] + t / 2 * OFFSETS[1]
        return placed(np.tensordot(WEIGHTS, joints, 1), points)

    assert_plays(api, file.bytes(), expected)


def layered():
    file = Fbx().take().animate(2, "Lcl Translation", [0, 1], X=[0, 1])
    return file.new_layer().animate(2, "Lcl Translation", [0, 1], Y=[0, 1]).bytes()


def in_betweens():
    file = Fbx()
    file.blend_shape("smile", 50, *OFFSETS)
    return file.bytes()


def slid(times, values):
    return Fbx().take().animate(2, "Lcl Translation", times, X=values).bytes()


# Collada


def names(source, words):
    return f"""<source id="{source}">
<Name_array id="{source}-array" count="{len(words)}">{" ".join(words)}</Name_array>
<technique_common><accessor source="#{source}-array" count="{len(words)}">
<param name="NAME" type="Name"/></accessor></technique_common></source>"""


def inputs(**sources):
    return "".join(f'<input semantic="{k}" source="#{v}"/>' for k, v in sources.items())


def animation(name, target, times, values, method="LINEAR", **tangents):
    arrays = {"INPUT": times, "OUTPUT": values} | tangents
    rows = {k: np.reshape(v, (len(v), -1)) for k, v in arrays.items()}
    sources = "".join(collada_source(name + k, v, "V" * v.shape[1]) for k, v in rows.items())
    sources += names(name + "INTERPOLATION", [method] * len(times))
    return f"""<animation id="{name}">{sources}
<sampler id="{name}-sampler">{inputs(**{k: name + k for k in [*arrays, "INTERPOLATION"]})}</sampler>
<channel source="#{name}-sampler" target="{target}"/></animation>"""


STEPS = """<translate sid="at">1 2 3</translate><scale sid="size">1 2 1</scale>
<rotate sid="turn">1 1 0 30</rotate><matrix sid="all">1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>"""
BOX = f'<node id="box" name="Würfel">{STEPS}{COLLADA_INSTANCE}</node>'


def stepped(at=(1, 2, 3), size=(1, 2, 1), turn=30, matrix=None):
    whole = move(at) @ scale(size) @ rotate((1, 1, 0), turn)
    return placed(whole if matrix is None else whole @ matrix)


def dae(*animations, nodes=BOX, library="", more=""):
    asset = '<unit meter="0.01"/><up_axis>Z_UP</up_axis>'
    more += f"<library_animations>{''.join(animations)}</library_animations>"
    model = collada(POINTS, FACES, nodes, library, asset)
    return model.replace(b"<library_nodes>", more.encode() + b"<library_nodes>")


def test_collada_animations_play_together_from_their_first_key(api):
    model = dae(
        animation("a", "box/at.Y", [1, 3], [0, 4]),
        animation("b", "box/turn.ANGLE", [1, 2], [0, 720]),
        animation("c", "box/size", [1, 3], [(1, 1, 1), (3, 1, 2)]),
        animation("d", "box/all(3)(1)", [1, 3], [0, 2]),
    )

    def expected(t):
        return stepped((1, 2 * t, 3), (1 + t, 1, 1 + t / 2), 720 * min(t, 1), move((0, t, 0)))

    described = assert_plays(api, model, expected)
    assert clips(described) == [("0", 2)]
    assert (described["parts"][0]["name"], described["unit"]) == ("Würfel", 0.01)
    assert_same_shape(api.triangles(mesh=described["name"]), stepped())


def test_a_collada_matrix_turns_between_its_keys_without_shrinking(api):
    def matrix(t):
        return move((t, 0, 0)) @ rotate((1, 2, 3), 60 * t) @ scale((1, 1 + t, 1))

    model = dae(animation("a", "box/all", [0, 2], [matrix(0), matrix(2)]))
    assert_plays(api, model, lambda t: stepped(matrix=matrix(t)))


@pytest.mark.parametrize(
    ("method", "leaving", "arriving", "controls"),
    [
        ("STEP", [0, 0], [0, 0], None),
        ("BEZIER", [(1.2, 5), (0, 0)], [(0, 0), (1.7, -1)], [(1.2, 5), (1.7, -1)]),
        ("BEZIER", [5, 0], [0, -1], [(2 / 3, 5), (4 / 3, -1)]),
        ("HERMITE", [(2, 9), (0, 0)], [(0, 0), (2, -3)], [(2 / 3, 3), (4 / 3, 5)]),
    ],
)
def test_a_collada_curve_is_interpolated_as_it_says(api, method, leaving, arriving, controls):
    tangents = {"OUT_TANGENT": leaving, "IN_TANGENT": arriving}
    model = dae(animation("a", "box/at.X", [0, 2], [0, 4], method, **tangents))

    def expected(t):
        return stepped((bezier([(0, 0), *controls, (2, 4)], t) if controls else 0, 2, 3))

    assert_plays(api, model, expected)


def test_collada_clips_are_the_declared_ones_or_else_animations_that_conflict(api):
    both = [animation(k, "box/at.X", [0, 4], [0, to]) for k, to in (("walk", 4), ("run", 8))]
    described = assert_plays(api, dae(*both), lambda t: stepped((2 * t, 2, 3)), clip="run")
    assert clips(described) == [("walk", 4), ("run", 4)]
    declared = """<library_animation_clips><animation_clip id="c" name="Late" start="1" end="3">
<instance_animation url="#run"/></animation_clip></library_animation_clips>"""
    described = assert_plays(api, dae(*both, more=declared), lambda t: stepped((2 + 2 * t, 2, 3)))
    assert clips(described) == [("Late", 2)]


def test_every_instance_of_an_animated_collada_node_moves(api):
    use = '<node name="{0}"><translate>{0} 0 0</translate><instance_node url="#box"/></node>'
    slide = animation("a", "box/at.Y", [0, 2], [0, 2])
    model = dae(slide, nodes=use.format(0) + use.format(20), library=BOX)
    described = assert_plays(
        api, model, lambda t: np.concatenate([stepped((1 + x, t, 3)) for x in (0, 20)])
    )
    found = api.triangles(mesh=described["name"], part="20", clip=0, time=1)
    assert_same_shape(found, stepped((21, 1, 3)))


def test_a_collada_skin_blends_six_joints(api):
    shape, binds = move((0, 0, 1)), [move((0, -k, 0)) for k in range(6)]
    matrices = collada_source("binds", np.reshape(binds, (6, 16)), "M")
    matrices = matrices.replace('stride="1"', 'stride="16"').replace('"float"', '"float4x4"')
    pairs = " ".join(f"{k % 6} {k}" for k in range(48))
    more = f"""<library_controllers><controller id="skin"><skin source="#mesh">
<bind_shape_matrix>{numbers(shape.flat)}</bind_shape_matrix>
{names("joints", [f"s{k}" for k in range(6)])}{matrices}
{collada_source("weights", WEIGHTS.reshape(-1, 1), "W")}
<joints>{inputs(JOINT="joints", INV_BIND_MATRIX="binds")}</joints><vertex_weights count="8">
<input semantic="JOINT" source="#joints" offset="0"/>
<input semantic="WEIGHT" source="#weights" offset="1"/>
<vcount>{"6 " * 8}</vcount><v>{pairs}</v></vertex_weights></skin></controller>
</library_controllers>"""
    joint = (
        '<node id="j{0}" sid="s{0}"><translate>0 1 0</translate><rotate sid="r">0 0 1 0</rotate>'
    )
    nodes = "".join(map(joint.format, range(6))) + "</node>" * 6
    nodes += '<node id="body"><instance_controller url="#skin"/></node>'
    turns = [animation(f"a{k}", f"j{k}/r.ANGLE", [0, 2], [0, 4 * k]) for k in range(6)]
    model = dae(*turns, nodes=nodes, more=more)

    def expected(t):
        bone, joints = np.eye(4), []
        for k, bind in enumerate(binds):
            bone = bone @ move((0, 1, 0)) @ euler((0, 0, 2 * k * t))
            joints.append(bone @ bind @ shape)
        return placed(np.tensordot(WEIGHTS, joints, 1))

    assert_plays(api, model, expected)


# Both

SHEAR = np.eye(4) + np.eye(4, k=1) / 2
DOUBTFUL = {
    "fbx layers": (layered(), "first layer"),
    "fbx in-betweens": (in_betweens(), "smile"),
    "fbx keys out of order": (slid([1, 0], [0, 1]), "out of order"),
    "fbx values missing": (slid([0, 1, 2], [0, 1]), "missing"),
    "collada values missing": (dae(animation("a", "box/at.X", [0, 1, 2], [0, 1])), "missing"),
    "collada past the end": (dae(animation("a", "box/at(7)", [0, 1], [0, 1])), "left out"),
    "collada shear": (dae(animation("a", "box/all", [0, 1], [SHEAR, SHEAR])), "shear"),
    "collada spline": (dae(animation("a", "box/at.X", [0, 1], [0, 1], "BSPLINE")), "BSPLINE"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_an_animation_that_cannot_be_played_leaves_the_model_and_a_warning(api, name):
    model, cause = DOUBTFUL[name]
    described = api.describe(model)
    assert described["triangles"] == 12
    assert [cause in warning for warning in described["warnings"]] == [True]


def test_endless_turning_is_left_out_before_it_takes_the_parser_s_memory(start_daemon):
    api = start_daemon("--import-memory-mb", "256").client
    described = api.describe(dae(animation("a", "box/turn.ANGLE", [0, 1e9], [0, 1e30])))
    assert described["triangles"] == 12
    assert "too many keys" in described["warnings"][0]


def fbx_camera(**lens):
    """FBX cameras look down +X, so this one is turned to look down -Z."""
    file = Fbx().take()
    file.node(3, 0, "Camera", Lcl_Translation=(0, 0, 15), Lcl_Rotation=(0, 90, 0))
    file.add("NodeAttribute", '"NodeAttribute::lens", "Camera"', properties(**lens), 3)
    return file.animate(3, "Lcl Translation", [0, 2], X=[0, 4]).bytes()


def collada_camera(kind, **lens):
    values = "".join(f"<{k}>{v}</{k}>" for k, v in lens.items())
    more = f"""<library_cameras><camera id="lens"><optics><technique_common>
<{kind}>{values}</{kind}></technique_common></optics></camera></library_cameras>"""
    nodes = f"""<node>{COLLADA_INSTANCE}</node><node id="eye" name="m3">
<translate sid="at">0 0 15</translate><instance_camera url="#lens"/></node>"""
    return dae(animation("a", "eye/at.X", [0, 2], [0, 4]), nodes=nodes, more=more)


def fov(tangent):
    return 2 * np.degrees(np.arctan(tangent))


FILM = {"FilmWidth": 2, "FilmHeight": 1}
CAMERAS = {
    "fbx vertical": fbx_camera(ApertureMode=2, FieldOfView=fov(0.4)),
    "fbx horizontal": fbx_camera(ApertureMode=1, FieldOfView=fov(0.8), **FILM),
    "fbx both": fbx_camera(ApertureMode=0, FieldOfViewX=70, FieldOfViewY=fov(0.4)),
    "fbx focal length": fbx_camera(ApertureMode=3, FocalLength=12.7 / 0.4, **FILM),
    "collada yfov": collada_camera("perspective", yfov=fov(0.4)),
    "collada xfov": collada_camera("perspective", xfov=fov(0.8), aspect_ratio=2),
    "collada orthographic": collada_camera("orthographic", xmag=9.6, aspect_ratio=2),
}


@pytest.mark.parametrize("name", CAMERAS)
def test_a_camera_has_the_file_s_field_of_view_and_follows_the_clip(api, name):
    """At 1 s it is at (2, 0, 15). The box's front is 12 away, where the view is 9.6 high."""
    described = api.describe(CAMERAS[name])
    assert described["cameras"] == ["m3"]
    request = {"mesh": described["name"], "width": 96, "height": 96, "clip": 0, "time": 1}
    rows, columns = np.nonzero(api.picture(request, camera={"name": "m3"})[..., 3] > 127)
    right = 43 if "orthographic" in name else 48 - 0.5 / 18 / 0.4 * 48
    edges = columns.min(), columns.max() + 1, rows.min(), rows.max() + 1
    assert edges == pytest.approx((23, right, 28, 68), abs=1)


def test_a_material_is_chosen_by_its_name(api):
    model = collada(POINTS, FACES).replace(b'id="paint"', b'id="paint" name="Red paint"')
    described = api.describe(model)
    assert described["materials"] == ["Red paint"]
    request = {"mesh": described["name"], "width": 48, "material": {"color": "ff0000"}}
    pictures.assert_alike(
        api.picture(request, material={"only": "Red paint"}), api.picture(request)
    )


# Other people's files, from the folder that TEST_MODELS names. Without it there are no such tests.

if os.environ.get("TEST_MODELS"):

    def test_a_real_take_starts_in_the_pose_that_its_exporter_wrote(api):
        path = Path(os.environ["TEST_MODELS"], "models/fbx/blender_279_sausage_7400_binary.fbx")
        described = api.describe(path.read_bytes())
        takes = [f"Skeleton|{name}" for name in ("Base", "Spin", "Wiggle")]
        assert [name for name, _ in clips(described)] == takes
        found = api.triangles(mesh=described["name"], clip=takes[0]).reshape(-1, 3)
        lines = path.with_suffix(".ref.obj").read_text().splitlines()
        expected = np.array([line.split()[1:] for line in lines if line.startswith("v ")], float)
        gaps = np.linalg.norm(found[:, None] - expected, axis=2)
        diagonal = np.linalg.norm(np.ptp(expected, axis=0))
        assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-4 * diagonal
