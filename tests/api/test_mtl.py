"""The materials of OBJ files."""

import numpy as np
import pytest
from support import pictures, textured
from support.textured import CORNERS, FACE, QUARTERS, assert_shows, encode, mtl, quarters, square

IMAGE = encode(quarters())
RED = mtl("Kd 1 0 0")


def render(api, *lines, header=b"", images=None, **changes):
    sides = {"square.mtl": header + mtl(*lines), "a b.png": IMAGE} | (images or {})
    return textured.render(api, square(), sides, **changes)


def lit(api, *lines, **options):
    return render(api, *lines, lighting="studio", **options).picture()


def flat(*color):
    return encode(quarters(4, [[color]]))


def test_colors_are_srgb_but_blenders_are_linear(api):
    assert_shows(render(api, "Kd 0.2 0.4 0.8"), [51, 102, 204])
    assert_shows(render(api, "Kd 51 102 204"), [51, 102, 204])
    encoded = 255 * (1.055 * np.array([0.2, 0.4, 0.8]) ** (1 / 2.4) - 0.055)
    assert_shows(render(api, "Kd 0.2 0.4 0.8", header=b"# Blender 4.1 MTL File\n"), encoded)


@pytest.mark.parametrize("color", ["", "Kd 0 0 0", "Kd 0.588 0.588 0.588", "Kd 0.8"])
def test_a_grey_does_not_darken_a_texture(api, color):
    assert_shows(render(api, color, "map_Kd a b.png"))


def test_a_hue_tints_a_texture(api):
    assert_shows(render(api, "Kd 1 0 0", "map_Kd a b.png"), QUARTERS * [1, 0, 0])


@pytest.mark.parametrize("color", ["Kd 0 0 0", "Kd 1 1 1"])
def test_a_missing_texture_looks_like_no_material(api, color):
    textured.assert_plain(api, render(api, color, "map_Kd gone.png"), "gone.png")


@pytest.mark.parametrize(
    ("statement", "colors"),
    [
        ('map_Kd "a b.png"', QUARTERS),
        ("MAP_KD -blendu on -mm 0 1 -s 1 1 1\ta b.png -bm 1  ", QUARTERS),
        ("map_Kd -o 0.5 0 a b.png", QUARTERS[:, ::-1]),
        ("map_Kd -s 1 0.5 1 a b.png", QUARTERS[[1, 1]]),
        ("map_Kd -clamp on -o 1 a b.png", QUARTERS[:, [1, 1]]),
        ("Kd 0 0 0\nKe 0 0.6 0", [0, 153, 0]),
    ],
)
def test_maps_and_emission(api, statement, colors):
    assert_shows(render(api, statement, glow=0), colors)


def test_an_emission_map_shines_beside_a_black_ke(api):
    images = {"dim.png": encode(quarters(colors=QUARTERS // 2))}
    reply = render(api, "Kd 0 0 0", "Ke 0 0 0", "map_Ke dim.png", images=images, glow=0)
    assert_shows(reply, QUARTERS // 2)


@pytest.mark.parametrize(
    ("lines", "alpha"),
    [("d 0.25", 64), ("Tr 0.25", 191), ("d 1\nTr 0.5", 255), ("Tr 1", 255), ("d 0", 255)],
)
def test_opacity(api, lines, alpha):
    assert np.abs(textured.shown(render(api, "Kd 1 0 0", lines))[..., 3] - alpha).max() <= 2


def test_an_opacity_map_cuts_holes(api):
    mask = np.array([[255, 0], [0, 255]])
    images = {"mask.png": encode(quarters(32, mask))}
    shown = textured.shown(render(api, "map_Kd a b.png", "map_d mask.png", images=images))
    assert (shown[..., 3] == mask).all()
    assert np.abs(shown[0, 0, :3] - QUARTERS[0, 0]).max() <= 3


def test_shininess_and_maps_give_the_stated_roughness_and_metal(api):
    stated = lit(api, "Kd 1 0.8 0.2", "Pm 1", "Pr 0.4")
    pictures.assert_differ(stated, lit(api, "Kd 1 0.8 0.2", "Pm 0", "Pr 0.4"))
    pictures.assert_differ(stated, lit(api, "Kd 1 0.8 0.2", "Pm 1", "Pr 1"))
    pictures.assert_alike(stated, lit(api, "Kd 1 0.8 0.2", "Pm 1", f"Ns {2 / 0.4**4 - 2}"))
    images = {"m.png": flat(255, 255, 255), "r.png": flat(102, 102, 102)}
    mapped = lit(api, "Kd 1 0.8 0.2", "map_Pm m.png", "map_Pr r.png", images=images)
    pictures.assert_alike(stated, mapped)


def test_bump_counts_only_when_it_holds_normals(api):
    images = {"normals.png": flat(128, 40, 220), "heights.png": flat(200, 200, 200)}
    plain, tilted = (lit(api, "Kd 0.6", line, images=images) for line in ("", "norm normals.png"))
    pictures.assert_differ(plain, tilted)
    pictures.assert_alike(tilted, lit(api, "Kd 0.6", "map_Bump -bm 1 normals.png", images=images))
    pictures.assert_alike(plain, lit(api, "Kd 0.6", "bump heights.png", images=images))


@pytest.mark.parametrize(
    "model",
    [
        pytest.param(square("my paint.mtl"), id="spaces"),
        pytest.param(square("other.mtl my paint.mtl"), id="several"),
        pytest.param(square('"C:\\Users\\me\\My Paint.MTL"'), id="absolute"),
        pytest.param(f"{CORNERS}usemtl paint\n{FACE}mtllib my paint.mtl".encode(), id="late"),
        pytest.param(f"mtllib my paint.mtl\n{CORNERS}{FACE}".encode(), id="no-usemtl"),
    ],
)
def test_ways_to_name_the_library(api, model):
    sides = {"my paint.mtl": RED, "other.mtl": b"newmtl other\nKd 0 1 0\n"}
    assert_shows(textured.render(api, model, sides), [255, 0, 0])


def test_the_only_library_serves_under_another_name(api):
    assert_shows(textured.render(api, square(), {"renamed.mtl": RED}), [255, 0, 0])


def test_an_unknown_material_is_named(api):
    reply = textured.render(api, square(material="lacquer"), {"square.mtl": RED})
    textured.assert_plain(api, reply, "lacquer")


def test_faces_may_come_before_their_vertices(api):
    model = f"mtllib square.mtl\nusemtl paint\nf 1/1 2/2 3/3\n{CORNERS}f 1/1 -2/-2 -1/-1\nv 9 9 9\n"
    sides = {"square.mtl": mtl("map_Kd a.png"), "a.png": IMAGE}
    assert_shows(textured.render(api, model.encode(), sides))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_library_saved_on_windows(api, encoding):
    library = "newmtl paint\r\nKd 0,2 0,4 0,8\r\n".encode(encoding)
    assert_shows(textured.render(api, square(), {"square.mtl": library}), [51, 102, 204])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_keeps_names_outside_the_basic_plane_and_survives_a_broken_pair(api, encoding):
    text = "\ufeff# \ud800 cut\n" + "#\n" * 40000 + "newmtl paint\nmap_Kd \U0001f333.png\n"
    sides = {"square.mtl": text.encode(encoding, "surrogatepass"), "\U0001f333.png": IMAGE}
    sides["\U0001f332.png"] = flat(0, 0, 0)
    assert_shows(textured.render(api, square(), sides))


@pytest.mark.parametrize(
    ("more", "faces", "alpha"),
    [
        pytest.param("", "", 255, id="alone"),
        pytest.param("newmtl other\nd 0", "usemtl other\nl 1 2\n", 255, id="all"),
        pytest.param("newmtl other\nd 1", "", 255, id="all that are used"),
        pytest.param("newmtl other\nd 1", "usemtl other\nl 1 2\n", 0, id="one of two"),
        pytest.param("map_d m.png\nnewmtl other", "usemtl other\nl 1 2\n", 255, id="with a map"),
    ],
)
def test_blenders_d_0_hides_a_material_but_never_the_whole_model(api, more, faces, alpha):
    library = b"# Blender MTL File: 'None'\n" + mtl("Kd 1 0 0", "d 0.000000", more)
    sides = {"square.mtl": library, "m.png": flat(255, 255, 255)}
    shown = textured.shown(textured.render(api, square() + faces.encode(), sides))
    assert (shown[..., 3] == alpha).all()


def tiled(path, corner=(0, 0), lines=()):
    """A square over two by two tiles, and its library."""
    uvs = "".join(
        f"vt {u + corner[0]} {v + corner[1]}\n" for u, v in [(0, 0), (2, 0), (2, 2), (0, 2)]
    )
    return uvs.encode() + square(), {"square.mtl": mtl(f"map_Kd {path}", *lines)}


@pytest.mark.parametrize(
    ("path", "corner", "names"),
    [
        ("t.<UDIM>.png", (0, 0), ["t.1011.png", "t.1012.png", "t.1001.png", "t.1002.png"]),
        ("C:\\a\\t_<udim>.png", (2, 1), ["t_1023.png", "t_1024.png", "t_1013.png", "t_1014.png"]),
        ("<UVTILE>.png", (0, 0), ["u1_v2.png", "u2_v2.png", "u1_v1.png", "u2_v1.png"]),
    ],
)
def test_udim_tiles(api, path, corner, names):
    model, sides = tiled(path, corner)
    for side, name, color in zip((2, 16, 64, 200), names, QUARTERS.reshape(4, 3)):
        sides[name] = encode(quarters(side, [[color]]))
    assert_shows(textured.render(api, model, sides))


def test_udim_tiles_are_upright_and_take_a_tiled_mask(api):
    model, sides = tiled("t<UDIM>.png", lines=["map_d m<UDIM>.png"])
    for number in (1001, 1002, 1011, 1012):
        sides[f"t{number}.png"] = IMAGE
        sides[f"m{number}.png"] = flat(*[255 * (number == 1011)] * 3)
    picture = textured.render(api, model, sides).picture()
    assert np.abs(picture[10:30:14, 10:30:14, :3] - QUARTERS).max() <= 3
    assert not picture[36:, :, 3].any() and not picture[:, 36:, 3].any()


def test_missing_udim_tiles_are_named(api):
    textured.assert_plain(api, textured.render(api, *tiled("t.<UDIM>.png")), "t.<UDIM>.png")


def test_zbrush_polypaint(api):
    def painted(color, **sides):
        block = f"# The MRGB block follows\n#MRGB {color * 3}\n#MRGB {color}\n"
        return textured.render(api, (CORNERS + block + FACE).encode(), sides)

    assert_shows(painted("00cc6633"), [204, 102, 51])
    assert_shows(painted("ff000001"), [0, 0, 1])
    assert painted("ffffffff").ok().body == textured.render(api, (CORNERS + FACE).encode()).body


def test_a_texture_replaces_polypaint(api):
    model = square().replace(b"usemtl", b"#MRGB " + b"ff800000" * 4 + b"\nusemtl")
    assert_shows(textured.render(api, model, {"square.mtl": mtl("map_Kd a.png"), "a.png": IMAGE}))
