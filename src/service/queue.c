#include "service/queue.h"

#include "base/clock.h"
#include "base/memory.h"

#define DELAY_PER_COST 10.0
#define SEQUENCE_DELAY_MS 100.0
#define MAX_DELAY_MS 2e3

struct task *task_create(const struct frame *frame, const struct effect *effect,
                         struct model *const *models)
{
    struct task *task = NEW(struct task);
    task->frame = *frame;
    task->effect = effect_retain(effect);
    task->cost = cost_of_frame(frame, effect, models);
    task->submitted_ms = clock_now_ms();
    pthread_cond_init(&task->ended, NULL);
    for (size_t i = 0; i < frame->mesh_count; i++)
        task->models[i] = model_retain(models[i]);
    return task;
}

void task_destroy(struct task *task)
{
    for (size_t i = 0; i < task->frame.mesh_count; i++)
        model_release(task->models[i]);
    effect_release(task->effect);
    blob_finish(&task->part);
    pthread_cond_destroy(&task->ended);
    free(task);
}

void queue_init(struct queue *queue)
{
    *queue = (struct queue){0};
    TAILQ_INIT(&queue->tasks);
}

static double due_ms(const struct task *task)
{
    double delay_ms =
        DELAY_PER_COST * task->cost.ms + (task->frame.encoding.sequence ? SEQUENCE_DELAY_MS : 0);
    return task->submitted_ms + fmin(delay_ms, MAX_DELAY_MS);
}

void queue_add(struct queue *queue, struct task *task)
{
    struct task *before = TAILQ_LAST(&queue->tasks, task_queue);
    while (before && due_ms(before) > due_ms(task))
        before = TAILQ_PREV(before, task_queue, link);
    if (before)
        TAILQ_INSERT_AFTER(&queue->tasks, before, task, link);
    else
        TAILQ_INSERT_HEAD(&queue->tasks, task, link);
    task->state = TASK_QUEUED;
    queue->length++;
}

void queue_remove(struct queue *queue, struct task *task)
{
    TAILQ_REMOVE(&queue->tasks, task, link);
    queue->length--;
}
