// Lights a surface and tone maps it into an sRGB sample with premultiplied alpha. Doing that here
// keeps the framebuffer at 8 bits a channel, which llvmpipe draws and reads far faster than floats.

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
uniform vec3 u_depth_axis;
uniform vec4 u_sight;  // Scale and offset from a sample's place to its line of sight.

// Points and lines have no sides, and often no normal: then a line faces the eye, and a point is
// shaded as a small sphere.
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
vec4 pack_depth(vec3 position) {
    uint bits = uint(saturate(dot(position, u_depth_axis) / 16.0 + 0.5) * 16777215.0);
    return vec4(vec3(uvec3(bits, bits >> 8, bits >> 16) & 255u) / 255.0, 1.0);
}

vec3 lit(Surface s, vec3 emission) {
    // The eye adapts to a glowing surface, which keeps its colour from washing out in the studio.
    float gain = u_exposure * s.occlusion / (1.0 + 16.0 * peak(emission));
#ifdef ENVIRONMENT
    vec3 glossy = environment_specular(reflect(-toward_eye(s.position), s.normal), s.roughness);
    vec3 dielectric = mix(s.color * environment_diffuse(s.normal), glossy, 0.04);
    return min(tone_curve(mix(dielectric, s.color * glossy, s.metallic) * gain), 1.0);
#endif
    float falloff = studio_falloff(u_camera * s.position);
    vec3 sight = normalize(vec3(gl_FragCoord.xy * u_sight.xy + u_sight.zw, 1.0));
    vec3 normal = studio_turn(u_camera * s.normal, sight);
    vec3 light = studio_reflected(normal, s.color, s.metallic, s.roughness);
    return min(tone_curve(light * gain) * (falloff * falloff), 1.0);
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
    vec3 shown = s.unlit ? min(s.color * u_exposure, 1.0) : lit(s, emission);
#if defined(SHADE) || defined(EMISSIVE)
    shown = add_emission(shown, emission);
#endif
    float alpha = u_blended ? s.alpha : 1.0;
    o_color = vec4(encode_srgb(shown), 1.0) * alpha;
    o_glow = vec4(emission / (4.0 + peak(emission)), 1.0) * alpha;
#ifdef DEPTH_MAP
    o_color = pack_depth(v_position);
#endif
}
