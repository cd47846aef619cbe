#include "mesh/copies.h"

#include "base/macros.h"
#include "base/memory.h"

struct finder {
    const struct draft *draft;
    struct copies *copies;
    struct buffer *repeats;
    struct set outlines;
    struct column seen;   /* By outline: how many faces have had it. */
    struct buffer firsts; /* By outline: the first struct face that had it. */
    struct set vertices;  /* A position, and which copy it serves. */
};

static struct face face_at(const struct draft *draft, uint32_t corner)
{
    uint32_t polygon = column_get(&draft->face_polygons, corner / 3), end = corner / 3 + 1;
    while (polygon && column_get(&draft->face_polygons, end) == polygon)
        end++;
    return (struct face){corner, 3 * end};
}

static bool has_unpaired_edge(const uint32_t *twins, struct face face)
{
    for (uint32_t edge = face.first; edge < face.end; edge++)
        if (twins[edge] == NO_INDEX)
            return true;
    return false;
}

/* A reversed face has the negated signature. */
static uint64_t outline_signature(const struct draft *draft, struct face face)
{
    const uint32_t *corners = draft_corners(draft);
    uint64_t sum = 0;
    for (uint32_t edge = face.first; edge < face.end; edge++)
        sum += edge_signature(corners[edge], corners[corner_next(edge)]);
    return sum;
}

/* How many earlier faces have this one's outline. If any has, this one is listed as a repeat. */
static uint32_t count_earlier(struct finder *finder, struct face face)
{
    uint64_t outline = outline_signature(finder->draft, face);
    outline = MIN(outline, -outline);
    uint32_t index = set_add(&finder->outlines, &outline, sizeof outline);
    uint32_t earlier = column_get(&finder->seen, index);
    column_set(&finder->seen, index, earlier + 1);
    if (earlier == 0)
        *BUFFER_PUSH(&finder->firsts, struct face) = face;
    else
        *BUFFER_PUSH(finder->repeats, struct repeat) =
            (struct repeat){face, BUFFER_ITEMS(&finder->firsts, struct face)[index]};
    return earlier;
}

static void renumber(struct finder *finder, struct face face, uint32_t copy)
{
    const struct draft *draft = finder->draft;
    struct copies *copies = finder->copies;
    if (!copies->corners)
        copies->corners = memcpy(memory_resize(NULL, draft->corners.size, 1), draft->corners.data,
                                 draft->corners.size);
    for (uint32_t corner = face.first; corner < face.end; corner++) {
        uint32_t key[2] = {copies->corners[corner], copy};
        copies->corners[corner] =
            (uint32_t)draft->positions.count + set_add(&finder->vertices, key, sizeof key);
    }
}

void copies_init(struct copies *copies, const struct draft *draft, const uint32_t *twins,
                 struct buffer *repeats)
{
    *copies = (struct copies){0};
    struct finder finder = {.draft = draft, .copies = copies, .repeats = repeats};
    for (struct face face = {0}; face.end < 3 * draft->info.triangles;) {
        face = face_at(draft, face.end);
        uint32_t copy = has_unpaired_edge(twins, face) ? count_earlier(&finder, face) : 0;
        if (copy)
            renumber(&finder, face, copy);
    }
    copies->vertex_count = draft->positions.count + finder.vertices.count;
    set_finish(&finder.outlines);
    set_finish(&finder.vertices);
    buffer_finish(&finder.seen.values);
    buffer_finish(&finder.firsts);
}

void copies_finish(struct copies *copies)
{
    free(copies->corners);
    *copies = (struct copies){0};
}

bool *copies_find_two_sided(const struct draft *draft)
{
    size_t count = draft->info.triangles, same = 0;
    const struct column *materials = &draft->face_materials;
    while (same < count && column_get(materials, same) == column_get(materials, 0))
        same++;
    if (same == count)
        return NULL;

    /* For each outline, `firsts` holds one more than the first triangle of the first face that is
     * wound each way. */
    struct set outlines = {0};
    uint32_t(*firsts)[2] = memory_alloc(count, sizeof *firsts);
    uint32_t *opposites = memory_alloc(count, sizeof *opposites);
    for (struct face face = {0}; face.end < 3 * count;) {
        face = face_at(draft, face.end);
        uint64_t sum = outline_signature(draft, face);
        uint32_t way = sum >> 63,
                 outline = set_add(&outlines, &(uint64_t){way ? -sum : sum}, sizeof sum);
        if (!firsts[outline][way])
            firsts[outline][way] = face.first / 3 + 1;
        for (size_t i = face.first / 3; i < face.end / 3; i++)
            opposites[i] = 2 * outline + !way;
    }
    bool *two_sided = memory_alloc(count, sizeof *two_sided);
    for (size_t i = 0; i < count; i++) {
        uint32_t other = firsts[opposites[i] / 2][opposites[i] % 2];
        two_sided[i] = other && column_get(materials, other - 1) != column_get(materials, i);
    }
    free(opposites);
    free(firsts);
    set_finish(&outlines);
    return two_sided;
}
