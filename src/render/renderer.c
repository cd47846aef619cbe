#include "render/renderer.h"

#include <malloc.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/macros.h"
#include "base/memory.h"
#include "mesh/demo.h"
#include "render/device.h"
#include "render/draw_list.h"
#include "render/effect_bounds.h"
#include "render/export.h"
#include "render/picture.h"
#include "scene/view.h"

#define HEAVY_MS 50

/* The buffers of a frame with more bytes of pixels than this are freed after it. */
#define LARGE_BYTES (32 * MIB)

struct renderer {
    const struct catalog *catalog;
    struct device device;
    struct render_context context;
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

static bool write_picture(struct renderer *renderer, const struct frame_state *state,
                          const struct encoding *encoding, struct blob *part,
                          struct frame_times *times, struct error *err)
{
    size_t size = (size_t)encoding->width * (size_t)encoding->height * 4;
    struct image image = {encoding->width, encoding->height,
                          buffer_reserve(&renderer->pixels, size)};
    if (!picture_draw(state, &renderer->target, &image, times, err))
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

static bool write_geometry(const struct frame_state *state, bool bounds, struct blob *part,
                           struct frame_times *times, struct error *err)
{
    double mark_ms = clock_now_ms();
    bool ok = bounds                               ? effect_bounds_write(state, part, err)
              : state->scene->format == FORMAT_GLB ? export_glb(state, part, err)
                                                   : export_stl(state, part, err);
    times->draw_ms = clock_lap_ms(&mark_ms);
    return ok;
}

bool renderer_run(struct renderer *renderer, const struct frame *frame, const struct mesh *meshes,
                  struct blob *part, struct frame_times *times, struct error *err)
{
    double mark_ms = clock_now_ms();
    struct frame_state state;
    const struct effect *effect = &renderer->catalog->effects[frame->scene.effect];
    frame_state_init(&state, &renderer->context, effect, frame, meshes);
    bool ok = draw_list_build(&state, err);
    *times = (struct frame_times){.load_ms = clock_lap_ms(&mark_ms)};

    *part = (struct blob){0};
    ok = ok && blob_begin(part, BLOB_IN_MEMORY, err) &&
         (frame->bounds_only || scene_exports_geometry(&frame->scene)
              ? write_geometry(&state, frame->bounds_only, part, times, err)
              : write_picture(renderer, &state, &frame->encoding, part, times, err));
    ok = device_check(err) && ok && blob_seal(part, err);
    if (!ok)
        blob_finish(part);
    frame_state_finish(&state);
    if (renderer->pixels.capacity > LARGE_BYTES) {
        buffer_finish(&renderer->pixels);
        buffer_finish(&renderer->encoded);
    }
    gpu_cache_trim(&renderer->context.cache);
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
    gpu_cache_forget(&renderer->context.cache, mesh_id);
}

/* llvmpipe compiles machine code at the first draw with each program and state, so a new renderer
 * draws every effect, and the common kinds of material, once. */
#define WARM_UP_ID UINT64_MAX /* No stored mesh has this id. */
#define WARM_UP_CELL_SIZE "0.2"
enum { WARM_UP_SIDE = 16 };

static struct frame warm_up_frame(const struct catalog *catalog, int index, const struct mesh *mesh)
{
    const struct effect *effect = &catalog->effects[index];
    struct frame frame = {.encoding = {.width = WARM_UP_SIDE, .height = WARM_UP_SIDE, .frames = 1},
                          .mesh_count = 1,
                          .mesh_ids = {WARM_UP_ID}};
    struct scene *scene = &frame.scene;
    param_store_defaults(scene_fields, scene);
    param_store_defaults(effect_params(effect), &scene->params);
    const struct param *cell_size = param_find(effect_params(effect), "cell_size");
    if (cell_size)
        param_store_text(cell_size, "", WARM_UP_CELL_SIZE, &scene->params, &(struct error){0});
    scene->effect = index;
    scene->glow = effect->glow;
    scene->width = scene->height = WARM_UP_SIDE;
    scene->camera.eye = view_to_file(scene, mesh->info, (struct vec){1, 1, 4});
    scene->camera.target = mesh->info->centre;
    return frame;
}

static bool draw_once(struct renderer *renderer, const struct frame *frame, const struct mesh *mesh,
                      struct error *err)
{
    struct blob part;
    bool ok = renderer_run(renderer, frame, mesh, &part, &(struct frame_times){0}, err);
    blob_finish(&part);
    return ok;
}

static bool warm_effects(struct renderer *renderer, const struct catalog *catalog,
                         const struct mesh *mesh, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < catalog->count; i++) {
        struct frame frame = warm_up_frame(catalog, (int)i, mesh);
        ok = draw_once(renderer, &frame, mesh, err);
        frame.bounds_only = true;
        ok = ok && (!catalog->effects[i].fullest || draw_once(renderer, &frame, mesh, err));
    }
    return ok;
}

static bool warm_materials(struct renderer *renderer, const struct catalog *catalog,
                           struct mesh mesh, struct error *err)
{
    struct frame plain = warm_up_frame(catalog, 0, &mesh), glossy = plain, unlit = plain;
    glossy.scene.material.roughness = 0;
    unlit.scene.lighting = LIGHTING_UNLIT;
    bool ok = draw_once(renderer, &glossy, &mesh, err) && draw_once(renderer, &unlit, &mesh, err);

    void *zeros = memory_alloc(mesh.vertex_count, sizeof *mesh.uvs);
    renderer_forget(renderer, WARM_UP_ID);
    mesh.colors = zeros;
    ok = ok && draw_once(renderer, &plain, &mesh, err);

    struct mesh_material textured = mesh_default_material;
    textured.maps[MAP_BASE_COLOR].texture = 1;
    renderer_forget(renderer, WARM_UP_ID);
    mesh.colors = NULL;
    mesh.uvs = zeros;
    mesh.texels = zeros;
    mesh.materials = &textured;
    mesh.textures = &(struct mesh_texture){2, 2, 0};
    mesh.texture_count = 1;
    ok = ok && draw_once(renderer, &plain, &mesh, err);
    free(zeros);
    return ok;
}

static bool warm_up(struct renderer *renderer, const struct catalog *catalog, struct error *err)
{
    struct blob flat;
    struct mesh mesh;
    if (!demo_build(DEMO_SPHERE, &flat, err))
        return false;
    mesh_view(&mesh, &flat);
    bool ok =
        warm_effects(renderer, catalog, &mesh, err) && warm_materials(renderer, catalog, mesh, err);
    renderer_forget(renderer, WARM_UP_ID);
    blob_finish(&flat);
    return ok;
}

/* A pass that wants no triangle during warm-up must not hide a mistake until later. */
static bool compile_passes(struct renderer *renderer, struct error *err)
{
    const struct catalog *catalog = renderer->catalog;
    for (const struct effect *effect = catalog->effects; effect < catalog->effects + catalog->count;
         effect++)
        for (size_t pass = 0; pass < effect->pass_count; pass++)
            if (!programs_use(&renderer->context.programs,
                              &(struct shader_key){ROLE_PASS, effect, pass, 0}, err))
                return false;
    return true;
}

static bool set_up(struct renderer *renderer, struct error *err)
{
    const struct embedded_file *cut = embedded_find("shaders/lib/cut.glsl");
    glGenVertexArrays(1, &renderer->vertex_array);
    glBindVertexArray(renderer->vertex_array);
    glGenBuffers(1, &renderer->context.element_buffer);
    glDisable(GL_DITHER);
    target_bind(&renderer->target, 1, 1, false); /* Even a capture needs a framebuffer. */
    return effect_init(&renderer->context.cut, cut->path, cut->text, err);
}

struct renderer *renderer_create(const struct catalog *catalog, const struct renderer_desc *desc,
                                 struct error *err)
{
    struct renderer *renderer = NEW(struct renderer);
    renderer->catalog = catalog;
    renderer->context.cache.budget_bytes = desc->resident_bytes;
    renderer->context.max_emitted = INT64_MAX;
    if (!device_init(&renderer->device, desc->device, err) || !set_up(renderer, err) ||
        (!desc->skip_warm_up &&
         (!compile_passes(renderer, err) || !warm_up(renderer, catalog, err)))) {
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
    matcaps_finish(&renderer->context.matcaps);
    effect_finish(&renderer->context.cut);
    target_finish(&renderer->target);
    device_finish(&renderer->device);
    buffer_finish(&renderer->pixels);
    buffer_finish(&renderer->encoded);
    free(renderer);
}
