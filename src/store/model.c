#include "store/model.h"

#include <string.h>

#include "asset/check.h"
#include "asset/demo.h"
#include "base/memory.h"
#include "base/text.h"
#include "import/side_files/broker.h"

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
    if (importer_run(importer, upload, &model->blob, &model->asset, err))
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
    if (!demo_build(index, &model->blob, err)) {
        free(model);
        return NULL;
    }
    asset_view(&model->asset, &model->blob);
    digest_hex(model->blob.data, model->blob.size, model->hash);
    return model;
}

struct model *model_of_asset(const struct asset *asset, const struct model_observer *observer,
                             struct error *err)
{
    struct model *model = create(observer);
    if (!blob_begin(&model->blob, BLOB_IN_MEMORY, err) || !asset_write(asset, &model->blob, err)) {
        model_release(model);
        return NULL;
    }
    asset_view(&model->asset, &model->blob);
    return model;
}

struct model *model_of_blob(struct blob *sealed, const char *hash,
                            const struct model_observer *observer, struct error *err)
{
    struct asset asset;
    if (!asset_open(&asset, sealed, err))
        return NULL;
    struct model *model = create(observer);
    model->asset = asset;
    model->blob = *sealed;
    *sealed = (struct blob){0};
    text_copy(model->hash, sizeof model->hash, hash);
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
    blob_finish(&model->blob);
    asset_finish(&model->asset);
    for (size_t i = 0; i < MODEL_MEASUREMENTS; i++)
        buffer_finish(&model->measurements[i].bytes);
    free(model);
}

const char *model_warning(const struct model *model, size_t index)
{
    return index < model->asset.info->warning_count ? model->asset.info->warnings[index] : NULL;
}

void model_hash_upload(const struct upload *upload, char hash[DIGEST_SIZE])
{
    struct listing listing = {.upload = upload};
    list_uploaded(&listing);
    finish_listing(&listing, hash);
}

/* Moves the measurement with this key to the front, or else the least recently used one. */
static struct measurement *promote(struct model *model, const char *key)
{
    struct measurement *all = model->measurements;
    size_t place = 0;
    while (place + 1 < MODEL_MEASUREMENTS && strcmp(all[place].key, key) != 0)
        place++;
    struct measurement found = all[place];
    memmove(all + 1, all, place * sizeof *all);
    all[0] = found;
    return all;
}

void model_remember(struct model *model, const char *key, const struct buffer *bytes)
{
    pthread_mutex_lock(&model->lock);
    struct measurement *measurement = promote(model, key);
    text_copy(measurement->key, sizeof measurement->key, key);
    buffer_finish(&measurement->bytes);
    buffer_append(&measurement->bytes, bytes->data, bytes->size);
    pthread_mutex_unlock(&model->lock);
}

bool model_recall(struct model *model, const char *key, struct buffer *bytes)
{
    pthread_mutex_lock(&model->lock);
    bool known = false;
    for (size_t i = 0; i < MODEL_MEASUREMENTS; i++)
        known |= strcmp(model->measurements[i].key, key) == 0;
    if (known) {
        const struct measurement *measurement = promote(model, key);
        buffer_append(bytes, measurement->bytes.data, measurement->bytes.size);
    }
    pthread_mutex_unlock(&model->lock);
    return known;
}
