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

/* Each holds a descriptor and a mapping, and they are searched in order. */
enum { MAX_MODELS = 1024 };

struct slot {
    char name[MESH_NAME_SIZE], hash[DIGEST_SIZE];
    struct model *model;
    uint64_t last_use;
};

/* A load under way. It lives on the stack of the thread that does it. */
struct flight {
    const char *key;
    int waiters;
    bool landed;
    struct model *model;
    struct error error;
    struct flight *next;
};

struct cache {
    struct cache_desc desc;
    sem_t free_loads;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct flight *flights;
    uint64_t bytes, uses;
    struct model *giant; /* The one in `slots` that alone is past the budget, or NULL. */
    size_t count;
    struct slot slots[MAX_MODELS];
};

struct cache *cache_create(const struct cache_desc *desc)
{
    struct cache *cache = NEW(struct cache);
    cache->desc = *desc;
    sem_init(&cache->free_loads, 0, (unsigned)desc->max_loads);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->changed, NULL);
    return cache;
}

static void drop(struct cache *cache, struct slot *slot)
{
    cache->bytes -= slot->model->flat.size;
    if (slot->model == cache->giant)
        cache->giant = NULL;
    model_release(slot->model);
    *slot = cache->slots[--cache->count];
}

void cache_destroy(struct cache *cache)
{
    while (cache && cache->count > 0)
        drop(cache, cache->slots);
    free(cache);
}

static struct slot *locate(struct cache *cache, const char *hash)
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
    struct slot *slot = locate(cache, hash);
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
    return cache->desc.max_bytes - (cache->bytes - (cache->giant ? cache->giant->flat.size : 0));
}

static void make_room(struct cache *cache, struct model *model)
{
    bool is_giant = model->flat.size > cache->desc.max_bytes;
    if (is_giant && cache->giant)
        drop(cache, locate(cache, cache->giant->hash));
    while (cache->count >= max_count() || (!is_giant && model->flat.size > free_bytes(cache)))
        drop(cache, oldest(cache));
    if (is_giant)
        cache->giant = model;
}

void cache_add(struct cache *cache, struct model *model, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    struct slot *slot = locate(cache, model->hash);
    if (!slot) {
        make_room(cache, model);
        slot = &cache->slots[cache->count++];
        slot->model = model_retain(model);
        memcpy(slot->hash, model->hash, DIGEST_SIZE);
        cache->bytes += model->flat.size;
    }
    use(cache, slot, name);
    pthread_mutex_unlock(&cache->lock);
}

/* Returns the load under way with the same key, once it has ended; or NULL, having listed `own`. */
static struct flight *join(struct cache *cache, struct flight *own)
{
    struct flight *flight = cache->flights;
    while (flight && strcmp(flight->key, own->key) != 0)
        flight = flight->next;
    if (!flight) {
        own->next = cache->flights;
        cache->flights = own;
        return NULL;
    }
    flight->waiters++;
    while (!flight->landed)
        pthread_cond_wait(&cache->changed, &cache->lock);
    flight->waiters--;
    pthread_cond_broadcast(&cache->changed);
    return flight;
}

static void land(struct cache *cache, struct flight *own)
{
    pthread_mutex_lock(&cache->lock);
    struct flight **link = &cache->flights;
    while (*link != own)
        link = &(*link)->next;
    *link = own->next;
    own->landed = true;
    pthread_cond_broadcast(&cache->changed);
    while (own->waiters > 0)
        pthread_cond_wait(&cache->changed, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
}

static bool take_turn(struct cache *cache, struct error *err)
{
    struct timespec until = clock_timespec(clock_now_ms() + cache->desc.timeout_s * 1e3);
    return TEMP_FAILURE_RETRY(sem_clockwait(&cache->free_loads, CLOCK_MONOTONIC, &until)) == 0 ||
           fail(err, ERR_DEADLINE,
                "the mesh waited %g seconds to be loaded; try again, or raise --imports or "
                "--resident-mb",
                cache->desc.timeout_s);
}

struct model *cache_load(struct cache *cache, const char *key, const char *name,
                         struct model *(*load)(void *context, struct error *err), void *context,
                         struct error *err)
{
    struct flight own = {.key = key};
    pthread_mutex_lock(&cache->lock);
    const struct flight *other = join(cache, &own);
    if (other) {
        own.model = other->model ? model_retain(other->model) : NULL;
        own.error = other->error;
    }
    pthread_mutex_unlock(&cache->lock);
    if (!other) {
        if (take_turn(cache, &own.error)) {
            own.model = load(context, &own.error);
            sem_post(&cache->free_loads);
        }
        if (own.model)
            cache_add(cache, own.model, name);
        land(cache, &own);
    }
    if (!own.model)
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

void cache_review(struct cache *cache,
                  bool (*is_current)(void *context, const char *name, const char *hash),
                  void *context)
{
    /* The answer comes from the disk, so it is asked of a copy, without the lock. */
    struct buffer copy = {0};
    pthread_mutex_lock(&cache->lock);
    buffer_append(&copy, cache->slots, cache->count * sizeof(struct slot));
    pthread_mutex_unlock(&cache->lock);
    for (size_t i = 0; i < BUFFER_COUNT(&copy, struct slot); i++) {
        const struct slot *seen = &BUFFER_ITEMS(&copy, struct slot)[i];
        if (is_current(context, seen->name, seen->hash))
            continue;
        pthread_mutex_lock(&cache->lock);
        struct slot *slot = locate(cache, seen->hash);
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
