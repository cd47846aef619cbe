/* A flat mesh in the daemon, shared by the store and by the frames that draw it. */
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

/* Read-only once it is shared, except for the effect bounds, which `lock` guards. */
struct model {
    atomic_int references;
    uint64_t id;
    char hash[DIGEST_SIZE]; /* Of the upload; empty when nothing needs it. */
    struct blob flat;
    struct mesh mesh;
    const struct model_observer *observer; /* May be NULL. */

    pthread_mutex_t lock;
    char effect_bounds_key[DIGEST_SIZE];
    struct buffer effect_bounds;
};

/* Every function that returns a model returns one reference to it. */
struct model *model_demo(size_t index, const struct model_observer *observer, struct error *err);
struct model *model_retain(struct model *model);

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

/* A model caches the last effect bounds measured on it (render/effect_bounds.h). Any thread. */
void model_remember_bounds(struct model *model, const char *key, const struct buffer *points);
bool model_recall_bounds(struct model *model, const char *key, struct buffer *points);
