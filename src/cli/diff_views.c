#include "cli/diff_views.h"

#include <string.h>

#include "asset/canonical.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "image/composite.h"
#include "image/png_read.h"
#include "scene/view.h"
#include "service/job.h"

#define DISTANCE 3.0 /* From the eye to the centre, in radii. */
#define FILL 0.94    /* Of the picture's side. */

/* Each view is a little oblique. Seen square on, a step or a pocket would not show. */
static const struct {
    const char *name;
    double yaw, pitch;
} sides[DIFF_SIDES] = {{"front", 15, 12}, {"right", 105, 12}, {"back", 195, 12},
                       {"left", 285, 12}, {"top", 15, 75},    {"bottom", 15, -75}};

/* Whatever spreads a change beyond its own place is turned off. */
static const char request[] = "{\"detail\": \"full\", \"occlusion\": 0, \"shadow\": 0, \"glow\": 0,"
                              "\"camera\": {\"projection\": \"orthographic\"}}";

struct drawing {
    const struct diff_views_desc *desc;
    struct timeline timeline;
    struct model *models[VERSIONS];
    struct diff_view *views;
    struct error errors[DIFF_SIDES][VERSIONS];
};

/* The two versions have one bounding box, so they get the same camera. */
static void aim(struct scene *scene, const struct mesh_info *box, size_t side)
{
    struct vec backward = view_backward(sides[side].yaw, sides[side].pitch);
    struct basis axes = view_axes(backward, 0), upright = view_upright(scene, box);
    struct vec extent = vec_abs(basis_enter(&upright, mesh_extent(box)));
    double reach = fmax(vec_dot(vec_abs(axes.x), extent), vec_dot(vec_abs(axes.y), extent));
    scene->camera.eye = view_to_file(scene, box, vec_scale(backward, DISTANCE));
    scene->camera.target = box->centre;
    scene->camera.zoom = FILL * DISTANCE * tan(radians(scene->camera.fov / 2)) / fmax(reach, 0.1);
}

static void draw_one(void *context, size_t index)
{
    struct drawing *drawing = context;
    size_t side = index % DIFF_SIDES, version = index / DIFF_SIDES;
    struct image *picture = &drawing->views[side].pictures[version];
    struct error *err = &drawing->errors[side][version];
    struct model *model = drawing->models[version];
    int width = drawing->desc->width;
    if (!model) {
        *picture = (struct image){width, width, .pixels = memory_alloc((size_t)width * width, 4)};
        return;
    }
    struct timeline timeline = drawing->timeline;
    timeline.scene.width = timeline.scene.height = width;
    timeline.scene.up = (int)drawing->desc->up[version] + 1;
    aim(&timeline.scene, &model->asset.info->whole, side);
    struct blob png = {0};
    struct job *job =
        job_create(drawing->desc->service, &(struct job_desc){&timeline, .first = model}, err);
    if (job && job_take_still(job, &png, err))
        png_read_still(sides[side].name, png.data, png.size, picture, err);
    blob_finish(&png);
    job_destroy(job);
}

static bool changes_format(const struct asset *const *assets)
{
    return assets[BEFORE] && assets[AFTER] &&
           strcmp(assets[BEFORE]->info->format, assets[AFTER]->info->format) != 0;
}

/* Each format has its own way to smooth a surface. STL has no normals to compare, and those that
 * are made for it carry a change on to the neighbouring faces, which shows unless they are tiny. */
static bool wants_flat_faces(const struct asset *const *assets)
{
    enum { TINY_FACES = 200000 };
    return changes_format(assets) ||
           (assets[BEFORE] && assets[AFTER] && strcmp(assets[BEFORE]->info->format, "stl") == 0 &&
            assets[BEFORE]->info->whole.triangles < TINY_FACES);
}

enum coloring { UNCOLORED, GREY, COLORED };

static enum coloring coloring_of(const struct asset *asset)
{
    const struct mesh *mesh = &asset->meshes[asset->info->rest_mesh];
    enum coloring coloring = mesh->colors || asset->texture_count > 0 ? COLORED : UNCOLORED;
    for (size_t i = 0; i < mesh->batch_count; i++) {
        const float *color = asset->materials[mesh->batches[i].material].base_color;
        struct vec rgb = vec_from_floats(color);
        bool is_grey = rgb.x == rgb.y && rgb.y == rgb.z && color[3] == 1;
        if (vec_length(vec_sub(rgb, vec_from_floats(mesh_default_material.base_color))) > 0)
            coloring = MAX(coloring, is_grey ? GREY : COLORED);
    }
    return coloring;
}

/* Formats describe gloss too differently to compare it. And exporters make up a grey material for
 * a model that has none, which is no change of colour. */
static void even_out_materials(struct scene *scene, const struct asset *const *assets)
{
    enum coloring old = coloring_of(assets[BEFORE]), new = coloring_of(assets[AFTER]);
    struct vec plain = vec_from_floats(mesh_default_material.base_color);
    scene->material.metallic = mesh_default_material.metallic;
    scene->material.roughness = mesh_default_material.roughness;
    if (MIN(old, new) == UNCOLORED && MAX(old, new) == GREY)
        scene->material.color = (struct color){plain.x, plain.y, plain.z, 1};
}

/* Only some formats can hide back faces, so between formats they are drawn in both versions. */
static struct model *make_model(const struct diff_views_desc *desc, struct asset asset,
                                struct error *err)
{
    struct mesh_material *materials = memory_alloc(asset.material_count, sizeof *materials);
    for (size_t i = 0; i < asset.material_count; i++) {
        materials[i] = asset.materials[i];
        if (changes_format(desc->assets))
            materials[i].flags &= ~(uint32_t)MATERIAL_ONE_SIDED;
    }
    asset.materials = materials;
    struct model *model = model_of_asset(&asset, &desc->service->observer, err);
    free(materials);
    return model;
}

static bool make_models(struct drawing *drawing, struct error *err)
{
    const struct diff_views_desc *desc = drawing->desc;
    size_t first = desc->assets[BEFORE] ? BEFORE : AFTER,
           end = desc->assets[AFTER] ? VERSIONS : AFTER;
    struct canonical versions[VERSIONS];
    for (size_t i = first; i < end; i++)
        versions[i] = (struct canonical){desc->assets[i], .upright = mesh_upright(desc->up[i])};
    canonical_init(versions + first, end - first, wants_flat_faces(desc->assets));
    bool ok = true;
    for (size_t i = first; i < end; i++) {
        ok = ok && (drawing->models[i] = make_model(desc, versions[i].asset, err));
        canonical_finish(&versions[i]);
    }
    return ok;
}

static void compare_view(struct diff_view *view)
{
    int64_t max_pixels = compare_default_max_pixels(&view->pictures[BEFORE]);
    compare_init(&view->comparison, &view->pictures[BEFORE], &view->pictures[AFTER],
                 COMPARE_THRESHOLD);
    view->alike = view->comparison.pixels <= max_pixels &&
                  view->comparison.largest_patch <= COMPARE_MAX_PATCH;
}

bool diff_views_init(struct diff_view views[DIFF_SIDES], const struct diff_views_desc *desc,
                     struct error *err)
{
    struct service *service = desc->service;
    struct drawing drawing = {desc, .views = views};
    struct fields fields = {0};
    for (size_t i = 0; i < DIFF_SIDES; i++)
        views[i] = (struct diff_view){.side = sides[i].name};
    bool ok = fields_add_json(&fields, request, strlen(request), err) &&
              request_parse(&fields, &service->catalog, &service->limits, &drawing.timeline, err) &&
              make_models(&drawing, err);
    if (ok && changes_format(desc->assets))
        even_out_materials(&drawing.timeline.scene, desc->assets);
    if (ok)
        parallel_for((size_t)DIFF_SIDES * VERSIONS, pool_size(service->pool), draw_one, &drawing);
    for (size_t i = 0; ok && i < DIFF_SIDES; i++) {
        for (const struct error *each = drawing.errors[i]; each < drawing.errors[i] + VERSIONS;
             each++)
            ok = ok && (each->code == ERR_NONE || fail_with(err, each));
        if (ok)
            compare_view(&views[i]);
    }
    for (size_t i = 0; i < VERSIONS; i++)
        model_release(drawing.models[i]);
    timeline_finish(&drawing.timeline);
    fields_finish(&fields);
    return ok;
}

void diff_views_finish(struct diff_view views[DIFF_SIDES])
{
    for (size_t i = 0; i < DIFF_SIDES; i++) {
        free(views[i].pictures[BEFORE].pixels);
        free(views[i].pictures[AFTER].pixels);
        compare_finish(&views[i].comparison);
    }
}

/* The noise in a view that is alike is not marked. */
static void paint_difference(const struct diff_view *view, struct image *picture)
{
    struct comparison shown = view->comparison;
    uint8_t *nothing = memory_alloc(shown.width, shown.height);
    shown.differs = view->alike ? nothing : shown.differs;
    compare_paint(&shown, picture);
    free(nothing);
}

struct image diff_views_sheet(const struct diff_view views[DIFF_SIDES], enum diff_sheet sheet)
{
    int side = views->pictures->width;
    size_t pitch = 4 * (size_t)side;
    struct image cell = {side, side, .pixels = memory_alloc(side, pitch)};
    struct image all = {DIFF_COLUMNS * side, DIFF_SIDES / DIFF_COLUMNS * side,
                        .pixels = memory_alloc((size_t)DIFF_SIDES * side, pitch)};
    for (size_t i = 0; i < DIFF_SIDES; i++) {
        memcpy(cell.pixels, views[i].pictures[sheet == SHEET_BEFORE ? BEFORE : AFTER].pixels,
               side * pitch);
        if (sheet == SHEET_DIFFERENCE)
            paint_difference(&views[i], &cell);
        else
            composite_background(&cell, (struct color){1, 1, 1, 1});
        uint8_t *corner =
            all.pixels + (i / DIFF_COLUMNS * DIFF_COLUMNS * side + i % DIFF_COLUMNS) * pitch;
        for (size_t y = 0; y < (size_t)side; y++)
            memcpy(corner + y * DIFF_COLUMNS * pitch, cell.pixels + y * pitch, pitch);
    }
    free(cell.pixels);
    return all;
}
