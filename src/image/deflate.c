#include "image/deflate.h"

#include <endian.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/huffman.h"
#include "base/macros.h"

enum {
    WORD = 8,
    BLOCK_BYTES = 192 * 1024, /* Of literals. Each block has a Huffman code of its own. */
    SAMPLE_BYTES = 24 * 1024, /* The code is fitted to at most this many of them. */
    MAX_CODE_BITS = 14,       /* Four codes and an unfinished byte then fit in 64 bits. */
    MIN_MATCH = 3,
    MAX_MATCH = 258,
};

/* The symbols below END_OF_BLOCK are bytes, and those above are the lengths of matches. */
enum { END_OF_BLOCK = 256, MAX_MATCH_SYMBOL = 285, SYMBOLS = 286 };

/* A run of zero words, which comes before the literal word at byte `position`. */
struct zero_run {
    size_t position, words;
};

struct code {
    uint8_t lengths[SYMBOLS];
    uint16_t bits[SYMBOLS];
};

struct bit_writer {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
};

static inline void put(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
}

/* Writes the whole bytes. It needs room for eight, and must come before 64 bits have been put. */
static inline void flush(struct bit_writer *writer)
{
    memcpy(writer->at, &(uint64_t){htole64(writer->bits)}, WORD);
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7u;
    writer->count %= 8;
}

static inline void put_symbol(struct bit_writer *writer, const struct code *code, size_t symbol)
{
    put(writer, code->bits[symbol], code->lengths[symbol]);
}

/* A run is a literal zero, and then matches that repeat the byte before. */
struct matches {
    size_t longest_count;   /* Those of MAX_MATCH bytes. */
    unsigned literal_zeros; /* The first, and any rest that is too short for a match. */
    unsigned symbol;        /* Of the last match; 0 for none. */
    unsigned extra, extra_bits;
};

static inline struct matches split_run(struct zero_run run)
{
    size_t repeated = WORD * run.words - 1;
    unsigned rest = repeated % MAX_MATCH, beyond = rest - MIN_MATCH;
    if (rest < MIN_MATCH)
        return (struct matches){repeated / MAX_MATCH, .literal_zeros = 1 + rest};
    /* After the first eight symbols, every four double the range that each covers. */
    unsigned bits = 29 - (unsigned)__builtin_clz(beyond | 4);
    return (struct matches){repeated / MAX_MATCH, 1, END_OF_BLOCK + 1 + 4 * bits + (beyond >> bits),
                            beyond & ((1u << bits) - 1), bits};
}

static void count_symbols(const struct deflate *stream, uint32_t counts[SYMBOLS])
{
    /* With one table, each zero would wait for the count of the zero before. */
    uint32_t by_place[WORD][END_OF_BLOCK] = {0}, zeros = 0, longest = 0;
    size_t step = 1 + stream->literals.size / SAMPLE_BYTES;
    for (size_t at = 0; at + WORD <= stream->literals.size; at += step * WORD)
        for (size_t i = 0; i < WORD; i++)
            by_place[i][stream->literals.data[at + i]]++;
    for (size_t i = 0; i < WORD; i++)
        for (size_t byte = 0; byte < END_OF_BLOCK; byte++)
            counts[byte] += (uint32_t)step * by_place[i][byte];
    for (size_t i = 0; i < BUFFER_COUNT(&stream->runs, struct zero_run); i++) {
        struct matches matches = split_run(BUFFER_ITEMS(&stream->runs, struct zero_run)[i]);
        zeros += matches.literal_zeros;
        longest += (uint32_t)matches.longest_count;
        counts[matches.symbol] += matches.symbol > 0;
    }
    counts[0] += zeros;
    counts[MAX_MATCH_SYMBOL] += longest;
}

/* Huffman's algorithm with two queues: the leaves in order of weight, and the inner nodes, which
 * are made in that order. A leaf is its count, above 16 bits for its symbol. Returns the longest
 * length. */
static unsigned find_lengths(const uint64_t leaves[SYMBOLS], uint64_t least_count, uint8_t *lengths)
{
    enum { NODES = 2 * SYMBOLS - 1 };
    uint64_t weights[NODES] = {0};
    size_t parents[NODES] = {0}, leaf = 0, inner = SYMBOLS;
    for (size_t i = 0; i < SYMBOLS; i++)
        weights[i] = MAX(leaves[i] >> 16, least_count);
    for (size_t node = SYMBOLS; node < NODES; node++)
        for (int side = 0; side < 2; side++) {
            bool is_leaf = leaf < SYMBOLS && (inner == node || weights[leaf] <= weights[inner]);
            size_t child = is_leaf ? leaf++ : inner++;
            weights[node] += weights[child];
            parents[child] = node;
        }
    uint8_t depths[NODES] = {0};
    for (size_t node = NODES - 1; node-- > 0;)
        depths[node] = depths[parents[node]] + 1;
    for (size_t i = 0; i < SYMBOLS; i++)
        lengths[leaves[i] & 0xffff] = depths[i];
    return depths[0];
}

static int compare_leaves(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

/* Every symbol gets a code, since only a sample was counted. Counting the rare ones as more common
 * shortens the longest codes. */
static void choose_code(const struct deflate *stream, struct code *code)
{
    uint32_t counts[SYMBOLS] = {0};
    uint64_t leaves[SYMBOLS], total = 0;
    count_symbols(stream, counts);
    for (size_t i = 0; i < SYMBOLS; i++) {
        leaves[i] = (uint64_t)counts[i] << 16 | i;
        total += counts[i];
    }
    qsort(leaves, SYMBOLS, sizeof *leaves, compare_leaves);
    uint64_t least_count = (total >> MAX_CODE_BITS) + 1;
    while (find_lengths(leaves, least_count, code->lengths) > MAX_CODE_BITS)
        least_count *= 2;
    huffman_assign_codes(code->lengths, SYMBOLS, code->bits);
}

/* The code's lengths are sent as four plain bits each. Of the two distances, each with a code of
 * one bit, only the first is used. */
static void put_block_header(struct bit_writer *writer, const struct code *code, bool is_last)
{
    enum { DYNAMIC_BLOCK = 2, DISTANCES = 2, LENGTH_SYMBOLS = 19, RUN_SYMBOLS = 3 };
    static const uint8_t reversed[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    put(writer, is_last, 1);
    put(writer, DYNAMIC_BLOCK, 2);
    put(writer, SYMBOLS - 257, 5);
    put(writer, DISTANCES - 1, 5);
    put(writer, LENGTH_SYMBOLS - 4, 4);
    for (size_t i = 0; i < LENGTH_SYMBOLS; i++) {
        put(writer, i < RUN_SYMBOLS ? 0 : 4, 3);
        flush(writer);
    }
    for (size_t i = 0; i < SYMBOLS + DISTANCES; i++) {
        put(writer, reversed[i < SYMBOLS ? code->lengths[i] : 1], 4);
        flush(writer);
    }
}

static inline void put_words(struct bit_writer *writer, const struct code *code,
                             const uint8_t *bytes, const uint8_t *end)
{
    for (; bytes < end; bytes += 4) {
        /* Joined apart from the writer, so that one group need not wait for the one before. */
        struct bit_writer group = {0};
        for (size_t i = 0; i < 4; i++)
            put_symbol(&group, code, bytes[i]);
        put(writer, group.bits, group.count);
        flush(writer);
    }
}

/* The bit that follows each match is its distance, a 0. */
static inline void put_run(struct bit_writer *writer, const struct code *code, struct zero_run run)
{
    struct matches matches = split_run(run);
    for (size_t i = 0; i < matches.literal_zeros; i++)
        put_symbol(writer, code, 0);
    flush(writer);
    for (size_t i = 0; i < matches.longest_count; i++) {
        put(writer, code->bits[MAX_MATCH_SYMBOL], code->lengths[MAX_MATCH_SYMBOL] + 1u);
        flush(writer);
    }
    if (matches.symbol) {
        put_symbol(writer, code, matches.symbol);
        put(writer, matches.extra, matches.extra_bits + 1);
        flush(writer);
    }
}

/* The most bytes that the current block can take, at 16 bits a symbol. */
static size_t bound_block(const struct deflate *stream)
{
    enum { HEADER_AND_SLACK = 256, SYMBOLS_BESIDE_LONGEST = 5 };
    size_t symbols = stream->literals.size;
    for (size_t i = 0; i < BUFFER_COUNT(&stream->runs, struct zero_run); i++)
        symbols += BUFFER_ITEMS(&stream->runs, struct zero_run)[i].words * WORD / MAX_MATCH +
                   SYMBOLS_BESIDE_LONGEST;
    return HEADER_AND_SLACK + 2 * symbols;
}

static void end_run(struct deflate *stream, size_t position)
{
    if (stream->zero_words > 0)
        *BUFFER_PUSH(&stream->runs, struct zero_run) =
            (struct zero_run){position, stream->zero_words};
    stream->zero_words = 0;
}

static void write_block(struct deflate *stream, bool is_last, struct buffer *out)
{
    const uint8_t *literals = stream->literals.data;
    size_t end = stream->literals.size / WORD * WORD, done = 0;
    end_run(stream, end);
    struct code code;
    choose_code(stream, &code);
    struct bit_writer header = {buffer_reserve(out, bound_block(stream)), stream->bits,
                                stream->bit_count};
    put_block_header(&header, &code, is_last);

    /* A copy whose address stays in this function can be kept in registers. */
    struct bit_writer writer = header;
    const struct zero_run *runs = BUFFER_ITEMS(&stream->runs, struct zero_run);
    for (size_t i = 0, count = BUFFER_COUNT(&stream->runs, struct zero_run); i < count; i++) {
        put_words(&writer, &code, literals + done, literals + runs[i].position);
        put_run(&writer, &code, runs[i]);
        done = runs[i].position;
    }
    put_words(&writer, &code, literals + done, literals + end);
    for (size_t i = end; i < stream->literals.size; i++) {
        put_symbol(&writer, &code, literals[i]);
        flush(&writer);
    }
    put_symbol(&writer, &code, END_OF_BLOCK);
    flush(&writer);

    out->size = (size_t)(writer.at - out->data);
    stream->bits = writer.bits;
    stream->bit_count = writer.count;
    stream->literals.size = stream->runs.size = 0;
}

static inline uint64_t load_word(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Fewer than three words of zeros take few bits as literals, and less time. */
static inline bool starts_run(const uint8_t *at, const uint8_t *end)
{
    return end - at >= 3L * WORD ? !(load_word(at) | load_word(at + 8) | load_word(at + 16))
                                 : !load_word(at);
}

static inline const uint8_t *skip_zeros(const uint8_t *at, const uint8_t *end)
{
    enum { STRIDE = 4 * WORD };
    while (end - at >= STRIDE &&
           !(load_word(at) | load_word(at + 8) | load_word(at + 16) | load_word(at + 24)))
        at += STRIDE;
    while (at < end && !load_word(at))
        at += WORD;
    return at;
}

/* Moves the new words that are not zero down to the earlier ones, and records the rest as runs. */
static void gather_literals(struct deflate *stream, size_t added)
{
    uint8_t *start = stream->literals.data, *to = start + stream->literals.size / WORD * WORD;
    size_t size = stream->literals.size + added, rest = size % WORD;
    const uint8_t *from = to, *end = start + size - rest;
    while (from < end) {
        const uint8_t *next = skip_zeros(from, end);
        stream->zero_words += (size_t)(next - from) / WORD;
        if (next < end)
            end_run(stream, (size_t)(to - start));
        for (from = next; from < end && !starts_run(from, end); from += WORD, to += WORD)
            memmove(to, from, WORD);
    }
    memmove(to, end, rest);
    stream->literals.size = (size_t)(to - start) + rest;
}

uint8_t *deflate_reserve(struct deflate *stream, size_t size)
{
    return buffer_reserve(&stream->literals, size);
}

void deflate_commit(struct deflate *stream, size_t size, struct buffer *out)
{
    static const uint8_t zlib_header[] = {0x78, 0x01};
    if (stream->input_size == 0 && !stream->is_second_part)
        buffer_append(out, zlib_header, sizeof zlib_header);
    stream->checksum = isal_adler32(stream->input_size > 0 ? stream->checksum : 1,
                                    stream->literals.data + stream->literals.size, size);
    stream->input_size += size;
    gather_literals(stream, size);
    if (stream->literals.size >= BLOCK_BYTES)
        write_block(stream, false, out);
}

/* Appends the bits that wait, then `zero_bits` zeros, and more of those up to a whole byte. */
static void align(const struct deflate *stream, unsigned zero_bits, struct buffer *out)
{
    buffer_append(out, &(uint64_t){htole64(stream->bits)},
                  howmany(stream->bit_count + zero_bits, 8));
}

static void append_checksum(uint32_t checksum, struct buffer *out)
{
    buffer_append(out, &(uint32_t){htobe32(checksum)}, sizeof checksum);
}

void deflate_end(struct deflate *stream, struct buffer *out)
{
    write_block(stream, true, out);
    align(stream, 0, out);
    if (!stream->is_second_part)
        append_checksum(stream->checksum, out);
}

/* An empty stored block brings the stream to the start of a byte. */
void deflate_end_first_part(struct deflate *first, struct buffer *out)
{
    static const uint8_t empty_length[] = {0, 0, 0xff, 0xff};
    write_block(first, false, out);
    align(first, 3, out);
    buffer_append(out, empty_length, sizeof empty_length);
}

void deflate_end_both_parts(const struct deflate *first, const struct deflate *second,
                            struct buffer *out)
{
    append_checksum(adler32_combine(first->checksum, second->checksum, (z_off_t)second->input_size),
                    out);
}

void deflate_finish(struct deflate *stream)
{
    buffer_finish(&stream->literals);
    buffer_finish(&stream->runs);
}
