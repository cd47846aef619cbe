"""The service routes, the effect catalogue, and the three ways to spell a render request."""

import json
import subprocess

import pytest
from support import formats, pictures, shapes
from support.client import dotted, multipart

EFFECT_PARAMS = {
    "crystals": "length sharpness thickness skew corner_weight edge_weight density clustering "
    "variation progress color tip_color cell_size",
    "rotate": "speed phase sides axis cell_size",
    "voxelize": "progress direction band density scale stretch travel fluctuation emission_color "
    "emission_color2 transition_color line_color cell_size",
}
MODEL = formats.binary_stl(shapes.torus())
CUBE = {"mesh": "demo:cube", "width": 32}

REQUESTS = {
    "camera": {"camera": {"yaw": -45.5, "pitch": 10, "roll": 5, "zoom": 0.8, "fit": "model"}},
    "vectors": {"camera": {"eye": [3, -4, 2.5], "target": [0, 0, 0], "fov": 45}, "up": "-x"},
    "colours": {"background": "#123", "material": {"color": [0.5, 0.25, 0], "roughness": 0.3}},
    "hex_of_digits": {"background": "102030", "material": {"color": "1e3"}},
    "switches": {"antialias": False, "strict": True, "lighting": "unlit", "detail": "full"},
    "effect": {
        "effect": "voxelize",
        "params": {"cell_size": 0, "direction": [1, 0, 0], "line_color": "#0f0", "density": 0.5},
        "seed": 7,
        "time": 1.5,
        "glow": 0.5,
    },
    "sequence": {
        "format": "sheet",
        "sequence": {"frames": 3, "loop": True, "animate": {"camera.yaw": [0, 90]}},
    },
}


@pytest.fixture(scope="module")
def catalogue(api):
    return {effect["name"]: effect for effect in api.get("/v1/effects").ok().json()["effects"]}


def test_health(api):
    api.get("/healthz").ok()
    ready = api.get("/readyz").ok()
    assert ready.headers.get_content_type() == "application/json"
    assert ready.json()["version"] and ready.json()["renderer"]


@pytest.mark.parametrize("effect", EFFECT_PARAMS)
def test_the_catalogue_describes_each_parameter(catalogue, effect):
    assert catalogue[effect]["summary"]
    assert set(catalogue[effect]["params"]) >= set(EFFECT_PARAMS[effect].split())
    for name, schema in catalogue[effect]["params"].items():
        assert schema["description"], name
        if schema.get("type") in ("number", "integer"):
            assert schema["minimum"] <= schema["default"] <= schema["maximum"], name


@pytest.mark.parametrize("effect", EFFECT_PARAMS)
def test_the_listed_defaults_are_the_ones_used(api, catalogue, effect):
    request = {"mesh": api.store(MODEL), "effect": effect, "width": 64}
    defaults = {k: s["default"] for k, s in catalogue[effect]["params"].items() if "default" in s}
    pictures.assert_alike(api.picture(request, params=defaults), api.picture(request))


@pytest.mark.parametrize("effect", EFFECT_PARAMS)
def test_bounds_render_and_beyond_them_is_refused(api, catalogue, effect):
    request = CUBE | {"effect": effect}
    numbers = {k: s for k, s in catalogue[effect]["params"].items() if "minimum" in s}
    assert numbers
    for name, schema in numbers.items():
        for bound, step in ((schema["minimum"], -1), (schema["maximum"], 1)):
            api.picture(request, params={name: bound})
            api.triangles(request, params={name: bound})
            beyond = api.render(request, params={name: bound + step})
            beyond.refused(422, "out_of_range", f"/params/{name}")


@pytest.mark.parametrize(
    ("effect", "color"),
    [("crystals", "color"), ("crystals", "tip_color")]
    + [("voxelize", name) for name in EFFECT_PARAMS["voxelize"].split() if "color" in name],
)
def test_each_colour_of_an_effect_shows(api, effect, color):
    request = {"mesh": api.store(MODEL), "effect": effect, "width": 96}
    request["params"] = {"cell_size": 0, "density": 0.8}
    pictures.assert_differ(*(api.picture(request, params={color: c}) for c in ("#000", "#fff")))


@pytest.mark.parametrize("effect", ["none", *EFFECT_PARAMS])
@pytest.mark.parametrize("demo", ["knot", "torus", "sphere", "cube"])
def test_each_effect_draws_each_demo(api, demo, effect):
    assert api.picture(mesh=f"demo:{demo}", effect=effect, width=64)[..., 3].mean() > 3


@pytest.mark.parametrize("case", REQUESTS)
def test_json_query_and_form_agree(api, case):
    request = {"width": 48, "detail": "full"} | REQUESTS[case]
    stored = request | {"mesh": api.store(MODEL)}
    expected = api.render(stored).ok().body
    json_part = multipart({"request": json.dumps(request)}, {"mesh": ("a.stl", MODEL)})
    assert api.render_by_query(stored).ok().body == expected
    assert api.render_file(MODEL, request).ok().body == expected
    assert api.send("POST", "/v1/render", *json_part).ok().body == expected
    assert api.send("POST", "/v1/render", *multipart(dotted(stored))).ok().body == expected


@pytest.mark.parametrize("order", [1, -1], ids=["json_first", "json_last"])
def test_text_parts_override_the_json_part(api, order):
    written = json.dumps({"width": 20, "camera": {"yaw": 10, "pitch": 60}})
    fields = dict([("request", written), ("width", "48"), ("camera.yaw", "70")][::order])
    reply = api.send("POST", "/v1/render", *multipart(fields, {"mesh": ("a.stl", MODEL)}))
    assert reply.ok().body == api.render_file(MODEL, width=48, camera={"yaw": 70, "pitch": 60}).body


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_a_body_is_json_whatever_its_content_type(api, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    assert api.send("POST", "/v1/render", json.dumps(CUBE), headers).body == api.render(CUBE).body


def test_a_chunked_body_is_read(api):
    chunks = iter([b'{"mesh": "demo:cube",', b' "width": 32}'])
    assert api.send("POST", "/v1/render", chunks).ok().body == api.render(CUBE).body


def test_head_has_the_headers_of_get_and_leaves_the_connection_usable(api):
    with api.connect() as connection:
        replies = []
        for method in ("HEAD", "GET"):
            connection.request(method, "/v1/render?mesh=demo:cube&width=32")
            response = connection.getresponse()
            replies.append((response.status, response.headers["Content-Type"], response.read()))
    assert replies == [(200, "image/png", b""), (200, "image/png", api.render(CUBE).body)]


def test_a_still_is_a_valid_png_with_its_headers(api, tmp_path):
    reply = api.render_by_query(CUBE).ok()
    assert reply.headers["Content-Type"] == "image/png"
    assert reply.headers["Cache-Control"] == "no-cache"
    assert "dur=" in reply.headers["Server-Timing"]
    assert "Facetd-Warning" not in reply.headers
    (tmp_path / "still.png").write_bytes(reply.body)
    subprocess.run(["pngcheck", "-q", tmp_path / "still.png"], check=True)


@pytest.mark.parametrize("path", ["/v1", "/v1/renders", "/v2/render", "/healthz/more"])
def test_unknown_routes(api, path):
    api.get(path).refused(404, "route_not_found")


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("PUT", "/v1/render", "POST"),
        ("DELETE", "/v1/render", "GET"),
        ("POST", "/v1/effects", "GET"),
        ("DELETE", "/v1/meshes", "POST"),
        ("POST", "/v1/meshes/part", "PUT"),
        ("POST", "/healthz", "GET"),
    ],
)
def test_wrong_methods(api, method, path, allowed):
    reply = api.send(method, path)
    reply.refused(405, "method_not_allowed")
    assert allowed in reply.headers["Allow"] and method not in reply.headers["Allow"]
