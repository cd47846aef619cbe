#include "base/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { SEALS = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW };

static int open_temporary(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/facetd-XXXXXX", folder && *folder ? folder : P_tmpdir);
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
    *blob = (struct blob){.fd = fd < 0 ? 0 : fd};
    return fd >= 0 || fail_temporary("create a temporary file", err);
}

bool blob_write(struct blob *blob, const void *data, size_t size, struct error *err)
{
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
    *blob = (struct blob){0};
}
