#include "store/description_cache.h"

#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"

#define MAX_BYTES (16 * MIB) /* Past this, every result is dropped at once. */
#define ERROR_LIFETIME_MS 300e3

struct description_cache {
    pthread_mutex_t lock;
    /* By hash: an error code, the error's detail or the description as text, and when an error
     * expires. Text takes a small part of the memory that parsed JSON does. */
    json_t *results;
    size_t bytes;
};

struct description_cache *description_cache_create(void)
{
    struct description_cache *cache = NEW(struct description_cache);
    *cache = (struct description_cache){PTHREAD_MUTEX_INITIALIZER, json_object(), 0};
    return cache;
}

void description_cache_destroy(struct description_cache *cache)
{
    json_decref(cache->results);
    free(cache);
}

static void add(struct description_cache *cache, const char *hash, enum error_code code,
                const char *text)
{
    json_t *result = json_pack("[isf]", code, text, clock_now_ms() + ERROR_LIFETIME_MS);
    pthread_mutex_lock(&cache->lock);
    if (cache->bytes > MAX_BYTES) {
        json_object_clear(cache->results);
        cache->bytes = 0;
    }
    cache->bytes += strlen(text);
    json_object_set_new(cache->results, hash, result);
    pthread_mutex_unlock(&cache->lock);
}

void description_cache_add(struct description_cache *cache, const char *hash,
                           const json_t *description)
{
    char *text = json_dumps(description, JSON_COMPACT);
    if (text)
        add(cache, hash, ERR_NONE, text);
    free(text);
}

void description_cache_add_error(struct description_cache *cache, const char *hash,
                                 const struct error *error)
{
    add(cache, hash, error->code, error->detail);
}

bool description_cache_find(struct description_cache *cache, const char *hash, json_t **description,
                            struct error *err)
{
    int code = ERR_NONE;
    const char *text;
    double expires_ms;
    pthread_mutex_lock(&cache->lock);
    json_t *result = json_incref(json_object_get(cache->results, hash));
    pthread_mutex_unlock(&cache->lock);
    bool known = result && json_unpack(result, "[isf]", &code, &text, &expires_ms) == 0 &&
                 (code == ERR_NONE || clock_now_ms() < expires_ms);
    if (known && code == ERR_NONE)
        *description = json_loads(text, 0, NULL);
    else if (known)
        error_record(err, code, "%s", text);
    json_decref(result);
    return known;
}
