#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

static bool any_failure_exits;

void memory_exit_on_any_failure(void)
{
    any_failure_exits = true;
}

#if !MEMORY_SANITIZED
/* The functions below take the place of glibc's in every library, and call its allocator. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static void *checked(void *memory, size_t size)
{
    if (!memory && size > 0 && any_failure_exits)
        _exit(EXIT_OUT_OF_MEMORY);
    return memory;
}

void *malloc(size_t size)
{
    return checked(__libc_malloc(size), size);
}

void *calloc(size_t count, size_t size)
{
    return checked(__libc_calloc(count, size), size);
}

void *realloc(void *memory, size_t size)
{
    return checked(__libc_realloc(memory, size), size);
}

void *memalign(size_t alignment, size_t size)
{
    return checked(__libc_memalign(alignment, size), size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
#endif

static void *or_exit(void *memory)
{
    static const char message[] = "facetd: out of memory\n";
    if (memory)
        return memory;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_OUT_OF_MEMORY);
}

void *memory_alloc(size_t count, size_t size)
{
    return or_exit(calloc(MAX(count, 1), size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return or_exit(reallocarray(memory, MAX(count, 1), size));
}

char *memory_strdup(const char *text)
{
    return or_exit(strdup(text));
}

void *memory_alloc_huge(size_t size)
{
    enum { HUGE_PAGE = 2 * 1024 * 1024 };
    uint8_t *memory = memory_alloc(1, size);
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise(memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}
