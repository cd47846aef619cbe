#include "service/backlog.h"

#include "base/clock.h"
#include "base/memory.h"

enum { MAX_OVERTAKES = 8 };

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

void backlog_init(struct backlog *backlog)
{
    *backlog = (struct backlog){0};
    TAILQ_INIT(&backlog->stills);
    TAILQ_INIT(&backlog->sequences);
}

static struct task_queue *queue_of(struct backlog *backlog, const struct task *task)
{
    return task->frame.encoding.sequence ? &backlog->sequences : &backlog->stills;
}

void backlog_add(struct backlog *backlog, struct task *task)
{
    TAILQ_INSERT_TAIL(queue_of(backlog, task), task, link);
    backlog->length++;
}

void backlog_remove(struct backlog *backlog, struct task *task)
{
    TAILQ_REMOVE(queue_of(backlog, task), task, link);
    backlog->length--;
}

struct task *backlog_take_still(struct backlog *backlog)
{
    struct task *task = TAILQ_FIRST(&backlog->stills);
    if (task)
        backlog_remove(backlog, task);
    return task;
}

struct task *backlog_take(struct backlog *backlog)
{
    struct task *task = TAILQ_FIRST(&backlog->sequences);
    if (!task || (!TAILQ_EMPTY(&backlog->stills) && backlog->overtakes++ < MAX_OVERTAKES))
        return backlog_take_still(backlog);
    backlog->overtakes = 0;
    backlog_remove(backlog, task);
    return task;
}
