"""Dependencies in src/ point only downward, and each library stays in the folders that need it."""

import collections
import graphlib
import json
import re
import subprocess

import pytest
from support.daemon import BINARY, ROOT

SOURCE = ROOT / "src"
LAYERS = [
    "cli",
    "api",
    "service",
    "store",
    "render",
    "import",
    "scene",
    "effect",
    "param",
    "asset",
    "mesh",
    "image",
    "http",
    "base",
]
LIBRARIES = {
    r"EGL/|GLES\d*/|KHR/": {"render"},
    r"assimp/|draco/|expat|seccomp|stb_image|avif/|zstd": {"import"},
    r".*\.hxx": {"import"},  # Open CASCADE
    "meshoptimizer": {"import", "mesh"},
    r"libdeflate|cgif|libimagequant|wels/|webp/(encode|mux)": {"image"},
    r"(libpng\d*/)?png\.h|isa-l/igzip|webp/|turbojpeg": {"image", "import"},
    r"microhttpd": {"http"},
}


def includes():
    """Each include as (file, its layer, opening bracket, header). main.c belongs with cli."""
    for path in sorted(SOURCE.rglob("*")):
        if path.suffix in (".c", ".h", ".cc", ".cpp"):
            file = path.relative_to(SOURCE)
            layer = file.parts[0] if len(file.parts) > 1 else "cli"
            for found in re.findall(
                r'^\s*#\s*include\s*([<"])(.+?)[>"]', path.read_text(), re.MULTILINE
            ):
                yield str(file), layer, *found


def calls():
    """For each source file, those whose functions or data it uses, by the symbols of its object."""
    # The build's own list leaves out the objects that deleted sources have left behind.
    commands = json.loads((BINARY.parent / "compile_commands.json").read_text())
    sources = {c["output"]: c["file"] for c in commands if c["output"].startswith("src/libfacetd.")}
    command = ["nm", "--extern-only", "--portability", "--print-file-name", *sources]
    listing = subprocess.check_output(command, cwd=BINARY.parent, text=True)
    definers, used = {}, collections.defaultdict(set)
    for built, symbol, kind in re.findall(r"^(.+?): (\S+) (\S)", listing, re.MULTILINE):
        if kind == "U":
            used[sources[built]].add(symbol)
        elif kind not in "VvWwu":  # Every object that uses one of these has its own copy.
            definers[symbol] = sources[built]
    return {file: {definers[s] for s in symbols if s in definers} for file, symbols in used.items()}


def assert_no_circle(graph):
    assert any(graph.values())
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        raise AssertionError(" -> ".join(reversed(error.args[1]))) from None


def test_every_folder_is_a_layer():
    assert {layer for _, layer, _, _ in includes()} == set(LAYERS)


def test_includes_point_downward():
    upward = [
        (file, header)
        for file, layer, bracket, header in includes()
        if header.split("/")[0] in LAYERS[: LAYERS.index(layer)]
        or (bracket == '"' and ".." in header)
    ]
    assert upward == []


def test_no_files_call_each_other_in_a_circle():
    assert_no_circle(calls())


def test_no_headers_include_each_other_in_a_circle():
    graph = collections.defaultdict(set)
    for file, _, _, header in includes():
        graph[file].add(header)
    assert_no_circle(graph)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_is_included_only_in_its_own_folders(library):
    users = {
        file: layer
        for file, layer, bracket, header in includes()
        if bracket == "<" and re.match(library, header)
    }
    assert [file for file, layer in users.items() if layer not in LIBRARIES[library]] == []
