#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "asset/demo.h"
#include "base/macros.h"
#include "base/text.h"
#include "param/param.h"
#include "store/disk.h"

static bool find_demo(struct input *input, const char *name, struct error *err)
{
    struct nearest nearest = {.word = name};
    for (input->demo = 0; input->demo < DEMO_COUNT; input->demo++) {
        if (strcmp(name, demo_name(input->demo)) == 0)
            return true;
        nearest_offer(&nearest, demo_name(input->demo));
    }
    return fail(err, ERR_MESH_NOT_FOUND, "there is no such demo; did you mean %s?", nearest.best);
}

static bool read_all(int fd, struct blob *bytes, int64_t max_mb, struct error *err)
{
    if (!disk_copy(fd, max_mb * MIB + 1, bytes))
        return fail_errno(err, "read the model");
    return bytes->size <= max_mb * MIB ||
           fail(err, ERR_LIMIT, "the model is past %" PRId64 " MiB; raise --max-model-mb", max_mb);
}

static bool read_stream(struct input *input, const char *path, int64_t max_mb, struct error *err)
{
    struct blob *bytes = &input->stream.bytes;
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (fd < 0)
        return fail_errno(err, "read the model");
    bool ok = (!isatty(fd) ||
               fail(err, ERR_BAD_VALUE, "the input is a terminal; name a file, or redirect it")) &&
              blob_begin(bytes, BLOB_IN_MEMORY, err) && read_all(fd, bytes, max_mb, err) &&
              blob_seal(bytes, err);
    close(fd);
    input->stream.file.size = bytes->size;
    input->stream.upload = (struct upload){bytes, &input->stream.file, .file_count = 1};
    input->upload = &input->stream.upload;
    return ok;
}

static bool read_file(struct input *input, const char *path, int64_t max_mb, struct error *err)
{
    struct stat status;
    if (!realpath(path, input->root) || stat(input->root, &status) != 0)
        return fail(err, ERR_BAD_VALUE, "cannot read %.700s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(err, ERR_BAD_VALUE, "%.700s is not a file; name the model itself", path);
    char *slash = strrchr(input->root, '/');
    *slash = '\0';
    input->folder.root = input->root[0] ? input->root : "/";
    input->upload = &input->broker.upload;
    return broker_init(&input->broker, folder_backend(&input->folder), slash + 1, max_mb * MIB,
                       err);
}

bool input_is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

bool input_init(struct input *input, const char *path, int64_t max_mb, struct error *err)
{
    *input = (struct input){0};
    if (text_starts_with(path, DEMO_PREFIX))
        return find_demo(input, path, err);
    return input_is_stream(path) ? read_stream(input, path, max_mb, err)
                                 : read_file(input, path, max_mb, err);
}

void input_finish(struct input *input)
{
    broker_finish(&input->broker);
    folder_finish(&input->folder);
    blob_finish(&input->stream.bytes);
}

void input_name(const char *path, char name[NAME_MAX + 1])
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
