#include "store/mesh_source.h"

#include <search.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

/* Past this many, all are forgotten at once, which bounds a source whose names keep changing. */
enum { MAX_RESULTS = 16384 };

/* The result of importing a model, and what it depended on. The name comes first, as the key. */
struct result {
    char name[MESH_NAME_SIZE], hash[DIGEST_SIZE];
    json_t *description; /* NULL with an error. */
    struct error error;
    struct buffer stamps;
    struct buffer lookups; /* For broker_replay. */
    double confirmed_ms;   /* When the files were last read, or found unchanged. */
};

struct mesh_source {
    struct mesh_source_desc desc;
    struct source_driver driver;
    pthread_mutex_t lock;
    void *results; /* A tsearch tree. */
    size_t result_count;
};

struct load_state {
    struct mesh_source *source;
    const char *name;
    bool needs_model; /* Or else a current description is enough. */
    struct result last;
    struct model *cached; /* The model of `last`, if it is still in memory. */
};

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void finish_result(struct result *result)
{
    json_decref(result->description);
    buffer_finish(&result->stamps);
    buffer_finish(&result->lookups);
}

static void destroy_result(void *result)
{
    finish_result(result);
    free(result);
}

struct mesh_source *mesh_source_create(const struct mesh_source_desc *desc,
                                       struct source_driver driver)
{
    struct mesh_source *source = NEW(struct mesh_source);
    *source = (struct mesh_source){*desc, driver, .lock = PTHREAD_MUTEX_INITIALIZER};
    return source;
}

void mesh_source_destroy(struct mesh_source *source)
{
    if (source)
        tdestroy(source->results, destroy_result);
    free(source);
}

static struct result copy_result(const struct result *result)
{
    struct result copy = *result;
    json_incref(copy.description);
    copy.stamps = copy.lookups = (struct buffer){0};
    buffer_append(&copy.stamps, result->stamps.data, result->stamps.size);
    buffer_append(&copy.lookups, result->lookups.data, result->lookups.size);
    return copy;
}

static void save_result(struct mesh_source *source, const struct result *result)
{
    struct result *copy = NEW(struct result);
    *copy = copy_result(result);
    pthread_mutex_lock(&source->lock);
    if (source->result_count == MAX_RESULTS) {
        tdestroy(source->results, destroy_result);
        source->results = NULL;
        source->result_count = 0;
    }
    struct result **place = tsearch(copy, &source->results, compare);
    if (!place) {
        destroy_result(copy);
    } else if (*place == copy) {
        source->result_count++;
    } else {
        destroy_result(*place);
        *place = copy;
    }
    pthread_mutex_unlock(&source->lock);
}

/* Copies out the last result for the name, current or not. It needs finish_result either way. */
static bool find_result(struct mesh_source *source, const char *name, struct result *result)
{
    pthread_mutex_lock(&source->lock);
    struct result **place = tfind(name, &source->results, compare);
    *result = place ? copy_result(*place) : (struct result){0};
    pthread_mutex_unlock(&source->lock);
    return place;
}

/* The same, but false when one of the model's files may have changed since. */
static bool find_current(struct mesh_source *source, const char *name, struct result *result)
{
    return find_result(source, name, result) &&
           source->driver.is_current(source->driver.context, &result->stamps,
                                     clock_now_ms() - result->confirmed_ms);
}

/* Returns the cached model if its files, read again, are those from which it was made. */
static struct model *confirm(const struct load_state *state, struct broker *broker)
{
    char hash[DIGEST_SIZE];
    if (!broker_replay(broker, &state->last.lookups))
        return NULL;
    model_hash_upload(&broker->upload, hash);
    return strcmp(hash, state->cached->hash) == 0 ? model_retain(state->cached) : NULL;
}

static struct model *import(const struct mesh_source_desc *desc, struct broker *broker,
                            struct error *err)
{
    struct model *model =
        model_import_kept(desc->importer, &broker->upload, "", desc->observer, err);
    if (model)
        model_hash_upload(&broker->upload, model->hash);
    return model;
}

/* The arguments of source_load_read. */
struct files {
    struct broker_backend backend;
    const struct buffer *stamps;
    time_t modified;
};

/* Reads the model's files, confirms or imports them, and saves the result. */
static struct model *read_model(const struct load_state *state, const struct files *files,
                                bool only_confirm, struct error *err)
{
    const struct mesh_source_desc *desc = &state->source->desc;
    const char *name = state->name;
    struct broker broker;
    struct model *model = NULL;
    if (broker_init(&broker, files->backend, name, desc->max_model_bytes, err))
        model = only_confirm ? confirm(state, &broker) : import(desc, &broker, err);
    /* Other failures may pass by themselves, so they are not saved. */
    if (model || err->code == ERR_MODEL_UNREADABLE || err->code == ERR_MODEL_EMPTY) {
        struct result result = {.error = *err,
                                .stamps = *files->stamps,
                                .lookups = broker.log,
                                .confirmed_ms = clock_now_ms()};
        text_copy(result.name, sizeof result.name, name);
        if (model) {
            memcpy(result.hash, model->hash, DIGEST_SIZE);
            result.description =
                description_create(model, &(struct origin){name, name, files->modified});
        }
        save_result(state->source, &result);
        json_decref(result.description);
    }
    broker_finish(&broker);
    return model;
}

/* Files are often touched or replaced without a change, and reading costs less than importing. */
struct model *source_load_read(const struct source_load *load, struct broker_backend backend,
                               const struct buffer *stamps, time_t modified, struct error *err)
{
    const struct load_state *state = load->state;
    struct files files = {backend, stamps, modified};
    if (!cache_take_load_slot(state->source->desc.cache, err))
        return NULL;
    struct model *model =
        state->cached ? read_model(state, &files, true, &(struct error){0}) : NULL;
    model = model ? model : read_model(state, &files, false, err);
    cache_return_load_slot(state->source->desc.cache);
    return model;
}

struct model *source_load_renew(const struct source_load *load, struct error *err)
{
    struct load_state *state = load->state;
    state->last.confirmed_ms = clock_now_ms();
    save_result(state->source, &state->last);
    if (state->last.error.code != ERR_NONE)
        error_record_copy(err, &state->last.error);
    return state->cached ? model_retain(state->cached) : NULL;
}

void source_load_find_files(const struct source_load *load, struct broker_backend backend)
{
    const struct mesh_source_desc *desc = &load->state->source->desc;
    struct broker broker;
    struct error ignored = {0};
    if (!cache_take_load_slot(desc->cache, &ignored))
        return;
    if (broker_init(&broker, backend, load->name, desc->max_model_bytes, &ignored))
        importer_find_files(desc->importer, &broker.upload);
    broker_finish(&broker);
    cache_return_load_slot(desc->cache);
}

static struct model *run_load(void *context, struct error *err)
{
    struct load_state *state = context;
    struct mesh_source *source = state->source;
    struct source_load load = {.name = state->name, .state = state};
    if (find_result(source, state->name, &state->last)) {
        state->cached = cache_find(source->desc.cache, state->last.hash, state->name);
        if (state->cached || !state->needs_model || state->last.error.code != ERR_NONE)
            load.last_stamps = &state->last.stamps;
    }
    struct model *model = source->driver.load(source->driver.context, &load, err);
    model_release(state->cached);
    finish_result(&state->last);
    return model;
}

/* Returns NULL without an error when the load only renewed the result. */
static struct model *load(struct mesh_source *source, const char *name, bool needs_model,
                          struct error *err)
{
    struct load_state state = {.source = source, .name = name, .needs_model = needs_model};
    /* The slash keeps a name apart from the hashes by which uploads are loaded. */
    char key[1 + MESH_NAME_SIZE];
    snprintf(key, sizeof key, "/%s", name);
    return cache_share_load(source->desc.cache, key, name, run_load, &state, err);
}

struct model *mesh_source_acquire(struct mesh_source *source, const char *name, struct error *err)
{
    struct result result;
    bool current = find_current(source, name, &result);
    finish_result(&result);
    if (current && result.error.code != ERR_NONE) {
        error_record_copy(err, &result.error);
        return NULL;
    }
    struct model *model = current ? cache_find(source->desc.cache, result.hash, name) : NULL;
    while (!model && err->code == ERR_NONE)
        model = load(source, name, true, err);
    return model;
}

json_t *mesh_source_describe(struct mesh_source *source, const char *name, struct error *err)
{
    struct result result;
    bool known = find_current(source, name, &result);
    while (!known && err->code == ERR_NONE) {
        finish_result(&result);
        model_release(load(source, name, false, err));
        known = find_result(source, name, &result);
    }
    if (known && result.error.code != ERR_NONE)
        error_record_copy(err, &result.error);
    json_t *description = err->code == ERR_NONE ? json_incref(result.description) : NULL;
    finish_result(&result);
    return description;
}

bool mesh_source_has_hash(struct mesh_source *source, const char *name, const char *hash)
{
    struct result result;
    bool same = find_result(source, name, &result) && strcmp(result.hash, hash) == 0 &&
                source->driver.is_current(source->driver.context, &result.stamps, -INFINITY);
    finish_result(&result);
    return same;
}
