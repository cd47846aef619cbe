#include "render/renderer.h"

#include "base/asset.h"
#include "base/clock.h"
#include "base/memory.h"
#include "mesh/demo.h"
#include "render/device.h"
#include "render/export.h"
#include "render/picture.h"
#include "render/survey.h"

/* No stored mesh has this id. */
#define REHEARSAL_ID UINT64_MAX

#define REHEARSAL_CELL_SIZE "0.2"

enum { REHEARSAL_SIZE = 16 };

struct renderer {
    const struct catalog *catalog;
    struct device device;
    struct studio studio;
    struct target target;
    GLuint vertex_array;
    struct buffer pixels, encoded;
};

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
    residents_trim(&renderer->studio.residents);
    return ok;
}

void renderer_forget(struct renderer *renderer, uint64_t mesh_id)
{
    residents_forget(&renderer->studio.residents, mesh_id);
}

/* llvmpipe compiles machine code at the first draw with each program and state. */
static bool rehearse_effect(struct renderer *renderer, int index, const struct mesh *mesh,
                            struct error *err)
{
    const struct effect *effect = &renderer->catalog->effects[index];
    struct frame frame = {
        .encoding = {.width = REHEARSAL_SIZE, .height = REHEARSAL_SIZE, .frames = 1},
        .mesh_count = 1,
        .mesh_ids = {REHEARSAL_ID}};
    struct scene *scene = &frame.scene;
    param_store_defaults(scene_fields, scene);
    param_store_defaults(effect_params(effect), &scene->params);
    const struct param *cell_size = param_find(effect_params(effect), "cell_size");
    if (cell_size)
        param_store_text(cell_size, "", REHEARSAL_CELL_SIZE, &scene->params, &(struct error){0});
    scene->effect = index;
    scene->glow = effect->glow;
    scene->width = scene->height = REHEARSAL_SIZE;
    scene->camera.eye = view_to_file(scene, mesh->info, (struct vec){1, 1, 4});
    scene->camera.target = mesh->info->centre;

    struct blob part;
    bool ok = renderer_run(renderer, &frame, mesh, &part, &(struct frame_times){0}, err);
    blob_finish(&part);
    frame.survey = true;
    ok = ok && (!effect->fullest ||
                renderer_run(renderer, &frame, mesh, &part, &(struct frame_times){0}, err));
    /* A pass that wanted no triangle here must not hide a mistake until later. */
    for (size_t pass = 0; ok && pass < effect->pass_count; pass++)
        ok = programs_use(&renderer->studio.programs,
                          &(struct glsl_recipe){ROLE_PASS, effect, pass, 0}, err);
    blob_finish(&part);
    return ok;
}

static bool rehearse(struct renderer *renderer, struct error *err)
{
    struct blob flat;
    struct mesh mesh;
    if (!demo_build(DEMO_SPHERE, &flat, err))
        return false;
    mesh_view(&mesh, &flat);
    bool ok = true;
    for (size_t i = 0; ok && i < renderer->catalog->count; i++)
        ok = rehearse_effect(renderer, (int)i, &mesh, err);
    renderer_forget(renderer, REHEARSAL_ID);
    blob_finish(&flat);
    return ok;
}

static bool set_up(struct renderer *renderer, struct error *err)
{
    const struct asset *cut = asset_find("shaders/lib/cut.glsl");
    glGenVertexArrays(1, &renderer->vertex_array);
    glBindVertexArray(renderer->vertex_array);
    glGenBuffers(1, &renderer->studio.chosen);
    glDisable(GL_DITHER);
    target_bind(&renderer->target, REHEARSAL_SIZE, REHEARSAL_SIZE, false);
    return effect_init(&renderer->studio.cut, cut->path, cut->text, err);
}

struct renderer *renderer_create(const struct catalog *catalog,
                                 const struct renderer_limits *limits, struct error *err)
{
    struct renderer *renderer = NEW(struct renderer);
    renderer->catalog = catalog;
    renderer->studio.residents.budget_bytes = limits->resident_bytes;
    renderer->studio.max_emitted = INT64_MAX;
    if (!device_init(&renderer->device, err) || !set_up(renderer, err) ||
        !rehearse(renderer, err)) {
        renderer_destroy(renderer);
        return NULL;
    }
    renderer->studio.max_emitted = limits->max_emitted;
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
