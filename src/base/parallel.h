/* Loops whose iterations run on several threads. */
#pragma once

#include <stddef.h>

typedef void loop_body(void *context, size_t index);

/* Threads that wait between loops. One thread at a time may give it work. */
struct thread_pool;

/* `threads` counts the caller's own, so 1 or less starts none. */
struct thread_pool *thread_pool_create(int threads);
void thread_pool_destroy(struct thread_pool *pool);

/* Returns once every thread is past the system calls with which it starts, which a sandbox denies.
 */
void thread_pool_await_start(struct thread_pool *pool);

/* How many threads run a loop, the caller's included. */
size_t thread_pool_size(const struct thread_pool *pool);

/* Calls `body` once for each index below `count`, starting them in order, on the caller's thread
 * and those of the pool, which may be NULL. Returns when all have ended. */
void thread_pool_for(struct thread_pool *pool, size_t count, loop_body *body, void *context);

/* The same, with a pool for this loop alone. */
void parallel_for(size_t count, int threads, loop_body *body, void *context);
