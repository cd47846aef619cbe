// Runs one pass of an effect on a triangle. Its outputs are those of struct emitted_vertex. Transform
// feedback would copy a strip's vertices once for each triangle, so they leave as points, and
// emitter.c joins them.

layout(triangles, invocations = PASS_COPIES) in;
layout(points, max_vertices = PASS_VERTICES) out;

in vec3 g_position[];
in vec3 g_normal[];
flat in uvec2 g_numbers[];
in float g_mark[];
in vec3 g_rest[];

out vec4 v_position;
out vec4 v_normal;
flat out uvec3 v_sources;
out vec4 v_data;
out vec4 v_piece;

// Files hide a part by scaling it to nothing, so what an effect puts on it shrinks away with it.
// xyz is the triangle's centre, and w how much of their size its pieces keep.
vec4 g_shrink;

const uint STARTS_STRIP = 0x80000000u;  // A bit of v_sources.x, as in emitter.c.
uint g_starts = STARTS_STRIP;

void end_strip() {
    g_starts = STARTS_STRIP;
}

void emit(vec3 position, vec3 normal, vec3 weights, vec4 data) {
#ifdef WITH_REGION
    region_fade_vertex(position, normal, weights);
#endif
    position = u_posed ? mix(g_shrink.xyz, position, g_shrink.w) : position;
    v_position = vec4(position, weights.x);
    v_normal = vec4(normal, weights.y);
    v_sources = uvec3(g_numbers[0].y | g_starts, g_numbers[1].y, g_numbers[2].y);
    v_data = data;
    v_piece = piece;
    EmitVertex();
    g_starts = 0u;
}

void main() {
    Triangle t = triangle_of(g_position[0], g_position[1], g_position[2],
                             mat3(g_rest[0], g_rest[1], g_rest[2]), g_numbers[0].x);
    float size = distance(t.a, t.m) + distance(t.b, t.m);
    float rest_size = distance(t.rest_a, t.rest_m) + distance(t.rest_b, t.rest_m);
    g_shrink = vec4(t.m, saturate(size / max(0.2 * rest_size, 1e-9)));
    t.na = g_normal[0];
    t.nb = g_normal[1];
    t.nc = g_normal[2];
    t.mark = vec3(g_mark[0], g_mark[1], g_mark[2]);
#ifdef WITH_REGION
    t.strength = region_strength_at(t.rest_m);
    g_region_triangle = t;
#endif
    PASS_EMIT(t);
}
