#include "render/chunk.h"

#include "asset/flatten.h"
#include "mesh/levels.h"
#include "mesh/subset.h"

/* The ranks of a chunk's cells start at this multiple of its index. */
enum { RANKS_PER_CHUNK = 1 << 18 };

void chunk_finish(struct chunk *chunk)
{
    mesh_finish(&chunk->rest);
    mesh_finish(&chunk->drawn);
    geometry_finish(&chunk->surface);
    geometry_finish(&chunk->pieces);
}

static struct gpu_cache_entry *find_cached(const struct chunk *chunk, enum gpu_cache_kind kind,
                                           double size, bool *added)
{
    const struct instance *instance = chunk->instance;
    struct gpu_cache_key key = {instance->id,        kind,         instance->part,
                                instance->pose.clip, chunk->index, size};
    return gpu_cache_get(&chunk->state->context->cache, key, added);
}

static void flatten_rest(const struct chunk *chunk, struct mesh *mesh)
{
    const struct instance *instance = chunk->instance;
    struct pose pose;
    pose_init_rest(&pose, instance->asset, instance->pose.clip);
    flatten(&(struct flatten_desc){&pose, instance->part, chunk->index, .space = &instance->rest},
            mesh);
    pose_finish(&pose);
}

/* The chunk at rest, in full detail. */
static const struct mesh *rest_mesh(struct chunk *chunk)
{
    const struct instance *instance = chunk->instance;
    if (chunk->index > 0) {
        if (!chunk->has_rest)
            flatten_rest(chunk, &chunk->rest);
        chunk->has_rest = true;
        return &chunk->rest;
    }
    if (instance->part == NO_INDEX && !instance_is_posed(instance))
        return &instance->asset->meshes[instance->asset->info->rest_mesh];
    bool added;
    struct gpu_cache_entry *entry = find_cached(chunk, CACHED_REST, 0, &added);
    if (added)
        flatten_rest(chunk, &entry->mesh);
    return &entry->mesh;
}

/* The chunk as this frame has it. */
static const struct mesh *drawn_mesh(struct chunk *chunk)
{
    const struct instance *instance = chunk->instance;
    if (!chunk->has_drawn)
        flatten(&(struct flatten_desc){&instance->pose, instance->part, chunk->index,
                                       &instance->space,
                                       instance->simplifies ? &instance->tolerated : NULL},
                &chunk->drawn);
    chunk->has_drawn = true;
    return &chunk->drawn;
}

static const struct geometry *cached_surface(struct chunk *chunk, const struct mesh **mesh)
{
    const struct mesh *rest = rest_mesh(chunk);
    size_t level =
        chunk->instance->simplifies ? levels_choose(rest, &chunk->instance->tolerated) : 0;
    bool added;
    struct gpu_cache_entry *entry = find_cached(chunk, CACHED_SURFACE, (double)level, &added);
    *mesh = level ? &entry->mesh : rest;
    if (added && level)
        subset_of_level(rest, level, &entry->mesh);
    if (added)
        geometry_init_mesh(&entry->geometry, *mesh, NULL);
    return &entry->geometry;
}

const struct geometry *chunk_surface(struct chunk *chunk, const struct mesh **mesh)
{
    const struct frame_state *state = chunk->state;
    bool posed = instance_is_posed(chunk->instance);
    if (chunk->index == 0 && !posed)
        return cached_surface(chunk, mesh);
    bool cut_at_rest = posed && state->surface == SURFACE_CUT && state->effect->anchored;
    *mesh = drawn_mesh(chunk);
    geometry_init_mesh(&chunk->surface, *mesh, cut_at_rest ? rest_mesh(chunk) : NULL);
    return &chunk->surface;
}

static void make_pieces(struct chunk *chunk, struct pieces *pieces)
{
    pieces_init(pieces, rest_mesh(chunk), chunk->state->cell_size, chunk->index * RANKS_PER_CHUNK);
    if (chunk->state->effect->folds)
        pieces_measure_folds(pieces);
}

const struct geometry *chunk_pieces(struct chunk *chunk)
{
    const struct frame_state *state = chunk->state;
    struct pieces made = {0}, moved = {0}, *rest = &made;
    struct geometry *geometry = &chunk->pieces;
    bool posed = instance_is_posed(chunk->instance), fresh = true;

    /* The own triangles of repeated meshes would fill the cache with what chunks avoid holding. */
    if (chunk->index == 0 || state->cell_size > 0) {
        struct gpu_cache_entry *entry =
            find_cached(chunk, state->effect->folds ? CACHED_FOLDED_PIECES : CACHED_PIECES,
                        state->cell_size, &fresh);
        rest = posed ? &entry->pieces : rest;
        geometry = posed ? geometry : &entry->geometry;
    }
    if (fresh)
        make_pieces(chunk, rest);
    if (posed)
        pieces_init_posed(&moved, rest, rest_mesh(chunk), drawn_mesh(chunk));
    if (posed || fresh)
        geometry_init_pieces(geometry, posed ? &moved : rest);
    pieces_finish(&moved);
    pieces_finish(&made);
    return geometry;
}
