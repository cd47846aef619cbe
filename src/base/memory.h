/* Allocation that cannot fail: a process that runs out of memory exits. In an importer or a worker
 * that costs one request; the daemon bounds what it allocates. Release with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

/* A sanitizer reserves terabytes of addresses and has its own allocator, so its builds set no
 * limits on memory. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MEMORY_SANITIZED 1
#elif defined(__has_feature)
#define MEMORY_SANITIZED __has_feature(address_sanitizer)
#else
#define MEMORY_SANITIZED 0
#endif

enum { EXIT_OUT_OF_MEMORY = 99 };

/* From now on, this process also exits when a library's allocation fails. Decoders would otherwise
 * call a sound image damaged, and llvmpipe would leave out part of a draw without an error. */
void memory_exit_on_any_failure(void);

/* Zeroed, and never NULL, even for no elements. */
__attribute__((returns_nonnull)) void *memory_alloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *memory_strdup(const char *text);

/* Zeroed bytes that ask for huge pages, which suits a large buffer that is read out of order. */
__attribute__((returns_nonnull)) void *memory_alloc_huge(size_t size);

/* In a child's environment, this has malloc ask for huge pages. A process that lives for one job
 * touches every page for the first time, and would spend a fifth of its time on the faults. */
#define MEMORY_HUGE_PAGES "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"

#define NEW(type) ((type *)memory_alloc(1, sizeof(type)))
