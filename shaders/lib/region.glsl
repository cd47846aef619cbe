// The ball that the request confines the effect to. Positions are those of the model at rest.
#ifdef WITH_REGION

uniform vec4 u_region;          // The centre and the radius.
uniform float u_region_sign;    // 1 when the effect acts inside the ball, and -1 when outside.
uniform float u_region_fade;    // The width of the soft edge; never 0.
uniform float u_region_margin;  // How far a triangle reaches from its centre.

// How far into the region a point is; negative outside it.
float region_depth_at(vec3 rest) {
    return u_region_sign * (u_region.w - distance(rest, u_region.xyz));
}

float region_strength_at(vec3 rest) {
    return saturate(region_depth_at(rest) / u_region_fade);
}

// Lines are trimmed to the region, so it is enough for their triangle to touch it.
bool region_takes(Triangle t) {
#ifdef FADE_LINES
    float reach = max(distance(t.rest_a, t.rest_m),
                      max(distance(t.rest_b, t.rest_m), distance(t.rest_c, t.rest_m)));
    return region_depth_at(t.rest_m) + reach > 0.0;
#else
    return region_depth_at(t.rest_m) > 0.0;
#endif
}

#ifdef FRAGMENT_STAGE
Surface region_fade_shading(Surface plain, Surface s, vec3 rest) {
    float share = smoothstep(0.0, 1.0, region_strength_at(rest));
    s.normal = unit(mix(plain.normal, s.normal, share));
    s.color = mix(plain.color, s.color, share);
    s.alpha = mix(plain.alpha, s.alpha, share);
    s.metallic = mix(plain.metallic, s.metallic, share);
    s.roughness = mix(plain.roughness, s.roughness, share);
    s.occlusion = mix(plain.occlusion, s.occlusion, share);
    s.emission = mix(plain.emission, s.emission, share);
    s.transmission = mix(plain.transmission, s.transmission, share);
    s.unlit = share > 0.5 ? s.unlit : plain.unlit;
    return s;
}
#endif

#ifdef GEOMETRY_STAGE
Triangle g_region_triangle;

// Fades one emitted vertex.
void region_fade_vertex(inout vec3 position, inout vec3 normal, vec3 weights) {
    Triangle t = g_region_triangle;
#if defined(FADE_SHRINK)
    position = mix(t.m, position, t.strength);
#elif defined(FADE_FLATTEN)
    // Pieces that share a corner stay joined, and a corner on an untouched triangle stays in place.
    // An edge narrower than a few pieces would draw them out into spikes, so there each fades whole.
    vec3 depths = vec3(region_depth_at(t.rest_a), region_depth_at(t.rest_b), region_depth_at(t.rest_c));
    float share = u_region_fade > 1.5 * u_region_margin
                      ? dot(smoothstep(u_region_margin, u_region_fade, depths), weights)
                      : t.strength;
    position = mix(point_at(t, weights), position, share);
    normal = mix(normal_at(t, weights), normal, share);
#endif
}

#ifdef FADE_LINES
// Where the point of the triangle's plane that lies under a position is at rest.
vec3 region_rest_under(Triangle t, vec3 position) {
    vec3 a = t.a - position, b = t.b - position, c = t.c - position;
    vec3 areas = t.n * mat3(cross(b, c), cross(c, a), cross(a, b));
    return mat3(t.rest_a, t.rest_b, t.rest_c) * areas / max(areas.x + areas.y + areas.z, 1e-30);
}

// A line that stands on the surface gets shorter. One that lies on it is trimmed, into two parts
// if the region is inverted, and is as wide as its strongest point allows.
void emit_line(vec3 from, vec3 to, float pixels, float lift) {
    Triangle t = g_region_triangle;
    vec3 start = region_rest_under(t, from), along = region_rest_under(t, to) - start;
    float square = max(dot(along, along), 1e-30), nearest = dot(u_region.xyz - start, along) / square;
    float miss = distance(start + along * nearest, u_region.xyz);
    float half_chord = sqrt(max((u_region.w - miss) * (u_region.w + miss), 0.0) / square);
    float enters = saturate(nearest - half_chord), leaves = saturate(nearest + half_chord);

    // Two parts, each a range along the line and a share of its width.
    vec3 parts[2];
    float at_start = region_strength_at(start), at_end = region_strength_at(start + along);
    parts[1] = vec3(0.0);
    if (abs(dot(unit(to - from), t.n)) > 0.1) {
        parts[0] = vec3(0.0, at_start, 1.0);
    } else if (u_region_sign > 0.0) {
        parts[0] = vec3(enters, leaves, region_strength_at(start + along * saturate(nearest)));
    } else if (enters == leaves) {
        parts[0] = vec3(0.0, 1.0, max(at_start, at_end));
    } else {
        parts[0] = vec3(0.0, enters, at_start);
        parts[1] = vec3(leaves, 1.0, at_end);
    }
    for (int i = 0; i < 2; i++)
        if (parts[i].x < parts[i].y)
            emit_untrimmed_line(mix(from, to, parts[i].x), mix(from, to, parts[i].y),
                                pixels * parts[i].z, lift);
}
#endif
#endif

#endif
