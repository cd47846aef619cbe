// Bakes a matcap; see tone_mapping.glsl.

in vec2 v_point;
layout(location = 0) out vec4 o_color;

void main() {
    vec3 light = studio_reflected(matcap_normal(v_point), u_base_color.rgb, u_factors.x, u_factors.y);
    o_color = vec4(encode_srgb(tone_curve(light * u_exposure)), 1.0);
}
