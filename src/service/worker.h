/* The daemon's handle on a render worker, which is a process with one renderer.
 * A draw cannot be cancelled, so a worker that outlasts its caller's deadline is ended. */
#pragma once

#include "base/child.h"
#include "base/deadline.h"
#include "base/machine.h"
#include "service/worker_protocol.h"

/* A zeroed worker is not running. Only one thread may use it, and it dies with that thread. */
struct worker {
    struct child child;
    struct device_name name;
    struct process_memory at_start;
    uint64_t cached_bytes;  /* From its last reply. */
    bool ran_out_of_memory; /* That is why it ended. */
};

/* Starts the process, and waits until it can draw. */
bool worker_init(struct worker *worker, const struct worker_desc *desc,
                 const struct deadline *deadline, struct error *err);
void worker_finish(struct worker *worker);

bool worker_is_running(struct worker *worker);

/* How much more memory it can have in use now than it had at its start. */
uint64_t worker_growth(const struct worker *worker);

/* The memory that it has gained since its start, apart from its cached meshes and textures. */
uint64_t worker_waste(const struct worker *worker);

/* Draws and encodes a frame from the assets in `blobs`. The caller owns `part`. The worker ends if
 * its growth and the part together would pass `max_bytes`. */
bool worker_run(struct worker *worker, const struct frame *frame, const struct effect *effect,
                const struct blob *const *blobs, uint64_t max_bytes,
                const struct deadline *deadline, struct blob *part, struct frame_times *times,
                struct error *err);

/* Makes the worker free what it holds of a mesh or an effect; see WORKER_EFFECT_IDS. */
void worker_forget(struct worker *worker, uint64_t id, const struct deadline *deadline);

/* `order` is WORKER_TRIM or WORKER_SHED. */
void worker_free_memory(struct worker *worker, enum worker_order order,
                        const struct deadline *deadline);
