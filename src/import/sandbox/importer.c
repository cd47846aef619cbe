#include "import/sandbox/importer.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/queue.h>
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
#include "import/texture/avif.h"

#define QUICK_UPLOAD_BYTES (8 * MIB)
#define QUICK_CPU_S 0.3
/* Once a small upload has proved too much, more are likely behind it, and must not hold up the
 * rest. */
#define BRIEF_CPU_S 0.03
#define BRIEF_FOR_MS 5e3
#define LEAST_HEAP_BYTES (32 * MIB)

enum {
    GROWTH = 4
}; /* A parser that has run out of memory starts again with this many times more. */

TAILQ_HEAD(line, import);

struct importer {
    struct import_limits limits;
    uint64_t quick_bytes;
    atomic_bool stopping;
    pthread_mutex_t lock; /* Guards the servers. */
    struct child server;
    struct child library_server; /* The first STEP file or AVIF image starts it. */

    pthread_mutex_t slots_lock; /* Guards what follows. */
    pthread_cond_t slot_freed;
    int running; /* Without the quick one. */
    /* Those that cannot take the quick slot, oldest first. Small uploads leave the rest to them. */
    struct line line;
    /* The others, newest first, so that none waits behind a burst that came before it. */
    struct line small;
    bool quick_is_running;
    double brief_until_ms; /* Until then, quick parsers that others wait for get BRIEF_CPU_S. */
};

/* The state of one call of importer_run. Nobody knows what a model takes before it is read, so a
 * parser is held to a lease, and is started again with a larger one when that was too little. */
struct import {
    struct importer *importer;
    const struct upload *upload;
    double start_by_ms, deadline_ms;  /* For waiting, and for the running parser. */
    uint64_t heap_bytes, asset_bytes; /* For the next parser, unless it is a quick one. */
    TAILQ_ENTRY(import) link;
    bool may_be_quick;
    bool with_step, with_avif; /* A parser has found such a file in the upload. */

    /* These describe the running parser. */
    bool is_quick, is_brief, needs_retry;
    struct sandbox_limits sandbox;
    struct lease heap, asset, side_files;
};

static uint64_t max_heap_bytes(const struct importer *importer)
{
    uint64_t work = budget_limit(ACCOUNT_WORK);
    return MIN((uint64_t)importer->limits.memory_mb * MIB, work);
}

/* Half of the account, because a frame may need two models. */
static uint64_t max_asset_bytes(const struct importer *importer)
{
    uint64_t half = budget_limit(ACCOUNT_ASSETS) / 2;
    return MIN((uint64_t)importer->limits.memory_mb * MIB, half);
}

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

void importer_allow_quick(struct importer *importer, uint64_t heap_bytes)
{
    importer->quick_bytes = heap_bytes;
}

static bool start_server(struct child *server, struct error *err)
{
    char *environment[3] = {0};
    size_t count = 0;
    for (char **entry = environ; *entry && count < 2; entry++)
        if (MEMORY_SANITIZED && (text_starts_with(*entry, "ASAN_OPTIONS=") ||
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
    child_finish(&importer->library_server, CHILD_EXIT_MS);
    pthread_mutex_destroy(&importer->lock);
    free(importer);
}

static bool send_request(const struct import *import, const struct channel_fds *fds,
                         struct error *err)
{
    struct importer *importer = import->importer;
    const struct upload *upload = import->upload;
    struct parse_request request = {
        importer->limits,  upload->to_keep,
        upload->dry_run,   upload->broker ? upload->broker->max_bytes : 0,
        import->with_step, import->with_avif,
        import->sandbox};
    struct child *server =
        import->with_step || import->with_avif ? &importer->library_server : &importer->server;
    pthread_mutex_lock(&importer->lock);
    bool sent = (server->pid && channel_send(server->channel, &request, sizeof request, fds)) ||
                (start_server(server, err) &&
                 (channel_send(server->channel, &request, sizeof request, fds) ||
                  fail_errno(err, "reach the importer")));
    pthread_mutex_unlock(&importer->lock);
    return sent;
}

/* Asks for another parser with more of `*bytes`, unless this one had the most. */
static bool grow(struct import *import, uint64_t *bytes, uint64_t most, struct error *err)
{
    if (*bytes < most) {
        *bytes = MIN(*bytes * GROWTH, most);
        import->needs_retry = true;
        return false;
    }
    bool by_own_setting = most == (uint64_t)import->importer->limits.memory_mb * MIB;
    return fail(err, ERR_LIMIT,
                "reading the model takes more than %llu MiB of memory; simplify it, or raise %s",
                most / MIB,
                by_own_setting ? "--import-memory-mb, within --memory-mb" : "--memory-mb");
}

/* Always false. It records no error when it asks for another parser. */
static bool explain_exit(struct import *import, int status, struct error *err)
{
    const struct importer *importer = import->importer;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    bool is_slow = signal == SIGPROF || signal == SIGXCPU;
    bool is_out_of_heap = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY;
    import->needs_retry = import->is_quick && (is_slow || is_out_of_heap || signal == SIGXFSZ);
    if (import->needs_retry)
        return false;
    if (is_out_of_heap)
        return grow(import, &import->heap_bytes, max_heap_bytes(importer), err);
    if (signal == SIGXFSZ)
        return grow(import, &import->asset_bytes, max_asset_bytes(importer), err);
    if (is_slow)
        return fail(err, ERR_LIMIT,
                    "the model was not read within %g seconds; simplify it, or raise --timeout",
                    importer->limits.timeout_s);
    if (signal == SIGKILL)
        return fail(err, ERR_WORKER_LOST,
                    "the parser was killed, as happens when the machine runs out of memory; send "
                    "the model again");
    return fail(err, ERR_MODEL_UNREADABLE,
                "the parser stopped on this model (%s %d), so the file is probably damaged; export "
                "it again",
                signal ? "signal" : "exit status", signal ? signal : WEXITSTATUS(status));
}

static bool answer_lookup(struct import *import, int channel, const struct lookup *lookup,
                          struct error *err)
{
    struct broker *broker = import->upload->broker;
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
    /* The parser keeps the bytes mapped, so they stay in the budget until it has ended. */
    import->side_files.bytes += bytes.lease.bytes;
    bytes.lease.bytes = 0;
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
 * the server died before it could answer, or when the parser needs a library. */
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
        if (!answer_lookup(import, channel, &reply.lookup, err))
            return false;
    }
    if (result == CHANNEL_ABANDONED)
        return fail_cancelled(importer, err);
    if (result != CHANNEL_OK)
        return result == CHANNEL_TIMEOUT &&
               fail(err, ERR_DEADLINE,
                    "the machine was too busy to read the model within --timeout; try again");
    if (reply.outcome == PARSE_DONE && fds.count == 1)
        return blob_adopt_sealed(sealed, fds.fds[0], err);
    channel_close_fds(&fds);
    if (reply.outcome == PARSE_EXITED && reply.wait_status == W_EXITCODE(EXIT_NEEDS_STEP, 0)) {
        import->with_step = true;
        return false;
    }
    if (reply.outcome == PARSE_EXITED && reply.wait_status == W_EXITCODE(EXIT_NEEDS_AVIF, 0)) {
        import->with_avif = true;
        return false;
    }
    return reply.outcome == PARSE_REFUSED ? fail_with(err, &reply.error)
                                          : explain_exit(import, reply.wait_status, err);
}

/* A parser sends its result before its heap is gone. The server's next message says when it is. */
static void await_exit(int channel)
{
    struct parse_reply reply;
    struct channel_fds fds;
    if (channel_receive(channel, &reply, sizeof reply, &fds, clock_now_ms() + CHILD_EXIT_MS) ==
        CHANNEL_OK)
        channel_close_fds(&fds);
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
    if (ok && budget_has_waiters(ACCOUNT_WORK))
        await_exit(ends[0]);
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
    for (int i = 0; i < ATTEMPTS + import->with_step + import->with_avif && !ok &&
                    err->code == ERR_NONE && !import->needs_retry;
         i++) {
        if (upload->broker && upload->broker->lookup_count > 0)
            broker_rewind(upload->broker);
        ok = try_parse(import, table.fd, sealed, err);
    }
    blob_finish(&table);
    return ok || (!import->needs_retry &&
                  fail(err, ERR_WORKER_LOST, "the importer stopped; send the model again"));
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
    struct import import = {importer, &upload, .deadline_ms = clock_now_ms() + TIMEOUT_MS,
                            .sandbox = {LEAST_HEAP_BYTES, MIB, .cpu_s = TIMEOUT_MS / 1e3}};
    run_parser(&import, &sealed, &outcome);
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
    importer->limits.parallel = MAX(limits->parallel, 1);
    pthread_mutex_init(&importer->slots_lock, NULL);
    pthread_cond_init(&importer->slot_freed, NULL);
    TAILQ_INIT(&importer->line);
    TAILQ_INIT(&importer->small);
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

/* Takes the memory for an ordinary parser if it is free now. */
static bool try_memory(struct import *import)
{
    if (budget_try(&import->asset, import->asset_bytes) &&
        budget_try(&import->heap, import->heap_bytes))
        return true;
    budget_set(&import->asset, 0);
    return false;
}

/* Needs the lock of the slots. A small upload takes an ordinary slot only if it can start at once.
 */
static bool try_slot(struct import *import)
{
    struct importer *importer = import->importer;
    if (importer->running < importer->limits.parallel &&
        (import->may_be_quick ? TAILQ_EMPTY(&importer->line) && try_memory(import)
                              : TAILQ_FIRST(&importer->line) == import)) {
        importer->running++;
        return true;
    }
    import->is_quick = TAILQ_FIRST(&importer->small) == import && !importer->quick_is_running;
    importer->quick_is_running |= import->is_quick;
    return import->is_quick;
}

static bool acquire_slot(struct import *import, struct error *err)
{
    struct importer *importer = import->importer;
    bool taken;
    pthread_mutex_lock(&importer->slots_lock);
    if (import->may_be_quick)
        TAILQ_INSERT_HEAD(&importer->small, import, link);
    else
        TAILQ_INSERT_TAIL(&importer->line, import, link);
    while (!(taken = try_slot(import)) && !is_cancelled(import) &&
           clock_now_ms() < import->start_by_ms) {
        struct timespec until =
            clock_timespec(fmin(import->start_by_ms, clock_now_ms() + DEADLINE_POLL_MS));
        pthread_cond_clockwait(&importer->slot_freed, &importer->slots_lock, CLOCK_MONOTONIC,
                               &until);
    }
    TAILQ_REMOVE(import->may_be_quick ? &importer->small : &importer->line, import, link);
    pthread_cond_broadcast(&importer->slot_freed);
    import->is_brief = !TAILQ_EMPTY(&importer->small) && clock_now_ms() < importer->brief_until_ms;
    pthread_mutex_unlock(&importer->slots_lock);
    if (!taken && is_cancelled(import))
        return fail_cancelled(importer, err);
    return taken ||
           fail(err, ERR_DEADLINE,
                "the model waited %g seconds behind other uploads; try again, or raise --imports",
                importer->limits.timeout_s);
}

static void release_slot(struct import *import)
{
    struct importer *importer = import->importer;
    budget_set(&import->heap, 0);
    budget_set(&import->asset, 0);
    budget_set(&import->side_files, 0);
    pthread_mutex_lock(&importer->slots_lock);
    importer->running -= !import->is_quick;
    importer->quick_is_running &= !import->is_quick;
    if (import->is_quick && import->needs_retry && !import->is_brief)
        importer->brief_until_ms = clock_now_ms() + BRIEF_FOR_MS;
    pthread_mutex_unlock(&importer->slots_lock);
    pthread_cond_broadcast(&importer->slot_freed);
}

/* Decides the parser's limits, and waits until the budget covers them. */
static bool acquire_memory(struct import *import, struct error *err)
{
    const struct importer *importer = import->importer;
    struct sandbox_limits *sandbox = &import->sandbox;
    *sandbox = (struct sandbox_limits){import->heap_bytes, import->asset_bytes,
                                       .cpu_s = importer->limits.timeout_s};
    if (import->is_quick) {
        uint64_t small = budget_limit(ACCOUNT_SMALL_ASSETS) / 2;
        import->asset.account = ACCOUNT_SMALL_ASSETS;
        sandbox->memory_bytes = MIN(importer->quick_bytes, import->heap_bytes);
        sandbox->file_bytes = MIN(small, import->asset_bytes);
        sandbox->cpu_s = fmin(sandbox->cpu_s, import->is_brief ? BRIEF_CPU_S : QUICK_CPU_S);
    }
    struct deadline deadline = {import->start_by_ms, is_cancelled, import};
    struct error cause = {0};
    if (budget_wait(&import->asset, sandbox->file_bytes, &deadline, &cause) &&
        (import->is_quick || budget_wait(&import->heap, sandbox->memory_bytes, &deadline, &cause)))
        return true;
    return cause.code == ERR_CLIENT_LEFT ? fail_cancelled(importer, err) : fail_with(err, &cause);
}

static bool attempt(struct import *import, struct blob *sealed, struct error *err)
{
    import->is_quick = import->needs_retry = false;
    import->asset.account = ACCOUNT_ASSETS;
    if (!acquire_slot(import, err))
        return false;
    bool ok = acquire_memory(import, err);

    /* Only its own processor time counts against a model. The clock ends a parser that gets little.
     */
    double started_ms = clock_now_ms();
    import->deadline_ms = started_ms + (2 * import->importer->limits.timeout_s + 1) * 1e3;
    ok = ok && run_parser(import, sealed, err);
    if (ok) {
        budget_set(&import->asset, sealed->size);
        sealed->lease = import->asset;
        import->asset.bytes = 0;
    }
    release_slot(import);
    import->start_by_ms += clock_now_ms() - started_ms;
    import->may_be_quick = false;
    return ok;
}

/* The first leases are a fair part of the accounts, so that with ample memory one parser is enough.
 */
static void plan(struct import *import)
{
    const struct importer *importer = import->importer;
    uint64_t size = import->upload->bytes->size, parts = 4 * (uint64_t)importer->limits.parallel;
    uint64_t heap = budget_limit(ACCOUNT_WORK) / parts,
             asset = budget_limit(ACCOUNT_ASSETS) / parts;
    uint64_t most_heap = max_heap_bytes(importer), most_asset = max_asset_bytes(importer);
    import->heap_bytes = MIN(MAX(heap, LEAST_HEAP_BYTES + 8 * size), most_heap);
    import->asset_bytes =
        MIN(MAX(asset, importer->limits.texture_bytes + 2 * size + MIB), most_asset);
    import->may_be_quick = importer->quick_bytes > 0 && size <= QUICK_UPLOAD_BYTES;
    import->start_by_ms = clock_now_ms() + importer->limits.timeout_s * 1e3;
}

bool importer_run(struct importer *importer, const struct upload *upload, struct blob *sealed,
                  struct asset *asset, struct error *err)
{
    struct import import = {importer, upload, .heap.account = ACCOUNT_WORK,
                            .side_files.account = ACCOUNT_BUFFERS};
    *sealed = (struct blob){0};
    *asset = (struct asset){0};
    if (!check_upload(upload, err))
        return false;
    plan(&import);
    while (!attempt(&import, sealed, err))
        if (!import.needs_retry)
            return false;
    if (asset_open(asset, sealed, err))
        return true;
    blob_finish(sealed);
    return false;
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
