"""`part`, `variant`, `material.only` and `camera.name`, and the description that lists them."""

import numpy as np
import pytest
from support import formats, pictures, rigs, shapes, threemf
from support.gltf import Gltf
from support.poses import Pose, assert_same_shape
from support.rigs import X, Y, Z, turn

RED, GREEN, BLUE, YELLOW = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)
VARIANTS = "KHR_materials_variants"

# Parts

# Far apart and of unlike sizes, so that one framed as the whole would be a speck.
SOLIDS = {
    "crate": shapes.box((40, 20, 20), (-100, 0, 0)),
    "post": shapes.signpost() + (8, 30, 0),
    "ring": shapes.torus(8, 6) + (0, 0, 60),
}


def gltf_of(solids):
    """Each solid hangs under a root of its name. Other roots draw nothing, or are in no scene."""
    file = Gltf()
    lens = file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    roots = [file.add("nodes", name="camera", camera=lens)]
    for name, shape in solids.items():
        halves = [file.add("nodes", name="half", mesh=file.mesh(s)) for s in np.split(shape - Y, 2)]
        roots.append(file.add("nodes", name=name, children=halves, translation=[0, 1, 0]))
        roots.append(file.add("nodes", name="empty", children=[file.add("nodes")]))
    file.add("nodes", name="unused", mesh=0)
    file.add("scenes", nodes=roots)
    return file.glb()


def obj_of(solids):
    """All vertices come first, so that an object is its faces alone. Groups are not parts."""
    points = np.concatenate(list(solids.values())).reshape(-1, 3)
    lines, corners = [f"v {formats.numbers(point)}" for point in points], iter(range(1, 10**6))
    for name, shape in solids.items():
        faces = [f"f {next(corners)} {next(corners)} {next(corners)}" for _ in shape]
        lines += [f"o {name}", "g first", *faces[:5], "g second", *faces[5:]]
    return "\n".join([*lines, "o empty", ""]).encode()


def threemf_of(solids):
    """The objects are defined in the reverse of the order that the build has."""
    numbered = list(enumerate(solids.items(), 1))
    objects = [threemf.solid(k, shape - Y, f'name="{name}"') for k, (name, shape) in numbered]
    items = [threemf.item(k, [X, Y, Z, Y]) for k, _ in numbered]
    return threemf.package(threemf.model("".join(objects[::-1]), "".join(items)))


WRITERS = {"gltf": gltf_of, "obj": obj_of, "3mf": threemf_of}


@pytest.mark.parametrize("kind", WRITERS)
def test_the_parts_are_a_file_s_top_level_objects(api, kind):
    described = api.describe(WRITERS[kind](SOLIDS))
    assert described["parts"] == [{"name": k, "triangles": len(s)} for k, s in SOLIDS.items()]
    for index, (name, shape) in enumerate(SOLIDS.items()):
        assert_same_shape(api.triangles(mesh=described["name"], part=name), shape)
        assert_same_shape(api.triangles(mesh=described["name"], part=index), shape)
    assert_same_shape(api.triangles(mesh=described["name"]), np.concatenate(list(SOLIDS.values())))


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"shadow": 1, "occlusion": 1},
        {"effect": "voxelize", "params": {"density": 0}, "glow": 0},
        {"effect": "crystals", "params": {"cell_size": 0, "density": 0.5}},
    ],
    ids=["plain", "shadow", "sweep", "numbered triangles"],
)
@pytest.mark.parametrize("kind", WRITERS)
def test_a_part_is_treated_as_if_it_were_the_whole_model(api, kind, fields):
    whole, alone = (api.store(WRITERS[kind](s)) for s in (SOLIDS, {"post": SOLIDS["post"]}))
    fields = fields | {"up": "y"}  # The same view in every format.
    part = api.picture(fields, mesh=whole, part="post", width=96)
    pictures.assert_alike(part, api.picture(fields, mesh=alone, width=96), share=0.01)


def test_a_3mf_object_that_is_built_twice_is_two_parts(api):
    post, mirror = shapes.signpost(), [-X, Y, Z, 9 * Y]
    build = threemf.item(1) + threemf.item(1, mirror)
    mesh = api.store(threemf.package(threemf.model(threemf.solid(1, post, 'name="post"'), build)))
    assert_same_shape(api.triangles(mesh=mesh, part="post"), post)
    assert_same_shape(api.triangles(mesh=mesh, part=1), post[:, ::-1] * (-1, 1, 1) + 9 * Y)


def test_a_skinned_part_follows_joints_outside_it(api):
    file = rigs.bending()
    file.json["nodes"][2]["name"] = "bar"
    file.show(SOLIDS["crate"])
    found = api.triangles(mesh=api.store(file.glb()), part="bar", clip=0, time=0.8)
    assert_same_shape(found, Pose(file, 0, 0.8, roots=[2]).triangles)


# Variants and materials


@pytest.fixture(scope="module")
def tiles(api):
    """Three tiles in a row: red, green and red. The first two have other materials in variants."""
    file = Gltf(extensionsUsed=[VARIANTS])
    file.json["extensions"] = {VARIANTS: {"variants": [{"name": "sea"}, {"name": "sun"}]}}
    for name, color in {"red": RED, "green": GREEN, "blue": BLUE, "yellow": YELLOW}.items():
        rigs.material(file, (*color, 1), name=name)
    first = [{"material": 2, "variants": [0]}, {"material": 3, "variants": [1]}]
    second = [{"material": 2, "variants": [1]}]
    for x, (material, mappings) in enumerate([(0, first), (1, second), (0, None)]):
        more = {"extensions": {VARIANTS: {"mappings": mappings}}} if mappings else {}
        file.show(shapes.square() + 2 * x * X, material=material, **more)
    camera = {"yaw": 0, "pitch": 0, "projection": "orthographic"}
    return {"mesh": api.store(file.glb()), "camera": camera, "width": 96, "height": 32}


def tile_colors(picture):
    return [tuple(picture[16, x, :3] / 255) for x in (20, 48, 76)]


@pytest.mark.parametrize(
    ("fields", "colors"),
    [
        ({}, [RED, GREEN, RED]),
        ({"variant": "sea"}, [BLUE, GREEN, RED]),
        ({"variant": "sun"}, [YELLOW, BLUE, RED]),
        ({"material": {"only": "red", "color": "00f"}}, [BLUE, GREEN, BLUE]),
        ({"material": {"only": "green", "color": "00f"}}, [RED, BLUE, RED]),
        ({"material": {"only": "green"}}, [RED, GREEN, RED]),
        ({"material": {"only": "blue", "color": "ff0"}}, [RED, GREEN, RED]),
        ({"variant": "sun", "material": {"only": "blue", "color": "0f0"}}, [YELLOW, GREEN, RED]),
        ({"variant": "sea", "material": {"only": "red", "color": "ff0"}}, [BLUE, GREEN, YELLOW]),
    ],
    ids=str,
)
def test_each_tile_has_its_chosen_material(api, tiles, fields, colors):
    assert tile_colors(api.picture(tiles | fields, lighting="unlit")) == colors


def test_material_only_limits_metallic_and_roughness_too(api, tiles):
    chrome = {"metallic": 1, "roughness": 0.1}
    plain, everywhere, limited = (
        np.array(tile_colors(api.picture(tiles, material=material)))
        for material in ({}, chrome, chrome | {"only": "green"})
    )
    assert (np.abs(plain - everywhere).max(axis=1) > 0.04).all()
    assert np.allclose(limited, [plain[0], everywhere[1], plain[2]], atol=0.015)


def test_a_variant_may_bring_a_texture_and_transparency(api):
    def model(default):
        file = Gltf(extensionsUsed=[VARIANTS], extensions={VARIANTS: {"variants": [{"name": "v"}]}})
        rigs.material(file, doubleSided=True)
        glass = rigs.material(file, (1, 1, 1, 0.5), alphaMode="BLEND", doubleSided=True)
        texture = file.texture([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]])
        file.json["materials"][glass]["pbrMetallicRoughness"]["baseColorTexture"] = texture
        mappings = {VARIANTS: {"mappings": [{"material": glass, "variants": [0]}]}}
        uvs = {"TEXCOORD_0": file.accessor(shapes.box().reshape(-1, 3)[:, :2] * 0.9 + 0.5)}
        return api.store(file.show(shapes.box(), uvs, material=default, extensions=mappings).glb())

    chosen = api.picture(mesh=model(0), variant="v", width=64)
    pictures.assert_alike(chosen, api.picture(mesh=model(1), width=64))


# Cameras

WIDTH, HEIGHT, YFOV, YMAG = 144, 96, 0.7, 2.5
MARKERS = {RED: (1, 0, 0), GREEN: (-0.8, 0.9, 0.2), BLUE: (0, -0.5, -1)}
LENSES = {
    "perspective": {"yfov": YFOV, "aspectRatio": WIDTH / HEIGHT, "znear": 0.1},
    "orthographic": {"xmag": YMAG * WIDTH / HEIGHT, "ymag": YMAG, "znear": 0.1, "zfar": 100},
}


def filmed(kind, boom, roll=0):
    """Markers, and a camera that is node 0, on a boom that is node 1. The boom's scale is 2."""
    file = Gltf()
    lens = file.add("cameras", name="shot", type=kind, **{kind: LENSES[kind]})
    place = {"translation": [0.15, 0.1, 3.5], "rotation": turn(Z, roll)}
    file.add("nodes", name="shot", camera=lens, **place)
    file.add("nodes", children=[0], rotation=boom, scale=[2, 2, 2])
    for color, centre in MARKERS.items():
        file.show(shapes.box((0.25,) * 3, centre), material=rigs.material(file, (*color, 1)))
    return file.track(1, "rotation", [0, 1], [boom, turn((0.3, 1, 0.2), -50)])


def shot(api, file):
    request = {"mesh": api.store(file.glb()), "camera": {"name": "shot"}, "lighting": "unlit"}
    return request | {"width": WIDTH, "height": HEIGHT}


def assert_projected(picture, pose, kind, zoom=1):
    """The markers are where glTF's projection puts them. A camera ignores its node's scale."""
    matrix = pose.matrices[0]
    seen = (list(MARKERS.values()) - matrix[:3, 3]) @ shapes.unit(matrix[:3, :3].T).T
    half_height = YMAG if kind == "orthographic" else np.tan(YFOV / 2) * -seen[:, 2:]
    expected = seen[:, :2] / half_height * (1, -1) * zoom * HEIGHT / 2 + (WIDTH / 2, HEIGHT / 2)
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    for channel, point in enumerate(expected):
        weights = picture[..., channel] / 255 * picture[..., 3]
        assert weights.any()
        centre = [np.average(each, weights=weights) for each in (columns, rows)]
        assert centre == pytest.approx(point, abs=0.4)


@pytest.mark.parametrize(
    ("boom", "roll", "more"),
    [
        (turn((1, 2, 0), 35), 0, {}),
        (turn((1, 2, 0), 35), 130, {}),
        (turn(X, -90), 25, {}),
        (turn((1, 2, 0), 35), 20, {"up": "z"}),
    ],
    ids=["slanted", "rolled", "straight down", "another up"],
)
@pytest.mark.parametrize("kind", LENSES)
def test_the_file_s_camera_projects_as_gltf_says(api, kind, boom, roll, more):
    file = filmed(kind, boom, roll)
    reply = api.render(shot(api, file) | more)
    assert_projected(reply.picture(), Pose(file), kind)
    camera = dict(pair.split("=") for pair in reply.headers["Facetd-Camera"].split("&"))
    again = api.render_by_query(shot(api, file) | more | camera | {"camera": {}})
    assert_projected(again.picture(), Pose(file), kind)


@pytest.mark.parametrize("kind", LENSES)
def test_the_file_s_camera_follows_the_clip_and_can_be_zoomed(api, kind):
    file = filmed(kind, turn((1, 2, 0), 35), 15)
    request = shot(api, file) | {"clip": 0}
    picture = api.picture(request, time=0.4, camera={"zoom": 1.3})
    assert_projected(picture, Pose(file, 0, 0.4), kind, zoom=1.3)
    frames = api.frames(request, sequence={"fps": 3})
    assert len(frames) == 3
    for index, frame in enumerate(frames):
        assert_projected(frame, Pose(file, 0, index / 3), kind)


@pytest.mark.parametrize("kind", LENSES)
def test_the_file_s_camera_turns_about_the_model_that_it_faces(api, kind):
    file = rigs.rigid(shapes.box((1, 1, 1)))
    lens = file.add("cameras", type=kind, **{kind: {"ymag": 2, "yfov": 0.5}})
    file.add("nodes", camera=lens, translation=[0, 0, 12])
    request = {"mesh": api.store(file.glb()), "camera": {"name": 0}, "width": 48}
    first, *later = api.frames(request, sequence={"frames": 4, "turns": 1})
    assert first[24, 24, 3] == 255
    for frame in later:
        assert pictures.margins(frame) == pytest.approx(pictures.margins(first), abs=1)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("eye", [1, 2, 3]),
        ("yaw", 30),
        ("pitch", 10),
        ("roll", 10),
        ("fov", 40),
        ("fit", "sphere"),
        ("projection", "orthographic"),
    ],
)
def test_the_file_s_camera_excludes_the_fields_that_it_replaces(api, field, value):
    reply = api.render(shot(api, filmed("perspective", turn(Y, 0))), camera={field: value})
    reply.refused(422, "conflicting_fields", mentions=["camera.name", f"camera.{field}"])


# Names and indices

FIELDS = {
    "part": "parts",
    "clip": "clips",
    "variant": "variants",
    "material.only": "materials",
    "camera.name": "cameras",
}
NAMES = ["north", "east", "south"]


def showroom(names):
    """Has a part, clip, variant, material and camera of each name. None stands for no name."""
    named = [{} if name is None else {"name": name} for name in names]
    file = Gltf(extensionsUsed=[VARIANTS], extensions={VARIANTS: {"variants": named}})
    for k, name in enumerate(named):
        lens = file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1}, **name)
        file.add("nodes", camera=lens, translation=[2 * k, 0, 6], **name)
        mappings = [{"material": (k + 1) % 3, "variants": [k]}]
        mesh = file.mesh(
            shapes.box((1, 1 + k, 1), (2 * k, 0, 0)),
            material=rigs.material(file, (*np.eye(3)[k].tolist(), 1), **name),
            extensions={VARIANTS: {"mappings": mappings}},
        )
        node = file.add("nodes", mesh=mesh, **name)
        file.track(node, "translation", [0, 1 + k / 2], [Y, 2 * Y], clip=f"clip {k}")
    for animation, name in zip(file.json["animations"], named):
        del animation["name"]
        animation |= name
    return file.glb()


def choosing(mesh, field, value):
    group, _, member = field.partition(".")
    request = {"mesh": mesh, "width": 32, group: {member: value} if member else value}
    if group == "material":
        request["material"]["color"] = "fff"
    return request


def listed(described, field):
    return [
        each["name"] if field in ("part", "clip") else each for each in described[FIELDS[field]]
    ]


def by_index(api, field):
    mesh = api.store(showroom(NAMES))
    return [api.render(choosing(mesh, field, index)).ok() for index in range(3)]


@pytest.mark.parametrize("field", FIELDS)
def test_a_name_and_its_index_choose_the_same(api, field):
    mesh, replies = api.store(showroom(NAMES)), by_index(api, field)
    for index, (name, reply) in enumerate(zip(NAMES, replies)):
        for value in (name, str(index)):
            assert api.render(choosing(mesh, field, value)).ok().body == reply.body
            assert api.render_by_query(choosing(mesh, field, value)).ok().body == reply.body
    replies.append(api.render(mesh=mesh, width=32).ok())
    assert len({reply.body for reply in replies}) == 4
    assert len({reply.headers["ETag"] for reply in replies}) == 4


@pytest.mark.parametrize("field", FIELDS)
def test_a_name_wins_over_an_index(api, field):
    mesh, replies = api.store(showroom(["1", "0", "7"])), by_index(api, field)
    for value, index in {"1": 0, "0": 1, "7": 2, "2": 2}.items():
        assert api.render_by_query(choosing(mesh, field, value)).ok().body == replies[index].body


@pytest.mark.parametrize("field", FIELDS)
def test_what_has_no_name_is_listed_by_its_index(api, field):
    assert listed(api.describe(showroom([None, "east", None])), field) == ["0", "east", "2"]


@pytest.mark.parametrize("field", FIELDS)
def test_an_unknown_name_is_refused_with_the_names_that_there_are(api, field):
    mesh, pointer = api.store(showroom(NAMES)), "/" + field.replace(".", "/")
    for value in ("west", "nort", "1x", 3, "-1", "4294967296"):
        api.render(choosing(mesh, field, value)).refused(422, pointer=pointer, mentions=NAMES)
    for value in (0.5, True, ["north"]):
        api.render(choosing(mesh, field, value)).refused(422, pointer=pointer)
    api.render(choosing("demo:cube", field, "west")).refused(422, pointer=pointer)


@pytest.mark.parametrize("field", FIELDS)
def test_odd_names_are_listed_and_chosen_as_they_are(api, field):
    names = ["Armature|mixamo.com|Layer0 (copy)", 'Würfel "骨" 🦊', "a&b=c, d/%s\\e+%20<i>"]
    described = api.describe(showroom(names))
    assert listed(described, field) == names
    for name, reply in zip(names, by_index(api, field)):
        assert api.render(choosing(described["name"], field, name)).ok().body == reply.body
        assert api.render_by_query(choosing(described["name"], field, name)).ok().body == reply.body
    api.render(choosing(described["name"], field, "west")).refused(422, mentions=names[2])


@pytest.mark.parametrize("field", FIELDS)
def test_a_long_or_unprintable_name_is_chosen_by_what_the_description_lists(api, field):
    described = api.describe(showroom(["line\r\nbreak\x1b", "é" * 3000, ""]))
    for name, reply in zip(listed(described, field), by_index(api, field), strict=True):
        assert api.render(choosing(described["name"], field, name)).ok().body == reply.body
    assert (
        api.render(choosing(described["name"], field, "west")).refused(422)["detail"].isprintable()
    )


# The description


def test_the_description_lists_what_can_be_chosen(api):
    described = api.describe(showroom(NAMES))
    assert described["parts"] == [{"name": name, "triangles": 12} for name in NAMES]
    assert described["clips"] == [{"name": n, "duration": d} for n, d in zip(NAMES, [1, 1.5, 2])]
    assert described["cameras"] == described["variants"] == described["materials"] == NAMES
    assert (described["plates"], described["unit"], described["warnings"]) == (0, 1, [])
    assert api.get(f"/v1/meshes/{described['name']}").json() == described


@pytest.mark.parametrize(("length", "listed"), [(0, 100_000), (128, 2**21 // 128)])
def test_a_vast_list_is_cut_short_and_its_rest_can_be_chosen(api, length, listed):
    file = rigs.rigid(shapes.box())
    variants = [{"name": "x" * length}] * (listed + 5) + [{"name": "last"}]
    file.json["extensions"] = {VARIANTS: {"variants": variants}}
    described = api.describe(file.glb())
    assert len(described["variants"]) == listed
    assert api.picture(mesh=described["name"], variant="last", width=16)[..., 3].any()


def test_an_stl_has_nothing_to_choose_and_no_unit(api):
    described = api.describe(formats.binary_stl(shapes.box((2, 3, 4), (500, 0, 0))))
    assert described["clips"] == described["cameras"] == described["variants"] == []
    assert (described["plates"], described["unit"], described["closed"]) == (0, None, True)
    assert (described["area"], described["volume"]) == pytest.approx((52, 24))


@pytest.mark.parametrize(
    ("unit", "metres"),
    [
        (None, 1e-3),
        ("micron", 1e-6),
        ("millimeter", 1e-3),
        ("centimeter", 1e-2),
        ("inch", 0.0254),
        ("foot", 0.3048),
        ("meter", 1),
    ],
)
def test_a_3mf_is_measured_in_its_own_unit(api, unit, metres):
    box, attributes = threemf.solid(1, shapes.box((2, 3, 4))), f'unit="{unit}"' if unit else ""
    described = api.describe(threemf.package(threemf.model(box, attributes=attributes)))
    measures = [described[member] for member in ("unit", "area", "volume", "plates")]
    assert measures == pytest.approx([metres, 52, 24, 0])


def test_area_and_volume_count_scaled_and_mirrored_instances(api):
    file = Gltf().show(shapes.box())
    file.add("nodes", mesh=0, translation=[9, 0, 0], rotation=turn((1, 2, 3), 50), scale=[-2, 3, 4])
    instances = file.instances(translation=[9 * Y, 19 * Y], scale=[(1, 1, -5), (2, 2, 2)])
    moving = file.add("nodes", mesh=0, extensions=instances)
    described = api.describe(file.track(moving, "scale", [0, 1], [(3, 3, 3), (4, 4, 4)]).glb())
    assert (described["triangles"], described["closed"]) == (48, True)
    assert described["area"] == pytest.approx(6 + 52 + 22 + 24, rel=1e-5)
    assert described["volume"] == pytest.approx(1 + 24 + 5 + 8, rel=1e-5)


def test_a_skin_is_measured_as_it_is_drawn_at_rest(api):
    file = rigs.bending()
    file.json["nodes"][1] |= {"rotation": turn(Z, 40), "scale": [2, 1, 1]}
    described, shape = api.describe(file.glb()), Pose(file).triangles
    assert described["area"] == pytest.approx(shapes.area(shape), rel=1e-5)
    assert described["volume"] == pytest.approx(shapes.volume(shape), rel=1e-5)


def test_a_cavity_is_taken_from_the_volume(api):
    hollow = np.concatenate([shapes.box((3, 3, 3)), shapes.box()[:, ::-1]])
    described = api.describe(formats.binary_stl(hollow))
    assert described["closed"] is True
    assert (described["area"], described["volume"]) == pytest.approx((60, 26))


def test_a_translucent_shell_in_two_materials_is_closed(api):
    file = Gltf()
    for half in np.split(shapes.box(), 2):
        file.mesh(half, material=rigs.material(file, (1, 1, 1, 0.5), alphaMode="BLEND"))
    file.json["meshes"][0]["primitives"] += file.json["meshes"].pop()["primitives"]
    file.add("nodes", mesh=0)
    described = api.describe(file.glb())
    assert (described["closed"], described["volume"]) == (True, pytest.approx(1))


def test_one_open_shell_leaves_no_volume(api):
    described = api.describe(formats.obj(np.concatenate([shapes.box(), shapes.box()[2:] + 3 * X])))
    assert (described["closed"], described["volume"]) == (False, None)
    assert described["area"] == pytest.approx(11)
