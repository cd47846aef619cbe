/* Effect space, and a camera in it.
 *
 * Effect space is a mesh's unit space turned upright: Y up, the front toward +Z. */
#pragma once

#include "base/buffer.h"
#include "mesh/mesh.h"
#include "scene/scene.h"

/* The axes of effect space, in the file's coordinates. */
struct basis view_upright(const struct scene *scene, const struct mesh_info *info);

struct vec view_from_file(const struct scene *scene, const struct mesh_info *info,
                          struct vec point);
struct vec view_to_file(const struct scene *scene, const struct mesh_info *info, struct vec point);

/* A camera's right, up and backward directions. `backward` need not be of unit length. */
struct basis view_axes(struct vec backward, double roll_degrees);

struct view {
    struct basis axes;
    struct vec eye;
    bool orthographic;
    double
        half_height; /* Of the picture: at distance 1 from the eye, or anywhere if orthographic. */
};

/* The scene's camera, whose eye and target must be set. */
struct view view_of(const struct scene *scene, const struct mesh_info *info);

/* How far the eye is from the box that runs from -extent to extent; 0 inside it. */
double view_clearance(const struct view *view, struct vec extent);

/* Appends the camera as a query string that gives the same view. */
void view_describe(const struct camera *camera, struct buffer *out);

static inline double radians(double degrees)
{
    return degrees * (M_PI / 180);
}
