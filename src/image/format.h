/* What each file format provides. Private to src/image.
 * A new format is one file that defines such a struct, and one row of the table in format.c. */
#pragma once

#include "image/image.h"

/* What a muxer shares with the format whose file it is writing. */
struct muxer_state {
    struct encoding encoding;
    int frame;        /* How many packets were written before this call. */
    void *context;    /* Belongs to the format, and is NULL at first. */
    bool has_pending; /* The format sets this when it must write more before the next packet. */
};

struct format {
    const char *media_type;

    /* These run in a worker. They append a still's whole file, or one packet of a sequence. */
    bool (*encode_still)(const struct encoding *encoding, const struct image *frame,
                         struct buffer *out, struct error *err);
    bool (*encode_packet)(const struct encoding *encoding, const struct image *frame,
                          struct buffer *out, struct error *err);

    /* These run in the daemon. The muxer calls `write_packet` for each frame, `write_pending` for
     * as long as `has_pending` is set, and at the end `write_trailer`, if the format has one. Any
     * of them may append nothing. The packet lasts until `has_pending` is clear. */
    bool (*write_packet)(struct muxer_state *state, const uint8_t *packet, size_t size,
                         struct buffer *out, struct error *err);
    bool (*write_pending)(struct muxer_state *state, struct buffer *out, struct error *err);
    bool (*write_trailer)(struct muxer_state *state, struct buffer *out, struct error *err);

    /* Frees a context that is not NULL, whether or not the file was completed. */
    void (*destroy)(void *context);
};

extern const struct format format_png, format_sheet, format_zip, format_jpeg, format_webp,
    format_gif, format_mp4;

const struct format *format_of(enum image_format format);

/* Appends a whole PNG file. Other formats build on it. */
bool format_encode_png(const struct encoding *encoding, const struct image *frame,
                       struct buffer *out, struct error *err);
