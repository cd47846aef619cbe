#include "store/mesh_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "store/disk.h"
#include "store/gather.h"

/* Past this many, all are forgotten at once, which bounds a folder whose names keep changing. */
enum { MAX_FINDINGS = 16384 };

static const char *const extensions[] = {".glb", ".gltf", ".3mf", ".obj", ".fbx",
                                         ".dae", ".ply",  ".off", ".stl", ".zip"};

/* What importing a model came to. The name comes first, as the key. */
struct finding {
    char name[MESH_NAME_SIZE], hash[DIGEST_SIZE];
    json_t *description; /* NULL with an error. */
    struct error error;
    struct buffer watches;
};

struct mesh_dir {
    struct mesh_dir_desc desc;
    char path[PATH_MAX];
    pthread_mutex_t lock;
    void *findings; /* A tsearch tree. */
    size_t finding_count;
};

struct errand {
    struct mesh_dir *dir;
    const char *name;
};

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void destroy_finding(void *finding)
{
    json_decref(((struct finding *)finding)->description);
    buffer_finish(&((struct finding *)finding)->watches);
    free(finding);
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
        tdestroy(dir->findings, destroy_finding);
    free(dir);
}

static bool is_model_name(const char *name)
{
    for (size_t i = 0; i < LENGTH(extensions); i++)
        if (text_ends_like(name, extensions[i]))
            return param_is_mesh_name(name);
    return false;
}

bool mesh_dir_has(const struct mesh_dir *dir, const char *name)
{
    return dir && is_model_name(name) && folder_has(dir->path, name, S_IFREG);
}

/* Takes over the finding's description and watches. */
static void remember(struct mesh_dir *dir, const struct finding *finding)
{
    struct finding *copy = NEW(struct finding);
    *copy = *finding;
    pthread_mutex_lock(&dir->lock);
    if (dir->finding_count == MAX_FINDINGS) {
        tdestroy(dir->findings, destroy_finding);
        dir->findings = NULL;
        dir->finding_count = 0;
    }
    struct finding **place = tsearch(copy, &dir->findings, compare);
    if (!place) {
        destroy_finding(copy);
    } else if (*place == copy) {
        dir->finding_count++;
    } else {
        destroy_finding(*place);
        *place = copy;
    }
    pthread_mutex_unlock(&dir->lock);
}

/* Copies out the finding, without its description and watches, if it still holds. `description`
 * may be NULL; otherwise it gets a reference, which the caller releases in either case. */
static bool recall(struct mesh_dir *dir, const char *name, struct finding *finding,
                   json_t **description)
{
    struct buffer watches = {0};
    pthread_mutex_lock(&dir->lock);
    struct finding **place = tfind(name, &dir->findings, compare);
    if (place) {
        *finding = (struct finding){.error = (*place)->error};
        memcpy(finding->hash, (*place)->hash, DIGEST_SIZE);
        if (description)
            *description = json_incref((*place)->description);
        buffer_append(&watches, (*place)->watches.data, (*place)->watches.size);
    }
    pthread_mutex_unlock(&dir->lock);
    bool holds = place && folder_is_unchanged(dir->path, &watches);
    buffer_finish(&watches);
    return holds;
}

static json_t *describe(const struct mesh_dir *dir, const char *name, const struct model *model)
{
    char path[PATH_MAX + MESH_NAME_SIZE];
    snprintf(path, sizeof path, "%s/%s", dir->path, name);
    struct origin origin = origin_of_file(name, path);
    return description_create(model, &origin);
}

static struct model *load(void *context, struct error *err)
{
    const struct errand *errand = context;
    const struct mesh_dir_desc *desc = &errand->dir->desc;
    struct gather gather;
    struct model *model = NULL;
    if (gather_init(&gather, errand->dir->path, errand->name, desc->max_model_bytes, err)) {
        char hash[DIGEST_SIZE];
        model_hash_upload(&gather.upload, hash);
        model = cache_find(desc->cache, hash, errand->name);
        if (!model)
            model = model_import_kept(desc->importer, &gather.upload, hash, desc->observer, err);
    }
    /* Other failures may pass by themselves. */
    if (model || err->code == ERR_MODEL_UNREADABLE || err->code == ERR_MODEL_EMPTY) {
        struct finding finding = {.error = *err, .watches = gather.watches};
        if (model) {
            memcpy(finding.hash, model->hash, DIGEST_SIZE);
            finding.description = describe(errand->dir, errand->name, model);
        }
        text_copy(finding.name, sizeof finding.name, errand->name);
        gather.watches = (struct buffer){0};
        remember(errand->dir, &finding);
    }
    gather_finish(&gather);
    return model;
}

struct model *mesh_dir_acquire(struct mesh_dir *dir, const char *name, struct error *err)
{
    struct finding finding;
    if (recall(dir, name, &finding, NULL)) {
        if (finding.error.code != ERR_NONE) {
            error_record_copy(err, &finding.error);
            return NULL;
        }
        struct model *model = cache_find(dir->desc.cache, finding.hash, name);
        if (model)
            return model;
    }
    return cache_load(dir->desc.cache, name, name, load, &(struct errand){dir, name}, err);
}

json_t *mesh_dir_describe(struct mesh_dir *dir, const char *name, struct error *err)
{
    struct finding finding;
    json_t *description = NULL;
    if (recall(dir, name, &finding, &description) && description)
        return description;
    json_decref(description);
    struct model *model = mesh_dir_acquire(dir, name, err);
    description = model ? describe(dir, name, model) : NULL;
    model_release(model);
    return description;
}

bool mesh_dir_is_current(struct mesh_dir *dir, const char *name, const char *hash)
{
    struct finding finding;
    return recall(dir, name, &finding, NULL) && strcmp(finding.hash, hash) == 0;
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
