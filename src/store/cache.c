#include "store/cache.h"

#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "param/param.h"

/* The count is bounded because each model holds a descriptor and a mapping, and the search for one
 * is linear. */
enum { MAX_MODELS = 1024 };

struct slot {
    char name[MESH_NAME_SIZE], hash[DIGEST_SIZE];
    struct model *model;
    uint64_t last_use;
};

/* A load under way. It lives on the stack of the thread that does it. */
struct pending_load {
    const char *key;
    int waiters;
    bool done;
    struct model *model;
    struct error error;
    struct pending_load *next;
};

struct cache {
    struct cache_desc desc;
    sem_t free_loads;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct pending_load *pending_loads;
    uint64_t bytes, uses;
    struct model *oversized; /* The model in `slots` that is larger than the budget, or NULL. */
    size_t count;
    struct slot slots[MAX_MODELS];
};

static void drop(struct cache *cache, struct slot *slot)
{
    cache->bytes -= slot->model->blob.size;
    if (slot->model == cache->oversized)
        cache->oversized = NULL;
    model_release(slot->model);
    *slot = cache->slots[--cache->count];
}

/* Drops the least recently used of the account's models that nothing else holds. */
static bool reclaim(void *context, enum account account)
{
    struct cache *cache = context;
    struct slot *found = NULL;
    pthread_mutex_lock(&cache->lock);
    for (struct slot *slot = cache->slots; slot < cache->slots + cache->count; slot++)
        if (slot->model->blob.lease.account == account && slot->model->references == 1 &&
            (!found || slot->last_use < found->last_use))
            found = slot;
    if (found)
        drop(cache, found);
    pthread_mutex_unlock(&cache->lock);
    return found;
}

static void set_reclaimer(struct reclaimer reclaimer)
{
    budget_set_reclaimer(ACCOUNT_SMALL_ASSETS, reclaimer);
    budget_set_reclaimer(ACCOUNT_ASSETS, reclaimer);
}

struct cache *cache_create(const struct cache_desc *desc)
{
    struct cache *cache = NEW(struct cache);
    cache->desc = *desc;
    sem_init(&cache->free_loads, 0, (unsigned)desc->max_loads);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->changed, NULL);
    set_reclaimer((struct reclaimer){reclaim, cache});
    return cache;
}

void cache_destroy(struct cache *cache)
{
    set_reclaimer((struct reclaimer){0});
    while (cache && cache->count > 0)
        drop(cache, cache->slots);
    free(cache);
}

static struct slot *find_slot(struct cache *cache, const char *hash)
{
    for (struct slot *slot = cache->slots; slot < cache->slots + cache->count; slot++)
        if (strcmp(slot->hash, hash) == 0)
            return slot;
    return NULL;
}

static struct slot *oldest(struct cache *cache)
{
    struct slot *found = cache->slots;
    for (struct slot *slot = found; slot < cache->slots + cache->count; slot++)
        found = slot->last_use < found->last_use ? slot : found;
    return found;
}

static struct model *use(struct cache *cache, struct slot *slot, const char *name)
{
    text_copy(slot->name, sizeof slot->name, name);
    slot->last_use = ++cache->uses;
    return slot->model;
}

struct model *cache_find(struct cache *cache, const char *hash, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    struct slot *slot = find_slot(cache, hash);
    struct model *model = slot ? model_retain(use(cache, slot, name)) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return model;
}

/* Most descriptors are left to connections. */
static size_t max_count(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    return CLAMP(files.rlim_cur / 4, 1, MAX_MODELS);
}

static uint64_t free_bytes(const struct cache *cache)
{
    return cache->desc.max_bytes -
           (cache->bytes - (cache->oversized ? cache->oversized->blob.size : 0));
}

static void make_room(struct cache *cache, struct model *model)
{
    bool is_oversized = model->blob.size > cache->desc.max_bytes;
    if (is_oversized && cache->oversized)
        drop(cache, find_slot(cache, cache->oversized->hash));
    while (cache->count >= max_count() || (!is_oversized && model->blob.size > free_bytes(cache)))
        drop(cache, oldest(cache));
    if (is_oversized)
        cache->oversized = model;
}

void cache_add(struct cache *cache, struct model *model, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    struct slot *slot = find_slot(cache, model->hash);
    if (!slot) {
        make_room(cache, model);
        slot = &cache->slots[cache->count++];
        slot->model = model_retain(model);
        memcpy(slot->hash, model->hash, DIGEST_SIZE);
        cache->bytes += model->blob.size;
    }
    use(cache, slot, name);
    pthread_mutex_unlock(&cache->lock);
}

/* Waits for a running load with the same key and returns it. If there is none, registers `own` and
 * returns NULL. */
static struct pending_load *join_load(struct cache *cache, struct pending_load *own)
{
    struct pending_load *pending = cache->pending_loads;
    while (pending && strcmp(pending->key, own->key) != 0)
        pending = pending->next;
    if (!pending) {
        own->next = cache->pending_loads;
        cache->pending_loads = own;
        return NULL;
    }
    pending->waiters++;
    while (!pending->done)
        pthread_cond_wait(&cache->changed, &cache->lock);
    pending->waiters--;
    pthread_cond_broadcast(&cache->changed);
    return pending;
}

static void finish_load(struct cache *cache, struct pending_load *own)
{
    pthread_mutex_lock(&cache->lock);
    struct pending_load **link = &cache->pending_loads;
    while (*link != own)
        link = &(*link)->next;
    *link = own->next;
    own->done = true;
    pthread_cond_broadcast(&cache->changed);
    while (own->waiters > 0)
        pthread_cond_wait(&cache->changed, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
}

bool cache_take_load_slot(struct cache *cache, struct error *err)
{
    struct timespec until = clock_timespec(clock_now_ms() + cache->desc.timeout_s * 1e3);
    return TEMP_FAILURE_RETRY(sem_clockwait(&cache->free_loads, CLOCK_MONOTONIC, &until)) == 0 ||
           fail(err, ERR_DEADLINE,
                "the mesh waited %g seconds to be loaded; try again, or raise --imports or "
                "--resident-mb",
                cache->desc.timeout_s);
}

void cache_return_load_slot(struct cache *cache)
{
    sem_post(&cache->free_loads);
}

struct model *cache_share_load(struct cache *cache, const char *key, const char *name,
                               struct model *(*load)(void *context, struct error *err),
                               void *context, struct error *err)
{
    struct pending_load own = {.key = key};
    pthread_mutex_lock(&cache->lock);
    const struct pending_load *other = join_load(cache, &own);
    if (other) {
        own.model = other->model ? model_retain(other->model) : NULL;
        own.error = other->error;
    }
    pthread_mutex_unlock(&cache->lock);
    if (!other) {
        own.model = load(context, &own.error);
        if (own.model)
            cache_add(cache, own.model, name);
        finish_load(cache, &own);
    }
    if (!own.model && own.error.code != ERR_NONE)
        error_record_copy(err, &own.error);
    return own.model;
}

void cache_forget(struct cache *cache, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    for (size_t i = cache->count; i-- > 0;)
        if (strcmp(cache->slots[i].name, name) == 0)
            drop(cache, &cache->slots[i]);
    pthread_mutex_unlock(&cache->lock);
}

void cache_drop_outdated(struct cache *cache,
                         bool (*is_current)(void *context, const char *name, const char *hash),
                         void *context)
{
    /* `is_current` reads the disk, so it runs on a copy of the slots, without the lock. */
    struct buffer copy = {0};
    pthread_mutex_lock(&cache->lock);
    buffer_append(&copy, cache->slots, cache->count * sizeof(struct slot));
    pthread_mutex_unlock(&cache->lock);
    for (size_t i = 0; i < BUFFER_COUNT(&copy, struct slot); i++) {
        const struct slot *seen = &BUFFER_ITEMS(&copy, struct slot)[i];
        if (is_current(context, seen->name, seen->hash))
            continue;
        pthread_mutex_lock(&cache->lock);
        struct slot *slot = find_slot(cache, seen->hash);
        if (slot && slot->last_use == seen->last_use)
            drop(cache, slot);
        pthread_mutex_unlock(&cache->lock);
    }
    buffer_finish(&copy);
}

uint64_t cache_bytes(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    uint64_t bytes = cache->bytes;
    pthread_mutex_unlock(&cache->lock);
    return bytes;
}
