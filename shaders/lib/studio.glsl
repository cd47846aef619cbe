// The studio: three softboxes and a dome that travel with the camera. It is all arithmetic, which
// on llvmpipe costs a fraction of one filtered cube map lookup. Directions are the camera's.

const vec3 KEY = normalize(vec3(-0.54, 0.64, 0.56));
const vec3 FILL = normalize(vec3(0.80, 0.02, 0.60));
const vec3 RIM = normalize(vec3(0.66, 0.30, -0.70));
const vec3 KEY_LIGHT = vec3(1.00, 0.965, 0.90) * 1.22;
const vec3 FILL_LIGHT = vec3(0.88, 0.94, 1.00) * 0.19;
const vec3 RIM_LIGHT = vec3(0.92, 0.96, 1.00) * 0.80;

// A wide light reaches a little past the horizon of a surface.
float wrapped(float cosine) {
    float x = saturate(cosine * 0.8 + 0.2);
    return x * mix(x, 1.0, 0.55);
}

// The key light is near enough to fall off across the model, which gives flat faces a gradient and
// tells parallel ones apart.
float studio_falloff(vec3 position) {
    return 0.94 + 0.30 * clamp(dot(position, vec3(-0.42, 0.72, 0.55)), -1.0, 1.0);
}

// What a white matte surface with this normal sends back.
vec3 studio_diffuse(vec3 n) {
    vec3 dome = mix(vec3(0.09, 0.083, 0.078), vec3(0.21, 0.225, 0.26), 0.5 + 0.5 * n.y);
    return dome + KEY_LIGHT * wrapped(dot(n, KEY)) + FILL_LIGHT * wrapped(dot(n, FILL)) +
           RIM_LIGHT * wrapped(dot(n, RIM));
}

// A round light, as a mirror (hard-edged) or a rough surface (long-tailed) shows it, with the same
// energy in both. `size` and `blur` are in units of 1 - cos(angle).
float softbox(float cosine, float size, float blur) {
    float inverse = 1.0 / (size + blur);
    float t = (1.0 - cosine) * inverse, t4 = t * t * t * t;
    float hard = 1.0 / (1.0 + t4 * t4), soft = 1.0 / ((1.0 + t) * (1.0 + t));
    return 0.5 * inverse * mix(hard, soft, saturate(2.5 * blur * inverse));
}

// The light that arrives from around a direction, as a surface of this roughness gathers it.
vec3 studio_reflection(vec3 r, float roughness) {
    float alpha = roughness * roughness, blur = 2.0 * alpha * alpha;
    float sky = saturate(0.5 + (r.y + 0.18) / (0.10 + 3.0 * alpha));
    float dome = mix(0.10 + 0.10 * r.y * r.y, 0.40 + 0.16 * r.y + 0.16 * r.z, sky) + 0.05 * r.z;
    return vec3(0.97, 0.985, 1.0) * dome + KEY_LIGHT * softbox(dot(r, KEY), 0.07, blur) +
           FILL_LIGHT * softbox(dot(r, FILL), 0.06, blur) +
           RIM_LIGHT * softbox(dot(r, RIM), 0.09, blur);
}
