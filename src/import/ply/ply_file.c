#include "import/ply/ply_file.h"

#include <endian.h>

#include "base/macros.h"

struct property {
    uint8_t type, length_type, role; /* Only a list has a length. */
};

/* In these tables, spaces separate the spellings of one name. */
static const char *const type_names[] = {
    [PLY_INT8] = "char int8",      [PLY_UINT8] = "uchar uint8 byte",
    [PLY_INT16] = "short int16",   [PLY_UINT16] = "ushort uint16",
    [PLY_INT32] = "int int32",     [PLY_UINT32] = "uint uint32",
    [PLY_INT64] = "int64",         [PLY_UINT64] = "uint64",
    [PLY_FLOAT] = "float float32", [PLY_DOUBLE] = "double float64",
};

static const uint8_t type_sizes[] = {0, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};

static const char *const kind_names[] = {
    [PLY_MATERIALS] = "material materials",
    [PLY_VERTICES] = "vertex vertices",
    [PLY_FACES] = "face faces polygon",
    [PLY_STRIPS] = "tristrips",
    [PLY_EDGES] = "edge edges",
};

static const char *const role_names[] = {
    [PLY_X] = "x",
    "y",
    "z",
    [PLY_NORMAL] = "nx normal_x",
    "ny normal_y",
    "nz normal_z",
    [PLY_RED] = "red r diffuse_red",
    "green g diffuse_green",
    "blue b diffuse_blue",
    [PLY_ALPHA] = "alpha diffuse_alpha",
    [PLY_SPLAT] = "f_dc_0",
    "f_dc_1",
    "f_dc_2",
    [PLY_OPACITY] = "opacity",
    [PLY_UV] = "u s texture_u texture_s",
    "v t texture_v texture_t",
    [PLY_ENDS] = "vertex1",
    "vertex2",
    [PLY_TEXTURE] = "texnumber",
    [PLY_INDICES] = "vertex_indices vertex_index",
    [PLY_CORNER_UVS] = "texcoord texcoords",
};

/* The row that has `word` among its spellings, or 0. */
static uint8_t look_up(struct word word, const char *const *table, size_t count)
{
    for (size_t row = 1; row < count; row++)
        for (const char *name = table[row]; *name; name += strspn(name, " ")) {
            size_t length = strcspn(name, " ");
            if (length == word.length && strncasecmp(name, word.text, length) == 0)
                return (uint8_t)row;
            name += length;
        }
    return 0;
}

static bool refuse_cut(struct error *err)
{
    return fail(err, ERR_MODEL_UNREADABLE,
                "the PLY file is cut short: it ends before all that its header declares; download "
                "or export it again");
}

static bool refuse_word(struct scanner text, const char *wanted, struct error *err)
{
    if (scanner_is_cut(&text))
        return refuse_cut(err);
    struct word word = scanner_word(&text);
    return fail(err, ERR_MODEL_UNREADABLE,
                "line %zu of the PLY file has \"%.*s\" where it needs %s", scanner_line(&text),
                WORD_SHOWN(word), wanted);
}

static bool read_format(struct ply_file *file, struct error *err)
{
    static const char *const names[] = {NULL, "ascii", "binary_little_endian", "binary_big_endian"};
    struct scanner ahead = file->body;
    uint8_t row = look_up(scanner_word(&ahead), names, LENGTH(names));
    if (!row)
        return refuse_word(file->body, "ascii, binary_little_endian or binary_big_endian", err);
    file->encoding = row - 1;
    return true;
}

static bool read_element(struct ply_file *file, struct error *err)
{
    enum ply_kind kind = look_up(scanner_word(&file->body), kind_names, LENGTH(kind_names));
    scanner_skip_blanks(&file->body);
    struct scanner ahead = file->body;
    int64_t count;
    if (!scanner_integer(&ahead, &count) || count < 0)
        return refuse_word(file->body, "a count", err);
    *BUFFER_PUSH(&file->elements, struct ply_element) =
        (struct ply_element){.kind = kind,
                             .count = (uint64_t)count,
                             .first_property = BUFFER_COUNT(&file->properties, struct property)};
    return true;
}

static bool read_type(struct scanner *text, uint8_t *type, struct error *err)
{
    struct scanner before = *text;
    *type = look_up(scanner_word(text), type_names, LENGTH(type_names));
    return *type || refuse_word(before, "a type, such as float or uchar", err);
}

static bool read_property(struct ply_file *file, struct error *err)
{
    size_t element_count = BUFFER_COUNT(&file->elements, struct ply_element);
    if (!element_count)
        return fail(err, ERR_MODEL_UNREADABLE, "the PLY header has a property before any element");
    struct property property = {0};
    struct scanner ahead = file->body;
    bool is_list = word_is(scanner_word(&ahead), "list");
    if (is_list)
        file->body = ahead;
    if ((is_list && !read_type(&file->body, &property.length_type, err)) ||
        !read_type(&file->body, &property.type, err))
        return false;
    struct ply_element *element =
        &BUFFER_ITEMS(&file->elements, struct ply_element)[element_count - 1];
    uint8_t role = look_up(scanner_word(&file->body), role_names, LENGTH(role_names));
    if (is_list == (role >= PLY_INDICES) && !element->types[role]) {
        property.role = role;
        element->types[role] = property.type;
    }
    *BUFFER_PUSH(&file->properties, struct property) = property;
    element->property_count++;
    return true;
}

static bool read_declaration(struct ply_file *file, struct word keyword, struct error *err)
{
    if (word_is(keyword, "format"))
        return read_format(file, err);
    if (word_is(keyword, "element"))
        return read_element(file, err);
    if (word_is(keyword, "property"))
        return read_property(file, err);
    if (word_is(keyword, "comment") && word_is(scanner_word(&file->body), "texturefile"))
        *BUFFER_PUSH(&file->texture_names, struct word) = scanner_rest(&file->body);
    return true;
}

/* Moves to the binary body. It may start with any byte and end in zeros, so exactly one line end is
 * skipped. */
static void enter_binary(struct scanner *body, struct bytes bytes)
{
    const char *header_end = body->at;
    body->end = (const char *)bytes.data + bytes.size;
    scanner_rest(body);
    bool has_lf = memchr(body->start, '\n', (size_t)(header_end - body->start));
    bool crlf = has_lf && body->end - body->at >= 2 && memcmp(body->at, "\r\n", 2) == 0;
    body->at += crlf ? 2 : body->at < body->end;
}

bool ply_file_init(struct ply_file *file, struct bytes bytes, struct error *err)
{
    struct scanner *text = &file->body;
    for (*text = scanner_start(bytes);; scanner_rest(text)) {
        scanner_skip_space(text);
        struct word keyword = scanner_word(text);
        if (word_is(keyword, "end_header"))
            break;
        if (!keyword.length)
            return fail(err, ERR_MODEL_UNREADABLE,
                        "the PLY file has no end_header line, so it may be cut short");
        if (!read_declaration(file, keyword, err))
            return false;
    }
    if (file->encoding != PLY_TEXT)
        enter_binary(text, bytes);
    return true;
}

void ply_file_finish(struct ply_file *file)
{
    buffer_finish(&file->elements);
    buffer_finish(&file->properties);
    buffer_finish(&file->texture_names);
    buffer_finish(&file->indices);
    buffer_finish(&file->corner_uvs);
}

static inline double decode(const char *at, enum ply_type type, bool big)
{
    union {
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } v;
    switch (type_sizes[type]) {
    case 1:
        return type == PLY_INT8 ? (int8_t)*at : (uint8_t)*at;
    case 2:
        memcpy(&v, at, 2);
        v.u16 = big ? be16toh(v.u16) : le16toh(v.u16);
        return type == PLY_INT16 ? (int16_t)v.u16 : v.u16;
    case 4:
        memcpy(&v, at, 4);
        v.u32 = big ? be32toh(v.u32) : le32toh(v.u32);
        return type == PLY_FLOAT ? v.f32 : type == PLY_INT32 ? (double)(int32_t)v.u32 : v.u32;
    default:
        memcpy(&v, at, 8);
        v.u64 = big ? be64toh(v.u64) : le64toh(v.u64);
        return type == PLY_DOUBLE  ? v.f64
               : type == PLY_INT64 ? (double)(int64_t)v.u64
                                   : (double)v.u64;
    }
}

static inline bool read_value(struct ply_file *file, enum ply_type type, double *value,
                              struct error *err)
{
    struct scanner *body = &file->body;
    if (file->encoding == PLY_TEXT) {
        scanner_skip_space(body);
        return scanner_number(body, value) || refuse_word(*body, "a number", err);
    }
    if (body->end - body->at < type_sizes[type])
        return refuse_cut(err);
    *value = decode(body->at, type, file->encoding == PLY_BIG_ENDIAN);
    body->at += type_sizes[type];
    return true;
}

static bool read_list(struct ply_file *file, struct property property,
                      const struct builder *builder, struct error *err)
{
    /* No list takes more for a triangle than its texture coordinates do. */
    enum { MOST_PER_TRIANGLE = 6, ANY_FACE = 255 };
    double length = 0, unused;
    if (!read_value(file, property.length_type, &length, err))
        return false;
    if (!(length >= 0))
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the PLY file has a list of length %g: its data does not fit its header",
                    length);
    if (length > (double)(file->body.end - file->body.at))
        return refuse_cut(err);
    size_t count = (size_t)length;
    double *items = NULL;
    if (property.role) {
        if (count > ANY_FACE && !builder_expect(builder, count / MOST_PER_TRIANGLE, err))
            return false;
        struct buffer *list = property.role == PLY_INDICES ? &file->indices : &file->corner_uvs;
        items = buffer_extend(list, count * sizeof *items);
    }
    for (size_t i = 0; i < count; i++)
        if (!read_value(file, property.type, items ? &items[i] : &unused, err))
            return false;
    return true;
}

bool ply_file_next(struct ply_file *file, const struct ply_element *element,
                   const struct builder *builder, struct error *err)
{
    file->indices.size = file->corner_uvs.size = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        struct property property =
            BUFFER_ITEMS(&file->properties, struct property)[element->first_property + i];
        if (!(property.length_type
                  ? read_list(file, property, builder, err)
                  : read_value(file, property.type, &file->values[property.role], err)))
            return false;
    }
    /* Some programs write more on a line than they declare. */
    if (file->encoding == PLY_TEXT)
        scanner_rest(&file->body);
    return true;
}
