#include "store/store.h"

#include <errno.h>
#include <semaphore.h>
#include <string.h>

#include "asset/demo.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "store/asset_cache.h"
#include "store/content.h"
#include "store/data_dir.h"
#include "store/description_cache.h"
#include "store/disk.h"
#include "store/mesh_dir.h"
#include "store/mesh_url.h"

#define PAGE_MAX_BYTES (4 * MIB) /* Of compact JSON. */

enum { CLEAN_INTERVAL_MS = 5000, PAGE_TIMEOUT_MS = 10000, OPEN_ATTEMPTS = 8 };

struct store {
    struct importer *importer;
    const struct model_observer *observer;
    struct model *demos[DEMO_COUNT];
    struct cache *cache;
    struct description_cache *unsaved;
    struct data_dir *data_dir;
    struct asset_cache *assets;
    struct mesh_dir *mesh_dir; /* Either of these two may be NULL. */
    struct mesh_url *mesh_url;
    pthread_t cleaner;
    bool has_cleaner;
    sem_t stopping;
};

struct load_context {
    struct store *store;
    const char *name, *hash;
    int fd;
};

static bool read_record(struct store *store, const char *name, struct record *record,
                        struct error *err)
{
    return record_read(data_dir_root(store->data_dir), name, record, err);
}

bool store_is_remote(struct store *store, const char *name)
{
    struct error err = {0};
    return mesh_url_accepts(store->mesh_url, name) && !mesh_dir_has(store->mesh_dir, name) &&
           !read_record(store, name, &(struct record){0}, &err) && err.code == ERR_MESH_NOT_FOUND;
}

/* Returns NULL for a name that can only be an upload's or a demo's. */
static struct mesh_source *source_of(struct store *store, const char *name)
{
    if (mesh_dir_has(store->mesh_dir, name))
        return mesh_dir_source(store->mesh_dir);
    return store_is_remote(store, name) ? mesh_url_source(store->mesh_url) : NULL;
}

static bool is_current(void *context, const char *name, const char *hash)
{
    struct store *store = context;
    struct record record;
    struct mesh_source *source = source_of(store, name);
    if (source)
        return mesh_source_has_hash(source, name, hash);
    return read_record(store, name, &record, &(struct error){0}) && strcmp(record.hash, hash) == 0;
}

/* A thread that removes what killed daemons left, and drops models that replicas have replaced. */
static void *run_cleaner(void *context)
{
    struct store *store = context;
    struct timespec until;
    do {
        data_dir_clean(store->data_dir);
        asset_cache_clean(store->assets, data_dir_room(store->data_dir));
        cache_drop_outdated(store->cache, is_current, store);
        until = clock_timespec(clock_now_ms() + CLEAN_INTERVAL_MS);
    } while (sem_clockwait(&store->stopping, CLOCK_MONOTONIC, &until) != 0);
    return NULL;
}

static bool open_folders(struct store *store, const struct store_desc *desc, struct error *err)
{
    struct mesh_source_desc models = {desc->max_model_bytes, desc->importer, desc->observer,
                                      store->cache};
    struct mesh_url_desc remote = {desc->mesh_url, desc->mesh_url_ttl_s, desc->timeout_s, models};
    struct data_dir_desc uploads = {desc->data_dir, desc->max_bytes, desc->timeout_s};
    if (desc->mesh_dir[0] && !(store->mesh_dir = mesh_dir_create(desc->mesh_dir, &models, err)))
        return false;
    if (desc->mesh_url[0] && !(store->mesh_url = mesh_url_create(&remote, err)))
        return false;
    if (!(store->data_dir = data_dir_create(&uploads, err)))
        return false;
    store->assets = asset_cache_create(&(struct asset_cache_desc){
        data_dir_root(store->data_dir), desc->asset_cache_bytes, desc->limits, desc->observer});
    errno = pthread_create(&store->cleaner, NULL, run_cleaner, store);
    store->has_cleaner = errno == 0;
    return store->has_cleaner || fail_errno(err, "start a thread");
}

struct store *store_create(const struct store_desc *desc, struct error *err)
{
    struct store *store = NEW(struct store);
    *store = (struct store){.importer = desc->importer, .observer = desc->observer};
    sem_init(&store->stopping, 0, 0);
    store->cache =
        cache_create(&(struct cache_desc){desc->resident_bytes, desc->max_loads, desc->timeout_s});
    store->unsaved = description_cache_create();
    bool ok = true;
    for (size_t i = 0; ok && i < DEMO_COUNT; i++) {
        store->demos[i] = model_demo(i, desc->observer, err);
        ok = store->demos[i];
    }
    if (ok && open_folders(store, desc, err))
        return store;
    store_destroy(store);
    return NULL;
}

void store_stop(struct store *store)
{
    if (store->mesh_url)
        mesh_url_stop(store->mesh_url);
}

void store_destroy(struct store *store)
{
    if (!store)
        return;
    sem_post(&store->stopping);
    if (store->has_cleaner)
        pthread_join(store->cleaner, NULL);
    for (size_t i = 0; i < DEMO_COUNT; i++)
        model_release(store->demos[i]);
    mesh_dir_destroy(store->mesh_dir);
    mesh_url_destroy(store->mesh_url);
    asset_cache_destroy(store->assets);
    data_dir_destroy(store->data_dir);
    description_cache_destroy(store->unsaved);
    cache_destroy(store->cache);
    free(store);
}

static bool check_writable(const struct store *store, const char *name, const char *advice,
                           struct error *err)
{
    if (mesh_dir_has(store->mesh_dir, name))
        return fail(err, ERR_BAD_VALUE, "\"%s\" is a file of --mesh-dir, which is read-only; %s",
                    name, advice);
    return true;
}

/* Spares the import of an upload that would be refused. The data folder has the last word. */
static bool check_early(struct store *store, const char *name, const struct precondition *condition,
                        struct error *err)
{
    struct record record;
    return !read_record(store, name, &record, &(struct error){0}) ||
           precondition_check(condition, record.hash, err);
}

json_t *store_put(struct store *store, const char *name, const struct upload *upload,
                  const struct precondition *condition, bool *is_new, struct error *err)
{
    char hash[DIGEST_SIZE];
    model_hash_upload(upload, hash);
    name = name ? name : hash;
    if (!check_writable(store, name, "choose another name", err) ||
        !check_early(store, name, condition, err))
        return NULL;
    struct model *model = model_import_kept(store->importer, upload, hash, store->observer, err);
    if (!model)
        return NULL;
    json_t *description =
        description_create(model, &(struct origin){name, upload->files[0].name, time(NULL)});
    asset_cache_give_way(store->assets, content_measure(upload));
    if (data_dir_put(store->data_dir, description, upload, condition, is_new, err)) {
        cache_forget(store->cache, name);
        cache_add(store->cache, model, name);
        asset_cache_save(store->assets, model, data_dir_room(store->data_dir));
    } else {
        json_decref(description);
        description = NULL;
    }
    model_release(model);
    return description;
}

static struct model *import_stored(const struct load_context *stored, struct error *err)
{
    struct store *store = stored->store;
    const char *hash = stored->hash;
    if (!cache_take_load_slot(store->cache, err))
        return NULL;
    /* The same content may have been uploaded during the wait. */
    struct model *model = cache_find(store->cache, hash, stored->name);
    struct content content = {0};
    if (!model && content_init(&content, stored->fd, hash, err))
        model = model_import_kept(store->importer, &content.upload, hash, store->observer, err);
    content_finish(&content);
    cache_return_load_slot(store->cache);
    if (model)
        asset_cache_save(store->assets, model, data_dir_room(store->data_dir));
    return model;
}

static struct model *load(void *context, struct error *err)
{
    const struct load_context *stored = context;
    /* Another load may have ended since this one was found to be needed. */
    struct model *model = cache_find(stored->store->cache, stored->hash, stored->name);
    if (!model)
        model = asset_cache_load(stored->store->assets, stored->hash, err);
    return model || err->code != ERR_NONE ? model : import_stored(stored, err);
}

/* Content that is gone just after its record was read usually means that the name was replaced. */
static struct model *acquire_stored(struct store *store, const char *name, struct record *record,
                                    struct error *err)
{
    struct load_context stored = {.store = store, .name = name, .hash = record->hash, .fd = -1};
    for (int i = 0; i < OPEN_ATTEMPTS && stored.fd < 0; i++) {
        if (!read_record(store, name, record, err))
            return NULL;
        struct model *resident = cache_find(store->cache, record->hash, name);
        if (resident)
            return resident;
        stored.fd = content_open(data_dir_root(store->data_dir), record->hash);
    }
    struct model *model = NULL;
    if (stored.fd >= 0)
        model = cache_share_load(store->cache, record->hash, name, load, &stored, err);
    else if (errno == ENOENT)
        content_refuse_damaged(record->hash, err);
    else
        error_record_errno(err, "open a stored model");
    disk_close(stored.fd);
    return model;
}

static struct model *find_demo(const struct store *store, const char *name)
{
    for (size_t i = 0; i < DEMO_COUNT; i++)
        if (strcmp(demo_name(i), name) == 0)
            return store->demos[i];
    return NULL;
}

struct model *store_acquire(struct store *store, const char *name, struct error *err)
{
    struct model *demo = find_demo(store, name);
    if (demo)
        return model_retain(demo);
    struct mesh_source *source = source_of(store, name);
    return source ? mesh_source_acquire(source, name, err)
                  : acquire_stored(store, name, &(struct record){0}, err);
}

/* Imports what the name refers to now, which a replica may have changed, and describes it. */
static json_t *describe_content(struct store *store, const char *name, struct error *err)
{
    struct record record = {0};
    struct error cause = {0};
    struct model *model = acquire_stored(store, name, &record, &cause);
    json_t *description = model ? description_create(model, &(struct origin){name, "", 0}) : NULL;
    model_release(model);
    if (error_status(cause.code) == 422) {
        error_record(err, cause.code, "the stored model can no longer be imported: %s",
                     cause.detail);
        description_cache_add_error(store->unsaved, record.hash, err);
    } else if (!description) {
        error_record_copy(err, &cause);
    }
    return description;
}

/* Makes a stale description again, and writes it to the record if it can. Returns NULL without an
 * error when the name has been replaced since `stale` was read. */
static json_t *refresh(struct store *store, const json_t *stale, struct error *err)
{
    const char *hash = description_text(stale, "hash");
    json_t *fresh = NULL;
    bool known = description_cache_find(store->unsaved, hash, &fresh, err);
    if (!known)
        fresh = describe_content(store, description_text(stale, "name"), err);
    if (strcmp(description_text(fresh, "hash"), hash) != 0) {
        json_decref(fresh);
        return NULL;
    }
    description_copy_origin(fresh, stale);
    if (!data_dir_refresh(store->data_dir, fresh) && !known)
        description_cache_add(store->unsaved, hash, fresh);
    return fresh;
}

static json_t *describe_stored(struct store *store, const char *name, struct error *err)
{
    for (int i = 0; i < OPEN_ATTEMPTS; i++) {
        struct record record;
        json_t *stored = record_load(data_dir_root(store->data_dir), name, &record, err);
        if (!stored || !record.is_stale)
            return stored;
        json_t *fresh = refresh(store, stored, err);
        json_decref(stored);
        if (fresh || err->code != ERR_NONE)
            return fresh;
    }
    error_record(err, ERR_DEADLINE,
                 "the mesh kept being replaced while it was described; try again");
    return NULL;
}

json_t *store_describe(struct store *store, const char *name, struct error *err)
{
    const struct model *demo = find_demo(store, name);
    if (demo) {
        struct origin origin = origin_of_demo(name);
        return description_create(demo, &origin);
    }
    struct mesh_source *source = source_of(store, name);
    return source ? mesh_source_describe(source, name, err) : describe_stored(store, name, err);
}

bool store_summarize(struct store *store, const char *name, struct store_summary *summary,
                     struct error *err)
{
    struct record record = {0};
    if (!mesh_dir_has(store->mesh_dir, name) &&
        read_record(store, name, &record, &(struct error){0}) && !record.is_stale) {
        memcpy(summary->hash, record.hash, DIGEST_SIZE);
        summary->has_warnings = record.has_warnings;
        return true;
    }
    json_t *description = store_describe(store, name, err);
    if (!description)
        return false;
    text_copy(summary->hash, DIGEST_SIZE, description_text(description, "hash"));
    summary->has_warnings = description_has_warnings(description);
    json_decref(description);
    return true;
}

bool store_delete(struct store *store, const char *name, const struct precondition *condition,
                  struct error *err)
{
    if (!check_writable(store, name, "remove it from that folder instead", err) ||
        !data_dir_delete(store->data_dir, name, condition, err))
        return false;
    cache_forget(store->cache, name);
    return true;
}

/* Returns the size of what it appends, as compact JSON. */
static size_t list_one(struct store *store, const char *name, json_t *items)
{
    struct error err = {0};
    json_t *item = store_describe(store, name, &err);
    if (err.code == ERR_MESH_NOT_FOUND)
        return 0;
    if (!item)
        item = json_pack("{ss s{ss ss}}", "name", name, "error", "code", error_wire_code(err.code),
                         "detail", err.detail);
    size_t size = json_dumpb(item, NULL, 0, JSON_COMPACT);
    json_array_append_new(items, item);
    return size;
}

static int64_t time_of(void *context, const char *name)
{
    struct store *store = context;
    if (mesh_dir_has(store->mesh_dir, name))
        return mesh_dir_time_ns(store->mesh_dir, name);
    return record_time_ns(data_dir_root(store->data_dir), name);
}

bool store_list(struct store *store, enum list_order order, struct listed_name *position,
                size_t limit, json_t *items, struct error *err)
{
    struct page page = {.after = *position,
                        .limit = limit + 1,
                        .time_of = order == ORDER_NEWEST ? time_of : NULL,
                        .context = store};
    bool ok = record_list(data_dir_root(store->data_dir), &page, err) &&
              (!store->mesh_dir || mesh_dir_list(store->mesh_dir, &page, err));
    size_t count = ok ? page_sort(&page) : 0, done = 0, bytes = 0;
    const struct listed_name *names = BUFFER_ITEMS(&page.names, struct listed_name);
    double deadline_ms = clock_now_ms() + PAGE_TIMEOUT_MS;
    while (done < MIN(count, limit) && bytes < PAGE_MAX_BYTES &&
           (done == 0 || clock_now_ms() < deadline_ms))
        bytes += list_one(store, names[done++].text, items);
    *position = done < count ? names[done - 1] : (struct listed_name){0};
    buffer_finish(&page.names);
    return ok;
}

uint64_t store_resident_bytes(struct store *store)
{
    return cache_bytes(store->cache);
}
