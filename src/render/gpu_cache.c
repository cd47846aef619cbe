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
    entry->is_in_use = true;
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

static size_t entry_bytes(const struct gpu_cache_entry *entry)
{
    return entry->geometry.bytes + entry->textures.bytes + mesh_bytes(&entry->mesh) +
           pieces_bytes(&entry->pieces);
}

size_t gpu_cache_bytes(const struct gpu_cache *cache)
{
    size_t bytes = 0;
    for (const struct gpu_cache_entry *entry = cache->newest; entry; entry = entry->older)
        bytes += entry_bytes(entry);
    return bytes;
}

void gpu_cache_trim(struct gpu_cache *cache)
{
    size_t count = 0, kept_bytes = 0;
    bool has_oversized = false;
    for (struct gpu_cache_entry **link = &cache->newest; *link;) {
        struct gpu_cache_entry *entry = *link;
        size_t bytes = entry_bytes(entry);
        bool is_oversized = bytes > cache->budget_bytes;
        bool fits = is_oversized ? !has_oversized : kept_bytes + bytes <= cache->budget_bytes;
        if (!(fits || entry->is_in_use) || ++count > MAX_ENTRIES) {
            drop(link);
            continue;
        }
        has_oversized |= is_oversized;
        kept_bytes += is_oversized ? 0 : bytes;
        entry->is_in_use = false;
        link = &entry->older;
    }
}

size_t gpu_cache_forget(struct gpu_cache *cache, uint64_t id)
{
    size_t freed = 0;
    for (struct gpu_cache_entry **link = &cache->newest; *link;) {
        if ((*link)->key.id == id) {
            freed += entry_bytes(*link);
            drop(link);
        } else {
            link = &(*link)->older;
        }
    }
    return freed;
}

void gpu_cache_finish(struct gpu_cache *cache)
{
    while (cache->newest)
        drop(&cache->newest);
}
