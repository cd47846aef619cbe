"""How an operator's effect is read: its formulas, shade functions, framing and limits."""

import json
import re

import numpy as np
import pytest
from support import formats, pictures, shapes
from support.daemon import ROOT, Daemon

NAMES = ["edge", "piece", "tau", "time", "size_"]
COPY = """
bool NAME_wanted(Triangle t) { return true; }
void NAME_emit(Triangle t) {
    vec3 lift = t.n * (LIFT);
    emit(t.a + lift, t.n, AT_A, vec4(0.0));
    emit(t.b + lift, t.n, AT_B, vec4(0.0));
    emit(t.c + lift, t.n, AT_C, vec4(0.0));
}
"""
RED = "(inout Surface s) { s.color = vec3(1.0, 0.0, 0.0); s.unlit = true; }\n"


def number(default, maximum=10, kind="number"):
    return {"type": kind, "minimum": 0, "maximum": maximum, "default": default, "description": "."}


def effect(header, lifts=None, code=""):
    """Each pass copies the triangles, lifted along their normals."""
    lifts = lifts or {"tip": "0.1"}
    passes = {name: {"vertices": 3, "triangles": 1} for name in lifts}
    copies = (COPY.replace("NAME", name).replace("LIFT", lift) for name, lift in lifts.items())
    return f"/*{json.dumps({'summary': '.', 'passes': passes} | header)}*/{''.join(copies)}{code}"


def crowded(declaration):
    """A red copy of the mesh, whose file also declares each name that it does not use itself, of
    those that the renderer's shaders have."""
    source = effect({}, code="void tip_shade" + RED)
    library = "".join(path.read_text() for path in (ROOT / "shaders/lib").iterdir())
    library += (ROOT / "src/render/shader_source.c").read_text()
    names = re.findall(
        r"^(?:uniform |const |flat |in |out )*\w+ (\w+)(?:[(;,]| [={])", library, re.M
    )
    names += re.findall(r"#(?:define|ifdef) (\w+)\b(?!%)", library)
    names += ["light", "point", "record", "frame", "layers", "weights", "u_records", "o_color"]
    unused = set(names) - set(re.findall(r"\w+", source))
    assert {"make_incandescent", "u_frame", "Scattering", "SHADE", "TAU"} <= unused
    return source + "".join(declaration % name for name in sorted(unused) if "_STAGE" not in name)


def shaded(code, **header):
    header = json.dumps({"summary": ".", "surface": "shaded"} | header)
    return f"/*{header}*/ void surface_shade(inout Surface s) {{ {code} }}"


STEP = "s.color = vec3(step(s.position.y, 0.3 * s.position.x)); s.unlit = true;"
COLOR = {"format": "color", "default": "#fff", "description": "."}
WAVE = {"tip": "phase_angle(phase_wave) / TAU"}
EFFECTS = {
    **{
        f"named_{name}": effect(
            {
                "params": {name: number(0.25), f"{name}x": number(1)},
                "phases": {"wave": f"{name} * {name}x"},
            },
            WAVE,
        )
        for name in NAMES
    },
    "colored_time": effect({"params": {"time": COLOR}, "phases": {"wave": "time"}}, WAVE),
    "two_tips": effect({}, {"tip": "0.1", "big_tip": "0.2"}, "void big_tip_shade" + RED),
    "commented": effect(
        {"summary": "No tip_shade."}, code=f"// void tip_shade{RED}/* tip_shade */"
    ),
    "helper": effect(
        {}, code="void tip_shaded" + RED + "void spare(inout Surface s) { tip_shaded(s); }"
    ),
    "macro": effect({}, code="void paint" + RED + "#define tip_shade paint\n"),
    "red": effect({}, code="void tip_shade" + RED),
    "constants": crowded("const int %s = 1;\n"),
    "macros": crowded("#define %s 1\n"),
    "functions": effect(
        {},
        code="""
        vec3 saturate(vec3 v) { return vec3(saturate(v.x), saturate(v.y), saturate(v.z)); }
        void make_incandescent(inout Surface it, in vec3 light) { it.color = saturate(light); }
        void tip_shade(inout Surface s) {
            float SHADE = 2.0;
            make_incandescent(s, vec3(SHADE, -1.0, 0.0));
            s.unlit = true;
        }""",
    ),
    "stepped": shaded(STEP),
    "smooth": shaded(STEP, smooth=True),
    "faded": shaded("s.alpha = 0.25;"),
    "glass": shaded("s.color = vec3(1.0); s.roughness = 0.0; s.transmission = 1.0;"),
    "seen": effect({}, {"tip": "u_eye_only ? 0.1 : -0.1"}, "void tip_shade" + RED),
    "solid": effect({"passes": {"tip": {"vertices": 3, "triangles": 1, "solid": True}}}),
    "rising": effect({"fullest": {}}, {"tip": "u_time"}),
    "sized": effect({"params": {"cell_size": number(1), "grain": number(0.01)}, "cells": "grain"}),
    "counted": effect({"params": {"count": number(90, 99, "integer")}, "cells": "1 / count"}),
}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("effects")
    for name, source in EFFECTS.items():
        (folder / f"{name}.glsl").write_text(source)
    with Daemon(
        folder, "--workers", "1", "--effects-dir", ".", "--max-emitted", "100000"
    ) as daemon:
        yield daemon


@pytest.mark.parametrize(
    ("name", "lift"), [(f"named_{name}", 0.25) for name in NAMES] + [("colored_time", 0.1)]
)
def test_a_formula_means_the_parameter_if_that_is_a_number(own, name, lift):
    mesh = own.client.store(formats.obj(shapes.square()))
    lifted = own.client.triangles(mesh=mesh, effect=name, time=0.1)[2:]
    assert lifted[..., 2] == pytest.approx(np.full((2, 3), lift * 2**0.5), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "is_red"),
    [("two_tips", True), ("macro", True), ("commented", False), ("helper", False)],
)
def test_a_shade_function_is_a_whole_name_outside_comments(own, name, is_red):
    picture = own.client.picture(mesh="demo:sphere", effect=name, width=48)
    assert (picture == [255, 0, 0, 255]).all(axis=-1).any() == is_red


def test_a_shade_function_that_nothing_calls_is_logged(own):
    (warning,) = {e["message"] for e in own.entries() if "nothing calls" in e["message"]}
    assert "helper.glsl: nothing calls spare;" in warning


@pytest.mark.parametrize("name", ["constants", "macros", "functions"])
@pytest.mark.parametrize("region", [{}, {"center": [0, 0, 0], "radius": 9}], ids=["all", "region"])
def test_an_effect_s_own_names_never_clash_with_the_renderer_s(own, name, region):
    request = {"mesh": "demo:cube", "width": 16, "region": region}
    found, red = (own.client.picture(request, effect=each) for each in (name, "red"))
    assert (found == red).all() and (red[8, 8] == [255, 0, 0, 255]).all()


def facing(own, name, **fields):
    """The middle of a square that fills the picture."""
    mesh = own.client.store(formats.obj(shapes.square()))
    camera = {"eye": [0, 0, 3], "target": [0, 0, 0]}
    return own.client.picture(mesh=mesh, effect=name, camera=camera, width=32, **fields)[4:-4, 4:-4]


@pytest.mark.parametrize(("name", "is_antialiased"), [("stepped", True), ("smooth", False)])
def test_a_smooth_effect_is_shaded_once_a_pixel(own, name, is_antialiased):
    red = facing(own, name)[..., 0]
    # The pixels on the square's diagonal hold two triangles.
    assert red.min() == 0 and red.max() == 255
    assert (((red > 0) & (red < 255)).sum() > 6) == is_antialiased


def test_lowering_alpha_makes_an_opaque_model_translucent(own):
    assert facing(own, "faded")[..., 3] == pytest.approx(255 * 0.25, abs=1)


def test_transmission_makes_an_opaque_model_glass(own):
    """Head on, glass reflects 4% of the light, and lets the rest through."""
    glass = facing(own, "glass", background="#00f")
    assert glass[..., 2].min() > 240 and np.median(glass[..., 0]) < 60
    assert facing(own, "none", background="#00f")[..., 0].min() > 120


def test_an_effect_knows_when_only_the_camera_sees_it(own):
    assert (facing(own, "seen") == [255, 0, 0, 255]).all()
    assert facing(own, "seen", shadow=0.5)[..., 1].min() > 0
    mesh = own.client.store(formats.obj(shapes.square()))
    assert own.client.triangles(mesh=mesh, effect="seen")[..., 2].max() == 0


@pytest.mark.parametrize(("name", "alpha"), [("red", 1 - 0.8**2), ("solid", 1)])
def test_pieces_are_as_translucent_as_the_model_unless_solid(own, name, alpha):
    picture = facing(own, name, material={"color": "#ffffff33"})
    assert picture[..., 3] == pytest.approx(255 * alpha, abs=1)


def test_fullest_is_framed_at_the_request_s_times(own):
    request = {"mesh": "demo:cube", "effect": "rising", "width": 64}
    stills = [own.client.picture(request, time=time) for time in (0, 2)]
    frames = own.client.frames(request, sequence={"frames": 3, "fps": 1})
    for picture in *stills, frames[-1]:
        assert 0 < min(pictures.margins(picture)) < 8


@pytest.mark.parametrize(
    ("name", "advice"), [("sized", "raise params.grain"), ("counted", "lower params.count")]
)
def test_a_limit_names_the_parameter_that_makes_fewer_cells(own, name, advice):
    reply = own.client.render(mesh="demo:sphere", effect=name)
    problem = reply.refused(422, "limit_exceeded", "/params/" + advice.partition(".")[2], advice)
    assert "cell_size" not in problem["detail"]


def test_a_cell_size_that_sizes_no_cells_has_no_least_value(own):
    params = {"cell_size": 0.001, "grain": 0.5}
    own.client.render(mesh="demo:cube", effect="sized", params=params, width=16).ok()
