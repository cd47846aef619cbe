#include "base/text.h"

#include <ctype.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

#include "base/macros.h"

enum { COMPARED_CHARS = 64, CHARS_PER_EDIT = 3, MAX_EDITS = 2, MIN_PIECE = 4 };

void text_copy(char *to, size_t size, const char *from)
{
    size_t length = strnlen(from, size - 1);
    memmove(to, from, length);
    to[length] = '\0';
}

/* The length of the printable UTF-8 character at `s`, or 0. */
static size_t printable_length(const unsigned char *s)
{
    ucs4_t code;
    int length = u8_strmbtouc(&code, s);
    return length <= 0 || code < 0x20 || (code >= 0x7f && code < 0xa0) ? 0 : (size_t)length;
}

void text_make_printable(char *text)
{
    while (*text) {
        size_t length = printable_length((unsigned char *)text);
        if (length == 0)
            *text = '?';
        text += MAX(length, 1);
    }
}

static iconv_t open_converter(enum text_encoding encoding)
{
    return iconv_open("UTF-8//IGNORE", encoding == TEXT_UTF16 ? "UTF-16" : "ISO-8859-1");
}

void text_to_utf8(enum text_encoding encoding, const void *text, size_t size, struct buffer *utf8)
{
    size_t most = encoding == TEXT_UTF16 ? size / 2 * 3 : size * 2, room = most;
    char *in = (char *)text, *out = buffer_reserve(utf8, most + 1);
    iconv_t converter = open_converter(encoding);
    if ((intptr_t)converter == -1)
        return;
    /* glibc returns early after a stretch in which it has left something out. */
    for (size_t before = SIZE_MAX; size > 0 && size < before;) {
        before = size;
        iconv(converter, &in, &size, &out, &room);
    }
    iconv_close(converter);
    utf8->size += most - room;
}

/* glibc loads a converter from a file, and keeps it while any descriptor for it is open. */
void text_load_encodings(void)
{
    static iconv_t volatile kept[2];
    kept[TEXT_UTF16] = open_converter(TEXT_UTF16);
    kept[TEXT_LATIN1] = open_converter(TEXT_LATIN1);
    (void)kept;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_like(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(text + length - suffix_length, suffix) == 0;
}

size_t text_to_index(const char *text)
{
    bool is_number = *text && text[strspn(text, "0123456789")] == '\0';
    return is_number ? strtoul(text, NULL, 10) : SIZE_MAX;
}

char text_take_unescaped(const char **text)
{
    const char *at = (*text)++;
    if (*at != '%' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
        return *at;
    *text += 2;
    return (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
}

/* The Damerau-Levenshtein distance (optimal string alignment), ignoring letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED_CHARS), columns = strnlen(b, COMPARED_CHARS);
    unsigned char d[COMPARED_CHARS + 1][COMPARED_CHARS + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = (unsigned char)(i + j);
                continue;
            }
            int differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int cost = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost = MIN(cost, d[i - 2][j - 2] + 1);
            d[i][j] = (unsigned char)cost;
        }
    }
    return d[rows][columns];
}

static const char *last_part(const char *dotted)
{
    const char *dot = strrchr(dotted, '.');
    return dot ? dot + 1 : dotted;
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    /* The right word in the wrong group, as "yaw" for "camera.yaw", is a near miss too. So is a
     * piece of a name, as "voxel" for "voxelize". */
    const char *word = last_part(nearest->word), *name = last_part(candidate);
    size_t whole = 2 * edit_distance(nearest->word, candidate);
    size_t distance = MIN(whole, 2 * edit_distance(word, name) + 1);
    size_t allowed = MIN(MAX(strlen(word), strlen(name)) / CHARS_PER_EDIT, MAX_EDITS);
    bool near = distance / 2 <= allowed || (strlen(word) >= MIN_PIECE && strcasestr(name, word));
    if (near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

struct suggestion nearest_suggest(const struct nearest *nearest, const char *prefix)
{
    struct suggestion suggestion = {""};
    if (nearest->best)
        snprintf(suggestion.text, sizeof suggestion.text, "; did you mean \"%s%.128s\"?", prefix,
                 nearest->best);
    return suggestion;
}

bool name_list_add(struct name_list *list, const char *name)
{
    enum { FULL_LENGTH = 700 };
    size_t length = strlen(list->text);
    if (length >= FULL_LENGTH)
        return false;
    snprintf(list->text + length, sizeof list->text - length, "%s\"%.120s\"", length ? ", " : "",
             name);
    list->count++;
    return true;
}

const char *name_list_end(struct name_list *list, size_t total)
{
    size_t length = strlen(list->text);
    if (list->count < total)
        snprintf(list->text + length, sizeof list->text - length, " and %zu more",
                 total - list->count);
    return list->text;
}
