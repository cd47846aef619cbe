/* Geomview's OFF as text. Letters before the keyword announce more numbers on each vertex's line:
 * N a normal, C a colour, ST texture coordinates, 4 a divisor. */
#include <inttypes.h>

#include "base/buffer.h"
#include "base/color.h"
#include "base/macros.h"
#include "import/scanner.h"

struct off {
    struct scanner text;
    struct builder *builder;
    bool has_uvs, has_normals, has_divisor;
    struct buffer vertices, corners; /* struct corner: all, and those of the current face. */
};

static void skip_comments(struct scanner *text)
{
    while (scanner_skip_space(text), text->at < text->end && *text->at == '#')
        scanner_rest(text);
}

static bool take(struct scanner *text, const char *letters)
{
    size_t length = strlen(letters);
    bool found =
        (size_t)(text->end - text->at) >= length && !strncasecmp(text->at, letters, length);
    text->at += found ? length : 0;
    return found;
}

/* Some collections of models have the first count joined to the keyword. */
static bool read_keyword(struct off *off)
{
    skip_comments(&off->text);
    off->has_uvs = take(&off->text, "ST");
    bool color_first = take(&off->text, "C");
    off->has_normals = take(&off->text, "N");
    if (!color_first)
        take(&off->text, "C");
    off->has_divisor = take(&off->text, "4");
    return take(&off->text, "OFF");
}

static bool refuse_word(struct off *off, const char *wanted, struct error *err)
{
    if (scanner_is_cut(&off->text))
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the OFF file is cut short: it ends before all that its counts declare; "
                    "download or export it again");
    struct word word = scanner_word(&off->text);
    return fail(err, ERR_MODEL_UNREADABLE,
                "line %zu of the OFF file has \"%.*s\" where it needs %s", scanner_line(&off->text),
                WORD_SHOWN(word), wanted);
}

static bool read_count(struct off *off, uint64_t *count, struct error *err)
{
    skip_comments(&off->text);
    struct scanner ahead = off->text;
    int64_t value = 0;
    if (!scanner_integer(&ahead, &value) || value < 0)
        return refuse_word(off, "a whole number", err);
    off->text = ahead;
    *count = (uint64_t)value;
    return true;
}

/* Channels go up to 1 or up to 255. Alpha is left out: programs disagree on which end is opaque. */
static uint32_t add_color(struct off *off, const double *values, size_t count)
{
    if (count == 1 && values[0] > 0)
        builder_warn(off->builder, "colours that are given by their number in a map are not drawn");
    if (count < 3)
        return 0;
    bool bytes = count > 3 && values[3] > 1;
    for (size_t i = 0; i < 3; i++)
        bytes |= values[i] > 1.001;
    /* Some programs write an alpha of 0 or 1 beside bytes, and mean opaque. */
    if (count > 3 && values[3] > (bytes ? 1 : 0) && values[3] < (bytes ? 250 : 0.98))
        builder_warn(off->builder, "translucent colours are drawn opaque");
    float rgba[4] = {0, 0, 0, 1};
    for (size_t i = 0; i < 3; i++)
        rgba[i] = (float)color_to_linear(values[i] / (bytes ? 255 : 1));
    return builder_color(off->builder, rgba);
}

static bool read_vertex(struct off *off, struct error *err)
{
    double v[13] = {0};
    skip_comments(&off->text);
    size_t count = scanner_numbers(&off->text, v, LENGTH(v));
    size_t normal = 3 + off->has_divisor, color = normal + (off->has_normals ? 3 : 0);
    size_t least = color + (off->has_uvs ? 2 : 0);
    if (count < least)
        return refuse_word(off, "a number", err);
    scanner_rest(&off->text);
    struct vec position =
        vec_scale((struct vec){v[0], v[1], v[2]}, off->has_divisor ? 1 / v[3] : 1);
    struct corner *vertex = BUFFER_PUSH(&off->vertices, struct corner);
    *vertex = (struct corner){.position = builder_position(off->builder, position),
                              .color = add_color(off, v + color, count - least)};
    if (off->has_normals)
        vertex->normal =
            builder_normal(off->builder, (struct vec){v[normal], v[normal + 1], v[normal + 2]});
    return true;
}

static bool read_corner(struct off *off, struct error *err)
{
    size_t count = BUFFER_COUNT(&off->vertices, struct corner);
    uint64_t index = 0;
    if (!read_count(off, &index, err))
        return false;
    if (index >= count)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "line %zu of the OFF file uses vertex %" PRIu64
                    ", but there are %zu vertices, numbered from 0",
                    scanner_line(&off->text), index, count);
    *BUFFER_PUSH(&off->corners, struct corner) = BUFFER_ITEMS(&off->vertices, struct corner)[index];
    return true;
}

static bool read_face(struct off *off, struct error *err)
{
    uint64_t count = 0;
    if (!read_count(off, &count, err) || !builder_expect(off->builder, MAX(count, 2) - 2, err))
        return false;
    off->corners.size = 0;
    for (uint64_t i = 0; i < count; i++)
        if (!read_corner(off, err))
            return false;
    double rgba[4];
    uint32_t color = add_color(off, rgba, scanner_numbers(&off->text, rgba, LENGTH(rgba)));
    scanner_rest(&off->text);
    struct corner *corners = BUFFER_ITEMS(&off->corners, struct corner);
    for (size_t i = 0; color && i < count; i++)
        corners[i].color = color;
    if (count == 1)
        return builder_point(off->builder, corners, 0, err);
    if (count == 2)
        return builder_line(off->builder, corners, 0, err);
    return builder_face(off->builder, corners, count, (struct face_style){0}, err);
}

static bool read_body(struct off *off, struct error *err)
{
    uint64_t vertices = 0, faces = 0;
    scanner_skip_blanks(&off->text);
    if (take(&off->text, "BINARY"))
        return fail(err, ERR_MODEL_UNREADABLE, "binary OFF is not read; export it as text or PLY");
    bool ok = read_count(off, &vertices, err) && read_count(off, &faces, err) &&
              builder_expect(off->builder, faces ? MAX(faces, vertices / 3) : vertices, err);
    scanner_rest(&off->text);
    for (uint64_t i = 0; ok && i < vertices; i++)
        ok = read_vertex(off, err);
    skip_comments(&off->text);
    if (ok && !faces && off->text.at < off->text.end)
        builder_warn(off->builder, "the OFF file declares no faces but goes on after its vertices, "
                                   "which are drawn as points; export it again");
    for (uint64_t i = 0; ok && i < faces; i++)
        ok = read_face(off, err);
    for (uint64_t i = 0; ok && !faces && i < vertices; i++)
        ok = builder_point(off->builder, BUFFER_ITEMS(&off->vertices, struct corner) + i, 0, err);
    return ok;
}

static bool read_off(const struct source *source, struct builder *builder, struct error *err)
{
    struct off off = {.text = scanner_start(source->model.bytes), .builder = builder};
    read_keyword(&off);
    bool ok = read_body(&off, err);
    buffer_finish(&off.vertices);
    buffer_finish(&off.corners);
    return ok;
}

static enum match match(struct bytes bytes)
{
    struct off off = {.text = scanner_start(bytes)};
    if (!read_keyword(&off))
        return MATCH_NONE;
    skip_comments(&off.text);
    bool counts = scanner_integer(&off.text, &(int64_t){0}) && bytes_are_text(bytes);
    return counts || take(&off.text, "BINARY") ? MATCH_CERTAIN : MATCH_NONE;
}

const struct reader off_reader = {"off", "OFF", AXIS_Y, match, read_off};
