// The studio: three softboxes and a dome that travel with the camera. It is all arithmetic, which
// on llvmpipe costs a fraction of one filtered cube map lookup. Directions have +Z toward the eye.

// One light in each column.
const mat3 LIGHT_DIRECTIONS = mat3(normalize(vec3(-0.54, 0.62, 0.58)),   // key
                                   normalize(vec3(0.80, 0.02, 0.60)),    // fill
                                   normalize(vec3(0.66, 0.30, -0.70)));  // rim
const mat3 LIGHT_COLORS = mat3(vec3(1.00, 0.965, 0.90) * 1.16, vec3(0.88, 0.94, 1.00) * 0.17,
                               vec3(0.92, 0.96, 1.00) * 0.80);

// What a white matte surface with this normal sends back.
vec3 studio_diffuse(vec3 n) {
    // A wide light reaches a little past the horizon of a surface.
    vec3 lit = max(n * (LIGHT_DIRECTIONS * 0.8) + 0.2, 0.0);
    vec3 dome = vec3(0.15, 0.154, 0.169) + vec3(0.06, 0.071, 0.091) * n.y;
    return dome + LIGHT_COLORS * (lit * (0.45 * lit + 0.55));
}

// The light that arrives from around a direction, as a surface of this roughness gathers it.
// A light is hard-edged in a mirror and long-tailed on a rough surface, with about the same energy.
vec3 studio_reflection(vec3 r, float roughness) {
    // Sizes are in units of 1 - cos(angle).
    float alpha = roughness * roughness, blur = 2.0 * alpha * alpha, inverse = 1.0 / (0.07 + blur);
    vec3 t = (1.0 - r * LIGHT_DIRECTIONS) * inverse, t3 = t * t * t;
    float soft = min(3.0 * blur * inverse, 1.0);
    vec3 boxes = 0.5 * inverse / (1.0 + mix(t3 * t3, t * (t + 2.0), soft));

    float sky = saturate(0.5 + (r.y + 0.18) / (0.10 + 3.0 * alpha));
    float dome = mix(0.13, 0.44 + 0.16 * (r.y + r.z), sky) + 0.05 * r.z;
    return dome + LIGHT_COLORS * boxes;
}

uniform float u_falloff_scale;  // Below 1 when a pose spreads the model out.

// The key light falls off across the model, which tells parallel faces apart. This is its square
// root, which is about how it scales an sRGB value. The position is along the camera's axes.
float studio_falloff(vec3 position) {
    return 0.97 + clamp(dot(position, vec3(-0.02, 0.05, 0.075)) * u_falloff_scale, -0.1, 0.1);
}

// The studio is set up about each line of sight, so that light depends on one direction alone. In
// perspective that also gives a flat face a gentle gradient. This turns `n` as `sight` turns to +Z.
vec3 studio_turn(vec3 n, vec3 sight) {
    float facing = dot(n, sight);
    return vec3(n.xy - sight.xy * ((n.z + facing) / (1.0 + sight.z)), facing);
}

// All that a matcap needs of a vertex.
vec4 studio_vertex(vec3 position, vec3 normal) {
    return vec4(studio_turn(u_camera * normal, u_camera * toward_eye(position)),
                studio_falloff(u_camera * position));
}

vec3 studio_reflected(vec3 n, vec3 color, float metallic, float roughness) {
    float slant = 1.0 - max(n.z, 0.0), slant2 = slant * slant;
    float grazing = slant2 * slant2 * slant * (1.0 - roughness);
    vec3 mirror = (0.04 + (color - 0.04) * metallic) * (1.0 - grazing) + grazing;
    vec3 matte = color * ((1.0 - metallic) * 0.96 * (1.0 - grazing));

    // The rougher a surface, the more its reflection spreads into the diffuse light.
    vec3 diffuse = studio_diffuse(n);
    vec3 glossy = studio_reflection(2.0 * n.z * n - vec3(0.0, 0.0, 1.0), roughness);
    return matte * diffuse + mirror * mix(glossy, diffuse, roughness * roughness * roughness);
}
