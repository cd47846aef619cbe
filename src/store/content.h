/* An upload's original files, in content/HASH/, beside a claim for each name that refers to them.
 * `root` is the data folder. What changes it needs the folder's lock. */
#pragma once

#include "base/buffer.h"
#include "base/digest.h"
#include "import/upload.h"

bool content_is_hash(const char *text);

/* What content_write makes of an upload, in bytes. */
uint64_t content_measure(const struct upload *upload);

/* Writes and syncs, with no need of the lock. */
bool content_write(int fd, const struct upload *upload, struct error *err);

/* Moves a written draft into place, claims it for `name`, and syncs. Replacing the same content
 * mends any damage to it. */
bool content_install(int root, const char *draft, const char *hash, const char *name,
                     struct error *err);

/* False with errno set. */
bool content_claim(int root, const char *hash, const char *name);
void content_unclaim(int root, const char *hash, const char *name);
bool content_has_claim(int root, const char *hash, const char *name);

/* Whether a name other than `except`, which may be NULL, claims it. True when in doubt. */
bool content_is_claimed(int root, const char *hash, const char *except);

/* Removes it unless it is claimed. */
void content_collect(int root, const char *hash);

/* 0 when it is not there. */
uint64_t content_size(int root, const char *hash);

/* Needs no lock. -1 with errno set. */
int content_open(int root, const char *hash);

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
