"""Fails when a model's description changes and IMPORTER_VERSION does not.

Stored meshes are described again only when that number changes. After raising it, rewrite
descriptions.jsonl with UPDATE_GOLDEN=1.
"""

import importlib
import json
import os
import re
from pathlib import Path

from support import stored
from support.daemon import ROOT

REFERENCE = Path(__file__).with_name("descriptions.jsonl")
HEADER = "src/store/description.h"


def models(folder):
    """The fuzzers' seeds, which try the features of each reader, and the released store."""
    for target in ("stl", "obj", "ply", "off", "gltf", "zip"):
        seeds = importlib.import_module(f"seeds.{target}")
        for number, seed in enumerate(seeds.seeds()):
            model, *side = seed.split(importlib.import_module("seeds").SEPARATOR)
            sides = {f"side.{kind}": data for data in side for kind in ("bin", "mtl", "png")}
            yield f"{target}-{number}", {"model": model} | sides
    for path in sorted((stored.unpack_released(folder) / "names").iterdir()):
        record = json.loads(path.read_text())
        yield record["name"], stored.read(folder, record["hash"])


def outcome(reply):
    """Numbers are rounded, because their last digits may depend on the processor."""
    found = json.loads(reply.body, parse_float=lambda text: round(float(text), 3))
    found.pop("hash", None)
    return stored.of_model(found) if reply.status < 300 else {"refused": found["code"]}


def test_descriptions_change_only_with_the_importer_version(api, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests/fuzz")
    version = int(re.search(r"IMPORTER_VERSION = (\d+)", (ROOT / HEADER).read_text())[1])
    now = {name: outcome(stored.upload(api, "golden", files)) for name, files in models(tmp_path)}
    before = dict(map(json.loads, REFERENCE.read_text().splitlines()))
    if before.pop("version") == version:
        changed = {k: (before[k], now[k]) for k in before.keys() & now if before[k] != now[k]}
        assert not changed, f"raise IMPORTER_VERSION in {HEADER}"
    elif not os.environ.get("UPDATE_GOLDEN"):
        raise AssertionError(f"IMPORTER_VERSION has changed; rewrite {REFERENCE.name}")
    if os.environ.get("UPDATE_GOLDEN"):
        rows = [("version", version), *now.items()]
        REFERENCE.write_text("".join(json.dumps(row) + "\n" for row in rows))
