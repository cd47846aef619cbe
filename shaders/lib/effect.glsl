// What an effect is written against. Its file is compiled into every stage, so the calls that
// belong to one stage do nothing in the others.

struct Triangle {
    vec3 a, b, c;     // Corners, anticlockwise from the front.
    vec3 m, n;        // Centre and unit face normal.
    vec3 na, nb, nc;  // The corners' own normals.
    vec3 mark;        // With "folds": the angle at edges ab, bc and ca; above pi where open.
    uint i;

    // Where the corners and the centre are at rest, and how a clip has turned the triangle since.
    vec3 rest_a, rest_b, rest_c, rest_m;
    mat3 turn;

    float strength;  // Of the effect at the centre: from 0 at the edge of a region, to 1.
};

// A point of a surface, ready to be lit. A shade function may change any of it.
struct Surface {
    vec3 position;
    vec3 normal;  // Of unit length, on the side that is seen.
    bool front;   // Whether that is the triangle's front.
    vec3 color;   // Linear, like emission.
    float alpha;
    float metallic, roughness;
    float occlusion;  // The share of the light that gets here.
    vec3 emission;
    bool unlit;  // Its colour reaches the image as it is.
    vec4 data;   // What the effect gave emit(), interpolated.
    vec4 piece;  // The effect's `piece`, as it was at the triangle's last vertex.
    float transmission;  // The share of the light that passes through, as in glass.
};

// Weights on (a, b, c), for emit().
const vec3 AT_A = vec3(1.0, 0.0, 0.0), AT_B = vec3(0.0, 1.0, 0.0), AT_C = vec3(0.0, 0.0, 1.0);
const vec3 AT_M = vec3(1.0 / 3.0);

uniform float u_time;
uniform float u_cell;       // The size of the cells; 0 on the file's own triangles.
uniform bool u_eye_only;    // Whether only the camera sees them: they cast no shadow either.
uniform bool u_posed;       // Whether a clip poses the triangles.
uniform bool u_second;      // Whether this is the mesh that a parameter names.
uniform vec3 u_extents[2];  // Half of each mesh's bounding box.

// Whether the triangles go to a file, where any side may be seen. Lighting knows that as it compiles.
#if !defined(FRAGMENT_STAGE)
uniform bool u_exporting;
#elif defined(WITH_EXPORT)
const bool u_exporting = true;
#else
const bool u_exporting = false;
#endif

vec4 piece = vec4(0.0);

Triangle triangle_of(vec3 a, vec3 b, vec3 c, mat3 rest, uint i) {
    vec3 n = unit(cross(b - a, c - a)), edge = unit(b - a), rest_edge = unit(rest[1] - rest[0]);
    vec3 rest_n = unit(cross(rest[1] - rest[0], rest[2] - rest[0]));
    mat3 turn = mat3(edge, cross(n, edge), n) *
                transpose(mat3(rest_edge, cross(rest_n, rest_edge), rest_n));
    return Triangle(a, b, c, (a + b + c) / 3.0, n, n, n, n, vec3(0.0), i, rest[0], rest[1], rest[2],
                    (rest[0] + rest[1] + rest[2]) / 3.0, u_posed ? turn : mat3(1.0), 1.0);
}

vec3 point_at(Triangle t, vec3 weights) {
    return mat3(t.a, t.b, t.c) * weights;
}

vec3 normal_at(Triangle t, vec3 weights) {
    return mat3(t.na, t.nb, t.nc) * weights;
}

// How far the bounding box reaches along a unit direction, either way.
float extent_along(vec3 direction) {
    return max(dot(abs(direction), u_extents[0]), dot(abs(direction), u_extents[1]));
}

// The size of a pixel of the final image there.
float pixel_size(vec3 position) {
    vec3 backward = vec3(0.0, 0.0, 1.0) * u_camera;
    return u_pixel * mix(1.0, abs(dot(u_eye.xyz - position, backward)), u_eye.w);
}

// One of the header's phases in radians.
float phase_angle(uvec2 phase) {
    return float(int(phase.x)) * (TAU / 4294967296.0);
}

// start + i * step in radians, for two of the header's phases. Exact for any i.
float phase_angle(uvec2 start, uvec2 step, uint i) {
    uint carry, low;
    umulExtended(step.y, i, carry, low);
    return phase_angle(uvec2(start.x + step.x * i + carry, 0u));
}

#ifdef GEOMETRY_STAGE
// Adds a vertex to the strip. It takes its colour and texture from the point at `weights`.
void emit(vec3 position, vec3 normal, vec3 weights, vec4 data);
void end_strip();
// Which of the pass's "copies" this is, from 0.
int copy_index() {
    return gl_InvocationID;
}
#else
void emit(vec3 position, vec3 normal, vec3 weights, vec4 data) {}
void end_strip() {}
int copy_index() {
    return 0;
}
#endif

// A strip that faces the eye and is the same number of pixels wide all along. It is lifted toward
// the eye, so that the surface it lies on does not cut into it. data.x runs from 0 to 1.
void emit_untrimmed_line(vec3 from, vec3 to, float pixels, float lift) {
    for (int end = 0; end < 2; end++) {
        vec3 position = end == 0 ? from : to, view = toward_eye(position);
        float pixel = pixel_size(position), radius = 0.5 * pixels * pixel;
        vec3 across = unit(cross(to - from, view)), along = cross(view, across);
        position += view * (lift + 3.0 * radius + pixel) + along * radius * (float(end) - 0.5);
        emit(position - across * radius, view, AT_M, vec4(end));
        emit(position + across * radius, view, AT_M, vec4(end));
    }
    end_strip();
}

#if defined(FADE_LINES) && defined(GEOMETRY_STAGE)
void emit_line(vec3 from, vec3 to, float pixels, float lift);  // In region.glsl.
#else
void emit_line(vec3 from, vec3 to, float pixels, float lift) {
    emit_untrimmed_line(from, to, pixels, lift);
}
#endif

// How much a value with this gradient changes in a pixel, on a plane with this unit normal.
float change_in_a_pixel(vec3 position, vec3 normal, vec3 gradient) {
    vec3 view = toward_eye(position);
    float across = length(cross(cross(normal, gradient), view));
    return max(pixel_size(position) * across / max(abs(dot(normal, view)), 1e-4), 1e-9);
}

// Makes a surface glow like something hot. Each channel saturates by itself, so orange passes through
// yellow to white, and the glow outshines the light that would wash it out.
void make_incandescent(inout Surface s, vec3 light) {
    float rest = 1.0 / (1.0 + 16.0 * peak(light));
    s.occlusion *= rest;
    s.transmission *= rest;
    s.color *= s.unlit ? rest : 1.0;
    s.emission += light * inversesqrt(1.0 + light * light / 1.7);
}

// How far away, in pixels of the final image, an interpolated value is zero.
float pixels_from_zero(float value) {
#ifdef WITH_DERIVATIVES
    return abs(value) / max(length(vec2(dFdx(value), dFdy(value))) * u_samples, 1e-9);
#else
    return 1e9;
#endif
}
