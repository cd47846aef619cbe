/* Allocation that cannot fail: a process that runs out of memory exits. In an importer or a worker
 * that costs one request; the daemon bounds what it allocates. Release with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

enum { EXIT_OUT_OF_MEMORY = 99 };

/* Zeroed, and never NULL, even for no elements. */
__attribute__((returns_nonnull)) void *memory_alloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *memory_strdup(const char *text);

#define NEW(type) ((type *)memory_alloc(1, sizeof(type)))
