/* The end of a wait, and a callback that cancels the wait when its result is no longer wanted. */
#pragma once

#include <stdbool.h>

#define DEADLINE_POLL_MS 50.0 /* Between calls of `abandoned`, and before the first. */

struct deadline {
    double at_ms;                           /* On clock_now_ms's clock. */
    bool (*abandoned)(const void *context); /* Called by the thread that waits; or NULL. */
    const void *context;
};
