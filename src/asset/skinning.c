#include "asset/skinning.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/quad.h"

/* Past this, the square of a number overflows a float. */
#define MAX_NUMBER 1e18f

/* The columns of a transform to the local space. */
struct matrix {
    quad x, y, z, origin;
};

static double largest_scale(const struct transform *t)
{
    return sqrt(MAX(vec_dot(t->x, t->x), MAX(vec_dot(t->y, t->y), vec_dot(t->z, t->z))));
}

/* Centred on the mesh as the first transform places it, and as large as the largest makes it. */
static struct local_space space_for(const struct mesh_info *info,
                                    const struct transform *transforms, size_t count)
{
    struct local_space space = {transform_point(transforms, info->centre), 0};
    for (size_t i = 0; i < count; i++)
        space.scale = fmax(space.scale, info->radius * largest_scale(&transforms[i]));
    if (!mesh_can_hold(space.origin))
        space.origin = (struct vec){0};
    if (!(space.scale > MESH_MIN_RADIUS && space.scale < MESH_MAX_COORDINATE))
        space.scale = info->radius;
    return space;
}

static quad to_quad(struct vec v, double scale)
{
    return (quad){(float)(v.x * scale), (float)(v.y * scale), (float)(v.z * scale)};
}

/* `from` is the space that the matrix takes points from. */
static struct matrix to_matrix(const struct transform *t, struct local_space from,
                               struct local_space to)
{
    double scale = from.scale / to.scale;
    return (struct matrix){
        to_quad(t->x, scale), to_quad(t->y, scale), to_quad(t->z, scale),
        to_quad(vec_sub(transform_point(t, from.origin), to.origin), 1 / to.scale)};
}

static inline void put_position(const struct matrix *m, quad p, float out[3])
{
    p = m->x * p[0] + m->y * p[1] + m->z * p[2] + m->origin;
    quad_to_floats(quad_dot(p, p) < MAX_NUMBER ? p : (quad){0}, out);
}

/* Cofactors are the inverse's transpose times the determinant, and exist for a flattening too. */
static inline struct matrix for_normals(const struct matrix *m)
{
    quad x = quad_cross(m->y, m->z);
    float sign = quad_dot(x, m->x) < 0 ? -1 : 1;
    return (struct matrix){x * sign, quad_cross(m->z, m->x) * sign,
                           .z = quad_cross(m->x, m->y) * sign};
}

static inline void put_direction(const struct matrix *m, quad n, float out[3])
{
    n = m->x * n[0] + m->y * n[1] + m->z * n[2];
    float square = quad_dot(n, n);
    quad_to_floats(square > 1e-36f && square < 1e36f ? n * (1 / sqrtf(square)) : (quad){0}, out);
}

static inline void put_tangent(const struct matrix *m, const int16_t tangent[4], int16_t out[4])
{
    float direction[3];
    put_direction(m, (quad){tangent[0], tangent[1], tangent[2]}, direction);
    bool mirrors = quad_dot(quad_cross(m->y, m->z), m->x) < 0;
    mesh_pack_tangent(direction, (tangent[3] < 0) != mirrors, out);
}

/* Linear blend skinning. A vertex that no joint holds goes with the node, whose matrix is last. */
static inline struct matrix blend(const struct influence *influences, size_t count,
                                  const struct matrix *matrices, size_t joint_count)
{
    struct matrix sum = {0};
    float total = 0;
    for (const struct influence *influence = influences; influence < influences + count;
         influence++) {
        if (influence->joint >= joint_count)
            continue;
        const struct matrix *joint = &matrices[influence->joint];
        sum.x += joint->x * influence->weight;
        sum.y += joint->y * influence->weight;
        sum.z += joint->z * influence->weight;
        sum.origin += joint->origin * influence->weight;
        total += influence->weight;
    }
    if (total == 0)
        return matrices[joint_count];
    float share = 1 / total;
    return (struct matrix){sum.x * share, sum.y * share, sum.z * share, sum.origin * share};
}

/* A vertex that has no normal stays without. */
static inline void morph(const struct pose *pose, struct range weights, struct range deltas,
                         quad *position, quad *normal)
{
    float has_normal = quad_dot(*normal, *normal) > 0;
    for (size_t i = 0; i < deltas.count; i++) {
        const struct morph_delta *delta = &pose->asset->deltas[deltas.first + i];
        float weight =
            delta->target < weights.count ? (float)pose->weights[weights.first + delta->target] : 0;
        if (weight == 0)
            continue;
        *position += quad_from_floats(delta->position) * weight;
        *normal += quad_from_floats(delta->normal) * (weight * has_normal);
    }
}

enum { JOB_VERTICES = 8192 };

struct bending {
    const struct pose *pose;
    const struct placement *placement;
    const struct mesh *mesh;
    const struct matrix *matrices; /* Of each joint, and then of the node. */
    float (*positions)[3], (*normals)[3];
    int16_t (*tangents)[4];
};

static void bend_vertices(void *context, size_t index)
{
    const struct bending job = *(const struct bending *)context;
    const struct asset *asset = job.pose->asset;
    const struct mesh *mesh = job.mesh;
    quad centre = to_quad(mesh->info.centre, 1);
    float inverse_radius = (float)(1 / mesh->info.radius);
    size_t joint_count = job.placement->joints.count;
    for (size_t i = index * JOB_VERTICES; i < MIN((index + 1) * JOB_VERTICES, mesh->vertex_count);
         i++) {
        const struct binding *binding = &asset->bindings[mesh->bindings[i]];
        quad position = quad_from_floats(binding->position) - centre,
             normal = quad_from_floats(mesh->normals[i]);
        if (binding->deltas.count > 0)
            morph(job.pose, job.placement->weights, binding->deltas, &position, &normal);
        struct matrix matrix = job.matrices[joint_count];
        if (binding->influences.count > 0)
            matrix = blend(asset->influences + binding->influences.first, binding->influences.count,
                           job.matrices, joint_count);
        put_position(&matrix, position * inverse_radius, job.positions[i]);
        if (job.tangents)
            put_tangent(&matrix, mesh->tangents[i], job.tangents[i]);
        if (job.normals) {
            matrix = for_normals(&matrix);
            put_direction(&matrix, normal, job.normals[i]);
        }
    }
}

static struct local_space bend(const struct pose *pose, const struct placement *placement,
                               const struct mesh *mesh, float (*positions)[3], float (*normals)[3],
                               int16_t (*tangents)[4])
{
    /* Vertices are taken about the mesh's centre, so that nothing large cancels in the matrices. */
    quad centre = to_quad(mesh->info.centre, 1);
    struct local_space own = {{centre[0], centre[1], centre[2]}, mesh->info.radius};

    size_t joint_count = placement->joints.count;
    struct transform world = pose_transform(pose, &placement->attachment);
    const struct transform *joints = pose->joints + placement->joints.first;
    struct local_space space =
        space_for(&mesh->info, joint_count ? joints : &world, MAX(joint_count, 1));
    struct matrix *matrices = memory_alloc(joint_count + 1, sizeof *matrices);
    for (size_t i = 0; i <= joint_count; i++)
        matrices[i] = to_matrix(i < joint_count ? &joints[i] : &world, own, space);

    thread_pool_for(
        pose->threads, howmany(mesh->vertex_count, JOB_VERTICES), bend_vertices,
        &(struct bending){pose, placement, mesh, matrices, positions, normals, tangents});
    free(matrices);
    return space;
}

struct local_space skinning_apply(const struct pose *pose, const struct placement *placement,
                                  const struct mesh *mesh, float (*positions)[3],
                                  float (*normals)[3], int16_t (*tangents)[4])
{
    if (mesh->bindings)
        return bend(pose, placement, mesh, positions, normals, tangents);
    struct transform world = pose_transform(pose, &placement->attachment);
    struct local_space space = space_for(&mesh->info, &world, 1);
    struct matrix matrix =
        to_matrix(&world, (struct local_space){mesh->info.centre, mesh->info.radius}, space);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        put_position(&matrix, quad_from_floats(mesh->positions[i]), positions[i]);
    for (size_t i = 0; tangents && i < mesh->vertex_count; i++)
        put_tangent(&matrix, mesh->tangents[i], tangents[i]);
    matrix = for_normals(&matrix);
    for (size_t i = 0; normals && i < mesh->vertex_count; i++)
        put_direction(&matrix, quad_from_floats(mesh->normals[i]), normals[i]);
    return space;
}
