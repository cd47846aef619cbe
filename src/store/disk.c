#include "store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"

void disk_close(int fd)
{
    int before = errno;
    if (fd >= 0)
        close(fd);
    errno = before;
}

bool disk_read_text(int at, const char *path, char *text, size_t size)
{
    int fd = openat(at, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, text, size - 1));
    disk_close(fd);
    text[MAX(length, 0)] = '\0';
    return length >= 0;
}

bool disk_replace(int at, const char *temp, const char *path, const void *data, size_t size)
{
    int fd = openat(at, temp, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool written = fd >= 0 && file_write(fd, data, size) && fsync(fd) == 0;
    disk_close(fd);
    return written && renameat(at, temp, at, path) == 0;
}

bool disk_sync(int at, const char *folder)
{
    int fd = openat(at, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = fd >= 0 && fsync(fd) == 0;
    disk_close(fd);
    return ok;
}

bool disk_make_folders(const char *path)
{
    char part[PATH_MAX], parent[PATH_MAX + 3];
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] && path[end] != '/')
            continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        snprintf(parent, sizeof parent, "%s/..", part);
        if (mkdir(part, 0700) == 0)
            disk_sync(AT_FDCWD, parent);
        else if (errno != EEXIST)
            return false;
    }
    return true;
}

bool disk_copy(int fd, uint64_t size, struct blob *blob, struct error *err)
{
    char chunk[65536];
    for (uint64_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, MIN(sizeof chunk, size - done)));
        if (got <= 0)
            return got == 0;
        if (!blob_write(blob, chunk, (size_t)got, err))
            return false;
        done += (uint64_t)got;
    }
    return true;
}

DIR *disk_list(int at, const char *folder)
{
    int fd = openat(at, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        disk_close(fd);
    return listing;
}

const char *disk_next(DIR *listing)
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            return entry->d_name;
    return NULL;
}

void disk_close_list(DIR *listing)
{
    if (listing)
        closedir(listing);
}
