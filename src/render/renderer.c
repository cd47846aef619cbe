#include "render/renderer.h"

#include <malloc.h>

#include "base/asset.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "render/device.h"
#include "render/export.h"
#include "render/picture.h"
#include "render/rehearsal.h"
#include "render/survey.h"

#define HEAVY_MS 50

/* Of pixels. What a larger frame needs is not kept for the next. */
#define LARGE_BYTES (32 * MIB)

struct renderer {
    const struct catalog *catalog;
    struct device device;
    struct studio studio;
    struct target target;
    GLuint vertex_array;
    struct buffer pixels, encoded;
};

/* llvmpipe holds on to a framebuffer until it has drawn to another. */
static void shrink_target(struct target *target)
{
    target_bind(target, 1, 1, false);
    glClear(GL_COLOR_BUFFER_BIT);
    device_flush();
    glFinish();
    malloc_trim(0);
}

static bool write_picture(struct renderer *renderer, const struct stage *stage,
                          const struct encoding *encoding, struct blob *part,
                          struct frame_times *times, struct error *err)
{
    size_t size = (size_t)encoding->width * (size_t)encoding->height * 4;
    struct image image = {encoding->width, encoding->height,
                          buffer_reserve(&renderer->pixels, size)};
    if (!picture_take(stage, &renderer->target, &image, times, err))
        return false;
    double mark_ms = clock_now_ms();
    if (size > LARGE_BYTES)
        shrink_target(&renderer->target);
    renderer->encoded.size = 0;
    bool ok = image_encode(encoding, &image, &renderer->encoded, err) &&
              blob_write(part, renderer->encoded.data, renderer->encoded.size, err);
    times->encode_ms = clock_lap_ms(&mark_ms);
    return ok;
}

static bool write_geometry(const struct stage *stage, bool survey, struct blob *part,
                           struct frame_times *times, struct error *err)
{
    double mark_ms = clock_now_ms();
    bool ok = survey                               ? survey_write(stage, part, err)
              : stage->scene->format == FORMAT_GLB ? export_glb(stage, part, err)
                                                   : export_stl(stage, part, err);
    times->draw_ms = clock_lap_ms(&mark_ms);
    return ok;
}

bool renderer_run(struct renderer *renderer, const struct frame *frame, const struct mesh *meshes,
                  struct blob *part, struct frame_times *times, struct error *err)
{
    double mark_ms = clock_now_ms();
    struct stage stage;
    const struct effect *effect = &renderer->catalog->effects[frame->scene.effect];
    bool ok = stage_init(&stage, &renderer->studio, effect, frame, meshes, err);
    *times = (struct frame_times){.load_ms = clock_lap_ms(&mark_ms)};

    *part = (struct blob){0};
    ok = ok && blob_begin(part, BLOB_IN_MEMORY, err) &&
         (frame->survey || scene_exports_geometry(&frame->scene)
              ? write_geometry(&stage, frame->survey, part, times, err)
              : write_picture(renderer, &stage, &frame->encoding, part, times, err));
    ok = device_check(err) && ok && blob_seal(part, err);
    if (!ok)
        blob_finish(part);
    stage_finish(&stage);
    if (renderer->pixels.capacity > LARGE_BYTES) {
        buffer_finish(&renderer->pixels);
        buffer_finish(&renderer->encoded);
    }
    residents_trim(&renderer->studio.residents);
    return ok;
}

void renderer_tidy(const struct frame_times *times)
{
    /* llvmpipe's bins for a heavy frame are freed in small pieces, which the heap would keep. */
    if (times->load_ms + times->draw_ms > HEAVY_MS)
        malloc_trim(0);
}

void renderer_forget(struct renderer *renderer, uint64_t mesh_id)
{
    residents_forget(&renderer->studio.residents, mesh_id);
}

/* A pass that wants no triangle in the rehearsal must not hide a mistake until later. */
static bool compile_passes(struct renderer *renderer, struct error *err)
{
    const struct catalog *catalog = renderer->catalog;
    for (const struct effect *effect = catalog->effects; effect < catalog->effects + catalog->count;
         effect++)
        for (size_t pass = 0; pass < effect->pass_count; pass++)
            if (!programs_use(&renderer->studio.programs,
                              &(struct glsl_recipe){ROLE_PASS, effect, pass, 0}, err))
                return false;
    return true;
}

static bool set_up(struct renderer *renderer, struct error *err)
{
    const struct asset *cut = asset_find("shaders/lib/cut.glsl");
    glGenVertexArrays(1, &renderer->vertex_array);
    glBindVertexArray(renderer->vertex_array);
    glGenBuffers(1, &renderer->studio.chosen);
    glDisable(GL_DITHER);
    target_bind(&renderer->target, 1, 1, false); /* Even a capture needs a framebuffer. */
    return effect_init(&renderer->studio.cut, cut->path, cut->text, err);
}

struct renderer *renderer_create(const struct catalog *catalog, const struct renderer_desc *desc,
                                 struct error *err)
{
    struct renderer *renderer = NEW(struct renderer);
    renderer->catalog = catalog;
    renderer->studio.residents.budget_bytes = desc->resident_bytes;
    renderer->studio.max_emitted = INT64_MAX;
    if (!device_init(&renderer->device, desc->device, err) || !set_up(renderer, err) ||
        (!desc->unrehearsed &&
         (!compile_passes(renderer, err) || !rehearsal_run(renderer, catalog, err)))) {
        renderer_destroy(renderer);
        return NULL;
    }
    renderer->studio.max_emitted = desc->max_emitted;
    return renderer;
}

void renderer_destroy(struct renderer *renderer)
{
    if (!renderer)
        return;
    residents_finish(&renderer->studio.residents);
    programs_finish(&renderer->studio.programs);
    swatches_finish(&renderer->studio.swatches);
    effect_finish(&renderer->studio.cut);
    target_finish(&renderer->target);
    device_finish(&renderer->device);
    buffer_finish(&renderer->pixels);
    buffer_finish(&renderer->encoded);
    free(renderer);
}
