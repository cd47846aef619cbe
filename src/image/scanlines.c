#include "image/scanlines.h"

#include <isa-l/igzip_lib.h>
#include <png.h>
#include <string.h>
#include <zlib.h>

#include "base/macros.h"
#include "base/memory.h"

enum {
    LEVEL = 1,
    BATCH_BYTES = 128 * 1024, /* Filtered rows are deflated while they are still in the cache. */
    LEAD_BYTES = 16,
    BAND_PIXELS = 32768, /* Threads share an image in bands of at least this size. */
    MAX_BANDS = 16,
    OUTPUT_STEP = 64 * 1024,
};

typedef uint8_t four_pixels __attribute__((vector_size(16)));

struct scanlines {
    size_t width, channels;
    bool started, has_header;
    uint32_t checksum; /* Adler-32 of the filtered rows so far. */
    struct buffer batch;
    struct isal_zstream stream;
    _Alignas(16) uint8_t workspace[ISAL_DEF_LVL1_MEDIUM];
};

struct scanlines *scanlines_create(size_t width, bool opaque)
{
    /* This is not zeroed, since ISA-L initialises what it reads. */
    struct scanlines *lines = memory_resize(NULL, 1, sizeof *lines);
    lines->width = width;
    lines->channels = opaque ? 3 : 4;
    lines->started = lines->has_header = false;
    lines->batch = (struct buffer){0};
    buffer_reserve(&lines->batch, BATCH_BYTES + 1 + width * 4);
    isal_deflate_init(&lines->stream);
    lines->stream.level = LEVEL;
    lines->stream.level_buf = lines->workspace;
    lines->stream.level_buf_size = sizeof lines->workspace;
    lines->checksum = 1;
    return lines;
}

void scanlines_destroy(struct scanlines *lines)
{
    if (lines)
        buffer_finish(&lines->batch);
    free(lines);
}

static void feed(struct isal_zstream *stream, uint8_t *data, size_t size, uint16_t flush, bool last,
                 struct buffer *out)
{
    stream->next_in = data;
    stream->avail_in = (uint32_t)size;
    stream->flush = flush;
    stream->end_of_stream = last;
    do {
        stream->next_out = buffer_reserve(out, OUTPUT_STEP);
        stream->avail_out = OUTPUT_STEP;
        /* It fails only on a wrong level, workspace or flush mode, and those are constants. */
        if (isal_deflate(stream) != COMP_OK)
            abort();
        out->size += OUTPUT_STEP - stream->avail_out;
    } while (last ? stream->internal_state.state != ZSTATE_END
                  : stream->avail_in > 0 || stream->avail_out == 0);
}

static void deflate_batch(struct scanlines *lines, uint16_t flush, bool last, struct buffer *out)
{
    lines->checksum = isal_adler32(lines->checksum, lines->batch.data, lines->batch.size);
    /* When ISA-L 2.30's fast loop meets the first byte, it hashes the stream's address, and a few
     * addresses change the output. A short lead, flushed alone, never reaches that loop. */
    size_t lead = lines->started ? 0 : MIN(lines->batch.size, LEAD_BYTES);
    lines->started = true;
    if (lead)
        feed(&lines->stream, lines->batch.data, lead, SYNC_FLUSH, false, out);
    feed(&lines->stream, lines->batch.data + lead, lines->batch.size - lead, flush, last, out);
    lines->batch.size = 0;
}

static void subtract(uint8_t *out, const uint8_t *row, const uint8_t *above, size_t size)
{
    size_t i = 0;
    for (four_pixels a, b; i + sizeof a <= size; i += sizeof a) {
        memcpy(&a, row + i, sizeof a);
        memcpy(&b, above + i, sizeof b);
        a -= b;
        memcpy(out + i, &a, sizeof a);
    }
    for (; i < size; i++)
        out[i] = (uint8_t)(row[i] - above[i]);
}

/* Each pixel moves as one word, and the next overwrites its alpha. */
static void drop_alpha(uint8_t *pixels, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 1; i < count; i++)
        memmove(pixels + 3 * i, pixels + 4 * i, 4);
}

static void filter_row(struct scanlines *lines, const uint8_t *row, const uint8_t *above)
{
    size_t size = lines->width * 4;
    uint8_t *line = buffer_reserve(&lines->batch, 1 + size);
    line[0] = above ? PNG_FILTER_VALUE_UP : PNG_FILTER_VALUE_NONE;
    if (above)
        subtract(line + 1, row, above, size);
    else
        memcpy(line + 1, row, size);
    if (lines->channels == 3)
        drop_alpha(line + 1, lines->width);
    lines->batch.size += 1 + lines->width * lines->channels;
}

void scanlines_write(struct scanlines *lines, const uint8_t *rows, size_t count,
                     const uint8_t *above, struct buffer *out)
{
    static const uint8_t zlib_header[] = {0x78, 0x01};
    size_t pitch = lines->width * 4;
    if (!lines->has_header)
        buffer_append(out, zlib_header, sizeof zlib_header);
    lines->has_header = true;
    for (size_t y = 0; y < count; y++) {
        if (lines->batch.size >= BATCH_BYTES)
            deflate_batch(lines, NO_FLUSH, false, out);
        filter_row(lines, rows + y * pitch, y > 0 ? rows + (y - 1) * pitch : above);
    }
}

static void append_checksum(uint32_t checksum, struct buffer *out)
{
    png_save_uint_32(buffer_extend(out, 4), checksum);
}

void scanlines_end(struct scanlines *lines, struct buffer *out)
{
    deflate_batch(lines, NO_FLUSH, true, out);
    append_checksum(lines->checksum, out);
}

/* Some rows of an image, deflated by themselves. The last band ends the zlib stream, except for its
 * checksum. */
struct band {
    const struct image *image;
    size_t first, end;
    bool opaque;
    uint32_t checksum;
    struct buffer out;
};

static void deflate_band(void *bands, size_t index)
{
    struct band *band = (struct band *)bands + index;
    struct scanlines *lines = scanlines_create((size_t)band->image->width, band->opaque);
    size_t pitch = lines->width * 4;
    const uint8_t *rows = band->image->pixels + band->first * pitch;
    bool is_last = band->end == (size_t)band->image->height;
    lines->has_header = index > 0;
    scanlines_write(lines, rows, band->end - band->first, index > 0 ? rows - pitch : NULL,
                    &band->out);
    deflate_batch(lines, is_last ? NO_FLUSH : SYNC_FLUSH, is_last, &band->out);
    band->checksum = lines->checksum;
    scanlines_destroy(lines);
}

/* The bands depend on the size alone, so the bytes are the same for any number of threads. */
void scanlines_write_image(const struct image *image, bool opaque, struct buffer *out)
{
    struct band bands[MAX_BANDS];
    size_t height = (size_t)image->height, line = 1 + (size_t)image->width * (opaque ? 3 : 4);
    size_t count = MIN(CLAMP(image->width * height / BAND_PIXELS, 1, MAX_BANDS), height);
    for (size_t i = 0; i < count; i++)
        bands[i] =
            (struct band){image, height * i / count, height * (i + 1) / count, .opaque = opaque};
    thread_pool_for(image->threads, count, deflate_band, bands);

    uint32_t checksum = 1;
    for (struct band *band = bands; band < bands + count; band++) {
        buffer_append(out, band->out.data, band->out.size);
        checksum =
            adler32_combine(checksum, band->checksum, (z_off_t)((band->end - band->first) * line));
        buffer_finish(&band->out);
    }
    append_checksum(checksum, out);
}
