"""/openapi.json against the daemon. `./dev lint` checks it against the OpenAPI specification."""

import copy
import json
import random
import re

import pytest
from jsonschema import Draft202012Validator
from support import daemon, formats, shapes
from support.client import dotted, multipart

SMALL = {"mesh": "demo:cube", "width": 16}

# The daemon's refusals that no schema can state, since they compare fields or depend on its state.
BEYOND_SCHEMA = [
    "no preset",
    "sequence.start must be below sequence.frames",
    "the frames from sequence.start on",
    "camera.target needs camera.eye",
    "a region needs",
    "takes the place of camera.",
    "cell_size must be 0, or at least",
    "camera.eye and camera.target must differ",
    "blocks of 16 by 16 pixels",
    "must have rising times",
    'linear [r, g, b], not "auto"',  # The pattern of a colour takes any word for a name.
    "(--max-frames)",
    "(--max-megapixels)",
]

ODD_VALUES = [None, True, 0, 1, -1, 0.5, 1e16, "", "x", "1", "#abc", "#abcd", "auto", "demo:"]
ODD_VALUES += [[], [1], [0, 0, 0], [1, 0, 0], [0, 0, -1e16], [1, 1, 1, 1], ["1", 0, 0], {}]


@pytest.fixture(scope="module")
def document(api):
    return api.get("/openapi.json").ok().json()


def resolve(document, node):
    if "$ref" not in node:
        return node
    for step in node["$ref"].split("/")[1:]:
        document = document[step]
    return document


def validator(document, schema):
    return Draft202012Validator(schema | {"components": document["components"]})


def json_body(document):
    return document["paths"]["/v1/render"]["post"]["requestBody"]["content"]["application/json"]


def operations(document):
    return {(m.upper(), p): op for p, item in document["paths"].items() for m, op in item.items()}


def assert_described(document, method, path, reply):
    response = resolve(document, operations(document)[method, path]["responses"][str(reply.status)])
    for name, header in response.get("headers", {}).items():
        assert name in reply.headers or not resolve(document, header).get("required")
    assert bool(reply.body) == ("content" in response)
    media_type = reply.headers.get_content_type()
    if reply.body and (schema := response["content"][media_type].get("schema")):
        validator(document, schema).validate(reply.json())


def test_the_routes_are_the_daemon_s(api, document):
    table = (daemon.ROOT / "src/api/api.c").read_text()
    assert set(operations(document)) == set(re.findall(r'\{"([A-Z]+)", "(/.*?)"', table))
    for (method, path), operation in operations(document).items():
        assert operation["summary"] and operation["operationId"]
        allowed = api.send("PATCH", path.replace("{name}", "x")).ok(405).headers["Allow"]
        assert method in allowed.split(", ")


def test_every_error_code_is_described(document):
    listed = re.findall(r'X\(\w+, "(\w+)", (\d+)\)', (daemon.ROOT / "src/base/error.h").read_text())
    assert len(listed) > 20
    for code, status in listed:
        if code != "client_left":  # Logged, never sent.
            content = document["components"]["responses"][status]["content"]
            assert (
                code in content["application/problem+json"]["schema"]["properties"]["code"]["enum"]
            )


def test_security_is_what_a_daemon_with_a_token_demands(start_daemon):
    stranger = start_daemon("--token", "a-token-for-the-tests").client
    owner = stranger.with_headers({"Authorization": "Bearer a-token-for-the-tests"})
    document = owner.get("/openapi.json").ok().json()
    for (method, path), operation in operations(document).items():
        reply = stranger.send(method, path.replace("{name}", "x"))
        assert {} not in operation["security"]
        assert (reply.status == 401) == ({"token": []} in operation["security"])
        assert_described(document, method, path, reply)


def test_the_examples_fit_and_render(api, document):
    body = json_body(document)
    assert body["examples"]
    for example in body["examples"].values():
        validator(document, body["schema"]).validate(example["value"])
        assert_described(document, "POST", "/v1/render", api.render(example["value"]).ok())


def test_real_replies_fit(start_daemon, tmp_path):
    (tmp_path / "broken.stl").write_text("no model")
    api = start_daemon("--mesh-dir", str(tmp_path), "--max-json-kb", "1").client
    document = api.get("/openapi.json").json()
    model, one = formats.binary_stl(shapes.box()), "/v1/meshes/{name}"
    query = "?mesh=demo:cube&width=16"
    known = {"If-None-Match": api.get(f"/v1/render{query}").headers["ETag"]}
    kinds = document["components"]["schemas"]["RenderRequest"]["properties"]["format"]["enum"]
    for status, method, path, *rest in [
        (201, "PUT", one, model),
        (200, "PUT", one, *multipart(files={"mesh": ("box.stl", model)})),
        (422, "PUT", one, b"no model"),
        (201, "POST", "/v1/meshes", model),
        (200, "GET", one),
        (404, "GET", "/v1/render?mesh=nothing"),
        (422, "GET", "/v1/render?mesh=broken.stl"),
        (200, "GET", "/v1/meshes"),
        (200, "GET", "/v1/meshes?limit=1"),
        (204, "DELETE", one),
        (404, "DELETE", one),
        *[(200, "GET", f"/v1/render{query}&format={kind}") for kind in kinds],
        (304, "GET", f"/v1/render{query}", None, known),
        (403, "GET", f"/v1/render{query}", None, {"Origin": "https://elsewhere.example"}),
        (200, "POST", "/v1/render", *multipart({"request": "{}"}, {"mesh": ("box.stl", model)})),
        (400, "POST", "/v1/render", "{"),
        (413, "POST", "/v1/render", " " * 2000),
        *[(200, "GET", p) for p in ("/v1/effects", "/healthz", "/readyz", "/metrics")],
    ]:
        reply = api.send(method, path.replace("{name}", "box"), *rest).ok(status)
        assert_described(document, method, path.partition("?")[0], reply)


def test_an_operator_s_effect_has_its_schema(start_daemon, tmp_path):
    guide = (daemon.ROOT / "docs/writing-an-effect.md").read_text()
    (tmp_path / "spikes.glsl").write_text(re.search(r"```glsl\n(.*?)```", guide, re.DOTALL)[1])
    document = start_daemon("--effects-dir", str(tmp_path)).client.get("/openapi.json").json()
    fits = validator(document, json_body(document)["schema"]).is_valid
    assert fits(SMALL | {"effect": "spikes", "params": {"height": 1}})
    assert not fits(SMALL | {"effect": "spikes", "params": {"height": 2}})
    assert not fits(SMALL | {"params": {"height": 1}})


def invent(rng, schema):
    """A value within a schema, often at its edge."""
    if "anyOf" in schema and schema.get("format") == "name":
        return invent(rng, rng.choice(schema["anyOf"]))
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if "anyOf" in schema:
        keys = [invent(rng, schema["anyOf"][0]["items"]) for _ in range(3)]
        timed = [{"time": i, "value": key, "easing": "in"} for i, key in enumerate(keys)]
        return rng.choice([keys, timed])
    match schema.get("format", schema["type"]):
        case "object":
            members = list(schema["properties"].items())
            chosen = rng.sample(members, min(len(members), rng.randint(0, 5)))
            return {name: invent(rng, member) for name, member in chosen}
        case "number" | "integer" as kind:
            low, high = schema["minimum"], schema["maximum"]
            inside = rng.uniform(low, high) if kind == "number" else rng.randint(low, high)
            return rng.choice([low, high, inside])
        case "color" if rng.random() < 0.5:
            return rng.choice(["transparent", "#0aF", "102030", "#10203040"])
        case "array" | "direction" | "color":
            return [invent(rng, schema["items"]) for _ in range(3)]
        case "choices":
            names = [invent(rng, schema["items"]) for _ in range(rng.randint(1, 3))]
            return rng.choice([names, ",".join(names)])
        case "boolean":
            return rng.random() < 0.5
    return "demo:cube"


def invent_request(rng, document):
    schemas = document["components"]["schemas"]
    schema = copy.deepcopy(schemas["RenderRequest"]["properties"])
    rule = rng.choice([r for r in schemas["RenderRequest"]["allOf"] if "effect" in str(r["if"])])
    own = rule["then"]["properties"]
    schema["params"] = resolve(document, own["params"])
    tracks = own["sequence"]["properties"]["animate"]["properties"]
    animate = schema["sequence"]["properties"]["animate"]
    animate["properties"] |= {name: keys for name, keys in tracks.items() if keys is not True}

    request = invent(rng, {"type": "object", "properties": schema})
    request |= {name: invent(rng, schema[name]) for name in rng.sample(["params", "sequence"], 1)}
    # No such mesh: the daemon checks every field first, so a 404 is a yes that costs no render.
    return request | {"mesh": "absent", "effect": rule["if"]["properties"]["effect"]["const"]}


def places(node):
    """Every (container, key) within a request."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], (dict, list)):
            yield from places(node[key])


def mutate(rng, request, document):
    parent, key = rng.choice(list(places(request)))
    value, way = parent[key], rng.randrange(5)
    if way == 0:
        del parent[key]
    elif way == 1 and isinstance(parent, dict):
        parent[rng.choice([key + "s", "width", "progress", "camera.yaw"])] = parent.pop(key)
    elif way == 2:
        fields = document["components"]["schemas"]["RenderRequest"]["properties"]
        name = rng.choice(["effect", "format"])
        request[name] = invent(rng, fields[name])
    elif way == 3 and type(value) in (int, float):
        parent[key] += rng.choice([-1, -0.001, 0.001, 1])
    else:
        parent[key] = copy.deepcopy(rng.choice(ODD_VALUES))


def daemon_accepts(reply):
    """None when a rule beyond JSON Schema decided."""
    if "Facetd-Error" in reply.headers:
        return True
    problem = reply.json()
    if any(rule in problem["detail"] for rule in BEYOND_SCHEMA):
        return None
    assert reply.status in (404, 422)
    return reply.status == 404


def test_a_json_schema_validator_agrees_with_the_daemon(api, document):
    rng, verdicts = random.Random(1), []
    fits = validator(document, json_body(document)["schema"]).is_valid
    for _ in range(250):
        request = invent_request(rng, document)
        for _ in range(3):
            reply = api.render(request)
            verdicts.append(daemon_accepts(reply))
            assert verdicts[-1] in (None, fits(request)), (json.dumps(request), reply)
            mutate(rng, request, document)
    assert min(verdicts.count(True), verdicts.count(False)) > len(verdicts) / 4


def test_the_schema_knows_that_an_mp4_has_an_even_size(document):
    fits = validator(document, json_body(document)["schema"]).is_valid
    for odd in ({"width": 17}, {"height": 17}):
        assert fits(SMALL | odd) and not fits(SMALL | odd | {"format": "mp4"})
    assert fits(SMALL | {"format": "mp4", "height": 18})


def test_the_query_parameters_are_the_fields(api, document):
    rng = random.Random(2)
    listed = {p["name"]: p for p in document["paths"]["/v1/render"]["get"]["parameters"]}
    for _ in range(100):
        request = invent_request(rng, document)
        if request.get("sequence") != {}:  # A query has no way to say that.
            assert set(dotted(request)) <= set(listed)
            assert api.render_by_query(request).status == api.render(request).status
    assert listed["camera.eye"]["explode"] is False
    assert "application/json" in listed["sequence.animate"]["content"]
