#include "import/side_files/broker.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"

enum { MAX_SIDE_FILES = UPLOAD_MAX_FILES - 1, MAX_LOOKUPS = 4096 };

/* Reads a file into a sealed blob, and counts it. A missing file is false with no error. */
static bool read_file(struct broker *broker, const char *path, struct blob *bytes,
                      struct error *err)
{
    const struct broker_backend *backend = &broker->backend;
    enum backend_result result =
        blob_begin(bytes, BLOB_BUFFERED, err)
            ? backend->read(backend->context, path, broker->max_bytes - broker->bytes, bytes, err)
            : BACKEND_FAILED;
    if (result == BACKEND_READ && blob_seal(bytes, err)) {
        broker->bytes += bytes->size;
        return true;
    }
    blob_finish(bytes);
    return result == BACKEND_TOO_LARGE &&
           fail(err, ERR_LIMIT, "with %s, the model is past %llu MiB; raise --max-model-mb", path,
                broker->max_bytes / MIB);
}

/* The matcher's `open`. It leaves a new file's bytes in `fresh`, and a failure in `error`. */
static const void *open_file(void *context, const char *path)
{
    struct broker *broker = context;
    for (size_t i = 0; i < broker->file_count; i++)
        if (strcmp(broker->files[i].name, path) == 0)
            return &broker->files[i];
    if (broker->error.code != ERR_NONE || strlen(path) >= UPLOAD_NAME_SIZE ||
        path_is_hidden(path) || !read_file(broker, path, &broker->fresh, &broker->error))
        return NULL;
    if (broker->file_count == MAX_SIDE_FILES) {
        error_record(&broker->error, ERR_LIMIT,
                     "the model has over %d side files; pack them with it in a ZIP",
                     MAX_SIDE_FILES);
        return NULL;
    }
    struct broker_file *file = &broker->files[broker->file_count++];
    text_copy(file->name, sizeof file->name, path);
    digest_hex(broker->fresh.data, broker->fresh.size, file->hash);
    return file;
}

static void list_files(void *context, struct buffer *paths)
{
    const struct broker *broker = context;
    if (broker->backend.list && broker->error.code == ERR_NONE)
        broker->backend.list(broker->backend.context, paths);
}

bool broker_init(struct broker *broker, struct broker_backend backend, const char *name,
                 uint64_t max_bytes, struct error *err)
{
    *broker = (struct broker){
        .upload = {&broker->model, &broker->model_file, .file_count = 1, .broker = broker},
        .files = memory_alloc(MAX_SIDE_FILES, sizeof *broker->files),
        .max_bytes = max_bytes,
        .backend = backend,
        .matcher = {.open = open_file, .list = list_files, .context = broker},
    };
    if (!read_file(broker, name, &broker->model, err))
        return fail(err, ERR_MESH_NOT_FOUND, "there is no file %.700s", name);
    text_copy(broker->model_file.name, sizeof broker->model_file.name, name);
    broker->model_file.size = broker->model.size;
    return true;
}

void broker_finish(struct broker *broker)
{
    free(broker->files);
    buffer_finish(&broker->log);
    matcher_finish(&broker->matcher);
    blob_finish(&broker->model);
    blob_finish(&broker->fresh);
    *broker = (struct broker){0};
}

void broker_rewind(struct broker *broker)
{
    matcher_finish(&broker->matcher);
    broker->matcher = (struct matcher){.open = open_file, .list = list_files, .context = broker};
    broker->file_count = broker->lookup_count = broker->log.size = 0;
    broker->bytes = broker->model.size;
}

bool broker_find(struct broker *broker, struct lookup lookup, const struct broker_file **file,
                 struct blob *bytes, struct error *err)
{
    if (++broker->lookup_count > MAX_LOOKUPS)
        return fail(err, ERR_LIMIT, "the model names over %d paths; pack its files in a ZIP",
                    MAX_LOOKUPS);
    lookup.from.text[PATH_SIZE - 1] = lookup.path.text[PATH_SIZE - 1] = '\0';
    *file = matcher_find(&broker->matcher, &lookup);
    if (broker->error.code != ERR_NONE)
        return fail_with(err, &broker->error);
    *bytes = broker->fresh;
    broker->fresh = (struct blob){0};
    buffer_printf(&broker->log, "%c%s%c%s%c%s%c", (char)lookup.kind, lookup.from.text, '\0',
                  lookup.path.text, '\0', *file ? (*file)->name : "", '\0');
    return true;
}

/* Copies the text at `*at` in a log, and moves past it. */
static struct path take_text(const struct buffer *log, size_t *at)
{
    struct path path;
    text_copy(path.text, sizeof path.text, (const char *)log->data + *at);
    *at += strlen(path.text) + 1;
    return path;
}

bool broker_replay(struct broker *broker, const struct buffer *log)
{
    for (size_t at = 0; at < log->size;) {
        struct lookup lookup = {.kind = log->data[at++]};
        lookup.from = take_text(log, &at);
        lookup.path = take_text(log, &at);
        const struct broker_file *file;
        struct blob bytes;
        if (!broker_find(broker, lookup, &file, &bytes, &(struct error){0}))
            return false;
        blob_finish(&bytes);
        if (strcmp(file ? file->name : "", take_text(log, &at).text) != 0)
            return false;
    }
    return true;
}
