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

/* What the records say. */
struct referral {
    char claim[DIGEST_SIZE];
    char hash[DIGEST_SIZE]; /* Empty when the record cannot be read. */
};

struct sweep {
    int root;
    bool mends;  /* Else it only looks. */
    bool flawed; /* It has seen something to mend. */
    struct buffer referrals;
    uint64_t used_bytes;
};

void sweep_drafts(int root)
{
    DIR *drafts = disk_list(root, "incoming");
    if (!drafts)
        return;
    for (const char *draft; (draft = disk_next(drafts));) {
        int fd = openat(dirfd(drafts), draft, O_RDWR | O_CLOEXEC);
        bool abandoned = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
        disk_close(fd);
        if (abandoned)
            unlinkat(dirfd(drafts), draft, 0);
    }
    disk_close_list(drafts);
}

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool read_referral(struct sweep *sweep, const char *name)
{
    struct store_entry entry;
    struct referral *referral = BUFFER_PUSH(&sweep->referrals, struct referral);
    *referral = (struct referral){0};
    digest_hex(name, strlen(name), referral->claim);
    if (!record_read(sweep->root, name, &entry, &(struct error){0}))
        return true;
    memcpy(referral->hash, entry.hash, DIGEST_SIZE);
    if (sweep->mends)
        return content_claim(sweep->root, entry.hash, name) || errno == ENOENT;
    sweep->flawed |= !content_has_claim(sweep->root, entry.hash, name);
    return true;
}

/* A listing that broke off must not pass for a whole one, or named content would go. */
static bool read_referrals(struct sweep *sweep)
{
    char name[MESH_NAME_SIZE];
    DIR *names = disk_list(sweep->root, "names");
    bool ok = names;
    while (ok) {
        errno = 0;
        const char *file = disk_next(names);
        if (!file)
            break;
        ok = !record_name_of(file, name) || read_referral(sweep, name);
    }
    ok = ok && errno == 0;
    disk_close_list(names);
    return ok;
}

static bool is_stale(const struct buffer *referrals, const char *hash, const char *claim)
{
    const struct referral *referral =
        bsearch(claim, referrals->data, BUFFER_COUNT(referrals, struct referral), sizeof *referral,
                compare);
    return !referral || (referral->hash[0] && strcmp(referral->hash, hash) != 0);
}

static void sweep_content(struct sweep *sweep, int contents, const char *hash)
{
    DIR *claims = disk_list(contents, hash);
    for (const char *claim; claims && (claim = disk_next(claims));) {
        if (!content_is_hash(claim) || !is_stale(&sweep->referrals, hash, claim))
            continue;
        sweep->flawed = true;
        if (sweep->mends)
            unlinkat(dirfd(claims), claim, 0);
    }
    disk_close_list(claims);
    if (sweep->mends)
        content_collect(sweep->root, hash);
    else
        sweep->flawed |= !content_is_claimed(sweep->root, hash, NULL);
    sweep->used_bytes += content_size(sweep->root, hash);
}

static bool sweep_contents(struct sweep *sweep)
{
    DIR *contents = disk_list(sweep->root, "content");
    if (!contents)
        return false;
    size_t count = BUFFER_COUNT(&sweep->referrals, struct referral);
    qsort(sweep->referrals.data, count, sizeof(struct referral), compare);
    sweep->used_bytes = count * SWEEP_BYTES_PER_NAME;
    for (const char *hash; (hash = disk_next(contents));)
        if (content_is_hash(hash))
            sweep_content(sweep, dirfd(contents), hash);
    disk_close_list(contents);
    return true;
}

static bool go_through(struct sweep *sweep, struct error *err)
{
    buffer_reserve(&sweep->referrals, sizeof(struct referral));
    bool ok = (read_referrals(sweep) && sweep_contents(sweep)) ||
              fail_errno(err, "go through --data-dir");
    buffer_finish(&sweep->referrals);
    return ok;
}

bool sweep_all(int root, uint64_t *used_bytes, struct error *err)
{
    struct sweep sweep = {.root = root, .mends = true};
    sweep_drafts(root);
    bool ok = go_through(&sweep, err);
    *used_bytes = sweep.used_bytes;
    return ok;
}

bool sweep_is_needless(int root, uint64_t used_bytes)
{
    struct sweep sweep = {.root = root};
    return go_through(&sweep, &(struct error){0}) && !sweep.flawed &&
           sweep.used_bytes == used_bytes;
}
