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
    mesh_side_finish(&chunk->affected);
    mesh_side_finish(&chunk->untouched);
    pieces_finish(&chunk->made);
    pieces_finish(&chunk->moved);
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

const struct mesh *chunk_surface(struct chunk *chunk)
{
    if (chunk->index > 0 || instance_is_posed(chunk->instance)) {
        chunk->cached_surface = chunk->index == 0 ? chunk->instance->posed : NULL;
        return drawn_mesh(chunk);
    }
    const struct mesh *rest = rest_mesh(chunk);
    size_t level =
        chunk->instance->simplifies ? levels_choose(rest, &chunk->instance->tolerated) : 0;
    bool added;
    chunk->cached_surface = find_cached(chunk, CACHED_SURFACE, (double)level, &added);
    if (added && level)
        subset_of_level(rest, level, &chunk->cached_surface->mesh);
    return level ? &chunk->cached_surface->mesh : rest;
}

const float (*chunk_rest_positions(struct chunk *chunk, const struct mesh *surface))[3]
{
    if (surface == &chunk->affected.mesh)
        return chunk->affected.rest_positions;
    if (surface == &chunk->untouched.mesh)
        return chunk->untouched.rest_positions;
    return instance_is_posed(chunk->instance) ? rest_mesh(chunk)->positions : surface->positions;
}

void chunk_split(struct chunk *chunk, const struct mesh *surface, double depth)
{
    const struct frame_region *region = &chunk->state->region;
    bool invert = region->invert;
    struct sphere sphere = {basis_leave(&chunk->instance->upright, region->centre),
                            fmax(region->radius + (invert ? depth : -depth), 0)};
    sphere_split(surface, chunk_rest_positions(chunk, surface), sphere,
                 invert ? &chunk->untouched : &chunk->affected,
                 invert ? &chunk->affected : &chunk->untouched);
}

const struct geometry *chunk_surface_geometry(struct chunk *chunk, const struct mesh *surface)
{
    bool posed = instance_is_posed(chunk->instance);
    bool is_cached = chunk->cached_surface && surface != &chunk->affected.mesh;
    struct geometry *geometry = is_cached ? &chunk->cached_surface->geometry : &chunk->surface;
    if (!geometry->answers)
        geometry_init_mesh(geometry, surface);
    else if (posed)
        geometry_update_mesh(geometry, surface);
    if (posed && chunk->state->effect->anchored)
        geometry_add_rest(geometry, chunk_rest_positions(chunk, surface));
    return geometry;
}

static void make_pieces(struct chunk *chunk, struct pieces *pieces)
{
    pieces_init(pieces, rest_mesh(chunk), chunk->state->cell_size, chunk->index * RANKS_PER_CHUNK,
                chunk->state->context->threads);
    if (chunk->state->effect->folds)
        pieces_measure_folds(pieces);
}

const struct geometry *chunk_pieces(struct chunk *chunk, const struct pieces **pieces)
{
    const struct frame_state *state = chunk->state;
    struct pieces *rest = &chunk->made;
    struct geometry *geometry = &chunk->pieces;
    bool posed = instance_is_posed(chunk->instance), fresh = true;

    /* The own triangles of repeated meshes would fill the cache with what chunks avoid holding. */
    if (chunk->index == 0 || state->cell_size > 0) {
        struct gpu_cache_entry *entry =
            find_cached(chunk, state->effect->folds ? CACHED_FOLDED_PIECES : CACHED_PIECES,
                        state->cell_size, &fresh);
        rest = &entry->pieces;
        geometry = posed ? geometry : &entry->geometry;
    }
    if (fresh)
        make_pieces(chunk, rest);
    if (posed)
        pieces_init_posed(&chunk->moved, rest, rest_mesh(chunk), drawn_mesh(chunk));
    *pieces = posed ? &chunk->moved : rest;
    if (posed || fresh)
        geometry_init_pieces(geometry, *pieces);
    return geometry;
}
