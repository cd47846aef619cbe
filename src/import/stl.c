/* STL, binary and text. Facet normals are ignored: too many exporters get them wrong. */
#include <endian.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/color.h"
#include "base/macros.h"
#include "import/scanner.h"

enum { COUNT_AT = 80, HEADER_SIZE = 84, FACET_SIZE = 50, NORMAL_SIZE = 12 };

static uint32_t load_integer(const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return le32toh(value);
}

static double load_float(const uint8_t *at)
{
    return (union {
               uint32_t bits;
               float value;
           }){load_integer(at)}
        .value;
}

static struct vec load_corner(struct bytes bytes, size_t facet, size_t corner)
{
    const uint8_t *at = bytes.data + HEADER_SIZE + facet * FACET_SIZE + NORMAL_SIZE + 12 * corner;
    return (struct vec){load_float(at), load_float(at + 4), load_float(at + 8)};
}

static size_t facets_present(struct bytes bytes)
{
    return (bytes.size - HEADER_SIZE) / FACET_SIZE;
}

static bool size_matches_count(struct bytes bytes)
{
    return bytes.size >= HEADER_SIZE &&
           bytes.size == HEADER_SIZE + (uint64_t)load_integer(bytes.data + COUNT_AT) * FACET_SIZE;
}

/* Whether the facets from `first` on hold numbers of the sizes that models have. */
static bool facets_look_real(struct bytes bytes, size_t first)
{
    size_t end = MIN(facets_present(bytes), first + 64), odd = 0, zero = 0, seen = 0;
    for (size_t i = 3 * first; i < 3 * end; i++, seen++) {
        double length = vec_length(load_corner(bytes, i / 3, i % 3));
        zero += length == 0;
        odd += length != 0 && !(length > 1e-7 && length < 1e9);
    }
    return zero < seen && odd * 8 <= seen;
}

static bool is_text(struct bytes bytes)
{
    if (size_matches_count(bytes) && memchr(bytes.data, '\0', HEADER_SIZE))
        return false;
    struct scanner text = scanner_start((struct bytes){bytes.data, MIN(bytes.size, 4096)});
    scanner_skip_space(&text);
    struct word first = scanner_word(&text);
    first.length = MIN(first.length, 5);
    bool opens = word_is(first, "solid") || word_is(first, "facet");
    if (opens && bytes_are_text(bytes) && (bytes.size < HEADER_SIZE || bytes.data[HEADER_SIZE - 1]))
        return true;
    /* A name padded with zero bytes, or a comment above it. */
    bool may_open = opens || (first.length && *first.text != '<' && *first.text != '{');
    for (struct word word, previous = first; may_open && text.at < text.end; previous = word) {
        scanner_skip_space(&text);
        word = scanner_word(&text);
        if (word_is(previous, "loop") && word_is(word, "vertex"))
            return true;
    }
    return false;
}

static enum match match(struct bytes bytes)
{
    if (is_text(bytes) || (size_matches_count(bytes) && bytes.size > HEADER_SIZE))
        return MATCH_CERTAIN;
    bool possible = bytes.size >= HEADER_SIZE && memchr(bytes.data, '\0', MIN(bytes.size, 1024)) &&
                    (size_matches_count(bytes) || facets_look_real(bytes, 0));
    return possible ? MATCH_POSSIBLE : MATCH_NONE;
}

static bool refuse_empty(struct error *err)
{
    return fail(err, ERR_MODEL_EMPTY,
                "the STL file has no facets, so there is nothing to draw; export it again with "
                "the object selected");
}

/* Some exporters leave the count at 0 or too low, and others add padding after the facets. */
static bool count_facets(struct bytes bytes, size_t *count, struct error *err)
{
    size_t declared = load_integer(bytes.data + COUNT_AT), present = facets_present(bytes);
    bool whole = (bytes.size - HEADER_SIZE) % FACET_SIZE == 0;
    if (declared > present)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the STL file is cut short: its header declares %zu facets, but it holds %zu; "
                    "download or export it again (curl needs --data-binary, not -d)",
                    declared, present);
    if (declared == 0 && (bytes.size - HEADER_SIZE) % FACET_SIZE > 2)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the STL file is cut short inside facet %zu; download or export it again",
                    present + 1);
    *count = declared == 0 || (whole && facets_look_real(bytes, declared)) ? present : declared;
    return *count > 0 || refuse_empty(err);
}

/* Two conventions put a colour of three times five bits in a facet's attribute word. Materialise
 * Magics has red lowest, and "COLOR=" with the object's colour in the header, which the top bit
 * selects. VisCAM has blue lowest, and the top bit marks a colour. Other programs leave junk. */
struct facet_colors {
    enum { COLORS_UNDECIDED, COLORS_NONE, COLORS_MAGICS, COLORS_VISCAM } kind;
    const uint8_t *object_color;
    uint16_t object_mask; /* A word with any of these bits has the object's colour, */
    bool all_of_object;   /* or else every word has. */
    uint32_t last_word, last_id;
};

enum { TOP_BIT = 0x8000, GREY_TOLERANCE = 12 };

static uint16_t load_attribute(struct bytes bytes, size_t facet)
{
    return (uint16_t)bytes_load(bytes, HEADER_SIZE + (facet + 1) * FACET_SIZE - 2, 2);
}

/* Gives the word's sRGB colour, or returns false when it has none. */
static bool decode_color(const struct facet_colors *colors, uint16_t word, uint8_t rgb[3])
{
    bool magics = colors->kind == COLORS_MAGICS;
    for (size_t i = 0; i < 3; i++)
        rgb[magics ? i : 2 - i] = (uint8_t)(((word >> 5 * i & 31) * 255 + 15) / 31);
    if (magics && (colors->all_of_object || word & colors->object_mask))
        memcpy(rgb, colors->object_color, 3);
    return magics || word & TOP_BIT;
}

static void choose_convention(struct facet_colors *colors, struct bytes bytes, size_t count)
{
    uint16_t first = load_attribute(bytes, 0);
    bool varies = false, all_marked = true, marked_or_zero = true;
    for (size_t i = 0; i < count; i++) {
        uint16_t word = load_attribute(bytes, i);
        varies |= word != first;
        all_marked &= word >= TOP_BIT;
        marked_or_zero &= word >= TOP_BIT || word == 0;
    }
    if (!colors->object_color) {
        colors->kind = varies && marked_or_zero ? COLORS_VISCAM : COLORS_NONE;
        return;
    }
    colors->kind = COLORS_MAGICS;
    colors->all_of_object = !varies && first == 0;
    /* MeshLab sets the top bit on every colour. */
    colors->object_mask = varies && all_marked ? 0 : TOP_BIT;
    /* One grey throughout is what CAD programs write for a model that has no colour. */
    uint8_t rgb[3];
    decode_color(colors, first, rgb);
    if (!varies && MAX(abs(rgb[0] - rgb[1]), abs(rgb[1] - rgb[2])) <= GREY_TOLERANCE)
        colors->kind = COLORS_NONE;
}

static struct facet_colors facet_colors_start(struct bytes bytes)
{
    const uint8_t *mark = memmem(bytes.data, COUNT_AT - 3, "COLOR=", 6);
    return (struct facet_colors){.object_color = mark ? mark + 6 : NULL, .last_word = UINT32_MAX};
}

/* The convention is chosen only when a facet may have a colour, so a plain file is read once. */
static uint32_t facet_color(struct facet_colors *colors, struct bytes bytes, size_t facet,
                            size_t count, struct builder *builder)
{
    uint16_t word = load_attribute(bytes, facet);
    if (word == colors->last_word)
        return colors->last_id;
    if (colors->kind == COLORS_UNDECIDED && (word || colors->object_color))
        choose_convention(colors, bytes, count);
    uint8_t rgb[3];
    colors->last_word = word;
    colors->last_id = 0;
    if (colors->kind > COLORS_NONE && decode_color(colors, word, rgb)) {
        float rgba[4] = {0, 0, 0, 1};
        for (size_t i = 0; i < 3; i++)
            rgba[i] = (float)color_to_linear(rgb[i] / 255.0);
        colors->last_id = builder_color(builder, rgba);
    }
    return colors->last_id;
}

static bool read_binary(struct bytes bytes, struct builder *builder, struct error *err)
{
    enum { CHUNK = 256 };
    size_t count;
    if (!count_facets(bytes, &count, err) || !builder_expect(builder, count, err))
        return false;
    builder_reserve(builder, count);
    struct facet_colors colors = facet_colors_start(bytes);
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t facets = MIN(count - first, CHUNK);
        struct vec positions[3 * CHUNK];
        uint32_t ids[3 * CHUNK];
        for (size_t i = 0; i < facets; i++)
            for (size_t corner = 0; corner < 3; corner++)
                positions[3 * i + corner] = load_corner(bytes, first + i, corner);
        builder_positions(builder, positions, 3 * facets, ids);
        for (size_t i = 0; i < facets; i++) {
            uint32_t color = facet_color(&colors, bytes, first + i, count, builder);
            struct corner corners[] = {{.position = ids[3 * i], .color = color},
                                       {.position = ids[3 * i + 1], .color = color},
                                       {.position = ids[3 * i + 2], .color = color}};
            if (!builder_face(builder, corners, 3, (struct face_style){0}, err))
                return false;
        }
    }
    return true;
}

struct text_stl {
    struct scanner text;
    struct builder *builder;
    struct buffer positions, ids, corners; /* Of the current facet. */
    size_t facet_count;
    uint32_t part_count;
    struct word name; /* Of the current solid. */
    bool listed;      /* The solid is a part, which it becomes with its first facet. */
};

static struct word next_word(struct scanner *text)
{
    scanner_skip_space(text);
    return scanner_word(text);
}

static bool refuse_cut(const struct text_stl *stl, struct error *err)
{
    return fail(err, ERR_MODEL_UNREADABLE,
                "the STL file is cut short inside facet %zu; download or export it again",
                stl->facet_count + 1);
}

static bool read_vertex(struct text_stl *stl, struct error *err)
{
    double v[3];
    for (size_t i = 0; i < 3; i++) {
        scanner_skip_space(&stl->text);
        if (scanner_number(&stl->text, &v[i]))
            continue;
        if (scanner_is_cut(&stl->text))
            return refuse_cut(stl, err);
        struct word word = scanner_word(&stl->text);
        return fail(err, ERR_MODEL_UNREADABLE,
                    "line %zu of the STL file has \"%.*s\" where a vertex needs a number",
                    scanner_line(&stl->text), WORD_SHOWN(word));
    }
    *BUFFER_PUSH(&stl->positions, struct vec) = (struct vec){v[0], v[1], v[2]};
    return true;
}

static bool add_facet(struct text_stl *stl, size_t count, struct error *err)
{
    uint32_t *ids = buffer_reserve(&stl->ids, count * sizeof *ids);
    struct corner *corners = buffer_reserve(&stl->corners, count * sizeof *corners);
    builder_positions(stl->builder, BUFFER_ITEMS(&stl->positions, struct vec), count, ids);
    for (size_t i = 0; i < count; i++)
        corners[i] = (struct corner){.position = ids[i]};
    return builder_face(stl->builder, corners, count, (struct face_style){0}, err);
}

/* Reads from just after the first "vertex" to the word after the last one's numbers. */
static bool read_loop(struct text_stl *stl, struct error *err)
{
    stl->positions.size = 0;
    do {
        if (!read_vertex(stl, err))
            return false;
    } while (word_is(next_word(&stl->text), "vertex"));
    if (stl->text.at == stl->text.end)
        return refuse_cut(stl, err);
    size_t count = BUFFER_COUNT(&stl->positions, struct vec);
    if (count < 3)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the facet that ends on line %zu of the STL file has only %zu of 3 vertices",
                    scanner_line(&stl->text), count);
    stl->facet_count++;
    if (!stl->listed)
        builder_enter_part(stl->builder, stl->part_count++, word_copy(stl->name).text);
    stl->listed = true;
    return add_facet(stl, count, err);
}

/* A name is free text up to the line's end, unless the whole file is on that line. Then it lies
 * between the last "solid" and the first facet. */
static struct word read_name(struct scanner *text)
{
    scanner_skip_blanks(text);
    struct scanner name = {text->at, text->at, text->at};
    const char *facet = NULL, *solid = text->at;
    for (struct word word, previous = {0}; (word = scanner_word(text)).length; previous = word) {
        if (word_is(word, "facet"))
            facet = word.text;
        else if (word_is(word, "solid"))
            solid = text->at;
        if (word_is(previous, "outer") && word_is(word, "loop")) {
            name.at = solid;
            name.end = facet && facet >= solid ? facet : previous.text;
            break;
        }
        name.end = text->at;
    }
    return scanner_rest(&name);
}

static bool read_solids(struct text_stl *stl, struct error *err)
{
    bool in_facet = false, ended = false;
    for (struct word word, previous = {0}; (word = next_word(&stl->text)).length; previous = word) {
        if (word_is(word, "vertex")) {
            if (!read_loop(stl, err))
                return false;
            in_facet = ended = false;
        } else if (word_is(word, "facet")) {
            in_facet = !word_is(previous, "end");
        } else if (word_is(word, "solid") || word_is(word, "endsolid")) {
            ended = word_is(word, "endsolid") || word_is(previous, "end");
            stl->name = read_name(&stl->text);
            stl->listed = false;
        }
    }
    if (in_facet)
        return refuse_cut(stl, err);
    if (!ended)
        builder_warn(stl->builder, "the STL file has no \"endsolid\", so it may be cut short");
    return stl->facet_count > 0 || refuse_empty(err);
}

static bool read_stl(const struct source *source, struct builder *builder, struct error *err)
{
    if (!is_text(source->model.bytes))
        return read_binary(source->model.bytes, builder, err);
    struct text_stl stl = {
        .text = scanner_start(source->model.bytes), .builder = builder, .name = {"", 0}};
    bool ok = read_solids(&stl, err);
    buffer_finish(&stl.positions);
    buffer_finish(&stl.ids);
    buffer_finish(&stl.corners);
    return ok;
}

const struct reader stl_reader = {"stl", "STL", AXIS_Z, match, read_stl};
