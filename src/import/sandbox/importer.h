/* Turns uploads into assets, each in a sandboxed process of its own. */
#pragma once

#include "asset/asset.h"
#include "import/upload.h"

/* Each limit is the setting that its comment names. */
struct import_limits {
    int64_t max_triangles;    /* --max-triangles, after instancing; also bounds points and lines. */
    int64_t memory_mb;        /* --import-memory-mb */
    double timeout_s;         /* --timeout: for waiting, and again for processor time. */
    int64_t parallel;         /* --imports: how many run at once. The rest wait. */
    int64_t max_unpacked_mb;  /* --max-unpacked-mb: for archives, and again for decoded textures. */
    int64_t max_texture_side; /* --max-texture-side */
    uint64_t texture_bytes;   /* A model's textures are scaled down to this; 0 for never. */
};

struct importer;

/* Fails when this system cannot confine a parser. */
struct importer *importer_create(const struct import_limits *limits, struct error *err);
void importer_destroy(struct importer *importer);

/* Lets one small upload at a time be tried with this much heap and a moment of processor time, when
 * other imports have all the slots or the memory. Call it before the first import. */
void importer_allow_quick(struct importer *importer, uint64_t heap_bytes);

/* Any thread. Fails running and waiting imports, and those to come, with ERR_SHUTTING_DOWN. */
void importer_stop(struct importer *importer);

/* Any thread; blocks. On success the caller owns `sealed`, and `asset` is a checked view of it.
 * `sealed` holds its lease of the memory budget.
 * A parser that crashes, or passes the limit on processor time or memory, is an error with status
 * 422, and too long a wait is a 503. One whose upload is abandoned is ended. */
bool importer_run(struct importer *importer, const struct upload *upload, struct blob *sealed,
                  struct asset *asset, struct error *err);

/* Any thread; blocks. Reads only as much of the model as it takes to ask `upload->broker` for its
 * side files. Of a damaged model, it finds those that are named before the damage. */
void importer_find_files(struct importer *importer, const struct upload *upload);

/* The main function of `facetd IMPORTER_COMMAND`, which importer_create starts. */
#define IMPORTER_COMMAND "internal-importer"
int importer_main(void);
