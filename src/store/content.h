/* An upload's original files, in content/HASH/, beside a claim for each name that refers to them.
 * `root` is the data folder. A claim is an empty file that acts as a reference count.
 * Functions that change anything need the folder's lock. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/digest.h"
#include "import/upload.h"

/* What has been imported from content is cached in this folder, as KEY/HASH; see asset_cache.h. */
#define CONTENT_ASSETS "assets"

/* Relative to the data folder. */
struct content_path {
    char text[sizeof "content//" + 2 * DIGEST_SIZE];
};

struct content_path content_asset_path(const char *key, const char *hash);

bool content_is_hash(const char *text);

/* How many bytes content_write writes for an upload. */
uint64_t content_measure(const struct upload *upload);

/* Writes and syncs. It does not need the lock. */
bool content_write(int fd, const struct upload *upload, struct error *err);

/* Moves a written temporary file into place, claims it for `name`, and syncs. Replacing the same
 * content repairs any damage to it. */
bool content_install(int root, const char *temp, const char *hash, const char *name,
                     struct error *err);

/* content_claim sets errno when it fails. */
bool content_claim(int root, const char *hash, const char *name);
void content_unclaim(int root, const char *hash, const char *name);
bool content_has_claim(int root, const char *hash, const char *name);

/* Whether a name other than `except`, which may be NULL, claims it. True when in doubt. */
bool content_is_claimed(int root, const char *hash, const char *except);

/* Removes the content and its cached assets, unless it is claimed. */
void content_collect(int root, const char *hash);

/* Needs no lock. False when the content is missing. */
bool content_stat(int root, const char *hash, struct stat *status);

/* Returns 0 when the content is missing. */
uint64_t content_size(int root, const char *hash);

/* Needs no lock. Returns a descriptor, or -1 with errno set. */
int content_open(int root, const char *hash);

/* Needs no lock. The name is empty for a lone file, and for content that cannot be read. */
void content_read_model_name(int root, const char *hash, char name[UPLOAD_NAME_SIZE]);

/* An upload read back. It needs content_finish even after a failure. */
struct content {
    struct blob bytes;
    struct buffer files;
    struct upload upload;
};

/* Borrows `fd`. Bytes that do not have the hash are ERR_MESH_DAMAGED. */
bool content_init(struct content *content, int fd, const char *hash, struct error *err);
void content_finish(struct content *content);

/* Records ERR_MESH_DAMAGED. Always false. */
bool content_refuse_damaged(const char *hash, struct error *err);
