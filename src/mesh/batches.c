#include "mesh/batches.h"

#include "base/memory.h"

struct sorter {
    struct batches *batches;
    const struct builder *draft;
    const bool *closed;
    uint32_t *material_places; /* One more than its index among those in use; 0 before that. */
    size_t key_count;
};

/* The primitives of one kind. */
struct run {
    enum mesh_primitive primitive;
    uint32_t first_index, count;
};

/* A primitive's sort key is twice its material, plus 1 unless it is on a closed shell. */
static uint32_t key_of(const struct sorter *sorter, struct run run, size_t i)
{
    const struct builder *draft = sorter->draft;
    if (run.primitive == MESH_TRIANGLES)
        return 2 * column_get(&draft->face_materials, i) + !sorter->closed[i];
    const struct buffer *list = run.primitive == MESH_LINES ? &draft->lines : &draft->points;
    return 2 * BUFFER_ITEMS(list, struct loose_corner)[i * run.primitive].material + 1;
}

static uint32_t use_material(struct sorter *sorter, uint32_t id)
{
    struct buffer *used = &sorter->batches->materials;
    if (!sorter->material_places[id]) {
        *BUFFER_PUSH(used, struct mesh_material) = *draft_material(sorter->draft, id);
        sorter->material_places[id] = (uint32_t)BUFFER_COUNT(used, struct mesh_material);
    }
    return sorter->material_places[id] - 1;
}

/* Turns the count of each key into the place of its first primitive. */
static void add_batches(struct sorter *sorter, struct run run, uint32_t *places)
{
    for (uint32_t key = 0, place = 0; key < sorter->key_count; key++) {
        uint32_t count = places[key];
        if (count)
            *BUFFER_PUSH(&sorter->batches->list, struct mesh_batch) = (struct mesh_batch){
                .primitive = run.primitive,
                .material = use_material(sorter, key / 2),
                .closed = key % 2 == 0,
                .first_index = run.first_index + place * run.primitive,
                .index_count = count * run.primitive,
            };
        places[key] = place;
        place += count;
    }
}

static void move_into_place(struct sorter *sorter, struct run run, uint32_t *places,
                            uint32_t *indices)
{
    size_t size = run.primitive * sizeof *indices;
    uint32_t *before = memcpy(memory_resize(NULL, run.count, size), indices, run.count * size);
    uint32_t *ranks = NULL;
    if (run.primitive == MESH_TRIANGLES)
        ranks = sorter->batches->ranks = memory_resize(NULL, run.count, sizeof *ranks);
    for (uint32_t i = 0; i < run.count; i++) {
        uint32_t place = places[key_of(sorter, run, i)]++;
        for (uint32_t k = 0; k < run.primitive; k++)
            indices[place * run.primitive + k] = before[i * run.primitive + k];
        if (ranks)
            ranks[place] = i + column_get(&sorter->draft->face_gaps, i);
    }
    free(before);
}

static void sort_run(struct sorter *sorter, struct run run, uint32_t *indices)
{
    uint32_t *places = memory_alloc(sorter->key_count, sizeof *places);
    bool moved = run.primitive == MESH_TRIANGLES && sorter->draft->face_gaps.values.size;
    for (uint32_t i = 0, previous = 0; i < run.count; i++) {
        uint32_t key = key_of(sorter, run, i);
        places[key]++;
        moved |= key < previous;
        previous = key;
    }
    add_batches(sorter, run, places);
    if (moved)
        move_into_place(sorter, run, places, indices + run.first_index);
    free(places);
}

void batches_init(struct batches *batches, const struct builder *draft, const bool *closed,
                  uint32_t *indices)
{
    const struct mesh_info *info = &draft->info;
    size_t material_count = BUFFER_COUNT(&draft->materials, struct mesh_material);
    *batches = (struct batches){0};
    struct sorter sorter = {batches, draft, closed, memory_alloc(material_count, sizeof(uint32_t)),
                            2 * material_count};
    uint32_t first_line = 3 * info->triangles, first_point = first_line + 2 * info->lines;
    sort_run(&sorter, (struct run){MESH_TRIANGLES, 0, info->triangles}, indices);
    sort_run(&sorter, (struct run){MESH_LINES, first_line, info->lines}, indices);
    sort_run(&sorter, (struct run){MESH_POINTS, first_point, info->points}, indices);
    free(sorter.material_places);
}

void batches_finish(struct batches *batches)
{
    buffer_finish(&batches->list);
    buffer_finish(&batches->materials);
    free(batches->ranks);
    *batches = (struct batches){0};
}
