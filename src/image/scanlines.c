#include "image/scanlines.h"

#include <png.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "image/deflate.h"

/* From here a second thread saves more than it costs. */
enum { SPLIT_PIXELS = 200000 };

typedef uint8_t four_pixels __attribute__((vector_size(16)));

struct scanlines {
    size_t width, channels;
    struct deflate stream;
};

struct scanlines *scanlines_create(size_t width, bool opaque)
{
    struct scanlines *lines = NEW(struct scanlines);
    lines->width = width;
    lines->channels = opaque ? 3 : 4;
    return lines;
}

void scanlines_destroy(struct scanlines *lines)
{
    if (lines)
        deflate_finish(&lines->stream);
    free(lines);
}

static inline uint8_t distance(uint8_t a, uint8_t b)
{
    uint8_t high = MAX(a, b), low = MIN(a, b);
    return high - low;
}

/* PNG's Paeth predictor: the neighbour that is nearest to left + up - corner. It is arranged to
 * need only 8 bits. The corner can be nearest only when it lies between the other two. */
static inline uint8_t predict(uint8_t left, uint8_t up, uint8_t corner)
{
    uint8_t to_left = distance(up, corner), to_up = distance(left, corner);
    uint8_t low = MIN(left, up), high = MAX(left, up), nearer = to_left <= to_up ? left : up;
    uint8_t to_nearer = MIN(to_left, to_up), to_corner = distance(to_left, to_up);
    return (low < corner) & (corner < high) & (to_corner < to_nearer) ? corner : nearer;
}

/* Subtracts its prediction from each byte. The first pixel has only the one above to go by. */
VECTORISED static void filter(uint8_t *restrict out, const uint8_t *row, const uint8_t *above,
                              size_t size)
{
    for (size_t i = 0; i < 4; i++)
        out[i] = row[i] - above[i];
    for (size_t i = 4; i < size; i++)
        out[i] = row[i] - predict(row[i - 4], above[i], above[i - 4]);
}

VECTORISED static void drop_alpha(uint8_t *pixels, size_t count)
{
    size_t i = 0;
    for (four_pixels four; i + 4 <= count; i += 4) {
        memcpy(&four, pixels + 4 * i, sizeof four);
        four = __builtin_shufflevector(four, four, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 3, 7, 11,
                                       15);
        memcpy(pixels + 3 * i, &four, sizeof four);
    }
    for (; i < count; i++)
        memmove(pixels + 3 * i, pixels + 4 * i, 3);
}

void scanlines_write(struct scanlines *lines, const uint8_t *rows, size_t count,
                     const uint8_t *above, struct buffer *out)
{
    size_t pitch = lines->width * 4;
    for (size_t y = 0; y < count; y++) {
        uint8_t *line = deflate_reserve(&lines->stream, 1 + pitch);
        line[0] = PNG_FILTER_VALUE_PAETH;
        filter(line + 1, rows + y * pitch, y > 0 ? rows + (y - 1) * pitch : above, pitch);
        if (lines->channels == 3)
            drop_alpha(line + 1, lines->width);
        deflate_commit(&lines->stream, 1 + lines->width * lines->channels, out);
    }
}

void scanlines_end(struct scanlines *lines, struct buffer *out)
{
    deflate_end(&lines->stream, out);
}

struct half {
    const uint8_t *rows, *above;
    size_t count;
    struct scanlines *lines;
    struct buffer *out;
};

static void deflate_half(void *halves, size_t index)
{
    struct half *half = (struct half *)halves + index;
    half->lines->stream.is_second_part = index == 1;
    scanlines_write(half->lines, half->rows, half->count, half->above, half->out);
    if (index == 0)
        deflate_end_first_part(&half->lines->stream, half->out);
    else
        deflate_end(&half->lines->stream, half->out);
}

/* The halves are deflated separately with or without a second thread, so the bytes are the same. */
static void write_halves(struct scanlines *upper, const struct image *image, const uint8_t *above,
                         struct buffer *out)
{
    size_t pitch = upper->width * 4, count = (size_t)image->height / 2;
    const uint8_t *middle = image->pixels + count * pitch;
    struct scanlines *lower = scanlines_create(upper->width, upper->channels == 3);
    struct buffer rest = {0};
    struct half halves[] = {{image->pixels, above, count, upper, out},
                            {middle, middle - pitch, image->height - count, lower, &rest}};
    parallel_for(LENGTH(halves), LENGTH(halves), deflate_half, halves);
    buffer_append(out, rest.data, rest.size);
    deflate_end_both_parts(&upper->stream, &lower->stream, out);
    buffer_finish(&rest);
    scanlines_destroy(lower);
}

void scanlines_write_image(const struct image *image, bool opaque, struct buffer *out)
{
    struct scanlines *lines = scanlines_create((size_t)image->width, opaque);
    uint8_t *zeros = memory_alloc(lines->width, 4);
    if (image->width * image->height >= SPLIT_PIXELS && image->height > 1) {
        write_halves(lines, image, zeros, out);
    } else {
        scanlines_write(lines, image->pixels, (size_t)image->height, zeros, out);
        scanlines_end(lines, out);
    }
    free(zeros);
    scanlines_destroy(lines);
}
