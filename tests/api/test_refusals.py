"""Bad render requests: each gets a problem reply that says what to change."""

import pytest
from support import formats, shapes
from support.client import merge, multipart

GOOD = {"mesh": "demo:cube", "width": 32}


def crystals(**params):
    return {"effect": "crystals", "params": params}


def voxelize(**params):
    return {"effect": "voxelize", "params": params}


def animate(field, keys):
    return {"sequence": {"frames": 3, "animate": {field: keys}}}


# For each code: the change to a good request, the pointer, and what the detail must mention.
CASES = {
    "unknown_field": [
        ({"widht": 64}, "/widht", "width"),
        ({"backround": "#fff"}, "/backround", "background"),
        ({"camera": {"yaww": 1}}, "/camera/yaww", "yaw"),
        ({"camera": {"projecton": "perspective"}}, "/camera/projecton", "projection"),
        ({"material": {"colour": "#fff"}}, "/material/colour", "color"),
        ({"sequence": {"frams": 2}}, "/sequence/frams", "frames"),
        (crystals(lenght=0.1), "/params/lenght", "length"),
        (crystals(speed=1), "/params/speed", "speed"),
        ({"params": {"length": 0.1}}, "/params/length", "length"),
        ({"a/b~c": 1}, "/a~1b~0c", ()),
    ],
    "out_of_range": [
        ({"width": 15}, "/width", "16"),
        ({"width": 4097}, "/width", "4096"),
        ({"height": -1}, "/height", "16"),
        ({"camera": {"fov": 0}}, "/camera/fov", "fov"),
        ({"camera": {"fov": 180}}, "/camera/fov", "fov"),
        ({"camera": {"zoom": 0}}, "/camera/zoom", "zoom"),
        ({"material": {"metallic": 1.5}}, "/material/metallic", "metallic"),
        ({"material": {"roughness": -0.1}}, "/material/roughness", "roughness"),
        ({"exposure": -1}, "/exposure", "exposure"),
        ({"glow": -1}, "/glow", "glow"),
        ({"time": 1e300}, "/time", "time"),
        ({"sequence": {"frames": 0}}, "/sequence/frames", "frames"),
        ({"sequence": {"fps": 0}}, "/sequence/fps", "fps"),
        ({"sequence": {"start": -1}}, "/sequence/start", "start"),
        ({"sequence": {"count": 0}}, "/sequence/count", "count"),
        (crystals(density=1.01), "/params/density", "density"),
        (crystals(corner_weight=0.33), "/params/corner_weight", "corner_weight"),
        (crystals(edge_weight=0.33), "/params/edge_weight", "edge_weight"),
        (voxelize(scale=10.5), "/params/scale", "10"),
        (voxelize(stretch=21), "/params/stretch", "20"),
        (voxelize(travel=1001), "/params/travel", "1000"),
        (voxelize(band=0), "/params/band", "band"),
        (voxelize(line_color=[101, 0, 0]), "/params/line_color", "100"),
    ],
    "bad_value": [
        ({"width": "wide"}, "/width", "width"),
        ({"width": 64.5}, "/width", "width"),
        ({"seed": 0.5}, "/seed", "seed"),
        ({"antialias": "maybe"}, "/antialias", "true"),
        ({"effect": "crystal"}, "/effect", "crystals"),
        ({"effect": "voxelise"}, "/effect", "voxelize"),
        ({"up": "w"}, "/up", "-z"),
        ({"format": "pgn"}, "/format", "png"),
        ({"lighting": "studoi"}, "/lighting", "studio"),
        ({"detail": "ful"}, "/detail", "full"),
        ({"background": "#12345"}, "/background", ("colour", "[r, g, b]")),
        ({"material": {"color": "#gggggg"}}, "/material/color", ("colour", "[r, g, b]")),
        ({"camera": {"fit": "spehre"}}, "/camera/fit", "sphere"),
        ({"camera": {"projection": "ortho"}}, "/camera/projection", "orthographic"),
        ({"camera": {"eye": [1, 2], "target": [0, 0, 0]}}, "/camera/eye", "eye"),
        ({"sequence": {"easing": "smoth"}}, "/sequence/easing", "smooth"),
        ({"effect": "rotate", "params": {"axis": "norml"}}, "/params/axis", "normal"),
    ],
    "conflicting_fields": [({"format": "stl", "sequence": {"frames": 2}}, None, "sequence")],
    # These are refused under whichever code fits best.
    None: [
        (voxelize(direction=[0, 0, 0]), "/params/direction", "direction"),
        ({"camera": {"eye": [1, 2, 3], "target": [1, 2, 3]}}, None, ("eye", "target")),
        ({"sequence": {"frames": 1001}}, "/sequence/frames", "--max-frames"),
        ({"width": 4096, "sequence": {"frames": 100}}, None, "--max-megapixels"),
        ({"sequence": {"frames": 4, "start": 4}}, "/sequence/start", "start"),
        ({"sequence": {"frames": 4, "start": 2, "count": 3}}, "/sequence/count", "count"),
        (animate("camera.yaww", [0, 1]), None, "yaw"),
        (animate("camera.zoom", [1, -1]), None, "zoom"),
        (animate("camera.yaw", []), None, "yaw"),
        (animate("camera.yaw", 5), None, "yaw"),
        (animate("camera.yaw", [0, "left"]), None, "yaw"),
        (animate("glow", [0, {"time": 1, "value": 1}]), "/sequence/animate/glow", "every key"),
        (animate("glow", [{"time": 1, "value": 1}, 0]), None, "every key"),
        (animate("glow", [{"time": 1}]), None, "a value"),
        (animate("glow", [{"value": 1}]), None, "a time"),
        (animate("glow", [{"time": -1, "value": 1}]), None, "time of a key of glow"),
        (animate("glow", [{"time": 0, "value": "1 + 1"}]), None, "a number"),
        (animate("glow", [{"time": 0, "value": 11}]), None, "from 0 to 10"),
        (animate("glow", [{"time": 0, "value": 1, "ease": "in"}]), None, "easing"),
        (animate("glow", [{"time": 0, "value": 1, "easing": "smoth"}]), None, "smooth"),
        (animate("glow", [{"time": t, "value": 1} for t in (0, 2, 1)]), None, "1 follows 2"),
        ({"region": {"radius": 1}}, "/region/center", "needs region.center"),
        (animate("region.center", [[0, 0, 0]]), "/region/radius", "needs region.radius"),
        ({"region": {"center": [0, 0, 0], "radius": -1}}, "/region/radius", "from 0"),
        ({"region": {"centre": [0, 0, 0]}}, "/region/centre", "region.center"),
        ({"sequence": {"showcase": "yes"}}, "/sequence/showcase", "auto, true, false"),
        (animate("lighting", ["studio", "unlit"]), None, "lighting"),
        (animate("width", [32, 64]), None, "width"),
        (animate("params.progress", [0, 1]), None, "progress"),
    ],
}
ROWS = [pytest.param(code, *row, id=str(row[0])) for code, rows in CASES.items() for row in rows]


@pytest.mark.parametrize(
    ("change", "meant"),
    [
        ({"widht": 64}, "width"),
        ({"yaw": 10}, "camera.yaw"),
        ({"colour": "red"}, "material.color"),
        ({"format": "pgn"}, "png"),
        ({"effect": "voxel"}, "voxelize"),
        ({"dpr": 2}, None),
        ({"camera": {"far": 2}}, None),
        ({"format": "bmp"}, None),
        ({"up": "w"}, None),
        ({"effect": "melt"}, None),
        (crystals(speed=1), None),
    ],
    ids=str,
)
def test_only_a_near_miss_gets_a_suggestion(api, change, meant):
    detail = api.render(merge(GOOD, change)).refused(422)["detail"]
    assert detail.endswith(f'; did you mean "{meant}"?') if meant else "mean" not in detail


@pytest.mark.parametrize(
    ("typed", "proper"),
    [
        ("format=jpg", "format=jpeg"),
        ("format=JPG", "format=jpeg"),
        ("format=WebP", "format=webp"),
        ("up=%2Bz", "up=z"),
        ("up=+X", "up=x"),
        ("up=-Z", "up=-z"),
        ("background=White", "background=fff"),
        ("background=rebeccapurple", "background=663399"),
        ("material.color=green", "material.color=008000"),
    ],
)
def test_other_spellings_are_the_same_request(api, typed, proper):
    a, b = (api.get(f"/v1/render?mesh=demo:torus&width=16&{q}").ok() for q in (typed, proper))
    assert (a.body, a.headers["ETag"]) == (b.body, b.headers["ETag"])


@pytest.mark.parametrize(("code", "change", "pointer", "mentions"), ROWS)
def test_bad_fields_by_json_and_by_query(api, code, change, pointer, mentions):
    request = merge(GOOD, change)
    api.render(request).refused(422, code, pointer, mentions)
    api.render_by_query(request).refused(422, code, pointer, mentions)


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"mesh": 5}, "/mesh"),
        ({"camera": 5}, "/camera"),
        ({"camera": {"yaw": [1]}}, "/camera/yaw"),
        ({"camera": {"yaw": True}}, "/camera/yaw"),
        ({"effect": "rotate", "params": [1]}, "/params"),
        ({"sequence": {"animate": [0, 1]}}, "/sequence/animate"),
    ],
    ids=str,
)
def test_wrong_json_types(api, change, pointer):
    api.render(GOOD | change).refused(422, "bad_value", pointer)


@pytest.mark.parametrize("text", ["nan", "inf", "1e999", "", "12abc", "1,2"])
def test_text_that_is_no_number(api, text):
    api.render_by_query(GOOD | {"camera": {"yaw": text}}).refused(422, pointer="/camera/yaw")


def test_the_mesh_is_required(api):
    for reply in (api.render(), api.get("/v1/render")):
        reply.refused(422, "missing_field", "/mesh", "mesh")


@pytest.mark.parametrize(("name", "mentions"), [("absent", "absent"), ("demo:knto", "demo:knot")])
def test_unknown_meshes(api, name, mentions):
    api.render(mesh=name).refused(404, "mesh_not_found", "/mesh", mentions)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (b"", 1),
        (b"mesh=demo:cube", 1),
        (b'{"mesh": "demo:cube"', 1),
        (b'{\n"mesh": "demo:cube",\n"width": 32,,\n}', 3),
        (b"{'mesh': 'demo:cube'}", 1),
        (b'{"mesh": "demo:cube"}\n{}', 2),
        (b'{"mesh": "\xff"}', 1),
        (b'{"mesh": "demo:cube", "width": 32, "width": 64}', 1),
        pytest.param(b"[" * 5000, 1, id="deep"),
    ],
)
def test_bad_json_gives_line_and_column(api, body, line):
    reply = api.send("POST", "/v1/render", body)
    reply.refused(400, "bad_json", mentions=(f"line {line}", "column"))
    api.render(GOOD).ok()


def test_json_that_is_no_object(api):
    reply = api.send("POST", "/v1/render", b"[1, 2]")
    assert reply.status in (400, 422)
    reply.refused(reply.status, mentions="object")


def test_bad_forms(api):
    model = {"mesh": ("a.stl", formats.binary_stl(shapes.box()))}
    body, headers = multipart({"width": "32"}, model)
    api.send("POST", "/v1/render", body[:-60], headers).refused(400, "bad_multipart")
    no_boundary = {"Content-Type": "multipart/form-data"}
    api.send("POST", "/v1/render", body, no_boundary).refused(400, mentions="boundary")
    bad_json = multipart({"request": "{"}, model)
    api.send("POST", "/v1/render", *bad_json).refused(400, "bad_json", mentions="line 1")
    misspelt = multipart({"widht": "32"}, model)
    api.send("POST", "/v1/render", *misspelt).refused(422, "unknown_field", "/widht", "width")
    misnamed = multipart(files={"file": model["mesh"]})
    api.send("POST", "/v1/render", *misnamed).refused(422, mentions="mesh")


@pytest.mark.parametrize(
    "text", ["%FF%FE", "a%0D%0AX-Extra:%201", "%25s%25n", pytest.param("%C3%A9" * 900, id="long")]
)
def test_odd_text_comes_back_as_valid_json(api, text):
    for query in (f"mesh={text}", f"mesh=demo:cube&{text}=1", f"mesh=demo:cube&effect={text}"):
        reply = api.get(f"/v1/render?{query}")
        assert reply.status in (400, 404, 422)
        reply.refused(reply.status)
        assert "X-Extra" not in reply.headers
