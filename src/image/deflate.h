/* A zlib stream (RFC 1950 and 1951) for a PNG's filtered rows. Private to src/image.
 *
 * Filtering leaves small numbers and long runs of zeros. Those runs are the only matches that this
 * looks for, which takes a fraction of a general compressor's time and gives about the same size.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* A zeroed one is at the start of a stream. */
struct deflate {
    /* The current block's words of eight bytes that are not all zero, then the bytes that do not
     * yet fill a word. */
    struct buffer literals;
    struct buffer runs; /* The zeros that were left out between those words. */
    size_t zero_words;  /* Those since the last literal word. */
    size_t input_size;
    uint32_t checksum;
    uint64_t bits; /* The output that does not yet fill a byte. */
    unsigned bit_count;
    bool is_second_part; /* Leaves out the header and the checksum. Set it before any input. */
};

void deflate_finish(struct deflate *stream);

/* Returns room for the next bytes of input. */
uint8_t *deflate_reserve(struct deflate *stream, size_t size);

/* Takes the first `size` bytes of that room, and appends as much of the stream as is ready. */
void deflate_commit(struct deflate *stream, size_t size, struct buffer *out);

/* Appends the rest of the stream, after at least one commit. */
void deflate_end(struct deflate *stream, struct buffer *out);

/* Two threads can each make a part of one stream. After the first part is ended with this, append
 * the output of the second, which is ended as usual, and then end both. */
void deflate_end_first_part(struct deflate *first, struct buffer *out);
void deflate_end_both_parts(const struct deflate *first, const struct deflate *second,
                            struct buffer *out);
