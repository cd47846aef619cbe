/*{
  "summary": "A spike stands on every triangle.",
  "params": {
    "height": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.2,
               "description": "Of the tallest spike."},
    "color": {"format": "color", "default": "#ff5a1f", "description": "Of the tips."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.12,
                  "description": "The width of a spike; 0 takes the file's own triangles."}
  },
  "passes": {"spike": {"vertices": 9, "triangles": 3}},
  "reach": "height",
  "showcase": {"animate": {"params.height": [0, 0.3, 0]}, "loop": true}
}*/

bool spike_wanted(Triangle t) {
    return p_height > 0.0;
}

// data.x runs from 0 at the foot to 1 at the tip.
void emit_side(vec3 from, vec3 to, vec3 tip) {
    vec3 normal = unit(cross(to - from, tip - from));
    emit(from, normal, AT_M, vec4(0.0));
    emit(to, normal, AT_M, vec4(0.0));
    emit(tip, normal, AT_M, vec4(1.0));
    end_strip();
}

void spike_emit(Triangle t) {
    vec3 tip = t.m + t.n * p_height * mix(0.5, 1.0, random(t.i, 0u));
    emit_side(t.a, t.b, tip);
    emit_side(t.b, t.c, tip);
    emit_side(t.c, t.a, tip);
}

void spike_shade(inout Surface s) {
    s.color = mix(s.color, p_color, s.data.x);
}
