#include "import/side_files/match.h"

#include <ctype.h>
#include <isa-l/crc64.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unicase.h>
#include <unistr.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "import/formats.h"
#include "import/texture/bitmap.h"

/* A path, prepared for comparison. */
struct entry {
    const char *path;
    char *folded;  /* Normalised, in lower case, and with accents composed. Owned. */
    uint64_t hash; /* Of what every spelling of the file's name has in common. */
    bool is_utf8;
};

/* How a file's name agrees with the one that was written, from worst to best. */
enum likeness {
    UNLIKE,
    RECODED,      /* Equal but for letters outside ASCII, in an encoding that is not known. */
    UNREAD_IMAGE, /* The same image, in another format that is not read. */
    READ_IMAGE,   /* The same image, in another format that is read. */
    SAME_NAME,
};

/* What makes one file a better match than another, the most important first. */
enum criterion {
    BY_LIKENESS,
    BY_PLACE,     /* It is in the folder that the path leads to. */
    BY_TAIL,      /* How many of its last folders are those of the path. */
    BY_CASE,      /* Its name has the letter case that was written. */
    BY_ROOT,      /* The path is right when counted from the top of the source. */
    BY_NEARNESS,  /* How many of its first folders are those of the place. */
    BY_TOP_LEVEL, /* Its depth, negated. */
    CRITERION_COUNT,
};

struct candidate {
    const struct entry *entry;
    int scores[CRITERION_COUNT];
    bool has_rival; /* Another file is RECODED too. */
};

struct path path_normalize(const char *path)
{
    struct path out;
    size_t size = 0;
    for (size_t length; *path; path += length + (path[length] != 0)) {
        length = strcspn(path, "/\\");
        if (length == 2 && !memcmp(path, "..", 2)) {
            while (size > 0 && out.text[--size] != '/')
                continue;
        } else if (length > (*path == '.') && size + length + 1 < PATH_SIZE) {
            if (size > 0)
                out.text[size++] = '/';
            memcpy(out.text + size, path, length);
            size += length;
        }
    }
    out.text[size] = '\0';
    return out;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool path_is_hidden(const char *path)
{
    for (const char *part = path; *part; part += strcspn(part, "/"), part += *part == '/')
        if (text_starts_with(part, "__MACOSX/") ||
            (*part == '.' && !text_starts_with(part, "./") && !text_starts_with(part, "../")))
            return true;
    return false;
}

static struct path percent_decode(const char *path)
{
    struct path out = {0};
    for (size_t size = 0; *path && size + 1 < PATH_SIZE; size++)
        out.text[size] = text_take_unescaped(&path);
    return out;
}

/* Where `path` leads from the folder of the file `from`. */
static struct path resolve(const char *from, const char *path)
{
    char joined[2 * PATH_SIZE + 4];
    snprintf(joined, sizeof joined, "%s/../%s", from, path);
    return path_normalize(joined);
}

/* The length of a file's name, without the extension when that is an image's. */
static size_t stem_length(const char *name)
{
    const char *extension = path_extension(name);
    return bitmap_support(extension) == BITMAP_NOT_IMAGE ? strlen(name)
                                                         : (size_t)(extension - name);
}

/* Each run of bytes outside ASCII counts as one, and all extensions of images are alike. */
static uint64_t hash_name(const char *name)
{
    size_t length = stem_length(name);
    uint64_t hash = name[length] != '\0';
    for (const uint8_t *at = (const uint8_t *)name, *end = at + length; at < end; at++)
        if (isascii(at[0]) || at + 1 == end || isascii(at[1]))
            hash = crc64_ecma_refl(hash, &(uint8_t){MIN(*at, 0x80)}, 1);
    return hash;
}

static struct entry entry_of(const char *path)
{
    struct path normal = path_normalize(path);
    uint8_t *bytes = (uint8_t *)normal.text;
    size_t size = strlen(normal.text) + 1;
    struct entry entry = {.path = path, .is_utf8 = !u8_check(bytes, size)};
    if (entry.is_utf8)
        entry.folded = (char *)u8_tolower(bytes, size, NULL, UNINORM_NFC, NULL, &(size_t){0});
    if (!entry.folded) {
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)tolower(bytes[i]);
        entry.folded = memory_strdup(normal.text);
    }
    entry.hash = hash_name(path_name(entry.folded));
    return entry;
}

/* Lists the source when it is first needed. Returns the number of entries. */
static size_t list_entries(struct matcher *matcher)
{
    if (!matcher->listed) {
        matcher->listed = true;
        matcher->list(matcher->context, &matcher->paths);
        const char *paths = (const char *)matcher->paths.data;
        for (size_t at = 0; at < matcher->paths.size; at += strlen(paths + at) + 1)
            *BUFFER_PUSH(&matcher->entries, struct entry) = entry_of(paths + at);
    }
    return BUFFER_COUNT(&matcher->entries, struct entry);
}

/* For entries with the same hash. */
static enum likeness compare_names(const struct entry *file, const struct entry *written)
{
    const char *a = path_name(file->folded), *b = path_name(written->folded);
    if (strcmp(a, b) == 0)
        return SAME_NAME;
    size_t length = stem_length(a);
    if (length == stem_length(b) && memcmp(a, b, length) == 0)
        return bitmap_support(a + length) == BITMAP_READ ? READ_IMAGE : UNREAD_IMAGE;
    return file->is_utf8 && written->is_utf8 ? UNLIKE : RECODED;
}

static int count_folders(const char *path)
{
    int count = 0;
    for (; *path; path++)
        count += *path == '/';
    return count;
}

static int count_common_first_folders(const char *a, const char *b)
{
    int count = 0;
    for (; *a && *a == *b; a++, b++)
        count += *a == '/';
    return count;
}

static int count_common_last_folders(const char *a, const char *b)
{
    int count = 0;
    for (size_t i = (size_t)(path_name(a) - a), k = (size_t)(path_name(b) - b);
         i > 0 && k > 0 && a[--i] == b[--k];)
        count += (i == 0 || a[i - 1] == '/') && (k == 0 || b[k - 1] == '/');
    return count;
}

static bool in_same_folder(const char *a, const char *b)
{
    size_t length = (size_t)(path_name(a) - a);
    return length == (size_t)(path_name(b) - b) && memcmp(a, b, length) == 0;
}

static struct candidate score(const struct entry *file, const struct entry *written,
                              const struct entry *place)
{
    struct candidate candidate = {.entry = file};
    int *scores = candidate.scores;
    scores[BY_LIKENESS] = (int)compare_names(file, written);
    scores[BY_PLACE] = in_same_folder(file->folded, place->folded);
    scores[BY_TAIL] = count_common_last_folders(file->folded, written->folded);
    scores[BY_CASE] = strcmp(path_name(file->path), path_name(place->path)) == 0;
    scores[BY_ROOT] = in_same_folder(file->folded, written->folded);
    scores[BY_NEARNESS] = count_common_first_folders(file->folded, place->folded);
    scores[BY_TOP_LEVEL] = -count_folders(file->folded);
    return candidate;
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    for (size_t i = 0; i < CRITERION_COUNT; i++)
        if (a->scores[i] != b->scores[i])
            return a->scores[i] > b->scores[i];
    return strcmp(a->entry->path, b->entry->path) < 0;
}

static void offer(struct candidate *best, struct candidate candidate)
{
    if (candidate.scores[BY_LIKENESS] == UNLIKE)
        return;
    if (candidate.scores[BY_LIKENESS] == RECODED && best->scores[BY_LIKENESS] == RECODED)
        best->has_rival |= strcmp(candidate.entry->path, best->entry->path) != 0;
    else if (!best->entry || is_better(&candidate, best))
        *best = candidate;
}

/* Offers every file that could be the one written as `path`, which leads to `place`. */
static void search(struct matcher *matcher, const char *path, const char *place,
                   struct candidate *best)
{
    size_t count = list_entries(matcher);
    const struct entry *files = BUFFER_ITEMS(&matcher->entries, struct entry);
    struct entry written = entry_of(path), placed = entry_of(place);
    for (size_t i = 0; i < count; i++)
        if (files[i].hash == written.hash)
            offer(best, score(&files[i], &written, &placed));
    free(written.folded);
    free(placed.folded);
}

/* Any bytes pass for a buffer, so a model could otherwise show the content of another. */
static const void *open_side_file(const struct matcher *matcher, const char *path)
{
    return model_format_of(path) ? NULL : matcher->open(matcher->context, path);
}

/* Not every exporter percent-encodes its paths, so both spellings are tried. */
static const void *find_path(struct matcher *matcher, const char *from, const char *path)
{
    if (!*path_normalize(path).text)
        return NULL;
    struct path decoded = percent_decode(path);
    const char *spellings[] = {path, decoded.text};
    struct path places[] = {resolve(from, path), resolve(from, decoded.text)};
    size_t count = strcmp(path, decoded.text) == 0 ? 1 : 2;
    for (size_t i = 0; i < count; i++) {
        const void *file = open_side_file(matcher, places[i].text);
        if (file)
            return file;
    }
    struct candidate best = {0};
    for (size_t i = 0; i < count; i++)
        search(matcher, spellings[i], places[i].text, &best);
    /* A name in an unknown encoding is a guess, which must be the only one. */
    return best.entry && !best.has_rival ? open_side_file(matcher, best.entry->path) : NULL;
}

static const void *find_companion(struct matcher *matcher, const char *from, const char *extension)
{
    struct path model = path_normalize(from);
    const char *own = path_extension(model.text);
    char named[2 * PATH_SIZE];
    snprintf(named, sizeof named, "%.*s%s", (int)(own - model.text), model.text, extension);
    const void *file = open_side_file(matcher, path_normalize(named).text);
    if (file)
        return file;
    const char *only = NULL;
    for (size_t i = 0, count = list_entries(matcher); i < count; i++) {
        const char *path = BUFFER_ITEMS(&matcher->entries, struct entry)[i].path;
        bool fits = text_ends_like(path, extension);
        if (fits ? only != NULL
                 : *own && text_ends_like(path, own) && strcmp(path, model.text) != 0)
            return NULL;
        only = fits ? path : only;
    }
    return only ? open_side_file(matcher, only) : NULL;
}

const void *matcher_find(struct matcher *matcher, const struct lookup *lookup)
{
    return lookup->kind == LOOKUP_COMPANION
               ? find_companion(matcher, lookup->from.text, lookup->path.text)
               : find_path(matcher, lookup->from.text, lookup->path.text);
}

void matcher_finish(struct matcher *matcher)
{
    for (size_t i = 0; i < BUFFER_COUNT(&matcher->entries, struct entry); i++)
        free(BUFFER_ITEMS(&matcher->entries, struct entry)[i].folded);
    buffer_finish(&matcher->entries);
    buffer_finish(&matcher->paths);
}
