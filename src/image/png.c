/* PNG, and animated PNG. A packet is one frame's zlib stream. */
#include <png.h>

#include "image/chunk.h"
#include "image/format.h"
#include "image/scanlines.h"
#include "image/timing.h"

static bool encode_packet(const struct encoding *encoding, const struct image *frame,
                          struct buffer *out, struct error *err)
{
    (void)err;
    scanlines_write_image(frame, encoding->opaque, out);
    return true;
}

bool format_encode_png(const struct encoding *encoding, const struct image *frame,
                       struct buffer *out, struct error *err)
{
    struct buffer data = {0};
    encode_packet(encoding, frame, &data, err);
    chunk_write_start(out, (uint32_t)frame->width, (uint32_t)frame->height, encoding->opaque);
    chunk_write(out, "IDAT", data.data, data.size);
    chunk_write(out, "IEND", NULL, 0);
    buffer_finish(&data);
    return true;
}

static void write_animation_header(const struct encoding *encoding, struct buffer *out)
{
    uint8_t control[8] = {0}; /* A play count of 0 repeats forever. */
    png_save_uint_32(control, (uint32_t)encoding->frames);
    chunk_write_start(out, (uint32_t)encoding->width, (uint32_t)encoding->height, encoding->opaque);
    chunk_write(out, "acTL", control, sizeof control);
}

static void write_frame_control(const struct encoding *encoding, uint32_t number,
                                struct buffer *out)
{
    struct fraction delay_s = timing_frame_seconds(encoding->fps);
    /* The zeros put the frame at the corner, and have it replace every pixel, alpha included. */
    uint8_t control[22] = {0};
    png_save_uint_32(control, (uint32_t)encoding->width);
    png_save_uint_32(control + 4, (uint32_t)encoding->height);
    png_save_uint_16(control + 16, delay_s.numerator);
    png_save_uint_16(control + 18, delay_s.denominator);
    chunk_write_numbered(out, "fcTL", number, control, sizeof control);
}

static bool write_packet(struct muxer_state *state, const uint8_t *packet, size_t size,
                         struct buffer *out, struct error *err)
{
    (void)err;
    uint32_t frame = (uint32_t)state->frame;
    if (frame == 0) {
        write_animation_header(&state->encoding, out);
        write_frame_control(&state->encoding, 0, out);
        chunk_write(out, "IDAT", packet, size);
    } else {
        write_frame_control(&state->encoding, 2 * frame - 1, out);
        chunk_write_numbered(out, "fdAT", 2 * frame, packet, size);
    }
    return true;
}

static bool write_trailer(struct muxer_state *state, struct buffer *out, struct error *err)
{
    (void)state;
    (void)err;
    chunk_write(out, "IEND", NULL, 0);
    return true;
}

const struct format format_png = {
    .media_type = "image/png",
    .encode_still = format_encode_png,
    .encode_packet = encode_packet,
    .write_packet = write_packet,
    .write_trailer = write_trailer,
};
