#include "service/pool.h"

#include <pthread.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/machine.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"

#define CHECKUP_MS 250.0 /* How often an idle worker is checked on, and a dead one restarted. */

enum task_state { TASK_QUEUED, TASK_RUNNING, TASK_CANCELLED, TASK_ENDED };

struct task {
    TAILQ_ENTRY(task) link;
    enum task_state state;
    pthread_cond_t ended;
    struct frame frame;
    struct model *models[SCENE_MAX_MESHES];
    double submitted_ms;

    struct blob part;
    struct task_times times;
    struct error err;
};

TAILQ_HEAD(queue, task);

/* A worker, and the thread that feeds it and replaces it. */
struct lane {
    struct pool *pool;
    pthread_t thread;
    struct worker worker;
    bool started, ready;
    pid_t pid; /* The worker's, while it is ready. */
    struct buffer forgotten; /* uint64_t */
};

struct pool {
    struct pool_desc desc;
    struct lane *lanes;
    char renderer[sizeof((struct worker *)0)->renderer];

    pthread_mutex_t lock; /* Guards what follows, the lanes' flags and lists, and tasks' states. */
    pthread_cond_t changed;
    struct queue stills, sequences;
    int admitted;
    uint64_t restarts;
    bool stopping;
    struct error start_error;
};

static void wait_until(struct pool *pool, pthread_cond_t *condition, double deadline_ms)
{
    struct timespec deadline = clock_timespec(deadline_ms);
    pthread_cond_clockwait(condition, &pool->lock, CLOCK_MONOTONIC, &deadline);
}

static struct queue *queue_of(struct pool *pool, const struct task *task)
{
    return task->frame.encoding.sequence ? &pool->sequences : &pool->stills;
}

/* Not under the lock, which releasing a model takes. */
static void free_task(struct task *task)
{
    for (size_t i = 0; i < task->frame.mesh_count; i++)
        model_release(task->models[i]);
    blob_finish(&task->part);
    pthread_cond_destroy(&task->ended);
    free(task);
}

static void turn_away(struct pool *pool, struct task *task)
{
    error_record(&task->err, ERR_SHUTTING_DOWN, "the service is shutting down; try again");
    TAILQ_REMOVE(queue_of(pool, task), task, link);
    task->state = TASK_ENDED;
    pthread_cond_signal(&task->ended);
}

static struct task *first_waiting(struct pool *pool)
{
    return TAILQ_EMPTY(&pool->stills) ? TAILQ_FIRST(&pool->sequences) : TAILQ_FIRST(&pool->stills);
}

/* The steps of a lane. Each is entered and left with the lock held. */

static void start_worker(struct lane *lane)
{
    struct pool *pool = lane->pool;
    struct error err = {0};
    if (lane->ready)
        log_line("a render worker was lost; starting another");
    pool->restarts += lane->ready;
    lane->ready = false;
    pthread_mutex_unlock(&pool->lock);
    bool ok = worker_init(&lane->worker, &pool->desc.worker, &err);
    pthread_mutex_lock(&pool->lock);

    if (!lane->started && ok)
        text_copy(pool->renderer, sizeof pool->renderer, lane->worker.renderer);
    else if (!lane->started)
        error_record_copy(&pool->start_error, &err);
    else if (!ok)
        log_line("%s", err.detail);
    lane->started = true;
    lane->ready = ok;
    lane->pid = lane->worker.child.pid;
    pthread_cond_broadcast(&pool->changed);
    for (double retry_ms = clock_now_ms() + CHECKUP_MS;
         !ok && !pool->stopping && clock_now_ms() < retry_ms;)
        wait_until(pool, &pool->changed, retry_ms);
}

static void pass_on_forgotten(struct lane *lane)
{
    struct buffer ids = lane->forgotten;
    lane->forgotten = (struct buffer){0};
    pthread_mutex_unlock(&lane->pool->lock);
    for (size_t i = 0; i < BUFFER_COUNT(&ids, uint64_t); i++)
        worker_forget(&lane->worker, BUFFER_ITEMS(&ids, uint64_t)[i]);
    buffer_finish(&ids);
    pthread_mutex_lock(&lane->pool->lock);
}

static void run_task(struct lane *lane, struct task *task)
{
    struct pool *pool = lane->pool;
    TAILQ_REMOVE(queue_of(pool, task), task, link);
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&pool->lock);

    const struct blob *flats[SCENE_MAX_MESHES];
    for (size_t i = 0; i < task->frame.mesh_count; i++)
        flats[i] = &task->models[i]->flat;
    double now_ms = clock_now_ms();
    task->times.queue_ms = now_ms - task->submitted_ms;
    worker_run(&lane->worker, &task->frame, flats, now_ms + pool->desc.timeout_s * 1e3, &task->part,
               &task->times.frame, &task->err);

    pthread_mutex_lock(&pool->lock);
    if (task->state == TASK_CANCELLED) {
        pthread_mutex_unlock(&pool->lock);
        free_task(task);
        pthread_mutex_lock(&pool->lock);
        return;
    }
    task->state = TASK_ENDED;
    pthread_cond_signal(&task->ended);
}

static void *run_lane(void *argument)
{
    struct lane *lane = argument;
    struct pool *pool = lane->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct task *task = first_waiting(pool);
        if (!worker_is_running(&lane->worker))
            start_worker(lane);
        else if (lane->forgotten.size > 0)
            pass_on_forgotten(lane);
        else if (!task)
            wait_until(pool, &pool->changed, clock_now_ms() + CHECKUP_MS);
        else
            run_task(lane, task);
    }
    pthread_mutex_unlock(&pool->lock);
    worker_finish(&lane->worker);
    return NULL;
}

static bool start_lanes(struct pool *pool, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    for (struct lane *lane = pool->lanes; lane < pool->lanes + pool->desc.workers; lane++) {
        lane->pool = pool;
        if (pthread_create(&lane->thread, NULL, run_lane, lane) != 0) {
            *lane = (struct lane){.started = true};
            error_record(&pool->start_error, ERR_INTERNAL,
                         "cannot start a thread; lower --workers");
        }
    }
    for (struct lane *lane = pool->lanes; lane < pool->lanes + pool->desc.workers; lane++)
        while (!lane->started)
            pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return pool->start_error.code == ERR_NONE || fail_with(err, &pool->start_error);
}

struct pool *pool_create(const struct pool_desc *desc, struct error *err)
{
    struct pool *pool = NEW(struct pool);
    *pool = (struct pool){.desc = *desc,
                          .lanes = memory_alloc(desc->workers, sizeof(struct lane)),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&pool->stills);
    TAILQ_INIT(&pool->sequences);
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
    for (struct task *task; (task = first_waiting(pool));)
        turn_away(pool, task);
    pthread_mutex_unlock(&pool->lock);
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pool_stop(pool);
    for (struct lane *lane = pool->lanes; lane < pool->lanes + pool->desc.workers; lane++)
        if (lane->pool)
            pthread_join(lane->thread, NULL);
    for (struct lane *lane = pool->lanes; lane < pool->lanes + pool->desc.workers; lane++)
        buffer_finish(&lane->forgotten);
    free(pool->lanes);
    free(pool);
}

int pool_size(const struct pool *pool)
{
    return pool->desc.workers;
}

const char *pool_renderer(const struct pool *pool)
{
    return pool->renderer;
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

static int length_of(const struct queue *queue)
{
    int length = 0;
    for (const struct task *task = TAILQ_FIRST(queue); task; task = TAILQ_NEXT(task, link))
        length++;
    return length;
}

struct pool_stats pool_stats(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct pool_stats stats = {
        .waiting_requests = MAX(pool->admitted - pool->desc.workers, 0),
        .queued_frames = length_of(&pool->stills) + length_of(&pool->sequences),
        .restarts = pool->restarts,
    };
    for (struct lane *lane = pool->lanes; lane < pool->lanes + pool->desc.workers; lane++) {
        stats.ready_workers += lane->ready;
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
    struct task *task = NEW(struct task);
    task->frame = *frame;
    task->submitted_ms = clock_now_ms();
    pthread_cond_init(&task->ended, NULL);
    for (size_t i = 0; i < frame->mesh_count; i++)
        task->models[i] = model_retain(models[i]);

    pthread_mutex_lock(&pool->lock);
    TAILQ_INSERT_TAIL(queue_of(pool, task), task, link);
    if (pool->stopping)
        turn_away(pool, task);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    return task;
}

bool pool_wait(struct pool *pool, struct task *task, double patience_ms)
{
    pthread_mutex_lock(&pool->lock);
    if (task->state != TASK_ENDED)
        wait_until(pool, &task->ended, clock_now_ms() + patience_ms);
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
    free_task(task);
    return ok;
}

void pool_cancel(struct pool *pool, struct task *task)
{
    pthread_mutex_lock(&pool->lock);
    bool running = task->state == TASK_RUNNING;
    if (task->state == TASK_QUEUED)
        TAILQ_REMOVE(queue_of(pool, task), task, link);
    task->state = TASK_CANCELLED;
    pthread_mutex_unlock(&pool->lock);
    if (!running)
        free_task(task);
}

void pool_forget(struct pool *pool, uint64_t model_id)
{
    pthread_mutex_lock(&pool->lock);
    for (int i = 0; i < pool->desc.workers; i++)
        *BUFFER_PUSH(&pool->lanes[i].forgotten, uint64_t) = model_id;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
}
