/*{
  "summary": "Pointed hexagonal crystals grow out of the surface.",
  "params": {
    "length": {"type": "number", "minimum": 0, "maximum": 2, "default": 0.16,
               "description": "From the foot to the shoulder of the longest crystal."},
    "sharpness": {"type": "number", "minimum": -1, "maximum": 1, "default": 0.055,
                  "description": "From the shoulder to the tip: 0 is flat, below 0 a crater."},
    "thickness": {"type": "number", "minimum": 0, "maximum": 0.5, "default": 0.025,
                  "description": "How far the foot spreads beyond its place on the triangle."},
    "skew": {"type": "number", "minimum": -0.5, "maximum": 0.5, "default": 0,
             "description": "Added to the thickness on one half of the foot."},
    "corner_weight": {"type": "number", "minimum": 0.34, "maximum": 1, "default": 0.5,
                      "description": "At 1 the foot touches the triangle's corners."},
    "edge_weight": {"type": "number", "minimum": 0.34, "maximum": 0.5, "default": 0.4,
                    "description": "At 0.5 the foot touches the middles of its edges."},
    "density": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.24,
                "description": "The share of triangles that grow one, on average over seeds."},
    "clustering": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.7,
                   "description": "0 scatters them evenly; 1 gathers them in patches."},
    "variation": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.6,
                  "description": "Random length, girth and lean."},
    "progress": {"type": "number", "minimum": 0, "maximum": 1, "default": 1,
                 "description": "Growth: none at 0, all full at 1."},
    "color": {"format": "color", "default": "#4310c4", "description": "At the foot."},
    "tip_color": {"format": "color", "default": "#e3a8ff", "description": "At the tip."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.09,
                  "description": "The spacing of the feet; 0 takes the file's own triangles."}
  },
  "smooth": true,
  "passes": {
    "crystal": {"vertices": 30, "triangles": 18, "faceted": true, "cull": "1"},
    "averted": {"vertices": 30, "triangles": 18, "faceted": true}
  },
  "reach": "length + max(sharpness, 0) + thickness + max(skew, 0)",
  "fullest": {"progress": 1},
  "showcase": {"animate": {"params.progress": [0, 1, 0]}, "loop": true, "easing": "smooth"}
}*/

// Noise on the logistic scale that `rarity` uses: high in the middle of a patch.
vec4 patches(Triangle t) {
    return noise(t.rest_m * 1.7 + 11.0) * 4.3;
}

// Even in [0, 1), and low where a crystal is likely.
float rarity(Triangle t, float patch_height) {
    float chance = clamp(random(t.i, 0u), 1e-6, 1.0 - 1e-6);
    float scatter = (1.0 - p_clustering) * (1.0 - 0.3 * p_clustering);
    float mixed = scatter * log(chance / (1.0 - chance)) -
                  sqrt(1.0 - scatter * scatter) * patch_height;
    return min(1.0 / (1.0 + exp(-mixed)), 0.999999);
}

// The likeliest crystals start first, so that a patch spreads from its middle.
float growth(Triangle t, float rare) {
    float start = 0.35 * rare / p_density + 0.2 * random(t.i, 1u);
    return smoothstep(start, start + 0.44, p_progress);
}

bool grows(Triangle t) {
    float rare = rarity(t, patches(t).w);
    return rare < p_density && growth(t, rare) > 0.0;
}

// A crystal is open at its foot, so its back faces can show only when that is toward the eye.
bool shows_foot(Triangle t) {
    return !u_exporting && dot(t.n, toward_eye(t.m)) < 0.05;
}

bool crystal_wanted(Triangle t) {
    return grows(t) && !shows_foot(t);
}

bool averted_wanted(Triangle t) {
    return grows(t) && shows_foot(t);
}

// From the triangle's centre to point k of the foot.
vec3 spoke(Triangle t, int k) {
    float u = p_corner_weight, v = p_edge_weight;
    vec3 weights = k % 2 == 0 ? vec3(u, vec2(0.5 - 0.5 * u)) : vec3(v, v, 1.0 - 2.0 * v);
    weights = k < 2 ? weights : k < 4 ? weights.zxy : weights.yzx;
    vec3 outward = mat3(t.a - t.m, t.b - t.m, t.c - t.m) * weights;
    return outward + unit(outward) * (p_thickness + (k < 3 ? 0.0 : p_skew));
}

// data.x is the distance from the middle of the facet, y is half its width there, z is the distance
// from the shoulder, and w is the share of the height.
void emit_side(vec3 foot, vec3 shoulder, vec3 tip, vec3 left, vec3 right) {
    vec3 wall = unit(cross(right - left, shoulder - foot));
    vec3 slope = tip - shoulder - 0.5 * (left + right), roof = unit(cross(right - left, slope));
    float half_width = 0.5 * distance(left, right), below = -distance(foot, shoulder);
    emit(foot + left, wall, AT_M, vec4(-half_width, half_width, below, 0.0));
    emit(foot + right, wall, AT_M, vec4(half_width, half_width, below, 0.0));
    emit(shoulder + left, wall, AT_M, vec4(-half_width, half_width, 0.0, 0.8));
    emit(shoulder + right, wall, AT_M, vec4(half_width, half_width, 0.0, 0.8));
    emit(tip, roof, AT_M, vec4(0.0, 0.0, length(slope), 1.0));
    end_strip();
}

void crystal_emit(Triangle t) {
    vec4 field = patches(t);
    float rare = rarity(t, field.w), grown = growth(t, rare);
    float middle = 1.0 - rare / p_density, stunted = smoothstep(0.15, 0.8, random(t.i, 2u));
    float size = mix(1.0, min(1.3 * middle, 1.0), p_clustering) *
                 (1.0 - p_variation * stunted * 0.9);
    float girth = mix(1.0, size, 0.6) * (1.0 + p_variation * (random(t.i, 3u) - 0.3) * 0.8);

    // Crystals lean at random, and away from the middle of their patch.
    vec3 lean = 0.75 * p_variation * random_direction(t.i, 4u) - 0.03 * p_clustering * field.xyz;
    lean = t.turn * lean;
    vec3 axis = unit(t.n + lean - t.n * dot(lean, t.n));
    // A cell only comes close to the surface, so a crystal on one is rooted a little below it.
    vec3 foot = t.m - axis * (0.3 * u_cell * grown);
    vec3 shoulder = t.m + axis * (p_length * size * grown);
    vec3 tip = shoulder + axis * (p_sharpness * sqrt(size) * grown);

    float width = girth * sqrt(grown);
    vec3 first = spoke(t, 0) * width, left = first;
    for (int k = 1; k <= 6; k++) {
        vec3 right = k < 6 ? spoke(t, k) * width : first;
        piece = vec4(axis, random(t.i, 6u));
        emit_side(foot, shoulder, tip, left, right);
        left = right;
    }
}

// A value from -1 to 1 for each whole number, with a ramp of this width from one to the next.
vec2 stripes(vec2 place, vec2 width) {
    vec2 index = floor(place);
    vec4 values = abs(fract(vec4(index, index + 1.0) * 0.382) * 4.0 - 2.0) - 1.0;
    return mix(values.xy, values.zw, min((place - index) / width, 1.0));
}

// A gem is mostly light that went in somewhere else. The view is bent through the facet and off
// imagined ones behind it, which slide as the crystal turns. Each sees its own part of the studio.
void crystal_shade(inout Surface s) {
    float height = s.data.w, chance = s.piece.w;
    vec3 tint = mix(sqrt(p_color), sqrt(p_tip_color), saturate(height * height * (0.45 + 0.6 * chance)));
    tint *= tint;

    vec3 view = toward_eye(s.position), axis = s.piece.xyz, side = cross(axis, s.normal);
    vec3 inward = refract(-view, s.normal, 0.62);
    float facing = saturate(dot(s.normal, view));
    float pixel = pixel_size(s.position) * inversesqrt(facing + 0.02), girth = s.data.y + pixel;
    float across = 0.55 * s.data.x / girth + 1.6 * dot(inward, side);
    float along = 2.0 * height + 1.6 * dot(inward, axis) + 9.0 * chance + dot(s.normal, vec3(1.7, 2.3, 1.1));
    vec2 tilt = stripes(vec2(along + across, 0.6 * along - 1.3 * across), vec2(0.8, 1.2) * pixel / girth);
    vec3 back = unit(s.normal + side * (1.1 * tilt.x) + axis * (0.8 * tilt.y));
    vec3 within = studio_reflection(u_camera * reflect(inward, back), 0.3);
    float path = 0.5 + 0.3 * tilt.x + 0.2 * tilt.y;
    within *= (0.12 + 2.2 * path * path) * (0.45 + 0.9 * height);
    within *= inversesqrt(1.0 + 0.1 * within * within);

    float edge = min(s.data.y - abs(s.data.x), abs(s.data.z));
    float rim = saturate(1.0 - edge / (0.9 * pixel)) * saturate(s.data.y / pixel * 0.4 + s.data.w - 0.8);
    float key = saturate(dot(u_camera * s.normal, vec3(-0.3, 0.35, 0.89)));
    key *= key; key *= key; key *= key; key *= key;

    s.alpha = s.occlusion = 1.0;
    s.transmission = 0.0;
    s.metallic = 0.0;
    s.roughness = 0.12;
    s.color = tint * tint * 0.4;
    s.emission = tint * mix(tint, vec3(1.0), min(within, 1.0) * 0.6 + 0.3) * within + 0.04 * within * within
               + mix(tint, vec3(1.0), 0.35) * rim * (0.1 + 1.2 * height * height) * (0.3 + path)
               + key * key * 0.9 * height * sqrt(tint);
    if (u_exporting) { s.color = tint; s.emission = vec3(0.0); }
}

void averted_emit(Triangle t) {
    crystal_emit(t);
}

void averted_shade(inout Surface s) {
    crystal_shade(s);
}
