#include "import/archive/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "import/formats.h"
#include "import/scanner.h"
#include "import/side_files/match.h"
#include "import/sniff.h"

enum { NAMES_SHOWN = 6 };

/* The format that a model's name gives; NULL for any other file. */
static const struct model_format *format_of(const struct source_file *file)
{
    const struct model_format *format = model_format_of(file->name);
    return format && !format->is_archive ? format : NULL;
}

static bool is_plain_zip(struct bytes bytes)
{
    return archive_is_zip(bytes) && !archive_is_3mf(bytes);
}

static struct source_file *files_of(const struct bundle *bundle)
{
    return BUFFER_ITEMS(&bundle->files, struct source_file);
}

static size_t count_of(const struct bundle *bundle)
{
    return BUFFER_COUNT(&bundle->files, struct source_file);
}

static bool add_zip(struct bundle *bundle, struct bytes zip, const struct import_limits *limits,
                    struct error *err)
{
    size_t first = ARCHIVE_COUNT(&bundle->unpacked);
    if (!archive_unpack(&bundle->unpacked, zip, limits, err))
        return false;
    for (size_t i = first; i < ARCHIVE_COUNT(&bundle->unpacked); i++)
        if (!path_is_hidden(ARCHIVE_FILES(&bundle->unpacked)[i].name))
            *BUFFER_PUSH(&bundle->files, struct source_file) = ARCHIVE_FILES(&bundle->unpacked)[i];
    return true;
}

static bool holds_model(struct bytes bytes)
{
    enum match least = bytes_are_text(bytes) ? MATCH_POSSIBLE : MATCH_CERTAIN;
    return !is_plain_zip(bytes) && reader_match(bytes) >= least;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct source_file *)left)->name,
                  ((const struct source_file *)right)->name);
}

/* Lists the models among the files from `first` on. A texture or a buffer can pass for a format
 * that has no signature, so the content counts only if the upload has no model so far. */
static void list_models(struct bundle *bundle, size_t first)
{
    const struct source_file *files = files_of(bundle);
    size_t earlier = BUFFER_COUNT(&bundle->models, struct source_file);
    for (size_t i = first; i < count_of(bundle); i++)
        if (format_of(&files[i]) && files[i].bytes.size)
            *BUFFER_PUSH(&bundle->models, struct source_file) = files[i];
    bool by_content = bundle->models.size == 0;
    for (size_t i = first; by_content && i < count_of(bundle); i++)
        if (holds_model(files[i].bytes))
            *BUFFER_PUSH(&bundle->models, struct source_file) = files[i];
    size_t added = BUFFER_COUNT(&bundle->models, struct source_file) - earlier;
    if (added > 1)
        qsort(BUFFER_ITEMS(&bundle->models, struct source_file) + earlier, added, sizeof *files,
              by_path);
}

static bool refuse_no_model(const struct bundle *bundle, struct error *err)
{
    size_t count = count_of(bundle);
    for (size_t i = 0; i < count; i++) {
        const char *unread = sniff_unread_model(files_of(bundle)[i].bytes);
        if (unread)
            return fail(err, ERR_MODEL_UNREADABLE, "\"%.100s\" in the ZIP archive %s",
                        files_of(bundle)[i].name, unread);
    }
    struct buffer names = {0};
    buffer_printf(&names, "%s", count ? "" : "no files");
    for (size_t i = 0; i < MIN(count, NAMES_SHOWN); i++)
        buffer_printf(&names, "%s\"%.100s\"", i ? ", " : "", files_of(bundle)[i].name);
    if (count > NAMES_SHOWN)
        buffer_printf(&names, " and %zu more", count - NAMES_SHOWN);
    error_record(err, ERR_MODEL_UNREADABLE,
                 "the ZIP archive has no model (it holds %s); pack a model with its side files",
                 (const char *)names.data);
    buffer_finish(&names);
    return false;
}

/* Model sites wrap the author's own archive in theirs. One level is opened, and no more. */
static bool open_inner_zips(struct bundle *bundle, const struct import_limits *limits,
                            struct error *err)
{
    bool ok = true;
    for (size_t i = 0, count = count_of(bundle); ok && i < count; i++)
        if (is_plain_zip(files_of(bundle)[i].bytes))
            ok = add_zip(bundle, files_of(bundle)[i].bytes, limits, err);
    return ok;
}

static bool open_first(struct bundle *bundle, const struct source *source, struct error *err)
{
    bundle->first_is_named = !is_plain_zip(source->model.bytes);
    if (bundle->first_is_named) {
        *BUFFER_PUSH(&bundle->models, struct source_file) = source->model;
        return true;
    }
    if (!add_zip(bundle, source->model.bytes, source->limits, err))
        return false;
    list_models(bundle, 0);
    if (!bundle->models.size) {
        if (!open_inner_zips(bundle, source->limits, err))
            return false;
        list_models(bundle, 0);
    }
    return bundle->models.size > 0 || refuse_no_model(bundle, err);
}

/* Clients often give a part a file name with no extension, such as "blob". */
static bool open_further(struct bundle *bundle, const struct source_file *file,
                         const struct import_limits *limits, struct error *err)
{
    size_t first = count_of(bundle);
    if (is_plain_zip(file->bytes)) {
        if (!add_zip(bundle, file->bytes, limits, err))
            return false;
    } else {
        *BUFFER_PUSH(&bundle->files, struct source_file) = *file;
        if (!strchr(path_name(file->name), '.') && holds_model(file->bytes))
            *BUFFER_PUSH(&bundle->models, struct source_file) = *file;
    }
    list_models(bundle, first);
    return true;
}

bool bundle_open(struct bundle *bundle, struct source *source, struct error *err)
{
    bool ok = open_first(bundle, source, err);
    for (size_t i = 0; ok && i < source->side_file_count; i++)
        ok = open_further(bundle, &source->side_files[i], source->limits, err);
    ok = ok && (BUFFER_COUNT(&bundle->models, struct source_file) <= BUNDLE_MAX_MODELS ||
                fail(err, ERR_LIMIT, "the upload has more than %d models; send fewer at once",
                     BUNDLE_MAX_MODELS));
    if (ok)
        source->model = *BUFFER_ITEMS(&bundle->models, struct source_file);
    source->side_files = files_of(bundle);
    source->side_file_count = count_of(bundle);
    return ok;
}

void bundle_finish(struct bundle *bundle)
{
    archive_files_finish(&bundle->unpacked);
    buffer_finish(&bundle->files);
    buffer_finish(&bundle->models);
}
