/* A loop whose iterations run on several threads. */
#pragma once

#include <stddef.h>

/* Calls `body` once for each index below `count`, starting them in order, on at most `threads`
 * threads, of which the caller's is one. Returns when all have ended. */
void parallel_for(size_t count, int threads, void (*body)(void *context, size_t index),
                  void *context);
