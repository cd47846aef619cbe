/* Three doubles, passed by value. Files and cameras need more precision than a float has. */
#pragma once

#include <math.h>

struct vec {
    double x, y, z;
};

static inline struct vec vec_from_floats(const float v[3])
{
    return (struct vec){v[0], v[1], v[2]};
}

static inline void vec_to_floats(struct vec v, float out[3])
{
    out[0] = (float)v.x;
    out[1] = (float)v.y;
    out[2] = (float)v.z;
}

static inline struct vec vec_add(struct vec a, struct vec b)
{
    return (struct vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vec vec_sub(struct vec a, struct vec b)
{
    return (struct vec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vec vec_scale(struct vec v, double factor)
{
    return (struct vec){v.x * factor, v.y * factor, v.z * factor};
}

static inline struct vec vec_mix(struct vec a, struct vec b, double share)
{
    return vec_add(vec_scale(a, 1 - share), vec_scale(b, share));
}

static inline struct vec vec_min(struct vec a, struct vec b)
{
    return (struct vec){a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z};
}

static inline struct vec vec_max(struct vec a, struct vec b)
{
    return (struct vec){a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, a.z > b.z ? a.z : b.z};
}

static inline struct vec vec_abs(struct vec v)
{
    return (struct vec){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static inline double vec_dot(struct vec a, struct vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vec vec_cross(struct vec a, struct vec b)
{
    return (struct vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec_length(struct vec v)
{
    return sqrt(vec_dot(v, v));
}

/* A zero vector stays zero. */
static inline struct vec vec_unit(struct vec v)
{
    double length = vec_length(v);
    return length > 0 ? vec_scale(v, 1 / length) : v;
}

/* An orthonormal basis, which describes a rotation. */
struct basis {
    struct vec x, y, z;
};

/* The direction of the first edge, the direction across it in the plane, and the normal. */
static inline struct basis basis_of_triangle(const struct vec corners[3])
{
    struct vec along = vec_unit(vec_sub(corners[1], corners[0]));
    struct vec normal = vec_unit(vec_cross(along, vec_sub(corners[2], corners[0])));
    return (struct basis){along, vec_cross(normal, along), normal};
}

/* The axes after a turn about Y, from +Z toward +X. */
static inline struct basis basis_turned(double radians)
{
    double c = cos(radians), s = sin(radians);
    return (struct basis){{c, 0, -s}, {0, 1, 0}, {s, 0, c}};
}

/* The coordinates of `v` along the axes. */
static inline struct vec basis_enter(const struct basis *basis, struct vec v)
{
    return (struct vec){vec_dot(basis->x, v), vec_dot(basis->y, v), vec_dot(basis->z, v)};
}

/* The vector that has the coordinates `v` along the axes. */
static inline struct vec basis_leave(const struct basis *basis, struct vec v)
{
    return vec_add(vec_add(vec_scale(basis->x, v.x), vec_scale(basis->y, v.y)),
                   vec_scale(basis->z, v.z));
}
