#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

static void *or_exit(void *memory)
{
    static const char message[] = "facetd: out of memory\n";
    if (memory)
        return memory;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_OUT_OF_MEMORY);
}

/* A large array is about to be filled, and a fault for each small page would be much of that work.
 */
static void *with_huge_pages(void *memory, size_t bytes)
{
    size_t lead = (uintptr_t)memory % (size_t)getpagesize();
    if (bytes >= 4 * MIB)
        madvise((char *)memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
    return memory;
}

void *memory_alloc(size_t count, size_t size)
{
    return with_huge_pages(or_exit(calloc(MAX(count, 1), size)), count * size);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return with_huge_pages(or_exit(reallocarray(memory, MAX(count, 1), size)), count * size);
}

char *memory_strdup(const char *text)
{
    return or_exit(strdup(text));
}
