// Tone mapping, and the sRGB curves.

// The Khronos PBR Neutral curve. Its toe takes away the 4% that every dielectric reflects, so that
// a base colour under even light reaches the image as it is. Bright light eases toward white.
vec3 tone_curve(vec3 light) {
    const float KNEE = 0.76, ROOM = 1.0 - KNEE, DESATURATION = 0.15;
    float low = min(-peak(-light), 0.08);
    light -= low * (1.0 - 6.25 * low);
    float top = max(peak(light), KNEE), over = top - KNEE;
    float lost = over * over / (over + ROOM), eased = top - lost;
    float kept = 1.0 / (DESATURATION * lost + 1.0);
    return light * (eased * kept / top) + eased * (1.0 - kept);
}

// The same fits as in texel.h, at a third of the cost of pow().

vec3 encode_srgb(vec3 linear) {
    vec3 x = max(linear, 0.0031308), root = sqrt(x);
    return min(0.833756 * root + 0.29811 * sqrt(root) - 0.055323 * x - 0.076905, 12.92 * linear);
}

vec3 decode_srgb(vec3 c) {
    vec3 curve = 0.00115308 + c * (0.02630426 + c * (0.570553 + c * (0.5103755 - 0.1089746 * c)));
    return mix(curve, c / 12.92, lessThan(c, vec3(0.04045)));
}
