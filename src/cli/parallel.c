#include "cli/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/macros.h"
#include "base/memory.h"

struct loop {
    size_t count;
    void (*body)(void *context, size_t index);
    void *context;
    atomic_size_t next;
};

static void *run(void *argument)
{
    struct loop *loop = argument;
    for (size_t index; (index = loop->next++) < loop->count;)
        loop->body(loop->context, index);
    return NULL;
}

void parallel_for(size_t count, int threads, void (*body)(void *context, size_t index),
                  void *context)
{
    struct loop loop = {count, body, context, 0};
    size_t wanted = MIN(count, (size_t)threads), started = 0;
    pthread_t *others = memory_alloc(wanted, sizeof *others);
    while (started + 1 < wanted && pthread_create(&others[started], NULL, run, &loop) == 0)
        started++;
    run(&loop);
    while (started > 0)
        pthread_join(others[--started], NULL);
    free(others);
}
