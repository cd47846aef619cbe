/* A render worker's own process. worker.h is the daemon's handle on it. */
#pragma once

#define WORKER_COMMAND "internal-worker"

/* The main function of `facetd WORKER_COMMAND`. */
int worker_main(void);
