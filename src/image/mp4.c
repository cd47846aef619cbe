/* MP4 (ISO/IEC 14496-12) with one H.264 track (14496-15), for sequences only.
 *
 * A worker only converts its frame to YUV, since each frame is compressed against the one before.
 * The muxer's packets are what h264_encode makes of those frames. The file opens with an index of
 * all its samples, so they wait in a spool. */
#include <endian.h>
#include <string.h>

#include "base/memory.h"
#include "image/format.h"
#include "image/spool.h"
#include "image/timing.h"
#include "image/yuv.h"

enum { NAL_SIZE_BYTES = 4, NAL_TYPE_MASK = 0x1f, NAL_IDR = 5, NAL_SPS = 7, NAL_PPS = 8 };

enum {
    BOX_HEADER = 8,
    TRACK_ID = 1,
    MIN_TIMESCALE = 10000,  /* Editors cut at whole ticks, so a frame has many of them. */
    MAX_INDEX_BYTES = 4096, /* Of the index apart from its tables. */
    INDEX_BYTES_PER_FRAME = 12,
};

struct mp4 {
    struct spool spool;
    struct buffer sps, pps;
    struct buffer sample;
    struct buffer sizes, key_frames; /* Of uint32_t. Frames are numbered from 1. */
    uint64_t samples_size;
};

static bool encode_packet(const struct encoding *encoding, const struct image *frame,
                          struct buffer *out, struct error *err)
{
    (void)err;
    yuv_from_image(frame, encoding->opaque,
                   buffer_extend(out, yuv_size(frame->width, frame->height)));
    return true;
}

static void write_be(struct buffer *out, uint64_t value, int bytes)
{
    while (bytes-- > 0)
        *BUFFER_PUSH(out, uint8_t) = (uint8_t)(value >> 8 * bytes);
}

static void write_zeros(struct buffer *out, size_t count)
{
    memset(buffer_extend(out, count), 0, count);
}

static void rewrite_be32(struct buffer *out, size_t at, uint64_t value)
{
    memcpy(out->data + at, &(uint32_t){htobe32((uint32_t)value)}, 4);
}

/* Returns where the box starts, for end_box. */
static size_t begin_box(struct buffer *out, const char *type)
{
    write_zeros(out, 4);
    buffer_append(out, type, 4);
    return out->size - BOX_HEADER;
}

static size_t begin_full_box(struct buffer *out, const char *type, int version, int flags)
{
    size_t box = begin_box(out, type);
    write_be(out, version, 1);
    write_be(out, flags, 3);
    return box;
}

static void end_box(struct buffer *out, size_t box)
{
    rewrite_be32(out, box, out->size - box);
}

/* Writes a full box that holds only 32-bit numbers. */
static void write_numbers_box(struct buffer *out, const char *type, const uint32_t *head,
                              size_t head_count, const struct buffer *table)
{
    size_t box = begin_full_box(out, type, 0, 0);
    for (size_t i = 0; i < head_count; i++)
        write_be(out, head[i], 4);
    for (size_t i = 0; table && i < BUFFER_COUNT(table, uint32_t); i++)
        write_be(out, BUFFER_ITEMS(table, uint32_t)[i], 4);
    end_box(out, box);
}

/* The movie and its track count time in the same ticks. */
struct time_base {
    uint32_t timescale, frame_ticks;
    uint64_t duration;
};

static struct time_base time_base_of(const struct encoding *encoding)
{
    struct fraction frame_s = timing_frame_seconds(encoding->fps);
    struct time_base base = {frame_s.denominator, frame_s.numerator, 0};
    for (; base.timescale < MIN_TIMESCALE; base.timescale *= 10)
        base.frame_ticks *= 10;
    base.duration = (uint64_t)base.frame_ticks * (uint64_t)encoding->frames;
    return base;
}

/* Begins a header box of version 1, whose duration has 64 bits. It is dated 0, so that the file
 * depends only on the request. */
static size_t begin_header_box(struct buffer *out, const char *type, int flags)
{
    size_t box = begin_full_box(out, type, 1, flags);
    write_zeros(out, 16);
    return box;
}

static void write_identity_matrix(struct buffer *out)
{
    static const uint32_t matrix[9] = {[0] = 1 << 16, [4] = 1 << 16, [8] = 1 << 30};
    for (int i = 0; i < 9; i++)
        write_be(out, matrix[i], 4);
}

static void write_file_type(struct buffer *out)
{
    size_t box = begin_box(out, "ftyp");
    buffer_append(out, "isom", 4);
    write_zeros(out, 4); /* minor_version */
    buffer_append(out, "isomiso2avc1mp41", 16);
    end_box(out, box);
}

static void write_movie_header(struct buffer *out, struct time_base base)
{
    size_t box = begin_header_box(out, "mvhd", 0);
    write_be(out, base.timescale, 4);
    write_be(out, base.duration, 8);
    write_be(out, 1 << 16, 4); /* rate */
    write_be(out, 1 << 8, 2);  /* volume */
    write_zeros(out, 10);
    write_identity_matrix(out);
    write_zeros(out, 24);
    write_be(out, TRACK_ID + 1, 4); /* next_track_ID */
    end_box(out, box);
}

static void write_track_header(struct buffer *out, const struct encoding *encoding)
{
    size_t box = begin_header_box(out, "tkhd", 3); /* The track is enabled, and in the movie. */
    write_be(out, TRACK_ID, 4);
    write_zeros(out, 4);
    write_be(out, time_base_of(encoding).duration, 8);
    write_zeros(out, 16); /* reserved, layer, alternate_group, volume, reserved */
    write_identity_matrix(out);
    write_be(out, (uint64_t)encoding->width << 16, 4);
    write_be(out, (uint64_t)encoding->height << 16, 4);
    end_box(out, box);
}

static void write_media_header(struct buffer *out, struct time_base base)
{
    size_t box = begin_header_box(out, "mdhd", 0);
    write_be(out, base.timescale, 4);
    write_be(out, base.duration, 8);
    write_be(out, 0x55c4, 2); /* The language is "und", in five bits a letter. */
    write_zeros(out, 2);
    end_box(out, box);
}

static void write_handler(struct buffer *out)
{
    size_t box = begin_full_box(out, "hdlr", 0, 0);
    write_zeros(out, 4);
    buffer_append(out, "vide", 4);
    write_zeros(out, 13); /* reserved, and an empty name */
    end_box(out, box);
}

static void write_video_header(struct buffer *out)
{
    size_t box = begin_full_box(out, "vmhd", 0, 1);
    write_zeros(out, 8); /* graphicsmode, opcolor */
    end_box(out, box);
}

static void write_data_information(struct buffer *out)
{
    size_t dinf = begin_box(out, "dinf"), dref = begin_full_box(out, "dref", 0, 0);
    write_be(out, 1, 4);
    end_box(out, begin_full_box(out, "url ", 0, 1)); /* The samples are in this file. */
    end_box(out, dref);
    end_box(out, dinf);
}

static void write_parameter_set(struct buffer *out, const struct buffer *set)
{
    write_be(out, set->size, 2);
    buffer_append(out, set->data, set->size);
}

static void write_decoder_configuration(struct buffer *out, const struct mp4 *mp4)
{
    size_t box = begin_box(out, "avcC");
    write_be(out, 1, 1);                      /* configurationVersion */
    buffer_append(out, mp4->sps.data + 1, 3); /* The profile, its constraints, and the level. */
    write_be(out, 0xfc | (NAL_SIZE_BYTES - 1), 1);
    write_be(out, 0xe0 | 1, 1); /* There is one set of each kind. */
    write_parameter_set(out, &mp4->sps);
    write_be(out, 1, 1);
    write_parameter_set(out, &mp4->pps);
    end_box(out, box);
}

static void write_color_information(struct buffer *out)
{
    size_t box = begin_box(out, "colr");
    buffer_append(out, "nclx", 4);
    write_be(out, YUV_PRIMARIES, 2);
    write_be(out, YUV_TRANSFER, 2);
    write_be(out, YUV_MATRIX, 2);
    write_zeros(out, 1); /* full_range_flag */
    end_box(out, box);
}

static void write_sample_description(struct buffer *out, const struct mp4 *mp4,
                                     const struct encoding *encoding)
{
    size_t stsd = begin_full_box(out, "stsd", 0, 0);
    write_be(out, 1, 4);
    size_t entry = begin_box(out, "avc1");
    write_zeros(out, 6);
    write_be(out, 1, 2); /* data_reference_index */
    write_zeros(out, 16);
    write_be(out, encoding->width, 2);
    write_be(out, encoding->height, 2);
    write_be(out, 72 << 16, 4); /* horizresolution */
    write_be(out, 72 << 16, 4); /* vertresolution */
    write_zeros(out, 4);
    write_be(out, 1, 2);      /* frame_count */
    write_zeros(out, 32);     /* compressorname */
    write_be(out, 24, 2);     /* depth */
    write_be(out, 0xffff, 2); /* pre_defined */
    write_decoder_configuration(out, mp4);
    write_color_information(out);
    end_box(out, entry);
    end_box(out, stsd);
}

/* Each sample is a chunk of its own. The chunks' offsets come last in the index, and are left for
 * fill_offsets, since they depend on its size. */
static void write_sample_table(struct buffer *out, const struct mp4 *mp4,
                               const struct encoding *encoding)
{
    uint32_t frames = (uint32_t)encoding->frames;
    uint32_t key_frames = (uint32_t)BUFFER_COUNT(&mp4->key_frames, uint32_t);
    size_t box = begin_box(out, "stbl");
    write_sample_description(out, mp4, encoding);
    write_numbers_box(out, "stts", (uint32_t[]){1, frames, time_base_of(encoding).frame_ticks}, 3,
                      NULL);
    write_numbers_box(out, "stss", &key_frames, 1, &mp4->key_frames);
    write_numbers_box(out, "stsc", (uint32_t[]){1, 1, 1, 1}, 4, NULL);
    write_numbers_box(out, "stsz", (uint32_t[]){0, frames}, 2, &mp4->sizes);
    write_numbers_box(out, "stco", &frames, 1, &mp4->sizes);
    end_box(out, box);
}

static void write_movie(struct buffer *out, const struct mp4 *mp4, const struct encoding *encoding)
{
    size_t moov = begin_box(out, "moov");
    write_movie_header(out, time_base_of(encoding));
    size_t trak = begin_box(out, "trak");
    write_track_header(out, encoding);
    size_t mdia = begin_box(out, "mdia");
    write_media_header(out, time_base_of(encoding));
    write_handler(out);
    size_t minf = begin_box(out, "minf");
    write_video_header(out);
    write_data_information(out);
    write_sample_table(out, mp4, encoding);
    end_box(out, minf);
    end_box(out, mdia);
    end_box(out, trak);
    end_box(out, moov);
}

/* Rewrites the table that `out` ends with. The first sample is at `offset` in the file. */
static void fill_offsets(struct buffer *out, const struct buffer *sizes, uint64_t offset)
{
    for (size_t i = 0; i < BUFFER_COUNT(sizes, uint32_t); i++) {
        rewrite_be32(out, out->size - sizes->size + 4 * i, offset);
        offset += BUFFER_ITEMS(sizes, uint32_t)[i];
    }
}

/* Writes everything that comes before the first sample. */
static bool write_header(struct buffer *out, const struct mp4 *mp4, const struct encoding *encoding,
                         struct error *err)
{
    size_t start = out->size;
    if (mp4->sps.size < 4 || mp4->pps.size == 0)
        return fail(err, ERR_INTERNAL, "the H.264 stream has no parameter sets");
    write_file_type(out);
    write_movie(out, mp4, encoding);
    fill_offsets(out, &mp4->sizes, out->size - start + BOX_HEADER);
    rewrite_be32(out, begin_box(out, "mdat"), BOX_HEADER + mp4->samples_size);
    return true;
}

/* Keeps the packet's parameter sets for the index, and leaves the rest in `mp4->sample`. */
static bool split_packet(struct mp4 *mp4, const uint8_t *packet, size_t size, bool *is_key_frame,
                         struct error *err)
{
    mp4->sample.size = 0;
    for (size_t at = 0; at < size;) {
        uint32_t length = 0;
        if (size - at > NAL_SIZE_BYTES)
            memcpy(&length, packet + at, NAL_SIZE_BYTES);
        length = be32toh(length);
        if (length == 0 || length > size - at - NAL_SIZE_BYTES)
            return fail(err, ERR_INTERNAL, "an H.264 frame is malformed");
        const uint8_t *unit = packet + at + NAL_SIZE_BYTES;
        int type = unit[0] & NAL_TYPE_MASK;
        struct buffer *set = type == NAL_SPS ? &mp4->sps : type == NAL_PPS ? &mp4->pps : NULL;
        if (!set)
            buffer_append(&mp4->sample, packet + at, NAL_SIZE_BYTES + (size_t)length);
        else if (set->size == 0)
            buffer_append(set, unit, length);
        *is_key_frame |= type == NAL_IDR;
        at += NAL_SIZE_BYTES + (size_t)length;
    }
    return true;
}

static bool write_packet(struct muxer_state *state, const uint8_t *packet, size_t size,
                         struct buffer *out, struct error *err)
{
    if (!state->context)
        state->context = NEW(struct mp4);
    struct mp4 *mp4 = state->context;
    uint32_t number = (uint32_t)state->frame + 1;
    bool is_key_frame = false;
    if (!split_packet(mp4, packet, size, &is_key_frame, err))
        return false;
    mp4->samples_size += mp4->sample.size;
    if (mp4->samples_size + MAX_INDEX_BYTES + (uint64_t)number * INDEX_BYTES_PER_FRAME > UINT32_MAX)
        return fail(err, ERR_LIMIT,
                    "an MP4 reply holds at most 4 GiB; lower quality, width, height or "
                    "sequence.frames");
    *BUFFER_PUSH(&mp4->sizes, uint32_t) = (uint32_t)mp4->sample.size;
    if (is_key_frame)
        *BUFFER_PUSH(&mp4->key_frames, uint32_t) = number;
    state->has_pending = state->frame + 1 == state->encoding.frames;
    return spool_put(&mp4->spool, mp4->sample.data, mp4->sample.size, err) &&
           (!state->has_pending || write_header(out, mp4, &state->encoding, err));
}

static bool write_pending(struct muxer_state *state, struct buffer *out, struct error *err)
{
    struct mp4 *mp4 = state->context;
    bool ok = spool_take(&mp4->spool, out, err);
    state->has_pending = !spool_is_empty(&mp4->spool);
    return ok;
}

static void destroy(void *context)
{
    struct mp4 *mp4 = context;
    spool_finish(&mp4->spool);
    buffer_finish(&mp4->sps);
    buffer_finish(&mp4->pps);
    buffer_finish(&mp4->sample);
    buffer_finish(&mp4->sizes);
    buffer_finish(&mp4->key_frames);
    free(mp4);
}

const struct format format_mp4 = {
    .media_type = "video/mp4",
    .encode_packet = encode_packet,
    .write_packet = write_packet,
    .write_pending = write_pending,
    .destroy = destroy,
};
