/* A setting with several values, between commas, blanks or line ends. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define LIST_SEPARATORS ", \t\r\n"

/* Start with `text` as the whole list and no size. The text is not terminated at `size`. */
struct list_item {
    const char *text;
    size_t size;
};

/* Moves to the next value; false past the last. */
static inline bool list_next(struct list_item *item)
{
    item->text += item->size;
    item->text += strspn(item->text, LIST_SEPARATORS);
    item->size = strcspn(item->text, LIST_SEPARATORS);
    return item->size > 0;
}
