/* No parser ever waits for the network, because it would hold a slot that uploads need. An import
 * that asks for a file that is not here yet is ended. A dry run then finds the other files, they
 * are fetched together, and the import starts over. */
#include "store/mesh_url.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "store/disk.h"
#include "store/fetch.h"

enum { MAX_OBJECTS = 4 * UPLOAD_MAX_FILES }; /* For one model, missing ones included. */

struct mesh_url {
    double ttl_ms, timeout_ms;
    uint64_t max_model_bytes;
    struct fetcher *fetcher;
    struct mesh_source *source;
};

/* What an object was like when a model was made from it. */
struct stamp {
    char path[UPLOAD_NAME_SIZE], etag[ETAG_SIZE];
    bool is_missing;
};

/* The context of the broker's backend, for one load. */
struct backend {
    struct download download;
    struct buffer stamps; /* struct stamp, for each object that the current import has asked for. */
    bool is_dry_run;
    bool has_wanted; /* An object was asked for that has not been fetched. */
};

/* Adds the object if it is new. Returns NULL when there are too many. */
static struct object *find_object(struct download *download, const char *path)
{
    size_t count = BUFFER_COUNT(&download->objects, struct object);
    for (size_t i = 0; i < count; i++)
        if (strcmp(BUFFER_ITEMS(&download->objects, struct object)[i].path, path) == 0)
            return &BUFFER_ITEMS(&download->objects, struct object)[i];
    if (count == MAX_OBJECTS)
        return NULL;
    struct object *object = BUFFER_PUSH(&download->objects, struct object);
    *object = (struct object){.state = OBJECT_WANTED};
    text_copy(object->path, sizeof object->path, path);
    return object;
}

static void add_stamp(struct buffer *stamps, const struct object *object)
{
    for (size_t i = 0; i < BUFFER_COUNT(stamps, struct stamp); i++)
        if (strcmp(BUFFER_ITEMS(stamps, struct stamp)[i].path, object->path) == 0)
            return;
    struct stamp *stamp = BUFFER_PUSH(stamps, struct stamp);
    memcpy(stamp->path, object->path, sizeof stamp->path);
    memcpy(stamp->etag, object->etag, sizeof stamp->etag);
    stamp->is_missing = object->state == OBJECT_MISSING;
}

static bool copy_object(const struct object *object, struct blob *bytes, struct error *err)
{
    return object->bytes.size == 0 ||
           (lseek(object->bytes.fd, 0, SEEK_SET) == 0 &&
            disk_copy(object->bytes.fd, object->bytes.size, bytes, err)) ||
           fail_errno(err, "read a fetched file");
}

static enum backend_result read_object(void *context, const char *path, uint64_t max_size,
                                       struct blob *bytes, struct error *err)
{
    struct backend *backend = context;
    if (!param_is_mesh_path(path))
        return BACKEND_MISSING;
    struct object *object = find_object(&backend->download, path);
    if (!object) {
        error_record(err, ERR_LIMIT, "the model names over %d paths; pack its files in a ZIP",
                     MAX_OBJECTS);
        return BACKEND_FAILED;
    }
    if (object->state == OBJECT_WANTED || object->state == OBJECT_UNCHANGED) {
        object->state = OBJECT_WANTED;
        object->etag[0] = '\0';
        backend->has_wanted = true;
        if (backend->is_dry_run)
            return BACKEND_MISSING;
        error_record(err, ERR_INTERNAL, "%s has not been fetched", path);
        return BACKEND_FAILED;
    }
    add_stamp(&backend->stamps, object);
    if (object->state == OBJECT_MISSING)
        return BACKEND_MISSING;
    if (object->state == OBJECT_TOO_LARGE || object->bytes.size > max_size)
        return BACKEND_TOO_LARGE;
    return copy_object(object, bytes, err) ? BACKEND_READ : BACKEND_FAILED;
}

/* Fetches each stamped object unless it still has its ETag. Returns whether all are as they were.
 */
static bool revalidate(const struct mesh_url *url, struct download *download,
                       const struct buffer *stamps, struct error *err)
{
    size_t count = BUFFER_COUNT(stamps, struct stamp);
    const struct stamp *items = BUFFER_ITEMS(stamps, struct stamp);
    for (size_t i = 0; i < count; i++)
        memcpy(find_object(download, items[i].path)->etag, items[i].etag, ETAG_SIZE);
    bool same = fetcher_run(url->fetcher, download, err);
    for (size_t i = 0; same && i < count; i++)
        same = BUFFER_ITEMS(&download->objects, struct object)[i].state ==
               (items[i].is_missing ? OBJECT_MISSING : OBJECT_UNCHANGED);
    return same;
}

static struct model *fetch_and_read(const struct mesh_url *url, const struct source_load *load,
                                    struct backend *backend, struct error *err)
{
    struct broker_backend files = {.read = read_object, .context = backend};
    struct download *download = &backend->download;
    find_object(download, load->name);
    while (fetcher_run(url->fetcher, download, err)) {
        const struct object *own = find_object(download, load->name);
        time_t modified = own->modified;
        if (own->state == OBJECT_MISSING) {
            error_record(err, ERR_MESH_NOT_FOUND,
                         "there is no mesh \"%s\", neither here nor under --mesh-url", load->name);
            break;
        }
        backend->is_dry_run = BUFFER_COUNT(&download->objects, struct object) > 1;
        if (backend->is_dry_run && own->state == OBJECT_FETCHED) {
            source_load_find_files(load, files);
            if (!fetcher_run(url->fetcher, download, err))
                break;
        }
        struct error cause = {0};
        backend->is_dry_run = backend->has_wanted = false;
        backend->stamps.size = 0;
        struct model *model = source_load_read(load, files, &backend->stamps, modified, &cause);
        if (model)
            return model;
        if (!backend->has_wanted) {
            error_record_copy(err, &cause);
            break;
        }
    }
    return NULL;
}

static struct model *load_model(void *context, const struct source_load *load, struct error *err)
{
    const struct mesh_url *url = context;
    struct backend backend = {
        .download = {.max_bytes = url->max_model_bytes, .time_left_ms = url->timeout_ms}};
    struct model *model = NULL;
    if (load->last_stamps && revalidate(url, &backend.download, load->last_stamps, err))
        model = source_load_renew(load, err);
    else if (err->code == ERR_NONE)
        model = fetch_and_read(url, load, &backend, err);
    fetcher_finish_download(url->fetcher, &backend.download);
    buffer_finish(&backend.stamps);
    return model;
}

static bool is_current(void *context, const struct buffer *stamps, double age_ms)
{
    const struct mesh_url *url = context;
    (void)stamps;
    return age_ms < url->ttl_ms;
}

struct mesh_url *mesh_url_create(const struct mesh_url_desc *desc, struct error *err)
{
    struct fetcher *fetcher = fetcher_create(desc->url, err);
    if (!fetcher)
        return NULL;
    struct mesh_url *url = NEW(struct mesh_url);
    *url = (struct mesh_url){
        desc->ttl_s * 1e3, desc->timeout_s * 1e3, desc->source.max_model_bytes, fetcher,
        mesh_source_create(&desc->source, (struct source_driver){is_current, load_model, url})};
    return url;
}

void mesh_url_destroy(struct mesh_url *url)
{
    if (!url)
        return;
    mesh_source_destroy(url->source);
    fetcher_destroy(url->fetcher);
    free(url);
}

void mesh_url_stop(struct mesh_url *url)
{
    fetcher_stop(url->fetcher);
}

bool mesh_url_accepts(const struct mesh_url *url, const char *name)
{
    return url && param_is_mesh_path(name) && !path_is_hidden(name) &&
           !text_starts_with(name, DEMO_PREFIX);
}

struct mesh_source *mesh_url_source(const struct mesh_url *url)
{
    return url->source;
}
