// The light of an environment map. image/prefilter.h describes its levels, and
// render/environment.c lays them out. Directions are unit vectors in effect space.
#ifdef WITH_ENVIRONMENT

layout(binding = 1) uniform highp sampler2D u_environment;
uniform vec2 u_environment_size;   // Of level 0, without its border.
uniform float u_environment_turn;  // light.rotation, in turns.

// Where a direction lies in the equirectangular picture, whose centre is toward +X. The tiny addend
// keeps the angle defined at the poles.
vec2 environment_point(vec3 direction) {
    float around = atan(direction.z, direction.x + 1e-12) / TAU;
    float down = acos(clamp(direction.y, -1.0, 1.0)) * (2.0 / TAU);
    return vec2(fract(around + 0.5 + u_environment_turn), down);
}

// Levels 1 to 4 have 384, 192, 96 and 48 rows, and the rest 48. Each has a border of one texel.
vec3 environment_level(vec2 point, float level) {
    float rows = level < 1.5 ? 384.0 : level < 2.5 ? 192.0 : level < 3.5 ? 96.0 : 48.0;
    float left = 1536.0 - 4.0 * rows + 96.0 * max(level - 4.0, 0.0) + 2.0 * (level - 1.0);
    vec2 blurred = vec2(left, u_environment_size.y + 2.0) + point * vec2(2.0 * rows, rows);
    vec2 texel = (level < 0.5 ? point * u_environment_size : blurred) + 1.0;
    return textureLod(u_environment, texel / vec2(textureSize(u_environment, 0)), 0.0).rgb;
}

// The radiance from around a direction, as a surface of this perceptual roughness gathers it.
vec3 environment_specular(vec3 direction, float roughness) {
    vec2 point = environment_point(direction);
    float level = clamp(10.0 * sqrt(max(roughness, 0.0)) - 2.0, 0.0, 8.0);
    float sharper = min(floor(level), 7.0);
    return mix(environment_level(point, sharper), environment_level(point, sharper + 1.0),
               level - sharper);
}

// What a white matte surface with this normal sends back.
vec3 environment_diffuse(vec3 normal) {
    return environment_level(environment_point(normal), 8.0);
}

#endif
