"""Includes in src/ point only downward, and each library stays in the folders that need it."""

import re

import pytest
from support.daemon import ROOT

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
    "mesh",
    "image",
    "http",
    "base",
]
LIBRARIES = {
    r"EGL/|GLES\d*/|KHR/": {"render"},
    r"assimp/|draco/|expat|seccomp|stb_image": {"import"},
    "meshoptimizer": {"import", "mesh"},
    r"libdeflate|cgif|libimagequant|wels/|webp/(encode|mux)": {"image"},
    r"(libpng\d*/)?png\.h|isa-l|webp/|turbojpeg": {"image", "import"},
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


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_is_included_only_in_its_own_folders(library):
    users = {
        file: layer
        for file, layer, bracket, header in includes()
        if bracket == "<" and re.match(library, header)
    }
    assert [file for file, layer in users.items() if layer not in LIBRARIES[library]] == []
