/* Wavefront OBJ: faces, lines and points, with the common extension of colours on "v" lines. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/color.h"
#include "base/macros.h"
#include "base/text.h"
#include "import/obj/mtl.h"
#include "import/preflight.h"

static const struct word NO_NAME = {"", 0};

struct obj_color {
    float rgb[3]; /* As written. */
    uint32_t id;  /* 0 until it is used. */
    bool given;
};

/* The builder's id for each vertex, normal or texture coordinate, in the file's order. */
struct obj_list {
    struct buffer ids;
    size_t passed; /* How many come before the current statement. */
};

/* An "o" or "g" statement that starts a part. */
struct obj_heading {
    struct word name;
    size_t first_vertex;
};

struct obj {
    struct scanner text;
    struct mtl_library materials;
    struct builder *builder;
    struct obj_list positions, normals, uvs;
    struct vec pending[BUILDER_RUN]; /* The last positions, whose ids have not been filled in. */
    size_t pending_count;
    struct buffer colors;    /* Up to the last vertex that has one. */
    struct buffer polypaint; /* struct obj_color: ZBrush's, for each vertex in order. */
    bool has_polypaint;    /* Some of it is not white, which is what ZBrush writes for no paint. */
    float brightest;       /* Tells colours up to 255 from colours up to 1. */
    struct buffer corners; /* The corners of the current statement. */
    struct face_style style;
    struct set parts;       /* For word_number. */
    struct word part_name;  /* From the latest heading. */
    bool in_part;           /* The builder has been told of that heading. */
    struct buffer headings; /* struct obj_heading: those before any element, for a point cloud. */
    enum { HEADINGS_UNKNOWN, HEADINGS_OBJECTS, HEADINGS_GROUPS } heading_kind;
    bool has_elements, has_curves, has_selected;
    bool has_read_ahead; /* The lists are complete. */
};

static size_t id_count(const struct obj_list *list)
{
    return BUFFER_COUNT(&list->ids, uint32_t);
}

static bool refuse_word(struct obj *obj, const char *wanted, struct error *err)
{
    size_t line = scanner_line(&obj->text);
    if (scanner_is_cut(&obj->text))
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the OBJ file is cut short in line %zu; download or export it again", line);
    struct word word = scanner_word(&obj->text);
    if (!word.length)
        return fail(err, ERR_MODEL_UNREADABLE, "line %zu of the OBJ file ends where it needs %s",
                    line, wanted);
    return fail(err, ERR_MODEL_UNREADABLE,
                "line %zu of the OBJ file has \"%.*s\" where it needs %s", line, WORD_SHOWN(word),
                wanted);
}

static void add_color(struct obj *obj, const double rgb[3])
{
    size_t missing = id_count(&obj->positions) * sizeof(struct obj_color) - obj->colors.size;
    memset(buffer_extend(&obj->colors, missing), 0, missing);
    struct obj_color *color = BUFFER_PUSH(&obj->colors, struct obj_color);
    *color = (struct obj_color){{(float)rgb[0], (float)rgb[1], (float)rgb[2]}, .given = true};
    for (size_t i = 0; i < 3; i++)
        obj->brightest = fmaxf(obj->brightest, color->rgb[i]);
}

/* "#MRGB" is followed by eight hex digits a vertex: a mask, then red, green and blue. */
static void read_polypaint(struct obj *obj)
{
    struct word digits = scanner_word(&obj->text);
    for (size_t at = 0; at + 8 <= digits.length; at += 8) {
        char text[7] = {0}, *end;
        unsigned long bits = strtoul(memcpy(text, digits.text + at + 2, 6), &end, 16);
        if (end != text + 6)
            return;
        struct obj_color *color = BUFFER_PUSH(&obj->polypaint, struct obj_color);
        *color = (struct obj_color){.given = true};
        for (size_t i = 0; i < 3; i++)
            color->rgb[i] = (float)(bits >> (16 - 8 * i) & 0xff);
        obj->has_polypaint |= bits != 0xffffff;
    }
}

static void add_pending(struct obj *obj)
{
    uint32_t *end = BUFFER_ITEMS(&obj->positions.ids, uint32_t) + id_count(&obj->positions);
    builder_positions(obj->builder, obj->pending, obj->pending_count, end - obj->pending_count);
    obj->pending_count = 0;
}

static bool read_position(struct obj *obj, struct error *err)
{
    double v[6];
    size_t count = scanner_numbers(&obj->text, v, LENGTH(v));
    if (count < 3)
        return refuse_word(obj, "a number", err);
    if (count == 6)
        add_color(obj, v + 3);
    *BUFFER_PUSH(&obj->positions.ids, uint32_t) = NO_INDEX;
    obj->pending[obj->pending_count++] = (struct vec){v[0], v[1], v[2]};
    if (obj->pending_count == BUILDER_RUN)
        add_pending(obj);
    /* No model within the limit uses more than three vertices a triangle. */
    return obj->has_elements || builder_expect(obj->builder, id_count(&obj->positions) / 3, err);
}

static bool read_normal(struct obj *obj, struct error *err)
{
    double v[3];
    if (scanner_numbers(&obj->text, v, 3) < 3)
        return refuse_word(obj, "a number", err);
    *BUFFER_PUSH(&obj->normals.ids, uint32_t) =
        builder_normal(obj->builder, (struct vec){v[0], v[1], v[2]});
    return true;
}

static bool read_uv(struct obj *obj, struct error *err)
{
    double v[2] = {0};
    if (scanner_numbers(&obj->text, v, 2) < 1)
        return refuse_word(obj, "a number", err);
    /* OBJ counts v from a picture's bottom row. */
    *BUFFER_PUSH(&obj->uvs.ids, uint32_t) =
        builder_uv(obj->builder, (float[4]){(float)v[0], (float)(1 - v[1])});
    return true;
}

static uint32_t color_id(struct obj *obj, size_t vertex)
{
    const struct buffer *colors = obj->has_polypaint ? &obj->polypaint : &obj->colors;
    if (vertex >= BUFFER_COUNT(colors, struct obj_color))
        return 0;
    struct obj_color *color = &BUFFER_ITEMS(colors, struct obj_color)[vertex];
    if (color->given && !color->id) {
        float linear[4] = {0, 0, 0, 1}, full = obj->has_polypaint || obj->brightest >= 2 ? 255 : 1;
        for (size_t i = 0; i < 3; i++)
            linear[i] = (float)color_to_linear(color->rgb[i] / full);
        color->id = builder_color(obj->builder, linear);
    }
    return color->id;
}

static void set_vertex_corner(struct obj *obj, size_t vertex, struct corner *corner)
{
    if (obj->pending_count > 0)
        add_pending(obj);
    *corner = (struct corner){0};
    corner->color = color_id(obj, vertex);
    corner->position = BUFFER_ITEMS(&obj->positions.ids, uint32_t)[vertex];
}

/* Files joined end to end carry a byte-order mark at the start of each part. */
static struct word next_keyword(struct scanner *text)
{
    scanner_skip_space(text);
    if (text->end - text->at >= 3 && memcmp(text->at, BYTE_ORDER_MARK, 3) == 0)
        text->at += 3;
    return scanner_word(text);
}

/* Returns the list that a statement adds to, or NULL. */
static struct obj_list *list_of(struct obj *obj, struct word keyword)
{
    if (word_is(keyword, "v"))
        return &obj->positions;
    if (word_is(keyword, "vn"))
        return &obj->normals;
    return word_is(keyword, "vt") ? &obj->uvs : NULL;
}

static bool read_item(struct obj *obj, const struct obj_list *list, struct error *err)
{
    if (list == &obj->positions)
        return read_position(obj, err);
    return list == &obj->normals ? read_normal(obj, err) : read_uv(obj, err);
}

/* Completes the lists, for a face that comes before what it uses. */
static bool read_ahead(struct obj *obj, struct error *err)
{
    struct scanner here = obj->text;
    bool ok = true;
    obj->has_read_ahead = true;
    while (scanner_rest(&obj->text), ok && obj->text.at < obj->text.end) {
        const struct obj_list *list = list_of(obj, next_keyword(&obj->text));
        ok = !list || read_item(obj, list, err);
    }
    obj->text = here;
    return ok;
}

/* Converts an OBJ index to an array index, which is past the end when the number is out of range.
 */
static bool resolve(struct obj *obj, const struct obj_list *list, int64_t number, size_t *index,
                    struct error *err)
{
    *index = (size_t)(number < 0 ? (int64_t)list->passed + number : number - 1);
    return *index < id_count(list) || obj->has_read_ahead || read_ahead(obj, err);
}

/* Reads "/" and an optional index. An index that is out of range leaves the attribute unset. */
static bool read_attribute(struct obj *obj, const struct obj_list *list, uint32_t *id,
                           struct error *err)
{
    struct scanner *text = &obj->text;
    int64_t number;
    size_t index;
    if (text->at == text->end || *text->at != '/')
        return true;
    text->at++;
    if (!scanner_integer(text, &number))
        return true;
    if (!resolve(obj, list, number, &index, err))
        return false;
    *id = index < id_count(list) ? BUFFER_ITEMS(&list->ids, uint32_t)[index] : 0;
    return true;
}

static bool read_corner(struct obj *obj, int64_t number, struct error *err)
{
    size_t vertex;
    if (!resolve(obj, &obj->positions, number, &vertex, err))
        return false;
    if (vertex >= id_count(&obj->positions))
        return fail(err, ERR_MODEL_UNREADABLE,
                    "line %zu of the OBJ file uses vertex %" PRId64
                    ", but its vertices are numbered 1 to %zu",
                    scanner_line(&obj->text), number, id_count(&obj->positions));
    struct corner *corner = BUFFER_PUSH(&obj->corners, struct corner);
    set_vertex_corner(obj, vertex, corner);
    return read_attribute(obj, &obj->uvs, &corner->uv, err) &&
           read_attribute(obj, &obj->normals, &corner->normal, err);
}

/* Whether an "o" statement follows. Only lines with that letter are parsed, and there are few. */
static bool has_objects(const struct scanner *text)
{
    for (const char *letter = "oO"; *letter; letter++)
        for (struct scanner line = *text;
             (line.at = memchr(line.at, *letter, (size_t)(line.end - line.at)));
             scanner_rest(&line)) {
            const char *found = line.at;
            while (line.at > line.start && line.at[-1] != '\n' && line.at[-1] != '\r')
                line.at--;
            if (word_is(next_keyword(&line), "o"))
                return true;
            line.at = found;
        }
    return false;
}

/* Objects are the parts, or groups in a file that has no objects. */
static void read_heading(struct obj *obj, bool is_object)
{
    if (obj->heading_kind == HEADINGS_UNKNOWN)
        obj->heading_kind =
            is_object || has_objects(&obj->text) ? HEADINGS_OBJECTS : HEADINGS_GROUPS;
    if (is_object != (obj->heading_kind == HEADINGS_OBJECTS))
        return;
    obj->part_name = scanner_rest(&obj->text);
    obj->in_part = false;
    if (!obj->has_elements)
        *BUFFER_PUSH(&obj->headings, struct obj_heading) =
            (struct obj_heading){obj->part_name, obj->positions.passed};
}

/* A part is listed when it gets its first primitive. */
static void enter_part(struct obj *obj, struct word name)
{
    builder_enter_part(obj->builder, word_number(&obj->parts, name), word_copy(name).text);
    obj->in_part = true;
}

static bool read_corners(struct obj *obj, size_t least, struct error *err)
{
    struct scanner *text = &obj->text;
    obj->corners.size = 0;
    obj->has_elements = true;
    for (int64_t number; scanner_skip_blanks(text), scanner_integer(text, &number);)
        if (!read_corner(obj, number, err))
            return false;
    size_t count = BUFFER_COUNT(&obj->corners, struct corner);
    bool few = count < least;
    if (text->at == text->end ? few : *text->at != '\n' && *text->at != '\r' && *text->at != '#')
        return refuse_word(obj, "the number of a vertex", err);
    if (few)
        builder_warn(obj->builder, "left out faces or lines that have too few vertices");
    else if (!obj->in_part)
        enter_part(obj, obj->part_name);
    return few || mtl_resolve(&obj->materials, BUFFER_ITEMS(&obj->corners, struct corner), count,
                              &obj->style.material, err);
}

static bool read_face(struct obj *obj, struct error *err)
{
    if (!read_corners(obj, 3, err))
        return false;
    struct corner *corners = BUFFER_ITEMS(&obj->corners, struct corner);
    size_t count = BUFFER_COUNT(&obj->corners, struct corner);
    /* A texture beside polypaint was baked from it, so the two are not multiplied. */
    for (size_t i = 0; obj->has_polypaint && obj->materials.is_textured && i < count; i++)
        corners[i].color = 0;
    return builder_face(obj->builder, corners, count, obj->style, err);
}

static bool read_line(struct obj *obj, struct error *err)
{
    bool ok = read_corners(obj, 2, err);
    for (size_t i = 0; ok && i + 1 < BUFFER_COUNT(&obj->corners, struct corner); i++)
        ok = builder_line(obj->builder, BUFFER_ITEMS(&obj->corners, struct corner) + i,
                          obj->style.material, err);
    return ok;
}

static bool read_points(struct obj *obj, struct error *err)
{
    bool ok = read_corners(obj, 1, err);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&obj->corners, struct corner); i++)
        ok = builder_point(obj->builder, BUFFER_ITEMS(&obj->corners, struct corner) + i,
                           obj->style.material, err);
    return ok;
}

static void read_smoothing(struct obj *obj)
{
    int64_t group;
    scanner_skip_blanks(&obj->text);
    if (!scanner_integer(&obj->text, &group))
        group = !word_is(scanner_word(&obj->text), "off");
    obj->style.smoothing = group ? (uint32_t)group : SMOOTH_NEVER;
}

/* Some files name a library only after they use it. */
static void open_later_libraries(struct obj *obj)
{
    struct scanner text = obj->text;
    obj->has_selected = true;
    while ((text.at = memmem(text.at, (size_t)(text.end - text.at), "\nmtllib", 7)))
        if (word_is(next_keyword(&text), "mtllib"))
            mtl_open(&obj->materials, scanner_rest(&text));
}

static void select_material(struct obj *obj)
{
    if (!obj->has_selected)
        open_later_libraries(obj);
    mtl_select(&obj->materials, scanner_rest(&obj->text));
}

static bool read_statement(struct obj *obj, struct word keyword, struct error *err)
{
    struct obj_list *list = list_of(obj, keyword);
    if (list) {
        list->passed++;
        return obj->has_read_ahead || read_item(obj, list, err);
    }
    if (word_is(keyword, "f") || word_is(keyword, "fo"))
        return read_face(obj, err);
    if (word_is(keyword, "l"))
        return read_line(obj, err);
    if (word_is(keyword, "p"))
        return read_points(obj, err);
    if (word_is(keyword, "s"))
        read_smoothing(obj);
    else if (word_is(keyword, "o") || word_is(keyword, "g"))
        read_heading(obj, word_is(keyword, "o"));
    else if (word_is(keyword, "mtllib"))
        mtl_open(&obj->materials, scanner_rest(&obj->text));
    else if (word_is(keyword, "usemtl"))
        select_material(obj);
    else if (word_is(keyword, "surf") || word_is(keyword, "curv"))
        obj->has_curves = true;
    else if (word_is(keyword, "#mrgb"))
        read_polypaint(obj);
    return true;
}

static bool add_point_cloud(struct obj *obj, struct error *err)
{
    size_t count = id_count(&obj->positions);
    if (obj->uvs.ids.size)
        builder_warn(obj->builder, "the OBJ file has texture coordinates but no faces, so it may "
                                   "be cut short; its vertices are drawn as points");
    bool ok = builder_expect(obj->builder, count, err);
    const struct obj_heading *headings = BUFFER_ITEMS(&obj->headings, struct obj_heading);
    for (size_t i = 0, passed = 0; ok && i < count; i++) {
        for (; passed < BUFFER_COUNT(&obj->headings, struct obj_heading) &&
               headings[passed].first_vertex <= i;
             passed++)
            obj->in_part = false;
        if (!obj->in_part)
            enter_part(obj, passed ? headings[passed - 1].name : NO_NAME);
        struct corner point;
        set_vertex_corner(obj, i, &point);
        if (id_count(&obj->normals) == count)
            point.normal = BUFFER_ITEMS(&obj->normals.ids, uint32_t)[i];
        ok = builder_point(obj->builder, &point, obj->style.material, err);
    }
    return ok;
}

static bool read_statements(struct obj *obj, struct error *err)
{
    while (obj->text.at < obj->text.end) {
        if (!read_statement(obj, next_keyword(&obj->text), err))
            return false;
        scanner_rest(&obj->text);
    }
    if (obj->has_curves && !obj->has_elements)
        return fail(err, ERR_MODEL_EMPTY,
                    "the OBJ file has only free-form curves or surfaces; export it as polygons");
    if (obj->has_curves)
        builder_warn(obj->builder,
                     "left out free-form curves and surfaces; export them as polygons");
    return obj->has_elements || add_point_cloud(obj, err);
}

static bool count_faces(const struct source *source, const struct builder *builder,
                        struct error *err)
{
    struct preflight preflight =
        preflight_start("obj", source->model.bytes.size, source->limits->max_triangles);
    if (preflight.feed)
        preflight.feed(&preflight, source->model.bytes);
    return builder_expect(builder, preflight.triangles, err);
}

static bool read_obj(const struct source *source, struct builder *builder, struct error *err)
{
    struct obj obj = {
        .text = scanner_start(source->model.bytes),
        .materials = {.source = source, .builder = builder},
        .builder = builder,
        .part_name = NO_NAME,
    };
    bool ok = count_faces(source, builder, err) && read_statements(&obj, err);
    buffer_finish(&obj.positions.ids);
    buffer_finish(&obj.normals.ids);
    buffer_finish(&obj.uvs.ids);
    buffer_finish(&obj.colors);
    buffer_finish(&obj.polypaint);
    buffer_finish(&obj.corners);
    buffer_finish(&obj.headings);
    set_finish(&obj.parts);
    mtl_finish(&obj.materials);
    return ok;
}

/* OBJ has no signature: it is text in which an early line starts like a statement. */
static enum match match(struct bytes bytes)
{
    enum { MAX_STRANGE_LINES = 100 };
    struct scanner text = scanner_start(bytes);
    size_t strange = bytes_are_text(bytes) ? 0 : MAX_STRANGE_LINES;
    for (; text.at < text.end && strange < MAX_STRANGE_LINES; scanner_rest(&text)) {
        struct word word = next_keyword(&text);
        bool numeric =
            word_is(word, "v") || word_is(word, "vn") || word_is(word, "vt") || word_is(word, "f");
        scanner_skip_blanks(&text);
        if (word_is(word, "mtllib") ||
            (numeric && text.at < text.end && *text.at && strchr("+-.0123456789nN", *text.at)))
            return MATCH_POSSIBLE;
        strange += word.length && *word.text != '#' && !word_is(word, "g") && !word_is(word, "o");
    }
    return MATCH_NONE;
}

const struct reader obj_reader = {"obj", "OBJ", AXIS_Y, match, read_obj};
