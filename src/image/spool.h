/* Packets that wait on disk until the last one is known, then come back in order. Private to
 * src/image. A zeroed spool is empty. */
#pragma once

#include "base/blob.h"
#include "base/buffer.h"

struct spool {
    struct blob file; /* Never mapped, so that it stays out of memory. */
    size_t taken;     /* Bytes of the file that were read back. */
};

void spool_finish(struct spool *spool);

bool spool_put(struct spool *spool, const uint8_t *packet, size_t size, struct error *err);

/* Appends the oldest packet to `out`. The spool must not be empty. */
bool spool_take(struct spool *spool, struct buffer *out, struct error *err);

bool spool_is_empty(const struct spool *spool);
