#include "render/gpu_cache.h"

#include "base/memory.h"

/* Entries are searched linearly, and each has an overhead that the budget does not count. */
enum { MAX_ENTRIES = 1024 };

static bool same_key(const struct gpu_cache_key *a, const struct gpu_cache_key *b)
{
    return a->id == b->id && a->kind == b->kind && a->part == b->part && a->clip == b->clip &&
           a->chunk == b->chunk && a->size == b->size;
}

struct gpu_cache_entry *gpu_cache_get(struct gpu_cache *cache, struct gpu_cache_key key,
                                      bool *added)
{
    struct gpu_cache_entry **link = &cache->newest;
    while (*link && !same_key(&(*link)->key, &key))
        link = &(*link)->older;
    *added = !*link;
    struct gpu_cache_entry *entry = *added ? NEW(struct gpu_cache_entry) : *link;
    *link = entry->older;
    entry->key = key;
    entry->older = cache->newest;
    return cache->newest = entry;
}

static void drop(struct gpu_cache_entry **link)
{
    struct gpu_cache_entry *entry = *link;
    *link = entry->older;
    geometry_finish(&entry->geometry);
    mesh_finish(&entry->mesh);
    pieces_finish(&entry->pieces);
    textures_finish(&entry->textures);
    free(entry);
}

void gpu_cache_trim(struct gpu_cache *cache)
{
    size_t count = 0, kept_bytes = 0;
    for (struct gpu_cache_entry **link = &cache->newest; *link;) {
        size_t bytes = (*link)->geometry.bytes + (*link)->textures.bytes +
                       mesh_bytes(&(*link)->mesh) + pieces_bytes(&(*link)->pieces);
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
