#include "import/assimp/collada_rewrite.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/polygon.h"

struct rewriter {
    const struct collada *collada;
    struct builder *builder;
    const char *copied; /* The file before this is in `out`, or has been replaced. */
    struct buffer *out;

    const struct element *source; /* The one that `positions` were read from. */
    struct buffer positions;      /* struct vec */
    int64_t steps_left;           /* For polygon_join_holes. */
};

/* Leaves out a part of the file. What is appended next takes its place. */
static void cut(struct rewriter *rewriter, const char *from, const char *to)
{
    buffer_append(rewriter->out, rewriter->copied, (size_t)(from - rewriter->copied));
    rewriter->copied = to;
}

/* XML allows spaces around any value. Some exporters also leave out a colour's alpha. */
static void trim_value(struct rewriter *rewriter, const struct element *element)
{
    const char *start = element->text.text, *end = start + element->text.length;
    const char *first = start, *last = end;
    while (first < last && isspace((unsigned char)*first))
        first++;
    while (first < last && isspace((unsigned char)last[-1]))
        last--;
    if (first > start)
        cut(rewriter, start, first);
    bool lacks_alpha =
        word_is(element->name, "color") && collada_numbers(element, (double[4]){0}, 4) == 3;
    if (last < end || lacks_alpha)
        cut(rewriter, last, end);
    if (lacks_alpha)
        buffer_printf(rewriter->out, " 1");
}

static size_t size_attribute(const struct element *element, const char *name)
{
    return MIN(strtoul(collada_attribute(element, name), NULL, 10), UINT32_MAX);
}

static void read_positions(struct rewriter *rewriter, const struct element *source)
{
    if (source == rewriter->source)
        return;
    rewriter->source = source;
    rewriter->positions.size = 0;
    const struct element *accessor =
        element_child(element_child(source, "technique_common"), "accessor");
    size_t offset = size_attribute(accessor, "offset");
    size_t stride = MAX(size_attribute(accessor, "stride"), 3);
    struct scanner words = collada_words(collada_array(source));
    double number, v[3] = {0};
    for (size_t i = 0; scanner_skip_space(&words), scanner_number(&words, &number); i++) {
        size_t axis = i < offset ? 3 : (i - offset) % stride;
        if (axis < 3)
            v[axis] = number;
        if (axis == 2)
            *BUFFER_PUSH(&rewriter->positions, struct vec) = (struct vec){v[0], v[1], v[2]};
    }
}

/* The content of a tag `ph`: the outline and then the holes, each a run of corners. */
struct outline {
    size_t stride, position_offset; /* Within the indices of a corner. */
    struct buffer indices;          /* int64_t */
    struct buffer points;           /* struct vec, for each corner */
    struct buffer ends;             /* uint32_t: where each ring ends. */
};

/* Reads the indices up to the next tag. A ring that has no area to speak of is left out. */
static void read_ring(const struct rewriter *rewriter, struct outline *outline, struct scanner text)
{
    size_t first = BUFFER_COUNT(&outline->points, struct vec);
    for (int64_t index; scanner_skip_space(&text), scanner_integer(&text, &index);)
        *BUFFER_PUSH(&outline->indices, int64_t) = index;
    size_t end = BUFFER_COUNT(&outline->indices, int64_t) / outline->stride;
    end = end < first + 3 ? first : end;
    outline->indices.size = end * outline->stride * sizeof(int64_t);
    for (size_t i = first; i < end; i++) {
        size_t index = (size_t)BUFFER_ITEMS(
            &outline->indices, int64_t)[i * outline->stride + outline->position_offset];
        bool exists = index < BUFFER_COUNT(&rewriter->positions, struct vec);
        *BUFFER_PUSH(&outline->points, struct vec) =
            exists ? BUFFER_ITEMS(&rewriter->positions, struct vec)[index] : (struct vec){0};
    }
    if (end > first)
        *BUFFER_PUSH(&outline->ends, uint32_t) = (uint32_t)end;
}

/* Writes one tag `p`, which reaches each hole along a cut. */
static void write_outline(struct rewriter *rewriter, const struct outline *outline)
{
    size_t rings = BUFFER_COUNT(&outline->ends, uint32_t), count = 0;
    size_t most = BUFFER_COUNT(&outline->points, struct vec) + 2 * rings;
    uint32_t *order = memory_alloc(most, sizeof *order);
    if (rings > 0)
        count = polygon_join_holes(BUFFER_ITEMS(&outline->points, struct vec),
                                   BUFFER_ITEMS(&outline->ends, uint32_t), rings, order,
                                   &rewriter->steps_left);
    if (count + 2 < most)
        builder_warn(rewriter->builder, "a face's hole could not be cut; export it as triangles");
    buffer_printf(rewriter->out, "<p>");
    for (size_t i = 0; i < count * outline->stride; i++)
        buffer_printf(
            rewriter->out, "%s%lld", i ? " " : "",
            (long long)BUFFER_ITEMS(
                &outline->indices,
                int64_t)[order[i / outline->stride] * outline->stride + i % outline->stride]);
    buffer_printf(rewriter->out, "</p>");
    free(order);
}

/* Moves past the next tag, and returns its name, with the slash of an end tag. Skips comments. */
static struct word next_tag(struct scanner *text)
{
    for (const char *open; (open = memchr(text->at, '<', (size_t)(text->end - text->at)));) {
        size_t left = (size_t)(text->end - open), length = 1;
        const char *mark = left > 4 && memcmp(open, "<!--", 4) == 0 ? "-->" : ">";
        const char *close = memmem(open, left, mark, strlen(mark));
        if (!close)
            break;
        text->at = close + strlen(mark);
        while (open + length < close && !isspace((unsigned char)open[length]))
            length++;
        if (!mark[1])
            return (struct word){open + 1, length - 1};
    }
    text->at = text->end;
    return (struct word){text->end, 0};
}

static void read_inputs(struct rewriter *rewriter, const struct element *polygons,
                        struct outline *outline)
{
    const struct element *vertices = NULL;
    FOR_EACH_CHILD (input, polygons, "input") {
        outline->stride = MAX(outline->stride, size_attribute(input, "offset") + 1);
        if (strcmp(collada_attribute(input, "semantic"), "VERTEX") != 0)
            continue;
        outline->position_offset = size_attribute(input, "offset");
        vertices = collada_follow(rewriter->collada, input, "source", "vertices");
    }
    read_positions(rewriter, collada_input(rewriter->collada, vertices, "POSITION"));
}

static void join_holes(struct rewriter *rewriter, const struct element *polygons)
{
    struct outline outline = {.stride = 1};
    read_inputs(rewriter, polygons, &outline);
    const char *start = NULL;
    for (struct scanner text = collada_words(polygons); text.at < text.end;) {
        struct word tag = next_tag(&text);
        if (word_is(tag, "ph")) {
            start = tag.text - 1;
            outline.indices.size = outline.points.size = outline.ends.size = 0;
        } else if (start && (word_is(tag, "p") || word_is(tag, "h"))) {
            read_ring(rewriter, &outline, text);
        } else if (start && word_is(tag, "/ph")) {
            cut(rewriter, start, text.at);
            write_outline(rewriter, &outline);
            start = NULL;
        }
    }
    buffer_finish(&outline.indices);
    buffer_finish(&outline.points);
    buffer_finish(&outline.ends);
}

/* Assimp has no setting to skip animations, and a damaged one would lose the model. It trims arrays
 * itself, so a file that only pads those is not copied. */
struct bytes collada_rewrite(const struct collada *collada, struct bytes file,
                             struct builder *builder, struct buffer *copy)
{
    const char *start = (const char *)file.data;
    struct rewriter rewriter = {collada, builder, start, copy,
                                .steps_left = 100000000 + 16 * (int64_t)file.size};
    for (size_t i = 1; i <= collada->root->descendants; i++) {
        const struct element *element = collada->root + i;
        struct word text = element->text;
        if (text.length == 0 || text.text < rewriter.copied)
            continue;
        if (collada_holds_animations(element))
            cut(&rewriter, text.text, text.text + text.length);
        else if (word_is(element->name, "polygons") && memmem(text.text, text.length, "<ph", 3))
            join_holes(&rewriter, element);
        else if (element->descendants == 0 && !strstr(element->name.text, "_array"))
            trim_value(&rewriter, element);
    }
    buffer_finish(&rewriter.positions);
    if (rewriter.copied == start)
        return file;
    cut(&rewriter, start + file.size, start + file.size);
    return (struct bytes){copy->data, copy->size};
}
