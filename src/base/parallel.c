#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/macros.h"
#include "base/memory.h"

enum { STACK_BYTES = 1 << 20 };

struct loop {
    size_t count;
    loop_body *body;
    void *context;
    atomic_size_t next;
};

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_idle;
    struct loop *loop; /* NULL when no iteration is left to start. */
    int busy;          /* How many of the pool's threads are in a loop. */
    int started;       /* How many have begun to run. */
    bool stopping;
    int thread_count;
    pthread_t threads[];
};

static void run(struct loop *loop)
{
    for (size_t index; (index = loop->next++) < loop->count;)
        loop->body(loop->context, index);
}

static void *serve(void *argument)
{
    struct thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    pool->started++;
    pthread_cond_signal(&pool->is_idle);
    while (!pool->stopping) {
        struct loop *loop = pool->loop;
        if (!loop) {
            pthread_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        pool->busy++;
        pthread_mutex_unlock(&pool->lock);
        run(loop);
        pthread_mutex_lock(&pool->lock);
        pool->loop = NULL;
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->is_idle);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct thread_pool *thread_pool_create(int threads)
{
    struct thread_pool *pool = memory_alloc(1, sizeof *pool + MAX(threads, 0) * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->is_idle, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (pool->thread_count + 1 < threads &&
           pthread_create(&pool->threads[pool->thread_count], &attributes, serve, pool) == 0)
        pool->thread_count++;
    pthread_attr_destroy(&attributes);
    return pool;
}

void thread_pool_await_start(struct thread_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->started < pool->thread_count)
        pthread_cond_wait(&pool->is_idle, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_destroy(struct thread_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->is_idle);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

size_t thread_pool_size(const struct thread_pool *pool)
{
    return (size_t)pool->thread_count + 1;
}

void thread_pool_for(struct thread_pool *pool, size_t count, loop_body *body, void *context)
{
    struct loop loop = {count, body, context, 0};
    if (!pool || count <= 1) {
        run(&loop);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->loop = &loop;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->has_work);
    run(&loop);
    pthread_mutex_lock(&pool->lock);
    pool->loop = NULL;
    while (pool->busy > 0)
        pthread_cond_wait(&pool->is_idle, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void parallel_for(size_t count, int threads, loop_body *body, void *context)
{
    struct thread_pool *pool = thread_pool_create((int)MIN(count, (size_t)threads));
    thread_pool_for(pool, count, body, context);
    thread_pool_destroy(pool);
}
