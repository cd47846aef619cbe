// Asks an effect about one triangle, or about one vertex given as all three corners. The answers go
// to transform feedback, so that geometry shaders then run only where they have work.

layout(location = 0) in vec3 a_a;
layout(location = 1) in vec3 a_b;
layout(location = 2) in vec3 a_c;
layout(location = 3) in uint a_rank;
layout(location = 4) in vec3 a_marks;
layout(location = 5) in mat3 a_rest;

flat out uint v_passes;  // A bit for each pass that wants it.
out float v_kept;

const uint OUTSIDE_REGION = 16u;  // As in geometry.h.

void main() {
    Triangle t = triangle_of(u_upright * a_a + u_origin, u_upright * a_b + u_origin,
                             u_upright * a_c + u_origin, u_upright * a_rest, a_rank);
    t.mark = a_marks;
#ifdef WITH_REGION
    t.strength = region_strength_at(t.rest_m);
#endif
    v_passes = 0u;
#ifdef WANTED_0
    v_passes |= uint(WANTED_0(t));
#endif
#ifdef WANTED_1
    v_passes |= uint(WANTED_1(t)) << 1;
#endif
#ifdef WANTED_2
    v_passes |= uint(WANTED_2(t)) << 2;
#endif
#ifdef WANTED_3
    v_passes |= uint(WANTED_3(t)) << 3;
#endif
#ifdef WITH_REGION
    v_passes = region_takes(t) ? v_passes : OUTSIDE_REGION;
#endif
#ifdef CUT_AT
    v_kept = kept(t.CUT_AT);
#else
    v_kept = 0.0;
#endif
}
