/*{
  "summary": "Triangles rise as prisms, in a travelling wave.",
  "params": {
    "height": {"type": "number", "minimum": 0, "maximum": 2, "default": 0.16,
               "description": "Of the tallest prism."},
    "wavelength": {"type": "number", "minimum": 0.05, "maximum": 20, "default": 0.65,
                   "description": "From crest to crest."},
    "coverage": {"type": "number", "minimum": 0.02, "maximum": 1, "default": 0.6,
                 "description": "The share of each wave that is raised."},
    "speed": {"type": "number", "minimum": -10, "maximum": 10, "default": 0.5,
              "description": "Waves a second."},
    "direction": {"format": "direction", "maximum": 1000, "default": [0.8, 0.6, 0],
                  "description": "Where the wave travels."},
    "variation": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.5,
                  "description": "Random height."},
    "gap": {"type": "number", "minimum": 0, "maximum": 0.95, "default": 0.3,
            "description": "How much narrower than its triangle a prism is."},
    "root_color": {"format": "color", "maximum": 100, "default": [0.03, 1.3, 3],
                   "description": "The glow at the foot of the walls; black for none."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.08,
                  "description": "The prisms' edge length; 0 takes the file's own triangles."}
  },
  "phases": {"wave": "time * speed"},
  "smooth": true,
  "passes": {"prism": {"vertices": 15, "triangles": 7}},
  "reach": "height",
  "glow": 1.1,
  "showcase": {"animate": {"time": [0, "1 / abs(speed)"]}, "loop": true}
}*/

// From 0 between crests to 1 on one.
float wave(Triangle t) {
    float place = dot(t.rest_m, p_direction) / p_wavelength - phase_angle(phase_wave) / TAU;
    return 1.0 - smoothstep(0.0, p_coverage, abs(2.0 * fract(place + 0.5) - 1.0));
}

bool prism_wanted(Triangle t) {
    return wave(t) * p_height > 0.0;
}

// data.x is 1 on a wall, and y runs up it.
void emit_wall(vec3 from, vec3 to, vec3 down, vec3 up) {
    vec3 normal = unit(cross(to - from, up - down));
    emit(from + down, normal, AT_M, vec4(1.0, 0.0, 0.0, 0.0));
    emit(to + down, normal, AT_M, vec4(1.0, 0.0, 0.0, 0.0));
    emit(from + up, normal, AT_M, vec4(1.0, 1.0, 0.0, 0.0));
    emit(to + up, normal, AT_M, vec4(1.0, 1.0, 0.0, 0.0));
    end_strip();
}

void prism_emit(Triangle t) {
    // A cell only comes close to the surface, so a prism on one opens out of a point, rooted below.
    float raised = wave(t), opened = u_cell > 0.0 ? smoothstep(0.0, 0.08, raised) : 1.0;
    vec3 up = t.n * (p_height * raised * (1.0 - p_variation * random(t.i, 0u)));
    vec3 down = t.n * (-0.15 * u_cell * opened);
    float width = (1.0 - p_gap) * opened;
    vec3 a = mix(t.m, t.a, width), b = mix(t.m, t.b, width), c = mix(t.m, t.c, width);
    emit(a + up, mix(t.na, t.n, raised), mix(AT_M, AT_A, width), vec4(0.0));
    emit(b + up, mix(t.nb, t.n, raised), mix(AT_M, AT_B, width), vec4(0.0));
    emit(c + up, mix(t.nc, t.n, raised), mix(AT_M, AT_C, width), vec4(0.0));
    end_strip();
    piece.x = raised;
    emit_wall(a, b, down, up);
    emit_wall(b, c, down, up);
    emit_wall(c, a, down, up);
}

void prism_shade(inout Surface s) {
    float wall = s.data.x * smoothstep(0.0, 0.3, s.piece.x), low = 1.0 - s.data.y;
    s.occlusion *= 1.0 + 0.25 * s.piece.x - wall * (0.55 + 0.4 * low);
    make_incandescent(s, p_root_color * (wall * low * low * low));
}
