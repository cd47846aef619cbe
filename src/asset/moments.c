#include "asset/moments.h"

#include "asset/flatten.h"

static void add_products(struct moments *sums, struct vec p, double weight)
{
    struct vec squares = {p.x * p.x, p.y * p.y, p.z * p.z};
    struct vec mixed = {p.x * p.y, p.y * p.z, p.z * p.x};
    sums->means[1] = vec_add(sums->means[1], vec_scale(squares, weight));
    sums->means[2] = vec_add(sums->means[2], vec_scale(mixed, weight));
}

/* Adds the exact integrals over a triangle, and returns its area. */
static double add_triangle(struct moments *sums, const struct vec p[3])
{
    double area = vec_length(triangle_cross(p[0], p[1], p[2])) / 2;
    struct vec total = vec_add(p[0], vec_add(p[1], p[2]));
    sums->means[0] = vec_add(sums->means[0], vec_scale(total, area / 3));
    add_products(sums, total, area / 12);
    for (size_t k = 0; k < 3; k++)
        add_products(sums, p[k], area / 12);
    return area;
}

struct moments moments_of(const struct pose *pose, const struct basis *axes, struct vec origin,
                          double length)
{
    const struct mesh_info *space = &pose->asset->info->whole;
    struct vec shift = vec_scale(vec_sub(basis_enter(axes, space->centre), origin), 1 / length);
    struct moments moments = {0};
    double area = 0;
    for (size_t chunk = 0; chunk < pose->asset->chunk_count; chunk++) {
        struct mesh mesh;
        flatten(&(struct flatten_desc){pose, NO_INDEX, chunk, .space = space}, &mesh);
        for (size_t i = 0; i < mesh.info.triangles; i++) {
            struct vec p[3];
            mesh_corners(&mesh, mesh.indices + 3 * i, p);
            for (size_t k = 0; k < 3; k++)
                p[k] = vec_add(shift, vec_scale(basis_enter(axes, p[k]), space->radius / length));
            area += add_triangle(&moments, p);
        }
        mesh_finish(&mesh);
    }
    for (size_t i = 0; area > 0 && i < LENGTH(moments.means); i++)
        moments.means[i] = vec_scale(moments.means[i], 1 / area);
    return moments;
}

double moments_distance(const struct moments *a, const struct moments *b)
{
    struct vec gap = {0};
    for (size_t i = 0; i < LENGTH(a->means); i++)
        gap = vec_max(gap, vec_abs(vec_sub(a->means[i], b->means[i])));
    return fmax(gap.x, fmax(gap.y, gap.z));
}
