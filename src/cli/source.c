#include "cli/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"
#include "mesh/demo.h"
#include "param/param.h"
#include "store/disk.h"

static bool find_demo(struct source *source, const char *name, struct error *err)
{
    struct nearest nearest = {.word = name};
    for (source->demo = 0; source->demo < DEMO_COUNT; source->demo++) {
        if (strcmp(name, demo_name(source->demo)) == 0)
            return true;
        nearest_offer(&nearest, demo_name(source->demo));
    }
    return fail(err, ERR_MESH_NOT_FOUND, "there is no such demo; did you mean %s?", nearest.best);
}

static bool drain(int fd, struct blob *bytes, int64_t max_mb, struct error *err)
{
    if (!disk_copy(fd, max_mb * MIB + 1, bytes))
        return fail_errno(err, "read the model");
    return bytes->size <= max_mb * MIB ||
           fail(err, ERR_LIMIT, "the model is past %" PRId64 " MiB; raise --max-model-mb", max_mb);
}

static bool read_stream(struct gather *gather, const char *path, int64_t max_mb, struct error *err)
{
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (fd < 0)
        return fail_errno(err, "read the model");
    bool ok = (!isatty(fd) ||
               fail(err, ERR_BAD_VALUE, "the input is a terminal; name a file, or redirect it")) &&
              blob_begin(&gather->bytes, BLOB_IN_MEMORY, err) &&
              drain(fd, &gather->bytes, max_mb, err) && blob_seal(&gather->bytes, err);
    close(fd);
    struct upload_file *file = BUFFER_PUSH(&gather->files, struct upload_file);
    *file = (struct upload_file){.size = gather->bytes.size};
    gather->upload = (struct upload){.bytes = &gather->bytes, .files = file, .file_count = 1};
    return ok;
}

bool source_is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

bool source_init(struct source *source, const char *path, int64_t max_mb, struct error *err)
{
    *source = (struct source){0};
    if (text_starts_with(path, DEMO_PREFIX))
        return find_demo(source, path, err);
    source->upload = &source->gather.upload;
    if (source_is_stream(path))
        return read_stream(&source->gather, path, max_mb, err);
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        text_copy(source->folder, sizeof source->folder, dirname(resolved));
    return gather_init_path(&source->gather, path, max_mb * MIB, err);
}

void source_finish(struct source *source)
{
    gather_finish(&source->gather);
}

void source_name(const char *path, char name[NAME_MAX + 1])
{
    const char *slash = strrchr(path, '/');
    text_copy(name, NAME_MAX + 1,
              strcmp(path, "-") == 0                ? "stdin"
              : text_starts_with(path, DEMO_PREFIX) ? path + strlen(DEMO_PREFIX)
              : slash                               ? slash + 1
                                                    : path);
    /* Leading dots stay, so that no name comes out as "." or "..". */
    char *dot = strrchr(name + strspn(name, "."), '.');
    if (dot)
        *dot = '\0';
}
