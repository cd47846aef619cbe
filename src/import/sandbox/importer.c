/* Admission: when a parser may run, and with how much memory and time. */
#include "import/sandbox/importer.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/wait.h>

#include "asset/check.h"
#include "base/clock.h"
#include "base/machine.h"
#include "base/macros.h"
#include "base/memory.h"
#include "import/sandbox/client.h"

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
    int cores;
    struct parser_servers servers;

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
    double start_by_ms;               /* The deadline for waiting. */
    uint64_t heap_bytes, asset_bytes; /* For the next parser, unless it is a quick one. */
    TAILQ_ENTRY(import) link;
    bool may_be_quick;
    struct parser_call call;

    /* These describe the running parser. */
    bool is_quick, is_brief, needs_retry;
    struct lease heap, asset;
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

void importer_destroy(struct importer *importer)
{
    if (!importer)
        return;
    parser_servers_finish(&importer->servers);
    free(importer);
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

static bool run_parser(struct import *import, double timeout_ms, struct blob *sealed,
                       struct error *err)
{
    struct importer *importer = import->importer;
    struct parser_call *call = &import->call;
    call->upload = import->upload;
    call->request.limits = importer->limits;
    call->request.cores = importer->cores;
    call->deadline = (struct deadline){clock_now_ms() + timeout_ms, is_cancelled, import};
    enum parser_result result = parser_call(&importer->servers, call, sealed, err);
    if (result == PARSER_DIED)
        return explain_exit(import, call->wait_status, err);
    return result == PARSER_ABANDONED ? fail_cancelled(importer, err) : result == PARSER_SUCCEEDED;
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
    struct import import = {
        importer, &upload,
        .call.request.sandbox = {LEAST_HEAP_BYTES, MIB, .cpu_s = TIMEOUT_MS / 1e3}};
    run_parser(&import, TIMEOUT_MS, &sealed, &outcome);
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
    importer->cores = machine_cores();
    parser_servers_init(&importer->servers);
    if (try_sandbox(importer, err))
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
    budget_set(&import->call.side_files, 0);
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
    struct sandbox_limits *sandbox = &import->call.request.sandbox;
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
    double timeout_ms = (2 * import->importer->limits.timeout_s + 1) * 1e3;
    ok = ok && run_parser(import, timeout_ms, sealed, err);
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
                            .call.side_files.account = ACCOUNT_BUFFERS};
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
