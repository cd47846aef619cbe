/* The render workers, and the frames waiting for them. Every function is for any thread.
 * The unit of scheduling is a frame, and cheap stills go first. Since one frame can take seconds, a
 * spare worker is started to draw light stills while the others are held up.
 *
 * A worker draws within a lease of the memory budget, and the kernel holds it to that. A frame for
 * which the lease was too small is drawn again by a new worker, with a larger one. */
#pragma once

#include "service/shares.h"
#include "service/worker.h"
#include "store/model.h"

struct pool_desc {
    int workers;
    int queue;        /* --queue: requests that may wait, beyond one for each worker. */
    double timeout_s; /* A worker that draws one frame for longer is ended. */
    bool has_spare;
    uint64_t memory_bytes; /* --memory-mb */
    uint64_t held_bytes;   /* The part of that which the environments take. */
    struct worker_desc worker;
};

struct pool;
struct task;

/* Starts the workers, and does not wait for them. */
struct pool *pool_create(const struct pool_desc *desc);

/* Returns once every worker can draw, and the memory that they leave has been divided. It must
 * succeed before a frame is submitted. */
bool pool_await_start(struct pool *pool, struct error *err);

/* Divides the memory by an estimate of the workers' size, so that an import can run while they
 * start. Returns false when memory is too short to go by an estimate. */
bool pool_divide_early(struct pool *pool);

/* Fails every waiting or running frame, and those to come, with ERR_SHUTTING_DOWN. */
void pool_stop(struct pool *pool);

/* Every task and model must have been freed before this. */
void pool_destroy(struct pool *pool);

int pool_size(const struct pool *pool);
const struct device_name *pool_device(const struct pool *pool);
const struct reserves *pool_reserves(const struct pool *pool);

/* Whether a worker can draw, or is only being replaced because the pool has ended it. */
bool pool_is_ready(struct pool *pool);

struct pool_stats {
    int waiting_requests; /* Admitted requests beyond one for each worker; --queue bounds this. */
    int queued_frames;
    int ready_workers;       /* Without the spare. */
    uint64_t restarts;       /* Workers lost or ended since the start. */
    uint64_t resident_bytes; /* The workers' resident sets, summed. */
};

struct pool_stats pool_stats(struct pool *pool);

/* A request counts against --queue from pool_admit until pool_leave. */
bool pool_admit(struct pool *pool, struct error *err);
void pool_leave(struct pool *pool);

/* Queues a frame, retaining its effect and models. The task must end in pool_collect or
 * pool_cancel. */
struct task *pool_submit(struct pool *pool, const struct frame *frame, const struct effect *effect,
                         struct model *const *models);

/* Whether the task has ended, with or without an error, after waiting up to `wait_ms` for that. */
bool pool_wait(struct pool *pool, struct task *task, double wait_ms);

struct task_times {
    double queue_ms;
    struct frame_times frame;
};

/* Frees a task that has ended, and hands over its encoded frame. */
bool pool_collect(struct task *task, struct blob *part, struct task_times *times,
                  struct error *err);

/* Frees a task in any state, without waiting. A worker that does not finish it soon is replaced. */
void pool_cancel(struct pool *pool, struct task *task);

/* Makes every worker free what it holds of a model, or of an operator's effect. */
void pool_forget(struct pool *pool, uint64_t model_id);
void pool_forget_effect(struct pool *pool, const struct effect *effect);
