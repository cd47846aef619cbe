// Paints a swatch; see film.glsl.

in vec2 v_point;
layout(location = 0) out vec4 o_color;

void main() {
    vec3 light = studio_reflected(swatch_normal(v_point), u_base_color.rgb, u_finish.x, u_finish.y);
    o_color = vec4(encode_srgb(tone_curve(light * u_exposure)), 1.0);
}
