#include "render/gpu_cache.h"

#include "base/memory.h"
#include "mesh/levels.h"

/* Entries are searched linearly, and each has an overhead that the budget does not count. */
enum { MAX_ENTRIES = 1024 };

enum kind { KIND_MESH, KIND_PIECES, KIND_FOLDED_PIECES, KIND_TEXTURES };

struct key {
    uint64_t id;
    enum kind kind;
    double variant;
};

struct gpu_cache_entry {
    struct key key;
    struct geometry geometry;
    struct mesh level; /* The same vertices again, for cutting and sorting. */
    struct textures textures;
    struct gpu_cache_entry *older;
};

/* Makes the entry with this key the newest. Returns true if it had to add an empty one. */
static bool promote(struct gpu_cache *cache, struct key key)
{
    struct gpu_cache_entry **link = &cache->newest;
    while (*link && ((*link)->key.id != key.id || (*link)->key.kind != key.kind ||
                     (*link)->key.variant != key.variant))
        link = &(*link)->older;
    bool added = !*link;
    struct gpu_cache_entry *entry = added ? NEW(struct gpu_cache_entry) : *link;
    *link = entry->older;
    entry->key = key;
    entry->older = cache->newest;
    cache->newest = entry;
    return added;
}

const struct geometry *gpu_cache_mesh(struct gpu_cache *cache, uint64_t id, const struct mesh *mesh,
                                      size_t level, const struct mesh **drawn)
{
    bool added = promote(cache, (struct key){id, KIND_MESH, (double)level});
    struct gpu_cache_entry *entry = cache->newest;
    *drawn = level ? &entry->level : mesh;
    if (added && level)
        levels_extract(mesh, level, &entry->level);
    if (added) {
        geometry_init_mesh(&entry->geometry, *drawn);
        entry->geometry.bytes *= level ? 2 : 1;
    }
    return &entry->geometry;
}

const struct geometry *gpu_cache_pieces(struct gpu_cache *cache, uint64_t id,
                                        const struct mesh *mesh, double cell_size, bool folds)
{
    if (promote(cache, (struct key){id, folds ? KIND_FOLDED_PIECES : KIND_PIECES, cell_size})) {
        struct pieces pieces;
        pieces_init(&pieces, mesh, cell_size);
        if (folds)
            pieces_measure_folds(&pieces);
        geometry_init_pieces(&cache->newest->geometry, &pieces);
        pieces_finish(&pieces);
    }
    return &cache->newest->geometry;
}

struct textures *gpu_cache_textures(struct gpu_cache *cache, uint64_t id)
{
    promote(cache, (struct key){id, KIND_TEXTURES, 0});
    return &cache->newest->textures;
}

static void drop(struct gpu_cache_entry **link)
{
    struct gpu_cache_entry *entry = *link;
    *link = entry->older;
    geometry_finish(&entry->geometry);
    levels_free_extract(&entry->level);
    textures_finish(&entry->textures);
    free(entry);
}

void gpu_cache_trim(struct gpu_cache *cache)
{
    size_t count = 0, kept_bytes = 0;
    for (struct gpu_cache_entry **link = &cache->newest; *link;) {
        size_t bytes = (*link)->geometry.bytes + (*link)->textures.bytes;
        if (kept_bytes + bytes > cache->budget_bytes || ++count > MAX_ENTRIES) {
            drop(link);
        } else {
            kept_bytes += bytes;
            link = &(*link)->older;
        }
    }
}

void gpu_cache_forget(struct gpu_cache *cache, uint64_t id)
{
    for (struct gpu_cache_entry **link = &cache->newest; *link;) {
        if ((*link)->key.id == id)
            drop(link);
        else
            link = &(*link)->older;
    }
}

void gpu_cache_finish(struct gpu_cache *cache)
{
    while (cache->newest)
        drop(&cache->newest);
}
