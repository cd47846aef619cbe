#include "import/assimp/collada_preflight.h"

#include <expat.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/assimp/graph.h"
#include "import/scanner.h"

enum { CHUNK_SIZE = 1 << 20 };

struct collada_scan {
    XML_Parser parser;
    struct graph graph; /* Scenes, nodes, geometries and controllers, by the hash of their id. */
    uint32_t open[GRAPH_MAX_DEPTH + 1]; /* The part that each open tag is in. */
    size_t depth;
    double longest_array; /* The largest count that any array declares. */
};

/* Returns the index of the part with this id, or of a new part when `id` is NULL. */
static uint32_t find_part(struct collada_scan *scan, const char *id)
{
    uint64_t hash = id ? 0xcbf29ce484222325u : scan->graph.keys.count;
    for (; id && *id; id++)
        hash = (hash ^ (uint8_t)*id) * 0x100000001b3u;
    return graph_find(&scan->graph, hash);
}

/* Careless exporters repeat ids, which must not look like a cycle. */
static uint32_t define_part(struct collada_scan *scan, const char *id)
{
    uint32_t index = find_part(scan, id);
    if (graph_part(&scan->graph, index)->nodes > 0)
        index = find_part(scan, NULL);
    graph_part(&scan->graph, index)->nodes = 1;
    return index;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return NULL;
}

static double declared_count(const char **attributes)
{
    const char *count = attribute(attributes, "count");
    return count ? (double)strtoull(count, NULL, 10) : 0;
}

static bool is_among(const char *tag, const char *const *tags)
{
    while (*tags && strcmp(*tags, tag) != 0)
        tags++;
    return *tags;
}

static void start_tag(void *data, const char *tag, const char **attributes)
{
    static const char *const parts[] = {"node", "visual_scene", "geometry", "controller", NULL};
    static const char *const uses[] = {"instance_node",
                                       "instance_geometry",
                                       "instance_controller",
                                       "instance_visual_scene",
                                       "skin",
                                       NULL};
    static const char *const primitives[] = {"triangles", "polylist", "polygons",   "tristrips",
                                             "trifans",   "lines",    "linestrips", NULL};
    struct collada_scan *scan = data;
    if (scan->depth == GRAPH_MAX_DEPTH) {
        XML_StopParser(scan->parser, XML_FALSE);
        return;
    }
    uint32_t outer = scan->open[scan->depth], inner = outer;
    if (is_among(tag, parts)) {
        inner = define_part(scan, attribute(attributes, "id"));
        if (outer)
            graph_use(&scan->graph, outer, inner);
    } else if (is_among(tag, uses)) {
        const char *url = attribute(attributes, strcmp(tag, "skin") == 0 ? "source" : "url");
        if (url && *url == '#')
            graph_use(&scan->graph, outer, find_part(scan, url + 1));
    } else if (is_among(tag, primitives)) {
        graph_part(&scan->graph, outer)->primitives += declared_count(attributes);
    } else if (strstr(tag, "_array") || strcmp(tag, "vertex_weights") == 0) {
        scan->longest_array = fmax(scan->longest_array, declared_count(attributes));
    }
    scan->open[++scan->depth] = inner;
}

static void end_tag(void *data, const char *tag)
{
    (void)tag;
    ((struct collada_scan *)data)->depth--;
}

static enum XML_Error read_tags(struct collada_scan *scan, struct scanner text)
{
    XML_SetUserData(scan->parser, scan);
    XML_SetElementHandler(scan->parser, start_tag, end_tag);
    scanner_skip_space(&text);
    for (bool last = false; !last; text.at += last ? 0 : CHUNK_SIZE) {
        last = text.end - text.at <= CHUNK_SIZE;
        int size = last ? (int)(text.end - text.at) : CHUNK_SIZE;
        if (XML_Parse(scan->parser, text.at, size, last) != XML_STATUS_OK)
            return XML_GetErrorCode(scan->parser);
    }
    return XML_ERROR_NONE;
}

static bool check_limits(struct collada_scan *scan, const struct source *source,
                         const struct builder *builder, struct error *err)
{
    enum XML_Error fault = read_tags(scan, scanner_start(source->model.bytes));
    if (fault == XML_ERROR_ABORTED)
        return graph_refuse_depth("Collada", err);
    if (fault == XML_ERROR_NO_ELEMENTS || fault == XML_ERROR_UNCLOSED_TOKEN)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the Collada file is cut short; download or export it again");
    if (!graph_check(&scan->graph, "Collada", source, builder, err))
        return false;
    return scan->longest_array <= (double)source->model.bytes.size ||
           fail(err, ERR_MODEL_UNREADABLE,
                "the Collada file declares an array of %.0f values, more than it can hold",
                scan->longest_array);
}

bool collada_preflight(const struct source *source, const struct builder *builder,
                       struct error *err)
{
    /* Any bytes are valid Latin-1, so names in a wrongly declared encoding do not stop the scan. */
    struct collada_scan scan = {.parser = XML_ParserCreate("ISO-8859-1")};
    if (!scan.parser)
        exit(EXIT_OUT_OF_MEMORY);
    find_part(&scan, NULL);
    bool ok = check_limits(&scan, source, builder, err);
    XML_ParserFree(scan.parser);
    graph_finish(&scan.graph);
    return ok;
}
