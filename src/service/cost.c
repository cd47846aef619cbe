#include "service/cost.h"

#include "base/macros.h"
#include "image/dataset.h"
#include "mesh/cells.h"

#define MAX_BYTES 1e15
#define ENVIRONMENT_BYTES (12 * MIB) /* The largest atlas. */

/* The renderer keeps 60 MiB of emitted vertices at a time, with their indices and projections. */
#define MAX_EMITTED_BYTES (96 * MIB)

enum { CHUNK_PRIMITIVES = 130000 };

/* Pixels are lit in groups of about this many. */
enum { LIT_PIXELS = 320000 };

struct estimate {
    double ms, model_bytes, frame_bytes;
    bool has_layers, has_glass;
};

static void note_materials(struct estimate *sum, const struct asset *asset)
{
    for (size_t i = 0; i < asset->material_count; i++) {
        sum->has_glass |= asset->materials[i].layers.transmission > 0;
        sum->has_layers |= sum->has_glass || asset->materials[i].alpha == ALPHA_BLEND;
    }
}

/* A mesh is drawn from the asset itself, unless a worker must simplify, pose or pick from it. */
static void add_model(struct estimate *sum, const struct frame *frame, const struct model *model,
                      double pixels)
{
    const struct asset *asset = &model->asset;
    const struct mesh *rest = &asset->meshes[asset->info->rest_mesh];
    const struct scene *scene = &frame->scene;
    bool is_posed = scene->chosen[LIST_CLIPS] != NO_INDEX;
    double all = MAX((double)mesh_primitives(&asset->info->whole), 1), drawn = all;
    if (rest->level_count > 0 && asset->chunk_count == 1 && pixels > 0 &&
        scene->detail != DETAIL_FULL && !is_posed)
        drawn = fmin(all, 20000 + pixels / 4 + rest->info.lines + rest->info.points);
    double texels = (double)asset->texel_count;
    double geometry_bytes = (double)model->blob.size - 4 * texels;
    bool is_picked = scene->chosen[LIST_PARTS] != NO_INDEX || asset->info->plates > 1;
    int copies = (drawn < all || is_picked) + 2 * is_posed + 2 * !isnan(scene->region.radius);
    sum->ms += drawn * (copies > 0 ? 1e-4 : 4e-5) + (model->was_drawn ? 0 : texels * 2e-6);
    sum->model_bytes += copies * geometry_bytes * drawn / all + texels * 4 / 3;

    /* Each vertex is projected, and each primitive is binned. A later chunk is flattened first. */
    sum->frame_bytes += (16 * (double)rest->vertex_count + 8 * fmin(all, 1e6)) * drawn / all;
    sum->frame_bytes += asset->chunk_count > 1 ? 150 * fmin(drawn, 4 * CHUNK_PRIMITIVES) : 0;
    sum->frame_bytes += rest->info.points > 0 ? 32 * fmin(pixels, PICTURE_BAND_PIXELS) : 0;
    note_materials(sum, asset);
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
    sum->model_bytes += 200 * pieces + 32 * (double)frame->rest.triangles;
    sum->frame_bytes += 400 * pieces + fmin(220 * emitted, MAX_EMITTED_BYTES);
}

/* Visibility, occlusion and layers are held for one band. The picture, its file and what glass
 * looks through are held for the whole frame. */
static void add_picture(struct estimate *sum, const struct frame *frame, double pixels,
                        bool has_pieces)
{
    const struct scene *scene = &frame->scene;
    bool is_webp = frame->encoding.format == IMAGE_WEBP;
    bool has_layers = sum->has_layers || scene->material.color.a < 1;
    double passes = 1 + 0.5 * ((scene->glow > 0) + (scene->shadow > 0)) + has_layers + has_pieces;
    sum->ms += pixels * (6e-5 * passes + (is_webp ? 5e-5 : 0));
    sum->frame_bytes += pixels > 0 && scene->light.index != STUDIO_INDEX ? ENVIRONMENT_BYTES : 0;
    sum->frame_bytes += fmin(pixels, LIT_PIXELS) * (has_layers ? 110 : 68);
    sum->frame_bytes +=
        fmin(pixels, PICTURE_BAND_PIXELS) *
        (48 + 16 * (scene->occlusion > 0) + 4 * (scene->glow > 0) + 104 * has_layers);
    sum->frame_bytes += pixels * ((is_webp ? 24 : 8) + 4 * has_layers + 39 * sum->has_glass);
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
    struct estimate sum = {.ms = 3, .frame_bytes = MIB};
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
