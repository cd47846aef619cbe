#include "import/assimp/fbx_preflight.h"

#include <inttypes.h>
#include <isa-l/igzip_lib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/assimp/graph.h"
#include "import/scanner.h"

enum { FIRST_RECORD_AT = 27, WIDE_VERSION = 7500 };

struct fbx_scan {
    struct graph graph;
    uint32_t object; /* The index in `graph` of the object being read. */
    uint64_t max_triangles;
    double array_bytes; /* The size of all arrays once they are unpacked. */
    size_t width;       /* The size of each length field of a binary record. */
    struct bytes file;
};

/* A mesh is a part without nodes of its own. */
static void add_object(struct fbx_scan *scan, struct word name, uint64_t id)
{
    scan->object = graph_find(&scan->graph, id);
    graph_part(&scan->graph, scan->object)->nodes = word_is(name, "model");
}

static bool is_object(struct word name)
{
    return word_is(name, "model") || word_is(name, "geometry");
}

/* Only the root and nodes place things. Links to anything else, as in a skin, may form loops. */
static void add_link(struct fbx_scan *scan, uint64_t child, uint64_t parent)
{
    uint32_t used = graph_find(&scan->graph, child), user = graph_find(&scan->graph, parent);
    if (used && (!user || graph_part(&scan->graph, user)->nodes > 0))
        graph_use(&scan->graph, user, used);
}

static void add_polygons(struct fbx_scan *scan, uint64_t corners, uint64_t polygons)
{
    graph_part(&scan->graph, scan->object)->primitives =
        fmax((double)corners - 2 * (double)polygons, (double)corners / 3);
}

/* A negative index ends a polygon. */
static void read_text_polygons(struct fbx_scan *scan, struct scanner *text)
{
    uint64_t commas = 0, negatives = 0;
    for (; text->at < text->end && *text->at != '}'; text->at++) {
        commas += *text->at == ',';
        negatives += *text->at == '-';
    }
    add_polygons(scan, commas + 1, negatives);
}

static uint64_t next_text_id(struct scanner *text)
{
    while (text->at < text->end && (*text->at == ',' || *text->at == ' ' || *text->at == '\t'))
        text->at++;
    uint64_t id = 0;
    bool negative = text->at < text->end && *text->at == '-';
    for (text->at += negative; text->at < text->end && *text->at >= '0' && *text->at <= '9';)
        id = 10 * id + (uint64_t)(*text->at++ - '0');
    return negative ? -id : id;
}

static void read_text_link(struct fbx_scan *scan, struct scanner *text)
{
    scanner_skip_blanks(text);
    if (text->end - text->at < 4 || memcmp(text->at, "\"OO\"", 4) != 0)
        return;
    text->at += 4;
    uint64_t child = next_text_id(text);
    add_link(scan, child, next_text_id(text));
}

static void read_text(struct fbx_scan *scan)
{
    struct scanner text = scanner_start(scan->file);
    for (; scanner_skip_space(&text), text.at < text.end; scanner_rest(&text)) {
        struct word name = scanner_word(&text);
        name.length -= name.length > 0;
        if (is_object(name))
            add_object(scan, name, next_text_id(&text));
        else if (word_is(name, "polygonvertexindex"))
            read_text_polygons(scan, &text);
        else if (word_is(name, "c"))
            read_text_link(scan, &text);
    }
}

static uint64_t count_negatives(const uint8_t *indices, size_t size)
{
    uint64_t count = 0;
    for (size_t i = 3; i < size; i += 4)
        count += indices[i] >> 7;
    return count;
}

/* Counts the negative indices in a zlib stream. Returns `most` when the stream is incomplete. */
static uint64_t count_packed_negatives(struct bytes packed, uint64_t most)
{
    struct inflate_state *state = NEW(struct inflate_state);
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)packed.data;
    state->avail_in = (uint32_t)packed.size;
    uint8_t chunk[1 << 16];
    uint64_t count = 0, seen = 0;
    for (bool more = true; more && seen < most;) {
        state->next_out = chunk;
        state->avail_out = sizeof chunk;
        more = isal_inflate(state) == ISAL_DECOMP_OK && !state->avail_out;
        count += count_negatives(chunk, sizeof chunk - state->avail_out);
        seen += (sizeof chunk - state->avail_out) / 4;
    }
    free(state);
    return seen < most ? most : count;
}

/* An array is its type, its length, whether it is compressed, its stored size, and the data. */
static void read_binary_polygons(struct fbx_scan *scan, size_t at)
{
    uint64_t corners = bytes_load(scan->file, at + 1, 4), size = bytes_load(scan->file, at + 9, 4),
             polygons = corners;
    bool in_doubt = corners > scan->max_triangles && corners / 3 <= scan->max_triangles;
    if (in_doubt && at + 13 + size <= scan->file.size) {
        struct bytes data = {scan->file.data + at + 13, size};
        polygons = bytes_load(scan->file, at + 5, 4) ? count_packed_negatives(data, corners)
                                                     : count_negatives(data.data, data.size);
    }
    add_polygons(scan, corners, polygons);
}

/* Each property is a letter for its type, then its value. */
static void read_properties(struct fbx_scan *scan, struct word name, size_t at)
{
    uint64_t type = bytes_load(scan->file, at, 1);
    if (type == 'd' || type == 'l' || type == 'f' || type == 'i')
        scan->array_bytes +=
            (double)bytes_load(scan->file, at + 1, 4) * (type == 'f' || type == 'i' ? 4 : 8);
    if (type == 'L' && is_object(name))
        add_object(scan, name, bytes_load(scan->file, at + 1, 8));
    else if (type == 'i' && word_is(name, "polygonvertexindex"))
        read_binary_polygons(scan, at);
    else if (type == 'S' && word_is(name, "c") &&
             bytes_load(scan->file, at + 5, 2) == ('O' << 8 | 'O'))
        add_link(scan, bytes_load(scan->file, at + 8, 8), bytes_load(scan->file, at + 17, 8));
}

/* A record is where it ends, the number and size of its properties, its name, the properties, and
 * the records within it. False when they nest too deep. */
static bool read_records(struct fbx_scan *scan, size_t at, size_t end, unsigned depth)
{
    for (size_t next; (next = bytes_load(scan->file, at, scan->width)) > at && next <= end;
         at = next) {
        size_t name_at = at + 3 * scan->width + 1, length = bytes_load(scan->file, name_at - 1, 1);
        size_t size = bytes_load(scan->file, at + 2 * scan->width, scan->width),
               first = name_at + length;
        if (first > next || size > next - first)
            break;
        if (size)
            read_properties(scan, (struct word){(const char *)scan->file.data + name_at, length},
                            first);
        if (depth == GRAPH_MAX_DEPTH || !read_records(scan, first + size, next, depth + 1))
            return false;
    }
    return true;
}

static bool check_arrays(const struct fbx_scan *scan, int64_t max_unpacked_mb, struct error *err)
{
    return scan->array_bytes <= (double)max_unpacked_mb * MIB ||
           fail(err, ERR_LIMIT,
                "the FBX file unpacks to more than %" PRId64
                " MiB; simplify it, or raise --max-unpacked-mb",
                max_unpacked_mb);
}

bool fbx_preflight(const struct source *source, bool is_binary, int64_t version,
                   const struct builder *builder, struct error *err)
{
    struct fbx_scan scan = {
        .max_triangles = (uint64_t)source->limits->max_triangles,
        .width = version >= WIDE_VERSION ? 8 : 4,
        .file = source->model.bytes,
    };
    graph_find(&scan.graph, 0);
    bool ok = true;
    if (is_binary)
        ok = read_records(&scan, FIRST_RECORD_AT, scan.file.size, 0) ||
             graph_refuse_depth("FBX", err);
    else
        read_text(&scan);
    ok = ok && graph_check(&scan.graph, "FBX", source, builder, err) &&
         check_arrays(&scan, source->limits->max_unpacked_mb, err);
    graph_finish(&scan.graph);
    return ok;
}
