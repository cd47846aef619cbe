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

/* Both paths are absolute and have no links. */
static bool is_within(const char *top, const char *place)
{
    size_t length = top[1] ? strlen(top) : 0;
    return text_starts_with(place, top) && (place[length] == '/' || !place[length]);
}

/* The root is resolved each time, because deployments swap a link to it. */
static bool is_inside(const char *root, int fd)
{
    char top[PATH_MAX], place[PATH_MAX] = "";
    return realpath(root, top) && readlink(proc_link(fd).text, place, sizeof place - 1) >= 0 &&
           is_within(top, place);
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

static enum backend_result copy_file(int fd, uint64_t max_size, struct blob *bytes,
                                     struct error *err)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return BACKEND_FAILED;
    if ((uint64_t)status.st_size > max_size)
        return BACKEND_TOO_LARGE;
    return disk_copy(fd, (uint64_t)status.st_size, bytes, err) ? BACKEND_READ : BACKEND_FAILED;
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
    enum backend_result result = copy_file(fd, max_size, bytes, err);
    if (result == BACKEND_FAILED)
        error_record(err, ERR_BAD_VALUE, "cannot read %.700s: %s", path, strerror(errno));
    disk_close(fd);
    disk_close(located);
    return result;
}

/* A folder that is still to be listed. Its path is empty or ends in a slash. */
struct pending_folder {
    struct short_path path;
    bool is_linked; /* The path leads through a link. */
};

/* A breadth-first walk. */
struct walk {
    const char *root;
    const struct folder_visitor *visitor;
    struct buffer queue; /* struct pending_folder */
    size_t entries_left;
};

/* A path takes one link to a folder at most, and never to a folder above it, so a walk ends. */
static bool may_follow(const char *root, const struct pending_folder *parent, const char *link)
{
    char from[PATH_MAX], to[PATH_MAX];
    return !parent->is_linked && realpath(join(root, parent->path.text).text, from) &&
           realpath(join(root, link).text, to) && !is_within(to, from);
}

static void add_entry(struct walk *walk, const struct pending_folder *parent,
                      const struct dirent *entry)
{
    struct pending_folder child = *parent;
    char *path = child.path.text;
    size_t length =
        (size_t)snprintf(path, sizeof child.path.text, "%s%s", parent->path.text, entry->d_name);
    if (length >= sizeof child.path.text || entry->d_name[0] == '.' || path_is_hidden(path))
        return;
    if (entry->d_type == DT_REG || (entry->d_type != DT_DIR && has(walk->root, path, S_IFREG))) {
        walk->visitor->file(walk->visitor->context, path);
        return;
    }
    struct stat status;
    if (length + 1 == sizeof child.path.text || lstat(join(walk->root, path).text, &status) != 0 ||
        !(S_ISDIR(status.st_mode) || may_follow(walk->root, parent, path)))
        return;
    child.is_linked |= S_ISLNK(status.st_mode);
    memcpy(path + length, "/", 2);
    *BUFFER_PUSH(&walk->queue, struct pending_folder) = child;
}

static void list_one(struct walk *walk, struct pending_folder folder)
{
    if (!walk->visitor->enter(walk->visitor->context, folder.path.text))
        return;
    int fd = locate(walk->root, folder.path.text, S_IFDIR);
    DIR *listing = fd < 0 ? NULL : disk_list(fd, ".");
    disk_close(fd);
    for (const struct dirent *entry;
         listing && walk->entries_left > 0 && (entry = readdir(listing)); walk->entries_left--)
        add_entry(walk, &folder, entry);
    disk_close_list(listing);
}

void folder_walk(const char *root, const char *start, size_t max_entries,
                 const struct folder_visitor *visitor)
{
    struct walk walk = {.root = root, .visitor = visitor, .entries_left = max_entries};
    struct pending_folder first = {0};
    text_copy(first.path.text, sizeof first.path.text, start);
    *BUFFER_PUSH(&walk.queue, struct pending_folder) = first;
    for (size_t i = 0; i < BUFFER_COUNT(&walk.queue, struct pending_folder); i++)
        list_one(&walk, BUFFER_ITEMS(&walk.queue, struct pending_folder)[i]);
    buffer_finish(&walk.queue);
}

/* The listing in which a side file is searched for. */
struct search {
    struct folder *folder;
    struct buffer *paths;
    size_t folder_count;
};

static bool search_folder(void *context, const char *path)
{
    struct search *search = context;
    if (search->folder_count++ >= MAX_LISTED_FOLDERS)
        return false;
    add_stamp(search->folder, path);
    return true;
}

static void search_file(void *context, const char *path)
{
    const struct search *search = context;
    buffer_append(search->paths, path, strlen(path) + 1);
}

static void list_files(void *context, struct buffer *paths)
{
    struct folder *folder = context;
    struct search search = {.folder = folder, .paths = paths};
    struct short_path own;
    text_copy(own.text, (size_t)(path_name(folder->model) - folder->model) + 1, folder->model);
    folder_walk(folder->root, own.text, MAX_LISTED_ENTRIES,
                &(struct folder_visitor){search_folder, search_file, &search});
}

struct broker_backend folder_backend(struct folder *folder)
{
    return (struct broker_backend){read_file, list_files, folder};
}

void folder_finish(struct folder *folder)
{
    buffer_finish(&folder->stamps);
}
