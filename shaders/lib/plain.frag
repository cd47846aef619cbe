// Looks a plain surface up in its matcap; see tone_mapping.glsl.

in vec4 v_studio;

layout(location = 0) out vec4 o_color;
layout(location = 1) out vec4 o_glow;
layout(binding = 5) uniform lowp sampler2D u_matcap;

void main() {
    vec2 point = matcap_point(gl_FrontFacing ? v_studio.xyz : -v_studio.xyz);
    float light = gl_FrontFacing ? v_studio.w : v_studio.w * u_back_light;
    o_color = vec4(texelFetch(u_matcap, ivec2(point * 512.0), 0).rgb * light, 1.0);
    o_glow = vec4(0.0);
}
