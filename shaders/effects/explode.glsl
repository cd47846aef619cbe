/*{
  "summary": "A blast runs through the model, and its pieces fly outward, spin and shrink.",
  "params": {
    "progress": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.3,
                 "description": "Whole at 0, gone at 1."},
    "distance": {"type": "number", "minimum": 0, "maximum": 10, "default": 0.7,
                 "description": "How far the fastest pieces fly."},
    "spin": {"type": "number", "minimum": 0, "maximum": 20, "default": 1.5,
             "description": "Turns that the fastest pieces make on the way."},
    "scatter": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.5,
                "description": "How much pieces differ in speed and heading."},
    "gravity": {"type": "number", "minimum": -10, "maximum": 10, "default": 0.15,
                "description": "How far they have fallen by the end."},
    "stagger": {"type": "number", "minimum": 0, "maximum": 10, "default": 1.1,
                "description": "The blast's crossing time, against a piece's flight. At 0 all go at once."},
    "direction": {"format": "direction", "maximum": 1000, "default": [-0.9, -0.45, 0],
                  "description": "Where the blast travels."},
    "ember_color": {"format": "color", "maximum": 100, "default": [3.5, 0.55, 0.04],
                    "description": "The glow of freshly broken edges; black for none."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.055,
                  "description": "The pieces' edge length; 0 takes the file's own triangles."}
  },
  "surface": "cut",
  "anchored": true,
  "fades": true,
  "smooth": true,
  "passes": {"shard": {"vertices": 12, "triangles": 4, "cull": "1"}},
  "reach": "min(0.18 * distance, 0.3)",
  "glow": 0.9,
  "showcase": {"animate": {"params.progress": [0, 1, 0]}, "loop": true}
}*/

float extent() {
    return max(extent_along(p_direction), 1e-4);
}

// How far through its flight a point is.
float flight(vec3 position) {
    float place = 0.5 + 0.5 * dot(position, p_direction) / extent();
    return p_progress * (1.0 + p_stagger) - p_stagger * place - 1e-5;
}

// The real surface runs on under the first cells, far enough to leave no gap.
float kept(vec3 position) {
    return min(0.4 * u_cell * p_stagger / extent(), 0.5) - flight(position);
}

float flight_of(Triangle t) {
    return min(flight(t.rest_m), t.strength);
}

bool shard_wanted(Triangle t) {
    return flight_of(t) > 0.0 && flight_of(t) < 1.0 - 2e-5;
}

// data.x is 0 on the broken edge and 1 at the point behind the shard.
void emit_broken(vec3 from, vec3 to, vec3 point, vec3 from_at, vec3 to_at) {
    vec3 normal = unit(cross(from - to, point - to));
    emit(to, normal, to_at, vec4(0.0, 1.0, 0.0, 0.0));
    emit(from, normal, from_at, vec4(0.0, 1.0, 0.0, 0.0));
    emit(point, normal, AT_M, vec4(1.0, 1.0, 0.0, 0.0));
    end_strip();
}

void shard_emit(Triangle t) {
    float q = flight_of(t), flown = q * q * (3.0 - 2.0 * q) * 0.6 + q * 0.4;
    float speed = 1.0 - p_scatter * 1.6 * random(t.i, 0u) * (1.0 - 0.4 * p_scatter);
    vec3 heading = unit(t.n * 0.7 + unit(t.m) + random_direction(t.i, 1u) * p_scatter);
    vec3 centre = t.m + heading * (p_distance * speed * flown) - vec3(0.0, p_gravity * q * q, 0.0);
    mat3 turn = rotation(random_direction(t.i, 3u), TAU * p_spin * speed * flown);
    mat3 pose = turn * ((1.0 - 0.25 * smoothstep(0.0, 0.1, q)) * (1.0 - smoothstep(0.3, 1.0, q)));

    float depth = 0.5 * min(distance(t.a, t.m), min(distance(t.b, t.m), distance(t.c, t.m)));
    vec3 a = centre + pose * (t.a - t.m), b = centre + pose * (t.b - t.m);
    vec3 c = centre + pose * (t.c - t.m);
    vec3 point = centre - pose * t.n * depth * smoothstep(0.0, 0.05, q);
    piece.x = smoothstep(0.0, 0.03, q) * (1.0 - smoothstep(0.03, 0.2 + 0.5 * random(t.i, 5u), q));
    emit(a, turn * t.na, AT_A, vec4(0.0));
    emit(b, turn * t.nb, AT_B, vec4(0.0));
    emit(c, turn * t.nc, AT_C, vec4(0.0));
    end_strip();
    emit_broken(a, b, point, AT_A, AT_B);
    emit_broken(b, c, point, AT_B, AT_C);
    emit_broken(c, a, point, AT_C, AT_A);
}

void shard_shade(inout Surface s) {
    float heat = s.piece.x * s.piece.x, depth = s.data.x, is_broken = s.data.y;
    make_incandescent(s, p_ember_color * (is_broken * heat * (1.0 - 0.85 * depth)));
}
