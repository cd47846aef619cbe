/* Messages between our own processes: a struct of fixed size, and a few descriptors with it. */
#pragma once

#include <stddef.h>

#include "base/deadline.h"
#include "base/error.h"

enum { CHANNEL_MAX_FDS = 4 };

struct channel_fds {
    size_t count;
    int fds[CHANNEL_MAX_FDS];
};

enum channel_result {
    CHANNEL_OK,
    CHANNEL_CLOSED, /* The other end is gone, or sent something of another size. */
    CHANNEL_TIMEOUT,
    CHANNEL_ABANDONED,
};

/* Makes the two connected ends. */
bool channel_open(int ends[2], struct error *err);

/* The sender keeps its descriptors; `fds` may be NULL. Never blocks: false when the other end is
 * gone, or has stopped reading. */
bool channel_send(int channel, const void *message, size_t size, const struct channel_fds *fds);

/* Waits until `deadline_ms` on clock_now_ms's clock. The caller owns what arrives in `fds`. */
enum channel_result channel_receive(int channel, void *message, size_t size,
                                    struct channel_fds *fds, double deadline_ms);

/* Like channel_receive, but also returns when the deadline reports that it is abandoned. */
enum channel_result channel_await(int channel, void *message, size_t size, struct channel_fds *fds,
                                  const struct deadline *deadline);

void channel_close_fds(struct channel_fds *fds);
