// Turns vertices upright, for the rasteriser or for an effect's pass.

layout(location = 0) in vec3 a_position;
layout(location = 1) in vec3 a_normal;
layout(location = 2) in vec4 a_color;
layout(location = 3) in vec4 a_uv;

#ifdef PASS_EMIT
layout(location = 4) in uint a_rank;
layout(location = 5) in float a_mark;
layout(location = 6) in vec3 a_rest;
flat out uint g_rank;
out float g_mark;
out vec3 g_rest;
#define v_position g_position
#define v_normal g_normal
#define v_color g_color
#define v_uv g_uv
#endif

out vec3 v_position;
out vec3 v_normal;
#ifdef COLORS
out vec4 v_color;
#endif
#ifdef MAPS
out vec4 v_uv;
#endif

#if defined(CAPTURE) && !defined(PASS_EMIT)
out vec4 v_shown;
#endif

#if defined(MATCAP) && !defined(PASS_EMIT)
out vec4 v_studio;
#endif

uniform float u_point_size;

void main() {
    v_position = u_upright * a_position + u_origin;
    v_normal = u_upright * a_normal;
#ifdef COLORS
    v_color = a_color;
#endif
#ifdef MAPS
    v_uv = a_uv;
#endif
#ifdef POINTS
    gl_PointSize = u_point_size;
#endif
#ifdef PASS_EMIT
    g_rank = a_rank;
    g_mark = a_mark;
    g_rest = u_upright * a_rest;
#else
    gl_Position = u_projection * vec4(v_position, 1.0);
#ifdef MATCAP
    v_studio = studio_vertex(v_position, v_normal);
#endif
#ifdef CAPTURE
    v_shown = exported_color(material_surface(v_position, v_normal, true, a_color, a_uv));
#endif
#endif
}
