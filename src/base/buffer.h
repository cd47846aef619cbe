/* A growable array of bytes or of any type, on the heap. A zeroed buffer is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

/* The rare part of buffer_reserve, which is inline because importers call it for each vertex. */
__attribute__((cold)) void buffer_grow(struct buffer *buffer, size_t size);

/* Makes room for `size` more bytes and returns where they would start, leaving the size alone. */
static inline void *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->capacity - buffer->size)
        buffer_grow(buffer, size);
    return buffer->data + buffer->size;
}

/* Adds `size` uninitialised bytes and returns them. Earlier pointers into it become invalid. */
static inline void *buffer_extend(struct buffer *buffer, size_t size)
{
    void *added = buffer_reserve(buffer, size);
    buffer->size += size;
    return added;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size);

/* Leaves a terminating zero just past the end, so that `data` reads as a string. */
__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format,
                                                         ...);
void buffer_finish(struct buffer *buffer);

#define BUFFER_PUSH(buffer, type) ((type *)buffer_extend(buffer, sizeof(type)))
#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))
