#include "store/mention.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"
#include "base/text.h"

enum { MAX_MENTIONS = 2048, MAX_LEAD = UPLOAD_NAME_SIZE - 8, FIRST_IMAGE = 2 };

static const char *const extensions[] = {".mtl", ".bin", ".png", ".jpg",  ".jpeg", ".webp",
                                         ".tga", ".bmp", ".tif", ".tiff", ".dds",  ".psd"};

/* The index of the extension that `text` starts with as a whole word, or -1. */
static int extension_at(const char *text, size_t size)
{
    for (int i = 0; size > 1 && isalpha((uint8_t)text[1]) && i < (int)LENGTH(extensions); i++) {
        size_t length = strlen(extensions[i]);
        if (length <= size && strncasecmp(text, extensions[i], length) == 0 &&
            (length == size || !isalnum((uint8_t)text[length])))
            return i;
    }
    return -1;
}

static int extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && !strchr(dot, '/') ? extension_at(dot, strlen(dot)) : -1;
}

bool mention_is_side_file(const char *name)
{
    return extension_of(name) >= 0;
}

/* A letter outside ASCII has only to stay one, for mention_score. */
static struct folder_path unescape(const char *from, size_t size)
{
    char text[UPLOAD_NAME_SIZE];
    struct folder_path path = {""};
    text_copy(text, size + 1, from);
    char *to = path.text;
    for (const char *at = text; *at; at++) {
        if (text_starts_with(at, "\\u") && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
            *to++ = '\x80';
            at += 5;
        } else if (*at != '\\' && *at != '/') {
            *to++ = *at;
            at += text_starts_with(at, "&amp;") ? 4 : 0;
        } else if (to == path.text || to[-1] != '/') {
            *to++ = '/';
        }
    }
    return path;
}

static void add(struct buffer *mentions, struct folder_path mention)
{
    for (size_t i = 0; i < BUFFER_COUNT(mentions, struct folder_path); i++)
        if (strcmp(BUFFER_ITEMS(mentions, struct folder_path)[i].text, mention.text) == 0)
            return;
    *BUFFER_PUSH(mentions, struct folder_path) = mention;
}

void mention_scan(const uint8_t *data, size_t size, struct buffer *mentions)
{
    const char *text = (const char *)data, *end = text + size;
    for (const char *dot = text; BUFFER_COUNT(mentions, struct folder_path) < MAX_MENTIONS &&
                                 (dot = memchr(dot, '.', (size_t)(end - dot)));
         dot++) {
        int extension = extension_at(dot, (size_t)(end - dot));
        if (extension < 0)
            continue;
        const char *start = dot;
        while (start > text && dot - start < MAX_LEAD && (uint8_t)start[-1] >= ' ' &&
               !strchr("\"<>", start[-1]))
            start--;
        add(mentions, unescape(start, (size_t)(dot - start) + strlen(extensions[extension])));
    }
}

struct folder_path mention_decode(const char *mention)
{
    struct folder_path path = {""};
    for (char *to = path.text; *mention; to++)
        *to = text_take_unescaped(&mention);
    return path;
}

/* Steps back over one letter, or over a run of those outside ASCII, which are all alike. */
static int take_last(const char *text, size_t *size)
{
    uint8_t last = (uint8_t)text[--*size];
    if (last < 0x80)
        return tolower(last);
    while (*size > 0 &&
           ((uint8_t)text[*size - 1] >= 0x80 || (text[*size] == '\xcc' && text[*size - 1] != '/')))
        --*size;
    return 0x80;
}

size_t mention_score(const char *mention, const char *path)
{
    int wanted = extension_of(mention), found = extension_of(path);
    if (wanted < 0 || (wanted != found && MIN(wanted, found) < FIRST_IMAGE))
        return 0;
    size_t left = (size_t)(strrchr(mention, '.') - mention);
    size_t rest = (size_t)(strrchr(path, '.') - path), matched = 0;
    for (size_t steps = 1; left && rest && take_last(mention, &left) == take_last(path, &rest);
         steps++)
        if ((!rest || path[rest - 1] == '/') && (!left || strchr("/ :", mention[left - 1])))
            matched = steps;
    return matched ? matched + (wanted == found) * UPLOAD_NAME_SIZE : 0;
}
