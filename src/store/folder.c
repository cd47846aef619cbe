#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "store/disk.h"

enum { MAX_LISTED_FOLDERS = 1000, MAX_LISTED_ENTRIES = 200000 };

/* File times move in ticks, so a second change within one would not show. */
#define TICK_S 0.02

struct short_path {
    char text[UPLOAD_NAME_SIZE];
};

struct full_path {
    char text[PATH_MAX + UPLOAD_NAME_SIZE];
};

/* All zero for a path that is missing. */
struct file_state {
    uint64_t device, inode, size;
    struct timespec modified, changed;
};

struct stamp {
    struct short_path path;
    struct file_state state;
    bool too_recent;
};

static struct full_path join(const char *root, const char *path)
{
    struct full_path full;
    snprintf(full.text, sizeof full.text, "%s/%s", root, path);
    return full;
}

static struct short_path proc_link(int fd)
{
    struct short_path link;
    snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", fd);
    return link;
}

/* The root is resolved each time, because deployments swap a link to it. */
static bool is_inside(const char *root, int fd)
{
    char top[PATH_MAX], place[PATH_MAX] = "";
    if (!realpath(root, top) || readlink(proc_link(fd).text, place, sizeof place - 1) < 0)
        return false;
    size_t length = top[1] ? strlen(top) : 0;
    return text_starts_with(place, top) && (place[length] == '/' || !place[length]);
}

/* Returns an O_PATH descriptor, or -1 unless the path is inside the root and of the type S_IFREG or
 * S_IFDIR that is asked for. Opening that descriptor gives the very file that was checked. */
static int locate(const char *root, const char *path, mode_t type)
{
    struct stat status;
    int fd = open(join(root, path).text, O_PATH | O_CLOEXEC);
    if (fd < 0 ||
        (fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type && is_inside(root, fd)))
        return fd;
    close(fd);
    errno = ENOENT;
    return -1;
}

static bool has(const char *root, const char *path, mode_t type)
{
    int fd = locate(root, path, type);
    disk_close(fd);
    return fd >= 0;
}

bool folder_has_file(const char *root, const char *path)
{
    return has(root, path, S_IFREG);
}

static struct file_state state_of(const char *root, const char *path)
{
    struct stat status;
    if (stat(join(root, path).text, &status) != 0)
        return (struct file_state){0};
    return (struct file_state){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                               status.st_mtim, status.st_ctim};
}

/* Call it before reading the path, so that a change during the read shows later. */
static void add_stamp(struct folder *folder, const char *path)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct stamp stamp = {.state = state_of(folder->root, path)};
    struct timespec then = stamp.state.changed;
    double age_s = (double)(now.tv_sec - then.tv_sec) + (double)(now.tv_nsec - then.tv_nsec) / 1e9;
    stamp.too_recent = fabs(age_s) < TICK_S;
    text_copy(stamp.path.text, sizeof stamp.path.text, path);
    *BUFFER_PUSH(&folder->stamps, struct stamp) = stamp;
}

bool folder_is_unchanged(const char *root, const struct buffer *stamps)
{
    for (size_t i = 0; i < BUFFER_COUNT(stamps, struct stamp); i++) {
        const struct stamp *stamp = &BUFFER_ITEMS(stamps, struct stamp)[i];
        struct file_state state = state_of(root, stamp->path.text);
        if (stamp->too_recent || memcmp(&state, &stamp->state, sizeof state) != 0)
            return false;
    }
    return true;
}

static enum backend_result copy_file(int fd, uint64_t max_size, struct blob *bytes)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return BACKEND_FAILED;
    if ((uint64_t)status.st_size > max_size)
        return BACKEND_TOO_LARGE;
    return disk_copy(fd, (uint64_t)status.st_size, bytes) ? BACKEND_READ : BACKEND_FAILED;
}

static enum backend_result read_file(void *context, const char *path, uint64_t max_size,
                                     struct blob *bytes, struct error *err)
{
    struct folder *folder = context;
    add_stamp(folder, path);
    int located = locate(folder->root, path, S_IFREG);
    /* A file must not be remembered as missing because descriptors ran out for a moment. */
    if (located < 0 && errno != EMFILE && errno != ENFILE)
        return BACKEND_MISSING;
    int fd = located < 0 ? -1 : open(proc_link(located).text, O_RDONLY | O_CLOEXEC);
    enum backend_result result = copy_file(fd, max_size, bytes);
    if (result == BACKEND_FAILED)
        error_record(err, ERR_BAD_VALUE, "cannot read %.700s: %s", path, strerror(errno));
    disk_close(fd);
    disk_close(located);
    return result;
}

/* A breadth-first walk. */
struct walk {
    struct folder *folder;
    struct buffer *paths;
    struct buffer queue; /* struct short_path: folders, each empty or ending in a slash. */
    size_t entry_count;
};

static void add_entry(struct walk *walk, const char *parent, const struct dirent *entry)
{
    const char *root = walk->folder->root;
    struct short_path path;
    size_t length = (size_t)snprintf(path.text, sizeof path.text, "%s%s", parent, entry->d_name);
    if (length >= sizeof path.text || entry->d_name[0] == '.' || path_is_hidden(path.text))
        return;
    if (entry->d_type == DT_REG || (entry->d_type != DT_DIR && has(root, path.text, S_IFREG))) {
        buffer_append(walk->paths, path.text, length + 1);
    } else if (length + 1 < sizeof path.text &&
               BUFFER_COUNT(&walk->queue, struct short_path) < MAX_LISTED_FOLDERS &&
               has(root, path.text, S_IFDIR)) {
        memcpy(path.text + length, "/", 2);
        *BUFFER_PUSH(&walk->queue, struct short_path) = path;
    }
}

static void list_one(struct walk *walk, struct short_path path)
{
    add_stamp(walk->folder, path.text);
    int fd = locate(walk->folder->root, path.text, S_IFDIR);
    DIR *listing = fd < 0 ? NULL : disk_list(fd, ".");
    disk_close(fd);
    for (const struct dirent *entry;
         listing && walk->entry_count++ < MAX_LISTED_ENTRIES && (entry = readdir(listing));)
        add_entry(walk, path.text, entry);
    disk_close_list(listing);
}

static void list_files(void *context, struct buffer *paths)
{
    struct walk walk = {.folder = context, .paths = paths};
    *BUFFER_PUSH(&walk.queue, struct short_path) = (struct short_path){""};
    for (size_t i = 0; i < BUFFER_COUNT(&walk.queue, struct short_path); i++)
        list_one(&walk, BUFFER_ITEMS(&walk.queue, struct short_path)[i]);
    buffer_finish(&walk.queue);
}

struct broker_backend folder_backend(struct folder *folder)
{
    return (struct broker_backend){read_file, list_files, folder};
}

void folder_finish(struct folder *folder)
{
    buffer_finish(&folder->stamps);
}
