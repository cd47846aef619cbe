// Lights a surface and develops it into an sRGB sample with premultiplied alpha. Doing that here
// keeps the framebuffer at 8 bits a channel, which llvmpipe draws and reads much faster than floats.

in vec3 v_position;
#ifdef FACETED
flat
#endif
in vec3 v_normal;
#ifdef COLORS
in vec4 v_color;
#else
const vec4 v_color = vec4(1.0);
#endif
#ifdef MAPS
in vec4 v_uv;
#else
const vec4 v_uv = vec4(0.0);
#endif
#ifdef PASS_EMIT
in vec4 v_data;
flat in vec4 v_piece;
#endif

layout(location = 0) out vec4 o_color;
layout(location = 1) out vec4 o_glow;

uniform float u_alpha_cutoff;
uniform float u_exposure;
uniform vec3 u_relief_axis;

vec3 reflected(Surface s) {
    vec3 n = u_camera * s.normal, v = u_camera * toward_eye(s.position);
    float facing = dot(n, v), slant = 1.0 - saturate(facing);
    float grazing = slant * slant * slant * slant * slant * (1.0 - s.roughness);
    vec3 head_on = mix(vec3(0.04), s.color, s.metallic);
    vec3 mirror = mix(head_on, vec3(1.0), grazing);
    vec3 matte = s.color * ((1.0 - s.metallic) * 0.96 * (1.0 - grazing));

    // The rougher a surface, the more its reflection spreads into the diffuse light.
    vec3 diffuse = studio_diffuse(n);
    float spread = s.roughness * s.roughness * s.roughness;
    vec3 glossy = mix(studio_reflection(2.0 * facing * n - v, s.roughness), diffuse, spread);
    float reaching = s.occlusion * studio_falloff(u_camera * s.position);
    return (matte * diffuse + mirror * glossy) * reaching;
}

// Leaves colours alone up to a knee, then eases them toward white without a shift of hue.
vec3 tone_curve(vec3 light) {
    const float KNEE = 0.72, ROOM = 1.0 - KNEE;
    float top = max(peak(light), KNEE), over = top - KNEE;
    float eased = KNEE + ROOM * over / (over + ROOM), lost = top - eased;
    return mix(light * (eased / top), vec3(eased), lost / (lost + 5.0));
}

// Emission saturates a channel at a time, so that hot orange passes through yellow to white.
vec3 add_emission(vec3 shown, vec3 emission) {
    vec3 hot = emission + 0.012 * max(peak(emission) - 2.0, 0.0);
    vec3 knee = max(shown, 0.7), room = 1.0 - knee, over = max(shown + hot - knee, 0.0);
    return min(shown + hot, knee) + over * room * inversesqrt(room * room + over * over + 1e-12);
}

vec3 encode_srgb(vec3 linear) {
    vec3 curve = 1.055 * pow(max(linear, 0.0031308), vec3(1.0 / 2.4)) - 0.055;
    return min(curve, 12.92 * linear);
}

// Points and lines have no sides, and often no normal: then a line faces the eye and a point is a bead.
vec3 loose_normal() {
    vec3 facing = toward_eye(v_position), made_up = facing;
#ifdef POINTS
    vec2 offset = 2.0 * gl_PointCoord - 1.0;
    if (dot(offset, offset) > 1.0)
        discard;
    made_up += vec3(0.6 * offset, 0.0) * u_camera;
#endif
    return dot(v_normal, v_normal) < 0.01 ? made_up : faceforward(v_normal, -facing, v_normal);
}

// 24 bits, from -8 to 8.
vec4 pack_relief(vec3 position) {
    uint bits = uint(saturate(dot(position, u_relief_axis) / 16.0 + 0.5) * 16777215.0);
    return vec4(vec3(uvec3(bits, bits >> 8, bits >> 16) & 255u) / 255.0, 1.0);
}

void main() {
#if defined(POINTS) || defined(LINES)
    Surface s = material_surface(v_position, loose_normal(), true, v_color, v_uv);
#else
    Surface s = material_surface(v_position, v_normal, gl_FrontFacing, v_color, v_uv);
#endif
#ifdef PASS_EMIT
    s.data = v_data;
    s.piece = v_piece;
#endif
#ifdef SHADE
    SHADE(s);
#endif
#ifdef MASK
    if (s.alpha < u_alpha_cutoff)
        discard;
#endif
    vec3 emission = s.emission * u_exposure;
    // The eye adapts to a glowing surface, which keeps its colour from washing out in the studio.
    float adapted = u_exposure / (1.0 + 16.0 * peak(emission));
    vec3 shown = s.unlit ? min(s.color * u_exposure, 1.0) : tone_curve(reflected(s) * adapted);
    float alpha = u_blended ? s.alpha : 1.0;
    o_color = vec4(encode_srgb(add_emission(shown, emission)), 1.0) * alpha;
    o_glow = vec4(emission / (4.0 + peak(emission)), 1.0) * alpha;
#ifdef RELIEF
    o_color = pack_relief(v_position);
#endif
}
