#include "service/store.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "mesh/demo.h"

struct slot {
    char name[MESH_NAME_SIZE];
    struct model *model;
};

struct store {
    struct store_desc desc;
    struct model *demos[DEMO_COUNT];
    pthread_mutex_t lock;
    struct buffer slots; /* Sorted by name. */
    uint64_t bytes;
};

struct store *store_create(const struct store_desc *desc, struct error *err)
{
    struct store *store = NEW(struct store);
    *store = (struct store){.desc = *desc, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < DEMO_COUNT; i++) {
        store->demos[i] = model_demo(i, desc->pool, err);
        if (!store->demos[i]) {
            store_destroy(store);
            return NULL;
        }
    }
    return store;
}

void store_destroy(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < DEMO_COUNT; i++)
        model_release(store->demos[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&store->slots, struct slot); i++)
        model_release(BUFFER_ITEMS(&store->slots, struct slot)[i].model);
    buffer_finish(&store->slots);
    free(store);
}

/* Whether the name is there. Either way, `index` is its place. */
static bool locate(const struct store *store, const char *name, size_t *index)
{
    const struct slot *slots = BUFFER_ITEMS(&store->slots, struct slot);
    size_t count = BUFFER_COUNT(&store->slots, struct slot), high = count;
    for (*index = 0; *index < high;) {
        size_t middle = (*index + high) / 2;
        if (strcmp(slots[middle].name, name) < 0)
            *index = middle + 1;
        else
            high = middle;
    }
    return *index < count && strcmp(slots[*index].name, name) == 0;
}

static struct store_entry entry_of(const char *name, const struct model *model)
{
    struct store_entry entry = {.info = *model->mesh.info};
    text_copy(entry.name, sizeof entry.name, name);
    text_copy(entry.hash, sizeof entry.hash, model->hash);
    return entry;
}

static bool refuse_missing(const char *name, struct error *err)
{
    return fail(
        err, ERR_MESH_NOT_FOUND,
        "there is no mesh \"%.128s\"; upload it with PUT /v1/meshes/NAME, or use demo:knot, "
        "demo:torus, demo:sphere or demo:cube",
        name);
}

/* Leaves in `model` the one that is no longer wanted, if any. */
static bool swap_in(struct store *store, const char *name, struct model **model, struct error *err)
{
    size_t index;
    bool found = locate(store, name, &index);
    struct model *old = found ? BUFFER_ITEMS(&store->slots, struct slot)[index].model : NULL;
    uint64_t bytes = store->bytes + (*model)->flat.size - (old ? old->flat.size : 0);
    if (bytes > store->desc.max_bytes)
        return fail(err, ERR_STORE_FULL, "the store is full (--store-mb); delete some meshes");
    if (!found) {
        struct slot *last = BUFFER_PUSH(&store->slots, struct slot);
        struct slot *slot = BUFFER_ITEMS(&store->slots, struct slot) + index;
        memmove(slot + 1, slot, (size_t)(last - slot) * sizeof *slot);
        text_copy(slot->name, sizeof slot->name, name);
    }
    BUFFER_ITEMS(&store->slots, struct slot)[index].model = *model;
    store->bytes = bytes;
    *model = old;
    return true;
}

bool store_put(struct store *store, const char *name, const struct upload *upload,
               struct store_entry *entry, bool *created, struct error *err)
{
    struct model *model = model_import(store->desc.importer, upload, store->desc.pool, err);
    if (!model)
        return false;
    model_hash_upload(upload, model->hash);
    *entry = entry_of(name ? name : model->hash, model);
    pthread_mutex_lock(&store->lock);
    bool ok = swap_in(store, entry->name, &model, err);
    pthread_mutex_unlock(&store->lock);
    *created = !model;
    model_release(model);
    return ok;
}

struct model *store_acquire(struct store *store, const char *name, struct error *err)
{
    for (size_t i = 0; i < DEMO_COUNT; i++)
        if (strcmp(demo_name(i), name) == 0)
            return model_retain(store->demos[i]);
    size_t index;
    struct model *model = NULL;
    pthread_mutex_lock(&store->lock);
    if (locate(store, name, &index))
        model = model_retain(BUFFER_ITEMS(&store->slots, struct slot)[index].model);
    pthread_mutex_unlock(&store->lock);
    if (!model)
        refuse_missing(name, err);
    return model;
}

bool store_describe(struct store *store, const char *name, struct store_entry *entry,
                    struct error *err)
{
    struct model *model = store_acquire(store, name, err);
    if (!model)
        return false;
    *entry = entry_of(name, model);
    model_release(model);
    return true;
}

bool store_delete(struct store *store, const char *name, struct error *err)
{
    size_t index;
    struct model *model = NULL;
    pthread_mutex_lock(&store->lock);
    bool found = locate(store, name, &index);
    if (found) {
        struct slot *slot = BUFFER_ITEMS(&store->slots, struct slot) + index;
        model = slot->model;
        store->bytes -= model->flat.size;
        store->slots.size -= sizeof *slot;
        memmove(slot, slot + 1, store->slots.size - index * sizeof *slot);
    }
    pthread_mutex_unlock(&store->lock);
    model_release(model);
    return found || refuse_missing(name, err);
}

void store_list(struct store *store, const char *after, size_t limit, struct buffer *entries)
{
    size_t index;
    pthread_mutex_lock(&store->lock);
    bool found = locate(store, after, &index);
    const struct slot *slots = BUFFER_ITEMS(&store->slots, struct slot);
    for (index += found; index < BUFFER_COUNT(&store->slots, struct slot) && limit-- > 0; index++)
        *BUFFER_PUSH(entries, struct store_entry) = entry_of(slots[index].name, slots[index].model);
    pthread_mutex_unlock(&store->lock);
}
