/* PLY: polygons, strips, edges and point clouds, with colours or textures. */
#include "base/color.h"
#include "base/macros.h"
#include "import/ply/ply_file.h"
#include "import/texture/texture.h"

/* A splat's opacity is a logit. This one is 5%, below which an opaque point would misrepresent it.
 */
#define FAINT_SPLAT (-2.94)

/* The values that stand for 1 in an element's colours; 0 for what it does not have. */
struct ranges {
    double color, alpha;
};

struct ply {
    struct ply_file file;
    const struct source *source;
    struct builder *builder;
    struct buffer vertices, corners; /* struct corner: all, and those of the current record. */
    struct buffer materials;         /* The id for each texture; 0 when it is missing. */
    struct buffer faint;             /* size_t: the vertices that are faint splats, in order. */
    uint32_t translucent;            /* The material for translucent colours, once there is one. */
    bool has_uvs, colors_vary;       /* Of the vertices. */
    float linear[256];               /* For 8-bit colours. */
};

static bool next(struct ply *ply, const struct ply_element *element, struct error *err)
{
    return ply_file_next(&ply->file, element, ply->builder, err);
}

static bool has(const struct ply_element *element, enum ply_role first, size_t count)
{
    return !memchr(element->types + first, PLY_NO_TYPE, count);
}

static uint32_t add_material(struct ply *ply, uint32_t texture, enum mesh_alpha alpha)
{
    struct mesh_material material = mesh_painted_material();
    material.alpha = alpha;
    material.maps[MAP_BASE_COLOR] =
        (struct mesh_map){.texture = texture, .transform = {{1, 0, 0}, {0, 1, 0}}};
    texture_fit_tiles(ply->source, &material);
    return builder_material(ply->builder, &material);
}

static struct word_copy texture_path(const struct ply *ply, size_t index)
{
    return word_copy(word_unquote(BUFFER_ITEMS(&ply->file.texture_names, struct word)[index]));
}

static bool load_textures(struct ply *ply, struct error *err)
{
    size_t count = BUFFER_COUNT(&ply->file.texture_names, struct word);
    for (size_t i = 0; i < count; i++)
        if (!texture_expect_file(ply->source, texture_path(ply, i).text, err))
            return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t texture;
        if (!texture_load_file(ply->source, ply->builder, texture_path(ply, i).text, &texture, err))
            return false;
        *BUFFER_PUSH(&ply->materials, uint32_t) =
            texture ? add_material(ply, texture, ALPHA_OPAQUE) : 0;
    }
    return true;
}

static double full_value(enum ply_type type, double highest)
{
    return type == PLY_UINT8 ? 255 : highest > 256 ? 65535 : highest >= 2 ? 255 : 1;
}

/* Finds the range of an element's colours. Only a byte type implies its range, and alpha may be
 * zero throughout, so this reads ahead until both are known. */
static bool find_ranges(struct ply *ply, const struct ply_element *element, struct ranges *ranges,
                        struct error *err)
{
    *ranges = (struct ranges){0};
    if (!has(element, PLY_RED, 3))
        return true;
    const char *start = ply->file.body.at;
    const double *rgba = ply->file.values + PLY_RED;
    enum ply_type color_type = element->types[PLY_RED], alpha_type = element->types[PLY_ALPHA];
    double color = 0, alpha = 0;
    for (uint64_t i = 0; i < element->count; i++) {
        if (color_type == PLY_UINT8 && (!alpha_type || (alpha_type == PLY_UINT8 && alpha > 1)))
            break;
        if (!next(ply, element, err))
            return false;
        color = fmax(fmax(color, rgba[0]), fmax(rgba[1], rgba[2]));
        alpha = fmax(alpha, rgba[3]);
    }
    ply->file.body.at = start;
    ranges->color = full_value(color_type, color);
    if (alpha_type && alpha * 255 > full_value(alpha_type, alpha))
        ranges->alpha = full_value(alpha_type, alpha);
    return true;
}

static uint32_t read_color(struct ply *ply, struct ranges ranges)
{
    const double *given = ply->file.values + PLY_RED;
    float rgba[4] = {0, 0, 0, ranges.alpha ? (float)(given[3] / ranges.alpha) : 1};
    for (size_t i = 0; i < 3; i++)
        rgba[i] = ranges.color == 255 && given[i] >= 0 && given[i] <= 255
                      ? ply->linear[(int)(given[i] + 0.5)]
                      : (float)color_to_linear(given[i] / ranges.color);
    if (rgba[3] < 0.99f && !ply->translucent)
        ply->translucent = add_material(ply, 0, ALPHA_BLEND);
    return builder_color(ply->builder, rgba);
}

/* A Gaussian splat's colour is grey plus the constant term of its spherical harmonics. */
static uint32_t read_splat_color(struct ply *ply)
{
    float rgba[4] = {0, 0, 0, 1};
    for (size_t i = 0; i < 3; i++)
        rgba[i] = (float)color_to_linear(0.5 + ply->file.values[PLY_SPLAT + i] / (2 * sqrt(M_PI)));
    return builder_color(ply->builder, rgba);
}

/* PLY counts v from a picture's bottom row. */
static uint32_t add_uv(struct ply *ply, const double uv[2])
{
    return builder_uv(ply->builder, (float[4]){(float)uv[0], (float)(1 - uv[1])});
}

static struct vec read_vector(const struct ply *ply, enum ply_role first)
{
    const double *v = ply->file.values + first;
    return (struct vec){v[0], v[1], v[2]};
}

static struct corner read_attributes(struct ply *ply, const struct ply_element *element,
                                     struct ranges ranges)
{
    struct corner corner = {0};
    if (element->types[PLY_NORMAL])
        corner.normal = builder_normal(ply->builder, read_vector(ply, PLY_NORMAL));
    if (ranges.color)
        corner.color = read_color(ply, ranges);
    else if (element->types[PLY_SPLAT])
        corner.color = read_splat_color(ply);
    if (ply->has_uvs)
        corner.uv = add_uv(ply, ply->file.values + PLY_UV);
    return corner;
}

static bool read_vertices(struct ply *ply, const struct ply_element *element, struct error *err)
{
    struct ranges ranges;
    if (!find_ranges(ply, element, &ranges, err))
        return false;
    ply->has_uvs = ply->materials.size && has(element, PLY_UV, 2);
    for (uint64_t first = 0; first < element->count; first += BUILDER_RUN) {
        struct vec positions[BUILDER_RUN];
        uint32_t ids[BUILDER_RUN];
        size_t length = MIN(element->count - first, BUILDER_RUN);
        struct corner *run = buffer_extend(&ply->vertices, length * sizeof *run);
        for (size_t i = 0; i < length; i++) {
            if (!next(ply, element, err))
                return false;
            positions[i] = read_vector(ply, PLY_X);
            run[i] = read_attributes(ply, element, ranges);
            if (element->types[PLY_SPLAT] && element->types[PLY_OPACITY] &&
                ply->file.values[PLY_OPACITY] < FAINT_SPLAT)
                *BUFFER_PUSH(&ply->faint, size_t) = first + i;
            ply->colors_vary |= run[i].color != BUFFER_ITEMS(&ply->vertices, struct corner)->color;
        }
        builder_positions(ply->builder, positions, length, ids);
        for (size_t i = 0; i < length; i++)
            run[i].position = ids[i];
    }
    return true;
}

/* Fills ply->corners. A `color` other than 0 replaces the vertices' own. */
static bool collect_corners(struct ply *ply, const double *indices, size_t count, uint32_t color,
                            struct error *err)
{
    size_t vertex_count = BUFFER_COUNT(&ply->vertices, struct corner);
    ply->corners.size = 0;
    struct corner *corners = buffer_extend(&ply->corners, count * sizeof *corners);
    for (size_t i = 0; i < count; i++) {
        if (!(indices[i] >= 0 && indices[i] < (double)vertex_count))
            return fail(err, ERR_MODEL_UNREADABLE,
                        "the PLY file uses vertex %.10g, but has %zu vertices, numbered from 0",
                        indices[i], vertex_count);
        corners[i] = BUFFER_ITEMS(&ply->vertices, struct corner)[(size_t)indices[i]];
        corners[i].color = color ? color : corners[i].color;
    }
    return true;
}

static uint32_t texture_material(const struct ply *ply, const struct ply_element *element)
{
    double number = element->types[PLY_TEXTURE] ? ply->file.values[PLY_TEXTURE] : 0;
    size_t count = BUFFER_COUNT(&ply->materials, uint32_t);
    return number >= 0 && number < (double)count
               ? BUFFER_ITEMS(&ply->materials, uint32_t)[(size_t)number]
               : 0;
}

/* Colours beside a texture are a coarser copy of it, so they are dropped and not multiplied in. */
static bool add_face(struct ply *ply, const struct ply_element *element, const double *indices,
                     size_t count, uint32_t color, struct error *err)
{
    if (!collect_corners(ply, indices, count, color, err))
        return false;
    struct corner *corners = BUFFER_ITEMS(&ply->corners, struct corner);
    bool own_uvs = BUFFER_COUNT(&ply->file.corner_uvs, double) == 2 * count;
    uint32_t textured = own_uvs || ply->has_uvs ? texture_material(ply, element) : 0;
    for (size_t i = 0; textured && i < count; i++) {
        corners[i].color = 0;
        if (own_uvs)
            corners[i].uv = add_uv(ply, BUFFER_ITEMS(&ply->file.corner_uvs, double) + 2 * i);
    }
    struct face_style style = {.material = textured ? textured : ply->translucent};
    return builder_face(ply->builder, corners, count, style, err);
}

/* -1 starts a new strip, in which every other triangle is wound backward. */
static bool add_strips(struct ply *ply, const struct ply_element *element, const double *indices,
                       size_t count, uint32_t color, struct error *err)
{
    for (size_t i = 0, length = 0; i < count; i++) {
        length = indices[i] == -1 || indices[i] == UINT32_MAX ? 0 : length + 1;
        if (length < 3)
            continue;
        size_t odd = length % 2;
        double triangle[] = {indices[i - 1 - odd], indices[i - 2 + odd], indices[i]};
        if (!add_face(ply, element, triangle, 3, color, err))
            return false;
    }
    return true;
}

static bool add_lines(struct ply *ply, const double *indices, size_t count, uint32_t color,
                      struct error *err)
{
    bool ok = collect_corners(ply, indices, count, color, err);
    for (size_t i = 0; ok && i + 1 < count; i++)
        ok = builder_line(ply->builder, BUFFER_ITEMS(&ply->corners, struct corner) + i, 0, err);
    return ok;
}

static bool add_record(struct ply *ply, const struct ply_element *element, uint32_t color,
                       struct error *err)
{
    const double *indices = BUFFER_ITEMS(&ply->file.indices, double);
    size_t count = BUFFER_COUNT(&ply->file.indices, double);
    if (element->kind == PLY_STRIPS)
        return add_strips(ply, element, indices, count, color, err);
    if (!element->types[PLY_INDICES])
        return add_lines(ply, ply->file.values + PLY_ENDS, 2, color, err);
    if (element->kind == PLY_EDGES || count < 3)
        return add_lines(ply, indices, count, color, err);
    return add_face(ply, element, indices, count, color, err);
}

static bool read_primitives(struct ply *ply, const struct ply_element *element, struct error *err)
{
    struct ranges ranges = {0};
    if (!element->types[PLY_INDICES] && !(element->kind == PLY_EDGES && has(element, PLY_ENDS, 2)))
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the faces or edges of the PLY file have no list named vertex_indices");
    /* Where faces and vertices both have colours, one set is usually a filler. */
    bool colored = element->kind == PLY_EDGES || !ply->colors_vary;
    bool ok = !colored || find_ranges(ply, element, &ranges, err);
    for (uint64_t i = 0; ok && i < element->count; i++)
        ok = next(ply, element, err) &&
             add_record(ply, element, ranges.color ? read_color(ply, ranges) : 0, err);
    return ok;
}

static bool skip(struct ply *ply, const struct ply_element *element, struct error *err)
{
    bool ok = true;
    for (uint64_t i = 0; ok && element->property_count && i < element->count; i++)
        ok = next(ply, element, err);
    return ok;
}

static bool add_point_cloud(struct ply *ply, struct error *err)
{
    bool ok = true;
    size_t count = BUFFER_COUNT(&ply->vertices, struct corner);
    size_t faint = BUFFER_COUNT(&ply->faint, size_t);
    /* A model that is nearly all faint splats is made of them. */
    if (10 * faint > 9 * count)
        faint = 0;
    for (size_t i = 0, passed = 0; ok && i < count; i++) {
        if (passed < faint && BUFFER_ITEMS(&ply->faint, size_t)[passed] == i)
            passed++;
        else
            ok = builder_point(ply->builder, BUFFER_ITEMS(&ply->vertices, struct corner) + i, 0,
                               err);
    }
    return ok;
}

static bool is_drawn(const struct ply_element *element)
{
    return element->kind > PLY_VERTICES && element->count;
}

/* Some exporters never go back to fill in the number of faces. */
static void check_leftover(struct ply *ply, const struct ply_element *vertices)
{
    const struct ply_element *first = BUFFER_ITEMS(&ply->file.elements, struct ply_element);
    const struct ply_element *last =
        first + BUFFER_COUNT(&ply->file.elements, struct ply_element) - 1;
    struct scanner rest = ply->file.body;
    while (rest.at < rest.end && strchr(" \t\r\n\x1a", *rest.at))
        rest.at++;
    if (last == vertices + 1 && !last->count && rest.at < rest.end)
        builder_warn(ply->builder, "the PLY file declares no faces but goes on after its vertices, "
                                   "which are drawn as points; export it again");
}

/* The vertices are read first, wherever they stand, and then the elements up to `end`. */
static bool read_body(struct ply *ply, const struct ply_element *vertices,
                      const struct ply_element *end, struct error *err)
{
    const struct ply_element *first = BUFFER_ITEMS(&ply->file.elements, struct ply_element);
    const char *start = ply->file.body.at;
    bool ok = true;
    for (const struct ply_element *element = first; ok && element < vertices; element++)
        ok = skip(ply, element, err);
    ok = ok && read_vertices(ply, vertices, err);
    if (ok && end == first)
        check_leftover(ply, vertices);
    const char *after_vertices = ply->file.body.at;
    ply->file.body.at = start;
    for (const struct ply_element *element = first; ok && element < end; element++) {
        if (element == vertices)
            ply->file.body.at = after_vertices;
        else
            ok = is_drawn(element) ? read_primitives(ply, element, err) : skip(ply, element, err);
    }
    return ok;
}

static bool read_elements(struct ply *ply, struct error *err)
{
    const struct ply_element *first = BUFFER_ITEMS(&ply->file.elements, struct ply_element);
    const struct ply_element *vertices = NULL, *end = first;
    for (size_t i = 0; i < BUFFER_COUNT(&ply->file.elements, struct ply_element); i++) {
        if (!vertices && first[i].kind == PLY_VERTICES)
            vertices = &first[i];
        if (first[i].kind == PLY_MATERIALS && first[i].count > 0)
            builder_warn(ply->builder,
                         "the PLY file's materials are not drawn; use vertex colours");
        if (!is_drawn(&first[i]))
            continue;
        end = &first[i + 1];
        if (!builder_expect(ply->builder, first[i].count, err))
            return false;
    }
    if (!vertices || !has(vertices, PLY_X, 2))
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the PLY file has no vertex element with the properties x, y and z; if it "
                    "holds compressed splats, export it uncompressed");
    bool is_cloud = end == first;
    /* No model within the limit uses more than three vertices a triangle. */
    return builder_expect(ply->builder, vertices->count / (is_cloud ? 1 : 3), err) &&
           (is_cloud || load_textures(ply, err)) && read_body(ply, vertices, end, err) &&
           (!is_cloud || add_point_cloud(ply, err));
}

static bool read_ply(const struct source *source, struct builder *builder, struct error *err)
{
    struct ply ply = {.source = source, .builder = builder};
    for (size_t i = 0; i < LENGTH(ply.linear); i++)
        ply.linear[i] = (float)color_to_linear((double)i / 255);
    bool ok = ply_file_init(&ply.file, source->model.bytes, err) && read_elements(&ply, err);
    ply_file_finish(&ply.file);
    buffer_finish(&ply.vertices);
    buffer_finish(&ply.corners);
    buffer_finish(&ply.materials);
    buffer_finish(&ply.faint);
    return ok;
}

static enum match match(struct bytes bytes)
{
    struct scanner text = scanner_start(bytes);
    scanner_skip_space(&text);
    return word_is(scanner_rest(&text), "ply") ? MATCH_CERTAIN : MATCH_NONE;
}

const struct reader ply_reader = {"ply", "PLY", AXIS_Y, match, read_ply};
