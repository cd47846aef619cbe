#include "service/cost.h"

#include "base/macros.h"
#include "image/dataset.h"
#include "mesh/cells.h"

#define MAX_BYTES 1e15
#define ENVIRONMENT_BYTES (12 * MIB) /* The largest atlas. */

enum { TILE_PIXELS = 1200 * 1200, CHUNK_PRIMITIVES = 130000 };

struct estimate {
    double ms, model_bytes, frame_bytes;
};

static void add_model(struct estimate *sum, const struct frame *frame, const struct model *model,
                      double pixels)
{
    const struct asset *asset = &model->asset;
    const struct mesh *rest = &asset->meshes[asset->info->rest_mesh];
    double all = MAX((double)mesh_primitives(&asset->info->whole), 1), drawn = all;
    if (rest->level_count > 0 && asset->chunk_count == 1 && pixels > 0 &&
        frame->scene.detail != DETAIL_FULL && frame->scene.chosen[LIST_CLIPS] == NO_INDEX)
        drawn = fmin(all, 20000 + pixels / 4 + rest->info.lines + rest->info.points);
    double texels = (double)asset->texel_count;
    double geometry_bytes = (double)model->blob.size - 4 * texels;
    sum->ms += drawn * 2e-4 + (pixels > 0 && !model->was_drawn ? texels * 5e-6 : 0);
    sum->model_bytes += 2 * geometry_bytes * drawn / all + (pixels > 0 ? texels * 16 / 3 : 0);
    sum->frame_bytes += 150 * (asset->chunk_count > 1 ? fmin(drawn, 4 * CHUNK_PRIMITIVES) : drawn);
}

static void add_effect(struct estimate *sum, const struct frame *frame, const struct effect *effect)
{
    if (effect->pass_count == 0)
        return;
    struct effect_inputs inputs = scene_effect_inputs(&frame->scene, &frame->rest);
    double cell_size = effect_cell_size(effect, &inputs), emitted = 0;
    double pieces = cell_size > 0 ? cells_estimate(&frame->rest, cell_size) : frame->rest.triangles;
    for (size_t i = 0; i < effect->pass_count; i++)
        emitted += pieces * effect->passes[i].triangles * effect->passes[i].copies;
    sum->ms += emitted * 2e-4;
    sum->model_bytes += 200 * pieces;
    sum->frame_bytes += 400 * pieces + 100 * emitted;
}

static void add_picture(struct estimate *sum, const struct frame *frame, double pixels,
                        bool has_pieces)
{
    const struct scene *scene = &frame->scene;
    double samples = scene->antialias ? 4 : 1;
    double passes = 1 + (scene->glow > 0) + (scene->shadow > 0) + (scene->occlusion > 0);
    bool is_webp = frame->encoding.format == IMAGE_WEBP;
    sum->ms += pixels * (1e-5 * samples * passes * (has_pieces ? 3 : 1) + (is_webp ? 5e-5 : 0));
    sum->frame_bytes += pixels > 0 && scene->light.index != STUDIO_INDEX ? ENVIRONMENT_BYTES : 0;
    sum->frame_bytes +=
        fmin(pixels, TILE_PIXELS) * samples * 16 + pixels * (is_webp ? 30 : 10 + passes);
}

/* The arrays are held on the heap and in the packet. A still's are also compressed here. */
static void add_arrays(struct estimate *sum, const struct frame *frame, double pixels)
{
    double bytes = pixels * dataset_pixel_bytes(frame->encoding.channels);
    sum->ms += bytes * (frame->encoding.sequence ? 3e-6 : 1e-5);
    sum->frame_bytes += 2.4 * bytes;
}

struct cost cost_of_frame(const struct frame *frame, const struct effect *effect,
                          struct model *const *models)
{
    bool is_picture = frame->kind == FRAME_FILE && !scene_exports_geometry(&frame->scene);
    double pixels = is_picture ? (double)frame->encoding.width * frame->encoding.height : 0;
    struct estimate sum = {.ms = 3, .frame_bytes = 4 * MIB};
    for (size_t i = 0; i < frame->mesh_count; i++)
        add_model(&sum, frame, models[i], pixels);
    if (frame->kind == FRAME_FILE || frame->kind == FRAME_EFFECT_BOUNDS)
        add_effect(&sum, frame, effect);
    add_picture(&sum, frame, pixels, effect->pass_count > 0);
    add_arrays(&sum, frame, pixels);
    return (struct cost){sum.ms, (uint64_t)fmin(sum.model_bytes, MAX_BYTES),
                         (uint64_t)fmin(sum.frame_bytes, MAX_BYTES)};
}

/* A packet is copied on its way out, and one of noise has about four bytes a pixel. Arrays are
 * copied in slices, but their cameras are kept to the end, in a buffer that doubles. */
uint64_t cost_of_stream(const struct encoding *encoding)
{
    uint64_t pixels = (uint64_t)encoding->width * (uint64_t)encoding->height;
    if (encoding->channels)
        return 2 * MIB + 2 * (uint64_t)encoding->frames * DATASET_CAMERA_BYTES;
    return encoding->format == IMAGE_MP4 ? 4 * MIB + 11 * pixels : MIB / 2 + 6 * pixels;
}
