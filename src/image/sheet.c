/* One PNG with the frames as cells, in rows. A packet is a frame's bare pixels.
 *
 * A row of pixels crosses a whole row of cells. Those cells wait in a file, and come back a strip
 * of a few pixel rows at a time. */
#include <string.h>
#include <sys/uio.h>

#include "base/blob.h"
#include "base/macros.h"
#include "base/memory.h"
#include "image/chunk.h"
#include "image/format.h"
#include "image/scanlines.h"

enum { STRIP_BYTES = 1024 * 1024, STRIP_MAX_ROWS = 64 };

struct sheet {
    size_t cell_pitch, cell_size, pitch; /* Bytes in a cell's row, a cell, and the sheet's row. */
    size_t strip_rows;
    uint8_t *above, *strip; /* One allocation: the last row written, then the strip. */

    struct blob cells; /* Never mapped, so that it stays out of memory. */
    size_t cell_row;   /* The next pixel row of those cells to write. */

    struct scanlines *lines;
    struct buffer deflated;
};

static size_t frame_size(int width, int height)
{
    return (size_t)width * (size_t)height * 4;
}

static bool encode_packet(const struct encoding *encoding, const struct image *frame,
                          struct buffer *out, struct error *err)
{
    (void)encoding;
    (void)err;
    buffer_append(out, frame->pixels, frame_size(frame->width, frame->height));
    return true;
}

static struct sheet *begin(const struct encoding *encoding, struct buffer *out)
{
    size_t columns = (size_t)encoding->columns, frames = (size_t)encoding->frames;
    size_t width = columns * (size_t)encoding->width;
    size_t height = (frames + columns - 1) / columns * (size_t)encoding->height;
    bool opaque = encoding->opaque && frames % columns == 0;
    chunk_write_start(out, (uint32_t)width, (uint32_t)height, opaque);

    struct sheet *sheet = NEW(struct sheet);
    sheet->cell_pitch = frame_size(encoding->width, 1);
    sheet->cell_size = frame_size(encoding->width, encoding->height);
    sheet->pitch = width * 4;
    sheet->strip_rows = CLAMP(STRIP_BYTES / sheet->pitch, 1, STRIP_MAX_ROWS);
    sheet->above = memory_alloc(1 + sheet->strip_rows, sheet->pitch);
    sheet->strip = sheet->above + sheet->pitch;
    sheet->lines = scanlines_create(width, opaque);
    return sheet;
}

static bool write_packet(struct muxer_state *state, const uint8_t *packet, size_t size,
                         struct buffer *out, struct error *err)
{
    const struct encoding *encoding = &state->encoding;
    if (!state->context)
        state->context = begin(encoding, out);
    struct sheet *sheet = state->context;
    if (size != sheet->cell_size)
        return fail(err, ERR_INTERNAL, "a frame has %zu bytes, not %zu", size, sheet->cell_size);
    int added = state->frame + 1;
    state->has_pending = added % encoding->columns == 0 || added == encoding->frames;
    return (sheet->cells.fd || blob_begin(&sheet->cells, BLOB_ON_DISK, err)) &&
           blob_write(&sheet->cells, packet, size, err);
}

static bool read_strip(struct sheet *sheet, size_t rows, struct error *err)
{
    size_t cells = sheet->cells.size / sheet->cell_size, used = cells * sheet->cell_pitch;
    for (size_t cell = 0; cell < cells; cell++) {
        struct iovec targets[STRIP_MAX_ROWS];
        for (size_t y = 0; y < rows; y++)
            targets[y] = (struct iovec){sheet->strip + y * sheet->pitch + cell * sheet->cell_pitch,
                                        sheet->cell_pitch};
        size_t offset = cell * sheet->cell_size + sheet->cell_row * sheet->cell_pitch;
        if (preadv(sheet->cells.fd, targets, (int)rows, (off_t)offset) !=
            (ssize_t)(rows * sheet->cell_pitch))
            return fail_errno(err, "read a temporary file");
    }
    for (size_t y = 0; y < rows; y++)
        memset(sheet->strip + y * sheet->pitch + used, 0, sheet->pitch - used);
    return true;
}

static void write_deflated(struct sheet *sheet, struct buffer *out)
{
    if (sheet->deflated.size > 0)
        chunk_write(out, "IDAT", sheet->deflated.data, sheet->deflated.size);
    sheet->deflated.size = 0;
}

static bool write_pending(struct muxer_state *state, struct buffer *out, struct error *err)
{
    struct sheet *sheet = state->context;
    size_t height = (size_t)state->encoding.height;
    size_t rows = MIN(sheet->strip_rows, height - sheet->cell_row);
    if (!read_strip(sheet, rows, err))
        return false;
    /* `above` starts as zeros, which is what PNG takes to lie above the first row. */
    scanlines_write(sheet->lines, sheet->strip, rows, sheet->above, &sheet->deflated);
    memcpy(sheet->above, sheet->strip + (rows - 1) * sheet->pitch, sheet->pitch);
    write_deflated(sheet, out);

    sheet->cell_row = (sheet->cell_row + rows) % height;
    state->has_pending = sheet->cell_row > 0;
    if (!state->has_pending)
        blob_finish(&sheet->cells);
    return true;
}

static bool write_trailer(struct muxer_state *state, struct buffer *out, struct error *err)
{
    (void)err;
    struct sheet *sheet = state->context;
    scanlines_end(sheet->lines, &sheet->deflated);
    write_deflated(sheet, out);
    chunk_write(out, "IEND", NULL, 0);
    return true;
}

static void destroy(void *context)
{
    struct sheet *sheet = context;
    blob_finish(&sheet->cells);
    buffer_finish(&sheet->deflated);
    scanlines_destroy(sheet->lines);
    free(sheet->above);
    free(sheet);
}

const struct format format_sheet = {
    .media_type = "image/png",
    .encode_still = format_encode_png,
    .encode_packet = encode_packet,
    .write_packet = write_packet,
    .write_pending = write_pending,
    .write_trailer = write_trailer,
    .destroy = destroy,
};
