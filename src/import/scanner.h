/* Reads words and numbers from text that is not terminated. Lines end in LF, CRLF or CR. */
#pragma once

#include <string.h>

#include "import/reader.h"
#include "mesh/set.h"

struct scanner {
    const char *start, *at, *end;
};

struct word {
    const char *text;
    size_t length;
};

/* For "%.*s" in a message. */
#define WORD_SHOWN(word) (int)((word).length < 40 ? (word).length : 40), (word).text

/* Whether the first part has no zero bytes, apart from padding at the end of the file. */
bool bytes_are_text(struct bytes bytes);

bool bytes_are_utf16(struct bytes bytes);

/* The text itself or, when it has the byte-order mark of UTF-16, a copy that `utf8` owns. */
struct bytes bytes_as_utf8(struct bytes text, struct buffer *utf8);

/* Starts a scanner, leaving out a byte-order mark and any padding at the end. */
struct scanner scanner_start(struct bytes bytes);

static inline struct scanner scanner_of_word(struct word word)
{
    return (struct scanner){word.text, word.text, word.text + word.length};
}

/* Skips blanks within the line. A backslash at the end of a line continues it. */
void scanner_skip_blanks(struct scanner *scanner);

/* Skips blanks and line ends. */
void scanner_skip_space(struct scanner *scanner);

/* Moves to the end of the line, and returns the text passed, without blanks at either end. */
struct word scanner_rest(struct scanner *scanner);

/* The next word in the line; empty at its end. */
struct word scanner_word(struct scanner *scanner);

/* Reads the next word in the line if it is a number, to within a few units of the last place.
 * Takes a decimal comma too, and gives NaN for the many spellings of NaN and infinity. */
bool scanner_number(struct scanner *scanner, double *value);

/* Reads up to `most` numbers of the line, and returns how many there were. */
size_t scanner_numbers(struct scanner *scanner, double *values, size_t most);

/* Reads digits with an optional sign from exactly here. Saturates at 18 digits. */
bool scanner_integer(struct scanner *scanner, int64_t *value);

/* Counts from the start, so it is for messages only. The first line is 1. */
size_t scanner_line(const struct scanner *scanner);

/* Whether nothing but part of one word is left. */
bool scanner_is_cut(const struct scanner *scanner);

/* Numbers distinct words from 0 in order of arrival. `words` holds their 64-bit hashes. */
uint32_t word_number(struct set *words, struct word word);

/* Takes off a pair of double quotes, if it has them. */
struct word word_unquote(struct word word);

struct word_copy {
    char text[1024];
};

/* Copies as much of the word as fits, with a terminating zero. */
static inline struct word_copy word_copy(struct word word)
{
    struct word_copy copy = {0};
    memcpy(copy.text, word.text,
           word.length < sizeof copy.text ? word.length : sizeof copy.text - 1);
    return copy;
}

/* Ignores letter case. `keyword` is in lower case. */
static inline bool word_is(struct word word, const char *keyword)
{
    if (word.length != strlen(keyword))
        return false;
    for (size_t i = 0; i < word.length; i++)
        if ((word.text[i] | 0x20) != (keyword[i] | 0x20))
            return false;
    return true;
}
