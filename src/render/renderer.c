#include "render/renderer.h"

#include <malloc.h>

#include "asset/demo.h"
#include "base/clock.h"
#include "base/embedded.h"
#include "base/macros.h"
#include "base/memory.h"
#include "image/dataset.h"
#include "render/channels.h"
#include "render/device.h"
#include "render/draw_list.h"
#include "render/effect_bounds.h"
#include "render/export.h"
#include "render/extent.h"
#include "render/picture.h"
#include "scene/view.h"

#define HEAVY_MS 50

enum { MAX_EFFECT_POSES = 16 }; /* In which an effect's pieces are measured. */

/* The buffers of a frame with more bytes of pixels than this are freed after it. */
#define LARGE_BYTES (32 * MIB)

struct renderer {
    const struct catalog *catalog;
    struct device device;
    struct render_context context;
    struct picture_buffers buffers;
    GLuint vertex_array;
    struct buffer pixels, encoded;
};

static void free_buffers(struct renderer *renderer)
{
    picture_buffers_finish(&renderer->buffers);
    emitter_finish(&renderer->context.emitter);
    /* llvmpipe holds on to the buffers of its latest draw until it has made another. */
    device_flush();
    glFinish();
    malloc_trim(0);
}

/* Appends the picture's packet to renderer->encoded. */
static bool encode_picture(struct renderer *renderer, const struct frame_state *state,
                           const struct encoding *encoding, struct frame_times *times,
                           struct error *err)
{
    size_t size = (size_t)encoding->width * (size_t)encoding->height * 4;
    struct image image = {encoding->width, encoding->height,
                          buffer_reserve(&renderer->pixels, size), renderer->context.threads};
    if (!picture_draw(state, &renderer->buffers, &image, times, err))
        return false;
    double mark_ms = clock_now_ms();
    if (size > LARGE_BYTES)
        free_buffers(renderer);
    bool ok = image_encode(encoding, &image, &renderer->encoded, err);
    times->encode_ms = clock_lap_ms(&mark_ms);
    return ok;
}

static bool write_channels(struct renderer *renderer, const struct frame_state *state,
                           const struct encoding *encoding, struct blob *part,
                           struct frame_times *times, struct error *err)
{
    struct encoding png = *encoding;
    png.format = IMAGE_PNG;
    png.sequence = false;
    if (dataset_has(encoding->channels, DATASET_COLOR) &&
        !encode_picture(renderer, state, &png, times, err))
        return false;
    double mark_ms = clock_now_ms();
    bool ok = channels_draw(state, &renderer->buffers, encoding, &renderer->encoded, err);
    times->draw_ms += clock_lap_ms(&mark_ms);
    ok = ok && channels_write(encoding, &renderer->encoded, part, err);
    times->encode_ms += clock_lap_ms(&mark_ms);
    return ok;
}

static bool write_picture(struct renderer *renderer, const struct frame_state *state,
                          const struct encoding *encoding, struct blob *part,
                          struct frame_times *times, struct error *err)
{
    renderer->encoded.size = 0;
    if (encoding->channels)
        return write_channels(renderer, state, encoding, part, times, err);
    return encode_picture(renderer, state, encoding, times, err) &&
           blob_write(part, renderer->encoded.data, renderer->encoded.size, err);
}

static bool write_export(const struct frame_state *state, struct blob *part,
                         struct frame_times *times, struct error *err)
{
    double mark_ms = clock_now_ms();
    bool ok = state->scene->format == FORMAT_GLB ? export_glb(state, part, err)
                                                 : export_stl(state, part, err);
    times->draw_ms = clock_lap_ms(&mark_ms);
    return ok;
}

/* Poses the models and chooses the draws. Needs end_frame even after a failure. */
static bool begin_frame(struct renderer *renderer, struct frame_state *state,
                        const struct frame *frame, const struct asset *assets, struct error *err)
{
    frame_state_init(state, &renderer->context,
                     catalog_find_id(renderer->catalog, frame->scene.effect), frame, assets);
    return draw_list_begin(state, err);
}

static void end_frame(struct frame_state *state)
{
    draw_list_end(state);
    frame_state_finish(state);
}

static bool write_file(struct renderer *renderer, const struct frame *frame,
                       const struct asset *assets, struct blob *part, struct frame_times *times,
                       struct error *err)
{
    double mark_ms = clock_now_ms();
    struct frame_state state;
    bool ok = begin_frame(renderer, &state, frame, assets, err);
    times->load_ms = clock_lap_ms(&mark_ms);
    ok = ok &&
         (state.is_picture ? write_picture(renderer, &state, &frame->encoding, part, times, err)
                           : write_export(&state, part, times, err));
    end_frame(&state);
    return ok;
}

static bool write_effect_bounds(struct renderer *renderer, const struct frame *frame,
                                const struct asset *assets, struct blob *part, struct error *err)
{
    struct set hull = {0};
    struct frame moment = *frame;
    size_t count = MIN(frame->time_count, MAX_EFFECT_POSES);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct frame_state state;
        moment.scene.time = extent_time(frame, i, count);
        ok = begin_frame(renderer, &state, &moment, assets, err) &&
             effect_bounds_add(&state, &hull, err);
        end_frame(&state);
    }
    ok = ok && blob_write(part, hull.items.data, hull.items.size, err);
    set_finish(&hull);
    return ok;
}

static bool write_part(struct renderer *renderer, const struct frame *frame,
                       const struct asset *assets, struct blob *part, struct frame_times *times,
                       struct error *err)
{
    switch (frame->kind) {
    case FRAME_REST:
        return extent_write_rest(frame, assets, part, err);
    case FRAME_HULL:
        return extent_write_hull(frame, assets, part, err);
    case FRAME_EFFECT_BOUNDS:
        return write_effect_bounds(renderer, frame, assets, part, err);
    default:
        return write_file(renderer, frame, assets, part, times, err);
    }
}

bool renderer_run(struct renderer *renderer, const struct frame *frame, const struct asset *assets,
                  struct blob *part, struct frame_times *times, struct error *err)
{
    double mark_ms = clock_now_ms();
    *times = (struct frame_times){0};
    *part = (struct blob){0};
    bool ok = blob_begin(part, BLOB_IN_MEMORY, err) &&
              write_part(renderer, frame, assets, part, times, err);
    if (frame->kind != FRAME_FILE)
        times->load_ms = clock_lap_ms(&mark_ms);
    ok = device_check(err) && ok && blob_seal(part, err);
    if (!ok)
        blob_finish(part);
    if (MAX(renderer->pixels.capacity, renderer->encoded.capacity) > LARGE_BYTES) {
        buffer_finish(&renderer->pixels);
        buffer_finish(&renderer->encoded);
    }
    gpu_cache_trim(&renderer->context.cache);
    return ok;
}

void renderer_tidy(const struct frame_times *times)
{
    /* A heavy frame's memory is freed in small pieces, which the heap would keep. */
    if (times->load_ms + times->draw_ms > HEAVY_MS)
        malloc_trim(0);
}

void renderer_forget(struct renderer *renderer, uint64_t mesh_id)
{
    if (gpu_cache_forget(&renderer->context.cache, mesh_id) > LARGE_BYTES)
        free_buffers(renderer);
}

uint64_t renderer_cached_bytes(const struct renderer *renderer)
{
    return gpu_cache_bytes(&renderer->context.cache);
}

void renderer_trim(struct renderer *renderer)
{
    buffer_finish(&renderer->pixels);
    buffer_finish(&renderer->encoded);
    free_buffers(renderer);
}

void renderer_shed(struct renderer *renderer)
{
    gpu_cache_finish(&renderer->context.cache);
    environment_atlas_clear(&renderer->context.environment);
    renderer_trim(renderer);
}

/* llvmpipe compiles machine code at the first draw with each program and state, so a new renderer
 * draws every effect, and the common kinds of material, once. */
#define WARM_UP_ID UINT64_MAX /* No stored mesh has this id. */
#define WARM_UP_CELL_SIZE "0.2"
enum { WARM_UP_SIDE = 16 };

static struct frame warm_up_frame(const struct catalog *catalog, int index,
                                  const struct asset *asset)
{
    const struct effect *effect = catalog->effects[index];
    struct frame frame = {.encoding = {.width = WARM_UP_SIDE, .height = WARM_UP_SIDE, .frames = 1},
                          .rest = asset->info->whole,
                          .time_count = 1,
                          .mesh_count = 1,
                          .mesh_ids = {WARM_UP_ID}};
    struct scene *scene = &frame.scene;
    scene_init(scene);
    param_store_defaults(effect_params(effect), &scene->params);
    const struct param *cell_size = param_find(effect_params(effect), "cell_size");
    if (cell_size)
        param_store_text(cell_size, "", WARM_UP_CELL_SIZE, &scene->params, &(struct error){0});
    scene->effect = effect->id;
    scene->glow = effect->glow;
    scene->width = scene->height = WARM_UP_SIDE;
    scene->camera.eye = view_to_file(scene, &frame.rest, (struct vec){1, 1, 4});
    scene->camera.target = frame.rest.centre;
    return frame;
}

static bool draw_once(struct renderer *renderer, const struct frame *frame,
                      const struct asset *asset, struct error *err)
{
    struct blob part;
    bool ok = renderer_run(renderer, frame, asset, &part, &(struct frame_times){0}, err);
    blob_finish(&part);
    return ok;
}

static bool warm_effect(struct renderer *renderer, size_t index, const struct asset *asset,
                        struct error *err)
{
    const struct effect *effect = renderer->catalog->effects[index];
    struct frame frame = warm_up_frame(renderer->catalog, (int)index, asset), bounds = frame;
    bounds.kind = FRAME_EFFECT_BOUNDS;
    return renderer_compile(renderer, effect, err) && draw_once(renderer, &frame, asset, err) &&
           (!effect->fullest || draw_once(renderer, &bounds, asset, err));
}

static bool warm_materials(struct renderer *renderer, struct asset asset, struct error *err)
{
    struct frame plain = warm_up_frame(renderer->catalog, 0, &asset), unlit = plain;
    unlit.scene.lighting = LIGHTING_UNLIT;
    bool ok = draw_once(renderer, &unlit, &asset, err);

    struct mesh mesh = *asset.meshes;
    asset.meshes = &mesh;
    void *zeros = memory_alloc(mesh.vertex_count, sizeof *mesh.uvs);
    renderer_forget(renderer, WARM_UP_ID);
    mesh.colors = zeros;
    ok = ok && draw_once(renderer, &plain, &asset, err);

    struct mesh_material textured = mesh_default_material;
    textured.maps[MAP_BASE_COLOR].texture = 1;
    renderer_forget(renderer, WARM_UP_ID);
    mesh.colors = NULL;
    mesh.uvs = zeros;
    asset.texels = zeros;
    asset.materials = &textured;
    asset.material_count = 1;
    asset.textures = &(struct mesh_texture){2, 2, 0};
    asset.texture_count = 1;
    ok = ok && draw_once(renderer, &plain, &asset, err);
    renderer_forget(renderer, WARM_UP_ID);
    free(zeros);
    return ok;
}

static bool warm_up(struct renderer *renderer, double start, struct error *err)
{
    struct blob blob;
    struct asset asset;
    if (!demo_build(DEMO_SPHERE, &blob, err))
        return false;
    asset_view(&asset, &blob);
    bool ok = true;
    for (size_t i = 0, steps = renderer->catalog->count + 1; ok && i < steps; i++) {
        size_t step = (i + (size_t)(start * (double)steps)) % steps;
        ok = step == 0 ? warm_materials(renderer, asset, err)
                       : warm_effect(renderer, step - 1, &asset, err);
    }
    renderer_forget(renderer, WARM_UP_ID);
    asset_finish(&asset);
    blob_finish(&blob);
    return ok;
}

bool renderer_compile(struct renderer *renderer, const struct effect *effect, struct error *err)
{
    struct programs *programs = &renderer->context.programs;
    bool ok = programs_use(programs, &(struct shader_key){ROLE_CLASSIFY, effect, 0, 0}, err);
    if (ok && effect->surface == SURFACE_CUT)
        ok = programs_use(programs, &(struct shader_key){ROLE_KEPT, effect, 0, 0}, err);
    for (size_t pass = 0; ok && pass < effect->pass_count; pass++)
        ok =
            programs_use(programs, &(struct shader_key){ROLE_EMIT, effect, pass, 0}, err) &&
            (!effect->passes[pass].shaded ||
             programs_use(programs, &(struct shader_key){ROLE_LIGHT_PIECES, effect, pass, 0}, err));
    return ok;
}

void renderer_forget_effect(struct renderer *renderer, const struct effect *effect)
{
    programs_forget(&renderer->context.programs, effect);
}

static bool set_up(struct renderer *renderer, struct error *err)
{
    const struct embedded_file *cut = embedded_find("shaders/lib/cut.glsl");
    glGenVertexArrays(1, &renderer->vertex_array);
    glBindVertexArray(renderer->vertex_array);
    glDisable(GL_DITHER);
    return effect_init(&renderer->context.cut, cut->path, cut->text, err);
}

struct renderer *renderer_create(const struct catalog *catalog, const struct blob *environments,
                                 const struct renderer_desc *desc, struct error *err)
{
    struct renderer *renderer = NEW(struct renderer);
    renderer->catalog = catalog;
    renderer->context.environment.pack = environments;
    renderer->context.cache.budget_bytes = desc->resident_bytes;
    renderer->context.max_emitted = INT64_MAX;
    renderer->context.threads = thread_pool_create(desc->threads);
    if (!device_init(&renderer->device, desc->device, err) || !set_up(renderer, err) ||
        (!desc->skip_warm_up && !warm_up(renderer, desc->warm_up_start, err))) {
        renderer_destroy(renderer);
        return NULL;
    }
    renderer->context.max_emitted = desc->max_emitted;
    return renderer;
}

void renderer_destroy(struct renderer *renderer)
{
    if (!renderer)
        return;
    gpu_cache_finish(&renderer->context.cache);
    programs_finish(&renderer->context.programs);
    environment_atlas_clear(&renderer->context.environment);
    emitter_finish(&renderer->context.emitter);
    thread_pool_destroy(renderer->context.threads);
    effect_finish(&renderer->context.cut);
    picture_buffers_finish(&renderer->buffers);
    device_finish(&renderer->device);
    buffer_finish(&renderer->pixels);
    buffer_finish(&renderer->encoded);
    free(renderer);
}
