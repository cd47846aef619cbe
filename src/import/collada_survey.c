#include "import/collada_survey.h"

#include <expat.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/scanner.h"
#include "mesh/set.h"

enum { MAX_DEPTH = 512, NODE_BYTES = 2048, CHUNK_SIZE = 1 << 20 };

/* A scene, node, geometry or controller. Its sums are its own, then with all that it uses. */
struct part {
    double primitives, nodes;
    uint32_t last_use; /* One more than an index. */
    enum { UNSEEN, OPEN, SUMMED } state;
    unsigned height;
};

struct use {
    uint32_t part, previous;
};

struct survey {
    XML_Parser parser;
    struct set names; /* The hash of each part's id. */
    struct buffer parts, uses;
    uint32_t open[MAX_DEPTH + 1]; /* The part that each open tag is in. Part 0 is the document. */
    size_t depth;
    double most_numbers; /* That one array declares. */
};

static struct part *part_at(const struct survey *survey, uint32_t index)
{
    return &BUFFER_ITEMS(&survey->parts, struct part)[index];
}

/* Without an id, the part is a new one. */
static uint32_t find_part(struct survey *survey, const char *id)
{
    uint64_t hash = id ? 0xcbf29ce484222325u : survey->names.count;
    for (; id && *id; id++)
        hash = (hash ^ (uint8_t)*id) * 0x100000001b3u;
    uint32_t index = set_add(&survey->names, &hash, sizeof hash);
    if (index == BUFFER_COUNT(&survey->parts, struct part))
        *BUFFER_PUSH(&survey->parts, struct part) = (struct part){0};
    return index;
}

/* Careless exporters repeat ids, which must not look like a cycle. */
static uint32_t define_part(struct survey *survey, const char *id)
{
    uint32_t index = find_part(survey, id);
    if (part_at(survey, index)->nodes > 0)
        index = find_part(survey, NULL);
    part_at(survey, index)->nodes = 1;
    return index;
}

static void add_use(struct survey *survey, uint32_t user, uint32_t used)
{
    *BUFFER_PUSH(&survey->uses, struct use) = (struct use){used, part_at(survey, user)->last_use};
    part_at(survey, user)->last_use = (uint32_t)BUFFER_COUNT(&survey->uses, struct use);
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
    struct survey *survey = data;
    if (survey->depth == MAX_DEPTH) {
        XML_StopParser(survey->parser, XML_FALSE);
        return;
    }
    uint32_t outer = survey->open[survey->depth], inner = outer;
    if (is_among(tag, parts)) {
        inner = define_part(survey, attribute(attributes, "id"));
        if (outer)
            add_use(survey, outer, inner);
    } else if (is_among(tag, uses)) {
        const char *url = attribute(attributes, strcmp(tag, "skin") == 0 ? "source" : "url");
        if (url && *url == '#')
            add_use(survey, outer, find_part(survey, url + 1));
    } else if (is_among(tag, primitives)) {
        part_at(survey, outer)->primitives += declared_count(attributes);
    } else if (strstr(tag, "_array") || strcmp(tag, "vertex_weights") == 0) {
        survey->most_numbers = fmax(survey->most_numbers, declared_count(attributes));
    }
    survey->open[++survey->depth] = inner;
}

static void end_tag(void *data, const char *tag)
{
    (void)tag;
    ((struct survey *)data)->depth--;
}

static bool refuse_depth(struct error *err)
{
    return fail(err, ERR_LIMIT,
                "the Collada file is nested more than %d levels deep; flatten its nodes",
                MAX_DEPTH);
}

static bool sum(struct survey *survey, struct part *part, unsigned depth, struct error *err)
{
    if (part->state == OPEN)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the nodes of the Collada file form a cycle: one is an instance of itself");
    if (depth + part->height > MAX_DEPTH)
        return refuse_depth(err);
    if (part->state == SUMMED)
        return true;
    part->state = OPEN;
    for (uint32_t at = part->last_use; at;) {
        struct use use = BUFFER_ITEMS(&survey->uses, struct use)[at - 1];
        struct part *used = part_at(survey, use.part);
        if (!sum(survey, used, depth + 1, err))
            return false;
        part->primitives += used->primitives;
        part->nodes += used->nodes;
        part->height = MAX(part->height, used->height + 1);
        at = use.previous;
    }
    part->state = SUMMED;
    return true;
}

static enum XML_Error read_tags(struct survey *survey, struct scanner text)
{
    XML_SetUserData(survey->parser, survey);
    XML_SetElementHandler(survey->parser, start_tag, end_tag);
    scanner_skip_space(&text);
    for (bool last = false; !last; text.at += last ? 0 : CHUNK_SIZE) {
        last = text.end - text.at <= CHUNK_SIZE;
        int size = last ? (int)(text.end - text.at) : CHUNK_SIZE;
        if (XML_Parse(survey->parser, text.at, size, last) != XML_STATUS_OK)
            return XML_GetErrorCode(survey->parser);
    }
    return XML_ERROR_NONE;
}

static bool judge(struct survey *survey, const struct source *source, const struct builder *builder,
                  struct error *err)
{
    enum XML_Error fault = read_tags(survey, scanner_start(source->model.bytes));
    if (fault == XML_ERROR_ABORTED)
        return refuse_depth(err);
    if (fault == XML_ERROR_NO_ELEMENTS || fault == XML_ERROR_UNCLOSED_TOKEN)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the Collada file is cut short; download or export it again");
    struct part *all = part_at(survey, 0);
    if (!sum(survey, all, 0, err) ||
        !builder_expect(builder, (uint64_t)fmin(all->primitives, 1e18), err))
        return false;
    if (all->nodes * NODE_BYTES > (double)source->limits->memory_mb * MIB)
        return fail(err, ERR_LIMIT,
                    "the Collada file has %.3g nodes, instances counted; join its meshes, or raise "
                    "--import-memory-mb",
                    all->nodes);
    return survey->most_numbers <= (double)source->model.bytes.size ||
           fail(err, ERR_MODEL_UNREADABLE,
                "the Collada file declares an array of %.0f values, more than it can hold",
                survey->most_numbers);
}

bool collada_survey(const struct source *source, const struct builder *builder, struct error *err)
{
    /* Any bytes are good Latin-1, so names in a wrongly declared encoding do not end the survey. */
    struct survey survey = {.parser = XML_ParserCreate("ISO-8859-1")};
    if (!survey.parser)
        exit(EXIT_OUT_OF_MEMORY);
    find_part(&survey, NULL);
    bool ok = judge(&survey, source, builder, err);
    XML_ParserFree(survey.parser);
    set_finish(&survey.names);
    buffer_finish(&survey.parts);
    buffer_finish(&survey.uses);
    return ok;
}
