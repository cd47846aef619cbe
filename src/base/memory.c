#include "base/memory.h"

#include <string.h>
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
