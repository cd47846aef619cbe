"""Each format meets each limit on a model. tests/bench/limits.py measures the same refusals."""

import pytest
from support import oversized
from support.daemon import Daemon

TRIANGLES, UNPACKED_MB, SIDE = 10000, 16, 1200
CASES = oversized.cases(TRIANGLES, UNPACKED_MB, SIDE)


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    limits = {"triangles": TRIANGLES, "unpacked-mb": UNPACKED_MB, "texture-side": SIDE}
    flags = [word for name, value in limits.items() for word in (f"--max-{name}", str(value))]
    with Daemon(tmp_path_factory.mktemp("limited"), *flags) as daemon:
        yield daemon.client


@pytest.mark.parametrize("title", CASES)
def test_a_file_past_a_limit_is_refused(limited, title):
    word, make = CASES[title]
    limited.render_file(make()).refused(422, mentions=word)


AT_THE_LIMIT = {
    "obj": lambda: oversized.POINTS + b"f 1 2 4 3 # 5 6\r\n" * (TRIANGLES // 2),
    "3mf": lambda: oversized.threemf_triangles(TRIANGLES - 1),
    "fbx": lambda: oversized.fbx_text_quads(TRIANGLES - 4),
    "zipped stl": lambda: oversized.packed({"a.stl": oversized.stl_pieces(TRIANGLES)}),
    "zipped ply": lambda: oversized.packed({"a.ply": oversized.ply_pieces(TRIANGLES)}),
    "two textures": lambda: oversized.obj_with(oversized.images(2, SIDE, SIDE)),
}


@pytest.mark.parametrize("name", AT_THE_LIMIT)
def test_a_file_at_a_limit_is_drawn(limited, name):
    assert limited.render_file(AT_THE_LIMIT[name](), width=32).picture()[..., 3].any()
