/* Writes JSON into a buffer. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

static inline int buffer_append_json_text(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, text, size);
    return 0;
}

/* `flags` are those of json_dumps. */
static inline void buffer_append_json(struct buffer *buffer, const json_t *json, size_t flags)
{
    json_dump_callback(json, buffer_append_json_text, buffer, flags);
}
