#include "import/texture/etc1s.h"

#include "base/memory.h"
#include "import/texture/block.h"

/* Bits are read from the lowest of each byte. Past the end they are 0, and the stream is damaged.
 */
struct stream {
    struct bytes bytes;
    size_t position; /* In bits. */
    bool is_invalid;
};

static bool is_sound(const struct stream *stream)
{
    return !stream->is_invalid && stream->position <= 8 * stream->bytes.size;
}

/* Returns at least the next 16 bits. */
static inline uint32_t peek(const struct stream *stream)
{
    size_t at = stream->position / 8, size = stream->bytes.size;
    uint64_t bits = at + 4 <= size ? bytes_load(stream->bytes, at, 4)
                                   : bytes_load(stream->bytes, at, size - at);
    return (uint32_t)(bits >> stream->position % 8);
}

static inline uint32_t read_bits(struct stream *stream, unsigned count)
{
    uint32_t value = peek(stream) & ((1u << count) - 1);
    stream->position += count;
    return value;
}

/* A number in groups of `bits`, lowest first, each followed by a bit that says if more follow. */
static uint64_t read_varint(struct stream *stream, unsigned bits)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        value |= (uint64_t)read_bits(stream, bits) << shift;
        if (!read_bits(stream, 1))
            return value;
    }
    stream->is_invalid = true;
    return 0;
}

enum { MAX_CODE_BITS = 16, SYMBOL_COUNT_BITS = 14 };

/* A canonical Huffman code, as in Deflate. The next bits of a stream index `entries`. */
struct huffman {
    uint32_t mask;
    struct huffman_entry {
        uint16_t symbol, length; /* The length is 0 where no code fits. */
    } * entries;
};

static uint32_t reverse_bits(uint32_t value, unsigned count)
{
    uint32_t result = 0;
    for (unsigned i = 0; i < count; i++)
        result = result << 1 | (value >> i & 1);
    return result;
}

/* False when there are more codes than their lengths allow. Free the entries in either case. */
static bool huffman_init(struct huffman *huffman, const uint8_t *lengths, size_t count)
{
    uint32_t counts[MAX_CODE_BITS + 1] = {0}, next_code[MAX_CODE_BITS + 1] = {0};
    unsigned longest = 0;
    for (size_t i = 0; i < count; i++) {
        counts[lengths[i]]++;
        longest = MAX(longest, lengths[i]);
    }
    huffman->mask = (1u << longest) - 1;
    huffman->entries = memory_alloc(huffman->mask + 1, sizeof *huffman->entries);
    for (unsigned length = 2; length <= longest; length++)
        next_code[length] = 2 * (next_code[length - 1] + counts[length - 1]);
    for (size_t i = 0; i < count; i++) {
        unsigned length = lengths[i];
        if (length == 0)
            continue;
        uint32_t code = next_code[length]++;
        if (code >> length)
            return false;
        for (size_t at = reverse_bits(code, length); at <= huffman->mask; at += 1u << length)
            huffman->entries[at] = (struct huffman_entry){(uint16_t)i, (uint16_t)length};
    }
    return true;
}

static inline uint32_t read_symbol(struct stream *stream, const struct huffman *huffman)
{
    struct huffman_entry entry = huffman->entries[peek(stream) & huffman->mask];
    stream->position += entry.length;
    stream->is_invalid |= entry.length == 0;
    return entry.symbol;
}

/* The lengths of a table's codes are themselves Huffman coded, with four more symbols for runs. */
static bool read_code_lengths(struct stream *stream, uint8_t *lengths, size_t count)
{
    static const uint8_t order[] = {17, 18, 19, 20, 0,  8, 7,  9, 6,  10, 5,
                                    11, 4,  12, 3,  13, 2, 14, 1, 15, 16};
    static const struct run {
        unsigned bits, least;
        bool repeats; /* Otherwise it is a run of zeros. */
    } runs[] = {{3, 3, false}, {7, 11, false}, {2, 3, true}, {7, 7, true}};
    uint8_t own_lengths[LENGTH(order)] = {0};
    size_t stored = read_bits(stream, 5);
    if (stored > LENGTH(order))
        return false;
    for (size_t i = 0; i < stored; i++)
        own_lengths[order[i]] = (uint8_t)read_bits(stream, 3);
    struct huffman huffman;
    bool ok = huffman_init(&huffman, own_lengths, LENGTH(own_lengths));
    for (size_t done = 0; ok && done < count;) {
        uint32_t symbol = read_symbol(stream, &huffman);
        if (symbol <= MAX_CODE_BITS) {
            lengths[done++] = (uint8_t)symbol;
            continue;
        }
        const struct run *run = &runs[symbol - MAX_CODE_BITS - 1];
        size_t size = run->least + read_bits(stream, run->bits);
        ok = size <= count - done && (done > 0 || !run->repeats);
        if (ok)
            memset(lengths + done, run->repeats ? lengths[done - 1] : 0, size);
        done += size;
    }
    free(huffman.entries);
    return ok;
}

/* `tables` must start zeroed, and need free_tables whatever the result. */
static bool read_tables(struct stream *stream, struct huffman *tables, size_t count)
{
    uint8_t lengths[1 << SYMBOL_COUNT_BITS];
    for (size_t i = 0; i < count; i++) {
        size_t symbols = read_bits(stream, SYMBOL_COUNT_BITS);
        if ((symbols > 0 && !read_code_lengths(stream, lengths, symbols)) ||
            !huffman_init(&tables[i], lengths, symbols))
            return false;
    }
    return is_sound(stream);
}

static void free_tables(struct huffman *tables, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(tables[i].entries);
}

enum { PREDICTION_CODES, ENDPOINT_CODES, SELECTOR_CODES, RUN_CODES, SLICE_TABLE_COUNT };

/* A block is an endpoint, which gives four colours, and a selector, which picks one for each texel.
 */
struct codebook {
    uint32_t endpoint_count, selector_count, history_size;
    uint32_t (*endpoints)[4]; /* Opaque texels, from dark to light. */
    uint32_t *selectors;      /* Two bits a texel, the first lowest. */
    struct huffman tables[SLICE_TABLE_COUNT];
};

/* `base` has five bits a channel. The steps are ETC1's intensity modifiers. */
static void expand_endpoint(const uint32_t base[3], uint32_t intensity, uint32_t colors[4])
{
    static const int steps[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                    {18, 60}, {24, 80}, {33, 106}, {47, 183}};
    const int *step = steps[intensity], offsets[] = {-step[1], -step[0], step[0], step[1]};
    for (size_t i = 0; i < 4; i++) {
        uint8_t texel[4] = {[3] = 255};
        for (size_t c = 0; c < 3; c++)
            texel[c] = (uint8_t)CLAMP((int)(base[c] << 3 | base[c] >> 2) + offsets[i], 0, 255);
        memcpy(&colors[i], texel, sizeof texel);
    }
}

/* Each is a difference from the one before, whose value chooses the Huffman table. */
static bool read_endpoints(struct codebook *book, struct bytes bytes)
{
    enum { DARK, MIDDLE, LIGHT, INTENSITY, TABLE_COUNT };
    struct stream stream = {.bytes = bytes};
    struct huffman tables[TABLE_COUNT] = {0};
    bool ok = read_tables(&stream, tables, TABLE_COUNT), is_grey = read_bits(&stream, 1);
    uint32_t base[3] = {16, 16, 16}, intensity = 0;
    book->endpoints = memory_alloc(book->endpoint_count, sizeof *book->endpoints);
    for (size_t i = 0; ok && i < book->endpoint_count; i++) {
        intensity = (intensity + read_symbol(&stream, &tables[INTENSITY])) % 8;
        for (size_t c = 0; c < 3; c++) {
            const struct huffman *table = &tables[(base[c] >= 10) + (base[c] >= 22)];
            base[c] = is_grey && c > 0 ? base[0] : (base[c] + read_symbol(&stream, table)) % 32;
        }
        expand_endpoint(base, intensity, book->endpoints[i]);
        ok = is_sound(&stream);
    }
    free_tables(tables, TABLE_COUNT);
    return ok;
}

/* A row of four texels is a plain byte, or a code for how it differs from the selector before. */
static bool read_selectors(struct codebook *book, struct bytes bytes)
{
    struct stream stream = {.bytes = bytes};
    struct huffman table = {0};
    uint32_t reserved = read_bits(&stream, 2), is_plain = read_bits(&stream, 1);
    bool ok = !reserved && (is_plain || read_tables(&stream, &table, 1));
    book->selectors = memory_alloc(book->selector_count, sizeof *book->selectors);
    for (size_t i = 0; ok && i < book->selector_count; i++) {
        bool is_coded = !is_plain && i > 0;
        uint32_t rows = is_coded ? book->selectors[i - 1] : 0;
        for (unsigned shift = 0; shift < 32; shift += 8)
            rows ^= (is_coded ? read_symbol(&stream, &table) & 255 : read_bits(&stream, 8))
                    << shift;
        book->selectors[i] = rows;
        ok = is_sound(&stream);
    }
    free_tables(&table, 1);
    return ok;
}

enum { GLOBAL_HEADER_SIZE = 20, IMAGE_ENTRY_SIZE = 20 };

static bool codebook_init(struct codebook *book, const struct etc1s_image *image)
{
    struct bytes data = image->global_data, sections[3];
    *book = (struct codebook){.endpoint_count = (uint32_t)bytes_load(data, 0, 2),
                              .selector_count = (uint32_t)bytes_load(data, 2, 2)};
    size_t at = GLOBAL_HEADER_SIZE + IMAGE_ENTRY_SIZE * image->count;
    for (size_t i = 0; i < LENGTH(sections); i++) {
        sections[i] = bytes_part(data, at, bytes_load(data, 4 + 4 * i, 4));
        at += sections[i].size;
    }
    struct stream stream = {.bytes = sections[2]};
    if (!book->endpoint_count || !book->selector_count || !read_endpoints(book, sections[0]) ||
        !read_selectors(book, sections[1]) ||
        !read_tables(&stream, book->tables, SLICE_TABLE_COUNT))
        return false;
    book->history_size = read_bits(&stream, 13);
    return is_sound(&stream) && book->history_size > 0;
}

static void codebook_finish(struct codebook *book)
{
    free(book->endpoints);
    free(book->selectors);
    free_tables(book->tables, SLICE_TABLE_COUNT);
}

/* A slice is the colour or the alpha of an image. It is read one row of blocks at a time. */
struct slice {
    struct stream stream;
    struct slice_column {
        uint16_t endpoint, selector; /* Those of the latest row. */
        uint8_t predictions;         /* In even columns: those of a square of 2 by 2 blocks. */
    } * columns;
    uint32_t endpoint;   /* The latest. */
    uint8_t predictions; /* The latest. */
    uint64_t prediction_run, selector_run;
    uint16_t *history; /* Recent selectors. Those that are used again move toward the front. */
    uint32_t next_in_history;
};

static void slice_init(struct slice *slice, const struct codebook *book, struct bytes bytes,
                       size_t columns)
{
    *slice = (struct slice){
        .stream.bytes = bytes,
        .columns = memory_alloc(columns, sizeof *slice->columns),
        .history = memory_alloc(book->history_size, sizeof *slice->history),
        .next_in_history = book->history_size / 2,
    };
}

static void slice_finish(struct slice *slice)
{
    free(slice->columns);
    free(slice->history);
}

enum { SHORTEST_RUN = 3 };

/* Two bits for each block of a square, in reading order, say where its endpoint comes from. */
static uint8_t read_predictions(struct slice *slice, const struct codebook *book)
{
    enum { RUN_SYMBOL = 256 };
    if (slice->prediction_run > 0) {
        slice->prediction_run--;
        return slice->predictions;
    }
    uint32_t symbol = read_symbol(&slice->stream, &book->tables[PREDICTION_CODES]);
    if (symbol == RUN_SYMBOL)
        slice->prediction_run = read_varint(&slice->stream, 4) + SHORTEST_RUN - 1;
    else
        slice->predictions = (uint8_t)symbol;
    return slice->predictions;
}

/* The symbols are the selectors, then the places in the history, then a run of its first. */
static uint16_t read_selector(struct slice *slice, const struct codebook *book)
{
    enum { LONG_RUN_SYMBOL = 63 };
    uint16_t *history = slice->history;
    if (slice->selector_run > 0) {
        slice->selector_run--;
        return history[0];
    }
    uint32_t symbol = read_symbol(&slice->stream, &book->tables[SELECTOR_CODES]);
    if (symbol < book->selector_count) {
        history[slice->next_in_history++] = (uint16_t)symbol;
        if (slice->next_in_history == book->history_size)
            slice->next_in_history = book->history_size / 2;
        return (uint16_t)symbol;
    }
    uint32_t place = symbol - book->selector_count;
    if (place < book->history_size) {
        uint16_t selector = history[place];
        history[place] = history[place / 2];
        return history[place / 2] = selector;
    }
    slice->stream.is_invalid |= place > book->history_size;
    uint64_t run = read_symbol(&slice->stream, &book->tables[RUN_CODES]);
    if (run == LONG_RUN_SYMBOL)
        run = read_varint(&slice->stream, 7);
    slice->selector_run = run + SHORTEST_RUN - 1;
    return history[0];
}

static bool read_row(struct slice *slice, const struct codebook *book, size_t row, size_t columns)
{
    enum { FROM_LEFT, FROM_ABOVE, FROM_ABOVE_LEFT, FROM_STREAM };
    uint32_t endpoint = slice->endpoint, above_left = 0;
    for (size_t x = 0; x < columns; x++) {
        struct slice_column *column = &slice->columns[x];
        if (row % 2 == 0 && x % 2 == 0)
            column->predictions = read_predictions(slice, book);
        unsigned source = (column - x % 2)->predictions >> (4 * (row % 2) + 2 * (x % 2)) & 3;
        uint32_t neighbours[] = {[FROM_LEFT] = endpoint, column->endpoint, above_left};
        if (source == FROM_STREAM) {
            endpoint += read_symbol(&slice->stream, &book->tables[ENDPOINT_CODES]);
            endpoint -= endpoint >= book->endpoint_count ? book->endpoint_count : 0;
            if (endpoint >= book->endpoint_count)
                return false;
        } else {
            endpoint = neighbours[source];
        }
        above_left = column->endpoint;
        column->endpoint = (uint16_t)endpoint;
        column->selector = read_selector(slice, book);
    }
    slice->endpoint = endpoint;
    return is_sound(&slice->stream);
}

static inline struct block expand_block(const struct codebook *book, struct slice_column column)
{
    const uint32_t *colors = book->endpoints[column.endpoint];
    uint32_t selector = book->selectors[column.selector];
    struct block block;
    for (size_t i = 0; i < BLOCK_TEXELS; i++)
        block.texels[i] = colors[selector >> 2 * i & 3];
    return block;
}

/* `alpha` may be NULL. Its blocks are grey, and their green counts. */
static void store_row(const struct codebook *book, const struct slice *color,
                      const struct slice *alpha, struct bitmap bitmap, size_t row)
{
    for (size_t x = 0; x < block_count(bitmap.width); x++) {
        struct block block = expand_block(book, color->columns[x]);
        if (alpha) {
            struct block grey = expand_block(book, alpha->columns[x]);
            for (size_t i = 0; i < BLOCK_TEXELS; i++)
                block.texels[i] &= htole32(le32toh(grey.texels[i]) << 16 | 0xffffff);
        }
        block_store(&block, bitmap, x, row);
    }
}

static bool decode_slices(struct bitmap *bitmap, const struct codebook *book, struct bytes entry,
                          struct bytes level_data)
{
    struct slice slices[2];
    size_t columns = block_count(bitmap->width), count = bytes_load(entry, 16, 4) ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = bytes_load(entry, 4 + 8 * i, 4), size = bytes_load(entry, 8 + 8 * i, 4);
        slice_init(&slices[i], book, bytes_part(level_data, offset, size), columns);
    }
    bool ok = true;
    for (size_t row = 0; ok && row < block_count(bitmap->height); row++) {
        for (size_t i = 0; ok && i < count; i++)
            ok = read_row(&slices[i], book, row, columns);
        if (ok)
            store_row(book, &slices[0], count == 2 ? &slices[1] : NULL, *bitmap, row);
    }
    for (size_t i = 0; i < count; i++)
        slice_finish(&slices[i]);
    return ok;
}

bool etc1s_decode(struct bitmap *bitmap, const struct etc1s_image *image)
{
    struct bytes entry = bytes_part(
        image->global_data, GLOBAL_HEADER_SIZE + IMAGE_ENTRY_SIZE * image->index, IMAGE_ENTRY_SIZE);
    struct codebook book;
    bool ok = codebook_init(&book, image) && decode_slices(bitmap, &book, entry, image->level_data);
    codebook_finish(&book);
    return ok;
}
