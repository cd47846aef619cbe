#include "image/spool.h"

#include <unistd.h>

void spool_finish(struct spool *spool)
{
    blob_finish(&spool->file);
    spool->taken = 0;
}

bool spool_put(struct spool *spool, const uint8_t *packet, size_t size, struct error *err)
{
    return (spool->file.fd || blob_begin(&spool->file, BLOB_ON_DISK, err)) &&
           blob_write(&spool->file, &size, sizeof size, err) &&
           blob_write(&spool->file, packet, size, err);
}

static bool read_next(struct spool *spool, void *data, size_t size, struct error *err)
{
    if (pread(spool->file.fd, data, size, (off_t)spool->taken) != (ssize_t)size)
        return fail_errno(err, "read a temporary file");
    spool->taken += size;
    return true;
}

bool spool_take(struct spool *spool, struct buffer *out, struct error *err)
{
    size_t size;
    return read_next(spool, &size, sizeof size, err) &&
           read_next(spool, buffer_extend(out, size), size, err);
}

bool spool_is_empty(const struct spool *spool)
{
    return spool->taken == spool->file.size;
}
