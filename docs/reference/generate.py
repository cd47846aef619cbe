"""Writes the pages of this folder from what the program says of itself; see ./dev docs."""

import json
import tempfile
from pathlib import Path

from support import daemon

NOTICE = "<!-- Written by ./dev docs. Change the program's tables, not this page. -->"

FIELDS = """# Request fields

JSON nests a dotted name, so `camera.yaw=45` is `{"camera": {"yaw": 45}}`. In a query, a form or on
the command line, three numbers are `1,0,0`. A field with keys can be [animated](../sequences.md).
[The API](../api.md) explains the camera, colours and formats, and each effect has its own
[`params`](effects.md)."""

EFFECTS = """# Effect parameters

Choose one with `effect=NAME`, and set its parameters with `params.NAME`. Lengths and directions are
in [effect space](../effects.md#effect-space). A parameter with keys can be
[animated](../sequences.md). The [gallery](../effects.md#gallery) has pictures."""

SETTINGS = """# Settings

Each is a flag of `facetd serve`, a variable and a key of the JSON file that `--config` names, in
that order of priority: `--max-frames`, `FACETD_MAX_FRAMES` and `"max-frames"`. In a name, `mb` is
MiB and `kb` is KiB. `facetd settings` prints this table as JSON."""


def spell(value):
    """As in a query."""
    if isinstance(value, list):
        return ",".join(map(spell, value))
    return value if isinstance(value, str) else json.dumps(value)


def span(schema):
    low, high = (
        f"{schema[end]:.9g}".replace("e+0", "e").replace("e+", "e")
        for end in ("minimum", "maximum")
    )
    return f"{low} to {high}"


def values(schema):
    if "enum" in schema:
        return ", ".join(f"`{spell(choice)}`" for choice in schema["enum"])
    match schema.get("format", schema["type"]):
        case "number" | "integer" as kind:
            return f"{kind}, {span(schema)}"
        case "array":
            return f"three numbers, {span(schema['items'])}"
        case "direction":
            return f"direction: three numbers, {span(schema['items'])}"
        case "choices":
            return f"any of {values(schema['items'])}"
        case "color":
            return f"colour; linear up to {schema['items']['maximum']}"
        case kind:
            return {
                "boolean": "`true`, `false`",
                "mesh": "a mesh's name",
                "name": "a name or an index",
                "string": "text",
                "object": "JSON",
            }.get(kind, kind)


def table(heading, schemas, tracks=None):
    """`tracks` holds the names that can be animated; without it, that column is left out."""
    columns = [heading, "values", "default", *(["keys"] * (tracks is not None)), "meaning"]
    rows = [columns, ["---"] * len(columns)]
    for name, schema in schemas.items():
        default = f"`{spell(schema['default'])}`" if "default" in schema else ""
        keys = [] if tracks is None else ["yes" * (name in tracks)]
        meaning = schema["description"].replace("|", "\\|").replace("*", "\\*")
        rows.append([f"`{name}`", values(schema), default, *keys, meaning])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def tracks_of(request):
    return request["properties"]["sequence"]["properties"]["animate"]["properties"]


def fields_page(schemas):
    request = schemas["RenderRequest"]
    loose, groups = {}, []
    for name, schema in request["properties"].items():
        if "properties" in schema:
            members = {f"{name}.{key}": value for key, value in schema["properties"].items()}
            groups += [f"## {name}", table("field", members, tracks_of(request))]
        elif name != "params":
            loose[name] = schema
    return [FIELDS, table("field", loose, tracks_of(request)), *groups]


def effects_page(schemas):
    parts = [EFFECTS]
    for rule in schemas["RenderRequest"]["allOf"]:
        if effect := rule["if"].get("properties", {}).get("effect"):
            params = schemas[f"Params.{effect['const']}"]
            tracks = {
                name.removeprefix("params.") for name in tracks_of(rule["then"]) if "." in name
            }
            parts += [f"## {effect['const']}", params["description"]]
            if params["properties"]:
                parts.append(table("parameter", params["properties"], tracks))
    return parts


def pages(api, folder):
    """The text of each page, by its file name. `api` is a client of a daemon."""
    schemas = api.get("/openapi.json").ok().json()["components"]["schemas"]
    settings = json.loads(daemon.run(folder, "settings").stdout)
    parts = {
        "fields.md": fields_page(schemas),
        "effects.md": effects_page(schemas),
        "settings.md": [SETTINGS, table("flag", {f"--{k}": v for k, v in settings.items()})],
    }
    return {name: "\n\n".join([NOTICE, *texts]) + "\n" for name, texts in parts.items()}


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        daemon.Daemon(Path(folder), "--workers", "1") as running,
    ):
        for name, text in pages(running.client, Path(folder)).items():
            Path(__file__).with_name(name).write_text(text)


if __name__ == "__main__":
    main()
