#include "import/archive/bundle.h"

#include <string.h>
#include <strings.h>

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

static bool is_source(const struct source_file *file)
{
    return format_of(file) && format_of(file)->is_source;
}

static bool same_stem(const struct source_file *a, const struct source_file *b)
{
    const char *first = path_name(a->name), *second = path_name(b->name);
    size_t length = (size_t)(path_extension(first) - first);
    return (size_t)(path_extension(second) - second) == length &&
           strncasecmp(first, second, length) == 0;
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

/* Lists the models by extension, and by content only when that finds none, since a texture or a
 * buffer can pass for a format that has no signature. */
static void list_models(const struct bundle *bundle, struct buffer *models)
{
    const struct source_file *files = files_of(bundle);
    for (size_t i = 0; i < count_of(bundle); i++)
        if (format_of(&files[i]) && files[i].bytes.size)
            *BUFFER_PUSH(models, struct source_file) = files[i];
    if (models->size)
        return;
    for (size_t i = 0; i < count_of(bundle); i++) {
        struct bytes bytes = files[i].bytes;
        enum match least = bytes_are_text(bytes) ? MATCH_POSSIBLE : MATCH_CERTAIN;
        if (!is_plain_zip(bytes) && reader_match(bytes) >= least)
            *BUFFER_PUSH(models, struct source_file) = files[i];
    }
}

static bool refuse_listing(const char *problem, const struct buffer *list, const char *advice,
                           struct error *err)
{
    struct buffer names = {0};
    size_t count = BUFFER_COUNT(list, struct source_file);
    buffer_printf(&names, "%s", count ? "" : "no files");
    for (size_t i = 0; i < MIN(count, NAMES_SHOWN); i++)
        buffer_printf(&names, "%s\"%.100s\"", i ? ", " : "",
                      BUFFER_ITEMS(list, struct source_file)[i].name);
    if (count > NAMES_SHOWN)
        buffer_printf(&names, " and %zu more", count - NAMES_SHOWN);
    error_record(err, ERR_MODEL_UNREADABLE, "the ZIP archive has %s (it holds %s); %s", problem,
                 (const char *)names.data, advice);
    buffer_finish(&names);
    return false;
}

/* Of one model in several formats, picks the format that keeps the most of its materials. */
static bool choose_model(const struct bundle *bundle, const struct buffer *list,
                         struct source_file *model, struct error *err)
{
    const struct source_file *models = BUFFER_ITEMS(list, struct source_file);
    size_t count = BUFFER_COUNT(list, struct source_file), best = 0;
    for (size_t i = 0; count == 0 && i < count_of(bundle); i++) {
        const char *unread = sniff_unread_model(files_of(bundle)[i].bytes);
        if (unread)
            return fail(err, ERR_MODEL_UNREADABLE, "\"%.100s\" in the ZIP archive %s",
                        files_of(bundle)[i].name, unread);
    }
    if (count == 0)
        return refuse_listing("no model", &bundle->files, "pack a model with its side files", err);
    for (size_t i = 1; i < count; i++)
        if (format_of(&models[i]) && format_of(&models[i]) < format_of(&models[best]))
            best = i;
    for (size_t i = 0; i < count; i++)
        if (i != best && is_source(&models[i]) == is_source(&models[best]) &&
            (!same_stem(&models[i], &models[best]) ||
             format_of(&models[i]) == format_of(&models[best])))
            return refuse_listing("several models", list, "pack only the one to draw", err);
    *model = models[best];
    return true;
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

static bool open_model(struct bundle *bundle, struct source *source, struct error *err)
{
    if (!add_zip(bundle, source->model.bytes, source->limits, err))
        return false;
    struct buffer models = {0};
    list_models(bundle, &models);
    if (!models.size) {
        if (!open_inner_zips(bundle, source->limits, err))
            return false;
        list_models(bundle, &models);
    }
    bool ok = choose_model(bundle, &models, &source->model, err);
    buffer_finish(&models);
    return ok;
}

bool bundle_open(struct bundle *bundle, struct source *source, struct error *err)
{
    bool ok = !is_plain_zip(source->model.bytes) || open_model(bundle, source, err);
    for (size_t i = 0; ok && i < source->side_file_count; i++) {
        const struct source_file *file = &source->side_files[i];
        if (archive_is_zip(file->bytes))
            ok = add_zip(bundle, file->bytes, source->limits, err);
        else
            *BUFFER_PUSH(&bundle->files, struct source_file) = *file;
    }
    source->side_files = files_of(bundle);
    source->side_file_count = count_of(bundle);
    return ok;
}

void bundle_finish(struct bundle *bundle)
{
    archive_files_finish(&bundle->unpacked);
    buffer_finish(&bundle->files);
}
