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
    return instance_cached(&chunk->state->context->cache, chunk->instance, kind, chunk->index, size,
                           added);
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

/* A later chunk, or a posed first one, as this frame has it. */
static const struct mesh *drawn_mesh(struct chunk *chunk)
{
    const struct instance *instance = chunk->instance;
    if (chunk->index == 0)
        return &instance->posed->mesh;
    if (!chunk->has_drawn)
        flatten(
            &(struct flatten_desc){&instance->pose, instance->part, chunk->index, &instance->space,
                                   .tolerated = instance->simplifies ? &instance->tolerated : NULL},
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
        geometry_init_mesh(&entry->geometry, *mesh);
    return &entry->geometry;
}

const struct geometry *chunk_surface(struct chunk *chunk, const struct mesh **mesh)
{
    const struct frame_state *state = chunk->state;
    bool posed = instance_is_posed(chunk->instance);
    if (chunk->index == 0 && !posed)
        return cached_surface(chunk, mesh);
    *mesh = drawn_mesh(chunk);
    struct gpu_cache_entry *entry = chunk->index == 0 ? chunk->instance->posed : NULL;
    struct geometry *geometry = entry ? &entry->geometry : &chunk->surface;
    if (entry && geometry->indices)
        geometry_update_mesh(geometry, *mesh, entry->stale_indices);
    else
        geometry_init_mesh(geometry, *mesh);
    if (entry)
        entry->stale_indices = false;
    if (posed && state->surface == SURFACE_CUT && state->effect->anchored)
        geometry_add_rest(geometry, rest_mesh(chunk));
    return geometry;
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
