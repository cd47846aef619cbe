#include "service/pool.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/machine.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "service/queue.h"

#define CHECKUP_MS 250.0 /* How often an idle worker is checked on. */
#define START_MS 120e3
#define FORGET_MS 5e3
#define UNWANTED_MS 1e3 /* How long a cancelled draw may go on: about what a new worker costs. */
#define FIRST_BACKOFF_MS 100.0
#define MAX_BACKOFF_MS 5e3

enum { SPARE_SHARE = 8 }; /* The spare keeps one part in this many of the resident meshes. */

/* A worker, and the thread that feeds it and replaces it. */
struct lane {
    struct pool *pool;
    pthread_t thread;
    struct worker worker;
    bool spare, started, ready;
    pid_t pid;         /* The worker's, while it is ready. */
    struct task *task; /* The one being drawn. */
    double backoff_ms, next_start_ms;
    struct buffer forgotten; /* uint64_t */
};

struct pool {
    struct pool_desc desc;
    struct lane *lanes, *lanes_end; /* The last is the spare. */
    struct device_name device;

    /* Guards what follows, the lanes but for their workers, and tasks' states. */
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

static void turn_away_all(struct pool *pool)
{
    for (struct task *task; (task = queue_take(&pool->queue));) {
        error_record(&task->err, ERR_SHUTTING_DOWN, "the service is shutting down; try again");
        task->state = TASK_ENDED;
        pthread_cond_signal(&task->ended);
    }
}

static bool is_unwanted(const void *context)
{
    const struct lane *lane = context;
    const struct task *task = lane->task;
    pthread_mutex_lock(&lane->pool->lock);
    bool unwanted = lane->pool->stopping || (task && task->state == TASK_CANCELLED &&
                                             clock_now_ms() > task->cancelled_ms + UNWANTED_MS);
    pthread_mutex_unlock(&lane->pool->lock);
    return unwanted;
}

static struct deadline deadline_of(const struct lane *lane, double duration_ms)
{
    return (struct deadline){clock_now_ms() + duration_ms, is_unwanted, lane};
}

/* The steps of a lane. Each is entered and left with the lock held. */

static void start_worker(struct lane *lane)
{
    struct pool *pool = lane->pool;
    struct error err = {0};
    struct deadline deadline = deadline_of(lane, START_MS);
    struct worker_desc desc = pool->desc.worker;
    uint64_t part = desc.renderer.resident_bytes / SPARE_SHARE;
    desc.renderer.resident_bytes = part * (lane->spare ? pool->desc.workers : SPARE_SHARE - 1);
    pthread_mutex_unlock(&pool->lock);
    bool ok = worker_init(&lane->worker, &desc, &deadline, &err);
    pthread_mutex_lock(&pool->lock);

    if (!lane->started && ok)
        pool->device = lane->worker.name;
    else if (!lane->started)
        error_record_copy(&pool->start_error, &err);
    else if (!ok && !pool->stopping)
        log_line("%s", err.detail);
    lane->started = true;
    lane->ready = ok;
    lane->pid = lane->worker.child.pid;
    lane->backoff_ms = CLAMP(2 * lane->backoff_ms, FIRST_BACKOFF_MS, MAX_BACKOFF_MS);
    lane->next_start_ms = clock_now_ms() + lane->backoff_ms;
    pthread_cond_broadcast(&pool->changed);
}

static void note_loss(struct lane *lane)
{
    lane->ready = false;
    lane->forgotten.size = 0;
    lane->pool->restarts++;
    pthread_mutex_unlock(&lane->pool->lock);
    log_line("a render worker was lost; starting another");
    pthread_mutex_lock(&lane->pool->lock);
}

static void pass_on_forgotten(struct lane *lane)
{
    lane->forgotten.size -= sizeof(uint64_t);
    uint64_t id =
        BUFFER_ITEMS(&lane->forgotten, uint64_t)[BUFFER_COUNT(&lane->forgotten, uint64_t)];
    struct deadline deadline = deadline_of(lane, fmin(FORGET_MS, lane->pool->desc.timeout_s * 1e3));
    pthread_mutex_unlock(&lane->pool->lock);
    worker_forget(&lane->worker, id, &deadline);
    pthread_mutex_lock(&lane->pool->lock);
}

/* Without the lock. */
static void draw(struct lane *lane, struct task *task)
{
    const struct blob *flats[SCENE_MAX_MESHES];
    for (size_t i = 0; i < task->frame.mesh_count; i++)
        flats[i] = &task->models[i]->flat;
    struct deadline deadline = deadline_of(lane, lane->pool->desc.timeout_s * 1e3);
    task->times.queue_ms = clock_now_ms() - task->submitted_ms;
    worker_run(&lane->worker, &task->frame, flats, &deadline, &task->part, &task->times.frame,
               &task->err);
}

static void run_task(struct lane *lane, struct task *task)
{
    struct pool *pool = lane->pool;
    task->state = TASK_RUNNING;
    lane->task = task;
    /* Only workers that never get to draw are started ever later, so no request can cause that. */
    lane->backoff_ms = lane->next_start_ms = 0;
    pool->running_sequence_frames += task->frame.encoding.sequence;
    pthread_mutex_unlock(&pool->lock);
    draw(lane, task);
    pthread_mutex_lock(&pool->lock);
    pool->running_sequence_frames -= task->frame.encoding.sequence;
    lane->task = NULL;
    if (task->state == TASK_CANCELLED) {
        pthread_mutex_unlock(&pool->lock);
        task_destroy(task);
        pthread_mutex_lock(&pool->lock);
        return;
    }
    task->state = TASK_ENDED;
    pthread_cond_signal(&task->ended);
}

/* With no queue, a still is admitted only when it would have a worker anyway. */
static bool is_on_duty(const struct lane *lane)
{
    const struct pool *pool = lane->pool;
    return !lane->spare || (pool->desc.queue > 0 && (pool->running_sequence_frames > 0 ||
                                                     !TAILQ_EMPTY(&pool->queue.sequences)));
}

static struct task *take_task(struct lane *lane)
{
    struct queue *queue = &lane->pool->queue;
    if (!lane->ready || !is_on_duty(lane))
        return NULL;
    return lane->spare ? queue_take_still(queue) : queue_take(queue);
}

static void *run_lane(void *argument)
{
    struct lane *lane = argument;
    struct pool *pool = lane->pool;
    pthread_mutex_lock(&pool->lock);
    for (struct task *task; !pool->stopping;) {
        if (lane->ready && !worker_is_running(&lane->worker))
            note_loss(lane);
        else if (!lane->ready && is_on_duty(lane) && clock_now_ms() >= lane->next_start_ms)
            start_worker(lane);
        else if (lane->forgotten.size > 0)
            pass_on_forgotten(lane);
        else if ((task = take_task(lane)))
            run_task(lane, task);
        else
            wait_until(pool, &pool->changed, clock_now_ms() + CHECKUP_MS);
    }
    pthread_mutex_unlock(&pool->lock);
    worker_finish(&lane->worker);
    return NULL;
}

static bool start_lanes(struct pool *pool, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    for (struct lane *lane = pool->lanes; lane < pool->lanes_end; lane++) {
        lane->pool = pool;
        lane->started = lane->spare = lane == pool->lanes_end - 1;
        if (pthread_create(&lane->thread, NULL, run_lane, lane) != 0) {
            *lane = (struct lane){.started = true};
            error_record(&pool->start_error, ERR_INTERNAL,
                         "cannot start a thread; lower --workers");
        }
    }
    for (struct lane *lane = pool->lanes; lane < pool->lanes_end; lane++)
        while (!lane->started)
            pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return pool->start_error.code == ERR_NONE || fail_with(err, &pool->start_error);
}

struct pool *pool_create(const struct pool_desc *desc, struct error *err)
{
    struct pool *pool = NEW(struct pool);
    *pool = (struct pool){.desc = *desc,
                          .lanes = memory_alloc(desc->workers + 1, sizeof(struct lane)),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    pool->lanes_end = pool->lanes + desc->workers + 1;
    queue_init(&pool->queue);
    if (start_lanes(pool, err))
        return pool;
    pool_destroy(pool);
    return NULL;
}

void pool_stop(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    turn_away_all(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pool_stop(pool);
    for (struct lane *lane = pool->lanes; lane < pool->lanes_end; lane++)
        if (lane->pool)
            pthread_join(lane->thread, NULL);
    for (struct lane *lane = pool->lanes; lane < pool->lanes_end; lane++)
        buffer_finish(&lane->forgotten);
    free(pool->lanes);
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
        ready |= pool->lanes[i].ready;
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
    for (struct lane *lane = pool->lanes; lane < pool->lanes_end; lane++) {
        stats.ready_workers += lane->ready && !lane->spare;
        stats.resident_bytes += lane->ready ? machine_resident_bytes(lane->pid) : 0;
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
        turn_away_all(pool);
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
    for (struct lane *lane = pool->lanes; lane < pool->lanes_end; lane++)
        if (lane->ready)
            *BUFFER_PUSH(&lane->forgotten, uint64_t) = model_id;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
}
