/* STEP (ISO 10303-21). Open CASCADE makes the triangles, and this puts them in a scene graph. */
#include <unistd.h>

#include "asset/scene_graph.h"
#include "base/macros.h"
#include "base/memory.h"
#include "import/scanner.h"
#include "import/step/occt.h"

#define START "ISO-10303-21"
#define END "END-" START

enum { MAX_DEPTH = 256, HEADER_SIZE = 16384 };

struct patch {
    struct occt_style style;
    size_t first_vertex, vertex_count, first_corner, triangle_count;
};

struct component {
    uint32_t shape;
    struct transform transform;
    struct occt_style style;
};

/* An assembly has components, and a part has patches. */
struct shape {
    char *name;
    struct occt_style style;
    bool is_root;
    struct range components, patches;
    uint64_t triangles, segments;
};

/* A shape in the colour that it gets from above. Each is one node of the graph, and one mesh. */
struct styled_shape {
    uint32_t shape;
    struct occt_style style;
    uint32_t overrides; /* The colour is an instance's, and so replaces the shape's own. */
};

struct step {
    struct builder *builder;
    struct error *err;

    struct set products;     /* uint32_t: entity numbers. */
    struct hierarchy usages; /* A node for each of those. */

    struct buffer shapes, components, patches;
    struct buffer positions, normals, corners; /* struct vec, struct vec, uint32_t */
    uint64_t triangles;

    struct scene_graph *graph;
    struct set styled_shapes, styles;
    struct buffer nodes, materials; /* uint32_t: an id for each item of those two. */
};

static uint32_t product_node(struct step *step, uint32_t entity)
{
    size_t known = step->products.count;
    uint32_t index = set_add(&step->products, &entity, sizeof entity);
    return index < known ? index : hierarchy_add(&step->usages);
}

static void on_usage(void *context, uint32_t assembly, uint32_t product)
{
    struct step *step = context;
    uint32_t parent = product_node(step, assembly), child = product_node(step, product);
    hierarchy_link(&step->usages, parent, child);
}

/* Open CASCADE visits every instance, and recurses without a limit. So assemblies are checked
 * before it starts, as if each part had one triangle. */
static bool on_check_usages(void *context)
{
    struct step *step = context;
    size_t count = step->products.count;
    for (uint32_t i = 0; i < count; i++)
        if (!hierarchy_visit(&step->usages, i, step->err))
            return false;
    double *parts = memory_alloc(count, sizeof *parts), most = 0;
    for (uint32_t i = 0, child; i < count; i++)
        parts[i] = !hierarchy_next_child(&step->usages, i, &(uint32_t){0}, &child);
    hierarchy_sum(&step->usages, parts);
    for (size_t i = 0; i < count; i++)
        most = fmax(most, parts[i]);
    free(parts);
    return builder_expect(step->builder, (uint64_t)fmin(most, 1e18), step->err);
}

static size_t shape_count(const struct step *step)
{
    return BUFFER_COUNT(&step->shapes, struct shape);
}

static struct shape *shape_at(const struct step *step, size_t index)
{
    return &BUFFER_ITEMS(&step->shapes, struct shape)[index];
}

static const struct component *component_at(const struct step *step, const struct shape *shape,
                                            uint32_t index)
{
    return &BUFFER_ITEMS(&step->components, struct component)[shape->components.first + index];
}

static void on_shape(void *context, const char *name, struct occt_style style, bool is_root)
{
    struct step *step = context;
    *BUFFER_PUSH(&step->shapes, struct shape) = (struct shape){
        memory_strdup(name),
        style,
        is_root,
        .components.first = (uint32_t)BUFFER_COUNT(&step->components, struct component),
        .patches.first = (uint32_t)BUFFER_COUNT(&step->patches, struct patch),
    };
}

static void on_component(void *context, uint32_t shape, const double columns[16],
                         struct occt_style style)
{
    struct step *step = context;
    *BUFFER_PUSH(&step->components, struct component) =
        (struct component){shape, transform_from_columns(columns), style};
    shape_at(step, shape_count(step) - 1)->components.count++;
}

static bool on_patch(void *context, const struct occt_patch *patch)
{
    struct step *step = context;
    if (patch->vertex_count < 2)
        return true;
    *BUFFER_PUSH(&step->patches, struct patch) = (struct patch){
        patch->style, BUFFER_COUNT(&step->positions, struct vec), patch->vertex_count,
        BUFFER_COUNT(&step->corners, uint32_t), patch->triangle_count};
    size_t size = patch->vertex_count * sizeof(struct vec);
    buffer_append(&step->positions, patch->positions, size);
    struct shape *shape = shape_at(step, shape_count(step) - 1);
    shape->patches.count++;
    if (patch->triangle_count == 0) {
        memset(buffer_extend(&step->normals, size), 0, size);
        shape->segments += patch->vertex_count - 1;
        return true;
    }
    buffer_append(&step->normals, patch->normals, size);
    buffer_append(&step->corners, patch->corners, 3 * patch->triangle_count * sizeof(uint32_t));
    shape->triangles += patch->triangle_count;
    step->triangles += patch->triangle_count;
    return builder_expect(step->builder, step->triangles, step->err);
}

static uint32_t material_of(struct step *step, struct occt_style style)
{
    if (!style.colored)
        return MATERIAL_ID_DEFAULT;
    uint32_t index = set_add(&step->styles, &style, sizeof style);
    if (index == BUFFER_COUNT(&step->materials, uint32_t)) {
        struct mesh_material material = mesh_default_material;
        memcpy(material.base_color, style.color, sizeof style.color);
        material.alpha = style.color[3] < 1 ? ALPHA_BLEND : ALPHA_OPAQUE;
        material.name = 1 + builder_name(step->builder, LIST_MATERIALS, "");
        *BUFFER_PUSH(&step->materials, uint32_t) = builder_material(step->builder, &material);
    }
    return BUFFER_ITEMS(&step->materials, uint32_t)[index];
}

static bool add_patch(struct step *step, const struct patch *patch, uint32_t material,
                      struct error *err)
{
    const struct vec *positions = BUFFER_ITEMS(&step->positions, struct vec) + patch->first_vertex;
    const struct vec *normals = BUFFER_ITEMS(&step->normals, struct vec) + patch->first_vertex;
    struct corner *vertices = memory_alloc(patch->vertex_count, sizeof *vertices);
    for (size_t i = 0; i < patch->vertex_count; i++)
        vertices[i] = (struct corner){.position = builder_position(step->builder, positions[i]),
                                      .normal = builder_normal(step->builder, normals[i])};
    bool ok = true;
    for (size_t i = 0; ok && patch->triangle_count == 0 && i + 1 < patch->vertex_count; i++)
        ok = builder_line(step->builder, &vertices[i], material, err);
    for (size_t i = 0; ok && i < patch->triangle_count; i++) {
        const uint32_t *at = BUFFER_ITEMS(&step->corners, uint32_t) + patch->first_corner + 3 * i;
        struct corner corners[] = {vertices[at[0]], vertices[at[1]], vertices[at[2]]};
        ok =
            builder_face(step->builder, corners, 3, (struct face_style){.material = material}, err);
    }
    free(vertices);
    return ok;
}

/* Curves beside surfaces are construction lines, so only a file without surfaces shows them. */
static bool add_mesh(void *context, uint32_t mesh, bool bends, struct error *err)
{
    (void)bends;
    struct step *step = context;
    struct styled_shape styled = SET_ITEMS(&step->styled_shapes, struct styled_shape)[mesh];
    struct range patches = shape_at(step, styled.shape)->patches;
    bool ok = true;
    for (uint32_t i = 0; ok && i < patches.count; i++) {
        const struct patch *patch = &BUFFER_ITEMS(&step->patches, struct patch)[patches.first + i];
        if (patch->triangle_count > 0 || step->triangles == 0)
            ok = add_patch(step, patch,
                           material_of(step, patch->style.colored ? patch->style : styled.style),
                           err);
    }
    return ok;
}

/* The outermost instance with a colour decides, or else the innermost shape with one. */
static struct styled_shape descend(const struct step *step, struct styled_shape parent,
                                   const struct component *component)
{
    struct occt_style own = shape_at(step, component->shape)->style;
    if (parent.overrides)
        return (struct styled_shape){component->shape, parent.style, true};
    if (component->style.colored)
        return (struct styled_shape){component->shape, component->style, true};
    return (struct styled_shape){component->shape, own.colored ? own : parent.style, false};
}

static uint32_t add_instance(struct step *step, struct styled_shape styled,
                             const struct transform *transform);

/* Returns the shape's node, which all of its instances in this colour share. */
static uint32_t shape_node(struct step *step, struct styled_shape styled)
{
    uint32_t index = set_add(&step->styled_shapes, &styled, sizeof styled);
    if (index < BUFFER_COUNT(&step->nodes, uint32_t))
        return BUFFER_ITEMS(&step->nodes, uint32_t)[index];
    uint32_t node = *BUFFER_PUSH(&step->nodes, uint32_t) = scene_graph_add_node(step->graph);
    const struct shape *shape = shape_at(step, styled.shape);
    scene_graph_node(step->graph, node)->mesh = index;
    scene_graph_node(step->graph, node)->primitives =
        step->triangles ? shape->triangles : shape->segments;
    for (uint32_t i = 0; i < shape->components.count; i++) {
        const struct component *component = component_at(step, shape, i);
        scene_graph_link(
            step->graph, node,
            add_instance(step, descend(step, styled, component), &component->transform));
    }
    return node;
}

static uint32_t add_instance(struct step *step, struct styled_shape styled,
                             const struct transform *transform)
{
    uint32_t node = scene_graph_add_node(step->graph);
    scene_graph_node(step->graph, node)->local = *transform;
    scene_graph_link(step->graph, node, shape_node(step, styled));
    return node;
}

/* Makes a part of each component of `assembly`. Exporters wrap a model in assemblies of one
 * component, so a lone assembly is opened in turn. */
static bool add_parts(struct step *step, const struct shape *assembly, struct styled_shape styled,
                      const struct transform *transform)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < assembly->components.count; i++) {
        const struct component *component = component_at(step, assembly, i);
        const struct shape *shape = shape_at(step, component->shape);
        struct styled_shape child = descend(step, styled, component);
        struct transform placed = transform_compose(transform, &component->transform);
        if (assembly->components.count == 1 && shape->components.count > 0)
            return add_parts(step, shape, child, &placed);
        ok = scene_graph_add_root(step->graph, add_instance(step, child, &placed), shape->name,
                                  step->err);
    }
    return ok;
}

/* The file is treated as one more assembly, of the shapes that no other one uses. */
static bool add_scene(struct step *step, double unit)
{
    struct shape file = {.components.first =
                             (uint32_t)BUFFER_COUNT(&step->components, struct component)};
    for (uint32_t i = 0; i < shape_count(step); i++) {
        const struct shape *shape = shape_at(step, i);
        if (!shape->is_root || shape->components.count + shape->patches.count == 0)
            continue;
        *BUFFER_PUSH(&step->components, struct component) =
            (struct component){.shape = i, .transform = transform_identity};
        file.components.count++;
    }
    double scale = unit > 0 ? 1 / unit : 1;
    return add_parts(step, &file, (struct styled_shape){0},
                     &(struct transform){{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}, {0, 0, 0}});
}

static bool refuse_empty(struct word text, const struct occt_summary *summary, struct error *err)
{
    static const char tessellated[] = "TESSELLATED_SHAPE_REPRESENTATION";
    if (summary->external_files)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the STEP assembly keeps its parts in other files, which are not read; export "
                    "it as a single file");
    if (memmem(text.text, text.length, tessellated, strlen(tessellated)))
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the STEP file holds only tessellated geometry, which is not read; export it "
                    "with exact surfaces, or as a mesh");
    if (summary->has_errors || summary->lost_faces)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the STEP file has errors, and none of its faces can be read; export it again");
    return fail(err, ERR_MODEL_EMPTY, "the STEP file has no visible surfaces or curves");
}

static void warn_of_losses(struct builder *builder, const struct occt_summary *summary)
{
    if (summary->external_files)
        builder_warn(builder,
                     "parts in %zu other STEP files are left out; export a single file instead",
                     summary->external_files);
    if (summary->lost_faces)
        builder_warn(builder, "%zu of the STEP file's faces could not be read, and are left out",
                     summary->lost_faces);
    if (summary->has_errors)
        builder_warn(builder, "the STEP file has errors, so some of the model may be missing");
}

static bool translate(struct step *step, occt_reader *reader, struct word text)
{
    struct occt_sink sink = {step, on_usage, on_check_usages, on_shape, on_component, on_patch};
    struct occt_summary summary = {0};
    enum occt_result result = reader(text.text, text.length, &sink, &summary);
    if (result == OCCT_OUT_OF_MEMORY)
        _exit(EXIT_OUT_OF_MEMORY);
    if (result != OCCT_DONE)
        return fail(step->err, ERR_MODEL_UNREADABLE, "the STEP file is damaged; export it again");
    if (!add_scene(step, summary.unit) || !scene_graph_check(step->graph, step->err))
        return false;
    if (scene_graph_is_empty(step->graph))
        return refuse_empty(text, &summary, step->err);
    warn_of_losses(step->builder, &summary);
    builder_set_unit(step->builder, summary.unit / 1000);
    struct mesh_source meshes = {step->styled_shapes.count, add_mesh, .context = step};
    return scene_graph_build(step->graph, &meshes, step->err);
}

static void step_finish(struct step *step)
{
    for (size_t i = 0; i < shape_count(step); i++)
        free(shape_at(step, i)->name);
    struct buffer *buffers[] = {&step->shapes,    &step->components, &step->patches,
                                &step->positions, &step->normals,    &step->corners,
                                &step->nodes,     &step->materials};
    for (size_t i = 0; i < LENGTH(buffers); i++)
        buffer_finish(buffers[i]);
    set_finish(&step->products);
    set_finish(&step->styled_shapes);
    set_finish(&step->styles);
    hierarchy_finish(&step->usages);
    scene_graph_destroy(step->graph);
}

static const char *find_in_header(const char *from, const char *end, const char *word)
{
    return memmem(from, MIN((size_t)(end - from), HEADER_SIZE), word, strlen(word));
}

/* Where the first line starts, after any comments; NULL in any other file. */
static const char *find_start(struct scanner text)
{
    scanner_skip_space(&text);
    if (text.end - text.at < 2 || (memcmp(text.at, "IS", 2) != 0 && memcmp(text.at, "/*", 2) != 0))
        return NULL;
    return find_in_header(text.at, text.end, START);
}

static enum match match_step(struct bytes bytes)
{
    return find_start(scanner_start(bytes)) ? MATCH_CERTAIN : MATCH_NONE;
}

/* Finds the text from the first line to the last, which a signature or padding may follow. */
static bool find_text(struct bytes bytes, struct word *text, struct error *err)
{
    struct scanner file = scanner_start(bytes);
    const char *start = find_start(file), *end = NULL;
    const char *schema = find_in_header(start, file.end, "FILE_SCHEMA");
    const char *name = schema ? find_in_header(schema, file.end, "'") : NULL;
    if (name && find_in_header(name, file.end, "'IFC") == name)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the file is an IFC building model, which is not read; export a mesh from it");
    for (const char *at = start; (at = memmem(at, (size_t)(file.end - at), END, strlen(END))); at++)
        end = memchr(at, ';', (size_t)(file.end - at));
    if (!end)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the STEP file is cut short: it does not end with " END "; send it again");
    *text = (struct word){start, (size_t)(end + 1 - start)};
    return true;
}

static bool read_step(const struct source *source, struct builder *builder, struct error *err)
{
    struct word text;
    if (source->dry_run)
        return true;
    if (!find_text(source->model.bytes, &text, err))
        return false;
    if (!source->require_step)
        return fail(err, ERR_MODEL_UNREADABLE, "a STEP file is read only in the sandbox");
    /* In the graph, each level has a node for the instance and one for the shape. */
    struct step step = {builder, err, .usages = {.title = "STEP", .max_depth = MAX_DEPTH},
                        .graph = scene_graph_create(builder, "STEP", 2 * MAX_DEPTH + 4)};
    bool ok = translate(&step, source->require_step(), text);
    step_finish(&step);
    return ok;
}

const struct reader step_reader = {"step", "STEP", AXIS_Z, match_step, read_step};
