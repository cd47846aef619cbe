// Runs one pass of an effect on a triangle.

layout(triangles, invocations = PASS_COPIES) in;
layout(triangle_strip, max_vertices = PASS_VERTICES) out;

in vec3 g_position[];
in vec3 g_normal[];
flat in uint g_rank[];
in float g_mark[];
in vec3 g_rest[];

out vec3 v_position;
#ifdef FACETED
flat
#endif
out vec3 v_normal;
#ifdef CAPTURE
out vec4 v_shown;
#elif defined(MATCAP)
out vec4 v_studio;
#else
out vec4 v_data;
flat out vec4 v_piece;
#endif

#ifdef COLORS
in vec4 g_color[];
out vec4 v_color;
#else
const vec4 v_color = vec4(1.0);
#endif
#ifdef MAPS
in vec4 g_uv[];
out vec4 v_uv;
#else
const vec4 v_uv = vec4(0.0);
#endif

// Files hide a part by scaling it to nothing, so what an effect puts on it shrinks away with it.
// xyz is the triangle's centre, and w how much of their size its pieces keep.
vec4 g_shrink;

void emit(vec3 position, vec3 normal, vec3 weights, vec4 data) {
    position = u_posed ? mix(g_shrink.xyz, position, g_shrink.w) : position;
    gl_Position = u_projection * vec4(position, 1.0);
    v_position = position;
    v_normal = normal;
#ifdef COLORS
    v_color = mat3x4(g_color[0], g_color[1], g_color[2]) * weights;
#endif
#ifdef MAPS
    v_uv = mat3x4(g_uv[0], g_uv[1], g_uv[2]) * weights;
#endif
#ifdef CAPTURE
    Surface s = material_surface(position, normal, true, v_color, v_uv);
    s.data = data;
    s.piece = piece;
#ifdef SHADE
    SHADE(s);
#endif
    v_shown = exported_color(s);
#elif defined(MATCAP)
    v_studio = studio_vertex(position, normal);
#else
    v_data = data;
    v_piece = piece;
#endif
    EmitVertex();
}

void main() {
    Triangle t = triangle_of(g_position[0], g_position[1], g_position[2],
                             mat3(g_rest[0], g_rest[1], g_rest[2]), g_rank[0]);
    float size = distance(t.a, t.m) + distance(t.b, t.m);
    float rest_size = distance(t.rest_a, t.rest_m) + distance(t.rest_b, t.rest_m);
    g_shrink = vec4(t.m, saturate(size / max(0.2 * rest_size, 1e-9)));
    t.na = g_normal[0];
    t.nb = g_normal[1];
    t.nc = g_normal[2];
    t.mark = vec3(g_mark[0], g_mark[1], g_mark[2]);
    PASS_EMIT(t);
}
