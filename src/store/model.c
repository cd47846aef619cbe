#include "store/model.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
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

struct hashing {
    const struct upload *upload;
    char hash[DIGEST_SIZE];
};

static void *hash_upload(void *context)
{
    struct hashing *hashing = context;
    model_hash_upload(hashing->upload, hashing->hash);
    return NULL;
}

struct model *model_import_once(struct importer *importer, const struct upload *upload,
                                const struct model_observer *observer, struct error *err)
{
    struct hashing hashing = {.upload = upload};
    pthread_t thread;
    bool threaded = pthread_create(&thread, NULL, hash_upload, &hashing) == 0;
    struct model *model = import(importer, upload, observer, err);
    if (threaded)
        pthread_join(thread, NULL);
    else
        hash_upload(&hashing);
    if (model)
        text_copy(model->hash, sizeof model->hash, hashing.hash);
    return model;
}

struct model *model_import_kept(struct importer *importer, const struct upload *upload,
                                const char *hash, const struct model_observer *observer,
                                struct error *err)
{
    struct upload kept = *upload;
    struct upload_file nameless = {.offset = upload->files->offset, .size = upload->files->size};
    kept.to_keep = true;
    if (kept.file_count == 1)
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
    struct buffer listing = {0};
    for (size_t i = 0; i < upload->file_count; i++) {
        const struct upload_file *file = &upload->files[i];
        digest_hex(upload->bytes->data + file->offset, file->size, hash);
        buffer_printf(&listing, "%s %s%c", hash, file->name, '\0');
    }
    if (upload->file_count > 1)
        digest_hex(listing.data, listing.size, hash);
    buffer_finish(&listing);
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
