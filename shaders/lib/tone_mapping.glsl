// Tone mapping: turns linear light into sRGB.

uniform float u_exposure;

// Leaves colours alone up to a knee, then eases them toward white without a shift of hue.
vec3 tone_curve(vec3 light) {
    const float KNEE = 0.72, ROOM = 1.0 - KNEE;
    float top = max(peak(light), KNEE), over = top - KNEE;
    float lost = over * over / (over + ROOM), eased = top - lost, pale = lost / (lost + 5.0);
    return light * (eased * (1.0 - pale) / top) + eased * pale;
}

// Emission saturates a channel at a time, so that hot orange passes through yellow to white.
vec3 add_emission(vec3 shown, vec3 emission) {
    vec3 sum = shown + emission + 0.012 * max(peak(emission) - 2.0, 0.0);
    vec3 knee = max(shown, 0.7), room = 1.0 - knee, plain = min(sum, knee), over = sum - plain;
    // A compiler may fold a tiny addend into the 1.0 above, so the divisor is bounded instead.
    return plain + over * room / max(room + 0.8 * over, 1e-9);
}

// A fit within a tenth of one step in 255, at a third of the cost of pow().
vec3 encode_srgb(vec3 linear) {
    vec3 x = max(linear, 0.0031308), root = sqrt(x);
    return min(0.833756 * root + 0.29811 * sqrt(root) - 0.055323 * x - 0.076905, 12.92 * linear);
}

// A matcap is a small table of one plain material's shaded colour, by normal. The half sphere that
// faces the eye is flattened onto its disc in a way that keeps detail at the rim.
vec2 matcap_point(vec3 n) {
    return 0.5 + n.xy * (0.49 / (length(n) + abs(n.z) + 1e-9));
}

vec3 matcap_normal(vec2 point) {
    vec2 p = (point - 0.5) / 0.49;
    return normalize(vec3(2.0 * p, max(1.0 - dot(p, p), 0.0)));
}
