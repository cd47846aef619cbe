#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "asset/demo.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "import/formats.h"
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
    return fail(err, ERR_MESH_NOT_FOUND, "there is no such demo%s",
                nearest_suggest(&nearest, "").text);
}

static bool read_all(int fd, struct blob *bytes, int64_t max_mb, struct error *err)
{
    if (!disk_copy(fd, max_mb * MIB + 1, bytes, err))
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

/* Reads a file by its real path. */
static enum backend_result read_copy(const char *path, uint64_t max_size, struct blob *bytes,
                                     struct error *err)
{
    char root[PATH_MAX];
    text_copy(root, (size_t)(path_name(path) - path) + 1, path);
    struct folder folder = {.root = root};
    enum backend_result result =
        folder_backend(&folder).read(&folder, path_name(path), max_size, bytes, err);
    folder_finish(&folder);
    return result;
}

static enum backend_result read_from_root(void *context, const char *path, uint64_t max_size,
                                          struct blob *bytes, struct error *err)
{
    struct input *input = context;
    return input->copy[0] && strcmp(path, input->name) == 0
               ? read_copy(input->copy, max_size, bytes, err)
               : folder_backend(&input->folder).read(&input->folder, path, max_size, bytes, err);
}

static void list_root(void *context, struct buffer *paths)
{
    struct input *input = context;
    folder_backend(&input->folder).list(&input->folder, paths);
}

/* The real path of a file that may have been deleted from a folder that is still there. */
static bool resolve_original(const char *path, char real[PATH_MAX])
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(path_name(path) - path), path);
    if (realpath(path, real))
        return true;
    if (!realpath(folder, real))
        return false;
    size_t length = strlen(real);
    snprintf(real + length, PATH_MAX - length, "/%s", path_name(path));
    return true;
}

void input_locate(const struct input_desc *desc, char root[PATH_MAX], char name[UPLOAD_NAME_SIZE])
{
    char file[PATH_MAX] = "";
    root[0] = name[0] = '\0';
    if (!(desc->original && resolve_original(desc->original, file)) && !realpath(desc->path, file))
        return;
    size_t length = desc->top && realpath(desc->top, root) ? strlen(root) : 0;
    bool is_under_top = length > 0 && text_starts_with(file, root) && file[length] == '/' &&
                        strlen(file + length) <= UPLOAD_NAME_SIZE / 2 &&
                        !path_is_hidden(file + length + 1);
    if (!is_under_top)
        length = (size_t)(path_name(file) - 1 - file);
    text_copy(root, length + 1, file);
    text_copy(name, UPLOAD_NAME_SIZE, file + length + 1);
}

static bool read_file(struct input *input, const struct input_desc *desc, struct error *err)
{
    struct stat status;
    if (stat(desc->path, &status) != 0 || (desc->original && !realpath(desc->path, input->copy)))
        return fail(err, ERR_BAD_VALUE, "cannot read %.700s: %s", desc->path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(err, ERR_BAD_VALUE, "%.700s is not a file; name the model itself", desc->path);
    input_locate(desc, input->root, input->name);
    input->folder.root = input->root[0] ? input->root : "/";
    input->folder.model = input->name;
    input->upload = &input->broker.upload;
    struct broker_backend backend = {read_from_root, list_root, input};
    return broker_init(&input->broker, backend, input->name, desc->max_mb * MIB, err);
}

bool input_is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

bool input_init(struct input *input, const struct input_desc *desc, struct error *err)
{
    *input = (struct input){0};
    if (text_starts_with(desc->path, DEMO_PREFIX))
        return find_demo(input, desc->path, err);
    return input_is_stream(desc->path) ? read_stream(input, desc->path, desc->max_mb, err)
                                       : read_file(input, desc, err);
}

void input_finish(struct input *input)
{
    broker_finish(&input->broker);
    folder_finish(&input->folder);
    blob_finish(&input->stream.bytes);
}

void input_side_file(const struct input *input, size_t index, char path[INPUT_PATH_SIZE])
{
    snprintf(path, INPUT_PATH_SIZE, "%s/%s", input->root, input->broker.files[index].name);
}

void input_report(const char *path, const struct error *err)
{
    if (strstr(err->detail, path) && strlen(path) > 1)
        log_line("%s", err->detail);
    else
        log_line("%s: %s", path, err->detail);
}

struct model *input_import(const struct input *input, struct importer *importer,
                           const struct model_observer *observer, struct error *err)
{
    return input->upload ? model_import_once(importer, input->upload, observer, err)
                         : model_demo(input->demo, observer, err);
}

bool input_is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool input_may_have_side_files(const char *path)
{
    const struct model_format *format = model_format_of(path);
    return (!format || format->has_side_files) && !input_is_stream(path);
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
