/* Bytes that processes share without copying: an anonymous file, mapped read-only.
 * Write one with blob_begin, blob_write and blob_seal, or take another process's with blob_adopt.
 * A zeroed blob is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/budget.h"

enum blob_backing {
    BLOB_IN_MEMORY, /* The caller accounts for it. */
    BLOB_BUFFERED,  /* In memory while ACCOUNT_BUFFERS has room, and then moved to disk. */
    /* In $TMPDIR, for what may be large. It cannot be adopted as sealed. If that folder is in
     * memory, the blob counts against ACCOUNT_BUFFERS, and a write fails when that is full. */
    BLOB_ON_DISK,
};

struct blob {
    const uint8_t *data; /* Set once sealed or adopted, even when the size is 0. */
    size_t size;
    int fd; /* 0 when empty. */
    enum blob_backing backing;
    struct lease lease; /* Given back by blob_finish. */
};

/* Whether $TMPDIR is a tmpfs. */
bool blob_disk_is_memory(void);

/* From now on, this process exits as out of memory when it writes a larger blob. */
void blob_limit_size(uint64_t bytes);

bool blob_begin(struct blob *blob, enum blob_backing backing, struct error *err);
bool blob_write(struct blob *blob, const void *data, size_t size, struct error *err);

/* Makes a blob that is in memory, sealed or not, BLOB_BUFFERED or BLOB_ON_DISK. */
bool blob_move(struct blob *blob, enum blob_backing backing, struct error *err);

/* Replaces bytes that have been written. */
bool blob_rewrite(struct blob *blob, size_t offset, const void *data, size_t size,
                  struct error *err);

/* Maps what was written. A blob in memory can never change again, in any process. */
bool blob_seal(struct blob *blob, struct error *err);

/* Begins a blob in memory, writes `data` and seals it. */
bool blob_init_copy(struct blob *blob, const void *data, size_t size, struct error *err);

/* Reads a file, or a pipe, to its end. */
bool blob_init_file(struct blob *blob, const char *path, struct error *err);

/* Maps a whole file. Owns `fd` from here on, even when it fails. */
bool blob_adopt(struct blob *blob, int fd, struct error *err);

/* Adopts from a sender that is not trusted, and refuses a file that could still change. */
bool blob_adopt_sealed(struct blob *blob, int fd, struct error *err);

void blob_finish(struct blob *blob);
