#include "render/effect_bounds.h"

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/hull.h"
#include "render/capture.h"

/* Directions from the centre are binned on a cube's faces, and each keeps its farthest point. */
enum { SIDE = 20, BINS = 6 * SIDE * SIDE };

struct effect_bounds {
    double radius;
    struct vec farthest[BINS];
};

static int bin_of(struct vec p)
{
    double c[3] = {p.x, p.y, p.z};
    int axis = fabs(p.x) >= fmax(fabs(p.y), fabs(p.z)) ? 0 : fabs(p.y) >= fabs(p.z) ? 1 : 2;
    double scale = (SIDE - 0.001) / 2 / fmax(fabs(c[axis]), 1e-30);
    int u = (int)(c[(axis + 1) % 3] * scale + SIDE / 2.0),
        v = (int)(c[(axis + 2) % 3] * scale + SIDE / 2.0);
    return ((2 * axis + (c[axis] < 0)) * SIDE + u) * SIDE + v;
}

static bool add_triangles(void *context, const struct captured *triangles, size_t count,
                          struct error *err)
{
    struct effect_bounds *bounds = context;
    (void)err;
    for (size_t i = 0; i < 3 * count; i++) {
        struct vec p =
            vec_scale(vec_from_floats(triangles[i / 3].corners[i % 3]), 1 / bounds->radius);
        if (!isfinite(vec_dot(p, p)))
            continue;
        struct vec *farthest = &bounds->farthest[bin_of(p)];
        if (vec_dot(p, p) > vec_dot(*farthest, *farthest))
            *farthest = p;
    }
    return true;
}

bool effect_bounds_add(const struct frame_state *state, struct set *hull, struct error *err)
{
    const struct mesh_info *info = &state->instances[0].space;
    struct effect_bounds *bounds = NEW(struct effect_bounds);
    struct buffer found = {0};
    bounds->radius = info->radius;
    struct capture_desc capture = {
        .origin = info->centre, .pieces_only = true, .sink = add_triangles, .context = bounds};
    bool ok = capture_run(state, &capture, err);
    struct vec shift =
        vec_scale(vec_sub(info->centre, state->instances[0].rest.centre), 1 / info->radius);
    for (size_t i = 0; i < LENGTH(bounds->farthest); i++)
        if (vec_length(bounds->farthest[i]) > 0)
            vec_to_floats(vec_add(bounds->farthest[i], shift),
                          buffer_extend(&found, sizeof(float[3])));
    hull_extend(hull, (const void *)found.data, BUFFER_COUNT(&found, float[3]));
    buffer_finish(&found);
    free(bounds);
    return ok;
}
