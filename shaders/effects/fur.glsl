/*{
  "summary": "Curved, tapering blades that sway with time: fur or grass.",
  "params": {
    "length": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.11,
               "description": "Of the longest blade."},
    "width": {"type": "number", "minimum": 0.001, "maximum": 0.1, "default": 0.01,
              "description": "Of a blade at its root."},
    "density": {"type": "number", "minimum": 0, "maximum": 1, "default": 1,
                "description": "At 1, each triangle grows five blades."},
    "droop": {"type": "number", "minimum": -2, "maximum": 2, "default": 0.45,
              "description": "How far blades bend down; below 0 they bend up, like grass."},
    "tousle": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.5,
               "description": "Random length and lean."},
    "sway": {"type": "number", "minimum": 0, "maximum": 2, "default": 0.35,
             "description": "How far the wind bends them."},
    "speed": {"type": "number", "minimum": -10, "maximum": 10, "default": 0.5,
              "description": "Gusts a second."},
    "color": {"format": "color", "default": "#ffffff", "description": "Of the tips."},
    "tint": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.16,
             "description": "0 keeps the colour of the surface; 1 gives the whole blade `color`."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.045,
                  "description": "The spacing of the tufts; 0 takes the file's own triangles."}
  },
  "phases": {"gust": "time * speed"},
  "surface": "shaded",
  "smooth": true,
  "passes": {"tuft": {"vertices": 35, "triangles": 25, "solid": true}},
  "reach": "length",
  "showcase": {"animate": {"time": [0, "1 / abs(speed)"]}, "loop": true}
}*/

const int BLADES = 5;

// The skin lies in the coat's shade.
void surface_shade(inout Surface s) {
    s.occlusion *= 1.0 - 0.25 * p_density * smoothstep(0.0, 0.04, p_length);
    s.roughness = mix(s.roughness, 1.0, p_density * smoothstep(0.0, 0.04, p_length));
}

int blade_count(Triangle t) {
    return min(int(p_density * float(BLADES) + random(t.i, 0u)), BLADES);
}

// The model hides nearly all of its far side, so a picture gets by with one blade of each tuft there.
// The others narrow away one after another, which a turning model does not show.
float blades_shown(Triangle t) {
    float facing = u_exporting ? 1.0 : dot(t.n, toward_eye(t.m));
    return mix(1.0, float(BLADES), saturate((facing + 0.55) / 0.4));
}

bool tuft_wanted(Triangle t) {
    return p_length > 0.0 && blade_count(t) > 0;
}

// A blade turns its flat side to the eye and is lit as the surface it stands on, which keeps a coat
// soft. data.x runs from root to tip.
void emit_blade(Triangle t, uint id, vec3 drift, float width) {
    vec2 place = vec2(random(id, 1u), random(id, 2u));
    place = place.x + place.y > 1.0 ? 1.0 - place : place;
    vec3 weights = vec3(place, 1.0 - place.x - place.y), up = unit(normal_at(t, weights));
    vec3 root = point_at(t, weights) - up * (0.08 * u_cell);
    vec3 lean = t.turn * random_direction(id, 3u);
    vec3 start = unit(up + lean * 0.4 * p_tousle);
    vec3 finish = unit(start + drift + lean * 0.4 * p_tousle);
    float size = p_length * (1.0 - 0.6 * p_tousle * random(id, 5u));
    vec3 side = unit(cross(start + finish, toward_eye(root))) * (0.5 * width);
    piece.x = random(id, 6u);
    for (int joint = 0; joint < 4; joint++) {
        float along = float(joint) / 3.0;
        vec3 spine = root + mix(start, finish, along * 0.75) * (size * along);
        vec3 normal = up + finish * (0.5 * along), spread = side * (1.0 - along * along);
        emit(spine - spread, normal, weights, vec4(along));
        if (joint < 3)
            emit(spine + spread, normal, weights, vec4(along));
    }
    end_strip();
}

void tuft_emit(Triangle t) {
    vec4 swirl = noise(t.rest_m * 4.0);
    float gust = phase_angle(phase_gust) - dot(t.rest_m, vec3(5.0, 2.0, 3.0)) + swirl.w;
    vec3 wind = vec3(sin(gust), 0.25 * cos(gust), 0.5 * cos(gust)) * p_sway;
    vec3 drift = 2.0 * (wind - vec3(0.0, p_droop, 0.0)) + t.turn * swirl.xyz * (0.3 * p_tousle);
    drift -= t.n * min(dot(drift, t.n), 0.0);
    float count = min(float(blade_count(t)), blades_shown(t));
    for (float blade = 0.0; blade < count; blade++)
        emit_blade(t, t.i * uint(BLADES) + uint(blade), drift, p_width * saturate(count - blade));
}

void tuft_shade(inout Surface s) {
    float along = s.data.x;
    s.normal = s.front ? s.normal : -s.normal;
    s.color = mix(s.color, p_color, saturate(p_tint * (along * along + p_tint * p_tint)));
    s.color *= 0.85 + 0.3 * s.piece.x;
    // Light passes through the outer hairs, so tips are bright, and most of all around the outline.
    float slant = 1.0 - saturate(dot(s.normal, toward_eye(s.position)));
    s.occlusion *= mix(0.8, 1.5 + 0.7 * slant * slant, along);
    s.metallic = 0.0;
    s.roughness = 1.0;  // Quickest to light.
}
