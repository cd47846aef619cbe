/* The rasteriser only says which primitive is seen. The point on it is found again here, in double
 * precision, since a float's nearness has few digits left for the model. */
#include "render/channels.h"

#include <float.h>

#include "image/dataset.h"
#include "image/muxer.h"
#include "render/draw_list.h"

/* One band while its arrays are being filled. */
struct band {
    const struct frame_state *state;
    const struct visibility *visibility;
    struct dataset_arrays arrays;
    struct dataset_camera camera;

    /* The draws that are being visited, and one more than the part of each of their primitives. */
    const struct draw *draws;
    size_t draw_count;
    struct buffer parts; /* uint16_t */
};

/* The indices of a primitive's vertices, or of those of the triangle that it was emitted from. */
static const uint32_t *source_vertices(const struct draw *draw, size_t primitive)
{
    return draw->pass ? draw->emitted[draw_index(draw, primitive, 0)].sources
                      : draw->indices + primitive * draw->primitive;
}

/* Parts may share vertices, so only a whole primitive tells its part. A draw takes some of its
 * batch's primitives in their order, and each is searched for from the one before. */
static void label_surface(const struct draw *draw, uint16_t *labels)
{
    const struct mesh_batch *batch = draw->batch;
    const uint32_t *indices = draw->mesh->indices + batch->first_index;
    const uint32_t *last = indices + batch->index_count - batch->primitive;
    const uint32_t *part = draw->mesh->parts + mesh_first_primitive(draw->mesh, batch);
    for (size_t i = 0; i < draw->count; i++) {
        for (; indices < last &&
               memcmp(indices, source_vertices(draw, i), batch->primitive * sizeof *indices) != 0;
             indices += batch->primitive)
            part++;
        labels[i] = (uint16_t)(*part + 1);
    }
}

static void label_primitives(const struct draw *draw, uint16_t *labels)
{
    if (draw->mesh && draw->mesh->parts && draw->count > 0) {
        label_surface(draw, labels);
        return;
    }
    const uint32_t *parts = draw->pieces ? draw->pieces->parts : NULL;
    for (size_t i = 0; i < draw->count; i++)
        labels[i] = (uint16_t)(1 + (parts ? parts[*source_vertices(draw, i) / 3] : 0));
}

/* A primitive in the camera's axes, from its eye. A line or a point repeats its last corner. */
struct primitive {
    uint32_t id;
    struct vec corners[3], normals[3];
    struct vec facing; /* A triangle's normal by its winding, at any length; else zero. */
    bool shows_front;  /* Its back is culled. */
};

static const struct draw *find_draw(const struct band *band, uint32_t id)
{
    size_t low = 0, high = band->draw_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(band->draws[middle].first_id <= id ? &low : &high) = middle;
    }
    return &band->draws[low];
}

static void load_primitive(const struct band *band, uint32_t id, struct primitive *primitive)
{
    const struct draw *draw = find_draw(band, id);
    const struct view *view = &band->state->view;
    for (size_t k = 0; k < 3; k++) {
        size_t own = id - draw->first_id, corner = MIN(k, draw->primitive - 1);
        struct vec position = vec_from_floats(draw_position(draw, draw_index(draw, own, corner)));
        struct vec normal = vec_from_floats(draw_normal(draw, own, corner));
        if (!draw->pass) {
            const struct instance *instance = draw->instance;
            position = vec_add(basis_enter(&instance->upright, position), instance->origin);
            normal = basis_enter(&instance->upright, normal);
        }
        primitive->corners[k] = basis_enter(&view->axes, vec_sub(position, view->eye));
        primitive->normals[k] = basis_enter(&view->axes, normal);
    }
    const struct vec *corners = primitive->corners;
    primitive->id = id;
    primitive->shows_front = draw->cull;
    primitive->facing =
        draw->primitive == MESH_TRIANGLES
            ? vec_cross(vec_sub(corners[1], corners[0]), vec_sub(corners[2], corners[0]))
            : (struct vec){0};
}

/* The weights of the point of a triangle's edges that is nearest to the origin. */
static struct vec nearest_on_edges(const double xs[3], const double ys[3])
{
    struct vec nearest = {1, 0, 0};
    double least = INFINITY;
    for (int from = 0; from < 3; from++) {
        int to = (from + 1) % 3;
        double across = xs[to] - xs[from], up = ys[to] - ys[from];
        double along = -(xs[from] * across + ys[from] * up) / (across * across + up * up);
        double weights[3] = {0}, share = along > 0 ? MIN(along, 1) : 0;
        double x = xs[from] + share * across, y = ys[from] + share * up;
        weights[from] = 1 - share;
        weights[to] = share;
        if (x * x + y * y < least) {
            least = x * x + y * y;
            nearest = (struct vec){weights[0], weights[1], weights[2]};
        }
    }
    return nearest;
}

/* The weights of the primitive's point that is on a line of sight. The line can pass beside a point
 * or a line, or by rounding beside a triangle, and then this gives the nearest point. */
static struct vec weights_at(const struct primitive *primitive, struct ray ray)
{
    double xs[3], ys[3];
    for (int k = 0; k < 3; k++) {
        struct vec corner = primitive->corners[k];
        xs[k] = corner.x - ray.origin.x + corner.z * ray.direction.x;
        ys[k] = corner.y - ray.origin.y + corner.z * ray.direction.y;
    }
    struct vec areas =
        vec_cross((struct vec){xs[0], xs[1], xs[2]}, (struct vec){ys[0], ys[1], ys[2]});
    struct vec weights = vec_scale(areas, 1 / (areas.x + areas.y + areas.z));
    bool is_inside = weights.x > 0 && weights.y > 0 && weights.z > 0;
    return is_inside ? weights : nearest_on_edges(xs, ys);
}

static struct vec blend(const struct vec values[3], struct vec weights)
{
    return basis_leave(&(struct basis){values[0], values[1], values[2]}, weights);
}

/* The unit normal on the side that is seen. What has none faces the eye. */
static struct vec normal_at(const struct primitive *primitive, struct ray ray, struct vec weights)
{
    struct vec side = primitive->facing, normal = blend(primitive->normals, weights);
    if (!primitive->shows_front && vec_dot(side, ray.direction) > 0)
        side = vec_scale(side, -1);
    double square = vec_dot(normal, normal);
    if (square > 0 && square < INFINITY)
        return vec_scale(normal, (vec_dot(normal, side) < 0 ? -1 : 1) / sqrt(square));
    return vec_unit(vec_dot(side, side) > 0 ? side : vec_scale(ray.direction, -1));
}

static void fill_pixel(const struct band *band, const struct primitive *primitive, struct ray ray,
                       size_t pixel)
{
    struct vec weights = weights_at(primitive, ray);
    double depth = -blend(primitive->corners, weights).z * band->state->instances->space.radius;
    if (band->arrays.depths)
        band->arrays.depths[pixel] = (float)CLAMP(depth, FLT_MIN, FLT_MAX);
    if (band->arrays.normals)
        vec_to_floats(basis_leave(&band->camera.axes, normal_at(primitive, ray, weights)),
                      band->arrays.normals[pixel]);
    if (band->arrays.parts)
        band->arrays.parts[pixel] =
            BUFFER_ITEMS(&band->parts, uint16_t)[primitive->id - band->draws->first_id];
}

static void fill_strip(void *context, size_t strip)
{
    const struct band *band = context;
    const struct visibility *visibility = band->visibility;
    const struct draw *last = &band->draws[band->draw_count - 1];
    const struct view camera = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                .orthographic = band->state->view.orthographic,
                                .half_height = band->state->view.half_height};
    int width = visibility->projection.width, height = visibility->projection.height;
    struct primitive primitive = {0};
    for (int y = visibility_strip_top(visibility, strip);
         y < visibility_strip_top(visibility, strip + 1); y++) {
        for (int x = visibility->covered[strip].left; x < visibility->covered[strip].right; x++) {
            uint32_t id = (uint32_t)visibility_ids(visibility, y)[x][0];
            if (id < band->draws->first_id || id >= last->first_id + last->count)
                continue;
            if (id != primitive.id)
                load_primitive(band, id, &primitive);
            fill_pixel(
                band, &primitive,
                view_ray(&camera, (2.0 * x + 1 - width) / height, 1 - (2.0 * y + 1) / height),
                (size_t)y * (size_t)width + (size_t)x);
        }
    }
}

static bool fill_band(void *context, const struct draw *draws, size_t count, struct error *err)
{
    (void)err;
    struct band *band = context;
    band->draws = draws;
    band->draw_count = count;
    band->parts.size = 0;
    for (size_t i = 0; band->arrays.parts && i < count; i++)
        label_primitives(&draws[i], buffer_extend(&band->parts, draws[i].count * sizeof(uint16_t)));
    thread_pool_for(band->state->context->threads, visibility_strips(band->visibility), fill_strip,
                    band);
    return true;
}

static struct dataset_camera camera_of(const struct frame_state *state)
{
    const struct view *view = &state->view;
    const struct basis *upright = &state->instances->upright;
    double unit = view->orthographic ? state->instances->space.radius : 1;
    return (struct dataset_camera){
        .axes = {basis_leave(upright, view->axes.x), basis_leave(upright, view->axes.y),
                 basis_leave(upright, view->axes.z)},
        .eye = state->scene->camera.eye,
        .focal_length = (double)state->scene->height / (2 * view->half_height * unit),
        .is_orthographic = view->orthographic};
}

bool channels_draw(const struct frame_state *state, struct picture_buffers *buffers,
                   const struct encoding *encoding, struct buffer *packet, struct error *err)
{
    struct band band = {state, &buffers->opaque, .camera = camera_of(state)};
    band.arrays = dataset_complete_packet(encoding, &band.camera, packet);
    if (dataset_pixel_bytes(encoding->channels) == 0)
        return true;

    int height = encoding->height, rows = picture_band_rows(encoding->width, height);
    struct projection projection = view_projection(&state->view, encoding->width, height, 1);
    bool ok = true;
    for (int top = 0; ok && top < height; top += rows) {
        visibility_reset(&buffers->opaque, state->context->threads, &projection, top,
                         MIN(rows, height - top), true);
        ok = rasterizer_draw(&buffers->rasterizer, state,
                             &(struct raster_desc){.layer = RASTER_SOLID}, &buffers->opaque, err) &&
             draw_list_visit(state, fill_band, &band, err);
    }
    buffer_finish(&band.parts);
    return ok;
}

/* The buffer is freed at once, so that the worker never holds the arrays three times. */
static bool hand_over(void *buffer, struct blob *packet, struct error *err)
{
    struct buffer *bytes = buffer;
    bool ok = blob_init_copy(packet, bytes->data, bytes->size, err);
    buffer_finish(bytes);
    return ok;
}

bool channels_write(const struct encoding *encoding, struct buffer *packet, struct blob *part,
                    struct error *err)
{
    if (encoding->sequence)
        return blob_write(part, packet->data, packet->size, err);
    struct muxer *muxer = muxer_create(encoding, hand_over, packet);
    struct buffer bytes = {0};
    bool ok;
    do {
        bytes.size = 0;
        ok = muxer_read(muxer, &bytes, err) && blob_write(part, bytes.data, bytes.size, err);
    } while (ok && bytes.size > 0);
    buffer_finish(&bytes);
    muxer_destroy(muxer);
    return ok;
}
