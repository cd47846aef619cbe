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
    "capped": {"vertices": 36, "triangles": 22, "faceted": true, "cull": "1"}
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

// A crystal is open at its foot. A picture closes it where the eye could look in.
bool shows_foot(Triangle t) {
    return !u_exporting && dot(t.n, toward_eye(t.m)) < 0.05;
}

bool crystal_wanted(Triangle t) {
    return grows(t) && !shows_foot(t);
}

bool capped_wanted(Triangle t) {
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

struct Crystal {
    vec3 axis, foot, shoulder, tip;
    float width;  // Scales the spokes.
};

Crystal crystal_on(Triangle t) {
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
    return Crystal(axis, foot, shoulder, tip, girth * sqrt(grown));
}

void crystal_emit(Triangle t) {
    Crystal crystal = crystal_on(t);
    piece = vec4(crystal.axis, random(t.i, 6u));
    vec3 first = spoke(t, 0) * crystal.width, left = first;
    for (int k = 1; k <= 6; k++) {
        vec3 right = k < 6 ? spoke(t, k) * crystal.width : first;
        emit_side(crystal.foot, crystal.shoulder, crystal.tip, left, right);
        left = right;
    }
}

void capped_emit(Triangle t) {
    crystal_emit(t);
    Crystal crystal = crystal_on(t);
    for (int k = 0; k < 6; k++) {
        vec3 corner = crystal.foot + spoke(t, k % 2 == 0 ? k / 2 : 5 - k / 2) * crystal.width;
        emit(corner, -t.n, AT_M, vec4(0.0, 1.0, -1.0, 0.0));
    }
}

// A value from -1 to 1 for each whole number, with a ramp of this width from one to the next.
vec2 stripes(vec2 place, vec2 width) {
    vec2 index = floor(place);
    vec4 values = abs(fract(vec4(index, index + 1.0) * 0.382) * 4.0 - 2.0) - 1.0;
    return mix(values.xy, values.zw, min((place - index) / width, 1.0));
}

// The tilt of the imagined facet that is seen through this point, sideways and lengthways. The view
// is bent on its way in, so those facets slide as the crystal turns.
vec2 inner_tilt(Surface s, vec3 view, vec3 side, float pixel) {
    vec3 inward = refract(-view, s.normal, 0.62);
    float girth = s.data.y + pixel;
    float across = 0.6 * s.data.x / girth + 1.6 * dot(inward, side);
    float along = 2.2 * s.data.w + 1.6 * dot(inward, s.piece.xyz) + 9.0 * s.piece.w +
                  dot(s.normal, vec3(1.7, 2.3, 1.1));
    return stripes(vec2(along + across, 0.6 * along - 1.3 * across), vec2(0.8, 1.2) * pixel / girth);
}

// A gem shows light that went in somewhere else. So it is lit as a tinted mirror whose normal is that
// of an inner facet, and each of those sees its own part of the room.
void crystal_shade(inout Surface s) {
    float height = s.data.w;
    vec3 view = toward_eye(s.position), side = cross(s.piece.xyz, s.normal);
    float facing = saturate(dot(s.normal, view));
    float pixel = pixel_size(s.position) * inversesqrt(facing + 0.02);
    vec2 tilt = inner_tilt(s, view, side, pixel);

    // A long way through the stone is dark and deep in colour, and a short one bright and pale.
    float clear = 0.5 + 0.3 * tilt.x + 0.2 * tilt.y;
    float pale = height * height * (0.3 + 0.5 * s.piece.w) + 0.45 * height * (clear - 0.4);
    vec3 tint = mix(sqrt(p_color), sqrt(p_tip_color), saturate(pale));
    float gain = (0.38 + 3.6 * clear * clear * clear) * (0.7 + 0.85 * height);

    // Edges catch the light, unless the facet is too narrow to show them.
    float edge = min(s.data.y - abs(s.data.x), abs(s.data.z));
    float rim = saturate(1.0 - edge / pixel) * saturate(0.4 * s.data.y / pixel + height - 0.8);
    rim *= (0.15 + 0.85 * height * height) * (0.25 + 0.75 * clear);

    s.color = u_exporting ? tint * tint : mix(tint * tint, vec3(1.0), 0.75 * rim);
    s.normal = unit(s.normal + 0.45 * view + 0.55 * tilt.x * side + 0.4 * tilt.y * s.piece.xyz);
    s.occlusion = mix(gain, 2.6, rim);
    s.metallic = 1.0;
    s.roughness = 0.2;
    s.alpha = 1.0;
    s.transmission = 0.0;
    s.emission = vec3(0.0);
}

void capped_shade(inout Surface s) {
    crystal_shade(s);
}
