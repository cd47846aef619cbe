#include "import/scanner.h"

#include <isa-l/crc64.h>
#include <strings.h>

#include "base/macros.h"
#include "base/text.h"

static bool is_space(char c)
{
    return (unsigned char)c <= ' ';
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The end of the text reads as the end of a line. */
static char peek(const struct scanner *scanner, const char *at)
{
    return at < scanner->end ? *at : '\n';
}

struct scanner scanner_start(struct bytes bytes)
{
    const char *start = (const char *)bytes.data, *end = start + bytes.size;
    if (bytes.size >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0)
        start += 3;
    while (end > start && (end[-1] == '\0' || end[-1] == '\x1a'))
        end--;
    return (struct scanner){start, start, end};
}

bool bytes_are_text(struct bytes bytes)
{
    struct scanner text = scanner_start(bytes);
    while (text.end > text.at && is_space(text.end[-1]))
        text.end--;
    return !memchr(text.at, '\0', MIN((size_t)(text.end - text.at), 1024));
}

/* Where the line goes on when `at` is a backslash that continues it, else NULL. */
static const char *continuation(const struct scanner *scanner, const char *at)
{
    if (peek(scanner, at++) != '\\')
        return NULL;
    while (peek(scanner, at) == ' ' || peek(scanner, at) == '\t')
        at++;
    if (at == scanner->end || !is_line_end(*at))
        return NULL;
    return at + (*at == '\r' && at + 1 < scanner->end && at[1] == '\n' ? 2 : 1);
}

void scanner_skip_blanks(struct scanner *scanner)
{
    for (const char *at = scanner->at; at; at = continuation(scanner, at)) {
        while (at < scanner->end && is_space(*at) && !is_line_end(*at))
            at++;
        scanner->at = at;
    }
}

void scanner_skip_space(struct scanner *scanner)
{
    const char *at = scanner->at;
    while (at < scanner->end && is_space(*at))
        at++;
    scanner->at = at;
}

struct word scanner_rest(struct scanner *scanner)
{
    scanner_skip_blanks(scanner);
    const char *start = scanner->at, *at = start;
    while (!is_line_end(peek(scanner, at)))
        at++;
    scanner->at = at;
    while (at > start && is_space(at[-1]))
        at--;
    return (struct word){start, (size_t)(at - start)};
}

struct word scanner_word(struct scanner *scanner)
{
    scanner_skip_blanks(scanner);
    const char *start = scanner->at, *at = start;
    while (!is_space(peek(scanner, at)))
        at++;
    scanner->at = at;
    return (struct word){start, (size_t)(at - start)};
}

static const char *read_sign(const struct scanner *scanner, const char *at, bool *negative)
{
    *negative = peek(scanner, at) == '-';
    return at + (*negative || peek(scanner, at) == '+');
}

/* Appends digits to `*value` while they fit, and counts those that do not. */
static const char *read_digits(const struct scanner *scanner, const char *at, uint64_t *value,
                               int64_t *dropped)
{
    uint64_t sum = *value;
    for (; at < scanner->end && is_digit(*at); at++) {
        if (sum < 100000000000000000u)
            sum = sum * 10 + (uint64_t)(*at - '0');
        else
            ++*dropped;
    }
    *value = sum;
    return at;
}

bool scanner_integer(struct scanner *scanner, int64_t *value)
{
    bool negative;
    uint64_t digits = 0;
    const char *first = read_sign(scanner, scanner->at, &negative);
    const char *end = read_digits(scanner, first, &digits, &(int64_t){0});
    if (end == first)
        return false;
    scanner->at = end;
    *value = negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}

static double times_power_of_ten(uint64_t digits, int64_t exponent)
{
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    /* Trailing zeros must not change the result, or two spellings of a vertex would not weld. */
    for (; (digits >> 53 || exponent < -22) && digits && digits % 10 == 0; digits /= 10)
        exponent++;
    double value = (double)(int64_t)digits;
    if (exponent < -22 || exponent > 22)
        return digits ? value * pow(10, (double)exponent) : 0;
    return exponent < 0 ? value / exact[-exponent] : value * exact[exponent];
}

static bool read_decimal(struct scanner *scanner, double *value)
{
    bool negative;
    uint64_t digits = 0;
    int64_t exponent = 0, written = 0;
    const char *first = read_sign(scanner, scanner->at, &negative);
    const char *at = read_digits(scanner, first, &digits, &exponent);
    bool any = at > first;
    if (peek(scanner, at) == '.' || (peek(scanner, at) == ',' && is_digit(peek(scanner, at + 1)))) {
        first = at + 1;
        at = read_digits(scanner, first, &digits, &exponent);
        exponent -= at - first;
        any |= at > first;
    }
    scanner->at = at;
    if ((peek(scanner, at) | 0x20) == 'e') {
        scanner->at++;
        any &= scanner_integer(scanner, &written);
    }
    *value = times_power_of_ten(digits, exponent + written) * (negative ? -1 : 1);
    char next = peek(scanner, scanner->at);
    return any && (is_space(next) || next == '\\' || (next == '#' && scanner->at[-1] != '.'));
}

static bool is_nan_or_infinity(struct word word)
{
    static const char *const starts[] = {"nan", "inf", "1.#"};
    size_t sign = word.length && (*word.text == '-' || *word.text == '+');
    for (size_t i = 0; i < LENGTH(starts) && word.length >= sign + 3; i++)
        if (strncasecmp(word.text + sign, starts[i], 3) == 0)
            return true;
    return false;
}

bool scanner_number(struct scanner *scanner, double *value)
{
    scanner_skip_blanks(scanner);
    const char *start = scanner->at;
    if (is_line_end(peek(scanner, start)))
        return false;
    if (read_decimal(scanner, value))
        return true;
    scanner->at = start;
    *value = NAN;
    if (is_nan_or_infinity(scanner_word(scanner)))
        return true;
    scanner->at = start;
    return false;
}

size_t scanner_numbers(struct scanner *scanner, double *values, size_t most)
{
    size_t count = 0;
    for (double value; count < most && scanner_number(scanner, &value);)
        values[count++] = value;
    return count;
}

size_t scanner_line(const struct scanner *scanner)
{
    size_t line = 1;
    for (const char *at = scanner->start; at < scanner->at; at++)
        line += *at == '\n' || (*at == '\r' && peek(scanner, at + 1) != '\n');
    return line;
}

bool scanner_is_cut(const struct scanner *scanner)
{
    struct scanner ahead = *scanner;
    scanner_word(&ahead);
    return ahead.at == ahead.end;
}

bool bytes_are_utf16(struct bytes bytes)
{
    return bytes.size > 2 &&
           (!memcmp(bytes.data, "\xff\xfe", 2) || !memcmp(bytes.data, "\xfe\xff", 2));
}

struct bytes bytes_as_utf8(struct bytes text, struct buffer *utf8)
{
    if (!bytes_are_utf16(text))
        return text;
    text_to_utf8(TEXT_UTF16, text.data, text.size, utf8);
    return (struct bytes){utf8->data, utf8->size};
}

uint32_t word_number(struct set *words, struct word word)
{
    uint64_t hash = crc64_ecma_refl(0, (const uint8_t *)word.text, word.length);
    return set_add(words, &hash, sizeof hash);
}

struct word word_unquote(struct word word)
{
    bool quoted = word.length >= 2 && word.text[0] == '"' && word.text[word.length - 1] == '"';
    return quoted ? (struct word){word.text + 1, word.length - 2} : word;
}
