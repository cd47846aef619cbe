#include "import/assimp/fbx_document.h"

#include <isa-l/igzip_lib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/assimp/parse.h"

enum { VERSION_AT = 23, FIRST_RECORD_AT = 27, WIDE_VERSION = 7500 };

/* A binary array is its type, its length, whether it is compressed, its stored size, and the data.
 */
enum { ARRAY_LENGTH_AT = 1, ARRAY_PACKED_AT = 5, ARRAY_DATA_AT = 13 };

static const struct word NO_WORD = {"", 0};

bool fbx_is_binary(struct bytes bytes)
{
    return find_in_head(bytes, "Kaydara FBX Binary") == (const char *)bytes.data;
}

int64_t fbx_version(struct bytes bytes)
{
    if (fbx_is_binary(bytes))
        return (int64_t)bytes_load(bytes, VERSION_AT, 4);
    int64_t version = 0;
    const char *label = find_in_head(bytes, "FBXVersion:");
    if (label) {
        struct scanner text = scanner_start(bytes);
        text.at = label + strlen("FBXVersion:");
        scanner_skip_blanks(&text);
        scanner_integer(&text, &version);
    }
    return version;
}

/* A record is where it ends, the number and size of its values, its name, the values, and the
 * records within it. False when they nest too deep. */
static bool read_binary(struct fbx *fbx, struct bytes file, size_t at, size_t end)
{
    size_t width = fbx->version >= WIDE_VERSION ? 8 : 4;
    const char *text = (const char *)file.data;
    for (size_t next; (next = bytes_load(file, at, width)) > at && next <= end; at = next) {
        size_t name_at = at + 3 * width + 1, length = bytes_load(file, name_at - 1, 1);
        size_t size = bytes_load(file, at + 2 * width, width), first = name_at + length;
        if (first > next || size > next - first)
            break;
        if (!element_open(&fbx->tree, (struct word){text + name_at, length},
                          (struct word){text + first, size}) ||
            !read_binary(fbx, file, first + size, next))
            return false;
        element_close(&fbx->tree);
    }
    return true;
}

static const char *find_or_end(const char *at, const char *end, char wanted)
{
    const char *found = at < end ? memchr(at, wanted, (size_t)(end - at)) : NULL;
    return found ? found : end;
}

static bool is_separator(char c)
{
    return (uint8_t)c <= ' ' || c == ',';
}

/* The next word, quoted string, brace or colon; empty at the end. Skips commas and comments. */
static struct word next_token(struct scanner *text)
{
    while (text->at < text->end && (is_separator(*text->at) || *text->at == ';'))
        if (*text->at++ == ';')
            scanner_rest(text);
    const char *start = text->at;
    if (start == text->end)
        return NO_WORD;
    if (*start == '"')
        text->at = find_or_end(start + 1, text->end - 1, '"');
    text->at++;
    if (!strchr("\"{}:", *start))
        while (text->at < text->end && !is_separator(*text->at) && *text->at != ':' &&
               *text->at != '{' && *text->at != '}' && *text->at != ';')
            text->at++;
    return (struct word){start, (size_t)(text->at - start)};
}

/* A record is a name, a colon, values, and maybe braces around more records. An array is written
 * `*3 { a: 1,2,3 }`; its numbers become the record's text, unread. */
static bool read_text(struct fbx *fbx, struct scanner text)
{
    struct element *record = NULL; /* While its values are being read. */
    for (struct word token; (token = next_token(&text)).length;) {
        bool is_name = text.at < text.end && *text.at == ':';
        if (record && (is_name || *token.text == '}')) {
            element_close(&fbx->tree);
            record = NULL;
        }
        if (is_name) {
            record = element_open(&fbx->tree, token, (struct word){++text.at, 0});
            if (!record)
                return false;
        } else if (*token.text == '}' && fbx->tree.depth > 1) {
            element_close(&fbx->tree);
        } else if (record && *token.text == '{') {
            record = NULL;
        } else if (record && *token.text == '*' && record->text.length == 0) {
            const char *end = find_or_end(text.at, text.end, '}');
            const char *colon = find_or_end(text.at, end, ':');
            record->text =
                colon < end ? (struct word){colon + 1, (size_t)(end - colon - 1)} : NO_WORD;
            text.at = end;
            record = NULL;
        } else if (record) {
            record->text.length = (size_t)(text.at - record->text.text);
        }
    }
    return true;
}

static struct bytes bytes_of(const struct element *record)
{
    return (struct bytes){(const uint8_t *)record->text.text, record->text.length};
}

/* The size of a binary number, from the letter of its type in either case; 0 for other types. */
static size_t number_size(uint64_t type)
{
    type |= 0x20;
    return type == 'd' || type == 'l' ? 8 : type == 'f' || type == 'i' ? 4 : 0;
}

static double to_number(uint64_t type, uint64_t bits)
{
    union {
        uint64_t bits;
        double number;
    } wide = {bits};
    union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)bits};
    type |= 0x20;
    if (type == 'd' || type == 'f')
        return type == 'd' ? wide.number : narrow.number;
    return type == 'l' ? (double)(int64_t)bits : (int32_t)narrow.bits;
}

/* Types of one byte that later versions of the format added. */
static bool is_byte(uint8_t type)
{
    return type == 'Z' || type == 'B';
}

/* The size of the value at `at`, with the letter of its type; 0 for an array, or for damage. */
static size_t value_size(struct bytes values, size_t at)
{
    uint8_t type = values.data[at];
    size_t size = type == 'S' || type == 'R'     ? 4 + bytes_load(values, at + 1, 4)
                  : type == 'C' || is_byte(type) ? 1
                  : type == 'Y'                  ? 2
                                                 : number_size(type);
    return type > 'Z' || size >= values.size - at ? 0 : size + 1;
}

/* Each value is a letter for its type, then a number, or a length and a string. */
static struct fbx_value binary_value(struct bytes values, size_t index)
{
    for (size_t at = 0, size; at < values.size && (size = value_size(values, at)); at += size) {
        uint8_t type = values.data[at];
        if (index-- > 0)
            continue;
        if (type == 'S' || type == 'R')
            return (struct fbx_value){{(const char *)values.data + at + 5, size - 5}, NAN, 0};
        uint64_t bits = bytes_load(values, at + 1, size - 1);
        return (struct fbx_value){NO_WORD, to_number(type, bits), bits};
    }
    return (struct fbx_value){NO_WORD, NAN, 0};
}

struct bytes fbx_without_new_types(const struct fbx *fbx, struct bytes file, struct buffer *copy)
{
    for (size_t i = 1; fbx->is_binary && i <= fbx->root->descendants; i++) {
        struct bytes values = bytes_of(fbx->root + i);
        for (size_t at = 0, size; at < values.size && (size = value_size(values, at)); at += size) {
            if (!is_byte(values.data[at]))
                continue;
            if (copy->size == 0)
                buffer_append(copy, file.data, file.size);
            copy->data[values.data + at - file.data] = 'C';
        }
    }
    return copy->size ? (struct bytes){copy->data, copy->size} : file;
}

static struct fbx_value text_value(struct word token)
{
    if (token.length >= 2 && *token.text == '"')
        return (struct fbx_value){{token.text + 1, token.length - 2}, NAN, 0};
    char digits[64] = {0}, *end;
    memcpy(digits, token.text, MIN(token.length, sizeof digits - 1));
    double number = strtod(digits, &end);
    return (struct fbx_value){token, end > digits ? number : NAN, strtoull(digits, NULL, 10)};
}

struct fbx_value fbx_value(const struct fbx *fbx, const struct element *record, size_t index)
{
    if (!record)
        return (struct fbx_value){NO_WORD, NAN, 0};
    if (fbx->is_binary)
        return binary_value(bytes_of(record), index);
    struct scanner text = scanner_of_word(record->text);
    for (; index > 0; index--)
        next_token(&text);
    return text_value(next_token(&text));
}

/* The size of a number in a binary record's array; 0 if it has none. */
static size_t item_size(const struct element *record)
{
    uint64_t type = bytes_load(bytes_of(record), 0, 1);
    return type > 'Z' && record->text.length >= ARRAY_DATA_AT ? number_size(type) : 0;
}

static size_t count_bytes(struct word text, char wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.text[i] == wanted;
    return count;
}

size_t fbx_array_length(const struct fbx *fbx, const struct element *record)
{
    if (!record)
        return 0;
    if (fbx->is_binary)
        return item_size(record) ? bytes_load(bytes_of(record), ARRAY_LENGTH_AT, 4) : 0;
    struct scanner text = scanner_of_word(record->text);
    return next_token(&text).length ? count_bytes(record->text, ',') + 1 : 0;
}

double fbx_array_bytes(const struct fbx *fbx, const struct element *record)
{
    return fbx->is_binary ? (double)(fbx_array_length(fbx, record) * item_size(record)) : 0;
}

/* Hands out a binary array in pieces of whole numbers. */
struct unpacker {
    struct bytes stored;
    bool is_packed, has_ended;
    struct inflate_state state;
    uint8_t piece[1 << 16];
};

static struct unpacker *unpacker_create(const struct element *record)
{
    struct bytes values = bytes_of(record);
    struct unpacker *unpacker = memory_resize(NULL, 1, sizeof *unpacker);
    unpacker->stored = (struct bytes){values.data + ARRAY_DATA_AT, values.size - ARRAY_DATA_AT};
    unpacker->is_packed = bytes_load(values, ARRAY_PACKED_AT, 4);
    unpacker->has_ended = false;
    isal_inflate_init(&unpacker->state);
    unpacker->state.crc_flag = ISAL_ZLIB;
    unpacker->state.next_in = (uint8_t *)unpacker->stored.data;
    unpacker->state.avail_in = (uint32_t)unpacker->stored.size;
    return unpacker;
}

static bool unpacker_next(struct unpacker *unpacker, struct bytes *piece)
{
    struct inflate_state *state = &unpacker->state;
    if (unpacker->has_ended)
        return false;
    state->next_out = unpacker->piece;
    state->avail_out = sizeof unpacker->piece;
    unpacker->has_ended =
        !unpacker->is_packed || isal_inflate(state) != ISAL_DECOMP_OK || state->avail_out > 0;
    *piece = unpacker->is_packed
                 ? (struct bytes){unpacker->piece, sizeof unpacker->piece - state->avail_out}
                 : unpacker->stored;
    return true;
}

size_t fbx_array_negatives(const struct fbx *fbx, const struct element *record)
{
    if (!fbx->is_binary)
        return count_bytes(record->text, '-');
    size_t length = fbx_array_length(fbx, record), count = 0, seen = 0;
    if (length == 0)
        return 0;
    struct unpacker *unpacker = unpacker_create(record);
    for (struct bytes piece; seen < length && unpacker_next(unpacker, &piece);
         seen += piece.size / 4)
        for (size_t i = 3; i < piece.size; i += 4)
            count += piece.data[i] >> 7;
    free(unpacker);
    return seen < length ? length : count;
}

double *fbx_array(const struct fbx *fbx, const struct element *record)
{
    size_t length = fbx_array_length(fbx, record), count = 0;
    double *numbers = memory_alloc(length, sizeof *numbers);
    if (length > 0 && fbx->is_binary) {
        struct unpacker *unpacker = unpacker_create(record);
        size_t size = item_size(record);
        for (struct bytes piece; count < length && unpacker_next(unpacker, &piece);)
            for (size_t at = 0; count < length && at + size <= piece.size; at += size)
                numbers[count++] =
                    to_number((uint8_t)*record->text.text, bytes_load(piece, at, size));
        free(unpacker);
    } else if (length > 0) {
        for (struct scanner text = scanner_of_word(record->text); count < length;)
            numbers[count++] = text_value(next_token(&text)).number;
    }
    while (count < length)
        numbers[count++] = NAN;
    return numbers;
}

/* A property is a record P: its name, three descriptions of its type, and its values. */
static const struct element *find_property(const struct fbx *fbx, const struct element *record,
                                           const char *name)
{
    const struct element *properties = element_child(record, "properties70");
    FOR_EACH_CHILD (property, properties, "p")
        if (word_is(fbx_value(fbx, property, 0).text, name))
            return property;
    return NULL;
}

static const struct element *find_template(const struct fbx *fbx, const struct element *record)
{
    const struct element *definitions = element_child(fbx->root, "definitions");
    FOR_EACH_CHILD (type, definitions, "objecttype") {
        struct word name = fbx_value(fbx, type, 0).text;
        if (name.length == record->name.length &&
            !memcmp(name.text, record->name.text, name.length))
            return element_child(type, "propertytemplate");
    }
    return NULL;
}

double fbx_property(const struct fbx *fbx, const struct element *record, const char *name,
                    size_t index, double otherwise)
{
    const struct element *property = find_property(fbx, record, name);
    if (record && !property)
        property = find_property(fbx, find_template(fbx, record), name);
    double number = fbx_value(fbx, property, 4 + index).number;
    return isnan(number) ? otherwise : number;
}

static struct fbx_object *object_at(const struct fbx *fbx, uint32_t index)
{
    return &BUFFER_ITEMS(&fbx->objects, struct fbx_object)[index];
}

/* An id that nothing defines gets an object without an element. */
static uint32_t find_object(struct fbx *fbx, uint64_t id)
{
    uint32_t index = set_add(&fbx->ids, &id, sizeof id);
    if (index == BUFFER_COUNT(&fbx->objects, struct fbx_object))
        *BUFFER_PUSH(&fbx->objects, struct fbx_object) = (struct fbx_object){0};
    return index;
}

static void add_link(struct fbx *fbx, const struct element *record)
{
    struct word type = fbx_value(fbx, record, 0).text;
    struct fbx_link link = {.property = NO_WORD};
    link.child = find_object(fbx, fbx_value(fbx, record, 1).id);
    link.parent = find_object(fbx, fbx_value(fbx, record, 2).id);
    struct fbx_object *child = object_at(fbx, link.child), *parent = object_at(fbx, link.parent);
    if (word_is(type, "pp") || link.child == 0 || !child->element || !parent->element)
        return;
    uint32_t number = (uint32_t)BUFFER_COUNT(&fbx->links, struct fbx_link) + 1;
    if (word_is(type, "op")) {
        link.property = fbx_value(fbx, record, 3).text;
        child->property_link = number;
    }
    *BUFFER_PUSH(&fbx->links, struct fbx_link) = link;
    struct fbx_link *links = BUFFER_ITEMS(&fbx->links, struct fbx_link);
    *(parent->last_link ? &links[parent->last_link - 1].next : &parent->first_link) = number;
    parent->last_link = number;
}

static void index_objects(struct fbx *fbx)
{
    find_object(fbx, 0);
    fbx->object_of = memory_alloc(fbx->root->descendants + 1, sizeof *fbx->object_of);
    const struct element *objects = element_child(fbx->root, "objects");
    FOR_EACH_CHILD (record, objects, NULL) {
        uint32_t index = find_object(fbx, fbx_value(fbx, record, 0).id);
        object_at(fbx, index)->element = record;
        fbx->object_of[record - fbx->root] = index;
    }
    object_at(fbx, 0)->element = fbx->root;
    const struct element *connections = element_child(fbx->root, "connections");
    FOR_EACH_CHILD (record, connections, "c")
        add_link(fbx, record);
}

bool fbx_init(struct fbx *fbx, struct bytes bytes, struct error *err)
{
    *fbx = (struct fbx){.is_binary = fbx_is_binary(bytes), .version = fbx_version(bytes)};
    element_open(&fbx->tree, NO_WORD, NO_WORD);
    if (!(fbx->is_binary ? read_binary(fbx, bytes, FIRST_RECORD_AT, bytes.size)
                         : read_text(fbx, scanner_start(bytes))))
        return element_refuse_depth("FBX", err);
    fbx->root = element_close_all(&fbx->tree);
    index_objects(fbx);
    return true;
}

void fbx_finish(struct fbx *fbx)
{
    buffer_finish(&fbx->tree.elements);
    set_finish(&fbx->ids);
    free(fbx->object_of);
    buffer_finish(&fbx->objects);
    buffer_finish(&fbx->links);
}

const struct fbx_object *fbx_object(const struct fbx *fbx, const struct element *record)
{
    return object_at(fbx, fbx->object_of[record - fbx->root]);
}

/* Text has "Class::name". Binary has the name, the bytes 0 and 1, and the class. */
struct word fbx_name(const struct fbx *fbx, const struct element *record)
{
    struct word name = fbx_value(fbx, record, 1).text;
    const char *mark = memmem(name.text, name.length, fbx->is_binary ? "\0\1" : "::", 2);
    if (!mark)
        return name;
    size_t before = (size_t)(mark - name.text);
    return fbx->is_binary ? (struct word){name.text, before}
                          : (struct word){mark + 2, name.length - before - 2};
}

struct fbx_children fbx_children(const struct fbx *fbx, const struct element *parent,
                                 const char *kind)
{
    return (struct fbx_children){fbx, kind,
                                 .next = parent ? fbx_object(fbx, parent)->first_link : 0};
}

bool fbx_next(struct fbx_children *children)
{
    const struct fbx *fbx = children->fbx;
    for (const struct fbx_link *link; (link = fbx_link(fbx, children->next));) {
        children->next = link->next;
        children->child = object_at(fbx, link->child)->element;
        children->property = link->property;
        if (word_is(children->child->name, children->kind) ||
            (!word_is(children->child->name, "model") &&
             word_is(fbx_value(fbx, children->child, 2).text, children->kind)))
            return true;
    }
    return false;
}

const struct element *fbx_child(const struct fbx *fbx, const struct element *parent,
                                const char *kind)
{
    struct fbx_children children = fbx_children(fbx, parent, kind);
    return fbx_next(&children) ? children.child : NULL;
}
