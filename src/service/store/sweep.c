#include "service/store/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/memory.h"
#include "service/store/content.h"
#include "service/store/disk.h"
#include "service/store/record.h"

/* What the records say. */
struct referral {
    char claim[DIGEST_SIZE];
    char hash[DIGEST_SIZE]; /* Empty when the record cannot be read. */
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

/* A listing that broke off must not pass for a whole one, or named content would go. */
static bool read_referrals(int root, struct buffer *referrals)
{
    char name[MESH_NAME_SIZE];
    DIR *names = disk_list(root, "names");
    bool ok = names;
    while (ok) {
        errno = 0;
        const char *file = disk_next(names);
        if (!file)
            break;
        if (!record_name_of(file, name))
            continue;
        struct store_entry entry;
        struct referral *referral = BUFFER_PUSH(referrals, struct referral);
        *referral = (struct referral){0};
        digest_hex(name, strlen(name), referral->claim);
        if (!record_read(root, name, &entry, &(struct error){0}))
            continue;
        memcpy(referral->hash, entry.hash, DIGEST_SIZE);
        ok = content_claim(root, entry.hash, name) || errno == ENOENT;
    }
    ok = ok && errno == 0;
    disk_close_list(names);
    return ok;
}

static void drop_stale_claims(int contents, const char *hash, const struct buffer *referrals)
{
    DIR *claims = disk_list(contents, hash);
    if (!claims)
        return;
    for (const char *claim; (claim = disk_next(claims));) {
        const struct referral *referral =
            bsearch(claim, referrals->data, BUFFER_COUNT(referrals, struct referral),
                    sizeof *referral, compare);
        bool holds = referral && (!referral->hash[0] || strcmp(referral->hash, hash) == 0);
        if (content_is_hash(claim) && !holds)
            unlinkat(dirfd(claims), claim, 0);
    }
    disk_close_list(claims);
}

static bool sweep_contents(int root, struct buffer *referrals, uint64_t *used_bytes)
{
    DIR *contents = disk_list(root, "content");
    if (!contents)
        return false;
    size_t count = BUFFER_COUNT(referrals, struct referral);
    qsort(referrals->data, count, sizeof(struct referral), compare);
    *used_bytes = count * SWEEP_BYTES_PER_NAME;
    for (const char *hash; (hash = disk_next(contents));) {
        if (!content_is_hash(hash))
            continue;
        drop_stale_claims(dirfd(contents), hash, referrals);
        content_collect(root, hash);
        *used_bytes += content_size(root, hash);
    }
    disk_close_list(contents);
    return true;
}

bool sweep_all(int root, uint64_t *used_bytes, struct error *err)
{
    struct buffer referrals = {0};
    buffer_reserve(&referrals, sizeof(struct referral));
    sweep_drafts(root);
    bool ok = (read_referrals(root, &referrals) && sweep_contents(root, &referrals, used_bytes)) ||
              fail_errno(err, "go through --data-dir");
    buffer_finish(&referrals);
    return ok;
}
