// Turns vertices upright, for an effect's pass.

layout(location = 0) in vec3 a_position;
layout(location = 1) in vec3 a_normal;
layout(location = 2) in uint a_rank;
layout(location = 3) in float a_mark;
layout(location = 4) in vec3 a_rest;

out vec3 g_position;
out vec3 g_normal;
flat out uvec2 g_numbers;  // The triangle's rank, and this vertex's index.
out float g_mark;
out vec3 g_rest;

void main() {
    g_position = u_upright * a_position + u_origin;
    g_normal = u_upright * a_normal;
    g_numbers = uvec2(a_rank, gl_VertexID);
    g_mark = a_mark;
    g_rest = u_upright * a_rest;
}
