#include "import/archive/models.h"

#include <strings.h>

#include "asset/combine.h"
#include "base/macros.h"
#include "base/memory.h"
#include "import/formats.h"
#include "import/side_files/match.h"
#include "import/texture/texture.h"

struct candidate {
    const struct source_file *file;
    const struct model_format *format; /* By its name; NULL if that does not tell. */
    bool named, is_copy;
    struct builder *builder; /* Once it has been read. */
};

struct candidates {
    struct candidate *items;
    size_t count;
};

static bool has_stem(const struct source_file *file, const char *stem, size_t length)
{
    const char *name = path_name(file->name);
    return (size_t)(path_extension(name) - name) == length && strncasecmp(name, stem, length) == 0;
}

static bool same_stem(const struct source_file *a, const struct source_file *b)
{
    const char *name = path_name(b->name);
    return has_stem(a, name, (size_t)(path_extension(name) - name));
}

static bool same_bytes(struct bytes a, struct bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static size_t shared_prefix(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static bool is_pending(const struct candidate *candidate)
{
    return !candidate->builder && !candidate->is_copy;
}

/* A namesake in another format is a copy. Folders may hold different models of one name, so of each
 * format only the nearest is. */
static bool is_nearest_namesake(struct candidates all, const struct candidate *other,
                                const struct candidate *kept)
{
    if (other->format == kept->format)
        return false;
    size_t own = shared_prefix(other->file->name, kept->file->name);
    for (const struct candidate *rival = all.items; rival < all.items + all.count; rival++) {
        if (rival->format != other->format || rival->is_copy || !same_stem(rival->file, kept->file))
            continue;
        size_t shared = shared_prefix(rival->file->name, kept->file->name);
        if (shared > own || (shared == own && rival > other))
            return false;
    }
    return true;
}

/* Slicers name an object after the file that it came from. */
static bool is_in_project(const struct candidate *other, const struct candidate *kept)
{
    if (!kept->format || strcmp(kept->format->name, "3mf") != 0 || other->format == kept->format)
        return false;
    const char *name;
    for (size_t i = 0;
         i < BUNDLE_MAX_MODELS && (name = builder_listed_name(kept->builder, LIST_PARTS, i)); i++)
        if (strcasecmp(name, path_name(other->file->name)) == 0 ||
            has_stem(other->file, name, strlen(name)))
            return true;
    return false;
}

/* Authors keep sources in a folder of their own, or add to the name, as in "lid v3.step". */
static bool is_source_of(const struct candidate *other, const struct candidate *kept)
{
    if (!other->format || !other->format->is_source || (kept->format && kept->format->is_source))
        return false;
    const char *a = path_name(other->file->name), *b = path_name(kept->file->name);
    size_t folder = (size_t)(a - other->file->name),
           stem = (size_t)MIN(path_extension(a) - a, path_extension(b) - b);
    return folder != (size_t)(b - kept->file->name) ||
           strncmp(other->file->name, kept->file->name, folder) != 0 ||
           (stem > 0 && strncasecmp(a, b, stem) == 0);
}

/* The same bytes under another name are another piece, such as a second wheel. */
static bool is_copy(struct candidates all, const struct candidate *other,
                    const struct candidate *kept)
{
    if (is_source_of(other, kept))
        return true;
    if (!same_stem(other->file, kept->file))
        return is_in_project(other, kept) || (!kept->format && other->format &&
                                              same_bytes(other->file->bytes, kept->file->bytes));
    return same_bytes(other->file->bytes, kept->file->bytes) ||
           is_nearest_namesake(all, other, kept);
}

static void mark_copies(struct candidates all, const struct candidate *kept)
{
    for (struct candidate *other = all.items; other < all.items + all.count; other++)
        if (is_pending(other) && is_copy(all, other, kept))
            other->is_copy = true;
}

/* The model that was sent as such comes first, then the formats that keep the most. */
static int by_preference(const void *left, const void *right)
{
    const struct candidate *a = *(struct candidate *const *)left,
                           *b = *(struct candidate *const *)right;
    if (a->named != b->named)
        return a->named ? -1 : 1;
    if (a->format != b->format)
        return !b->format || (a->format && a->format < b->format) ? -1 : 1;
    return a < b ? -1 : 1;
}

static bool read_one(struct candidate *candidate, const struct source *source,
                     struct builder *target, struct error *err)
{
    struct source own = *source;
    own.model = *candidate->file;
    struct builder *builder = combine_begin(target);
    bool ok = reader_read(&own, builder, err) && combine_end(target, builder, err);
    texture_cache_finish(source->textures);
    if (ok)
        candidate->builder = builder;
    else
        builder_destroy(builder);
    return ok;
}

static bool read_all(struct candidates all, const struct source *source, struct builder *target,
                     struct error *err)
{
    struct candidate **order = memory_alloc(all.count, sizeof(struct candidate *));
    for (size_t i = 0; i < all.count; i++)
        order[i] = &all.items[i];
    qsort(order, all.count, sizeof(struct candidate *), by_preference);

    struct error first = {0};
    bool any = false, fatal = false;
    for (size_t i = 0; i < all.count && !fatal; i++) {
        struct candidate *candidate = order[i];
        struct error fault = {0};
        if (candidate->is_copy)
            continue;
        if (read_one(candidate, source, target, &fault)) {
            any = true;
            if (!builder_is_picture(candidate->builder))
                mark_copies(all, candidate);
            continue;
        }
        fatal = candidate->named || fault.code == ERR_LIMIT;
        if (fatal)
            first = candidate->named ? fault : (struct error){0};
        error_record(&first, fault.code, "%.100s: %s", candidate->file->name, fault.detail);
        builder_warn(target, "\"%.60s\" is left out: %s", path_name(candidate->file->name),
                     fault.detail);
    }
    free(order);
    return (any && !fatal) || fail(err, first.code, "%s", first.detail);
}

/* A print job's picture serves only when there is no shape. */
static void combine_read(struct candidates all, struct builder *target)
{
    struct combined_model *models = memory_alloc(all.count, sizeof *models);
    size_t count = 0;
    for (int pictures = 0; pictures < 2; pictures++)
        for (size_t i = 0; i < all.count && !(pictures && count); i++)
            if (all.items[i].builder && builder_is_picture(all.items[i].builder) == pictures)
                models[count++] =
                    (struct combined_model){all.items[i].builder, all.items[i].file->name};
    combine_all(target, models, count);
    free(models);
}

bool models_read(const struct bundle *bundle, const struct source *source, struct builder *builder,
                 struct error *err)
{
    const struct source_file *files = BUFFER_ITEMS(&bundle->models, struct source_file);
    size_t count = BUFFER_COUNT(&bundle->models, struct source_file);
    if (count == 1)
        return reader_read(source, builder, err);

    struct candidates all = {memory_alloc(count, sizeof *all.items), count};
    for (size_t i = 0; i < count; i++)
        all.items[i] = (struct candidate){&files[i], model_format_of(files[i].name),
                                          .named = i == 0 && bundle->first_is_named};
    bool ok = read_all(all, source, builder, err);
    if (ok)
        combine_read(all, builder);
    for (size_t i = 0; i < count; i++)
        builder_destroy(all.items[i].builder);
    free(all.items);
    return ok;
}
