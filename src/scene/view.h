/* Effect space, and a camera in it.
 *
 * Effect space is a mesh's unit space turned upright: Y up, the front toward +Z. For a model in a
 * pose it keeps the scale of the rest pose, and is centred on the pose's own bounding box. */
#pragma once

#include "base/buffer.h"
#include "base/quad.h"
#include "mesh/mesh.h"
#include "scene/scene.h"

/* The closest near plane at which a float's nearness still orders the model's far side. */
#define VIEW_MIN_NEAR 0.0005

/* The axes of effect space, in the file's coordinates. */
struct basis view_upright(const struct scene *scene, const struct mesh_info *info);

struct vec view_from_file(const struct scene *scene, const struct mesh_info *info,
                          struct vec point);
struct vec view_to_file(const struct scene *scene, const struct mesh_info *info, struct vec point);

/* The direction toward a camera at these angles, in degrees. */
struct vec view_backward(double yaw, double pitch);

/* A camera's right, up and backward directions. `backward` need not be of unit length. */
struct basis view_axes(struct vec backward, double roll_degrees);

struct view {
    struct basis axes;
    struct vec eye;
    bool orthographic;
    double radius; /* The models lie within this of the origin: 1, unless a pose spreads them. */
    double half_height; /* Of the picture: 1 from the eye, or anywhere if orthographic. */
};

/* The scene's camera, whose eye and target must be set. */
struct view view_of(const struct scene *scene, const struct mesh_info *info);

/* From the eye to the box from -extent to extent; 0 inside it. */
double view_distance_to(const struct view *view, struct vec extent);

/* The picture's height in effect space at the model's centre, or 1 from an eye that is nearer. */
double view_height_at_model(const struct view *view);

/* Whether all of the box from -extent to extent is beyond the near plane, or beside it. */
bool view_is_outside(const struct view *view, struct vec extent);

/* The line of sight through a point of the picture: x to the right and y upward from its centre, in
 * half heights. The direction advances 1 in depth. */
struct ray {
    struct vec origin, direction;
};

struct ray view_ray(const struct view *view, double x, double y);

/* How a view falls on an image.
 *
 * The matrix takes a point of effect space to (x, y, nearness, 1) times w. x and y are in pixels
 * from the top left corner. Nearness runs from 0 at the far plane to 1 at the near one, and changes
 * linearly across a triangle's picture. */
struct projection {
    int width, height;
    struct quad_matrix matrix;
    bool is_orthographic;

    /* A point's depth along the view is offset - scale * nearness if orthographic, and else
     * 1 / (offset + scale * nearness). */
    float depth_scale, depth_offset;
    float pixel_size;   /* At a depth of 1, or anywhere if orthographic. */
    float model_pixels; /* What a length of 1 spans at the model. */
};

/* For an image of that size, or for one whose pixels each cover `step` by `step` of its own. */
struct projection view_projection(const struct view *view, int width, int height, int step);

/* Appends the camera as a query string that gives the same view. */
void view_describe(const struct camera *camera, struct buffer *out);

static inline double radians(double angle)
{
    return angle * (M_PI / 180);
}

static inline double degrees(double angle)
{
    return angle * (180 / M_PI);
}
