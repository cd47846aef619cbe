#include "service/pool.h"

#include "base/clock.h"
#include "base/machine.h"
#include "base/macros.h"
#include "base/memory.h"
#include "service/pool_slot.h"

/* With this much for each worker, the size of an idle one makes little difference to the rest. */
#define AMPLE_WORKER_BYTES (1024 * MIB)
#define ASSUMED_IDLE_BYTES (64 * MIB)

static void start_slots(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    for (struct worker_slot *slot = pool->slots; slot < pool->slots_end; slot++) {
        slot->pool = pool;
        slot->lease.account = ACCOUNT_WORK;
        slot->started = slot->spare = slot == pool->slots_end - 1;
        if (pthread_create(&slot->thread, NULL, pool_run_slot, slot) != 0) {
            *slot = (struct worker_slot){.started = true};
            error_record(&pool->start_error, ERR_INTERNAL,
                         "cannot start a thread; lower --workers");
        }
    }
    pthread_mutex_unlock(&pool->lock);
}

static bool divide_memory(struct pool *pool, uint64_t idle_worker_bytes, struct error *err)
{
    return shares_divide(pool->desc.memory_bytes, pool->desc.held_bytes,
                         pool->desc.workers + pool->desc.has_spare,
                         MEMORY_SANITIZED ? 0 : idle_worker_bytes, &pool->reserves, err);
}

bool pool_await_start(struct pool *pool, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    for (struct worker_slot *slot = pool->slots; slot < pool->slots_end; slot++)
        while (!slot->started)
            pthread_cond_wait(&pool->changed, &pool->lock);
    bool ok = (pool->start_error.code == ERR_NONE || fail_with(err, &pool->start_error)) &&
              divide_memory(pool, pool->idle_worker_bytes, err);
    pthread_mutex_unlock(&pool->lock);
    return ok;
}

bool pool_divide_early(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    bool ok = pool->desc.memory_bytes >= pool->desc.workers * AMPLE_WORKER_BYTES &&
              divide_memory(pool, ASSUMED_IDLE_BYTES, &(struct error){0});
    pthread_mutex_unlock(&pool->lock);
    return ok;
}

/* Idle workers shed their caches when they find that something waits for the memory. */
static bool wake_slots(void *context, enum account account)
{
    (void)account;
    struct pool *pool = context;
    pthread_cond_broadcast(&pool->changed);
    return false;
}

struct pool *pool_create(const struct pool_desc *desc)
{
    struct pool *pool = NEW(struct pool);
    *pool = (struct pool){.desc = *desc,
                          .slots = memory_alloc(desc->workers + 1, sizeof(struct worker_slot)),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    pool->slots_end = pool->slots + desc->workers + 1;
    queue_init(&pool->queue);
    budget_set_reclaimer(ACCOUNT_WORK, (struct reclaimer){wake_slots, pool});
    start_slots(pool);
    return pool;
}

void pool_stop(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pool_fail_queued_tasks(pool);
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
    budget_set_reclaimer(ACCOUNT_WORK, (struct reclaimer){0});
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

const struct reserves *pool_reserves(const struct pool *pool)
{
    return &pool->reserves;
}

bool pool_is_ready(struct pool *pool)
{
    bool ready = false;
    pthread_mutex_lock(&pool->lock);
    for (int i = 0; i < pool->desc.workers; i++)
        ready |= pool->slots[i].ready || pool->slots[i].was_ended;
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
        stats.resident_bytes += slot->ready ? machine_process_memory(slot->pid).resident_bytes : 0;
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

struct task *pool_submit(struct pool *pool, const struct frame *frame, const struct effect *effect,
                         struct model *const *models)
{
    struct task *task = task_create(frame, effect, models);
    pthread_mutex_lock(&pool->lock);
    pool_apply_shortfalls(pool, task);
    queue_add(&pool->queue, task);
    if (pool->stopping)
        pool_fail_queued_tasks(pool);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    return task;
}

bool pool_wait(struct pool *pool, struct task *task, double wait_ms)
{
    pthread_mutex_lock(&pool->lock);
    if (task->state != TASK_ENDED)
        pool_wait_until(pool, &task->ended, clock_now_ms() + wait_ms);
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

void pool_forget_effect(struct pool *pool, const struct effect *effect)
{
    pool_forget(pool, WORKER_EFFECT_IDS + (uint64_t)effect->id);
}
