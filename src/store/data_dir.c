#include "store/data_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "store/content.h"
#include "store/disk.h"
#include "store/sweep.h"

enum { FORMAT = 1, USAGE_DIGITS = 20, POLL_US = 500, START_TIMEOUT_MS = 60000 };

static const char *const subfolders[] = {"names", "content", "incoming"};

struct data_dir {
    char path[PATH_MAX];
    uint64_t max_bytes;
    double wait_ms;
    int root;
    atomic_uint_least64_t room_bytes;

    pthread_mutex_t mutex; /* Taken before the file lock, and guards what follows. */
    int lock_fd; /* The file `lock`, which holds the bytes in use, or dashes during a change. */
    uint64_t used_bytes;
    bool checked, temp_files_swept; /* Each happens once after the start. */
    bool usage_is_valid;            /* Whether the lock file's digits can be trusted. */
};

/* A file under incoming/, locked for as long as its writer lives. */
struct temp_file {
    char path[48];
    int fd;
};

/* What a name referred to before it is replaced or deleted, and the space that this frees. */
struct old_content {
    bool existed;
    char hash[DIGEST_SIZE]; /* Empty when there was none, or the record cannot be read. */
    uint64_t freed_bytes;
};

/* An upload on its way into the folder. */
struct put {
    json_t *description;
    const char *name, *hash;
    const struct precondition *condition;
    uint64_t usage; /* Of its record and its content together. */
    struct temp_file temp;
};

static bool refuse_unusable(const struct data_dir *dir, struct error *err)
{
    return fail(err, ERR_INTERNAL,
                "cannot keep meshes in %.700s: %s; set --data-dir to a folder that user %d may "
                "write",
                dir->path, strerror(errno), (int)geteuid());
}

static bool check_format(const struct data_dir *dir, struct error *err)
{
    char text[32], *end;
    if (!disk_read_text(dir->root, "format", text, sizeof text))
        return refuse_unusable(dir, err);
    long format = strtol(text, &end, 10);
    if (format > FORMAT)
        return fail(err, ERR_INTERNAL,
                    "%.700s has format %ld, from a newer facetd, and this one reads format %d; "
                    "upgrade, or choose another --data-dir",
                    dir->path, format, FORMAT);
    return (format == FORMAT && !end[strspn(end, "\r\n")]) ||
           fail(err, ERR_INTERNAL,
                "%.700s/format does not hold a format number; restore it, or choose another "
                "--data-dir",
                dir->path);
}

/* Needs the mutex. It polls, because flock has no timeout, and a replica that is frozen must not
 * hang the others. */
static bool lock_file(struct data_dir *dir, double wait_ms, struct error *err)
{
    double deadline_ms = clock_now_ms() + wait_ms;
    dir->lock_fd = openat(dir->root, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (dir->lock_fd >= 0) {
        if (flock(dir->lock_fd, LOCK_EX | LOCK_NB) == 0)
            return true;
        if (errno != EWOULDBLOCK)
            break;
        if (clock_now_ms() > deadline_ms)
            return fail(err, ERR_DEADLINE,
                        "another process keeps --data-dir locked; try again, or raise --timeout");
        usleep(POLL_US);
    }
    return refuse_unusable(dir, err);
}

/* Releases the file lock and the mutex. It must follow lock_file, even when that failed. */
static void unlock(struct data_dir *dir)
{
    dir->room_bytes = dir->max_bytes - MIN(dir->used_bytes, dir->max_bytes);
    /* Closing is not enough: a child that is being spawned shares the descriptor for a moment. */
    if (dir->lock_fd >= 0)
        flock(dir->lock_fd, LOCK_UN);
    disk_close(dir->lock_fd);
    pthread_mutex_unlock(&dir->mutex);
}

static bool write_usage(const struct data_dir *dir, bool valid)
{
    char text[USAGE_DIGITS + 1];
    snprintf(text, sizeof text, "%0*" PRIu64, USAGE_DIGITS, dir->used_bytes);
    if (!valid)
        memset(text, '-', USAGE_DIGITS);
    return pwrite(dir->lock_fd, text, USAGE_DIGITS, 0) == USAGE_DIGITS;
}

static bool read_usage(int lock_fd, uint64_t *used_bytes)
{
    char text[USAGE_DIGITS + 1] = "";
    bool whole = pread(lock_fd, text, USAGE_DIGITS, 0) == USAGE_DIGITS;
    *used_bytes = strtoull(text, NULL, 10);
    return whole && strspn(text, "0123456789") == USAGE_DIGITS;
}

static bool was_written_since(int lock_fd, const struct stat *before)
{
    struct stat now;
    return fstat(lock_fd, &now) == 0 && (now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
                                         now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

/* A power cut or a restored backup may have left the usage count and the claims wrong. If another
 * replica writes the count during the check, they are right, since it has made this check. */
static bool is_consistent(int root)
{
    struct stat before;
    uint64_t used_bytes;
    int lock_fd = openat(root, "lock", O_RDONLY | O_CLOEXEC);
    bool ok = lock_fd >= 0 && fstat(lock_fd, &before) == 0 &&
              ((read_usage(lock_fd, &used_bytes) && sweep_is_consistent(root, used_bytes)) ||
               was_written_since(lock_fd, &before));
    disk_close(lock_fd);
    return ok;
}

static bool recount(struct data_dir *dir, struct error *err)
{
    dir->usage_is_valid = sweep_all(dir->root, &dir->used_bytes, err);
    write_usage(dir, dir->usage_is_valid);
    return dir->usage_is_valid;
}

/* The part of begin_change that follows taking the mutex. */
static bool lock_and_repair(struct data_dir *dir, double wait_ms, struct error *err)
{
    /* Reading every record is slow, so it happens before the file lock is taken. It delays this
     * daemon's changes, and not those of other replicas. */
    if (!dir->checked)
        dir->usage_is_valid = is_consistent(dir->root);
    dir->checked = true;
    if (!lock_file(dir, wait_ms, err) || !check_format(dir, err))
        return false;
    if (!dir->temp_files_swept)
        sweep_temp_files(dir->root);
    dir->temp_files_swept = true;
    return (dir->usage_is_valid && read_usage(dir->lock_fd, &dir->used_bytes)) || recount(dir, err);
}

/* Locks, and repairs any change that was cut short. Needs unlock even after a failure. */
static bool begin_change(struct data_dir *dir, double wait_ms, struct error *err)
{
    pthread_mutex_lock(&dir->mutex);
    return lock_and_repair(dir, wait_ms, err);
}

/* Ends a change. One whose outcome is in doubt is repaired like one that was cut short. */
static void end_change(struct data_dir *dir, bool succeeded, uint64_t added,
                       const struct old_content *old)
{
    dir->used_bytes += added - MIN(old->freed_bytes, dir->used_bytes + added);
    if (succeeded && (!old->existed || old->hash[0]))
        dir->usage_is_valid = write_usage(dir, true);
    else
        recount(dir, &(struct error){0});
}

static struct old_content read_old_content(const struct data_dir *dir, const char *name,
                                           const char *new_hash)
{
    struct record record;
    struct error problem = {0};
    if (!record_read(dir->root, name, &record, &problem))
        return (struct old_content){.existed = problem.code != ERR_MESH_NOT_FOUND};
    struct old_content old = {.existed = true, .freed_bytes = record.usage};
    memcpy(old.hash, record.hash, DIGEST_SIZE);
    if (strcmp(record.hash, new_hash) == 0 || !content_is_claimed(dir->root, record.hash, name))
        old.freed_bytes += content_size(dir->root, record.hash);
    return old;
}

static void release_old_content(const struct data_dir *dir, const char *name,
                                const struct old_content *old, const char *new_hash)
{
    if (!old->hash[0] || strcmp(old->hash, new_hash) == 0)
        return;
    content_unclaim(dir->root, old->hash, name);
    content_collect(dir->root, old->hash);
}

/* A change that adds no more than it frees always fits. */
static bool fits(const struct data_dir *dir, uint64_t added, uint64_t freed)
{
    return added <= freed || dir->used_bytes + added - freed <= dir->max_bytes;
}

static bool check_put(const struct data_dir *dir, const struct put *put, struct old_content *old,
                      struct error *err)
{
    *old = read_old_content(dir, put->name, put->hash);
    if (!precondition_check(put->condition, old->existed ? old->hash : NULL, err))
        return false;
    if (strcmp(old->hash, put->hash) != 0)
        old->freed_bytes += content_size(dir->root, put->hash);
    return fits(dir, put->usage, old->freed_bytes) ||
           fail(err, ERR_STORE_FULL,
                "the store has no room for this mesh within %llu MiB; delete some meshes, or raise "
                "--store-mb",
                dir->max_bytes / MIB);
}

/* Runs under the folder's lock, so that no sweep sees the file before it is locked. */
static bool open_temp_file(const struct data_dir *dir, struct temp_file *temp, struct error *err)
{
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return fail_errno(err, "name a file");
    snprintf(temp->path, sizeof temp->path, "incoming/%016" PRIx64, number);
    temp->fd = openat(dir->root, temp->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (temp->fd >= 0 && flock(temp->fd, LOCK_EX | LOCK_NB) == 0) ||
           fail_errno(err, "write the model to --data-dir");
}

static bool begin_put(struct data_dir *dir, struct put *put, struct error *err)
{
    bool ok = begin_change(dir, dir->wait_ms, err) &&
              check_put(dir, put, &(struct old_content){0}, err) &&
              open_temp_file(dir, &put->temp, err);
    unlock(dir);
    return ok;
}

/* So a client that sends an upload twice gets the same description twice. */
static void keep_created(const struct data_dir *dir, const struct put *put)
{
    json_t *old = record_load(dir->root, put->name, &(struct record){0}, &(struct error){0});
    json_object_set(put->description, "created", json_object_get(old, "created"));
    json_decref(old);
}

static bool commit_put(struct data_dir *dir, const struct put *put, bool *is_new, struct error *err)
{
    struct old_content old;
    bool ok = begin_change(dir, dir->wait_ms, err) && check_put(dir, put, &old, err) &&
              (write_usage(dir, false) || fail_errno(err, "write to --data-dir"));
    if (ok) {
        *is_new = !old.existed;
        if (strcmp(old.hash, put->hash) == 0)
            keep_created(dir, put);
        ok = content_install(dir->root, put->temp.path, put->hash, put->name, err) &&
             record_write(dir->root, put->description, err);
        if (ok)
            release_old_content(dir, put->name, &old, put->hash);
        end_change(dir, ok, put->usage, &old);
    }
    unlock(dir);
    return ok;
}

bool data_dir_put(struct data_dir *dir, json_t *description, const struct upload *upload,
                  const struct precondition *condition, bool *is_new, struct error *err)
{
    struct put put = {.description = description,
                      .name = description_text(description, "name"),
                      .hash = description_text(description, "hash"),
                      .condition = condition,
                      .usage = record_usage(description) + content_measure(upload),
                      .temp = {.fd = -1}};
    bool ok = begin_put(dir, &put, err) && content_write(put.temp.fd, upload, err) &&
              commit_put(dir, &put, is_new, err);
    disk_close(put.temp.fd);
    if (!ok && put.temp.fd >= 0)
        unlinkat(dir->root, put.temp.path, 0);
    return ok;
}

/* No claim changes, so a failure needs no sweep. A daemon that is killed between the two writes
 * leaves the usage count a little wrong, which the next start repairs. */
static bool rewrite_record(struct data_dir *dir, json_t *description, uint64_t old_usage)
{
    uint64_t usage = record_usage(description);
    if (!fits(dir, usage, old_usage) || !record_write(dir->root, description, &(struct error){0}))
        return false;
    dir->used_bytes += usage - MIN(old_usage, dir->used_bytes + usage);
    dir->usage_is_valid = write_usage(dir, true);
    return true;
}

static bool refresh_record(struct data_dir *dir, json_t *description)
{
    struct record record;
    json_t *old =
        record_load(dir->root, description_text(description, "name"), &record, &(struct error){0});
    bool ok = true;
    if (old && record.is_stale && strcmp(record.hash, description_text(description, "hash")) == 0) {
        description_copy_origin(description, old);
        ok = rewrite_record(dir, description, record.usage);
    }
    json_decref(old);
    return ok;
}

bool data_dir_refresh(struct data_dir *dir, json_t *description)
{
    enum { TIMEOUT_MS = 100 };
    struct timespec until = clock_timespec(clock_now_ms() + TIMEOUT_MS);
    if (pthread_mutex_clocklock(&dir->mutex, CLOCK_MONOTONIC, &until) != 0)
        return false;
    bool ok =
        lock_and_repair(dir, TIMEOUT_MS, &(struct error){0}) && refresh_record(dir, description);
    unlock(dir);
    return ok;
}

static bool remove_name(struct data_dir *dir, const char *name,
                        const struct precondition *condition, struct error *err)
{
    struct old_content old = read_old_content(dir, name, "");
    if (!old.existed)
        return record_refuse_missing(name, err);
    if (!precondition_check(condition, old.hash, err))
        return false;
    /* A full disk may refuse even this write, and deleting is the way out of that. */
    write_usage(dir, false);
    bool ok = record_remove(dir->root, name, err);
    if (ok)
        release_old_content(dir, name, &old, "");
    end_change(dir, ok, 0, &old);
    return ok;
}

bool data_dir_delete(struct data_dir *dir, const char *name, const struct precondition *condition,
                     struct error *err)
{
    bool ok = begin_change(dir, dir->wait_ms, err) && remove_name(dir, name, condition, err);
    unlock(dir);
    return ok;
}

void data_dir_clean(struct data_dir *dir)
{
    enum { TIMEOUT_MS = 500 };
    if (begin_change(dir, TIMEOUT_MS, &(struct error){0}))
        sweep_temp_files(dir->root);
    unlock(dir);
}

static bool choose_path(struct data_dir *dir, const char *given, struct error *err)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (*given)
        snprintf(dir->path, sizeof dir->path, "%s", given);
    else if (state && *state == '/')
        snprintf(dir->path, sizeof dir->path, "%s/facetd", state);
    else if (home && *home)
        snprintf(dir->path, sizeof dir->path, "%s/.local/state/facetd", home);
    return dir->path[0] ||
           fail(err, ERR_MISSING_FIELD, "neither XDG_STATE_HOME nor HOME is set; set --data-dir");
}

static bool has(const struct data_dir *dir, const char *entry)
{
    return faccessat(dir->root, entry, F_OK, AT_EACCESS) == 0;
}

/* Sweeps delete from the subfolders, so a folder that already has any of them is refused. */
static bool write_format(const struct data_dir *dir, struct error *err)
{
    char text[16];
    for (size_t i = 0; i < LENGTH(subfolders); i++)
        if (has(dir, subfolders[i]))
            return fail(err, ERR_BAD_VALUE,
                        "%.700s has \"%s\" but no format file; restore that, or choose another "
                        "--data-dir",
                        dir->path, subfolders[i]);
    snprintf(text, sizeof text, "%d\n", FORMAT);
    return (disk_replace(dir->root, "format.new", "format", text, strlen(text)) &&
            disk_sync(dir->root, ".")) ||
           refuse_unusable(dir, err);
}

static bool make_subfolders(const struct data_dir *dir)
{
    for (size_t i = 0; i < LENGTH(subfolders); i++)
        if ((mkdirat(dir->root, subfolders[i], 0700) != 0 && errno != EEXIST) ||
            faccessat(dir->root, subfolders[i], R_OK | W_OK | X_OK, AT_EACCESS) != 0)
            return false;
    return disk_sync(dir->root, ".");
}

static bool prepare(struct data_dir *dir, struct error *err)
{
    if (disk_make_folders(dir->path))
        dir->root = open(dir->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir->root < 0)
        return refuse_unusable(dir, err);
    if (has(dir, "format") && !check_format(dir, err))
        return false;
    pthread_mutex_lock(&dir->mutex);
    bool ok = lock_file(dir, START_TIMEOUT_MS, err) &&
              (has(dir, "format") ? check_format(dir, err) : write_format(dir, err)) &&
              (make_subfolders(dir) || refuse_unusable(dir, err));
    unlock(dir);
    return ok;
}

struct data_dir *data_dir_create(const struct data_dir_desc *desc, struct error *err)
{
    struct data_dir *dir = NEW(struct data_dir);
    *dir = (struct data_dir){.max_bytes = desc->max_bytes,
                             .wait_ms = desc->timeout_s * 1e3,
                             .root = -1,
                             .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (choose_path(dir, desc->path, err) && prepare(dir, err))
        return dir;
    data_dir_destroy(dir);
    return NULL;
}

void data_dir_destroy(struct data_dir *dir)
{
    if (dir)
        disk_close(dir->root);
    free(dir);
}

int data_dir_root(const struct data_dir *dir)
{
    return dir->root;
}

uint64_t data_dir_room(const struct data_dir *dir)
{
    return dir->room_bytes;
}
