/*{
  "summary": "A plane sweeps the model into glowing cubes, after an idea of Keijiro Takahashi's.",
  "params": {
    "progress": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.5,
                 "description": "Whole at 0, gone at 1."},
    "direction": {"format": "direction", "maximum": 1000, "default": [0, -1, 0],
                  "description": "Where the plane travels."},
    "band": {"type": "number", "minimum": 0.01, "maximum": 10, "default": 0.32,
             "description": "The thickness of the changing zone."},
    "density": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.09,
                "description": "The share of triangles that become cubes."},
    "scale": {"type": "number", "minimum": 0, "maximum": 10, "default": 1.2,
              "description": "A cube's size, against its triangle's."},
    "stretch": {"type": "number", "minimum": 0, "maximum": 20, "default": 8,
                "description": "How much a cube lengthens as it leaves."},
    "travel": {"type": "number", "minimum": 0, "maximum": 1000, "default": 14,
               "description": "How far it rises, in triangle sizes."},
    "fluctuation": {"type": "number", "minimum": 0, "maximum": 10, "default": 1,
                    "description": "How far it wanders."},
    "emission_color": {"format": "color", "maximum": 100, "default": [1.5, 0.13, 0],
                       "description": "Each cube glows between this and emission_color2."},
    "emission_color2": {"format": "color", "maximum": 100, "default": [0.13, 0.006, 0],
                        "description": "The other end of that range."},
    "transition_color": {"format": "color", "maximum": 100, "default": [7, 6, 0],
                         "description": "Multiplies the glow as a piece appears and leaves."},
    "line_color": {"format": "color", "maximum": 100, "default": [2.4, 0.55, 0.02],
                   "description": "The edges of the cubes."},
    "into": {"format": "mesh", "description": "A second mesh, which takes shape as this one goes."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.034,
                  "description": "The pieces' edge length; 0 takes the file's own triangles."}
  },
  "surface": "cut",
  "anchored": true,
  "fades": true,
  "smooth": true,
  "passes": {
    "shard": {"vertices": 3, "triangles": 1},
    "cube": {"vertices": 24, "triangles": 12, "cull": "1"}
  },
  "reach": "min(piece * (scale + fluctuation), 0.15)",
  "glow": 1.5,
  "showcase": {"animate": {"params.progress": [0, 1, 0]}, "loop": true}
}*/

float raw_progress(vec3 position) {
    float extent = extent_along(p_direction);
    float swept = p_progress * (2.0 * extent + p_band) - extent - dot(p_direction, position);
    return u_second ? 1.0 - swept / p_band : swept / p_band;
}

// A triangle's own progress. Rounding must not start the model's first face, nor spare its last.
float progress_of(Triangle t) {
    float p = raw_progress(t.rest_m), rounding = 2e-6 / p_band;
    p = u_second ? max(p, 1.0 - t.strength) : min(p, t.strength);
    return p < rounding ? 0.0 : p > 1.0 - rounding ? 1.0 : p;
}

// Cells start whole, so the real surface runs on under them, far enough to leave no gap.
float kept(vec3 position) {
    return min(0.8 * u_cell / p_band, 0.5) + 2e-6 / p_band - raw_progress(position);
}

bool becomes_cube(Triangle t) {
    return random(t.i, 0u) < p_density;
}

vec3 to_hsv(vec3 c) {
    float top = peak(c), chroma = top + peak(-c), step_size = 1.0 / max(chroma, 1e-12);
    float hue = top == c.r   ? (c.g - c.b) * step_size
                : top == c.g ? (c.b - c.r) * step_size + 2.0
                             : (c.r - c.g) * step_size + 4.0;
    return vec3(mod(hue, 6.0), chroma / max(top, 1e-12), top);
}

vec3 from_hsv(vec3 c) {
    vec3 away = abs(mod(c.x + vec3(3.0, 1.0, 5.0), 6.0) - 3.0);
    return c.z * (1.0 - c.y * clamp(away - 1.0, 0.0, 1.0));
}

vec3 emitted(vec3 face, float edge, float e) {
    return (face + p_line_color * edge) * saturate(e) +
           p_transition_color * face * saturate(e - 1.0);
}

// Shards: triangles that flash and shrink away.

bool shard_wanted(Triangle t) {
    float p = progress_of(t);
    return p > 0.0 && p < 0.25 && !becomes_cube(t);
}

void shard_emit(Triangle t) {
    float p = progress_of(t), morph = smoothstep(0.0, 0.25, p);
    piece.w = 2.0 * smoothstep(0.0, 0.15, p);
    emit(mix(t.a, t.m, morph), t.na, AT_A, vec4(0.0));
    emit(mix(t.b, t.m, morph), t.nb, AT_B, vec4(0.0));
    emit(mix(t.c, t.m, morph), t.nc, AT_C, vec4(0.0));
}

void shard_shade(inout Surface s) {
    make_incandescent(s, emitted(0.75 * p_emission_color, 0.0, s.piece.w));
}

// Cubes: triangles that unfold, wander, stretch and leave.

bool cube_wanted(Triangle t) {
    float p = progress_of(t);
    return p > 0.0 && p < 1.0 && becomes_cube(t);
}

struct Cube {
    vec3 centre, half_size;
    float morph;
};

// A face, which `side` and `up` span. data.xy run from -1 to 1 across it, and zw are how much they
// change in a pixel.
void emit_face(Triangle t, Cube cube, vec3 normal, vec3 side, vec3 up) {
    vec3 gradient = 1.0 / max(cube.half_size * cube.morph, 1e-6);
    vec2 change = vec2(change_in_a_pixel(cube.centre, normal, side * gradient),
                       change_in_a_pixel(cube.centre, normal, up * gradient));
    for (int k = 0; k < 4; k++) {
        vec2 corner = vec2(k % 2, k / 2) * 2.0 - 1.0;
        vec3 signs = normal + side * corner.x + up * corner.y;
        vec3 folded = signs.y < 0.0 ? AT_C : signs.x < 0.0 ? AT_A : AT_B;
        emit(mix(point_at(t, folded), cube.centre + signs * cube.half_size, cube.morph),
             mix(normal_at(t, folded), normal, cube.morph), mix(folded, AT_M, cube.morph),
             vec4(corner, change));
    }
    end_strip();
}

void cube_emit(Triangle t) {
    float p = progress_of(t), size = distance(t.a, t.m);
    float r1 = random(t.i, 1u), r2 = random(t.i, 2u);
    vec4 wander = noise(vec3(2400.0 * r1, 0.8 * p, 0.0));
    float move = saturate(4.0 * p - 3.0) * saturate(4.0 * p - 3.0);

    Cube cube;
    cube.morph = smoothstep(0.0, 0.25, p);
    cube.centre = t.m + wander.xyz * size * p_fluctuation;
    cube.centre.y += move * move * mix(0.25, 1.0, r1) * size * p_travel;
    cube.half_size = vec3(1.0 - move, 1.0 + move * p_stretch, 1.0 - move) * size * p_scale *
                     saturate(1.0 + 2.0 * wander.w);

    // An even blend of light would look bright for most cubes, so it leans toward the second colour.
    piece.rgb = from_hsv(mix(to_hsv(p_emission_color), to_hsv(p_emission_color2), r2 * (2.0 - r2)));
    piece.w = min(2.0 * smoothstep(0.0, 0.15, p), 1.0 + smoothstep(0.8, 0.9, 1.0 - p)) +
              smoothstep(0.75, 1.0, p);

    // Unfolding from a triangle that faces -Z starts inside out. Swapping front and back, which
    // fold to the same points, keeps the faces wound outward.
    vec2 across = mix(0.5 * (t.b - t.a).xy, vec2(2.0 * cube.half_size.x, 0.0), cube.morph);
    vec2 upward = mix((0.5 * (t.a + t.b) - t.c).xy, vec2(0.0, 2.0 * cube.half_size.y), cube.morph);
    vec3 flip = vec3(1.0, 1.0, determinant(mat2(across, upward)) < 0.0 ? -1.0 : 1.0);

    // Of a finished cube, the eye sees only the nearer face on each axis.
    vec3 nearer = (step(0.0, toward_eye(cube.centre)) * 2.0 - 1.0) * flip;
    int faces = u_eye_only && cube.morph == 1.0 ? 3 : 6;
    for (int face = 0; face < faces; face++) {
        vec3 axis = vec3(equal(ivec3(face % 3), ivec3(0, 1, 2)));
        vec3 normal = axis * (u_eye_only ? nearer : vec3(1.0)) * (face < 3 ? 1.0 : -1.0);
        emit_face(t, cube, normal * flip, axis.zxy * flip, cross(normal, axis.zxy) * flip);
    }
}

// Tops are brightest and sides differ, so that a glowing cube still reads as a solid. It is matte,
// which is quickest to light, and its glow would hide a highlight anyway.
void cube_shade(inout Surface s) {
    vec2 corner = s.data.xy, pixels = (1.0 - abs(corner)) / s.data.zw;
    // The edges of a cube that is only a few pixels wide are fainter, or they would be all of it.
    float edge = (1.0 - smoothstep(0.0, 1.6, min(pixels.x, pixels.y))) *
                 (u_exporting ? 0.0 : saturate(0.16 / min(s.data.z, s.data.w)));
    float side = u_exporting ? 1.0 : dot(s.normal * s.normal, vec3(0.3, 1.25, 0.6));
    vec3 face = s.piece.rgb * side * mix(0.6, 1.0, saturate(dot(corner, corner)));
    s.occlusion /= 1.0 + 4.0 * peak(s.piece.rgb + p_line_color) * saturate(s.piece.w);
    s.roughness = 1.0;
    make_incandescent(s, emitted(face, edge, s.piece.w));
}
