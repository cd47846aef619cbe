/*{
  "summary": "The renderer's own pass: trims a triangle to where its marks are not negative.",
  "passes": {"trim": {"vertices": 4, "triangles": 2}}
}*/

void trim_corner(Triangle t, vec3 weights) {
    emit(point_at(t, weights), normal_at(t, weights), weights, vec4(0.0));
}

// Always from the kept corner, so that both triangles on an edge find the same point.
vec3 crossing(Triangle t, vec3 kept, vec3 lost) {
    float inside = dot(t.mark, kept), outside = dot(t.mark, lost);
    return mix(kept, lost, inside / (inside - outside));
}

void trim_emit(Triangle t) {
    bvec3 kept = greaterThanEqual(t.mark, vec3(0.0));
    vec3 odd = kept.y == kept.z ? AT_A : kept.x == kept.z ? AT_B : AT_C;
    vec3 next = odd.zxy, last = odd.yzx;
    if (dot(t.mark, odd) >= 0.0) {
        trim_corner(t, odd);
        trim_corner(t, crossing(t, odd, next));
        trim_corner(t, crossing(t, odd, last));
    } else {
        trim_corner(t, next);
        trim_corner(t, last);
        trim_corner(t, crossing(t, next, odd));
        trim_corner(t, crossing(t, last, odd));
    }
}
