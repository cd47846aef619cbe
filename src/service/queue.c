#include "service/queue.h"

#include "base/clock.h"
#include "base/memory.h"

enum { MAX_STILLS_IN_A_ROW = 8 };

struct task *task_create(const struct frame *frame, struct model *const *models)
{
    struct task *task = NEW(struct task);
    task->frame = *frame;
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
    blob_finish(&task->part);
    pthread_cond_destroy(&task->ended);
    free(task);
}

void queue_init(struct queue *queue)
{
    *queue = (struct queue){0};
    TAILQ_INIT(&queue->stills);
    TAILQ_INIT(&queue->sequences);
}

static struct task_queue *queue_of(struct queue *queue, const struct task *task)
{
    return task->frame.encoding.sequence ? &queue->sequences : &queue->stills;
}

void queue_add(struct queue *queue, struct task *task)
{
    TAILQ_INSERT_TAIL(queue_of(queue, task), task, link);
    queue->length++;
}

void queue_remove(struct queue *queue, struct task *task)
{
    TAILQ_REMOVE(queue_of(queue, task), task, link);
    queue->length--;
}

struct task *queue_take_still(struct queue *queue)
{
    struct task *task = TAILQ_FIRST(&queue->stills);
    if (task)
        queue_remove(queue, task);
    return task;
}

struct task *queue_take(struct queue *queue)
{
    struct task *task = TAILQ_FIRST(&queue->sequences);
    if (!task || (!TAILQ_EMPTY(&queue->stills) && queue->stills_in_a_row++ < MAX_STILLS_IN_A_ROW))
        return queue_take_still(queue);
    queue->stills_in_a_row = 0;
    queue_remove(queue, task);
    return task;
}
