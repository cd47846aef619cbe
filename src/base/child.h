/* This same binary, started again as a helper process with a channel to its parent.
 * A child has its own process group, so Ctrl-C reaches only the parent, and it is expected to exit
 * when its channel closes. A zeroed child is not running. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* The child's end of the channel. Its only other descriptor of ours is standard error. */
enum { CHILD_CHANNEL = 3 };

/* How long a healthy child needs to exit by itself. A leak check at exit takes longer. */
#ifdef __SANITIZE_ADDRESS__
#define CHILD_EXIT_MS 2000.0
#else
#define CHILD_EXIT_MS 200.0
#endif

struct child {
    pid_t pid;
    int channel;
};

/* Runs `facetd <command>` with exactly `environment`, a NULL-terminated list of NAME=VALUE. */
bool child_init(struct child *child, const char *command, char *const *environment,
                struct error *err);

/* Closes the channel, and kills the child after `grace_ms`. Returns its wait status. */
int child_finish(struct child *child, double grace_ms);
