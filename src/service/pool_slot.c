#include "service/pool_slot.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"

#define LIVENESS_CHECK_MS 250.0 /* How often to check that an idle worker is alive. */
#define START_MS 120e3
#define FORGET_MS 5e3
#define CANCEL_GRACE_MS 1e3 /* How long a cancelled draw may go on; a new worker costs as much. */
#define FIRST_BACKOFF_MS 100.0
#define MAX_BACKOFF_MS 5e3
#define SPARE_WAIT_MS 5e3 /* How long a task is left to the spare. */
#define IDLE_MS 1e3
#define MAX_WASTE_BYTES (64 * MIB)
#define LIGHT_MS 150.0   /* The most that a light frame is expected to take. */
#define HELD_UP_MS 250.0 /* A frame that has run for this long is slow, whatever was expected. */

enum { SPARE_SHARE = 8 }; /* The spare keeps one part in this many of the resident meshes. */
enum { GROWTH = 3 };      /* A frame that ran out of memory gets this many times more. */

void pool_wait_until(struct pool *pool, pthread_cond_t *condition, double deadline_ms)
{
    struct timespec deadline = clock_timespec(deadline_ms);
    pthread_cond_clockwait(condition, &pool->lock, CLOCK_MONOTONIC, &deadline);
}

void pool_fail_queued_tasks(struct pool *pool)
{
    for (struct task *task; (task = TAILQ_FIRST(&pool->queue.tasks));) {
        queue_remove(&pool->queue, task);
        error_record(&task->err, ERR_SHUTTING_DOWN, "the service is shutting down; try again");
        task->state = TASK_ENDED;
        pthread_cond_signal(&task->ended);
    }
}

static uint64_t task_bytes(const struct task *task)
{
    return task->cost.model_bytes + task->cost.frame_bytes;
}

static struct shortfall shortfall_of(const struct task *task, uint64_t bytes)
{
    const struct scene *scene = &task->frame.scene;
    return (struct shortfall){task->frame.mesh_ids[0], bytes,        scene->effect,
                              task->frame.kind,        scene->width, scene->height};
}

void pool_apply_shortfalls(struct pool *pool, struct task *task)
{
    for (size_t i = 0; i < MAX_SHORTFALLS; i++) {
        const struct shortfall *known = &pool->shortfalls[i];
        struct shortfall own = shortfall_of(task, known->bytes);
        if (memcmp(&own, known, sizeof own) == 0 && known->bytes > task_bytes(task))
            task->cost.frame_bytes = known->bytes - task->cost.model_bytes;
    }
    task->is_light = pool->desc.has_spare && !task->frame.encoding.sequence &&
                     task->cost.ms <= LIGHT_MS && task_bytes(task) <= pool->reserves.spare_bytes;
    task->is_for_spare = false;
}

/* The spare does not count, since it is not replaced before it is needed. */
static bool is_replacing_a_worker(const struct pool *pool)
{
    bool replacing = false;
    for (const struct worker_slot *slot = pool->slots; slot < pool->slots_end - 1; slot++)
        replacing |= slot->was_ended;
    return replacing;
}

/* Says when to end a worker's draw. Cancelled draws are ended one at a time, so that clients who
 * leave cannot take down all the workers at once. */
static bool is_abandoned(const void *context)
{
    struct worker_slot *slot = (struct worker_slot *)context;
    const struct task *task = slot->task;
    pthread_mutex_lock(&slot->pool->lock);
    bool ends = task && task->state == TASK_CANCELLED &&
                clock_now_ms() > task->cancelled_ms + CANCEL_GRACE_MS &&
                !is_replacing_a_worker(slot->pool);
    slot->was_ended |= ends;
    bool abandoned = ends || slot->pool->stopping;
    pthread_mutex_unlock(&slot->pool->lock);
    return abandoned;
}

static bool is_cancelled(const void *context)
{
    const struct worker_slot *slot = context;
    pthread_mutex_lock(&slot->pool->lock);
    bool cancelled = slot->pool->stopping || slot->task->state == TASK_CANCELLED;
    pthread_mutex_unlock(&slot->pool->lock);
    return cancelled;
}

static struct deadline deadline_of(const struct worker_slot *slot, double duration_ms)
{
    return (struct deadline){clock_now_ms() + duration_ms, is_abandoned, slot};
}

/* The functions from here to pool_run_slot run in a slot's thread. These first ones run without the
 * lock. */

static uint64_t reserve_of(const struct worker_slot *slot)
{
    return slot->spare ? slot->pool->reserves.spare_bytes : slot->pool->reserves.worker_bytes;
}

/* The part of `bytes` that needs a lease. */
static uint64_t beyond_reserve(const struct worker_slot *slot, uint64_t bytes)
{
    return bytes - MIN(reserve_of(slot), bytes);
}

/* Gives back the part of the lease that the worker does not use. */
static void settle_lease(struct worker_slot *slot)
{
    slot->growth = worker_growth(&slot->worker);
    budget_set(&slot->lease, MIN(beyond_reserve(slot, slot->growth), slot->lease.bytes));
}

static struct deadline housekeeping_deadline(const struct worker_slot *slot)
{
    return deadline_of(slot, fmin(FORGET_MS, slot->pool->desc.timeout_s * 1e3));
}

/* Gives back the whole lease. A worker whose heap is too fragmented for that is ended. Returns
 * whether it still runs. */
static bool shed(struct worker_slot *slot)
{
    struct deadline deadline = housekeeping_deadline(slot);
    worker_free_memory(&slot->worker, WORKER_SHED, &deadline);
    if (worker_growth(&slot->worker) > reserve_of(slot))
        worker_finish(&slot->worker);
    slot->last_model_id = 0;
    settle_lease(slot);
    return slot->worker.child.pid;
}

enum outcome {
    OUTCOME_ADMITTED,
    OUTCOME_ENDED,        /* The task has its part or its error. */
    OUTCOME_NEEDS_WORKER, /* With this and the outcomes below, it is queued again. */
    OUTCOME_NEEDS_SPARE,
    OUTCOME_NEEDS_MEMORY,
};

/* The lease that the frame needs on top of what the worker holds. */
static uint64_t lease_with_caches(const struct worker_slot *slot, const struct task *task)
{
    if (slot->last_model_id != task->frame.mesh_ids[0])
        return beyond_reserve(slot, slot->growth + task_bytes(task));
    /* It has the model already, and about half of a frame's buffers. */
    uint64_t bytes = MAX(slot->growth + task->cost.frame_bytes / 2, task_bytes(task));
    uint64_t limit = budget_limit(ACCOUNT_WORK);
    return MIN(beyond_reserve(slot, bytes), limit);
}

/* Takes a lease for the frame. A slot that has to wait gives back all that it holds first, so no
 * two can wait for each other. */
static enum outcome admit(struct worker_slot *slot, struct task *task)
{
    uint64_t limit = budget_limit(ACCOUNT_WORK), needed = lease_with_caches(slot, task);
    if (slot->spare)
        return needed == 0 || shed(slot) ? OUTCOME_ADMITTED : OUTCOME_NEEDS_WORKER;

    if ((needed > 0 && budget_has_waiters(ACCOUNT_WORK)) || !budget_try(&slot->lease, needed)) {
        uint64_t alone = beyond_reserve(slot, task_bytes(task));
        struct deadline deadline = {NO_DEADLINE, is_cancelled, slot};
        if (task->is_light && alone > 0 && !task->is_for_spare)
            return OUTCOME_NEEDS_SPARE;
        if (!shed(slot) ||
            !budget_wait(&slot->lease, MIN(alone, limit), &deadline, &(struct error){0}))
            return OUTCOME_NEEDS_WORKER;
    }
    /* Where memory is ample, a generous lease keeps a low estimate from costing a worker. */
    uint64_t fair = limit / (4 * (uint64_t)slot->pool->desc.workers);
    uint64_t wanted = slot->lease.bytes + MAX(task_bytes(task), fair);
    if (!budget_try(&slot->lease, MIN(wanted, limit)))
        budget_try(&slot->lease, slot->lease.bytes + task_bytes(task) / 2);
    return OUTCOME_ADMITTED;
}

static enum outcome draw(struct worker_slot *slot, struct task *task)
{
    const struct blob *blobs[SCENE_MAX_MESHES];
    for (size_t i = 0; i < task->frame.mesh_count; i++)
        blobs[i] = &task->models[i]->blob;
    uint64_t max_bytes = reserve_of(slot) + slot->lease.bytes;
    bool had_all = slot->lease.bytes >= budget_limit(ACCOUNT_WORK) && !slot->last_model_id;
    struct deadline deadline = deadline_of(slot, slot->pool->desc.timeout_s * 1e3);
    task->times.queue_ms = clock_now_ms() - task->submitted_ms;
    slot->last_model_id = task->frame.mesh_ids[0];
    if (worker_run(&slot->worker, &task->frame, task->effect, blobs, max_bytes, &deadline,
                   &task->part, &task->times.frame, &task->err))
        blob_move(&task->part, BLOB_BUFFERED, &task->err);
    if (task->frame.kind == FRAME_FILE)
        task->models[0]->was_drawn = true;
    if (!slot->worker.ran_out_of_memory)
        return OUTCOME_ENDED;
    task->err = (struct error){0};
    if (!had_all) {
        task->cost.frame_bytes = GROWTH * max_bytes;
        return OUTCOME_NEEDS_MEMORY;
    }
    error_record(&task->err, ERR_LIMIT,
                 "drawing the frame takes more than the %llu MiB that --memory-mb leaves for it; "
                 "ask for fewer pixels or a simpler model",
                 max_bytes / MIB);
    return OUTCOME_ENDED;
}

/* From here on, each is entered and left with the lock held. */

static void start_worker(struct worker_slot *slot)
{
    struct pool *pool = slot->pool;
    struct error err = {0};
    struct deadline deadline = deadline_of(slot, START_MS);
    struct worker_desc desc = pool->desc.worker;
    uint64_t part = desc.renderer.resident_bytes / SPARE_SHARE;
    desc.renderer.resident_bytes = part * (slot->spare ? pool->desc.workers : SPARE_SHARE - 1);
    desc.renderer.warm_up_start = (double)(slot - pool->slots) / pool->desc.workers;
    pthread_mutex_unlock(&pool->lock);
    bool ok = worker_init(&slot->worker, &desc, &deadline, &err);
    pthread_mutex_lock(&pool->lock);

    if (!slot->started && ok)
        pool->device = slot->worker.name;
    else if (!slot->started)
        error_record_copy(&pool->start_error, &err);
    else if (!ok && !pool->stopping)
        log_line("%s", err.detail);
    pool->idle_worker_bytes = MAX(pool->idle_worker_bytes, slot->worker.at_start.private_bytes);
    slot->was_ended = false;
    slot->started = true;
    slot->ready = ok;
    slot->pid = slot->worker.child.pid;
    slot->backoff_ms = CLAMP(2 * slot->backoff_ms, FIRST_BACKOFF_MS, MAX_BACKOFF_MS);
    slot->next_start_ms = clock_now_ms() + slot->backoff_ms;
    pthread_cond_broadcast(&pool->changed);
}

static void handle_lost_worker(struct worker_slot *slot)
{
    bool was_ended = slot->was_ended;
    slot->ready = false;
    slot->to_forget.size = 0;
    slot->pool->restarts++;
    pthread_mutex_unlock(&slot->pool->lock);
    settle_lease(slot);
    slot->last_model_id = 0;
    log_line("a render worker was %s; starting another", was_ended ? "ended" : "lost");
    pthread_mutex_lock(&slot->pool->lock);
}

static void forget_one(struct worker_slot *slot)
{
    slot->to_forget.size -= sizeof(uint64_t);
    uint64_t id =
        BUFFER_ITEMS(&slot->to_forget, uint64_t)[BUFFER_COUNT(&slot->to_forget, uint64_t)];
    struct deadline deadline = housekeeping_deadline(slot);
    pthread_mutex_unlock(&slot->pool->lock);
    worker_forget(&slot->worker, id, &deadline);
    if (slot->lease.bytes > 0)
        settle_lease(slot);
    slot->check_bloat_ms = slot->lease.bytes > 0 || slot->spare ? clock_now_ms() + IDLE_MS : 0;
    pthread_mutex_lock(&slot->pool->lock);
}

static void shed_for_others(struct worker_slot *slot)
{
    pthread_mutex_unlock(&slot->pool->lock);
    bool runs = shed(slot);
    pthread_mutex_lock(&slot->pool->lock);
    slot->was_ended = !runs;
}

/* A heavy frame can leave memory in the driver, or scattered through the heap, that trimming does
 * not free. Only ending the worker frees it, so that is done once it has nothing to do. */
static void end_if_bloated(struct worker_slot *slot)
{
    struct deadline deadline = housekeeping_deadline(slot);
    slot->check_bloat_ms = 0;
    pthread_mutex_unlock(&slot->pool->lock);
    if (worker_waste(&slot->worker) > MAX_WASTE_BYTES / 2)
        worker_free_memory(&slot->worker, WORKER_TRIM, &deadline);
    settle_lease(slot);
    bool is_bloated = worker_waste(&slot->worker) > MAX_WASTE_BYTES;
    pthread_mutex_lock(&slot->pool->lock);
    if (!is_bloated)
        return;
    if (slot->pool->admitted >= slot->pool->desc.workers || is_replacing_a_worker(slot->pool)) {
        slot->check_bloat_ms = clock_now_ms() + IDLE_MS;
        return;
    }
    slot->was_ended = true;
    pthread_mutex_unlock(&slot->pool->lock);
    worker_finish(&slot->worker);
    pthread_mutex_lock(&slot->pool->lock);
}

static void requeue(struct pool *pool, struct task *task, enum outcome outcome)
{
    if (outcome == OUTCOME_NEEDS_MEMORY) {
        pool->shortfalls[pool->shortfall_count++ % MAX_SHORTFALLS] =
            shortfall_of(task, task_bytes(task));
        pool_apply_shortfalls(pool, task);
    }
    task->is_for_spare |= outcome == OUTCOME_NEEDS_SPARE;
    queue_add(&pool->queue, task);
    if (pool->stopping)
        pool_fail_queued_tasks(pool);
    pthread_cond_broadcast(&pool->changed);
}

static void run_task(struct worker_slot *slot, struct task *task)
{
    struct pool *pool = slot->pool;
    queue_remove(&pool->queue, task);
    task->state = TASK_RUNNING;
    slot->task = task;
    slot->task_started_ms = clock_now_ms();
    /* The restart delay grows only for workers that never draw, so no request can lengthen it. */
    slot->backoff_ms = slot->next_start_ms = 0;
    if (pool->desc.has_spare && (!task->is_light || pool->queue.length > 0))
        pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    enum outcome outcome = admit(slot, task);
    outcome = outcome == OUTCOME_ADMITTED ? draw(slot, task) : outcome;
    pthread_mutex_lock(&pool->lock);

    slot->task = NULL;
    slot->was_ended |= !slot->worker.child.pid && task->err.code != ERR_WORKER_LOST;
    bool is_unwanted = task->state == TASK_CANCELLED;
    if (!is_unwanted && outcome != OUTCOME_ENDED) {
        requeue(pool, task, outcome);
    } else if (!is_unwanted) {
        task->state = TASK_ENDED;
        pthread_cond_signal(&task->ended);
    }
    pthread_mutex_unlock(&pool->lock);
    if (is_unwanted)
        task_destroy(task);
    settle_lease(slot);
    if (slot->check_bloat_ms)
        slot->check_bloat_ms = clock_now_ms() + IDLE_MS;
    pthread_mutex_lock(&pool->lock);
}

static bool is_slow(const struct worker_slot *slot)
{
    return slot->task && (slot->task->frame.encoding.sequence ||
                          clock_now_ms() > slot->task_started_ms + HELD_UP_MS);
}

/* Whether each of the other workers is away, or on a frame much longer than `cost_ms`. */
static bool are_held_up(const struct pool *pool, double cost_ms)
{
    for (const struct worker_slot *slot = pool->slots; slot < pool->slots_end - 1; slot++)
        if (slot->ready && !is_slow(slot) && !(slot->task && slot->task->cost.ms > 3 * cost_ms))
            return false;
    return true;
}

/* The spare is not started before it may be of use. */
static bool is_needed(const struct worker_slot *slot)
{
    const struct pool *pool = slot->pool;
    if (!slot->spare)
        return true;
    bool needed = false;
    for (int i = 0; i < pool->desc.workers; i++)
        needed |= is_slow(&pool->slots[i]);
    needed = needed && are_held_up(pool, INFINITY);
    const struct task *task;
    TAILQ_FOREACH(task, &pool->queue.tasks, link)
    needed |= task->is_for_spare;
    return needed && pool->desc.has_spare;
}

/* The spare takes the cheapest task, however new. The other workers see to those that have waited.
 */
static struct task *next_spare_task(const struct pool *pool)
{
    struct task *task, *cheapest = NULL;
    TAILQ_FOREACH(task, &pool->queue.tasks, link)
    if (task->is_light && (!cheapest || task->cost.ms < cheapest->cost.ms) &&
        (task->is_for_spare || are_held_up(pool, task->cost.ms)))
        cheapest = task;
    return cheapest;
}

static struct task *next_task(const struct worker_slot *slot)
{
    if (!slot->ready)
        return NULL;
    if (slot->spare)
        return next_spare_task(slot->pool);
    struct task *task;
    TAILQ_FOREACH(task, &slot->pool->queue.tasks, link)
    if (!task->is_for_spare || clock_now_ms() > task->submitted_ms + SPARE_WAIT_MS)
        break;
    return task;
}

void *pool_run_slot(void *argument)
{
    struct worker_slot *slot = argument;
    struct pool *pool = slot->pool;
    pthread_mutex_lock(&pool->lock);
    for (struct task *task; !pool->stopping;) {
        if (slot->ready && !worker_is_running(&slot->worker))
            handle_lost_worker(slot);
        else if (!slot->ready && is_needed(slot) && clock_now_ms() >= slot->next_start_ms)
            start_worker(slot);
        else if (slot->to_forget.size > 0)
            forget_one(slot);
        else if ((task = next_task(slot)))
            run_task(slot, task);
        else if (slot->lease.bytes > 0 && budget_has_waiters(ACCOUNT_WORK))
            shed_for_others(slot);
        else if (slot->check_bloat_ms && clock_now_ms() > slot->check_bloat_ms)
            end_if_bloated(slot);
        else
            pool_wait_until(pool, &pool->changed,
                            clock_now_ms() + (slot->spare && pool->admitted ? DEADLINE_POLL_MS
                                                                            : LIVENESS_CHECK_MS));
    }
    pthread_mutex_unlock(&pool->lock);
    worker_finish(&slot->worker);
    budget_set(&slot->lease, 0);
    return NULL;
}
