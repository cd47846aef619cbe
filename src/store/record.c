#include "store/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/macros.h"
#include "base/text.h"
#include "store/content.h"
#include "store/disk.h"

#define VERSION_MEMBER "importer"

/* Every render reads its mesh's record, and must not have to parse lists of thousands of names. So
 * a record of HEAD_SIZE bytes or more starts with a head, which is a copy of it whose lists are
 * empty except for the warnings, and a zero byte. A shorter record is its own head. */
enum { HEAD_SIZE = 16384, TAG_LENGTH = 16 };

struct path {
    char text[sizeof "names/+" + MESH_NAME_SIZE + TAG_LENGTH];
};

/* The tag keeps "Fox" and "fox" apart on a volume that ignores case. */
static struct path path_of(const char *name)
{
    struct path path;
    char tag[DIGEST_SIZE];
    digest_hex(name, strlen(name), tag);
    snprintf(path.text, sizeof path.text, "names/%.128s+%.*s", name, TAG_LENGTH, tag);
    return path;
}

bool record_refuse_missing(const char *name, struct error *err)
{
    return fail(
        err, ERR_MESH_NOT_FOUND,
        "there is no mesh \"%.255s\"; upload it with PUT /v1/meshes/NAME, or use demo:knot, "
        "demo:torus, demo:sphere or demo:cube",
        name);
}

static FILE *open_record(int root, const char *name, struct stat *status, struct error *err)
{
    if (!param_is_mesh_name(name)) {
        record_refuse_missing(name, err);
        return NULL;
    }
    int fd = openat(root, path_of(name).text, O_RDONLY | O_CLOEXEC);
    FILE *file = fd >= 0 && fstat(fd, status) == 0 ? fdopen(fd, "r") : NULL;
    if (file)
        return file;
    if (errno == ENOENT)
        record_refuse_missing(name, err);
    else
        error_record_errno(err, "read a mesh's record");
    disk_close(fd);
    return NULL;
}

/* Returns the head, or with `whole` the full record. Damage after the head only makes the record
 * stale, since all that is there can be made again. */
static json_t *parse(FILE *file, bool whole)
{
    char head[HEAD_SIZE];
    size_t size = fread(head, 1, sizeof head - 1, file), head_size = strnlen(head, size);
    json_t *json = json_loadb(head, head_size, 0, NULL);
    if (!whole || head_size == size)
        return json;
    json_t *full =
        fseek(file, (long)head_size + 1, SEEK_SET) == 0 ? json_loadf(file, 0, NULL) : NULL;
    if (json_object_update_new(json, full) != 0)
        json_object_del(json, VERSION_MEMBER);
    return json;
}

/* A record of version 0.1.0 has no `created` or `filename`. It was written when the mesh was
 * stored, and content with side files has the model's file name. */
static void add_origin(int root, const char *name, json_t *json, const struct stat *status)
{
    char path[UPLOAD_NAME_SIZE];
    content_read_model_name(root, description_text(json, "hash"), path);
    description_set_origin(json, &(struct origin){name, path, status->st_mtime});
}

static json_t *read_json(int root, const char *name, bool whole, struct record *record,
                         struct error *err)
{
    struct stat status;
    FILE *file = open_record(root, name, &status, err);
    if (!file)
        return NULL;
    json_t *json = parse(file, whole);
    if (ferror(file))
        error_record_errno(err, "read a mesh's record");
    fclose(file);
    const char *hash = description_text(json, "hash");
    if (strcmp(description_text(json, "name"), name) != 0 || !content_is_hash(hash)) {
        error_record(err, ERR_MESH_DAMAGED,
                     "the record of \"%s\" is damaged; upload the mesh again, or delete it", name);
        json_decref(json);
        return NULL;
    }
    *record = (struct record){
        .is_stale = json_integer_value(json_object_get(json, VERSION_MEMBER)) != IMPORTER_VERSION,
        .has_warnings = description_has_warnings(json),
        .usage = MAX(status.st_size, RECORD_MIN_USAGE),
    };
    text_copy(record->hash, sizeof record->hash, hash);
    json_object_del(json, VERSION_MEMBER);
    if (whole && !description_text(json, "created")[0])
        add_origin(root, name, json, &status);
    return json;
}

bool record_read(int root, const char *name, struct record *record, struct error *err)
{
    json_t *head = read_json(root, name, false, record, err);
    bool ok = head;
    json_decref(head);
    return ok;
}

json_t *record_load(int root, const char *name, struct record *record, struct error *err)
{
    return read_json(root, name, true, record, err);
}

int64_t record_time_ns(int root, const char *name)
{
    struct stat status;
    FILE *file = open_record(root, name, &status, &(struct error){0});
    if (!file)
        return 0;
    json_t *head = parse(file, false);
    fclose(file);
    /* `created` counts whole seconds. The file's own time orders the uploads of one second, unless
     * it has been written again since. */
    struct tm utc = {0};
    struct timespec time = status.st_mtim;
    if (strptime(description_text(head, "created"), "%FT%TZ", &utc) && timegm(&utc) != time.tv_sec)
        time = (struct timespec){timegm(&utc), 999999999};
    json_decref(head);
    return clock_ns(time);
}

static void append_head(struct buffer *out, json_t *json)
{
    json_t *head = json_copy(json), *value;
    const char *member;
    json_object_foreach (json, member, value)
        if (json_is_array(value) && strcmp(member, "warnings") != 0)
            json_object_set_new(head, member, json_array());
    buffer_append_json(out, head, JSON_COMPACT);
    buffer_append(out, "", 1);
    json_decref(head);
}

static struct buffer encode(json_t *description)
{
    struct buffer bytes = {0};
    json_t *json = json_copy(description);
    json_object_set_new(json, VERSION_MEMBER, json_integer(IMPORTER_VERSION));
    if (json_dumpb(json, NULL, 0, JSON_COMPACT) >= HEAD_SIZE)
        append_head(&bytes, json);
    buffer_append_json(&bytes, json, JSON_COMPACT);
    json_decref(json);
    return bytes;
}

uint64_t record_usage(json_t *description)
{
    struct buffer bytes = encode(description);
    uint64_t usage = MAX(bytes.size, RECORD_MIN_USAGE);
    buffer_finish(&bytes);
    return usage;
}

bool record_write(int root, json_t *description, struct error *err)
{
    struct path path = path_of(description_text(description, "name"));
    struct buffer bytes = encode(description);
    bool ok = (disk_replace(root, "incoming/record", path.text, bytes.data, bytes.size) &&
               disk_sync(root, "names")) ||
              fail_errno(err, "write a mesh's record");
    buffer_finish(&bytes);
    return ok;
}

bool record_remove(int root, const char *name, struct error *err)
{
    return (unlinkat(root, path_of(name).text, 0) == 0 && disk_sync(root, "names")) ||
           fail_errno(err, "remove a mesh's record");
}

bool record_name_of(const char *file, char name[MESH_NAME_SIZE])
{
    size_t length = strcspn(file, "+");
    text_copy(name, MIN(length + 1, MESH_NAME_SIZE), file);
    return strlen(file) == length + 1 + TAG_LENGTH && param_is_mesh_name(name);
}

bool record_list(int root, struct page *page, struct error *err)
{
    char name[MESH_NAME_SIZE];
    DIR *names = disk_list(root, "names");
    if (!names)
        return fail_errno(err, "list the stored meshes");
    for (const char *file; (file = disk_next(names));)
        if (record_name_of(file, name))
            page_offer(page, name);
    disk_close_list(names);
    return true;
}
