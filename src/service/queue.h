/* The frames that wait for a worker, and the order in which they are drawn. The pool's lock guards
 * all of it. */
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

/* Call it without the pool's lock, because releasing a model takes that lock. */
void task_destroy(struct task *task);

TAILQ_HEAD(task_queue, task);

struct queue {
    struct task_queue stills, sequences;
    int length;
    int stills_in_a_row; /* Stills taken in a row while a sequence waited. */
};

void queue_init(struct queue *queue);
void queue_add(struct queue *queue, struct task *task);
void queue_remove(struct queue *queue, struct task *task);

/* Removes and returns the next task, or NULL when there is none. Stills go first, but only a few in
 * a row, so that sequences keep moving under any load. */
struct task *queue_take(struct queue *queue);
struct task *queue_take_still(struct queue *queue);
