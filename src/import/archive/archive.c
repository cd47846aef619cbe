#include "import/archive/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "import/formats.h"
#include "import/preflight.h"
#include "import/side_files/match.h"

/* What an entry costs apart from its content, so that the limit bounds their number too. */
enum { ENTRY_BYTES = 8192 };

#define EMPTY_ZIP "PK\5\6"

struct cursor {
    struct archive *zip;
    struct archive_entry *entry;
    int status;
};

static struct cursor open_zip(struct bytes bytes)
{
    struct cursor cursor = {.zip = archive_read_new(), .status = ARCHIVE_EOF};
    /* libarchive takes an archive without entries for a damaged one. */
    if (bytes.size >= 4 && !memcmp(bytes.data, EMPTY_ZIP, 4))
        return cursor;
    archive_read_support_format_zip_seekable(cursor.zip);
    cursor.status = archive_read_open_memory(cursor.zip, bytes.data, bytes.size);
    return cursor;
}

/* A warning is about a name that is not in the encoding that it claims. */
static bool next_file(struct cursor *cursor)
{
    while (cursor->status == ARCHIVE_OK || cursor->status == ARCHIVE_WARN) {
        cursor->status = archive_read_next_header(cursor->zip, &cursor->entry);
        if ((cursor->status == ARCHIVE_OK || cursor->status == ARCHIVE_WARN) &&
            archive_entry_filetype(cursor->entry) == AE_IFREG)
            return true;
    }
    return false;
}

static const char *entry_name(const struct cursor *cursor)
{
    const char *name = archive_entry_pathname(cursor->entry);
    return name ? name : "";
}

bool archive_is_zip(struct bytes bytes)
{
    return bytes.size >= 4 &&
           (!memcmp(bytes.data, "PK\3\4", 4) || !memcmp(bytes.data, EMPTY_ZIP, 4));
}

static bool is_model_part(const char *name)
{
    return text_ends_like(name, ".model");
}

bool archive_is_3mf(struct bytes bytes)
{
    if (!archive_is_zip(bytes))
        return false;
    struct cursor cursor = open_zip(bytes);
    bool package = false, model = false;
    while (!(package && model) && next_file(&cursor)) {
        const char *name = entry_name(&cursor);
        name += *name == '/';
        package |= !strcasecmp(name, "_rels/.rels") || !strncasecmp(name, "3D/", 3);
        model |= is_model_part(name);
        model |= !strcasecmp(name, "[Content_Types].xml");
    }
    archive_read_free(cursor.zip);
    return package && model;
}

static bool check_end(const struct cursor *cursor, struct error *err)
{
    return cursor->status == ARCHIVE_EOF ||
           fail(
               err, ERR_MODEL_UNREADABLE,
               "the ZIP archive or 3MF package is cut short or damaged; download or pack it again");
}

static bool check_entry(struct archive_files *files, const struct cursor *cursor,
                        const struct import_limits *limits, struct error *err)
{
    if (archive_entry_is_encrypted(cursor->entry))
        return fail(err, ERR_MODEL_UNREADABLE,
                    "\"%.200s\" in the ZIP archive is encrypted; pack it without a password",
                    entry_name(cursor));
    uint64_t limit = (uint64_t)limits->max_unpacked_mb * MIB;
    files->unpacked_bytes += MIN((uint64_t)archive_entry_size(cursor->entry), limit) + ENTRY_BYTES;
    return files->unpacked_bytes <= limit ||
           fail(err, ERR_LIMIT,
                "the archive unpacks to more than %" PRId64
                " MiB; leave out what the model does not need, or raise --max-unpacked-mb",
                limits->max_unpacked_mb);
}

/* The format to count an entry as, or "". A whole 3MF package is counted when it is opened. */
static const char *entry_format(const struct cursor *cursor)
{
    const struct model_format *format = model_format_of(entry_name(cursor));
    if (is_model_part(entry_name(cursor)))
        return "3mf";
    return format && strcmp(format->name, "3mf") != 0 ? format->name : "";
}

/* Streams the entry, and keeps none of it. Damage is left for unpack_entry to report. */
static uint64_t count_entry(const struct cursor *cursor, uint64_t total_size, int64_t max_triangles)
{
    uint64_t size = (uint64_t)archive_entry_size(cursor->entry), seen = 0;
    struct preflight preflight = preflight_start(entry_format(cursor), total_size, max_triangles);
    preflight.file_size = size;
    uint8_t piece[1 << 16];
    for (size_t kept = 0;
         preflight.feed && seen < size && preflight.triangles <= (uint64_t)max_triangles;) {
        la_ssize_t added = archive_read_data(cursor->zip, piece + kept, sizeof piece - kept);
        if (added <= 0)
            break;
        seen += (size_t)added;
        kept += (size_t)added;
        size_t used = preflight.feed(&preflight, (struct bytes){piece, kept});
        kept -= used;
        memmove(piece, piece + used, kept);
    }
    return preflight.triangles;
}

/* The entries of one format are all drawn, so they count together. Others may be copies. */
struct format_total {
    const char *format;
    uint64_t size, triangles;
};

static struct format_total *total_for(struct buffer *totals, const struct cursor *cursor)
{
    const char *format = path_is_hidden(entry_name(cursor)) ? "" : entry_format(cursor);
    for (size_t i = 0; i < BUFFER_COUNT(totals, struct format_total); i++)
        if (strcmp(BUFFER_ITEMS(totals, struct format_total)[i].format, format) == 0)
            return &BUFFER_ITEMS(totals, struct format_total)[i];
    struct format_total *total = BUFFER_PUSH(totals, struct format_total);
    *total = (struct format_total){.format = format};
    return total;
}

static bool check_entries(struct archive_files *files, struct bytes zip, struct buffer *totals,
                          const struct import_limits *limits, struct error *err)
{
    struct cursor cursor = open_zip(zip);
    bool ok = true;
    while (ok && next_file(&cursor)) {
        ok = check_entry(files, &cursor, limits, err);
        total_for(totals, &cursor)->size += (uint64_t)archive_entry_size(cursor.entry);
    }
    ok = ok && check_end(&cursor, err);
    archive_read_free(cursor.zip);
    return ok;
}

static bool count_entries(struct bytes zip, struct buffer *totals, int64_t max_triangles,
                          struct error *err)
{
    struct builder *empty = builder_create(max_triangles);
    struct cursor cursor = open_zip(zip);
    bool ok = true;
    while (ok && next_file(&cursor)) {
        struct format_total *total = total_for(totals, &cursor);
        if (*total->format)
            total->triangles += count_entry(&cursor, total->size, max_triangles);
        ok = builder_expect(empty, total->triangles, err);
    }
    archive_read_free(cursor.zip);
    builder_destroy(empty);
    return ok;
}

/* Reads at most one byte past the declared size, which is what was checked against the limit. */
static bool unpack_entry(struct archive_files *files, const struct cursor *cursor,
                         struct error *err)
{
    size_t size = (size_t)archive_entry_size(cursor->entry);
    char *name = memory_strdup(entry_name(cursor));
    for (char *slash = name; (slash = strchr(slash, '\\'));)
        *slash = '/';
    uint8_t *data = memory_resize(NULL, size, 1);
    *BUFFER_PUSH(&files->list, struct source_file) = (struct source_file){name, {data, size}};
    if (archive_read_data(cursor->zip, data, size) == (la_ssize_t)size &&
        archive_read_data(cursor->zip, &(char){0}, 1) == 0)
        return true;
    const char *reason = archive_error_string(cursor->zip);
    return fail(err, ERR_MODEL_UNREADABLE,
                "\"%.200s\" in the ZIP archive cannot be unpacked (%.*s); pack it again", name,
                reason ? (int)strcspn(reason, "\n") : 80,
                reason ? reason : "its size is not the declared one");
}

bool archive_unpack(struct archive_files *files, struct bytes zip,
                    const struct import_limits *limits, struct error *err)
{
    struct buffer totals = {0};
    bool ok = check_entries(files, zip, &totals, limits, err) &&
              count_entries(zip, &totals, limits->max_triangles, err);
    buffer_finish(&totals);
    if (!ok)
        return false;
    struct cursor cursor = open_zip(zip);
    while (ok && next_file(&cursor))
        ok = unpack_entry(files, &cursor, err);
    ok = ok && check_end(&cursor, err);
    archive_read_free(cursor.zip);
    return ok;
}

void archive_files_finish(struct archive_files *files)
{
    for (size_t i = 0; i < ARCHIVE_COUNT(files); i++) {
        free((char *)ARCHIVE_FILES(files)[i].name);
        free((uint8_t *)ARCHIVE_FILES(files)[i].bytes.data);
    }
    buffer_finish(&files->list);
    *files = (struct archive_files){0};
}
