#include "store/mesh_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "import/formats.h"
#include "store/disk.h"
#include "store/folder.h"

/* Past this many, all are forgotten at once, which bounds a folder whose names keep changing. */
enum { MAX_RESULTS = 16384 };

/* The result of importing a model, and what it depended on. The name comes first, as the key. */
struct result {
    char name[MESH_NAME_SIZE], hash[DIGEST_SIZE];
    json_t *description; /* NULL with an error. */
    struct error error;
    struct buffer stamps;  /* For folder_is_unchanged. */
    struct buffer lookups; /* For broker_replay. */
};

struct mesh_dir {
    struct mesh_dir_desc desc;
    char path[PATH_MAX];
    pthread_mutex_t lock;
    void *results; /* A tsearch tree. */
    size_t result_count;
};

struct load_context {
    struct mesh_dir *dir;
    const char *name;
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

struct mesh_dir *mesh_dir_create(const struct mesh_dir_desc *desc, struct error *err)
{
    DIR *listing = disk_list(AT_FDCWD, desc->path);
    if (!listing) {
        error_record(err, ERR_BAD_VALUE, "cannot read the folder %.700s: %s; correct --mesh-dir",
                     desc->path, strerror(errno));
        return NULL;
    }
    disk_close_list(listing);
    struct mesh_dir *dir = NEW(struct mesh_dir);
    *dir = (struct mesh_dir){.desc = *desc, .lock = PTHREAD_MUTEX_INITIALIZER};
    text_copy(dir->path, sizeof dir->path, desc->path);
    return dir;
}

void mesh_dir_destroy(struct mesh_dir *dir)
{
    if (dir)
        tdestroy(dir->results, destroy_result);
    free(dir);
}

static bool is_model_name(const char *name)
{
    return model_format_of(name) && param_is_mesh_name(name);
}

bool mesh_dir_has(const struct mesh_dir *dir, const char *name)
{
    return dir && is_model_name(name) && folder_has_file(dir->path, name);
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

static void save_result(struct mesh_dir *dir, const struct result *result)
{
    struct result *copy = NEW(struct result);
    *copy = copy_result(result);
    pthread_mutex_lock(&dir->lock);
    if (dir->result_count == MAX_RESULTS) {
        tdestroy(dir->results, destroy_result);
        dir->results = NULL;
        dir->result_count = 0;
    }
    struct result **place = tsearch(copy, &dir->results, compare);
    if (!place) {
        destroy_result(copy);
    } else if (*place == copy) {
        dir->result_count++;
    } else {
        destroy_result(*place);
        *place = copy;
    }
    pthread_mutex_unlock(&dir->lock);
}

/* Copies out the last result for the name, current or not. It needs finish_result either way. */
static bool find_result(struct mesh_dir *dir, const char *name, struct result *result)
{
    pthread_mutex_lock(&dir->lock);
    struct result **place = tfind(name, &dir->results, compare);
    *result = place ? copy_result(*place) : (struct result){0};
    pthread_mutex_unlock(&dir->lock);
    return place;
}

/* The same, but false when one of the model's files has changed since. */
static bool find_current(struct mesh_dir *dir, const char *name, struct result *result)
{
    return find_result(dir, name, result) && folder_is_unchanged(dir->path, &result->stamps);
}

static json_t *describe(const struct mesh_dir *dir, const char *name, const struct model *model)
{
    char path[PATH_MAX + MESH_NAME_SIZE];
    snprintf(path, sizeof path, "%s/%s", dir->path, name);
    struct origin origin = origin_of_file(name, path);
    return description_create(model, &origin);
}

/* Returns the model if its files, read again, are those from which `last` was made. */
static struct model *confirm(struct broker *broker, struct model *cached, const struct result *last)
{
    char hash[DIGEST_SIZE];
    if (!broker_replay(broker, &last->lookups))
        return NULL;
    model_hash_upload(&broker->upload, hash);
    return strcmp(hash, cached->hash) == 0 ? model_retain(cached) : NULL;
}

static struct model *import(const struct mesh_dir *dir, struct broker *broker, struct error *err)
{
    struct model *model =
        model_import_kept(dir->desc.importer, &broker->upload, "", dir->desc.observer, err);
    if (model)
        model_hash_upload(&broker->upload, model->hash);
    return model;
}

/* Reads the model's files and saves the result. A `cached` model is confirmed, not imported. */
static struct model *read_model(struct mesh_dir *dir, const char *name, struct model *cached,
                                const struct result *last, struct error *err)
{
    struct folder folder = {.root = dir->path};
    struct broker broker;
    struct model *model = NULL;
    if (broker_init(&broker, folder_backend(&folder), name, dir->desc.max_model_bytes, err))
        model = cached ? confirm(&broker, cached, last) : import(dir, &broker, err);
    /* Other failures may pass by themselves, so they are not saved. */
    if (model || err->code == ERR_MODEL_UNREADABLE || err->code == ERR_MODEL_EMPTY) {
        struct result result = {.error = *err, .stamps = folder.stamps, .lookups = broker.log};
        text_copy(result.name, sizeof result.name, name);
        if (model) {
            memcpy(result.hash, model->hash, DIGEST_SIZE);
            result.description = describe(dir, name, model);
        }
        save_result(dir, &result);
        json_decref(result.description);
    }
    broker_finish(&broker);
    folder_finish(&folder);
    return model;
}

/* Files are often touched or replaced without a change, and reading costs less than importing. */
static struct model *load(void *context, struct error *err)
{
    const struct load_context *load = context;
    struct mesh_dir *dir = load->dir;
    struct result last;
    struct model *cached = find_result(dir, load->name, &last)
                               ? cache_find(dir->desc.cache, last.hash, load->name)
                               : NULL;
    struct model *model =
        cached ? read_model(dir, load->name, cached, &last, &(struct error){0}) : NULL;
    model_release(cached);
    finish_result(&last);
    return model ? model : read_model(dir, load->name, NULL, NULL, err);
}

struct model *mesh_dir_acquire(struct mesh_dir *dir, const char *name, struct error *err)
{
    struct result result;
    bool current = find_current(dir, name, &result);
    finish_result(&result);
    if (current && result.error.code != ERR_NONE) {
        error_record_copy(err, &result.error);
        return NULL;
    }
    struct model *model = current ? cache_find(dir->desc.cache, result.hash, name) : NULL;
    if (model)
        return model;
    return cache_load(dir->desc.cache, name, name, load, &(struct load_context){dir, name}, err);
}

json_t *mesh_dir_describe(struct mesh_dir *dir, const char *name, struct error *err)
{
    struct result result;
    json_t *description = find_current(dir, name, &result) ? json_incref(result.description) : NULL;
    finish_result(&result);
    if (description)
        return description;
    struct model *model = mesh_dir_acquire(dir, name, err);
    description = model ? describe(dir, name, model) : NULL;
    model_release(model);
    return description;
}

bool mesh_dir_is_current(struct mesh_dir *dir, const char *name, const char *hash)
{
    struct result result;
    bool current = find_current(dir, name, &result) && strcmp(result.hash, hash) == 0;
    finish_result(&result);
    return current;
}

bool mesh_dir_list(const struct mesh_dir *dir, struct page *list, struct error *err)
{
    DIR *listing = disk_list(AT_FDCWD, dir->path);
    if (!listing)
        return fail_errno(err, "list --mesh-dir");
    for (const char *name; (name = disk_next(listing));)
        if (is_model_name(name))
            page_offer(list, name);
    disk_close_list(listing);
    return true;
}
