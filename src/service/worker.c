#include "service/worker.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "image/dataset.h"
#include "service/worker_main.h"

static bool spawn(struct child *child, const struct renderer_desc *desc, struct error *err)
{
    /* Linux often wakes two of llvmpipe's threads on one core, and a spare one then uses the idle
     * core. */
    char thread_count[32];
    snprintf(thread_count, sizeof thread_count, "LP_NUM_THREADS=%d",
             desc->threads > 1 ? desc->threads + 1 : 0);
    struct buffer environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, "FACETD_") && !text_starts_with(*variable, "AWS_"))
            *BUFFER_PUSH(&environment, char *) = *variable;
    if (!getenv("LP_NUM_THREADS"))
        *BUFFER_PUSH(&environment, char *) = thread_count;
    /* A daemon's workers would stay larger when idle, and have long since touched their pages. */
    if (desc->skip_warm_up && !getenv("GLIBC_TUNABLES"))
        *BUFFER_PUSH(&environment, char *) = MEMORY_HUGE_PAGES;
    *BUFFER_PUSH(&environment, char *) = NULL;
    bool ok = child_init(child, WORKER_COMMAND, BUFFER_ITEMS(&environment, char *), err);
    buffer_finish(&environment);
    return ok;
}

static bool handshake(struct worker *worker, const struct worker_desc *desc,
                      const struct deadline *deadline, struct error *err)
{
    struct worker_hello hello;
    struct channel_fds none;
    if (!channel_send(worker->child.channel, desc, sizeof *desc,
                      &(struct channel_fds){1, {desc->environments_fd}}) ||
        channel_await(worker->child.channel, &hello, sizeof hello, &none, deadline) != CHANNEL_OK)
        return fail(err, ERR_WORKER_LOST, "a render worker stopped while it was starting");
    worker->name = hello.name;
    worker->at_start = machine_process_memory(worker->child.pid);
    return hello.err.code == ERR_NONE || fail_with(err, &hello.err);
}

bool worker_init(struct worker *worker, const struct worker_desc *desc,
                 const struct deadline *deadline, struct error *err)
{
    *worker = (struct worker){0};
    if (spawn(&worker->child, &desc->renderer, err) && handshake(worker, desc, deadline, err))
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

static bool send_request(struct worker *worker, const struct worker_request *request,
                         struct channel_fds *fds, const struct deadline *deadline,
                         struct worker_reply *reply, struct error *err)
{
    int channel = worker->child.channel;
    enum channel_result result =
        worker->child.pid && channel_send(channel, request, sizeof *request, fds)
            ? channel_await(channel, reply, sizeof *reply, fds, deadline)
            : CHANNEL_CLOSED;
    if (result == CHANNEL_OK) {
        worker->cached_bytes = reply->cached_bytes;
        return true;
    }
    /* LLVM maps its code by itself, and aborts when that fails. */
    int status = child_finish(&worker->child, 0);
    worker->ran_out_of_memory =
        WIFEXITED(status) ? WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY : WTERMSIG(status) == SIGABRT;
    if (result == CHANNEL_TIMEOUT)
        error_record(err, ERR_DEADLINE,
                     "the frame was not drawn within --timeout; ask for fewer pixels or pieces");
    else if (result == CHANNEL_ABANDONED)
        error_record(err, ERR_SHUTTING_DOWN, "the service is shutting down; try again");
    else
        error_record(err, ERR_WORKER_LOST, "the render worker was lost; try again");
    return false;
}

uint64_t worker_growth(const struct worker *worker)
{
    if (!worker->child.pid || MEMORY_SANITIZED)
        return 0;
    uint64_t now = machine_process_memory(worker->child.pid).data_bytes;
    return now - MIN(worker->at_start.data_bytes, now);
}

uint64_t worker_waste(const struct worker *worker)
{
    if (!worker->child.pid || MEMORY_SANITIZED)
        return 0;
    uint64_t now = machine_process_memory(worker->child.pid).private_bytes;
    return now - MIN(worker->at_start.private_bytes + worker->cached_bytes, now);
}

static void limit_growth(struct worker *worker, uint64_t bytes)
{
    struct rlimit limit;
    pid_t pid = worker->child.pid;
    bytes += worker->at_start.data_bytes;
    if (pid && !MEMORY_SANITIZED && prlimit(pid, RLIMIT_DATA, NULL, &limit) == 0)
        prlimit(pid, RLIMIT_DATA, &(struct rlimit){MIN(bytes, limit.rlim_max), limit.rlim_max},
                NULL);
}

/* The part is a file, which RLIMIT_DATA leaves out. An export is written straight into it, and a
 * cell of a sheet and a frame's arrays are not compressed. */
static uint64_t output_share(const struct frame *frame, uint64_t max_bytes)
{
    if (frame->kind == FRAME_FILE && scene_exports_geometry(&frame->scene))
        return max_bytes / 2;
    const struct encoding *encoding = &frame->encoding;
    uint64_t pixels =
        frame->kind == FRAME_FILE ? (uint64_t)encoding->width * (uint64_t)encoding->height : 0;
    return max_bytes / (encoding->format == IMAGE_SHEET ? 3 : 6) +
           MIN(pixels * (uint64_t)dataset_pixel_bytes(encoding->channels), max_bytes / 2);
}

bool worker_run(struct worker *worker, const struct frame *frame, const struct effect *effect,
                const struct blob *const *blobs, uint64_t max_bytes,
                const struct deadline *deadline, struct blob *part, struct frame_times *times,
                struct error *err)
{
    struct channel_fds fds = {.count = frame->mesh_count};
    for (size_t i = 0; i < frame->mesh_count; i++)
        fds.fds[i] = blobs[i]->fd;
    if (!effect_is_built_in(effect))
        fds.fds[fds.count++] = effect->shared.fd;
    struct worker_request request = {WORKER_DRAW, .output_bytes = output_share(frame, max_bytes),
                                     .frame = *frame};
    struct worker_reply reply;
    limit_growth(worker, max_bytes - request.output_bytes);
    if (!send_request(worker, &request, &fds, deadline, &reply, err))
        return false;
    if (reply.is_broken)
        child_finish(&worker->child, 0);
    *times = reply.times;
    return fds.count == 1 ? blob_adopt_sealed(part, fds.fds[0], err) : fail_with(err, &reply.err);
}

void worker_forget(struct worker *worker, uint64_t id, const struct deadline *deadline)
{
    send_request(worker, &(struct worker_request){WORKER_FORGET, .forget_id = id},
                 &(struct channel_fds){0}, deadline, &(struct worker_reply){0}, &(struct error){0});
}

void worker_free_memory(struct worker *worker, enum worker_order order,
                        const struct deadline *deadline)
{
    send_request(worker, &(struct worker_request){.order = order}, &(struct channel_fds){0},
                 deadline, &(struct worker_reply){0}, &(struct error){0});
}
