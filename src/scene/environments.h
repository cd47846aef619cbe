/* What `light.environment` can choose: the studio, and then the files of --environments-dir.
 * The daemon prefilters the files once, into a pack that its workers share. */
#pragma once

#include "base/blob.h"
#include "base/digest.h"
#include "image/prefilter.h"
#include "scene/scene.h"

struct environment {
    char name[ASSET_NAME_SIZE];
    char *path;             /* NULL for the studio. */
    char hash[DIGEST_SIZE]; /* Of its map, once it is loaded; empty for the studio. */
};

struct environments {
    struct environment *items;
    size_t count;
    struct blob pack; /* The map of each file, in order. */
};

/* Lists the folder, which may be "", without opening a file. Needs environments_finish even after a
 * failure. */
bool environments_init(struct environments *environments, const char *folder, struct error *err);
void environments_finish(struct environments *environments);

/* Leaves only the studio and the file at `path`, and makes the scene choose that file. If `path` is
 * empty, the scene gets the studio. For a command, which need not load the others. */
void environments_keep_only(struct environments *environments, const char *path,
                            struct scene *scene);

/* Reads and prefilters every file. Fails when the pack would be larger than `max_bytes`. */
bool environments_load(struct environments *environments, uint64_t max_bytes, struct error *err);

/* The one that the scene names. Returns NULL, with an error that lists the names, if there is none.
 */
const struct environment *environments_find(const struct environments *environments,
                                            const struct scene *scene, struct error *err);

/* The map of the environment of this index, which is not the studio's. */
const struct prefiltered_map *environments_map(const struct blob *pack, uint32_t index);
