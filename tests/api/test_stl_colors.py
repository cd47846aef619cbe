"""Colours in the attribute words of binary STL."""

import numpy as np
import pytest
from support import formats, shapes, textured

# The left half of a square, then its right half.
HALVES = np.concatenate([shapes.square() * (0.5, 1, 1) + (x, 0, 0) for x in (-0.5, 0.5)])
RED, BLUE, ORANGE = (255, 0, 0), (0, 0, 255), (255, 132, 0)


def render(api, header, left, right):
    model = formats.binary_stl(HALVES, header, attributes=[left, left, right, right])
    return textured.render(api, model, up="y")


@pytest.mark.parametrize(
    ("header", "words", "colors"),
    [
        pytest.param(b"COLOR=\xc0\xc0\xc0\xff", (0x001F, 0x7C00), (RED, BLUE), id="magics"),
        pytest.param(b"by X COLOR=\0\0\xff\xff", (0x021F, 0x8000), (ORANGE, BLUE), id="object"),
        pytest.param(b"COLOR=\0\0\xff\xff", (0, 0), (BLUE, BLUE), id="header alone"),
        pytest.param(b"COLOR=\0\0\xff\xff", (0x001F, 0x001F), (RED, RED), id="one colour"),
        pytest.param(b"COLOR=\x7f\x7f\x7f ", (0x801F, 0xFC00), (RED, BLUE), id="meshlab"),
        pytest.param(b"", (0xFE00, 0x801F), (ORANGE, BLUE), id="viscam"),
    ],
)
def test_facets_have_their_colours(api, header, words, colors):
    textured.assert_shows(render(api, header, *words), colors)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        pytest.param(b"Blender", (0x2020, 0x2020), id="spaces"),
        pytest.param(b"", (0xCDCD, 0xCDCD), id="uninitialised"),
        pytest.param(b"", (0x8123, 0x0456), id="junk"),
        pytest.param(b"", (1, 2), id="numbers"),
        pytest.param(b"STLB ATF COLOR=\xa0\xa0\xa0\xff", (0x4E73, 0x4E73), id="default grey"),
        pytest.param(b"COLOR=\xc0\xc0\xc0\xff", (0, 0), id="grey header"),
    ],
)
def test_other_words_change_nothing(api, header, words):
    assert render(api, header, *words).ok().body == render(api, b"", 0, 0).body
