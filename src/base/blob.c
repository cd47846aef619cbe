#include "base/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/memory.h"

/* Up to here a blob always fits, so that large ones cannot shut out JSON and thumbnails. */
#define SMALL_BYTES (MIB / 16)

enum { SEALS = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW };

static uint64_t size_limit = UINT64_MAX;

void blob_limit_size(uint64_t bytes)
{
    size_limit = bytes;
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

bool blob_disk_is_memory(void)
{
    struct statfs system;
    return statfs(temporary_folder(), &system) == 0 && system.f_type == TMPFS_MAGIC;
}

static int open_temporary(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/facetd-XXXXXX", temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static bool fail_temporary(const char *action, struct error *err)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return fail(err, ERR_TEMP_FULL,
                    "the folder for temporary files is full; try again, or give TMPDIR more room");
    return fail_errno(err, action);
}

bool blob_begin(struct blob *blob, enum blob_backing backing, struct error *err)
{
    int fd = backing == BLOB_ON_DISK ? open_temporary()
                                     : memfd_create("facetd", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    *blob = (struct blob){
        .fd = fd < 0 ? 0 : fd, .backing = backing, .lease = {.account = ACCOUNT_BUFFERS}};
    return fd >= 0 || fail_temporary("create a temporary file", err);
}

static bool charge(struct blob *blob, uint64_t size)
{
    if (blob->backing == BLOB_IN_MEMORY ||
        (blob->backing == BLOB_ON_DISK && !blob_disk_is_memory()))
        return true;
    if (size <= SMALL_BYTES)
        budget_set(&blob->lease, size);
    return budget_try(&blob->lease, size);
}

static bool refuse_size(uint64_t size, struct error *err)
{
    uint64_t limit = budget_limit(ACCOUNT_BUFFERS);
    if (size > limit)
        return fail(err, ERR_LIMIT,
                    "a temporary file would pass the %llu MiB that are set aside for those; raise "
                    "--memory-mb, or set TMPDIR to a folder on a disk",
                    limit / MIB);
    return fail(
        err, ERR_MEMORY_FULL,
        "other requests' temporary files fill their share of --memory-mb; try again shortly");
}

static bool move_to_disk(struct blob *blob, struct error *err)
{
    struct blob moved;
    bool is_sealed = blob->data;
    if (!blob_begin(&moved, BLOB_ON_DISK, err))
        return false;
    bool ok = true;
    for (off_t done = 0; ok && (size_t)done < blob->size;)
        ok = sendfile(moved.fd, blob->fd, &done, blob->size - (size_t)done) > 0 ||
             fail_temporary("write a temporary file", err);
    moved.size = blob->size;
    blob_finish(blob);
    *blob = moved;
    return ok && (!is_sealed || blob_seal(blob, err));
}

/* Finds room for the blob at this size, in the budget or else on disk. */
static bool make_room(struct blob *blob, uint64_t size, struct error *err)
{
    if (charge(blob, size))
        return true;
    return blob_disk_is_memory() ? refuse_size(size, err) : move_to_disk(blob, err);
}

bool blob_move(struct blob *blob, enum blob_backing backing, struct error *err)
{
    if (blob->backing == BLOB_ON_DISK)
        return true;
    if (backing == BLOB_ON_DISK && !blob_disk_is_memory())
        return move_to_disk(blob, err);
    blob->backing = backing;
    return make_room(blob, blob->size, err);
}

bool blob_write(struct blob *blob, const void *data, size_t size, struct error *err)
{
    if (blob->size + size > size_limit)
        _exit(EXIT_OUT_OF_MEMORY);
    if (!make_room(blob, blob->size + size, err))
        return false;
    if (!file_write(blob->fd, data, size))
        return fail_temporary("write a temporary file", err);
    blob->size += size;
    return true;
}

bool blob_rewrite(struct blob *blob, size_t offset, const void *data, size_t size,
                  struct error *err)
{
    return pwrite(blob->fd, data, size, (off_t)offset) == (ssize_t)size ||
           fail_temporary("write a temporary file", err);
}

static bool map(struct blob *blob, struct error *err)
{
    const void *data =
        blob->size ? mmap(NULL, blob->size, PROT_READ, MAP_PRIVATE, blob->fd, 0) : "";
    if (data == MAP_FAILED)
        return fail_errno(err, "map a file");
    blob->data = data;
    return true;
}

bool blob_seal(struct blob *blob, struct error *err)
{
    /* This fails for a file on disk, which is harmless: blob_adopt_sealed checks the seals. */
    fcntl(blob->fd, F_ADD_SEALS, SEALS);
    return map(blob, err);
}

bool blob_init_copy(struct blob *blob, const void *data, size_t size, struct error *err)
{
    if (blob_begin(blob, BLOB_IN_MEMORY, err) && blob_write(blob, data, size, err) &&
        blob_seal(blob, err))
        return true;
    blob_finish(blob);
    return false;
}

bool blob_init_file(struct blob *blob, const char *path, struct error *err)
{
    char chunk[65536];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : 0;
    *blob = (struct blob){0};
    bool ok = fd < 0 || blob_begin(blob, BLOB_IN_MEMORY, err);
    while (ok && fd >= 0 && (size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0)
        ok = blob_write(blob, chunk, (size_t)size, err);
    if (size < 0)
        ok = fail(err, ERR_BAD_VALUE, "cannot read %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    if (ok && blob_seal(blob, err))
        return true;
    blob_finish(blob);
    return false;
}

bool blob_adopt(struct blob *blob, int fd, struct error *err)
{
    struct stat status = {0};
    bool measured = fstat(fd, &status) == 0 || fail_errno(err, "measure a file");
    *blob = (struct blob){.size = (size_t)status.st_size, .fd = fd};
    if (measured && map(blob, err))
        return true;
    blob_finish(blob);
    return false;
}

bool blob_adopt_sealed(struct blob *blob, int fd, struct error *err)
{
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals >= 0 && (seals & SEALS) == SEALS)
        return blob_adopt(blob, fd, err);
    close(fd);
    *blob = (struct blob){0};
    return fail(err, ERR_INTERNAL, "a child process sent a file that is not sealed");
}

void blob_finish(struct blob *blob)
{
    if (blob->data && blob->size)
        munmap((void *)blob->data, blob->size);
    if (blob->fd > 0)
        close(blob->fd);
    budget_set(&blob->lease, 0);
    *blob = (struct blob){0};
}
