#include "service/worker.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "render/device.h"

/* The daemon sends a worker_desc and gets a greeting; then one order at a time, and its outcome. */

struct greeting {
    struct error err;
    struct device_name name;
};

/* A frame comes with a descriptor for each of its meshes. */
struct order {
    uint64_t forget_id; /* When not 0, the order is only to forget this mesh. */
    struct frame frame;
};

/* A frame's comes with the part's descriptor, unless it has an error. */
struct outcome {
    struct error err;
    struct frame_times times;
};

/* The daemon's end. */

static bool spawn(struct child *child, int threads, struct error *err)
{
    char thread_count[32];
    snprintf(thread_count, sizeof thread_count, "LP_NUM_THREADS=%d", threads);
    struct buffer environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, "FACETD_"))
            *BUFFER_PUSH(&environment, char *) = *variable;
    if (!getenv("LP_NUM_THREADS"))
        *BUFFER_PUSH(&environment, char *) = thread_count;
    *BUFFER_PUSH(&environment, char *) = NULL;
    bool ok = child_init(child, WORKER_COMMAND, BUFFER_ITEMS(&environment, char *), err);
    buffer_finish(&environment);
    return ok;
}

static bool greet(struct worker *worker, const struct worker_desc *desc,
                  const struct deadline *deadline, struct error *err)
{
    struct greeting greeting;
    struct channel_fds none;
    if (!channel_send(worker->child.channel, desc, sizeof *desc,
                      &(struct channel_fds){1, {desc->effects_fd}}) ||
        channel_await(worker->child.channel, &greeting, sizeof greeting, &none, deadline) !=
            CHANNEL_OK)
        return fail(err, ERR_WORKER_LOST, "a render worker stopped while it was starting");
    worker->name = greeting.name;
    return greeting.err.code == ERR_NONE || fail_with(err, &greeting.err);
}

bool worker_init(struct worker *worker, const struct worker_desc *desc,
                 const struct deadline *deadline, struct error *err)
{
    if (spawn(&worker->child, desc->threads, err) && greet(worker, desc, deadline, err))
        return true;
    worker_finish(worker);
    return false;
}

void worker_finish(struct worker *worker)
{
    child_finish(&worker->child, CHILD_EXIT_MS);
}

bool worker_is_running(struct worker *worker)
{
    struct pollfd hangup = {.fd = worker->child.channel};
    if (worker->child.pid && poll(&hangup, 1, 0) > 0)
        child_finish(&worker->child, 0);
    return worker->child.pid;
}

static bool command(struct worker *worker, const struct order *order, struct channel_fds *fds,
                    const struct deadline *deadline, struct outcome *outcome, struct error *err)
{
    int channel = worker->child.channel;
    enum channel_result result =
        worker->child.pid && channel_send(channel, order, sizeof *order, fds)
            ? channel_await(channel, outcome, sizeof *outcome, fds, deadline)
            : CHANNEL_CLOSED;
    if (result == CHANNEL_OK)
        return true;
    child_finish(&worker->child, 0);
    if (result == CHANNEL_TIMEOUT)
        error_record(err, ERR_DEADLINE,
                     "the frame was not drawn within --timeout; ask for fewer pixels or pieces");
    else if (result == CHANNEL_ABANDONED)
        error_record(err, ERR_SHUTTING_DOWN, "the service is shutting down; try again");
    else
        error_record(err, ERR_WORKER_LOST, "the render worker was lost; try again");
    return false;
}

bool worker_run(struct worker *worker, const struct frame *frame, const struct blob *const *flats,
                const struct deadline *deadline, struct blob *part, struct frame_times *times,
                struct error *err)
{
    struct channel_fds fds = {.count = frame->mesh_count};
    for (size_t i = 0; i < frame->mesh_count; i++)
        fds.fds[i] = flats[i]->fd;
    struct outcome outcome;
    if (!command(worker, &(struct order){.frame = *frame}, &fds, deadline, &outcome, err))
        return false;
    *times = outcome.times;
    return fds.count == 1 ? blob_adopt_sealed(part, fds.fds[0], err) : fail_with(err, &outcome.err);
}

void worker_forget(struct worker *worker, uint64_t mesh_id, const struct deadline *deadline)
{
    command(worker, &(struct order){.forget_id = mesh_id}, &(struct channel_fds){0}, deadline,
            &(struct outcome){0}, &(struct error){0});
}

/* The worker's end. */

static void answer(struct renderer *renderer, const struct frame *frame,
                   const struct channel_fds *fds)
{
    struct outcome outcome = {0};
    struct blob flats[SCENE_MAX_MESHES] = {0}, part = {0};
    struct mesh meshes[SCENE_MAX_MESHES];
    for (size_t i = 0; i < fds->count; i++)
        if (blob_adopt(&flats[i], fds->fds[i], &outcome.err))
            mesh_view(&meshes[i], &flats[i]);
    bool ok = outcome.err.code == ERR_NONE &&
              renderer_run(renderer, frame, meshes, &part, &outcome.times, &outcome.err);
    channel_send(CHILD_CHANNEL, &outcome, sizeof outcome, &(struct channel_fds){ok, {part.fd}});
    blob_finish(&part);
    for (size_t i = 0; i < fds->count; i++)
        blob_finish(&flats[i]);
    renderer_tidy(&outcome.times);
}

static void forget(struct renderer *renderer, uint64_t mesh_id)
{
    renderer_forget(renderer, mesh_id);
    channel_send(CHILD_CHANNEL, &(struct outcome){0}, sizeof(struct outcome), NULL);
}

static void serve(struct renderer *renderer)
{
    struct order order;
    struct channel_fds fds;
    while (channel_receive(CHILD_CHANNEL, &order, sizeof order, &fds, NO_DEADLINE) == CHANNEL_OK) {
        if (order.forget_id)
            forget(renderer, order.forget_id);
        else
            answer(renderer, &order.frame, &fds);
    }
}

int worker_main(void)
{
    /* Where SIGTERM goes to the whole service, the daemon needs its workers to drain. */
    signal(SIGTERM, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "facetd-worker");
    struct worker_desc desc;
    struct channel_fds fds;
    if (channel_receive(CHILD_CHANNEL, &desc, sizeof desc, &fds, NO_DEADLINE) != CHANNEL_OK)
        return EXIT_FAILURE;

    struct greeting greeting = {0};
    struct catalog catalog = {0};
    struct blob pack;
    bool listed = blob_adopt(&pack, fds.fds[0], &greeting.err) &&
                  catalog_init(&catalog, &pack, &greeting.err);
    blob_finish(&pack);
    struct renderer *renderer =
        listed ? renderer_create(&catalog, &desc.renderer, &greeting.err) : NULL;
    if (renderer)
        greeting.name = device_name();
    if (channel_send(CHILD_CHANNEL, &greeting, sizeof greeting, NULL) && renderer)
        serve(renderer);
    renderer_destroy(renderer);
    catalog_finish(&catalog);
    return greeting.err.code == ERR_NONE ? EXIT_SUCCESS : EXIT_FAILURE;
}
