#include "store/asset_cache.h"

#include <fcntl.h>
#include <isa-l/crc64.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/program.h"
#include "store/content.h"
#include "store/description.h"
#include "store/disk.h"

/* A file counts as at least this, which bounds their number and so the time of a scan. */
#define MIN_USAGE (MIB / 16)
#define DISK_RESERVE (64 * MIB) /* The cache never takes the last of a disk. */
#define CLEAN_INTERVAL_MS 300e3

/* The folder is scanned whenever this daemon has written one step of its limit, so replicas
 * overshoot by no more. A scan of a full cache frees one step. */
enum { STEPS = 16 };

struct asset_cache {
    struct asset_cache_desc desc;
    char key[DIGEST_SIZE]; /* Of everything but the upload that an import depends on. */

    pthread_mutex_t lock; /* Guards what follows. */
    uint64_t found_bytes; /* What the last scan left. */
    uint64_t added_bytes; /* Written by this daemon since. */
    double clean_at_ms;
};

/* What a file must say of itself to be used. It is compared by its bytes. */
struct label {
    char key[DIGEST_SIZE - 1], hash[DIGEST_SIZE - 1];
    /* Of the upload's file. One that has been touched is read again, which checks its hash. */
    int64_t content_size, content_seconds, content_nanoseconds;
    uint64_t asset_size;
};

/* The asset's bytes follow it. */
struct header {
    struct label label;
    uint64_t checksum;
};

/* A file that a scan has found. */
struct entry {
    struct content_path path;
    struct timespec used;
    uint64_t usage;
};

static void make_key(struct asset_cache *cache)
{
    /* These two decide when a model is imported, and never what it becomes. */
    struct import_limits limits = cache->desc.limits;
    limits.timeout_s = 0;
    limits.parallel = 0;
    struct buffer all = {0};
    buffer_printf(&all, "%d\n", IMPORTER_VERSION);
    buffer_append(&all, &limits, sizeof limits);
    program_append_build_ids(&all);
    digest_hex(all.data, all.size, cache->key);
    buffer_finish(&all);
}

struct asset_cache *asset_cache_create(const struct asset_cache_desc *desc)
{
    struct asset_cache *cache = NEW(struct asset_cache);
    *cache = (struct asset_cache){*desc, .lock = PTHREAD_MUTEX_INITIALIZER};
    make_key(cache);
    return cache;
}

void asset_cache_destroy(struct asset_cache *cache)
{
    free(cache);
}

/* False when the content is gone. */
static bool make_label(const struct asset_cache *cache, const char *hash, uint64_t asset_size,
                       struct label *label)
{
    struct stat content;
    if (!content_stat(cache->desc.root, hash, &content))
        return false;
    *label = (struct label){.content_size = content.st_size,
                            .content_seconds = content.st_mtim.tv_sec,
                            .content_nanoseconds = content.st_mtim.tv_nsec,
                            .asset_size = asset_size};
    memcpy(label->key, cache->key, sizeof label->key);
    memcpy(label->hash, hash, sizeof label->hash);
    return true;
}

static uint64_t checksum_of(const struct blob *asset)
{
    return crc64_ecma_refl(0, asset->data, asset->size);
}

static bool read_header(const struct asset_cache *cache, int fd, const char *hash,
                        struct header *header)
{
    struct stat status;
    struct label expected;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           read(fd, header, sizeof *header) == sizeof *header &&
           make_label(cache, hash, (uint64_t)status.st_size - sizeof *header, &expected) &&
           memcmp(&header->label, &expected, sizeof expected) == 0 &&
           expected.asset_size <= budget_limit(ACCOUNT_ASSETS) / 2;
}

/* As in the importer, a small asset never waits behind large ones. */
static bool lease_memory(const struct asset_cache *cache, struct lease *lease, uint64_t bytes,
                         struct error *err)
{
    *lease = (struct lease){.account = ACCOUNT_ASSETS};
    if (budget_try(lease, bytes))
        return true;
    if (bytes <= budget_limit(ACCOUNT_SMALL_ASSETS) / 2)
        lease->account = ACCOUNT_SMALL_ASSETS;
    struct deadline deadline = {.at_ms = clock_now_ms() + cache->desc.limits.timeout_s * 1e3};
    return budget_wait(lease, bytes, &deadline, err);
}

/* The bytes are copied into a sealed blob and checked there, so nothing that happens to the file
 * afterward matters. */
static struct model *read_model(const struct asset_cache *cache, int fd, const char *hash,
                                const struct header *header, struct error *err)
{
    struct blob blob;
    struct model *model = NULL;
    struct error ignored = {0};
    uint64_t size = header->label.asset_size;
    if (blob_begin(&blob, BLOB_IN_MEMORY, err) && lease_memory(cache, &blob.lease, size, err) &&
        disk_copy(fd, size, &blob, &ignored) && blob_seal(&blob, err)) {
        if (blob.size == size && checksum_of(&blob) == header->checksum)
            model = model_of_blob(&blob, hash, cache->desc.observer, &ignored);
        if (!model)
            log_warning("the cached asset of content/%s is damaged, so it is imported again", hash);
    }
    blob_finish(&blob);
    return model;
}

struct model *asset_cache_load(struct asset_cache *cache, const char *hash, struct error *err)
{
    struct header header;
    struct model *model = NULL;
    int fd = openat(cache->desc.root, content_asset_path(cache->key, hash).text,
                    O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && read_header(cache, fd, hash, &header))
        model = read_model(cache, fd, hash, &header, err);
    if (model)
        futimens(fd, NULL);
    disk_close(fd);
    return model;
}

/* Lists the files under one key, and removes those whose content is gone. */
static void list_entries(const struct asset_cache *cache, const char *key, struct buffer *entries)
{
    int root = cache->desc.root;
    struct content_path folder = content_asset_path(key, "");
    DIR *files = disk_list(root, folder.text);
    for (const char *hash; (hash = disk_next(files));) {
        struct stat status;
        if (!content_is_hash(hash))
            continue;
        if (!content_stat(root, hash, &status))
            unlinkat(dirfd(files), hash, 0);
        else if (fstatat(dirfd(files), hash, &status, AT_SYMLINK_NOFOLLOW) == 0)
            *BUFFER_PUSH(entries, struct entry) =
                (struct entry){content_asset_path(key, hash), status.st_mtim,
                               MAX((uint64_t)status.st_size, MIN_USAGE)};
    }
    disk_close_list(files);
    if (strcmp(key, cache->key) != 0)
        unlinkat(root, folder.text, AT_REMOVEDIR);
}

static int compare_use(const void *first, const void *second)
{
    const struct timespec *a = &((const struct entry *)first)->used,
                          *b = &((const struct entry *)second)->used;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

/* The most that the cache may hold, when it holds `used` now and an upload is about to be written.
 */
static uint64_t limit_of(const struct asset_cache *cache, uint64_t used, uint64_t store_room,
                         uint64_t upload_bytes)
{
    struct statvfs disk;
    uint64_t limit = MIN(cache->desc.max_bytes, store_room);
    if (fstatvfs(cache->desc.root, &disk) != 0 || disk.f_blocks == 0)
        return limit;
    uint64_t room = used + (uint64_t)disk.f_bavail * disk.f_frsize;
    return MIN(limit, room - MIN(room, DISK_RESERVE + upload_bytes));
}

/* What the cache has to fit into, and with. */
struct demand {
    uint64_t store_room;
    uint64_t upload_bytes, asset_bytes; /* About to be written. */
};

/* Needs the lock. Counts the files of every key, and removes the least recently used until the
 * demand is met. Returns whether the asset then fits. */
static bool scan(struct asset_cache *cache, struct demand demand)
{
    int root = cache->desc.root;
    struct buffer list = {0};
    DIR *keys = disk_list(root, CONTENT_ASSETS);
    for (const char *key; (key = disk_next(keys));)
        if (content_is_hash(key))
            list_entries(cache, key, &list);
    disk_close_list(keys);

    struct entry *entries = BUFFER_ITEMS(&list, struct entry);
    size_t count = BUFFER_COUNT(&list, struct entry);
    uint64_t used = 0;
    for (size_t i = 0; i < count; i++)
        used += entries[i].usage;
    uint64_t limit = limit_of(cache, used, demand.store_room, demand.upload_bytes);
    uint64_t added = demand.asset_bytes <= limit ? demand.asset_bytes : 0;
    if (count > 0 && used + added > limit) {
        qsort(entries, count, sizeof *entries, compare_use);
        for (size_t i = 0; i < count && used + MAX(added, limit / STEPS) > limit; i++)
            used -= unlinkat(root, entries[i].path.text, 0) == 0 ? entries[i].usage : 0;
    }
    buffer_finish(&list);
    cache->found_bytes = used;
    cache->added_bytes = 0;
    return used + demand.asset_bytes <= limit;
}

/* Scans only when the estimate says that it must. Returns whether the asset fits, and counts it. */
static bool make_room(struct asset_cache *cache, struct demand demand)
{
    pthread_mutex_lock(&cache->lock);
    uint64_t used = cache->found_bytes + cache->added_bytes;
    uint64_t limit = limit_of(cache, used, demand.store_room, demand.upload_bytes);
    bool fits = (limit > 0 && used + demand.asset_bytes <= limit &&
                 cache->added_bytes + demand.asset_bytes <= limit / STEPS) ||
                scan(cache, demand);
    cache->added_bytes += fits ? demand.asset_bytes : 0;
    pthread_mutex_unlock(&cache->lock);
    return fits;
}

/* A new file, so that a reader of the old one is not disturbed. Until it is whole, it is a miss. */
static int create_file(const struct asset_cache *cache, const char *path)
{
    int root = cache->desc.root;
    mkdirat(root, CONTENT_ASSETS, 0700);
    mkdirat(root, content_asset_path(cache->key, "").text, 0700);
    return openat(root, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

void asset_cache_save(struct asset_cache *cache, const struct model *model, uint64_t store_room)
{
    struct content_path path = content_asset_path(cache->key, model->hash);
    const struct blob *asset = &model->blob;
    struct header header;
    unlinkat(cache->desc.root, path.text, 0);
    if (!make_room(cache,
                   (struct demand){store_room, 0, MAX(sizeof header + asset->size, MIN_USAGE)}))
        return;
    int fd = create_file(cache, path.text);
    if (fd < 0)
        return;
    /* The content is looked for only now that the file is there. Whoever removes the content later
     * will therefore find the file, and remove it too. */
    header.checksum = checksum_of(asset);
    if (!make_label(cache, model->hash, asset->size, &header.label) ||
        !file_write(fd, &header, sizeof header) || !file_write(fd, asset->data, asset->size))
        unlinkat(cache->desc.root, path.text, 0);
    disk_close(fd);
}

void asset_cache_give_way(struct asset_cache *cache, uint64_t upload_bytes)
{
    make_room(cache, (struct demand){UINT64_MAX, .upload_bytes = upload_bytes});
}

void asset_cache_clean(struct asset_cache *cache, uint64_t store_room)
{
    pthread_mutex_lock(&cache->lock);
    if (clock_now_ms() >= cache->clean_at_ms) {
        scan(cache, (struct demand){.store_room = store_room});
        cache->clean_at_ms = clock_now_ms() + CLEAN_INTERVAL_MS;
    }
    pthread_mutex_unlock(&cache->lock);
}
