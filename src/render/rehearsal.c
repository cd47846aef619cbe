#include "render/rehearsal.h"

#include "base/memory.h"
#include "mesh/demo.h"
#include "scene/view.h"

#define MESH_ID UINT64_MAX /* No stored mesh has it. */
#define CELL_SIZE "0.2"

enum { SIZE = 16 };

static struct frame frame_of(const struct catalog *catalog, int index, const struct mesh *mesh)
{
    const struct effect *effect = &catalog->effects[index];
    struct frame frame = {.encoding = {.width = SIZE, .height = SIZE, .frames = 1},
                          .mesh_count = 1,
                          .mesh_ids = {MESH_ID}};
    struct scene *scene = &frame.scene;
    param_store_defaults(scene_fields, scene);
    param_store_defaults(effect_params(effect), &scene->params);
    const struct param *cell_size = param_find(effect_params(effect), "cell_size");
    if (cell_size)
        param_store_text(cell_size, "", CELL_SIZE, &scene->params, &(struct error){0});
    scene->effect = index;
    scene->glow = effect->glow;
    scene->width = scene->height = SIZE;
    scene->camera.eye = view_to_file(scene, mesh->info, (struct vec){1, 1, 4});
    scene->camera.target = mesh->info->centre;
    return frame;
}

static bool play(struct renderer *renderer, const struct frame *frame, const struct mesh *mesh,
                 struct error *err)
{
    struct blob part;
    bool ok = renderer_run(renderer, frame, mesh, &part, &(struct frame_times){0}, err);
    blob_finish(&part);
    return ok;
}

static bool play_effects(struct renderer *renderer, const struct catalog *catalog,
                         const struct mesh *mesh, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < catalog->count; i++) {
        struct frame frame = frame_of(catalog, (int)i, mesh);
        ok = play(renderer, &frame, mesh, err);
        frame.survey = true;
        ok = ok && (!catalog->effects[i].fullest || play(renderer, &frame, mesh, err));
    }
    return ok;
}

static bool play_materials(struct renderer *renderer, const struct catalog *catalog,
                           struct mesh mesh, struct error *err)
{
    struct frame plain = frame_of(catalog, 0, &mesh), polished = plain, unlit = plain;
    polished.scene.material.roughness = 0;
    unlit.scene.lighting = LIGHTING_UNLIT;
    bool ok = play(renderer, &polished, &mesh, err) && play(renderer, &unlit, &mesh, err);

    void *zeros = memory_alloc(mesh.vertex_count, sizeof *mesh.uvs);
    renderer_forget(renderer, MESH_ID);
    mesh.colors = zeros;
    ok = ok && play(renderer, &plain, &mesh, err);

    struct mesh_material textured = mesh_default_material;
    textured.maps[MAP_BASE_COLOR].texture = 1;
    renderer_forget(renderer, MESH_ID);
    mesh.colors = NULL;
    mesh.uvs = zeros;
    mesh.texels = zeros;
    mesh.materials = &textured;
    mesh.textures = &(struct mesh_texture){2, 2, 0};
    mesh.texture_count = 1;
    ok = ok && play(renderer, &plain, &mesh, err);
    free(zeros);
    return ok;
}

bool rehearsal_run(struct renderer *renderer, const struct catalog *catalog, struct error *err)
{
    struct blob flat;
    struct mesh mesh;
    if (!demo_build(DEMO_SPHERE, &flat, err))
        return false;
    mesh_view(&mesh, &flat);
    bool ok =
        play_effects(renderer, catalog, &mesh, err) && play_materials(renderer, catalog, mesh, err);
    renderer_forget(renderer, MESH_ID);
    blob_finish(&flat);
    return ok;
}
