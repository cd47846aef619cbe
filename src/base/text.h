/* Helpers for text that came from a user. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Copies as much of `from` as fits, and terminates it. Reads at most `size` bytes of `from`. */
void text_copy(char *to, size_t size, const char *from);

/* Replaces control characters and bytes that are not UTF-8 with '?', in place. */
void text_make_printable(char *text);

enum text_encoding {
    TEXT_UTF16, /* With a byte-order mark, which is dropped. */
    TEXT_LATIN1,
};

/* Appends the text as UTF-8, leaving out what is not valid in the encoding. */
void text_to_utf8(enum text_encoding encoding, const void *text, size_t size, struct buffer *utf8);

/* Lets text_to_utf8 work once the process can no longer open files. */
void text_load_encodings(void);

bool text_starts_with(const char *text, const char *prefix);

/* Ignores letter case. */
bool text_ends_like(const char *text, const char *suffix);

/* The number that a text of nothing but digits stands for, and else SIZE_MAX. */
size_t text_to_index(const char *text);

/* The byte that `*text` starts with, or that its percent escape stands for. Moves past it. */
char text_take_unescaped(const char **text);

/* Finds the likeliest intended name: set `word`, offer every candidate, then read `best`. */
struct nearest {
    const char *word;
    const char *best; /* Borrowed from an offer; NULL unless one was a near miss. */
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);

struct suggestion {
    char text[160];
};

/* The end of a message: `; did you mean "PREFIXbest"?`, or nothing when there is no near miss. */
struct suggestion nearest_suggest(const struct nearest *nearest, const char *prefix);

/* Names for a message, as in `"a", "b" and 7 more`. A zeroed list is empty. */
struct name_list {
    char text[900];
    size_t count;
};

/* Returns false, and leaves the name out, once the list is as long as a message has room for. */
bool name_list_add(struct name_list *list, const char *name);
/* Returns the text, which says how many of `total` names were left out. Call it once. */
const char *name_list_end(struct name_list *list, size_t total);
