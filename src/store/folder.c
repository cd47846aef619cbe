#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "store/disk.h"

enum { MAX_SEARCHED_FOLDERS = 1000, MAX_SEARCHED_ENTRIES = 200000 };

/* File times move in ticks, so a second change within one would not show. */
#define TICK_S 0.02

struct stamp {
    uint64_t device, inode, size;
    struct timespec modified, changed;
};

struct watch {
    struct folder_path path;
    struct stamp stamp;
    bool too_recent;
};

struct full_path {
    char text[PATH_MAX + UPLOAD_NAME_SIZE];
};

static struct full_path join(const char *root, const char *path)
{
    struct full_path full;
    snprintf(full.text, sizeof full.text, "%s/%s", root, path);
    return full;
}

static struct folder_path link_of(int fd)
{
    struct folder_path link;
    snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", fd);
    return link;
}

/* The root is resolved each time: deployments swap a link to it. */
static bool is_inside(const char *root, int fd)
{
    char top[PATH_MAX], place[PATH_MAX] = "";
    if (!realpath(root, top) || readlink(link_of(fd).text, place, sizeof place - 1) < 0)
        return false;
    size_t length = top[1] ? strlen(top) : 0;
    return text_starts_with(place, top) && (place[length] == '/' || !place[length]);
}

/* Holds the file without opening it, so that the one checked is the one read. */
static int pin(const char *root, const char *path, mode_t type)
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

int folder_open(const char *root, const char *path, mode_t type)
{
    int pinned = pin(root, path, type);
    int fd = pinned < 0 ? -1 : open(link_of(pinned).text, O_RDONLY | O_CLOEXEC);
    disk_close(pinned);
    return fd;
}

bool folder_has(const char *root, const char *path, mode_t type)
{
    int pinned = pin(root, path, type);
    disk_close(pinned);
    return pinned >= 0;
}

static struct stamp stamp_of(const char *root, const char *path)
{
    struct stat status;
    if (stat(join(root, path).text, &status) != 0)
        return (struct stamp){0};
    return (struct stamp){status.st_dev, status.st_ino, (uint64_t)status.st_size, status.st_mtim,
                          status.st_ctim};
}

void folder_watch(const char *root, const char *path, struct buffer *watches)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct watch watch = {.stamp = stamp_of(root, path)};
    struct timespec then = watch.stamp.changed;
    double age_s = (double)(now.tv_sec - then.tv_sec) + (double)(now.tv_nsec - then.tv_nsec) / 1e9;
    watch.too_recent = fabs(age_s) < TICK_S;
    text_copy(watch.path.text, sizeof watch.path.text, path);
    *BUFFER_PUSH(watches, struct watch) = watch;
}

bool folder_is_unchanged(const char *root, const struct buffer *watches)
{
    for (size_t i = 0; i < BUFFER_COUNT(watches, struct watch); i++) {
        const struct watch *watch = &BUFFER_ITEMS(watches, struct watch)[i];
        struct stamp stamp = stamp_of(root, watch->path.text);
        if (watch->too_recent || memcmp(&stamp, &watch->stamp, sizeof stamp) != 0)
            return false;
    }
    return true;
}

struct search {
    const char *root;
    bool (*wanted)(const char *name);
    struct buffer *paths;
    struct buffer folders; /* struct folder_path, each empty or ending in a slash. */
    size_t entries;
};

static void search_one(struct search *search, struct folder_path folder)
{
    int fd = folder_open(search->root, folder.text, S_IFDIR);
    DIR *listing = fd < 0 ? NULL : disk_list(fd, ".");
    disk_close(fd);
    for (const struct dirent *entry;
         listing && search->entries++ < MAX_SEARCHED_ENTRIES && (entry = readdir(listing));) {
        struct folder_path path;
        bool wanted = search->wanted(entry->d_name);
        int length = snprintf(path.text, sizeof path.text, "%s%s%s", folder.text, entry->d_name,
                              wanted ? "" : "/");
        if (entry->d_name[0] == '.' || length >= (int)sizeof path.text)
            continue;
        if (wanted)
            *BUFFER_PUSH(search->paths, struct folder_path) = path;
        else if (entry->d_type != DT_REG &&
                 BUFFER_COUNT(&search->folders, struct folder_path) < MAX_SEARCHED_FOLDERS &&
                 folder_has(search->root, path.text, S_IFDIR))
            *BUFFER_PUSH(&search->folders, struct folder_path) = path;
    }
    disk_close_list(listing);
}

void folder_search(const char *root, bool (*wanted)(const char *name), struct buffer *paths,
                   struct buffer *watches)
{
    struct search search = {.root = root, .wanted = wanted, .paths = paths};
    *BUFFER_PUSH(&search.folders, struct folder_path) = (struct folder_path){""};
    for (size_t i = 0; i < BUFFER_COUNT(&search.folders, struct folder_path); i++) {
        struct folder_path folder = BUFFER_ITEMS(&search.folders, struct folder_path)[i];
        folder_watch(root, folder.text, watches);
        search_one(&search, folder);
    }
    buffer_finish(&search.folders);
}
