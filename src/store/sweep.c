#include "store/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/memory.h"
#include "store/content.h"
#include "store/disk.h"
#include "store/record.h"

/* The content that one name's record refers to. */
struct reference {
    char claim[DIGEST_SIZE];
    char hash[DIGEST_SIZE]; /* Empty when the record cannot be read. */
};

struct sweep {
    int root;
    bool repairs;      /* When false, the sweep only checks. */
    bool inconsistent; /* The sweep has found something to repair. */
    struct buffer references;
    uint64_t used_bytes;
};

void sweep_temp_files(int root)
{
    DIR *temps = disk_list(root, "incoming");
    if (!temps)
        return;
    for (const char *temp; (temp = disk_next(temps));) {
        int fd = openat(dirfd(temps), temp, O_RDWR | O_CLOEXEC);
        bool abandoned = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
        disk_close(fd);
        if (abandoned)
            unlinkat(dirfd(temps), temp, 0);
    }
    disk_close_list(temps);
}

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool read_reference(struct sweep *sweep, const char *name)
{
    struct record record;
    struct reference *reference = BUFFER_PUSH(&sweep->references, struct reference);
    *reference = (struct reference){0};
    digest_hex(name, strlen(name), reference->claim);
    bool readable = record_read(sweep->root, name, &record, &(struct error){0});
    sweep->used_bytes += readable ? record.usage : RECORD_MIN_USAGE;
    if (!readable)
        return true;
    memcpy(reference->hash, record.hash, DIGEST_SIZE);
    if (sweep->repairs)
        return content_claim(sweep->root, record.hash, name) || errno == ENOENT;
    sweep->inconsistent |= !content_has_claim(sweep->root, record.hash, name);
    return true;
}

/* A listing that ends in an error must fail the sweep, or content in use would be removed. */
static bool read_references(struct sweep *sweep)
{
    char name[MESH_NAME_SIZE];
    DIR *names = disk_list(sweep->root, "names");
    bool ok = names;
    while (ok) {
        errno = 0;
        const char *file = disk_next(names);
        if (!file)
            break;
        ok = !record_name_of(file, name) || read_reference(sweep, name);
    }
    ok = ok && errno == 0;
    disk_close_list(names);
    return ok;
}

static bool is_orphaned(const struct buffer *references, const char *hash, const char *claim)
{
    const struct reference *reference =
        bsearch(claim, references->data, BUFFER_COUNT(references, struct reference),
                sizeof *reference, compare);
    return !reference || (reference->hash[0] && strcmp(reference->hash, hash) != 0);
}

static void sweep_content(struct sweep *sweep, int contents, const char *hash)
{
    DIR *claims = disk_list(contents, hash);
    for (const char *claim; claims && (claim = disk_next(claims));) {
        if (!content_is_hash(claim) || !is_orphaned(&sweep->references, hash, claim))
            continue;
        sweep->inconsistent = true;
        if (sweep->repairs)
            unlinkat(dirfd(claims), claim, 0);
    }
    disk_close_list(claims);
    if (sweep->repairs)
        content_collect(sweep->root, hash);
    else
        sweep->inconsistent |= !content_is_claimed(sweep->root, hash, NULL);
    sweep->used_bytes += content_size(sweep->root, hash);
}

static bool sweep_contents(struct sweep *sweep)
{
    DIR *contents = disk_list(sweep->root, "content");
    if (!contents)
        return false;
    size_t count = BUFFER_COUNT(&sweep->references, struct reference);
    qsort(sweep->references.data, count, sizeof(struct reference), compare);
    for (const char *hash; (hash = disk_next(contents));)
        if (content_is_hash(hash))
            sweep_content(sweep, dirfd(contents), hash);
    disk_close_list(contents);
    return true;
}

static bool run_sweep(struct sweep *sweep, struct error *err)
{
    buffer_reserve(&sweep->references, sizeof(struct reference));
    bool ok = (read_references(sweep) && sweep_contents(sweep)) ||
              fail_errno(err, "go through --data-dir");
    buffer_finish(&sweep->references);
    return ok;
}

bool sweep_all(int root, uint64_t *used_bytes, struct error *err)
{
    struct sweep sweep = {.root = root, .repairs = true};
    sweep_temp_files(root);
    bool ok = run_sweep(&sweep, err);
    *used_bytes = sweep.used_bytes;
    return ok;
}

bool sweep_is_consistent(int root, uint64_t used_bytes)
{
    struct sweep sweep = {.root = root};
    return run_sweep(&sweep, &(struct error){0}) && !sweep.inconsistent &&
           sweep.used_bytes == used_bytes;
}
