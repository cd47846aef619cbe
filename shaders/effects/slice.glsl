/*{
  "summary": "A sweeping plane turns the surface into thin slabs that swing about its axis.",
  "params": {
    "progress": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.5,
                 "description": "Whole at 0, all slabs at 1."},
    "direction": {"format": "direction", "maximum": 1000, "default": [0, -1, 0],
                  "description": "Where the plane travels, and the axis of the swing."},
    "band": {"type": "number", "minimum": 0.01, "maximum": 10, "default": 0.35,
             "description": "How far behind the plane a slab has come fully loose."},
    "thickness": {"type": "number", "minimum": 0.02, "maximum": 1, "default": 0.085,
                  "description": "From one slab to the next."},
    "gap": {"type": "number", "minimum": 0, "maximum": 0.95, "default": 0.36,
            "description": "The share of that which opens up."},
    "swing": {"type": "number", "minimum": 0, "maximum": 180, "default": 24,
              "description": "Degrees, either way."},
    "shift": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.05,
              "description": "How far slabs slide off the axis."},
    "speed": {"type": "number", "minimum": -10, "maximum": 10, "default": 0.5,
              "description": "Swings a second."},
    "edge_color": {"format": "color", "maximum": 100, "default": [0.05, 1.1, 2.4],
                   "description": "The glow of the cuts; black for none."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.035,
                  "description": "The pieces' edge length; 0 takes the file's own triangles."}
  },
  "phases": {"swing": "time * speed"},
  "surface": "cut",
  "anchored": true,
  "smooth": true,
  "passes": {
    "slab": {"vertices": 24, "triangles": 16},
    "stack": {"vertices": 24, "triangles": 16, "copies": 26}
  },
  "reach": "shift + min(swing / 400, 0.3)",
  "glow": 1.6,
  "showcase": {"animate": {"params.progress": [0, 1, 0], "time": [0, "1 / abs(speed)"]},
               "loop": true}
}*/

// The slabs that one run of a pass can cut. A triangle that crosses more goes to "stack", whose
// copies reach across the whole model at the least thickness.
const int MAX_CUTS = 4;

// In slabs, from where the plane starts. The offset keeps the model's first face inside a slab.
float level(vec3 position) {
    return (dot(position, p_direction) + extent_along(p_direction)) / p_thickness + 0.01;
}

float plane_level() {
    return p_progress * (2.0 * extent_along(p_direction) + p_band) / p_thickness;
}

float kept(vec3 position) {
    return level(position) - ceil(plane_level());
}

// How many slabs the triangle lies in, or 0 before the plane gets to it.
int cuts_of(Triangle t) {
    vec3 levels = vec3(level(t.rest_a), level(t.rest_b), level(t.rest_c));
    float first = floor(-peak(-levels));
    return first < ceil(plane_level()) ? int(floor(peak(levels)) - first) + 1 : 0;
}

bool slab_wanted(Triangle t) {
    return cuts_of(t) > 0 && cuts_of(t) <= MAX_CUTS;
}

bool stack_wanted(Triangle t) {
    return cuts_of(t) > MAX_CUTS;
}

struct Slab {
    mat3 turn;
    vec3 shift;
    float low, high;  // Levels.
};

Slab slab_at(float index, float loose) {
    float angle = phase_angle(phase_swing) + index * p_thickness * 7.0;
    uint id = uint(index);
    vec3 slide = cross(p_direction, random_direction(id, 0u));
    float swing = sin(angle) + 0.35 * sin(angle + TAU * random(id, 2u));
    return Slab(rotation(p_direction, radians(p_swing) * loose * swing / 1.35),
                slide * (p_shift * loose * cos(angle)), index, index + 1.0 - p_gap * loose);
}

// The triangle's corners in order of level, as weights, and those levels.
struct Sorted {
    mat3 corners;
    vec3 levels;
    bool mirrored;
};

Sorted sort_corners(Triangle t) {
    vec3 levels = vec3(level(t.rest_a), level(t.rest_b), level(t.rest_c));
    vec3 above = vec3(levels.x > levels.y, levels.y > levels.z, levels.z >= levels.x);
    vec3 rank = above + 1.0 - above.zxy;
    mat3 corners = mat3(equal(rank, vec3(0.0)), equal(rank, vec3(1.0)), equal(rank, vec3(2.0)));
    return Sorted(corners, levels * corners, determinant(corners) < 0.0);
}

vec3 crossing(Sorted sorted, int from, int to, float at) {
    float span = max(sorted.levels[to] - sorted.levels[from], 1e-9);
    return mix(sorted.corners[from], sorted.corners[to],
               saturate((at - sorted.levels[from]) / span));
}

// The two ends of the triangle's cut at a level. data.xy are the levels to the slab's two faces.
void emit_cut(Triangle t, Sorted sorted, Slab slab, float at, vec3 across, vec3 around) {
    for (int end = 0; end < 2; end++) {
        vec3 weights = (end == 0) != sorted.mirrored ? across : around;
        emit(slab.turn * point_at(t, weights) + slab.shift, slab.turn * normal_at(t, weights),
             weights, vec4(at - slab.low, slab.high - at, 0.0, 0.0));
    }
}

void emit_slab(Triangle t, Sorted sorted, Slab slab) {
    vec3 cuts = clamp(sorted.levels, slab.low, slab.high);
    for (int k = 0; k < 3; k++) {
        bool own = cuts[k] == sorted.levels[k];
        vec3 around = cuts[k] < sorted.levels.y ? crossing(sorted, 0, 1, cuts[k])
                                                : crossing(sorted, 1, 2, cuts[k]);
        vec3 across = own && k != 1 ? sorted.corners[k] : crossing(sorted, 0, 2, cuts[k]);
        if (k != 1 || own)
            emit_cut(t, sorted, slab, cuts[k], across, own ? sorted.corners[k] : around);
    }
    end_strip();
}

// Cells are trimmed to the loose slabs. The file's own triangles also supply the part at rest.
void slab_emit(Triangle t) {
    Sorted sorted = sort_corners(t);
    float index = floor(sorted.levels.x) + float(copy_index() * MAX_CUTS);
    vec3 gradient = t.turn * p_direction / p_thickness;
    float end = floor(sorted.levels.z) + 1.0;
    end = u_cell > 0.0 ? min(end, ceil(plane_level())) : end;
    for (int cut = 0; cut < MAX_CUTS && index < end; cut++, index++) {
        piece.x = smoothstep(0.0, p_band, (plane_level() - index) * p_thickness);
        Slab slab = slab_at(index, piece.x);
        piece.y = change_in_a_pixel(slab.turn * t.m, slab.turn * t.n, slab.turn * gradient);
        if (sorted.levels.x <= slab.high)
            emit_slab(t, sorted, slab);
    }
}

void slab_shade(inout Surface s) {
    float pixels = u_exporting ? 1e9 : min(s.data.x, s.data.y) / s.piece.y;
    float parted = smoothstep(0.0, 0.15, s.piece.x);
    float glow = saturate(1.0 - pixels / 1.6) * parted;
    make_incandescent(s, p_edge_color * (glow * glow * (1.5 - 0.8 * s.piece.x)));
    // The inside starts in the light that it had as part of the surface.
    s.occlusion *= s.front ? 1.0 : mix(1.0, 0.4 / u_back_light, parted);
}

void stack_emit(Triangle t) {
    slab_emit(t);
}

void stack_shade(inout Surface s) {
    slab_shade(s);
}
