/* What each file format provides. Private to src/image.
 * A new format is one file that defines such a struct, and one row of the table in format.c. */
#pragma once

#include "image/image.h"

/* A sequence's file while it is being joined. */
struct joining {
    struct encoding encoding;
    int frame;   /* How many parts were added before this call. */
    void *state; /* The format's own; NULL at first. */
    bool behind; /* Set by a format that has more to write before it can take another part. */
};

struct format {
    const char *media_type;

    /* In a worker: a still's whole file, and one part of a sequence. */
    bool (*encode_still)(const struct encoding *encoding, const struct image *frame,
                         struct buffer *out, struct error *err);
    bool (*encode_part)(const struct encoding *encoding, const struct image *frame,
                        struct buffer *out, struct error *err);

    /* In the daemon: `add` for each part, each followed by `catch_up` for as long as the format is
     * behind, then `end` if it has one. Any of them may append nothing. */
    bool (*add)(struct joining *joining, const uint8_t *part, size_t size, struct buffer *out,
                struct error *err);
    bool (*catch_up)(struct joining *joining, struct buffer *out, struct error *err);
    bool (*end)(struct joining *joining, struct buffer *out, struct error *err);

    /* Frees a state that is not NULL, whether or not the file was completed. */
    void (*release)(void *state);
};

extern const struct format format_png, format_sheet, format_zip, format_jpeg, format_webp,
    format_gif;

const struct format *format_of(enum image_format format);

/* How long one of the file's frames shows. Each starts at the tick nearest to its true time, so
 * rounding never adds up. */
unsigned format_frame_ticks(const struct encoding *encoding, int frame, double ticks_per_s);

/* A whole PNG file, which other formats build on. */
bool format_encode_png(const struct encoding *encoding, const struct image *frame,
                       struct buffer *out, struct error *err);
