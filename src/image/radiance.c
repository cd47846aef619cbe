/* The format is Greg Ward's, from "Real Pixels" (Graphics Gems II) and "Radiance File Formats". */
#include "image/radiance.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"

enum { MAX_HEADER_BYTES = 65536, LINE_SIZE = 256 };

/* Values are kept between about 1e-12 and 1e12, so that sums of them neither overflow nor become
 * denormal. */
enum { LEAST_EXPONENT = 128 - 40, GREATEST_EXPONENT = 128 + 40 };

/* Reads a line without its ending, and keeps as much as fits. `left` counts down the bytes. */
static bool read_header_line(FILE *file, char line[LINE_SIZE], int *left)
{
    size_t length = 0;
    int byte = EOF;
    while ((*left)-- > 0 && (byte = getc_unlocked(file)) != EOF && byte != '\n')
        if (length < LINE_SIZE - 1)
            line[length++] = (char)byte;
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    return byte == '\n';
}

/* Parses half of a line such as "-Y 512 +X 1024", and moves past it. The file's Y points up. */
static bool parse_axis(const char **text, struct radiance_axis *axis)
{
    const char *at = *text + strspn(*text, " \t");
    if ((at[0] != '+' && at[0] != '-') || (at[1] != 'X' && at[1] != 'Y'))
        return false;
    char *end;
    long length = strtol(at + 2, &end, 10);
    axis->length = (int)CLAMP(length, 0, INT32_MAX);
    axis->is_vertical = at[1] == 'Y';
    axis->is_reversed = (at[0] == '+') == axis->is_vertical;
    *text = end;
    return axis->length > 0;
}

static bool parse_size(struct radiance_reader *reader, const char *line, struct error *err)
{
    const char *rest = line;
    if (!parse_axis(&rest, &reader->across) || !parse_axis(&rest, &reader->along) || *rest ||
        reader->across.is_vertical == reader->along.is_vertical)
        return fail(err, ERR_BAD_VALUE,
                    "its size is given as \"%.40s\", and should be like \"-Y 512 +X 1024\"", line);
    reader->width = (reader->along.is_vertical ? reader->across : reader->along).length;
    reader->height = (reader->along.is_vertical ? reader->along : reader->across).length;
    return (MAX(reader->width, reader->height) <= RADIANCE_MAX_SIDE &&
            reader->width * reader->height <= RADIANCE_MAX_PIXELS) ||
           fail(err, ERR_LIMIT,
                "%d by %d pixels are past the limit of %d a side and %d million in all; scale it "
                "down",
                reader->width, reader->height, RADIANCE_MAX_SIDE, RADIANCE_MAX_PIXELS / 1000000);
}

bool radiance_init(struct radiance_reader *reader, FILE *file, struct error *err)
{
    *reader = (struct radiance_reader){.file = file};
    char line[LINE_SIZE];
    int left = MAX_HEADER_BYTES;
    read_header_line(file, line, &left);
    if (ferror(file))
        return fail(err, ERR_BAD_VALUE, "it cannot be read: %s", strerror(errno));
    if (!text_starts_with(line, "#?"))
        return fail(err, ERR_BAD_VALUE,
                    "it is not a Radiance picture, which starts with #?RADIANCE or #?RGBE; save it "
                    "as Radiance HDR");
    /* An empty line ends the header, and the next gives the size. */
    for (bool has_ended = false; !has_ended || !line[0];) {
        has_ended |= !line[0];
        if (!read_header_line(file, line, &left))
            return fail(err, ERR_BAD_VALUE, "its header has no end; the file is damaged");
        if (text_starts_with(line, "FORMAT=") && !strcasestr(line, "rgbe"))
            return fail(err, ERR_BAD_VALUE, "it has %.40s; save it with RGB colours", line);
    }
    if (!parse_size(reader, line, err))
        return false;
    reader->encoded = memory_alloc(reader->along.length, sizeof *reader->encoded);
    reader->pixels = memory_alloc(reader->along.length, sizeof *reader->pixels);
    return true;
}

void radiance_finish(struct radiance_reader *reader)
{
    free(reader->encoded);
    free(reader->pixels);
    *reader = (struct radiance_reader){0};
}

static bool read_bytes(FILE *file, unsigned char *bytes, size_t count)
{
    return fread_unlocked(bytes, 1, count, file) == count;
}

/* The usual encoding has the four components one after another, each in runs and literal spans. */
static bool read_component(FILE *file, unsigned char (*pixels)[4], int length, int component)
{
    unsigned char span[128];
    for (int x = 0; x < length;) {
        int code = getc_unlocked(file), count = code > 128 ? code - 128 : code;
        bool is_run = code > 128;
        if (count <= 0 || count > length - x || !read_bytes(file, span, is_run ? 1 : count))
            return false;
        for (int i = 0; i < count; i++)
            pixels[x++][component] = span[is_run ? 0 : i];
    }
    return true;
}

/* Reads whole pixels, the first of which is in place already. A pixel of 1, 1, 1 and a count
 * repeats the one before it, and each further such pixel gives the count's next higher byte. */
static bool read_flat(FILE *file, unsigned char (*pixels)[4], int length)
{
    for (int x = 1, shift = 0; x < length;) {
        unsigned char *pixel = pixels[x];
        if (!read_bytes(file, pixel, 4))
            return false;
        if (pixel[0] != 1 || pixel[1] != 1 || pixel[2] != 1) {
            x++;
            shift = 0;
            continue;
        }
        if (shift > 8 || pixel[3] << shift > length - x)
            return false;
        for (int end = x + (pixel[3] << shift); x < end; x++)
            memcpy(pixels[x], pixels[x - 1], 4);
        shift += 8;
    }
    return true;
}

static bool read_encoded(FILE *file, unsigned char (*pixels)[4], int length)
{
    const unsigned char *first = pixels[0];
    if (!read_bytes(file, pixels[0], 4))
        return false;
    if (first[0] != 2 || first[1] != 2 || first[2] >= 128)
        return read_flat(file, pixels, length);
    bool ok = (first[2] << 8 | first[3]) == length;
    for (int component = 0; ok && component < 4; component++)
        ok = read_component(file, pixels, length, component);
    return ok;
}

static quad decode(const unsigned char pixel[4])
{
    /* The bits of the float 2 ^ (exponent - 136). */
    uint32_t bits = pixel[3] < LEAST_EXPONENT ? 0 : (MIN(pixel[3], GREATEST_EXPONENT) - 9U) << 23;
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    return (quad){pixel[0], pixel[1], pixel[2], 1} * (quad){scale, scale, scale, 1};
}

const quad *radiance_read_line(struct radiance_reader *reader, struct error *err)
{
    reader->lines_read++;
    if (!read_encoded(reader->file, reader->encoded, reader->along.length)) {
        error_record(err, ERR_BAD_VALUE, "it is %s in scanline %d of %d; copy or save it again",
                     feof(reader->file) ? "cut off" : "damaged", reader->lines_read,
                     reader->across.length);
        return NULL;
    }
    for (int i = 0; i < reader->along.length; i++)
        reader->pixels[i] = decode(reader->encoded[i]);
    return reader->pixels;
}
