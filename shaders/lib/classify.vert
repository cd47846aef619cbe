// Asks an effect about one triangle. The answer goes to transform feedback, so that geometry shaders
// then run only where they have work.

layout(location = 0) in vec3 a_a;
layout(location = 1) in vec3 a_b;
layout(location = 2) in vec3 a_c;
layout(location = 3) in uint a_rank;
layout(location = 4) in vec3 a_marks;
layout(location = 5) in mat3 a_rest;

flat out uint v_answer;

// As enum triangle_class in geometry.h. The bits below these are for the passes.
const uint CLASS_OUTSIDE = 16u, CLASS_KEPT = 32u;

void main() {
    Triangle t = triangle_of(u_upright * a_a + u_origin, u_upright * a_b + u_origin,
                             u_upright * a_c + u_origin, u_upright * a_rest, a_rank);
    t.mark = a_marks;
#ifdef WITH_REGION
    t.strength = region_strength_at(t.rest_m);
#endif
    v_answer = 0u;
#ifdef WANTED_0
    v_answer |= uint(WANTED_0(t));
#endif
#ifdef WANTED_1
    v_answer |= uint(WANTED_1(t)) << 1;
#endif
#ifdef WANTED_2
    v_answer |= uint(WANTED_2(t)) << 2;
#endif
#ifdef WANTED_3
    v_answer |= uint(WANTED_3(t)) << 3;
#endif
#if defined(WITH_CUT) && defined(ANCHORED)
    v_answer |= kept(t.rest_m) >= 0.0 ? CLASS_KEPT : 0u;
#elif defined(WITH_CUT)
    v_answer |= kept(t.m) >= 0.0 ? CLASS_KEPT : 0u;
#endif
#ifdef WITH_REGION
    v_answer = region_takes(t) ? v_answer : CLASS_OUTSIDE;
#endif
}
