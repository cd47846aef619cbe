/* The algorithm of Sutherland and Hodgman (1974), in double precision. */
#include "render/clipping.h"

#include <math.h>
#include <stdbool.h>

struct corner {
    double at[4];
};

static double distance_inside(const struct corner *corner, int plane)
{
    const double *at = corner->at;
    if (plane == CLIP_PLANES - 1)
        return at[3] - at[2];
    return GUARD_BAND_PIXELS * at[3] + (plane % 2 ? at[plane / 2] : -at[plane / 2]);
}

/* Always from the inner corner, so that both triangles on an edge find the same point. */
static struct corner crossing(const struct corner *inner, const struct corner *outer, int plane)
{
    double inside = distance_inside(inner, plane);
    double share = inside / (inside - distance_inside(outer, plane));
    struct corner point;
    for (int c = 0; c < 4; c++)
        point.at[c] = inner->at[c] + (outer->at[c] - inner->at[c]) * share;
    return point;
}

static int clip_to_plane(struct corner *corners, int count, int plane)
{
    struct corner kept[2 * MAX_CLIPPED_CORNERS];
    int kept_count = 0;
    for (int k = 0; k < count; k++) {
        const struct corner *here = &corners[k], *next = &corners[(k + 1) % count];
        bool is_inside = distance_inside(here, plane) >= 0, is_edge = count > 2 || k == 0;
        if (is_inside)
            kept[kept_count++] = *here;
        if (is_edge && is_inside != (distance_inside(next, plane) >= 0))
            kept[kept_count++] =
                is_inside ? crossing(here, next, plane) : crossing(next, here, plane);
    }
    /* Only rounding in a polygon of no area can give more. */
    if (kept_count > count + 1)
        return 0;
    memcpy(corners, kept, (size_t)kept_count * sizeof *kept);
    return kept_count;
}

int clipping_apply(quad corners[MAX_CLIPPED_CORNERS], int count)
{
    struct corner exact[MAX_CLIPPED_CORNERS];
    for (int k = 0; k < count; k++) {
        if (!isfinite(quad_sum(corners[k])))
            return 0;
        exact[k] = (struct corner){{corners[k][0], corners[k][1], corners[k][2], corners[k][3]}};
    }
    for (int plane = CLIP_PLANES - 1; plane >= 0; plane--)
        count = clip_to_plane(exact, count, plane);
    for (int k = 0; k < count; k++) {
        const double *at = exact[k].at;
        if (!(at[3] > 0))
            return 0;
        corners[k] = (quad){(float)(at[0] / at[3]), (float)(at[1] / at[3]), (float)(at[2] / at[3])};
    }
    return count;
}
