// The studio: softboxes, strips and dark flags in a pale room, which travel with the camera. It is
// all arithmetic, which on llvmpipe costs less than one filtered texture lookup. Its axes are the
// camera's, with +Z toward the eye, turned by the request's rotation.

const vec3 STUDIO_KEY = normalize(STUDIO_KEY_DIRECTION);
const vec3 STUDIO_FILL = normalize(vec3(0.86, 0.16, 0.48));
const vec3 STUDIO_RIM = normalize(vec3(0.40, 0.68, -0.62));
const vec3 STUDIO_WARM = vec3(1.0, 0.975, 0.935), STUDIO_COOL = vec3(0.94, 0.97, 1.0);

// What a white matte surface with this normal sends back. A wide light reaches a little past the
// horizon of a surface.
vec3 studio_diffuse(vec3 n, float key_share) {
    vec3 lit = max(n * (mat3(STUDIO_KEY, STUDIO_FILL, STUDIO_RIM) * 0.85) + 0.15, 0.0);
    lit *= 0.35 * lit + 0.65;
    float room = 0.36 - 0.04 * n.x + 0.11 * n.y + 0.05 * n.z;
    return STUDIO_WARM * (0.95 * lit.x * key_share) + STUDIO_COOL * (room + 0.13 * lit.y + 0.50 * lit.z);
}

// An elliptical panel, with the squares of its half width and height in radians. It is hard-edged
// in a mirror and long-tailed on a rough surface, with about the same energy.
float studio_panel(vec3 r, vec3 centre, vec2 squares, float blur) {
    float up = dot(r, normalize(vec3(0.0, 1.0, 0.0) - centre * centre.y));
    vec2 inverse = 1.0 / (squares + blur);
    float t = (2.0 - 2.0 * dot(r, centre) - up * up) * inverse.x + up * up * inverse.y;
    float hard = squares.x * inverse.x, edge = hard * t * t * hard;
    float tail = (1.0 - hard) * t * (0.4 + 0.75 * t);
    return sqrt(hard * squares.y * inverse.y) / (1.0 + tail + edge * edge * edge);
}

// The light from around a direction, for a surface whose GGX width is `alpha`. `blur` is the
// square of the angle that it is gathered over.
vec3 studio_specular(vec3 r, float alpha, float blur, float room_share, float key_share) {
    float width = inversesqrt(0.006 + blur);
    float above = clamp((r.y + 0.10) * width, -1.0, 1.0);
    float below = clamp((r.y + 0.36) * width * 0.6, -1.0, 1.0);
    float sky = 0.5 + above * (0.75 - 0.25 * above * above);
    float ground = 0.5 - below * (0.75 - 0.25 * below * below);
    float room = 0.10 + sky * (0.40 + 0.26 * r.y + 0.12 * r.z) + ground * (0.52 + 0.14 * r.z - 0.13 * r.x);
    float flags = studio_panel(r, normalize(vec3(0.46, 0.10, 0.88)), vec2(0.045, 1.0), blur) +
                  studio_panel(r, normalize(vec3(-0.78, -0.10, -0.60)), vec2(0.09, 0.7), blur);
    // The light from behind gives cloth its lustre, but would bleach the flat top of a glossy part.
    float rim = 1.2 + 7.0 * saturate(5.4 * alpha * alpha - 0.2);
    float strips = 2.8 * studio_panel(r, STUDIO_FILL, vec2(0.012, 0.50), blur) +
                   rim * studio_panel(r, STUDIO_RIM, vec2(0.20, 0.05), blur) +
                   2.2 * studio_panel(r, normalize(vec3(-0.96, 0.26, 0.10)), vec2(0.014, 0.30), blur) +
                   30.0 * studio_panel(r, normalize(vec3(0.30, 0.80, 0.52)), vec2(0.004, 0.004), blur);
    float key = 13.0 * studio_panel(r, STUDIO_KEY, vec2(0.045, 0.036), blur);
    room *= (1.0 - 0.92 * min(flags, 1.0)) * room_share;
    return STUDIO_WARM * (key * key_share) + STUDIO_COOL * strips + room;
}
