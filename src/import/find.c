/* source_find: from a path as an exporter wrote it to a file of the upload. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"
#include "base/text.h"
#include "import/reader.h"

enum { PATH_SIZE = 1024 };

struct path {
    char text[PATH_SIZE];
};

/* Returns the path with each part after one forward slash, and "." and ".." resolved. */
static struct path normalize(const char *from)
{
    struct path path;
    size_t size = 0;
    for (size_t length; *from; from += length + (from[length] != 0)) {
        length = strcspn(from, "/\\");
        if (length == 2 && !memcmp(from, "..", 2)) {
            while (size > 0 && path.text[--size] != '/')
                continue;
        } else if (length > (*from == '.') && size + length + 1 < PATH_SIZE) {
            path.text[size++] = '/';
            memcpy(path.text + size, from, length);
            size += length;
        }
    }
    path.text[size] = '\0';
    return path;
}

static struct path percent_decode(const char *from)
{
    struct path path = {0};
    for (size_t size = 0; *from && size + 1 < PATH_SIZE; size++)
        path.text[size] = text_take_unescaped(&from);
    return path;
}

/* How many whole parts the two have in common at their ends. */
static size_t common_tail(const char *a, const char *b)
{
    size_t parts = 0;
    for (size_t i = strlen(a), k = strlen(b);
         i && k && tolower((uint8_t)a[i - 1]) == tolower((uint8_t)b[k - 1]); i--, k--)
        parts += a[i - 1] == '/';
    return parts;
}

static size_t common_head(const char *a, const char *b)
{
    size_t parts = 0;
    for (; *a && *a == *b; a++, b++)
        parts += *a == '/';
    return parts;
}

/* The file at that place from the model's folder; else the one whose path ends most like it, and of
 * those the nearest to the model. */
static const struct source_file *find_by_path(const struct source *source, const char *path)
{
    char joined[2 * PATH_SIZE];
    snprintf(joined, sizeof joined, "%s/../%s", source->model.name, path);
    struct path placed = normalize(joined), written = normalize(path);
    const struct source_file *found = NULL;
    size_t best = 0;
    for (size_t i = 0; i < source->side_file_count && *written.text; i++) {
        if (!text_ends_like(source->side_files[i].name, strrchr(written.text, '/') + 1))
            continue;
        struct path name = normalize(source->side_files[i].name);
        size_t tail = common_tail(name.text, written.text);
        size_t score = tail * PATH_SIZE + common_head(name.text, placed.text);
        if (strcasecmp(name.text, placed.text) == 0)
            score = SIZE_MAX - (strcmp(name.text, placed.text) != 0);
        else if (strcmp(name.text, written.text) == 0)
            score += PATH_SIZE / 2;
        if (tail && score > best) {
            best = score;
            found = &source->side_files[i];
        }
    }
    return found;
}

static bool is_image_extension(const char *extension)
{
    static const char *const known[] = {".png", ".jpg", ".jpeg", ".webp", ".tga",
                                        ".bmp", ".tif", ".tiff", ".dds",  ".psd"};
    for (size_t i = 0; i < LENGTH(known); i++)
        if (strcasecmp(extension, known[i]) == 0)
            return true;
    return false;
}

/* What survives of a file's name when its encoding changes or an image is converted: each run of
 * letters outside ASCII is one '?', and all extensions of images are alike. */
static struct path loose_name(const char *from)
{
    struct path whole = normalize(from), path = {0};
    const char *slash = strrchr(whole.text, '/'), *at = slash ? slash + 1 : "";
    for (size_t size = 0; *at; at++) {
        if (*at == '.' && is_image_extension(at)) {
            path.text[size] = '/';
            break;
        }
        bool before_accent = at[1] == '\xcc' && (uint8_t)at[2] >= 0x80;
        char c = (char)((uint8_t)*at >= 0x80 || before_accent ? '?' : tolower(*at));
        if (c != '?' || size == 0 || path.text[size - 1] != '?')
            path.text[size++] = c;
    }
    return path;
}

static bool is_utf8(const char *text)
{
    struct path copy;
    text_copy(copy.text, PATH_SIZE, text);
    text_make_printable(copy.text);
    return strcmp(copy.text, text) == 0;
}

/* Two names in composed UTF-8 that differ outside ASCII are just different names. */
static bool may_be_recoded(const char *a, const char *b)
{
    return !is_utf8(a) || !is_utf8(b) || !strchr(a, '\xcc') != !strchr(b, '\xcc');
}

/* Finds the file with the same loose name. This is a guess, so it fails when there are several. */
static const struct source_file *find_by_loose_name(const struct source *source, const char *path)
{
    struct path wanted = loose_name(path);
    const struct source_file *found = NULL;
    for (size_t i = 0; i < source->side_file_count && *wanted.text; i++) {
        const char *name = source->side_files[i].name;
        if (strcmp(loose_name(name).text, wanted.text) != 0 ||
            (strchr(wanted.text, '?') && !may_be_recoded(name, path)))
            continue;
        if (found)
            return NULL;
        found = &source->side_files[i];
    }
    return found;
}

const struct source_file *source_find(const struct source *source, const char *path)
{
    struct path decoded = percent_decode(path);
    const struct source_file *file = find_by_path(source, path);
    if (!file)
        file = find_by_path(source, decoded.text);
    return file ? file : find_by_loose_name(source, decoded.text);
}
