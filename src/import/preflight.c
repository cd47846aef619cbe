#include "import/preflight.h"

#include "base/macros.h"
#include "import/scanner.h"

static size_t finish(struct preflight *preflight, int64_t triangles)
{
    preflight->triangles = (uint64_t)MAX(triangles, 0);
    preflight->feed = NULL;
    return 0;
}

/* A binary file's count is believed when its size agrees. */
static size_t feed_stl(struct preflight *preflight, struct bytes piece)
{
    enum { COUNT_AT = 80, HEADER_SIZE = 84, FACET_SIZE = 50 };
    uint64_t count = bytes_load(piece, COUNT_AT, 4);
    return finish(preflight,
                  preflight->file_size == HEADER_SIZE + count * FACET_SIZE ? (int64_t)count : 0);
}

static size_t feed_ply(struct preflight *preflight, struct bytes piece)
{
    struct scanner text = scanner_start(piece);
    int64_t faces = 0;
    for (struct word word; scanner_skip_space(&text),
                           (word = scanner_word(&text)).length && !word_is(word, "end_header");
         scanner_rest(&text))
        if (word_is(word, "element") && word_is(scanner_word(&text), "face")) {
            scanner_skip_blanks(&text);
            scanner_integer(&text, &faces);
        }
    return finish(preflight, faces);
}

/* The header is the keyword, the number of vertices, then the number of faces. */
static size_t feed_off(struct preflight *preflight, struct bytes piece)
{
    struct scanner text = scanner_start(piece);
    int64_t count = 0;
    bool ok = word_is(scanner_word(&text), "off");
    for (int i = 0; ok && i < 2; i++) {
        scanner_skip_space(&text);
        ok = scanner_integer(&text, &count);
    }
    return finish(preflight, ok ? count : 0);
}

/* `at` is just after the keyword. */
static uint64_t count_corners(const uint8_t *at, const uint8_t *end)
{
    uint64_t corners = 0;
    for (; at + 1 < end && *at != '#' && *at != '\r'; at++)
        corners += (at[0] <= ' ') & (at[1] >= '-') & (at[1] <= '9');
    return corners;
}

static size_t feed_obj(struct preflight *preflight, struct bytes piece)
{
    const uint8_t *at = piece.data, *end = at + piece.size;
    for (const uint8_t *next; (next = memchr(at, '\n', (size_t)(end - at))); at = next + 1)
        if (at[0] == 'f' && at[1] <= ' ') {
            uint64_t corners = count_corners(at + 1, next);
            preflight->triangles += corners > 2 ? corners - 2 : 0;
        }
    return (size_t)(at - piece.data);
}

static size_t feed_3mf(struct preflight *preflight, struct bytes piece)
{
    static const char tag[] = "<triangle ";
    size_t length = sizeof tag - 1, used = piece.size < length ? 0 : piece.size - length + 1;
    const uint8_t *end = piece.data + used;
    for (const uint8_t *at = piece.data; (at = memchr(at, '<', (size_t)(end - at))); at++)
        preflight->triangles += memcmp(at, tag, length) == 0;
    return used;
}

struct preflight preflight_start(const char *format, uint64_t file_size, int64_t max_triangles)
{
    /* A file too small to hold that many triangles, as programs write them, is not counted. */
    static const struct {
        const char *name;
        uint64_t triangle_bytes;
        size_t (*feed)(struct preflight *preflight, struct bytes piece);
    } formats[] = {{"stl", 50, feed_stl},
                   {"ply", 4, feed_ply},
                   {"off", 8, feed_off},
                   {"obj", 8, feed_obj},
                   {"3mf", 32, feed_3mf}};
    struct preflight preflight = {.file_size = file_size};
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (strcmp(format, formats[i].name) == 0 &&
            file_size / formats[i].triangle_bytes >= (uint64_t)max_triangles)
            preflight.feed = formats[i].feed;
    return preflight;
}
