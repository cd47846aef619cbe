/* An asset in the daemon, shared by the store and by the frames that draw it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "base/digest.h"
#include "import/sandbox/importer.h"

/* Is called when a model is gone, so that what was derived from it can go too. */
struct model_observer {
    void (*released)(void *context, uint64_t model_id);
    void *context;
};

/* What a worker measured on a model for framing, under a digest of what it was asked. */
struct measurement {
    char key[DIGEST_SIZE];
    struct buffer bytes;
};

enum { MODEL_MEASUREMENTS = 6 };

/* Read-only once it is shared, except for the atomics, and the measurements that `lock` guards. */
struct model {
    atomic_int references;
    uint64_t id;
    atomic_bool was_drawn;  /* So some worker has made its mipmaps. */
    char hash[DIGEST_SIZE]; /* Of the upload; empty when nothing needs it. */
    struct blob blob;
    struct asset asset;
    const struct model_observer *observer; /* May be NULL. */

    pthread_mutex_t lock;
    struct measurement measurements[MODEL_MEASUREMENTS]; /* The most recently used comes first. */
};

/* Every function that returns a model returns one reference to it. */
struct model *model_demo(size_t index, const struct model_observer *observer, struct error *err);
struct model *model_retain(struct model *model);

/* Copies an asset that this process has put together. The model has no hash. */
struct model *model_of_asset(const struct asset *asset, const struct model_observer *observer,
                             struct error *err);

/* Checks a sealed asset that is not trusted. If it passes, the model takes the blob, and leaves it
 * empty. */
struct model *model_of_blob(struct blob *sealed, const char *hash,
                            const struct model_observer *observer, struct error *err);

/* Imports an upload that is drawn once. Its hash is computed while the importer runs. */
struct model *model_import_once(struct importer *importer, const struct upload *upload,
                                const struct model_observer *observer, struct error *err);

/* Imports an upload that is kept under `hash`, from model_hash_upload. It gets levels of detail,
 * and depends on nothing that the hash leaves out. */
struct model *model_import_kept(struct importer *importer, const struct upload *upload,
                                const char *hash, const struct model_observer *observer,
                                struct error *err);

/* Any thread; accepts NULL. */
void model_release(struct model *model);

/* The model's warnings, as printable UTF-8. Returns NULL past the last. */
const char *model_warning(const struct model *model, size_t index);

/* For one file, the SHA-256 of its bytes. The hash of an upload with a broker covers the side files
 * that have been read, so it is known only after the import. */
void model_hash_upload(const struct upload *upload, char hash[DIGEST_SIZE]);

/* A model keeps its latest measurements. Recalling one appends it to `bytes`. Any thread. */
void model_remember(struct model *model, const char *key, const struct buffer *bytes);
bool model_recall(struct model *model, const char *key, struct buffer *bytes);
