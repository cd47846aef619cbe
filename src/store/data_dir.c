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

enum { FORMAT = 1, LEDGER_SIZE = 20, POLL_US = 500, START_TIMEOUT_MS = 60000 };

static const char *const subfolders[] = {"names", "content", "incoming"};

struct data_dir {
    char path[PATH_MAX];
    uint64_t max_bytes;
    double wait_ms;
    int root;

    pthread_mutex_t mutex; /* Taken before the file lock, and guards what follows. */
    int ledger;            /* The locked file: the bytes in use, or dashes during a change. */
    uint64_t used_bytes;
    bool audited, entered; /* Since the start. */
    bool counted;          /* Whether the ledger's digits can be trusted. */
};

/* A file under incoming/, locked for as long as its writer lives. */
struct draft {
    char path[48];
    int fd;
};

/* What putting or deleting a name does to the content that it had. */
struct parting {
    bool existed;
    char hash[DIGEST_SIZE]; /* Empty when there was none, or the record cannot be read. */
    uint64_t freed_bytes;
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

/* flock has no timeout, and a replica that is frozen must not hang the others. */
static bool lock(struct data_dir *dir, double wait_ms, struct error *err)
{
    double deadline_ms = clock_now_ms() + wait_ms;
    pthread_mutex_lock(&dir->mutex);
    dir->ledger = openat(dir->root, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (dir->ledger >= 0) {
        if (flock(dir->ledger, LOCK_EX | LOCK_NB) == 0)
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

/* Follows lock, even one that failed. */
static void unlock(struct data_dir *dir)
{
    /* Closing is not enough: a child that is being spawned shares the descriptor for a moment. */
    if (dir->ledger >= 0)
        flock(dir->ledger, LOCK_UN);
    disk_close(dir->ledger);
    pthread_mutex_unlock(&dir->mutex);
}

static bool write_ledger(const struct data_dir *dir, bool settled)
{
    char text[LEDGER_SIZE + 1];
    snprintf(text, sizeof text, "%0*" PRIu64, LEDGER_SIZE, dir->used_bytes);
    if (!settled)
        memset(text, '-', LEDGER_SIZE);
    return pwrite(dir->ledger, text, LEDGER_SIZE, 0) == LEDGER_SIZE;
}

static bool read_ledger(int ledger, uint64_t *used_bytes)
{
    char text[LEDGER_SIZE + 1] = "";
    bool whole = pread(ledger, text, LEDGER_SIZE, 0) == LEDGER_SIZE;
    *used_bytes = strtoull(text, NULL, 10);
    return whole && strspn(text, "0123456789") == LEDGER_SIZE;
}

static bool was_written_since(int ledger, const struct stat *before)
{
    struct stat now;
    return fstat(ledger, &now) == 0 && (now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
                                        now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

/* A power cut or a restored backup may have left the ledger and the claims wrong. A replica that
 * writes the ledger meanwhile vouches for them, since it has been through this itself. */
static bool is_in_order(int root)
{
    struct stat before;
    uint64_t used_bytes;
    int ledger = openat(root, "lock", O_RDONLY | O_CLOEXEC);
    bool ok = ledger >= 0 && fstat(ledger, &before) == 0 &&
              ((read_ledger(ledger, &used_bytes) && sweep_is_needless(root, used_bytes)) ||
               was_written_since(ledger, &before));
    disk_close(ledger);
    return ok;
}

/* Reading every record is slow, so it holds up this daemon's changes and no replica's. */
static void audit_once(struct data_dir *dir)
{
    pthread_mutex_lock(&dir->mutex);
    if (!dir->audited)
        dir->counted = is_in_order(dir->root);
    dir->audited = true;
    pthread_mutex_unlock(&dir->mutex);
}

static bool recount(struct data_dir *dir, struct error *err)
{
    dir->counted = sweep_all(dir->root, &dir->used_bytes, err);
    write_ledger(dir, dir->counted);
    return dir->counted;
}

/* Locks, and repairs any change that was cut short. Needs unlock even after a failure. */
static bool enter(struct data_dir *dir, double wait_ms, struct error *err)
{
    audit_once(dir);
    if (!lock(dir, wait_ms, err) || !check_format(dir, err))
        return false;
    if (!dir->entered)
        sweep_drafts(dir->root);
    dir->entered = true;
    return (dir->counted && read_ledger(dir->ledger, &dir->used_bytes)) || recount(dir, err);
}

/* Ends a change. One whose outcome is in doubt is repaired like one that was cut short. */
static void settle(struct data_dir *dir, bool certain, uint64_t added, const struct parting *old)
{
    dir->used_bytes += added - MIN(old->freed_bytes, dir->used_bytes + added);
    if (certain && (!old->existed || old->hash[0]))
        dir->counted = write_ledger(dir, true);
    else
        recount(dir, &(struct error){0});
}

static struct parting foresee(const struct data_dir *dir, const char *name, const char *successor)
{
    struct store_entry entry;
    struct error outcome = {0};
    if (!record_read(dir->root, name, &entry, &outcome))
        return (struct parting){.existed = outcome.code != ERR_MESH_NOT_FOUND};
    struct parting parting = {.existed = true, .freed_bytes = SWEEP_BYTES_PER_NAME};
    memcpy(parting.hash, entry.hash, DIGEST_SIZE);
    if (strcmp(entry.hash, successor) == 0 || !content_is_claimed(dir->root, entry.hash, name))
        parting.freed_bytes += content_size(dir->root, entry.hash);
    return parting;
}

static void part(const struct data_dir *dir, const char *name, const struct parting *old,
                 const char *successor)
{
    if (!old->hash[0] || strcmp(old->hash, successor) == 0)
        return;
    content_unclaim(dir->root, old->hash, name);
    content_collect(dir->root, old->hash);
}

/* Works out what a put takes and gives back. One that takes no more is never refused. */
static bool find_room(const struct data_dir *dir, const struct store_entry *entry, uint64_t size,
                      struct parting *old, uint64_t *added, struct error *err)
{
    *old = foresee(dir, entry->name, entry->hash);
    *added = SWEEP_BYTES_PER_NAME + size;
    if (strcmp(old->hash, entry->hash) != 0)
        old->freed_bytes += content_size(dir->root, entry->hash);
    return *added <= old->freed_bytes ||
           dir->used_bytes + *added - old->freed_bytes <= dir->max_bytes ||
           fail(err, ERR_STORE_FULL,
                "the store has no room for this mesh within %llu MiB; delete some meshes, or raise "
                "--store-mb",
                dir->max_bytes / MIB);
}

/* Under the folder's lock, so that no sweep sees the draft before its own lock is on. */
static bool open_draft(const struct data_dir *dir, struct draft *draft, struct error *err)
{
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return fail_errno(err, "name a file");
    snprintf(draft->path, sizeof draft->path, "incoming/%016" PRIx64, number);
    draft->fd = openat(dir->root, draft->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (draft->fd >= 0 && flock(draft->fd, LOCK_EX | LOCK_NB) == 0) ||
           fail_errno(err, "write the model to --data-dir");
}

static bool begin_put(struct data_dir *dir, const struct store_entry *entry, uint64_t size,
                      struct draft *draft, struct error *err)
{
    bool ok = enter(dir, dir->wait_ms, err) &&
              find_room(dir, entry, size, &(struct parting){0}, &(uint64_t){0}, err) &&
              open_draft(dir, draft, err);
    unlock(dir);
    return ok;
}

static bool commit_put(struct data_dir *dir, const struct store_entry *entry, uint64_t size,
                       const struct draft *draft, bool *created, struct error *err)
{
    struct parting old;
    uint64_t added;
    bool ok = enter(dir, dir->wait_ms, err) && find_room(dir, entry, size, &old, &added, err) &&
              (write_ledger(dir, false) || fail_errno(err, "write to --data-dir"));
    if (ok) {
        *created = !old.existed;
        ok = content_install(dir->root, draft->path, entry->hash, entry->name, err) &&
             record_write(dir->root, entry, err);
        if (ok)
            part(dir, entry->name, &old, entry->hash);
        settle(dir, ok, added, &old);
    }
    unlock(dir);
    return ok;
}

bool data_dir_put(struct data_dir *dir, const struct store_entry *entry,
                  const struct upload *upload, bool *created, struct error *err)
{
    uint64_t size = content_measure(upload);
    struct draft draft = {.fd = -1};
    bool ok = begin_put(dir, entry, size, &draft, err) && content_write(draft.fd, upload, err) &&
              commit_put(dir, entry, size, &draft, created, err);
    disk_close(draft.fd);
    if (!ok && draft.fd >= 0)
        unlinkat(dir->root, draft.path, 0);
    return ok;
}

static bool remove_name(struct data_dir *dir, const char *name, struct error *err)
{
    struct parting old = foresee(dir, name, "");
    if (!old.existed)
        return record_refuse_missing(name, err);
    /* A full disk may refuse even this write, and deleting is the way out of that. */
    write_ledger(dir, false);
    bool ok = record_remove(dir->root, name, err);
    if (ok)
        part(dir, name, &old, "");
    settle(dir, ok, 0, &old);
    return ok;
}

bool data_dir_delete(struct data_dir *dir, const char *name, struct error *err)
{
    bool ok = enter(dir, dir->wait_ms, err) && remove_name(dir, name, err);
    unlock(dir);
    return ok;
}

void data_dir_tidy(struct data_dir *dir)
{
    enum { TIMEOUT_MS = 500 };
    if (enter(dir, TIMEOUT_MS, &(struct error){0}))
        sweep_drafts(dir->root);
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

/* Sweeps delete from the subfolders, so those of someone else are never taken over. */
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
    return (disk_replace(dir->root, "format.new", "format", text) && disk_sync(dir->root, ".")) ||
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
    bool ok = lock(dir, START_TIMEOUT_MS, err) &&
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
