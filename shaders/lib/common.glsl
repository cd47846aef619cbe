// What every stage of every program can see. Lengths and directions are in effect space.

const float TAU = 6.283185307;

uniform mat3 u_upright;     // The mesh's unit space to effect space.
uniform vec3 u_origin;      // Where the mesh's centre is.
uniform float u_samples;    // How many steps between samples make a pixel of the final image.

// A zero vector gives +Y, never NaN.
vec3 unit(vec3 v) {
    float square = dot(v, v);
    return square > 1e-36 ? v * inversesqrt(square) : vec3(0.0, 1.0, 0.0);
}

vec3 toward_eye(vec3 position) {
    return normalize(u_eye.xyz - position * u_eye.w);
}

float saturate(float x) {
    return clamp(x, 0.0, 1.0);
}

float peak(vec3 v) {
    return max(v.x, max(v.y, v.z));
}

// Right-handed, about a unit axis.
mat3 rotation(vec3 axis, float angle) {
    float c = cos(angle);
    vec3 s = axis * sin(angle);
    return outerProduct(axis, axis) * (1.0 - c) + mat3(c, s.z, -s.y, -s.z, c, s.x, s.y, -s.x, c);
}
