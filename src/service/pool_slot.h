/* The inside of the pool: its state, and the thread that chooses frames for one worker, leases
 * their memory and replaces the worker. */
#pragma once

#include "service/pool.h"
#include "service/queue.h"

enum { MAX_SHORTFALLS = 16 };

/* A kind of frame that has needed more memory than its estimate. */
struct shortfall {
    uint64_t model_id, bytes;
    int effect;
    enum frame_kind kind;
    int64_t width, height;
};

/* A worker, and the thread that feeds it and replaces it. */
struct worker_slot {
    struct pool *pool;
    pthread_t thread;
    struct worker worker;
    bool spare, started, ready;
    bool was_ended;    /* The pool has ended the worker, and has not tried to start another yet. */
    pid_t pid;         /* The worker's, while it is ready. */
    struct task *task; /* The one being drawn. */
    double task_started_ms, backoff_ms, next_start_ms;
    struct buffer to_forget; /* The ids, as uint64_t, of meshes and effects for it to free. */

    /* Only the slot's thread uses these. */
    uint64_t growth; /* From worker_growth. The reserve and the lease together cover it. */
    struct lease lease;
    double check_bloat_ms;  /* Set after a mesh is forgotten; else 0. */
    uint64_t last_model_id; /* What the worker drew last, and so still holds. */
};

struct pool {
    struct pool_desc desc;
    struct worker_slot *slots, *slots_end; /* The last is the spare. */
    struct device_name device;
    struct reserves reserves;

    /* Guards what follows, the slots except for their workers, and the states of tasks. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct queue queue;
    int admitted;
    struct shortfall shortfalls[MAX_SHORTFALLS];
    size_t shortfall_count; /* How many there have been. The latest overwrite the oldest. */
    uint64_t idle_worker_bytes;
    uint64_t restarts;
    bool stopping;
    struct error start_error;
};

/* The thread of a struct worker_slot. It returns once the pool is stopping. */
void *pool_run_slot(void *argument);

/* These need the pool's lock. */
void pool_wait_until(struct pool *pool, pthread_cond_t *condition, double deadline_ms);
void pool_fail_queued_tasks(struct pool *pool);

/* Raises the estimate to what such a frame has needed before, and decides whether it is light. */
void pool_apply_shortfalls(struct pool *pool, struct task *task);
