/* A render worker: a process with one renderer. Both ends of its channel are here. */
#pragma once

#include "base/child.h"
#include "base/deadline.h"
#include "render/renderer.h"

struct worker_desc {
    struct renderer_desc renderer;
    int effects_fd; /* Of the catalog's pack. */
    int threads;    /* For llvmpipe, unless LP_NUM_THREADS is set. */
};

/* A zeroed worker is not running. Only one thread may use it, and it dies with that thread. */
struct worker {
    struct child child;
    struct device_name name;
};

/* A draw cannot be cancelled, so a worker that outlasts its caller's deadline is ended. */

/* Starts it, and waits until it can draw. */
bool worker_init(struct worker *worker, const struct worker_desc *desc,
                 const struct deadline *deadline, struct error *err);
void worker_finish(struct worker *worker);

bool worker_is_running(struct worker *worker);

/* Has it make a frame's part from the flat meshes in `flats`. */
bool worker_run(struct worker *worker, const struct frame *frame, const struct blob *const *flats,
                const struct deadline *deadline, struct blob *part, struct frame_times *times,
                struct error *err);

/* Has it free what it holds of a mesh. */
void worker_forget(struct worker *worker, uint64_t mesh_id, const struct deadline *deadline);

/* The main function of `facetd WORKER_COMMAND`. */
#define WORKER_COMMAND "internal-worker"
int worker_main(void);
