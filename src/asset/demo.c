#include "asset/demo.h"

#include "asset/builder.h"
#include "base/macros.h"

enum { MAX_SIDES = 64, MAX_RINGS = 512, PATH_STEPS = 8192 };

/* The builder's only failure is its limit, which these shapes are far below. */
static void add_face(struct builder *builder, const struct corner *corners, size_t count)
{
    builder_face(builder, corners, count, (struct face_style){0}, &(struct error){0});
}

static struct corner make_corner(struct builder *builder, struct vec position, struct vec normal)
{
    return (struct corner){.position = builder_position(builder, position),
                           .normal = builder_normal(builder, normal)};
}

static void make_cube(struct builder *builder)
{
    static const uint8_t faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                        {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    for (size_t face = 0; face < LENGTH(faces); face++) {
        struct corner corners[4];
        for (size_t i = 0; i < 4; i++) {
            int bits = faces[face][i];
            struct vec position = {bits & 1 ? 1 : -1, bits & 2 ? 1 : -1, bits & 4 ? 1 : -1};
            corners[i] = (struct corner){.position = builder_position(builder, position)};
        }
        add_face(builder, corners, 4);
    }
}

static void subdivide(struct builder *builder, struct vec a, struct vec b, struct vec c, int depth)
{
    if (depth == 0) {
        struct corner corners[] = {make_corner(builder, a, a), make_corner(builder, b, b),
                                   make_corner(builder, c, c)};
        add_face(builder, corners, 3);
        return;
    }
    struct vec ab = vec_unit(vec_add(a, b)), bc = vec_unit(vec_add(b, c)),
               ca = vec_unit(vec_add(c, a));
    subdivide(builder, a, ab, ca, depth - 1);
    subdivide(builder, ab, b, bc, depth - 1);
    subdivide(builder, ca, bc, c, depth - 1);
    subdivide(builder, ab, bc, ca, depth - 1);
}

/* The ten vertices of an icosahedron between its poles, which zigzag round the equator. */
static struct vec belt(int index)
{
    double angle = index % 10 * M_PI / 5;
    return vec_unit((struct vec){sin(angle), index % 2 ? -0.5 : 0.5, cos(angle)});
}

static void make_sphere(struct builder *builder)
{
    enum { DEPTH = 4 };
    for (int i = 0; i < 10; i += 2) {
        subdivide(builder, (struct vec){0, 1, 0}, belt(i), belt(i + 2), DEPTH);
        subdivide(builder, belt(i), belt(i + 1), belt(i + 2), DEPTH);
        subdivide(builder, belt(i + 1), belt(i + 3), belt(i + 2), DEPTH);
        subdivide(builder, (struct vec){0, -1, 0}, belt(i + 3), belt(i + 1), DEPTH);
    }
}

struct tube {
    struct vec (*path)(double angle); /* Closed after a whole turn. */
    struct vec axis;                  /* The path never runs along it. */
    double radius;
    int rings, sides; /* An even number of rings: every other one is turned by half a side. */
};

static double step_length(const struct tube *tube, int step)
{
    double angle = 2 * M_PI / PATH_STEPS;
    return vec_length(vec_sub(tube->path((step + 1) * angle), tube->path(step * angle)));
}

/* The angles that put the rings equally far apart. */
static void space_rings(const struct tube *tube, double *angles)
{
    double total = 0, walked = 0;
    for (int step = 0; step < PATH_STEPS; step++)
        total += step_length(tube, step);
    for (int step = 0, ring = 0; ring < tube->rings; step++) {
        double length = step_length(tube, step), ahead = total * ring / tube->rings - walked;
        if (ahead < length)
            angles[ring++] = (step + ahead / length) * 2 * M_PI / PATH_STEPS;
        walked += length;
    }
}

static void make_ring(struct builder *builder, const struct tube *tube, double angle, double shift,
                      struct corner *ring)
{
    struct vec forward = vec_unit(vec_sub(tube->path(angle + 1e-5), tube->path(angle - 1e-5)));
    struct vec across = vec_unit(vec_cross(forward, tube->axis)), up = vec_cross(forward, across);
    struct vec centre = tube->path(angle);
    for (int side = 0; side < tube->sides; side++) {
        double turn = 2 * M_PI * (side + shift) / tube->sides;
        struct vec normal = vec_add(vec_scale(across, cos(turn)), vec_scale(up, sin(turn)));
        ring[side] = make_corner(builder, vec_add(centre, vec_scale(normal, tube->radius)), normal);
    }
}

static void make_tube(struct builder *builder, const struct tube *tube)
{
    double angles[MAX_RINGS];
    struct corner near[MAX_SIDES], far[MAX_SIDES];
    space_rings(tube, angles);
    make_ring(builder, tube, angles[0], 0, far);
    for (int ring = 1; ring <= tube->rings; ring++) {
        for (int side = 0; side < tube->sides; side++)
            near[side] = far[side];
        make_ring(builder, tube, angles[ring % tube->rings], ring % 2 * 0.5, far);
        for (int side = 0; side < tube->sides; side++) {
            int next = (side + 1) % tube->sides, skew = ring % 2 ? 0 : 1;
            int facing = (side + skew) % tube->sides, after = (next + skew) % tube->sides;
            add_face(builder, (struct corner[]){near[side], near[next], far[facing]}, 3);
            add_face(builder, (struct corner[]){near[next], far[after], far[facing]}, 3);
        }
    }
}

static struct vec circle(double angle)
{
    return (struct vec){sin(angle), 0, cos(angle)};
}

static struct vec trefoil(double angle)
{
    return (struct vec){sin(angle) + 2 * sin(2 * angle), 2 * cos(2 * angle) - cos(angle),
                        -1.1 * sin(3 * angle)};
}

static void make_torus(struct builder *builder)
{
    make_tube(builder, &(struct tube){circle, {0, 1, 0}, .radius = 0.4, .rings = 96, .sides = 32});
}

static void make_knot(struct builder *builder)
{
    make_tube(builder,
              &(struct tube){trefoil, {0, 0, 1}, .radius = 0.64, .rings = 252, .sides = 30});
}

static const struct {
    const char *name;
    void (*make)(struct builder *builder);
} demos[DEMO_COUNT] = {
    {"demo:cube", make_cube},
    {"demo:knot", make_knot},
    {"demo:sphere", make_sphere},
    {"demo:torus", make_torus},
};

const char *demo_name(size_t index)
{
    return demos[index].name;
}

bool demo_build(size_t index, struct blob *blob, struct error *err)
{
    struct builder *builder = builder_create(INT64_MAX);
    builder_set_format(builder, "demo", AXIS_Y);
    demos[index].make(builder);
    bool ok = blob_begin(blob, BLOB_IN_MEMORY, err) && builder_write(builder, blob, err);
    builder_destroy(builder);
    if (!ok)
        blob_finish(blob);
    return ok;
}
