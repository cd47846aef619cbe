/* WebP, still and animated. A packet is the chunks that hold one frame's pixels.
 *
 * The file opens with its own size, so the packets wait in a spool. libwebpmux would keep them all
 * in memory, which is why the few chunks around them are written here. */
#include <string.h>
#include <webp/encode.h>

#include "base/memory.h"
#include "image/format.h"
#include "image/spool.h"
#include "image/timing.h"

enum {
    LOSSLESS_QUALITY = 100,
    LOSSY_METHOD = 2, /* Both on libwebp's scales, from fast to small. */
    LOSSLESS_LEVEL = 1,
};

/* Sizes in bytes, those of chunks without their headers. */
enum { FILE_HEADER = 12, CHUNK_HEADER = 8, VP8X_SIZE = 10, ANIM_SIZE = 6, ANMF_SIZE = 16 };

enum { VP8X_ANIMATED = 0x02, VP8X_HAS_ALPHA = 0x10, ANMF_REPLACES = 0x02 };

struct webp {
    struct spool spool;
    uint64_t frames_size; /* Of all ANMF chunks. */
    int written;
    struct buffer packet;
};

static int append(const uint8_t *data, size_t size, const WebPPicture *picture)
{
    buffer_append(picture->custom_ptr, data, size);
    return true;
}

static bool configure(WebPConfig *config, int quality)
{
    if (!WebPConfigPreset(config, WEBP_PRESET_DEFAULT, (float)quality))
        return false;
    config->method = LOSSY_METHOD;
    /* Alpha, which takes two fifths of the time, gets a thread. The bytes stay the same. */
    config->thread_level = quality < LOSSLESS_QUALITY;
    config->exact = quality == LOSSLESS_QUALITY;
    return quality < LOSSLESS_QUALITY || WebPConfigLosslessPreset(config, LOSSLESS_LEVEL);
}

static bool encode_still(const struct encoding *encoding, const struct image *frame,
                         struct buffer *out, struct error *err)
{
    WebPConfig config;
    WebPPicture picture;
    if (!configure(&config, encoding->quality) || !WebPPictureInit(&picture))
        return fail(err, ERR_INTERNAL, "libwebp is not the version that facetd was built for");
    picture.use_argb = config.lossless;
    picture.width = frame->width;
    picture.height = frame->height;
    picture.writer = append;
    picture.custom_ptr = out;
    bool ok = (WebPPictureImportRGBA(&picture, frame->pixels, frame->width * 4) &&
               WebPEncode(&config, &picture)) ||
              fail(err, ERR_INTERNAL, "cannot write a WebP file: error %d", picture.error_code);
    WebPPictureFree(&picture);
    return ok;
}

static bool encode_packet(const struct encoding *encoding, const struct image *frame,
                          struct buffer *out, struct error *err)
{
    struct buffer file = {0};
    bool ok = encode_still(encoding, frame, &file, err);
    if (ok) {
        bool extended = memcmp(file.data + FILE_HEADER, "VP8X", 4) == 0;
        size_t start = FILE_HEADER + (extended ? CHUNK_HEADER + VP8X_SIZE : 0);
        buffer_append(out, file.data + start, file.size - start);
    }
    buffer_finish(&file);
    return ok;
}

static void write_le(struct buffer *out, uint64_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        *BUFFER_PUSH(out, uint8_t) = (uint8_t)(value >> 8 * i);
}

static void write_chunk_header(struct buffer *out, const char *type, uint64_t size)
{
    buffer_append(out, type, 4);
    write_le(out, size, 4);
}

static void write_extent(struct buffer *out, const struct encoding *encoding)
{
    write_le(out, (uint64_t)encoding->width - 1, 3);
    write_le(out, (uint64_t)encoding->height - 1, 3);
}

static uint64_t file_size(const struct webp *webp)
{
    return FILE_HEADER + CHUNK_HEADER + VP8X_SIZE + CHUNK_HEADER + ANIM_SIZE + webp->frames_size;
}

static void write_header(const struct webp *webp, const struct encoding *encoding,
                         struct buffer *out)
{
    write_chunk_header(out, "RIFF", file_size(webp) - CHUNK_HEADER);
    buffer_append(out, "WEBP", 4);
    write_chunk_header(out, "VP8X", VP8X_SIZE);
    write_le(out, VP8X_ANIMATED | (encoding->opaque ? 0 : VP8X_HAS_ALPHA), 4);
    write_extent(out, encoding);
    write_chunk_header(out, "ANIM", ANIM_SIZE);
    write_le(out, 0, ANIM_SIZE); /* A clear canvas, and repeat forever. */
}

static bool write_packet(struct muxer_state *state, const uint8_t *packet, size_t size,
                         struct buffer *out, struct error *err)
{
    if (!state->context)
        state->context = NEW(struct webp);
    struct webp *webp = state->context;
    webp->frames_size += CHUNK_HEADER + ANMF_SIZE + size;
    if (file_size(webp) >= UINT32_MAX)
        return fail(err, ERR_LIMIT,
                    "a WebP file holds at most 4 GiB; lower quality, width, height or "
                    "sequence.frames");
    if (!spool_put(&webp->spool, packet, size, err))
        return false;
    state->has_pending = state->frame + 1 == state->encoding.frames;
    if (state->has_pending)
        write_header(webp, &state->encoding, out);
    return true;
}

static bool write_pending(struct muxer_state *state, struct buffer *out, struct error *err)
{
    struct webp *webp = state->context;
    webp->packet.size = 0;
    if (!spool_take(&webp->spool, &webp->packet, err))
        return false;
    write_chunk_header(out, "ANMF", ANMF_SIZE + webp->packet.size);
    write_le(out, 0, 6); /* The frame is at the top left corner. */
    write_extent(out, &state->encoding);
    write_le(out, timing_frame_ticks(state->encoding.fps, webp->written++, 1000), 3);
    write_le(out, ANMF_REPLACES, 1);
    buffer_append(out, webp->packet.data, webp->packet.size);
    state->has_pending = !spool_is_empty(&webp->spool);
    return true;
}

static void destroy(void *context)
{
    struct webp *webp = context;
    spool_finish(&webp->spool);
    buffer_finish(&webp->packet);
    free(webp);
}

const struct format format_webp = {
    .media_type = "image/webp",
    .encode_still = encode_still,
    .encode_packet = encode_packet,
    .write_packet = write_packet,
    .write_pending = write_pending,
    .destroy = destroy,
};
