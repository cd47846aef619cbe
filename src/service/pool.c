#include "service/pool.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/machine.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "service/queue.h"

#define LIVENESS_CHECK_MS 250.0 /* How often to check that an idle worker is alive. */
#define START_MS 120e3
#define FORGET_MS 5e3
#define CANCEL_GRACE_MS 1e3 /* How long a cancelled draw may go on; a new worker costs as much. */
#define FIRST_BACKOFF_MS 100.0
#define MAX_BACKOFF_MS 5e3

enum { SPARE_SHARE = 8 }; /* The spare keeps one part in this many of the resident meshes. */

/* A worker, and the thread that feeds it and replaces it. */
struct worker_slot {
    struct pool *pool;
    pthread_t thread;
    struct worker worker;
    bool spare, started, ready;
    pid_t pid;         /* The worker's, while it is ready. */
    struct task *task; /* The one being drawn. */
    double backoff_ms, next_start_ms;
    struct buffer to_forget; /* The ids, as uint64_t, of meshes that the worker should free. */
};

struct pool {
    struct pool_desc desc;
    struct worker_slot *slots, *slots_end; /* The last is the spare. */
    struct device_name device;

    /* Guards what follows, the slots except for their workers, and the states of tasks. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct queue queue;
    int admitted;
    int running_sequence_frames;
    uint64_t restarts;
    bool stopping;
    struct error start_error;
};

static void wait_until(struct pool *pool, pthread_cond_t *condition, double deadline_ms)
{
    struct timespec deadline = clock_timespec(deadline_ms);
    pthread_cond_clockwait(condition, &pool->lock, CLOCK_MONOTONIC, &deadline);
}

static void fail_queued_tasks(struct pool *pool)
{
    for (struct task *task; (task = queue_take(&pool->queue));) {
        error_record(&task->err, ERR_SHUTTING_DOWN, "the service is shutting down; try again");
        task->state = TASK_ENDED;
        pthread_cond_signal(&task->ended);
    }
}

static bool is_abandoned(const void *context)
{
    const struct worker_slot *slot = context;
    const struct task *task = slot->task;
    pthread_mutex_lock(&slot->pool->lock);
    bool abandoned =
        slot->pool->stopping || (task && task->state == TASK_CANCELLED &&
                                 clock_now_ms() > task->cancelled_ms + CANCEL_GRACE_MS);
    pthread_mutex_unlock(&slot->pool->lock);
    return abandoned;
}

static struct deadline deadline_of(const struct worker_slot *slot, double duration_ms)
{
    return (struct deadline){clock_now_ms() + duration_ms, is_abandoned, slot};
}

/* The functions from here to run_slot run in a slot's thread. Each is entered and left with the
 * lock held, unless it says otherwise. */

static void start_worker(struct worker_slot *slot)
{
    struct pool *pool = slot->pool;
    struct error err = {0};
    struct deadline deadline = deadline_of(slot, START_MS);
    struct worker_desc desc = pool->desc.worker;
    uint64_t part = desc.renderer.resident_bytes / SPARE_SHARE;
    desc.renderer.resident_bytes = part * (slot->spare ? pool->desc.workers : SPARE_SHARE - 1);
    pthread_mutex_unlock(&pool->lock);
    bool ok = worker_init(&slot->worker, &desc, &deadline, &err);
    pthread_mutex_lock(&pool->lock);

    if (!slot->started && ok)
        pool->device = slot->worker.name;
    else if (!slot->started)
        error_record_copy(&pool->start_error, &err);
    else if (!ok && !pool->stopping)
        log_line("%s", err.detail);
    slot->started = true;
    slot->ready = ok;
    slot->pid = slot->worker.child.pid;
    slot->backoff_ms = CLAMP(2 * slot->backoff_ms, FIRST_BACKOFF_MS, MAX_BACKOFF_MS);
    slot->next_start_ms = clock_now_ms() + slot->backoff_ms;
    pthread_cond_broadcast(&pool->changed);
}

static void handle_lost_worker(struct worker_slot *slot)
{
    slot->ready = false;
    slot->to_forget.size = 0;
    slot->pool->restarts++;
    pthread_mutex_unlock(&slot->pool->lock);
    log_line("a render worker was lost; starting another");
    pthread_mutex_lock(&slot->pool->lock);
}

static void forget_one_mesh(struct worker_slot *slot)
{
    slot->to_forget.size -= sizeof(uint64_t);
    uint64_t id =
        BUFFER_ITEMS(&slot->to_forget, uint64_t)[BUFFER_COUNT(&slot->to_forget, uint64_t)];
    struct deadline deadline = deadline_of(slot, fmin(FORGET_MS, slot->pool->desc.timeout_s * 1e3));
    pthread_mutex_unlock(&slot->pool->lock);
    worker_forget(&slot->worker, id, &deadline);
    pthread_mutex_lock(&slot->pool->lock);
}

/* Runs without the lock. */
static void draw(struct worker_slot *slot, struct task *task)
{
    const struct blob *blobs[SCENE_MAX_MESHES];
    for (size_t i = 0; i < task->frame.mesh_count; i++)
        blobs[i] = &task->models[i]->blob;
    struct deadline deadline = deadline_of(slot, slot->pool->desc.timeout_s * 1e3);
    task->times.queue_ms = clock_now_ms() - task->submitted_ms;
    worker_run(&slot->worker, &task->frame, blobs, &deadline, &task->part, &task->times.frame,
               &task->err);
}

static void run_task(struct worker_slot *slot, struct task *task)
{
    struct pool *pool = slot->pool;
    task->state = TASK_RUNNING;
    slot->task = task;
    /* The restart delay grows only for workers that never draw, so no request can lengthen it. */
    slot->backoff_ms = slot->next_start_ms = 0;
    pool->running_sequence_frames += task->frame.encoding.sequence;
    pthread_mutex_unlock(&pool->lock);
    draw(slot, task);
    pthread_mutex_lock(&pool->lock);
    pool->running_sequence_frames -= task->frame.encoding.sequence;
    slot->task = NULL;
    if (task->state == TASK_CANCELLED) {
        pthread_mutex_unlock(&pool->lock);
        task_destroy(task);
        pthread_mutex_lock(&pool->lock);
        return;
    }
    task->state = TASK_ENDED;
    pthread_cond_signal(&task->ended);
}

/* The spare works only while there are sequences. With no queue it is never needed, because a
 * still is then admitted only when a worker is free for it. */
static bool is_needed(const struct worker_slot *slot)
{
    const struct pool *pool = slot->pool;
    return !slot->spare || (pool->desc.queue > 0 && (pool->running_sequence_frames > 0 ||
                                                     !TAILQ_EMPTY(&pool->queue.sequences)));
}

static struct task *take_task(struct worker_slot *slot)
{
    struct queue *queue = &slot->pool->queue;
    if (!slot->ready || !is_needed(slot))
        return NULL;
    return slot->spare ? queue_take_still(queue) : queue_take(queue);
}

static void *run_slot(void *argument)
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
            forget_one_mesh(slot);
        else if ((task = take_task(slot)))
            run_task(slot, task);
        else
            wait_until(pool, &pool->changed, clock_now_ms() + LIVENESS_CHECK_MS);
    }
    pthread_mutex_unlock(&pool->lock);
    worker_finish(&slot->worker);
    return NULL;
}

static bool start_slots(struct pool *pool, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    for (struct worker_slot *slot = pool->slots; slot < pool->slots_end; slot++) {
        slot->pool = pool;
        slot->started = slot->spare = slot == pool->slots_end - 1;
        if (pthread_create(&slot->thread, NULL, run_slot, slot) != 0) {
            *slot = (struct worker_slot){.started = true};
            error_record(&pool->start_error, ERR_INTERNAL,
                         "cannot start a thread; lower --workers");
        }
    }
    for (struct worker_slot *slot = pool->slots; slot < pool->slots_end; slot++)
        while (!slot->started)
            pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return pool->start_error.code == ERR_NONE || fail_with(err, &pool->start_error);
}

struct pool *pool_create(const struct pool_desc *desc, struct error *err)
{
    struct pool *pool = NEW(struct pool);
    *pool = (struct pool){.desc = *desc,
                          .slots = memory_alloc(desc->workers + 1, sizeof(struct worker_slot)),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    pool->slots_end = pool->slots + desc->workers + 1;
    queue_init(&pool->queue);
    if (start_slots(pool, err))
        return pool;
    pool_destroy(pool);
    return NULL;
}

void pool_stop(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    fail_queued_tasks(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pool_stop(pool);
    for (struct worker_slot *slot = pool->slots; slot < pool->slots_end; slot++)
        if (slot->pool)
            pthread_join(slot->thread, NULL);
    for (struct worker_slot *slot = pool->slots; slot < pool->slots_end; slot++)
        buffer_finish(&slot->to_forget);
    free(pool->slots);
    free(pool);
}

int pool_size(const struct pool *pool)
{
    return pool->desc.workers;
}

const struct device_name *pool_device(const struct pool *pool)
{
    return &pool->device;
}

bool pool_is_ready(struct pool *pool)
{
    bool ready = false;
    pthread_mutex_lock(&pool->lock);
    for (int i = 0; i < pool->desc.workers; i++)
        ready |= pool->slots[i].ready;
    pthread_mutex_unlock(&pool->lock);
    return ready;
}

struct pool_stats pool_stats(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct pool_stats stats = {
        .waiting_requests = MAX(pool->admitted - pool->desc.workers, 0),
        .queued_frames = pool->queue.length,
        .restarts = pool->restarts,
    };
    for (struct worker_slot *slot = pool->slots; slot < pool->slots_end; slot++) {
        stats.ready_workers += slot->ready && !slot->spare;
        stats.resident_bytes += slot->ready ? machine_resident_bytes(slot->pid) : 0;
    }
    pthread_mutex_unlock(&pool->lock);
    return stats;
}

bool pool_admit(struct pool *pool, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    bool room = pool->admitted < pool->desc.workers + pool->desc.queue;
    pool->admitted += room;
    pthread_mutex_unlock(&pool->lock);
    return room ||
           fail(err, ERR_QUEUE_FULL, "%d requests are waiting already (--queue); try again shortly",
                pool->desc.queue);
}

void pool_leave(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->admitted--;
    pthread_mutex_unlock(&pool->lock);
}

struct task *pool_submit(struct pool *pool, const struct frame *frame, struct model *const *models)
{
    struct task *task = task_create(frame, models);
    pthread_mutex_lock(&pool->lock);
    queue_add(&pool->queue, task);
    if (pool->stopping)
        fail_queued_tasks(pool);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    return task;
}

bool pool_wait(struct pool *pool, struct task *task, double wait_ms)
{
    pthread_mutex_lock(&pool->lock);
    if (task->state != TASK_ENDED)
        wait_until(pool, &task->ended, clock_now_ms() + wait_ms);
    bool ended = task->state == TASK_ENDED;
    pthread_mutex_unlock(&pool->lock);
    return ended;
}

bool pool_collect(struct task *task, struct blob *part, struct task_times *times, struct error *err)
{
    bool ok = task->err.code == ERR_NONE || fail_with(err, &task->err);
    *times = task->times;
    *part = task->part;
    task->part = (struct blob){0};
    task_destroy(task);
    return ok;
}

void pool_cancel(struct pool *pool, struct task *task)
{
    pthread_mutex_lock(&pool->lock);
    bool running = task->state == TASK_RUNNING;
    if (task->state == TASK_QUEUED)
        queue_remove(&pool->queue, task);
    task->state = TASK_CANCELLED;
    task->cancelled_ms = clock_now_ms();
    pthread_mutex_unlock(&pool->lock);
    if (!running)
        task_destroy(task);
}

void pool_forget(struct pool *pool, uint64_t model_id)
{
    pthread_mutex_lock(&pool->lock);
    for (struct worker_slot *slot = pool->slots; slot < pool->slots_end; slot++)
        if (slot->ready)
            *BUFFER_PUSH(&slot->to_forget, uint64_t) = model_id;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
}
