#include "store/model.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "import/side_files/broker.h"
#include "mesh/demo.h"

static struct model *create(const struct model_observer *observer)
{
    static atomic_uint_least64_t last_id;
    struct model *model = NEW(struct model);
    model->references = 1;
    model->id = ++last_id;
    model->observer = observer;
    pthread_mutex_init(&model->lock, NULL);
    return model;
}

static struct model *import(struct importer *importer, const struct upload *upload,
                            const struct model_observer *observer, struct error *err)
{
    struct model *model = create(observer);
    if (importer_run(importer, upload, &model->flat, &model->mesh, err))
        return model;
    free(model);
    return NULL;
}

/* The hash of several files is that of a listing of their hashes and names. */
struct listing {
    const struct upload *upload;
    struct buffer text;
};

static void list_file(struct listing *listing, const char *hash, const char *name)
{
    buffer_printf(&listing->text, "%s %s%c", hash, name, '\0');
}

/* Lists the files that came with the upload. It may run beside the import. */
static void *list_uploaded(void *context)
{
    struct listing *listing = context;
    const struct upload *upload = listing->upload;
    for (size_t i = 0; i < upload->file_count; i++) {
        char hash[DIGEST_SIZE];
        digest_hex(upload->bytes->data + upload->files[i].offset, upload->files[i].size, hash);
        list_file(listing, hash, upload->files[i].name);
    }
    return NULL;
}

/* Adds the files that the broker has read, and gives the hash. */
static void finish_listing(struct listing *listing, char hash[DIGEST_SIZE])
{
    const struct broker *broker = listing->upload->broker;
    size_t count = listing->upload->file_count;
    for (size_t i = 0; broker && i < broker->file_count; i++, count++)
        list_file(listing, broker->files[i].hash, broker->files[i].name);
    if (count == 1)
        text_copy(hash, DIGEST_SIZE, (const char *)listing->text.data);
    else
        digest_hex(listing->text.data, listing->text.size, hash);
    buffer_finish(&listing->text);
}

struct model *model_import_once(struct importer *importer, const struct upload *upload,
                                const struct model_observer *observer, struct error *err)
{
    struct listing listing = {.upload = upload};
    char hash[DIGEST_SIZE];
    pthread_t thread;
    bool threaded = pthread_create(&thread, NULL, list_uploaded, &listing) == 0;
    struct model *model = import(importer, upload, observer, err);
    if (threaded)
        pthread_join(thread, NULL);
    else
        list_uploaded(&listing);
    finish_listing(&listing, hash);
    if (model)
        text_copy(model->hash, sizeof model->hash, hash);
    return model;
}

struct model *model_import_kept(struct importer *importer, const struct upload *upload,
                                const char *hash, const struct model_observer *observer,
                                struct error *err)
{
    struct upload kept = *upload;
    struct upload_file nameless = {.offset = upload->files->offset, .size = upload->files->size};
    kept.to_keep = true;
    if (kept.file_count == 1 && !kept.broker)
        kept.files = &nameless;
    struct model *model = import(importer, &kept, observer, err);
    if (model)
        text_copy(model->hash, sizeof model->hash, hash);
    return model;
}

struct model *model_demo(size_t index, const struct model_observer *observer, struct error *err)
{
    struct model *model = create(observer);
    if (!demo_build(index, &model->flat, err)) {
        free(model);
        return NULL;
    }
    mesh_view(&model->mesh, &model->flat);
    digest_hex(model->flat.data, model->flat.size, model->hash);
    return model;
}

struct model *model_retain(struct model *model)
{
    model->references++;
    return model;
}

void model_release(struct model *model)
{
    if (!model || --model->references > 0)
        return;
    if (model->observer)
        model->observer->released(model->observer->context, model->id);
    blob_finish(&model->flat);
    buffer_finish(&model->effect_bounds);
    free(model);
}

const char *model_warning(const struct model *model, size_t index)
{
    return index < model->mesh.info->warning_count ? model->mesh.info->warnings[index] : NULL;
}

void model_hash_upload(const struct upload *upload, char hash[DIGEST_SIZE])
{
    struct listing listing = {.upload = upload};
    list_uploaded(&listing);
    finish_listing(&listing, hash);
}

void model_remember_bounds(struct model *model, const char *key, const struct buffer *points)
{
    pthread_mutex_lock(&model->lock);
    text_copy(model->effect_bounds_key, sizeof model->effect_bounds_key, key);
    model->effect_bounds.size = 0;
    buffer_append(&model->effect_bounds, points->data, points->size);
    pthread_mutex_unlock(&model->lock);
}

bool model_recall_bounds(struct model *model, const char *key, struct buffer *points)
{
    pthread_mutex_lock(&model->lock);
    bool known = strcmp(model->effect_bounds_key, key) == 0;
    if (known)
        buffer_append(points, model->effect_bounds.data, model->effect_bounds.size);
    pthread_mutex_unlock(&model->lock);
    return known;
}
