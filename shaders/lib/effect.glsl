// What an effect is written against. Its file is compiled into every stage, so the calls that
// belong to one stage do nothing in the others.

struct Triangle {
    vec3 a, b, c;     // Corners, anticlockwise from the front.
    vec3 m, n;        // Centre and unit face normal.
    vec3 na, nb, nc;  // The corners' own normals.
    vec3 mark;        // A number for each corner, from the renderer.
    uint i;
};

// Weights on (a, b, c), for emit().
const vec3 AT_A = vec3(1.0, 0.0, 0.0), AT_B = vec3(0.0, 1.0, 0.0), AT_C = vec3(0.0, 0.0, 1.0);
const vec3 AT_M = vec3(1.0 / 3.0);

uniform float u_time;
uniform vec3 u_extent;  // The model's bounding box runs from -u_extent to u_extent.

vec4 piece = vec4(0.0);

Triangle triangle_of(vec3 a, vec3 b, vec3 c, uint i) {
    vec3 n = unit(cross(b - a, c - a));
    return Triangle(a, b, c, (a + b + c) / 3.0, n, n, n, n, vec3(0.0), i);
}

vec3 point_at(Triangle t, vec3 weights) {
    return mat3(t.a, t.b, t.c) * weights;
}

vec3 normal_at(Triangle t, vec3 weights) {
    return mat3(t.na, t.nb, t.nc) * weights;
}

// How far the bounding box reaches along a unit direction, either way.
float extent_along(vec3 direction) {
    return dot(abs(direction), u_extent);
}

// start + i * step in radians, for two of the header's phases. Exact for any i.
float phase_angle(uvec2 start, uvec2 step, uint i) {
    uint carry, low;
    umulExtended(step.y, i, carry, low);
    return float(int(start.x + step.x * i + carry)) * (TAU / 4294967296.0);
}

#ifdef GEOMETRY_STAGE
// Adds a vertex to the strip. It takes its colour and texture from the point at `weights`.
void emit(vec3 position, vec3 normal, vec3 weights, vec4 data);
void end_strip() {
    EndPrimitive();
}
#else
void emit(vec3 position, vec3 normal, vec3 weights, vec4 data) {}
void end_strip() {}
#endif

// How far away, in pixels of the final image, an interpolated value is zero.
float pixels_from_zero(float value) {
#ifdef FRAGMENT_STAGE
    return abs(value) / max(length(vec2(dFdx(value), dFdy(value))) * u_samples, 1e-9);
#else
    return 1e9;
#endif
}
