#include "mesh/set.h"

#include "base/memory.h"

static void rehash(struct set *set, size_t slot_count)
{
    struct set old = *set;
    set->slot_count = slot_count;
    /* Cleared by writing: fresh pages that are read first fault twice. */
    set->slots = memory_resize(NULL, set->slot_count, sizeof *set->slots);
    memset(set->slots, 0, set->slot_count * sizeof *set->slots);
    for (size_t i = 0; i < old.slot_count; i++) {
        if (!old.slots[i].item)
            continue;
        size_t at = set_home(set, old.slots[i].hash);
        while (set->slots[at].item)
            at = (at + 1) & (set->slot_count - 1);
        set->slots[at] = old.slots[i];
    }
    free(old.slots);
}

void set_grow(struct set *set)
{
    /* While the table is small, growing less often saves more than the spare slots cost. */
    size_t factor = set->slot_count < 65536 ? 4 : 2;
    rehash(set, set->slot_count ? set->slot_count * factor : 1024);
}

void set_reserve(struct set *set, size_t count, size_t size)
{
    size_t slot_count = 1024;
    while (slot_count < 2 * (set->count + count))
        slot_count *= 2;
    if (slot_count > set->slot_count)
        rehash(set, slot_count);
    buffer_reserve(&set->items, count * size);
}

void set_freeze(struct set *set)
{
    free(set->slots);
    set->slots = NULL;
}

void set_finish(struct set *set)
{
    set_freeze(set);
    buffer_finish(&set->items);
    *set = (struct set){0};
}
