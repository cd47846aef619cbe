// Randomness from integers alone, so that every driver agrees.

uniform uint u_seed;

uint scramble(uint x) {
    x = (x ^ (x >> 16)) * 0x9e3779b1u;
    x = (x ^ (x >> 15)) * 0x85ebca77u;
    x = (x ^ (x >> 13)) * 0xc2b2ae3du;
    return x ^ (x >> 16);
}

// In [0, 1). Each stream is independent of the others.
float random(uint i, uint stream) {
    return float(scramble(i + scramble(u_seed + (stream + 1u) * 0x632be5abu)) >> 8) / 16777216.0;
}

vec3 direction_from(float height, float turn) {
    float z = 2.0 * height - 1.0;
    return vec3(sqrt(1.0 - z * z) * vec2(cos(TAU * turn), sin(TAU * turn)), z);
}

// Even over the sphere. Takes two streams, this one and the next.
vec3 random_direction(uint i, uint stream) {
    return direction_from(random(i, stream), random(i, stream + 1u));
}

// One lattice point's part of the noise, and of its gradient.
vec4 simplex_corner(vec3 p, vec3 lattice) {
    vec3 d = p - lattice + dot(lattice, vec3(1.0 / 6.0));
    uvec3 key = uvec3(ivec3(lattice));
    uint bits = scramble(key.x * 0x1b873593u + key.y * 0x2c1b3c6du + key.z * 0x297a2d39u + u_seed);
    vec3 slope = normalize(vec3(uvec3(bits, bits >> 10, bits >> 20) & 1023u) - 511.5);
    float fade = max(0.5 - dot(d, d), 0.0), cube = fade * fade * fade, ramp = dot(slope, d);
    return cube * vec4(fade * slope - 8.0 * ramp * d, fade * ramp);
}

// Simplex noise in [-1, 1] as w, with its gradient as xyz.
vec4 noise(vec3 p) {
    vec3 skewed = p + dot(p, vec3(1.0 / 3.0));
    vec3 cell = floor(skewed), f = skewed - cell;
    // How many of the other axes each one leads: the simplex steps along them in that order.
    vec3 beats = vec3(f.x >= f.y, f.y >= f.z, f.z > f.x);
    vec3 rank = beats + 1.0 - beats.zxy;
    return 107.0 * (simplex_corner(p, cell) + simplex_corner(p, cell + step(1.5, rank)) +
                    simplex_corner(p, cell + step(0.5, rank)) + simplex_corner(p, cell + 1.0));
}
