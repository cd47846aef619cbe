#include "store/content.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "store/disk.h"
#include "store/model.h"

#define FILES "files"

struct header {
    char text[24 + UPLOAD_NAME_SIZE];
};

static struct content_path path_of(const char *hash, const char *leaf)
{
    struct content_path path;
    snprintf(path.text, sizeof path.text, "content/%.64s/%.64s", hash, leaf);
    return path;
}

struct content_path content_asset_path(const char *key, const char *hash)
{
    struct content_path path;
    snprintf(path.text, sizeof path.text, CONTENT_ASSETS "/%.64s/%.64s", key, hash);
    return path;
}

static struct content_path claim_of(const char *hash, const char *name)
{
    char leaf[DIGEST_SIZE];
    digest_hex(name, strlen(name), leaf);
    return path_of(hash, leaf);
}

static struct header header_of(const struct upload *upload, size_t index)
{
    struct header header;
    const struct upload_file *file = &upload->files[index];
    snprintf(header.text, sizeof header.text, "%" PRIu64 " %s", file->size,
             upload->file_count > 1 ? file->name : "");
    return header;
}

bool content_is_hash(const char *text)
{
    return strspn(text, "0123456789abcdef") == DIGEST_SIZE - 1 && !text[DIGEST_SIZE - 1];
}

uint64_t content_measure(const struct upload *upload)
{
    uint64_t size = 0;
    for (size_t i = 0; i < upload->file_count; i++)
        size += strlen(header_of(upload, i).text) + 1 + upload->files[i].size;
    return size;
}

bool content_write(int fd, const struct upload *upload, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < upload->file_count; i++) {
        struct header header = header_of(upload, i);
        ok = file_write(fd, header.text, strlen(header.text) + 1) &&
             file_write(fd, upload->bytes->data + upload->files[i].offset, upload->files[i].size);
    }
    return (ok && fsync(fd) == 0) || fail_errno(err, "write the model to --data-dir");
}

bool content_claim(int root, const char *hash, const char *name)
{
    int fd = openat(root, claim_of(hash, name).text, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    disk_close(fd);
    return fd >= 0;
}

bool content_has_claim(int root, const char *hash, const char *name)
{
    return faccessat(root, claim_of(hash, name).text, F_OK, AT_EACCESS) == 0;
}

void content_unclaim(int root, const char *hash, const char *name)
{
    unlinkat(root, claim_of(hash, name).text, 0);
}

bool content_install(int root, const char *temp, const char *hash, const char *name,
                     struct error *err)
{
    struct content_path folder = path_of(hash, "");
    return ((mkdirat(root, folder.text, 0700) == 0 || errno == EEXIST) &&
            content_claim(root, hash, name) &&
            renameat(root, temp, root, path_of(hash, FILES).text) == 0 &&
            disk_sync(root, folder.text) && disk_sync(root, "content")) ||
           fail_errno(err, "keep the model in --data-dir");
}

bool content_is_claimed(int root, const char *hash, const char *except)
{
    char own[DIGEST_SIZE] = "";
    if (except)
        digest_hex(except, strlen(except), own);
    DIR *folder = disk_list(root, path_of(hash, "").text);
    bool claimed = !folder;
    for (const char *leaf; !claimed && (leaf = disk_next(folder));)
        claimed = content_is_hash(leaf) && strcmp(leaf, own) != 0;
    disk_close_list(folder);
    return claimed;
}

void content_collect(int root, const char *hash)
{
    if (content_is_claimed(root, hash, NULL))
        return;
    unlinkat(root, path_of(hash, FILES).text, 0);
    unlinkat(root, path_of(hash, "").text, AT_REMOVEDIR);

    /* The cached assets go last, so that a concurrent asset_cache_save cannot leave one behind. */
    DIR *keys = disk_list(root, CONTENT_ASSETS);
    for (const char *key; (key = disk_next(keys));)
        if (content_is_hash(key))
            unlinkat(root, content_asset_path(key, hash).text, 0);
    disk_close_list(keys);
}

bool content_stat(int root, const char *hash, struct stat *status)
{
    return fstatat(root, path_of(hash, FILES).text, status, 0) == 0;
}

uint64_t content_size(int root, const char *hash)
{
    struct stat status;
    return content_stat(root, hash, &status) ? (uint64_t)status.st_size : 0;
}

int content_open(int root, const char *hash)
{
    return openat(root, path_of(hash, FILES).text, O_RDONLY | O_CLOEXEC);
}

void content_read_model_name(int root, const char *hash, char name[UPLOAD_NAME_SIZE])
{
    struct header header;
    disk_read_text(root, path_of(hash, FILES).text, header.text, sizeof header.text);
    const char *space = strchr(header.text, ' ');
    text_copy(name, UPLOAD_NAME_SIZE, space ? space + 1 : "");
}

static bool split(const struct blob *bytes, struct buffer *files)
{
    const char *text = (const char *)bytes->data;
    for (size_t at = 0; at < bytes->size;) {
        const char *end = memchr(text + at, '\0', bytes->size - at);
        if (!end || BUFFER_COUNT(files, struct upload_file) == UPLOAD_MAX_FILES)
            return false;
        char *space;
        struct upload_file file = {.offset = (uint64_t)(end + 1 - text),
                                   .size = strtoull(text + at, &space, 10)};
        if (*space != ' ' || file.size > bytes->size - file.offset)
            return false;
        text_copy(file.name, sizeof file.name, space + 1);
        *BUFFER_PUSH(files, struct upload_file) = file;
        at = file.offset + file.size;
    }
    return files->size > 0;
}

bool content_refuse_damaged(const char *hash, struct error *err)
{
    return fail(err, ERR_MESH_DAMAGED,
                "the mesh's files (content/%s in --data-dir) are damaged or missing; upload it "
                "again, or delete it",
                hash);
}

bool content_init(struct content *content, int fd, const char *hash, struct error *err)
{
    char found[DIGEST_SIZE];
    *content = (struct content){0};
    if (!blob_begin(&content->bytes, BLOB_BUFFERED, err))
        return false;
    if (!disk_copy(fd, UINT64_MAX, &content->bytes, err))
        return fail_errno(err, "read a stored model");
    if (!blob_seal(&content->bytes, err))
        return false;
    if (!split(&content->bytes, &content->files))
        return content_refuse_damaged(hash, err);
    content->upload =
        (struct upload){.bytes = &content->bytes,
                        .files = BUFFER_ITEMS(&content->files, struct upload_file),
                        .file_count = BUFFER_COUNT(&content->files, struct upload_file)};
    model_hash_upload(&content->upload, found);
    return strcmp(found, hash) == 0 || content_refuse_damaged(hash, err);
}

void content_finish(struct content *content)
{
    blob_finish(&content->bytes);
    buffer_finish(&content->files);
}
