#include "scene/view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Depth covers this far beyond the model, which leaves room for flying pieces. */
#define DEPTH_MARGIN 11.0

struct basis view_upright(const struct scene *scene, const struct mesh_info *info)
{
    return mesh_upright(scene->up == UP_AUTO ? info->up : (uint32_t)scene->up - 1);
}

struct vec view_from_file(const struct scene *scene, const struct mesh_info *info, struct vec point)
{
    struct basis upright = view_upright(scene, info);
    return basis_enter(&upright, vec_scale(vec_sub(point, info->centre), 1 / info->radius));
}

struct vec view_to_file(const struct scene *scene, const struct mesh_info *info, struct vec point)
{
    struct basis upright = view_upright(scene, info);
    return vec_add(info->centre, vec_scale(basis_leave(&upright, point), info->radius));
}

struct vec view_backward(double yaw, double pitch)
{
    yaw = radians(yaw);
    pitch = radians(pitch);
    return (struct vec){sin(yaw) * cos(pitch), sin(pitch), cos(yaw) * cos(pitch)};
}

struct basis view_axes(struct vec backward, double roll_degrees)
{
    struct vec z = vec_length(backward) > 0 ? vec_unit(backward) : (struct vec){0, 0, 1};
    bool vertical = hypot(z.x, z.z) < 1e-9;
    struct vec x = vertical ? (struct vec){1, 0, 0} : vec_unit((struct vec){z.z, 0, -z.x});
    struct vec y = vec_cross(z, x);
    double roll = radians(roll_degrees);
    x = vec_add(vec_scale(x, cos(roll)), vec_scale(y, sin(roll)));
    return (struct basis){x, vec_cross(z, x), z};
}

struct view view_of(const struct scene *scene, const struct mesh_info *info)
{
    const struct camera *camera = &scene->camera;
    struct vec eye = view_from_file(scene, info, camera->eye);
    struct vec backward = vec_sub(eye, view_from_file(scene, info, camera->target));
    bool orthographic = camera->projection == PROJECTION_ORTHOGRAPHIC;
    double slope = tan(radians(camera->fov / 2)) / camera->zoom;
    return (struct view){
        .axes = view_axes(backward, camera->roll),
        .eye = eye,
        .orthographic = orthographic,
        .radius = 1,
        .half_height = orthographic ? slope * fmax(vec_length(backward), 1e-9) : slope,
    };
}

double view_distance_to(const struct view *view, struct vec extent)
{
    return vec_length(vec_max(vec_sub(vec_abs(view->eye), extent), (struct vec){0}));
}

double view_height_at_model(const struct view *view)
{
    return 2 * view->half_height * (view->orthographic ? 1 : fmax(vec_length(view->eye), 1));
}

bool view_is_outside(const struct view *view, struct vec extent)
{
    if (view->orthographic)
        return vec_dot(view->axes.z, view->eye) > vec_dot(vec_abs(view->axes.z), extent);
    return view_distance_to(view, extent) > 0.02;
}

struct ray view_ray(const struct view *view, double x, double y)
{
    struct vec aside =
        basis_leave(&view->axes, (struct vec){x * view->half_height, y * view->half_height, 0});
    if (view->orthographic)
        return (struct ray){vec_add(view->eye, aside), vec_scale(view->axes.z, -1)};
    return (struct ray){view->eye, vec_sub(aside, view->axes.z)};
}

/* A linear function of a point in effect space: one row of the projection. */
struct row {
    struct vec slope;
    double offset;
};

static struct row row_along(struct vec axis, struct vec origin)
{
    return (struct row){axis, -vec_dot(axis, origin)};
}

static void store_sum(struct quad_matrix *matrix, int row, struct row a, double a_factor,
                      struct row b, double b_factor)
{
    struct vec slope = vec_add(vec_scale(a.slope, a_factor), vec_scale(b.slope, b_factor));
    matrix->x[row] = (float)slope.x;
    matrix->y[row] = (float)slope.y;
    matrix->z[row] = (float)slope.z;
    matrix->w[row] = (float)(a.offset * a_factor + b.offset * b_factor);
}

static void store_nearness(struct projection *projection, const struct view *view, struct row depth)
{
    const struct row one = {.offset = 1};
    double reach = view->radius + DEPTH_MARGIN;
    if (view->orthographic) {
        double far = fmax(depth.offset - reach, 0) + 2 * reach;
        store_sum(&projection->matrix, 2, depth, -0.5 / reach, one, 0.5 * far / reach);
        projection->depth_scale = (float)(2 * reach);
        projection->depth_offset = (float)far;
        return;
    }
    double clearance = vec_length(view->eye) - view->radius;
    double near = fmax(fmax(VIEW_MIN_NEAR, 0.05 * clearance), 0.5 * (depth.offset - reach));
    double far = vec_length(view->eye) + reach;
    store_sum(&projection->matrix, 2, depth, -near / (far - near), one, far * near / (far - near));
    projection->depth_scale = (float)(1 / near - 1 / far);
    projection->depth_offset = (float)(1 / far);
}

struct projection view_projection(const struct view *view, int width, int height, int step)
{
    double scale = height / (2 * view->half_height * step);
    struct projection projection = {
        howmany(width, step), howmany(height, step), .is_orthographic = view->orthographic,
        .pixel_size = (float)(1 / scale),
        .model_pixels = (float)(height / (view_height_at_model(view) * step))};
    struct row depth = row_along(vec_scale(view->axes.z, -1), view->eye);
    struct row w = view->orthographic ? (struct row){.offset = 1} : depth;
    store_sum(&projection.matrix, 0, row_along(view->axes.x, view->eye), scale, w,
              width / (2.0 * step));
    store_sum(&projection.matrix, 1, row_along(view->axes.y, view->eye), -scale, w,
              height / (2.0 * step));
    store_nearness(&projection, view, depth);
    store_sum(&projection.matrix, 3, w, 1, w, 0);
    return projection;
}

/* The shortest spelling that reads back exactly. It has no '+', which a query takes for a space. */
static void write_number(struct buffer *out, const char *before, double number)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    char *plus = strchr(text, '+');
    if (plus)
        *plus = '0';
    buffer_printf(out, "%s%s", before, text);
}

static void write_vector(struct buffer *out, const char *before, struct vec vector)
{
    write_number(out, before, vector.x);
    write_number(out, ",", vector.y);
    write_number(out, ",", vector.z);
}

void view_describe(const struct camera *camera, struct buffer *out)
{
    write_vector(out, "camera.eye=", camera->eye);
    write_vector(out, "&camera.target=", camera->target);
    write_number(out, "&camera.roll=", camera->roll);
    write_number(out, "&camera.fov=", camera->fov);
    write_number(out, "&camera.zoom=", camera->zoom);
    buffer_printf(out, "&camera.projection=%s",
                  param_find(scene_fields, "camera.projection")->choices[camera->projection]);
}
