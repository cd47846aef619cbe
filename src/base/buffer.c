#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

void buffer_grow(struct buffer *buffer, size_t size)
{
    size_t needed = size > SIZE_MAX - buffer->size ? SIZE_MAX : buffer->size + size;
    buffer->capacity = MAX(needed, buffer->capacity + buffer->capacity / 2 + 256);
    buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(buffer_extend(buffer, size), data, size);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    size_t length = (size_t)vsnprintf(NULL, 0, format, args);
    vsnprintf(buffer_reserve(buffer, length + 1), length + 1, format, again);
    buffer->size += length;
    va_end(again);
    va_end(args);
}

void buffer_finish(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
