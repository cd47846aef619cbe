/* The frames that wait for a worker, and whose turn it is. The pool's lock guards all of it. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "service/pool.h"

enum task_state { TASK_QUEUED, TASK_RUNNING, TASK_CANCELLED, TASK_ENDED };

struct task {
    TAILQ_ENTRY(task) link;
    enum task_state state;
    pthread_cond_t ended;
    struct frame frame;
    struct model *models[SCENE_MAX_MESHES];
    double submitted_ms, cancelled_ms;

    struct blob part;
    struct task_times times;
    struct error err;
};

struct task *task_create(const struct frame *frame, struct model *const *models);

/* Not under the pool's lock, which releasing a model takes. */
void task_destroy(struct task *task);

TAILQ_HEAD(task_queue, task);

struct queue {
    struct task_queue stills, sequences;
    int length;
    int overtakes; /* Stills taken in a row while a sequence waited. */
};

void queue_init(struct queue *queue);
void queue_add(struct queue *queue, struct task *task);
void queue_remove(struct queue *queue, struct task *task);

/* Removes the task whose turn it is; NULL when there is none. Stills go first, but only a few in a
 * row, so that sequences keep moving under any load. */
struct task *queue_take(struct queue *queue);
struct task *queue_take_still(struct queue *queue);
