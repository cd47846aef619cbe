/* Numbers distinct items of one size in order of arrival, comparing their bytes.
 * A zeroed set is empty. Adding is inline so that the size, a multiple of 4, is a constant. */
#pragma once

#include <string.h>

#include "base/buffer.h"
#include "base/macros.h"

struct set_slot {
    uint32_t hash;
    uint32_t item; /* One more than its index; 0 when free. */
};

struct set {
    struct buffer items;
    size_t count;
    struct set_slot *slots;
    size_t slot_count;
};

void set_grow(struct set *set);

/* Makes room for `count` more items of `size` bytes. */
void set_reserve(struct set *set, size_t count, size_t size);

/* Frees all but the items. Nothing may be added afterwards. */
void set_freeze(struct set *set);
void set_finish(struct set *set);

static inline uint32_t set_hash(const void *item, size_t size)
{
    uint64_t hash = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)item + at, size - at < 8 ? 4 : 8);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9e3779b97f4a7c15u >> 32);
}

/* Slots are in the order of their hashes, so that growing reads and writes memory in order. */
static inline size_t set_home(const struct set *set, uint32_t hash)
{
    return (uint64_t)hash * set->slot_count >> 32;
}

/* set_add for an item whose set_hash is known. */
static ALWAYS_INLINE uint32_t set_add_hashed(struct set *set, const void *item, size_t size,
                                             uint32_t hash)
{
    if (set->count * 2 >= set->slot_count)
        set_grow(set);
    size_t at = set_home(set, hash);
    for (; set->slots[at].item; at = (at + 1) & (set->slot_count - 1)) {
        uint32_t index = set->slots[at].item - 1;
        if (set->slots[at].hash == hash && memcmp(set->items.data + index * size, item, size) == 0)
            return index;
    }
    memcpy(buffer_extend(&set->items, size), item, size);
    set->slots[at] = (struct set_slot){hash, (uint32_t)++set->count};
    return (uint32_t)set->count - 1;
}

/* Returns the index of the item that equals this one, which is added if there is none. */
static ALWAYS_INLINE uint32_t set_add(struct set *set, const void *item, size_t size)
{
    return set_add_hashed(set, item, size, set_hash(item, size));
}

/* Returns the index of the item that equals this one, or UINT32_MAX. */
static inline uint32_t set_find(const struct set *set, const void *item, size_t size)
{
    if (!set->count)
        return UINT32_MAX;
    size_t at = set_home(set, set_hash(item, size));
    for (; set->slots[at].item; at = (at + 1) & (set->slot_count - 1)) {
        uint32_t index = set->slots[at].item - 1;
        if (memcmp(set->items.data + index * size, item, size) == 0)
            return index;
    }
    return UINT32_MAX;
}

#define SET_ITEMS(set, type) BUFFER_ITEMS(&(set)->items, type)
