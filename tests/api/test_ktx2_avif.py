"""KTX2 and AVIF textures. unit/test_ktx2.c holds the decoders to the reference, texel for texel."""

import struct
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import ktx2, pictures, processes, textured
from support.gltf import Gltf, data_uri
from support.textured import QUARTERS, assert_shows, encode, quarters

TEXELS = np.asarray(quarters())
BLOCKS = np.asarray(quarters(16))
ETC1S = ktx2.SAMPLES["etc1s-quarters"]
ETC1S_ERROR = 10  # It has five bits a channel, and steps of brightness.
UVS = np.array([[0, 0], [0, 1], [1, 1], [0, 0], [1, 1], [1, 0]])


def render(api, image, statement="map_Kd", **changes):
    sides = {"square.mtl": textured.mtl(f"{statement} image"), "image": image}
    return textured.render(api, textured.square(), sides, **changes)


def with_alpha(texels, alpha):
    return np.dstack([texels, np.broadcast_to(alpha, texels.shape[:2])]).astype(np.uint8)


def gltf_square(image, extension, fallback=None, slot="baseColorTexture", inline=False):
    file = Gltf(extensionsRequired=[extension])
    place = {"uri": data_uri(image)} if inline else {"bufferView": file.view(image)}
    texture = {"extensions": {extension: {"source": file.add("images", **place)}}}
    if fallback is not None:
        texture["source"] = file.image(fallback)
    maps = {slot: {"index": file.add("textures", **texture)}}
    material = maps if slot == "normalTexture" else {"pbrMetallicRoughness": maps}
    corners = np.column_stack([UVS[:, 0], -UVS[:, 1], np.zeros(6)])
    attributes = {"TEXCOORD_0": file.accessor(UVS)}
    return file.show(corners, attributes, material=file.add("materials", **material)).glb()


@pytest.fixture
def avif(tmp_path):
    def write(texels, *options, frames=1):
        (tmp_path / "in.png").write_bytes(encode(Image.fromarray(texels)))
        command = ["avifenc", "--speed", "10", "--min", "0", "--max", "4", *options]
        command += ["in.png"] * frames + ["out.avif"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return (tmp_path / "out.avif").read_bytes()

    return write


KINDS = {
    "uastc": ktx2.uastc(BLOCKS),
    "uastc-zstd": ktx2.uastc(BLOCKS, scheme=ktx2.ZSTD),
    "rgb": ktx2.plain(TEXELS, ktx2.RGB8),
    "bgr-zlib": ktx2.plain(TEXELS[..., ::-1], ktx2.BGR8, scheme=ktx2.ZLIB),
    "rgba-zstd": ktx2.plain(with_alpha(TEXELS, 255), ktx2.RGBA8, scheme=ktx2.ZSTD),
    "bgra": ktx2.plain(with_alpha(TEXELS[..., ::-1], 255), ktx2.BGRA8),
    "one layer": ktx2.uastc(BLOCKS, layers=1),
    "from the bottom": ktx2.uastc(BLOCKS[::-1], metadata={"KTXorientation": "ru"}),
    "from the right": ktx2.uastc(BLOCKS[:, ::-1], metadata={"KTXorientation": "ld"}),
    "swizzled": ktx2.uastc(
        with_alpha(BLOCKS[..., [2, 2, 1]], BLOCKS[..., 0]),
        metadata={"KTXorientation": "rd", "KTXswizzle": "abr1"},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_ktx2_image(api, kind):
    assert_shows(render(api, KINDS[kind]))


def test_one_channel_is_grey_and_two_are_red_and_green(api):
    assert_shows(render(api, ktx2.plain(TEXELS[..., 0], ktx2.R8)), QUARTERS[..., :1])
    for image in (
        ktx2.plain(TEXELS[..., :2], ktx2.RG8),
        ktx2.uastc(with_alpha(BLOCKS[..., [0, 0, 0]], BLOCKS[..., 1]), channel=5),
        ktx2.uastc(BLOCKS, channel=6),
    ):
        assert_shows(render(api, image), QUARTERS * [1, 1, 0])


def test_the_second_slice_of_etc1s_may_be_green(api):
    file = bytearray(ktx2.SAMPLES["etc1s-alpha"])
    (descriptor,) = struct.unpack_from("<I", file, 48)
    file[descriptor + 31], file[descriptor + 47] = 3, 4  # RRR and GGG.
    # The sample's lower half is (40, 90, 200, 255).
    lower = textured.shown(render(api, bytes(file)))[1]
    np.testing.assert_allclose(lower, [[40, 255, 0, 255]] * 2, atol=ETC1S_ERROR)


def test_alpha_shows_as_in_a_png(api, avif):
    alpha = np.asarray(quarters(colors=[[255, 128], [0, 200]]))
    texels = with_alpha(TEXELS, alpha)
    multiplied = with_alpha(np.round(TEXELS * (alpha[..., None] / 255)), alpha)
    expected = textured.shown(render(api, encode(Image.fromarray(texels))))
    for image in (
        ktx2.uastc(texels[::4, ::4], channel=3),
        ktx2.plain(multiplied, ktx2.RGBA8, flags=1),
        avif(texels),
        avif(texels, "--premultiply"),
    ):
        np.testing.assert_allclose(textured.shown(render(api, image)), expected, atol=4)


def test_a_normal_map_of_two_channels_is_lit_as_one_of_three(api):
    xy = np.asarray(quarters(16, [[[40, 128, 0], [200, 90, 0]], [[128, 215, 0], [100, 60, 0]]]))
    z = np.sqrt(1 - ((xy[..., :2] / 127.5 - 1) ** 2).sum(axis=2))
    whole = with_alpha(xy[..., :2], np.round(127.5 * (z + 1)))
    grey_and_alpha = with_alpha(xy[..., [0, 0, 0]], xy[..., 1])

    def lit(image):
        model = gltf_square(image, "KHR_texture_basisu", slot="normalTexture")
        from_gltf = textured.render(api, model, lighting="studio")
        return np.hstack(
            [from_gltf.picture(), render(api, image, "norm", lighting="studio").picture()]
        )

    expected = lit(ktx2.uastc(whole))
    assert np.ptp(expected[20::24, 20:64:24, 0]) > 8
    pictures.assert_alike(lit(ktx2.uastc(xy, channel=6)), expected)
    # Some encoders declare such a map as RRRG, and others as RGBA.
    for channel in (5, 3):
        pictures.assert_alike(lit(ktx2.uastc(grey_and_alpha, channel=channel)), expected)


def test_gltf_takes_either_extension_and_prefers_a_png(api, avif):
    for extension, image in (("KHR_texture_basisu", ETC1S), ("EXT_texture_avif", avif(TEXELS))):
        assert_shows(textured.render(api, gltf_square(image, extension)), tolerance=ETC1S_ERROR)
        both = gltf_square(image, extension, fallback=TEXELS[::-1])
        assert_shows(textured.render(api, both), QUARTERS[::-1])


def test_the_largest_mip_level_within_the_limits_is_used(api, start_daemon):
    def chain(width, levels):
        """Each level is a grey of 20 times its number."""
        rows = [bytes([20 * k]) * (width >> k) for k in range(levels)]
        return ktx2.write((width, 1), rows, ktx2.R8)

    assert_shows(render(api, chain(4096, 4)), 0)
    assert_shows(render(api, chain(32768, 5)), 60)
    assert_shows(render(api, chain(32768, 2)), 20)
    render(api, chain(32768, 1)).refused(422, "limit_exceeded", mentions="--max-texture-side")
    strict = start_daemon("--max-texture-side", "32").client
    assert_shows(render(strict, chain(4096, 10)), 7 * 20)


def test_a_small_file_that_declares_too_much_is_refused_from_its_header(api):
    huge = ktx2.write((2**32 - 1, 2**32 - 1), [b""], scheme=ktx2.ZSTD)
    render(api, huge).refused(422, "limit_exceeded", mentions="--max-texture-side")
    files = {f"{k}": ktx2.write((16384, 16384 - k), [b""], scheme=ktx2.ZSTD) for k in range(3)}
    files["square.mtl"] = textured.mtl("map_Kd 0", "map_Ke 1", "norm 2")
    reply = textured.render(api, textured.square(), files)
    reply.refused(422, "limit_exceeded", mentions="--max-unpacked-mb")


UNREAD = {
    "cube map": ktx2.uastc(BLOCKS, faces=6),
    "array": ktx2.uastc(BLOCKS, layers=2),
    "3D texture": ktx2.uastc(BLOCKS, depth=4),
    "video": ktx2.uastc(BLOCKS, layers=2, metadata={"KTXanimData": "\1" * 11}),
    "HDR": ktx2.uastc(BLOCKS, model=167),
    "HDR image": ktx2.write((1, 1), [bytes(8)], 97, channel=0xC0),
    "ASTC or BC7": ktx2.write((4, 4), [bytes(16)], 145, model=134),
    "unsigned bytes": ktx2.write((1, 1), [bytes(8)], 91),
    "supercompression": ktx2.uastc(BLOCKS, scheme=0x10000),
    "cut-off KTX2": ETC1S[:-5],
    "damaged": ktx2.write((4, 4), [b"\x45" + bytes(15)]),  # UASTC's reserved mode.
    "damaged or": ktx2.write((4, 4), [bytes(1 << 22)], scheme=ktx2.ZSTD),
}


@pytest.mark.parametrize("cause", UNREAD)
def test_a_ktx2_image_that_is_not_read_gives_a_warning_with_the_cause(api, cause):
    textured.assert_plain(api, render(api, UNREAD[cause]), cause)


@pytest.mark.parametrize(
    "options", ["--yuv 420 --range limited", "--depth 10", "--depth 12 --yuv 422", "--lossless"]
)
def test_an_avif_image(api, avif, options):
    assert_shows(render(api, avif(TEXELS, *options.split())), tolerance=5)


def test_an_avif_grid(api, avif):
    assert_shows(render(api, avif(np.asarray(quarters(128)), "--grid", "2x2")))


@pytest.mark.parametrize(("turns", "axis"), [(1, None), (2, None), (3, 1), (1, 0), (0, 1)])
def test_an_avif_image_is_turned_and_then_mirrored(api, avif, turns, axis):
    options, expected = ["--irot", str(turns)], np.rot90(QUARTERS, turns)
    if axis is not None:
        options, expected = [*options, "--imir", str(axis)], np.flip(expected, axis)
    assert_shows(render(api, avif(TEXELS[::2], *options)), expected)


def test_an_avif_image_that_is_not_read_gives_a_warning_with_the_cause(api, avif):
    textured.assert_plain(api, render(api, avif(TEXELS, "--cicp", "9/16/9")), "HDR")
    textured.assert_plain(api, render(api, avif(TEXELS, frames=2)), "video")
    textured.assert_plain(api, render(api, avif(TEXELS)[:-20]), "cut-off AVIF")


def test_an_avif_image_meets_the_limits_by_its_declared_size(api, avif):
    def declaring(file, *size):
        at = file.index(b"ispe") + 8
        return file[:at] + struct.pack(">II", *size) + file[at + 8 :]

    reply = render(api, declaring(avif(TEXELS), 40000, 64))
    reply.refused(422, "limit_exceeded", mentions="--max-texture-side")
    larger_inside = declaring(avif(np.zeros((1032, 1024), np.uint8)), 8, 8)
    textured.assert_plain(api, render(api, larger_inside), "damaged")


def test_only_an_avif_image_loads_libavif(start_daemon, avif):
    daemon = start_daemon()

    def loaded():
        return {p for p in processes.family(daemon) if "libavif" in processes.read(p, "maps")}

    assert_shows(render(daemon.client, ETC1S), tolerance=ETC1S_ERROR)
    assert loaded() == set()
    model = gltf_square(avif(TEXELS), "EXT_texture_avif", inline=True)
    assert_shows(textured.render(daemon.client, model))
    assert processes.eventually(lambda: len(loaded()) == 1)
    assert loaded() < set(daemon.children()) - processes.workers(daemon)
