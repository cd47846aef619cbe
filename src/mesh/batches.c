#include "mesh/batches.h"

#include <stdlib.h>

#include "base/memory.h"

/* The primitives of one kind. */
struct run {
    enum mesh_primitive primitive;
    uint32_t first_index, first_primitive, count;
};

struct sorter {
    const struct draft *draft;
    const bool *closed;
    struct buffer batches;
    uint32_t *ranks, *parts;
};

/* Neighbouring primitives that belong to the same batch. The key is twice their material, plus 1
 * unless they are on a closed shell. */
struct span {
    uint32_t key, first, count;
};

static const struct loose_corner *loose_at(const struct draft *draft, struct run run, size_t i)
{
    const struct buffer *list = run.primitive == MESH_LINES ? &draft->lines : &draft->points;
    return &BUFFER_ITEMS(list, struct loose_corner)[i * run.primitive];
}

static uint32_t key_of(const struct sorter *sorter, struct run run, size_t i)
{
    if (run.primitive == MESH_TRIANGLES)
        return 2 * column_get(&sorter->draft->face_materials, i) + !sorter->closed[i];
    return 2 * loose_at(sorter->draft, run, i)->material + 1;
}

static int compare_spans(const void *first, const void *second)
{
    const struct span *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->first < b->first ? -1 : 1;
}

/* Returns whether their keys are out of order. */
static bool list_spans(const struct sorter *sorter, struct run run, struct buffer *spans)
{
    struct span *last = NULL;
    bool unordered = false;
    for (uint32_t i = 0; i < run.count; i++) {
        uint32_t key = key_of(sorter, run, i);
        if (!last || last->key != key) {
            unordered |= last && key < last->key;
            last = BUFFER_PUSH(spans, struct span);
            *last = (struct span){key, i, 0};
        }
        last->count++;
    }
    return unordered;
}

/* Notes the rank and the part of the span's primitives, which now start at `place`. */
static void label_span(struct sorter *sorter, struct run run, const struct span *span,
                       uint32_t place)
{
    const struct draft *draft = sorter->draft;
    bool triangles = run.primitive == MESH_TRIANGLES;
    for (uint32_t i = 0; triangles && sorter->ranks && i < span->count; i++)
        sorter->ranks[place + i] = span->first + i + column_get(&draft->face_gaps, span->first + i);
    for (uint32_t i = 0; sorter->parts && i < span->count; i++)
        sorter->parts[run.first_primitive + place + i] =
            triangles ? column_get(&draft->face_parts, span->first + i)
                      : loose_at(draft, run, span->first + i)->part;
}

static void sort_run(struct sorter *sorter, struct run run, uint32_t *indices)
{
    struct buffer list = {0}, before = {0};
    size_t size = run.primitive * sizeof *indices;
    bool moves = list_spans(sorter, run, &list);
    struct span *spans = BUFFER_ITEMS(&list, struct span);
    size_t count = BUFFER_COUNT(&list, struct span);
    if (moves) {
        qsort(spans, count, sizeof *spans, compare_spans);
        buffer_append(&before, indices + run.first_index, run.count * size);
    }
    if (run.primitive == MESH_TRIANGLES && (moves || sorter->draft->face_gaps.values.size))
        sorter->ranks = memory_resize(NULL, run.count, sizeof *sorter->ranks);

    struct mesh_batch *batch = NULL;
    for (uint32_t i = 0, place = 0; i < count; place += spans[i++].count) {
        uint32_t key = spans[i].key, first_index = run.first_index + place * run.primitive;
        if (!batch || key != spans[i - 1].key) {
            batch = BUFFER_PUSH(&sorter->batches, struct mesh_batch);
            *batch = (struct mesh_batch){run.primitive, key / 2, key % 2 == 0, first_index, 0};
        }
        batch->index_count += spans[i].count * run.primitive;
        if (moves)
            memcpy(indices + first_index, before.data + spans[i].first * size,
                   spans[i].count * size);
        label_span(sorter, run, &spans[i], place);
    }
    buffer_finish(&before);
    buffer_finish(&list);
}

static bool has_parts(const struct buffer *loose)
{
    for (size_t i = 0; i < BUFFER_COUNT(loose, struct loose_corner); i++)
        if (BUFFER_ITEMS(loose, struct loose_corner)[i].part)
            return true;
    return false;
}

void batches_sort(struct mesh *mesh, const struct draft *draft, const bool *closed,
                  uint32_t *indices)
{
    struct sorter sorter = {.draft = draft, .closed = closed};
    if (draft->face_parts.values.size || has_parts(&draft->lines) || has_parts(&draft->points))
        sorter.parts = memory_resize(NULL, mesh_primitives(&draft->info), sizeof *sorter.parts);

    uint32_t triangles = draft->info.triangles, lines = draft->info.lines;
    sort_run(&sorter, (struct run){MESH_TRIANGLES, 0, 0, triangles}, indices);
    sort_run(&sorter, (struct run){MESH_LINES, 3 * triangles, triangles, lines}, indices);
    sort_run(
        &sorter,
        (struct run){MESH_POINTS, 3 * triangles + 2 * lines, triangles + lines, draft->info.points},
        indices);

    mesh->batch_count = BUFFER_COUNT(&sorter.batches, struct mesh_batch);
    mesh->batches = BUFFER_ITEMS(&sorter.batches, struct mesh_batch);
    mesh->ranks = sorter.ranks;
    mesh->parts = sorter.parts;
}
