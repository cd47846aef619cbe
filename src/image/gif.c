/* GIF, still and animated. A packet is a frame's runs (runs.h).
 *
 * The file opens with one palette for all frames, so the packets wait in a spool. */
#include <cgif.h>

#include "base/memory.h"
#include "image/format.h"
#include "image/palette.h"
#include "image/spool.h"
#include "image/timing.h"

struct gif {
    struct palette *palette;
    struct spool spool;
    struct buffer packet, indices;

    CGIF *writer;
    struct buffer *out; /* Where the current call appends; NULL to drop what is written. */
    int written;
};

static bool encode_packet(const struct encoding *encoding, const struct image *frame,
                          struct buffer *out, struct error *err)
{
    (void)encoding;
    (void)err;
    runs_encode(frame, out);
    return true;
}

static size_t pixel_count(const struct encoding *encoding)
{
    return (size_t)encoding->width * (size_t)encoding->height;
}

static struct gif *create(void)
{
    struct gif *gif = NEW(struct gif);
    gif->palette = palette_create();
    return gif;
}

static void destroy(void *context)
{
    struct gif *gif = context;
    /* Closing an unfinished file writes its trailer, which would make it look whole. */
    gif->out = NULL;
    if (gif->writer)
        cgif_close(gif->writer);
    palette_destroy(gif->palette);
    spool_finish(&gif->spool);
    buffer_finish(&gif->packet);
    buffer_finish(&gif->indices);
    free(gif);
}

static int append(void *context, const uint8_t *data, size_t size)
{
    struct gif *gif = context;
    if (gif->out)
        buffer_append(gif->out, data, size);
    return 0;
}

static bool fail_writer(struct error *err)
{
    return fail(err, ERR_INTERNAL, "cannot write a GIF file");
}

/* cgif records transparency only in an animation, so a still is an animation of one frame.
 * With transparency, each frame is cleared before the next, so nothing leaves a trail. */
static uint32_t attributes(const struct encoding *encoding, bool transparent)
{
    return CGIF_ATTR_IS_ANIMATED | (encoding->sequence ? 0 : CGIF_ATTR_NO_LOOP) |
           (transparent ? CGIF_ATTR_HAS_TRANSPARENCY : 0);
}

static bool write_header(struct gif *gif, const struct encoding *encoding, struct error *err)
{
    struct palette_colors *colors = palette_choose(gif->palette, err);
    if (!colors)
        return false;
    gif->writer = cgif_newgif(&(CGIF_Config){
        .pGlobalPalette = (uint8_t *)colors->rgb,
        .numGlobalPaletteEntries = (uint16_t)colors->count,
        .attrFlags = attributes(encoding, colors->first_is_clear),
#ifdef CGIF_GEN_KEEP_IDENT_FRAMES /* Versions without it never merge frames. */
        .genFlags = CGIF_GEN_KEEP_IDENT_FRAMES,
#endif
        .width = (uint16_t)encoding->width,
        .height = (uint16_t)encoding->height,
        .numLoops = CGIF_INFINITE_LOOP,
        .pWriteFn = append,
        .pContext = gif,
    });
    return gif->writer || fail_writer(err);
}

/* Writes the runs in `gif->packet`. */
static bool write_frame(struct gif *gif, const struct encoding *encoding, struct error *err)
{
    uint8_t *indices = buffer_reserve(&gif->indices, pixel_count(encoding));
    palette_map(gif->palette, BUFFER_ITEMS(&gif->packet, struct run),
                BUFFER_COUNT(&gif->packet, struct run), encoding->width, indices);
    CGIF_FrameConfig frame = {
        .pImageData = indices,
        .genFlags = CGIF_FRAME_GEN_USE_TRANSPARENCY | CGIF_FRAME_GEN_USE_DIFF_WINDOW,
        .delay =
            encoding->sequence ? (uint16_t)timing_frame_ticks(encoding->fps, gif->written, 100) : 0,
    };
    gif->written++;
    return cgif_addframe(gif->writer, &frame) == CGIF_OK || fail_writer(err);
}

static bool close_writer(struct gif *gif, struct error *err)
{
    int result = cgif_close(gif->writer);
    gif->writer = NULL;
    return result == CGIF_OK || fail_writer(err);
}

static bool encode_still(const struct encoding *encoding, const struct image *frame,
                         struct buffer *out, struct error *err)
{
    struct gif *gif = create();
    gif->out = out;
    runs_encode(frame, &gif->packet);
    palette_count(gif->palette, BUFFER_ITEMS(&gif->packet, struct run),
                  BUFFER_COUNT(&gif->packet, struct run));
    bool ok = write_header(gif, encoding, err) && write_frame(gif, encoding, err) &&
              close_writer(gif, err);
    destroy(gif);
    return ok;
}

static bool write_packet(struct muxer_state *state, const uint8_t *packet, size_t size,
                         struct buffer *out, struct error *err)
{
    if (!state->context)
        state->context = create();
    struct gif *gif = state->context;
    gif->out = out;
    const struct run *runs = (const struct run *)packet;
    size_t count = size / sizeof *runs;
    if (!runs_cover(runs, count, pixel_count(&state->encoding)))
        return fail(err, ERR_INTERNAL, "a frame has the wrong number of pixels");
    palette_count(gif->palette, runs, count);
    state->has_pending = state->frame + 1 == state->encoding.frames;
    return spool_put(&gif->spool, packet, size, err) &&
           (!state->has_pending || write_header(gif, &state->encoding, err));
}

static bool write_pending(struct muxer_state *state, struct buffer *out, struct error *err)
{
    struct gif *gif = state->context;
    gif->out = out;
    gif->packet.size = 0;
    bool ok = spool_take(&gif->spool, &gif->packet, err) && write_frame(gif, &state->encoding, err);
    state->has_pending = !spool_is_empty(&gif->spool);
    return ok;
}

static bool write_trailer(struct muxer_state *state, struct buffer *out, struct error *err)
{
    struct gif *gif = state->context;
    gif->out = out;
    return close_writer(gif, err);
}

const struct format format_gif = {
    .media_type = "image/gif",
    .encode_still = encode_still,
    .encode_packet = encode_packet,
    .write_packet = write_packet,
    .write_pending = write_pending,
    .write_trailer = write_trailer,
    .destroy = destroy,
};
