// Looks a plain surface up in its swatch; see film.glsl.

in vec4 v_studio;

layout(location = 0) out vec4 o_color;
layout(location = 1) out vec4 o_glow;
layout(binding = 5) uniform lowp sampler2D u_swatch;

void main() {
    vec2 point = swatch_point(gl_FrontFacing ? v_studio.xyz : -v_studio.xyz);
    float light = gl_FrontFacing ? v_studio.w : v_studio.w * u_back_light;
    o_color = vec4(texelFetch(u_swatch, ivec2(point * 512.0), 0).rgb * light, 1.0);
    o_glow = vec4(0.0);
}
