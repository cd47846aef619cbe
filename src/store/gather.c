#include "store/gather.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"
#include "base/text.h"
#include "import/scanner.h"
#include "store/disk.h"
#include "store/mention.h"

struct quest {
    struct gather *gather;
    const char *root;
    uint64_t max_bytes;
    bool searched;
    struct buffer candidates; /* struct folder_path, once searched. */
};

static struct upload_file *files_of(const struct gather *gather)
{
    return BUFFER_ITEMS(&gather->files, struct upload_file);
}

static size_t count_of(const struct gather *gather)
{
    return BUFFER_COUNT(&gather->files, struct upload_file);
}

static bool refuse_unread(const char *path, struct error *err)
{
    return fail(err, ERR_BAD_VALUE, "cannot read %.700s: %s", path, strerror(errno));
}

static bool copy_in(struct quest *quest, int fd, const char *path, struct error *err)
{
    struct blob *bytes = &quest->gather->bytes;
    struct upload_file file = {.offset = bytes->size};
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return refuse_unread(path, err);
    if (bytes->size + (uint64_t)status.st_size > quest->max_bytes)
        return fail(err, ERR_LIMIT, "with %s, the model is past %llu MiB; raise --max-model-mb",
                    path, quest->max_bytes / MIB);
    if (!disk_copy(fd, (uint64_t)status.st_size, bytes))
        return refuse_unread(path, err);
    file.size = bytes->size - file.offset;
    text_copy(file.name, sizeof file.name, path);
    *BUFFER_PUSH(&quest->gather->files, struct upload_file) = file;
    return true;
}

static bool add_file(struct quest *quest, const char *path, struct error *err)
{
    struct gather *gather = quest->gather;
    for (size_t i = 0; i < count_of(gather); i++)
        if (strcmp(files_of(gather)[i].name, path) == 0)
            return true;
    if (count_of(gather) == UPLOAD_MAX_FILES)
        return fail(err, ERR_LIMIT, "the model has over %d side files; pack them with it in a ZIP",
                    UPLOAD_MAX_FILES - 1);
    folder_watch(quest->root, path, &gather->watches);
    int fd = folder_open(quest->root, path, S_IFREG);
    bool ok = copy_in(quest, fd, path, err);
    disk_close(fd);
    return ok;
}

/* The usual case, which needs no search: a path that is right as written, from `referrer`. */
static bool find_exact(const struct quest *quest, const char *referrer, const char *mention,
                       struct folder_path *path)
{
    const char *slash = strrchr(referrer, '/');
    int folder = slash ? (int)(slash + 1 - referrer) : 0;
    for (const char *word = mention; *word; word += strcspn(word, " "), word += *word == ' ') {
        word += text_starts_with(word, "./") ? 2 : 0;
        int length = snprintf(path->text, sizeof path->text, "%.*s%s", folder, referrer, word);
        if (length < (int)sizeof path->text && folder_has(quest->root, path->text, S_IFREG))
            return true;
    }
    return false;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Sorted, so that every replica gathers in one order and arrives at one hash. */
static size_t list_candidates(struct quest *quest)
{
    struct buffer *list = &quest->candidates;
    if (!quest->searched)
        folder_search(quest->root, mention_is_side_file, list, &quest->gather->watches);
    size_t count = BUFFER_COUNT(list, struct folder_path);
    if (!quest->searched && count > 0)
        qsort(list->data, count, sizeof(struct folder_path), compare_paths);
    quest->searched = true;
    return count;
}

static size_t score(const char *mention, const char *decoded, const char *path)
{
    size_t as_written = mention_score(mention, path), as_decoded = mention_score(decoded, path);
    return MAX(as_written, as_decoded);
}

static bool follow(struct quest *quest, const char *referrer, const char *mention,
                   struct error *err)
{
    struct folder_path decoded = mention_decode(mention), exact;
    if (find_exact(quest, referrer, mention, &exact) ||
        find_exact(quest, referrer, decoded.text, &exact))
        return add_file(quest, exact.text, err);

    size_t count = list_candidates(quest), best = 0;
    const struct folder_path *paths = BUFFER_ITEMS(&quest->candidates, struct folder_path);
    for (size_t i = 0; i < count; i++) {
        size_t fit = score(mention, decoded.text, paths[i].text);
        if (fit > best && folder_has(quest->root, paths[i].text, S_IFREG))
            best = fit;
    }
    for (size_t i = 0; best && i < count; i++)
        if (score(mention, decoded.text, paths[i].text) == best &&
            folder_has(quest->root, paths[i].text, S_IFREG) && !add_file(quest, paths[i].text, err))
            return false;
    return true;
}

static bool scan(const struct gather *gather, const struct upload_file *file,
                 struct buffer *mentions, struct error *err)
{
    if (file->size == 0)
        return true;
    uint8_t *all = mmap(NULL, gather->bytes.size, PROT_READ, MAP_PRIVATE, gather->bytes.fd, 0);
    if (all == MAP_FAILED)
        return fail_errno(err, "map a file");
    struct buffer utf8 = {0};
    struct bytes text = bytes_as_utf8((struct bytes){all + file->offset, file->size}, &utf8);
    bool is_zip = text.size >= 4 && memcmp(text.data, "PK\3\4", 4) == 0;
    if (!is_zip)
        mention_scan(text.data, text.size, mentions);
    buffer_finish(&utf8);
    munmap(all, gather->bytes.size);
    return true;
}

static bool follow_all(struct quest *quest, struct upload_file file, struct error *err)
{
    struct buffer mentions = {0};
    bool ok = scan(quest->gather, &file, &mentions, err);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&mentions, struct folder_path); i++)
        ok = follow(quest, file.name, BUFFER_ITEMS(&mentions, struct folder_path)[i].text, err);
    buffer_finish(&mentions);
    return ok;
}

/* People rename an OBJ and its library together, which leaves the old name inside. */
static bool add_namesake(struct quest *quest, const char *name, struct error *err)
{
    struct folder_path library;
    if (!text_ends_like(name, ".obj"))
        return true;
    snprintf(library.text, sizeof library.text, "%.*s.mtl", (int)strlen(name) - 4, name);
    folder_watch(quest->root, library.text, &quest->gather->watches);
    return !folder_has(quest->root, library.text, S_IFREG) || add_file(quest, library.text, err);
}

bool gather_init(struct gather *gather, const char *root, const char *name, uint64_t max_bytes,
                 struct error *err)
{
    struct quest quest = {.gather = gather, .root = root, .max_bytes = max_bytes};
    *gather = (struct gather){0};
    bool ok = blob_begin(&gather->bytes, BLOB_IN_MEMORY, err) && add_file(&quest, name, err) &&
              (text_ends_like(name, ".stl") || follow_all(&quest, files_of(gather)[0], err)) &&
              add_namesake(&quest, name, err);
    for (size_t i = 1; ok && i < count_of(gather); i++)
        if (text_ends_like(files_of(gather)[i].name, ".mtl"))
            ok = follow_all(&quest, files_of(gather)[i], err);
    buffer_finish(&quest.candidates);
    gather->upload = (struct upload){
        .bytes = &gather->bytes, .files = files_of(gather), .file_count = count_of(gather)};
    return ok && blob_seal(&gather->bytes, err);
}

bool gather_init_path(struct gather *gather, const char *path, uint64_t max_bytes,
                      struct error *err)
{
    char root[PATH_MAX];
    struct stat status;
    *gather = (struct gather){0};
    if (!realpath(path, root) || stat(root, &status) != 0)
        return refuse_unread(path, err);
    if (!S_ISREG(status.st_mode))
        return fail(err, ERR_BAD_VALUE, "%.700s is not a file; name the model itself", path);
    char *slash = strrchr(root, '/');
    *slash = '\0';
    return gather_init(gather, root[0] ? root : "/", slash + 1, max_bytes, err);
}

void gather_finish(struct gather *gather)
{
    blob_finish(&gather->bytes);
    buffer_finish(&gather->files);
    buffer_finish(&gather->watches);
}
