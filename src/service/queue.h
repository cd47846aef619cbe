/* The frames that wait for a worker, and the order in which they are drawn. The pool's lock guards
 * all of it. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "service/cost.h"
#include "service/pool.h"

enum task_state { TASK_QUEUED, TASK_RUNNING, TASK_CANCELLED, TASK_ENDED };

struct task {
    TAILQ_ENTRY(task) link;
    enum task_state state;
    pthread_cond_t ended;
    struct frame frame;
    const struct effect *effect;
    struct model *models[SCENE_MAX_MESHES];
    double submitted_ms, cancelled_ms;
    struct cost cost;
    bool is_light;     /* The spare can draw it, in a moment. */
    bool is_for_spare; /* The other workers have no memory for it now. */

    struct blob part;
    struct task_times times;
    struct error err;
};

struct task *task_create(const struct frame *frame, const struct effect *effect,
                         struct model *const *models);

/* Call it without the pool's lock, because releasing a model takes that lock. */
void task_destroy(struct task *task);

TAILQ_HEAD(task_queue, task);

struct queue {
    struct task_queue tasks;
    int length;
};

void queue_init(struct queue *queue);

/* Keeps the tasks in the order in which to draw them. A costly frame, or one of a sequence, counts
 * as if it had come a little later. Cheap stills therefore go first, but nothing waits forever. */
void queue_add(struct queue *queue, struct task *task);
void queue_remove(struct queue *queue, struct task *task);
