#include "import/sandbox/importer.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "asset/check.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "import/sandbox/parser.h"
#include "import/sandbox/sandbox.h"
#include "import/side_files/broker.h"

struct importer {
    struct import_limits limits;
    sem_t free_slots;
    atomic_bool stopping;
    pthread_mutex_t lock; /* Guards the servers. */
    struct child server;
    struct child step_server; /* The first STEP file starts it. */
};

/* The state of one call of importer_run. */
struct import {
    struct importer *importer;
    const struct upload *upload;
    double deadline_ms;
    bool with_step; /* A parser has found a STEP file in the upload. */
};

static bool is_cancelled(const void *context)
{
    const struct import *import = context;
    const struct upload *upload = import->upload;
    return import->importer->stopping || (upload->abandoned && upload->abandoned(upload->context));
}

static bool fail_cancelled(const struct importer *importer, struct error *err)
{
    return importer->stopping
               ? fail(err, ERR_SHUTTING_DOWN, "the service is shutting down; send the model again")
               : fail(err, ERR_CLIENT_LEFT, "the client closed its connection");
}

void importer_stop(struct importer *importer)
{
    importer->stopping = true;
}

static bool start_server(struct child *server, struct error *err)
{
    char *environment[3] = {0};
    size_t count = 0;
    for (char **entry = environ; *entry && count < 2; entry++)
        if (SANDBOX_SANITIZED && (text_starts_with(*entry, "ASAN_OPTIONS=") ||
                                  text_starts_with(*entry, "UBSAN_OPTIONS=")))
            environment[count++] = *entry;
    child_finish(server, 0);
    return child_init(server, IMPORTER_COMMAND, environment, err);
}

void importer_destroy(struct importer *importer)
{
    if (!importer)
        return;
    child_finish(&importer->server, CHILD_EXIT_MS);
    child_finish(&importer->step_server, CHILD_EXIT_MS);
    pthread_mutex_destroy(&importer->lock);
    sem_destroy(&importer->free_slots);
    free(importer);
}

static bool send_request(const struct import *import, const struct channel_fds *fds,
                         struct error *err)
{
    struct importer *importer = import->importer;
    const struct upload *upload = import->upload;
    struct parse_request request = {importer->limits, upload->to_keep, upload->dry_run,
                                    upload->broker ? upload->broker->max_bytes : 0,
                                    import->with_step};
    struct child *server = import->with_step ? &importer->step_server : &importer->server;
    pthread_mutex_lock(&importer->lock);
    bool sent = (server->pid && channel_send(server->channel, &request, sizeof request, fds)) ||
                (start_server(server, err) &&
                 (channel_send(server->channel, &request, sizeof request, fds) ||
                  fail_errno(err, "reach the importer")));
    pthread_mutex_unlock(&importer->lock);
    return sent;
}

static bool refuse_slow(const struct import_limits *limits, struct error *err)
{
    return fail(err, ERR_LIMIT,
                "the model was not read within %g seconds; simplify it, or raise --timeout",
                limits->timeout_s);
}

static bool explain_exit(const struct import_limits *limits, int status, struct error *err)
{
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGXCPU)
        return refuse_slow(limits, err);
    if (signal == SIGKILL)
        return fail(err, ERR_WORKER_LOST,
                    "the parser was killed, as happens when the machine runs out of memory; send "
                    "the model again");
    if (signal == SIGXFSZ || (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY))
        return fail(err, ERR_LIMIT,
                    "reading the model takes more than %" PRId64
                    " MiB of memory; simplify it, or raise --import-memory-mb",
                    limits->memory_mb);
    return fail(err, ERR_MODEL_UNREADABLE,
                "the parser stopped on this model (%s %d), so the file is probably damaged; export "
                "it again",
                signal ? "signal" : "exit status", signal ? signal : WEXITSTATUS(status));
}

static bool answer_lookup(struct broker *broker, int channel, const struct lookup *lookup,
                          struct error *err)
{
    const struct broker_file *file;
    struct blob bytes;
    if (!broker_find(broker, *lookup, &file, &bytes, err))
        return false;
    struct lookup_answer answer;
    memset(&answer, 0, sizeof answer); /* The padding goes to the parser too. */
    if (file) {
        answer.found = true;
        answer.index = (size_t)(file - broker->files);
        answer.size = bytes.size;
        text_copy(answer.name, sizeof answer.name, file->name);
    }
    /* This fails when the parser has died, which the next message then reports. */
    channel_send(channel, &answer, sizeof answer, &(struct channel_fds){bytes.fd > 0, {bytes.fd}});
    blob_finish(&bytes);
    return true;
}

/* Checks the time first, because a parser that keeps asking never lets the wait run out. */
static enum channel_result await_message(const struct import *import, int channel,
                                         struct parse_reply *reply, struct channel_fds *fds)
{
    if (clock_now_ms() >= import->deadline_ms)
        return CHANNEL_TIMEOUT;
    return channel_await(channel, reply, sizeof *reply, fds,
                         &(struct deadline){import->deadline_ms, is_cancelled, import});
}

/* Answers the parser's lookups until it has a result. Returns false without recording an error when
 * the server died before it could answer, or when the parser needs the STEP module. */
static bool await_reply(struct import *import, int channel, struct blob *sealed, struct error *err)
{
    const struct importer *importer = import->importer;
    struct broker *broker = import->upload->broker;
    struct parse_reply reply;
    struct channel_fds fds;
    enum channel_result result;
    while ((result = await_message(import, channel, &reply, &fds)) == CHANNEL_OK && broker &&
           reply.outcome == PARSE_LOOKUP) {
        channel_close_fds(&fds);
        if (!answer_lookup(broker, channel, &reply.lookup, err))
            return false;
    }
    if (result == CHANNEL_ABANDONED)
        return fail_cancelled(importer, err);
    if (result != CHANNEL_OK)
        return result == CHANNEL_TIMEOUT && refuse_slow(&importer->limits, err);
    if (reply.outcome == PARSE_DONE && fds.count == 1)
        return blob_adopt_sealed(sealed, fds.fds[0], err);
    channel_close_fds(&fds);
    if (reply.outcome == PARSE_EXITED && reply.wait_status == W_EXITCODE(EXIT_NEEDS_STEP, 0)) {
        import->with_step = true;
        return false;
    }
    return reply.outcome == PARSE_REFUSED ? fail_with(err, &reply.error)
                                          : explain_exit(&importer->limits, reply.wait_status, err);
}

static bool try_parse(struct import *import, int table, struct blob *sealed, struct error *err)
{
    const struct upload *upload = import->upload;
    int ends[2];
    if (!channel_open(ends, err))
        return false;
    struct channel_fds fds = {
        PARSER_FD_COUNT,
        {[PARSER_CHANNEL] = ends[1], [PARSER_BYTES] = upload->bytes->fd, [PARSER_TABLE] = table}};
    bool sent = send_request(import, &fds, err);
    close(ends[1]);
    bool ok = sent && await_reply(import, ends[0], sealed, err);
    close(ends[0]);
    return ok;
}

static bool run_parser(struct import *import, struct blob *sealed, struct error *err)
{
    enum { ATTEMPTS = 2 };
    const struct upload *upload = import->upload;
    struct blob table;
    if (!blob_init_copy(&table, upload->files, upload->file_count * sizeof *upload->files, err))
        return false;
    bool ok = false;
    /* A broker sends each file once, so a second parser would lack what the first was sent. */
    for (int i = 0; i < ATTEMPTS + import->with_step && !ok && err->code == ERR_NONE &&
                    !(upload->broker && upload->broker->file_count);
         i++)
        ok = try_parse(import, table.fd, sealed, err);
    blob_finish(&table);
    return ok || fail(err, ERR_WORKER_LOST, "the importer stopped; send the model again");
}

/* A parser that gets as far as refusing an empty file has entered its sandbox. */
static bool try_sandbox(struct importer *importer, struct error *err)
{
    enum { TIMEOUT_MS = 60000 };
    struct blob nothing, sealed = {0};
    struct error outcome = {0};
    if (!blob_init_copy(&nothing, "", 0, err))
        return false;
    struct upload upload = {&nothing, &(struct upload_file){.size = 0}, .file_count = 1};
    run_parser(&(struct import){importer, &upload, .deadline_ms = clock_now_ms() + TIMEOUT_MS},
               &sealed, &outcome);
    blob_finish(&sealed);
    blob_finish(&nothing);
    return outcome.code == ERR_MODEL_EMPTY ||
           fail(err, ERR_INTERNAL, "the sandbox for models does not work here: %.800s",
                outcome.detail);
}

struct importer *importer_create(const struct import_limits *limits, struct error *err)
{
    struct importer *importer = NEW(struct importer);
    importer->limits = *limits;
    sem_init(&importer->free_slots, 0, (unsigned)CLAMP(limits->parallel, 1, 4096));
    pthread_mutex_init(&importer->lock, NULL);
    if (start_server(&importer->server, err) && try_sandbox(importer, err))
        return importer;
    importer_destroy(importer);
    return NULL;
}

static bool check_upload(const struct upload *upload, struct error *err)
{
    if (upload->file_count == 0 || upload->bytes->fd == 0)
        return fail(err, ERR_MODEL_EMPTY, "the upload is empty; send a model file");
    for (size_t i = 0; i < upload->file_count; i++) {
        const struct upload_file *file = &upload->files[i];
        if (file->offset > upload->bytes->size || file->size > upload->bytes->size - file->offset ||
            !memchr(file->name, '\0', sizeof file->name))
            return fail(err, ERR_INTERNAL, "the list of an upload's files is damaged");
    }
    return true;
}

static bool acquire_slot(const struct import *import, struct error *err)
{
    struct importer *importer = import->importer;
    do {
        struct timespec until =
            clock_timespec(fmin(import->deadline_ms, clock_now_ms() + DEADLINE_POLL_MS));
        if (sem_clockwait(&importer->free_slots, CLOCK_MONOTONIC, &until) == 0)
            return true;
        if (is_cancelled(import))
            return fail_cancelled(importer, err);
    } while (clock_now_ms() < import->deadline_ms);
    return fail(err, ERR_DEADLINE,
                "the model waited %g seconds behind other uploads; try again, or raise --imports",
                importer->limits.timeout_s);
}

bool importer_run(struct importer *importer, const struct upload *upload, struct blob *sealed,
                  struct asset *asset, struct error *err)
{
    struct import import = {importer, upload,
                            .deadline_ms = clock_now_ms() + importer->limits.timeout_s * 1e3};
    *sealed = (struct blob){0};
    *asset = (struct asset){0};
    if (!check_upload(upload, err) || !acquire_slot(&import, err))
        return false;
    bool ok = run_parser(&import, sealed, err) && asset_open(asset, sealed, err);
    sem_post(&importer->free_slots);
    if (!ok)
        blob_finish(sealed);
    return ok;
}

void importer_find_files(struct importer *importer, const struct upload *upload)
{
    struct upload dry = *upload;
    struct blob sealed;
    struct asset asset;
    dry.dry_run = true;
    /* A dry run has no mesh to show, so it always ends in an error. */
    importer_run(importer, &dry, &sealed, &asset, &(struct error){0});
    asset_finish(&asset);
    blob_finish(&sealed);
}
