"""ZIP uploads, and how a model's paths find its side files."""

import stat
import struct
import zipfile

import pytest
from support import textured
from support.textured import QUARTERS, assert_shows, encode, mtl, pack, quarters, render, square

IMAGE = encode(quarters())
DECOY = encode(quarters(colors=QUARTERS[::-1]))
FILES = {"square.obj": square(), "square.mtl": mtl("map_Kd a.png"), "a.png": IMAGE}


def patch_headers(archive, offset, value):
    """Overwrites a field of the first entry: at `offset` in its header, and in the directory."""
    data = bytearray(archive)
    for start in (offset, data.index(b"PK\1\2") + offset + 2):
        data[start : start + len(value)] = value
    return bytes(data)


@pytest.mark.parametrize(
    ("written", "stored", "decoy"),
    [
        ("a.png", "kit/model/a.png", "a.png"),
        ("..\\Maps\\A.PNG", "kit/maps/a.png", "kit/model/a.png"),
        ("./maps/a.png", "kit\\model\\maps\\a.png", "maps/a.png"),
        ("C:\\Users\\me\\maps\\a.png", "kit/maps/a.png", "kit/old/a.png"),
        ("file:///home/me/a%20b.png", "kit/a b.png", "kit/a.png"),
        ("A.png", "kit/model/A.png", "kit/model/a.png"),
        ("木目.png", "kit/木目.png", "kit/石.png"),
        ("caf\u00e9.png", "kit/cafe\u0301.png", "kit/cafe.png"),
        ("cafe\u0301.png", "kit/caf\u00e9.png", "kit/cafe.png"),
        ("a.tga", "kit/a.jpeg", "kit/b.tga"),
    ],
)
def test_a_path_finds_its_file(api, written, stored, decoy):
    model = {"kit/model/square.obj": square(), "kit/model/square.mtl": mtl(f"map_Kd {written}")}
    assert_shows(render(api, pack({decoy: DECOY, stored: IMAGE} | model)))


def test_a_name_in_a_windows_code_page(api):
    library = b"newmtl paint\nmap_Kd " + "grün.png".encode("cp1252")
    files = {"square.obj": square(), "square.mtl": library, "gr#n.png": IMAGE}
    assert_shows(render(api, pack(files).replace(b"gr#n.png", "grün.png".encode("cp437"))))


@pytest.mark.parametrize(
    "extra",
    [
        {"__MACOSX/._square.obj": b"\0\5\x16\7", "._square.obj": b"\0", ".old/b.obj": square()},
        {"empty/": b"", "empty.stl": b"", "README.txt": b"A square."},
        {"print/square.stl": b"solid\nendsolid\n"},
    ],
    ids=["hidden", "clutter", "another-format"],
)
def test_what_is_not_the_model_is_passed_over(api, extra):
    assert_shows(render(api, pack(extra | FILES)))


def test_a_model_without_an_extension_is_found_by_content(api):
    assert_shows(render(api, pack({name.removesuffix(".obj"): FILES[name] for name in FILES})))


def test_an_archive_as_a_side_file(api):
    assert_shows(render(api, square(), {"rest.zip": pack(FILES)}))


def test_one_archive_inside_another_is_opened_but_not_two(api):
    inner = pack({name: FILES[name] for name in ("square.obj", "square.mtl")})
    outer = pack({"source/inner.zip": inner, "textures/a.png": IMAGE})
    assert_shows(render(api, outer))
    render(api, pack({"outer.zip": outer})).refused(422, mentions=["no model", "inner.zip"])


@pytest.mark.parametrize(
    ("archive", "mentions"),
    [
        pytest.param(pack({"a.obj": b"?", "b.obj": b"?"}), "a.obj", id="all-unreadable"),
        pytest.param(pack({"a.png": IMAGE}), ["no model", "a.png"], id="none"),
        pytest.param(pack({}), "no model", id="empty"),
        pytest.param(pack(FILES)[:-60], "cut short", id="cut"),
        pytest.param(patch_headers(pack(FILES), 6, b"\1"), "encrypted", id="encrypted"),
        pytest.param(patch_headers(pack(FILES), 14, b"crc!"), "square.obj", id="checksum"),
        pytest.param(patch_headers(pack(FILES), 22, b"\5\0\0\0"), "square.obj", id="understated"),
    ],
)
def test_a_refusal_names_the_cause(api, archive, mentions):
    render(api, archive).refused(422, "model_unreadable", mentions=mentions)


def test_the_declared_size_is_refused(api):
    archive = patch_headers(pack(FILES), 22, struct.pack("<I", 3 << 30))
    render(api, archive).refused(422, "limit_exceeded", mentions="--max-unpacked-mb")


def test_archives_share_the_limit(start_daemon):
    api = start_daemon("--max-unpacked-mb", "1").client
    padding = {"padding.bin": bytes(600_000)}
    assert_shows(render(api, pack(FILES | padding)))
    reply = render(api, pack(FILES | padding), {"more.zip": pack(padding)})
    reply.refused(422, "limit_exceeded", mentions="--max-unpacked-mb")


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_model_cannot_read_outside_its_upload(start_daemon, tmp_path, way):
    outside = tmp_path / "outside.png"
    outside.write_bytes(IMAGE)
    link = zipfile.ZipInfo("link.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    path = {"relative": f"../{tmp_path.name}/outside.png", "absolute": outside, "link": "link.png"}
    files = {"square.obj": square(), "square.mtl": mtl(f"map_Kd {path[way]}"), link: bytes(outside)}
    # The daemon's working folder is a sibling of tmp_path.
    api = start_daemon().client
    textured.assert_plain(api, render(api, pack(files)), "not in the upload")
