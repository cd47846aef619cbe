#include "import/sandbox/parser.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "import/import.h"
#include "import/sandbox/sandbox.h"
#include "import/side_files/resolver.h"

enum { FIRST_FD = STDERR_FILENO + 1 };

/* Moves the request's descriptors to FIRST_FD and up, and closes those of the server and other
 * requests. */
static bool keep_only(const struct channel_fds *fds)
{
    int copies[PARSER_FD_COUNT];
    for (int i = 0; i < PARSER_FD_COUNT; i++)
        copies[i] = fcntl(fds->fds[i], F_DUPFD, FIRST_FD + PARSER_FD_COUNT);
    for (int i = 0; i < PARSER_FD_COUNT; i++)
        if (dup2(copies[i], FIRST_FD + i) < 0)
            return false;
    closefrom(FIRST_FD + PARSER_FD_COUNT);
    /* Standard output is /dev/null. Standard error goes there too, so that a parser cannot write to
     * the log, except in a build with sanitizers. */
    return MEMORY_SANITIZED || dup2(STDOUT_FILENO, STDERR_FILENO) >= 0;
}

/* Maps the file and closes its descriptor, with which a parser could change an upload on disk. */
static bool map_input(struct blob *blob, int fd, struct error *err)
{
    return blob_adopt(blob, fd, err) && (close(fd) == 0 || fail_errno(err, "close an upload"));
}

/* Asks the daemon. `context` is an array of UPLOAD_MAX_FILES files: those received so far. When a
 * lookup fails, the daemon reports why and closes the channel. */
static const struct source_file *ask_broker(void *context, const struct lookup *lookup)
{
    int channel = FIRST_FD + PARSER_CHANNEL;
    struct parse_reply question = {.outcome = PARSE_LOOKUP, .lookup = *lookup};
    struct lookup_answer answer;
    struct channel_fds fds;
    if (!channel_send(channel, &question, sizeof question, NULL) ||
        channel_receive(channel, &answer, sizeof answer, &fds, NO_DEADLINE) != CHANNEL_OK)
        _exit(EXIT_FAILURE);
    if (!answer.found)
        return NULL;
    struct source_file *file = (struct source_file *)context + answer.index;
    if (fds.count > 0) {
        /* blob_adopt would measure the file, which the sandbox denies. */
        struct blob blob = {.size = answer.size, .fd = fds.fds[0]};
        if (!blob_seal(&blob, &(struct error){0}))
            _exit(EXIT_OUT_OF_MEMORY);
        *file = (struct source_file){memory_strdup(answer.name), {blob.data, blob.size}};
        channel_close_fds(&fds);
    }
    return file;
}

static occt_reader *step_module;

static occt_reader *require_step(void)
{
    if (!step_module)
        _exit(EXIT_NEEDS_STEP);
    return step_module;
}

static bool read_upload(const struct parse_request *request, const struct blob *bytes,
                        const struct blob *table, struct thread_pool *threads, struct blob *sealed,
                        struct error *err)
{
    const struct upload_file *entries = (const void *)table->data;
    size_t count = table->size / sizeof *entries;
    struct source_file *files = memory_alloc(count, sizeof *files);
    for (size_t i = 0; i < count; i++)
        files[i] = (struct source_file){entries[i].name,
                                        {bytes->data + entries[i].offset, entries[i].size}};
    struct source_file received[UPLOAD_MAX_FILES];
    struct resolver broker = {.find = ask_broker, .context = received};
    struct source source = {
        .model = files[0],
        .side_files = files + 1,
        .side_file_count = count - 1,
        .limits = &request->limits,
        .threads = threads,
        .to_keep = request->to_keep,
        .dry_run = request->dry_run,
        .resolver = request->broker_bytes ? &broker : NULL,
        .require_step = require_step,
    };
    bool ok = import_asset(&source, sealed, err);
    free(files);
    return ok;
}

/* Every page is new to a fresh process, and must be cleared. Freed memory is kept, to be used
 * again. */
static void keep_freed_memory(void)
{
    enum { LARGEST_KEPT = 32 * MIB };
    mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT);
    mallopt(M_TRIM_THRESHOLD, 4 * LARGEST_KEPT);
}

/* The sandbox forbids new threads, so those that decode images are started before it. Returns NULL
 * where they cannot help, or where memory is too short to decode several images at once. */
static struct thread_pool *start_threads(const struct parse_request *request, size_t upload_size)
{
    enum { MAX_THREADS = 4, LEAST_UPLOAD = MIB / 8, LEAST_HEAP = 128 * MIB };
    if (request->cores < 2 || request->dry_run || request->with_step ||
        request->sandbox.memory_bytes < LEAST_HEAP ||
        upload_size + request->broker_bytes < LEAST_UPLOAD)
        return NULL;
    /* Another arena would take addresses, which are limited, and would not share freed memory. */
    mallopt(M_ARENA_MAX, 1);
    struct thread_pool *threads = thread_pool_create(MIN(request->cores, MAX_THREADS));
    thread_pool_await_start(threads);
    return threads;
}

static bool parse(const struct parse_request *request, struct blob *sealed, struct error *err)
{
    struct blob bytes, table;
    if (!map_input(&bytes, FIRST_FD + PARSER_BYTES, err) ||
        !map_input(&table, FIRST_FD + PARSER_TABLE, err) ||
        !blob_begin(sealed, BLOB_IN_MEMORY, err))
        return false;
    struct sandbox_limits limits = request->sandbox;
    limits.mapped_bytes = bytes.size + request->broker_bytes;
    struct thread_pool *threads = start_threads(request, bytes.size);
    if (!sandbox_enter(&limits, err))
        return false;
    keep_freed_memory();
    return read_upload(request, &bytes, &table, threads, sealed, err);
}

void parser_main(const struct parse_request *request, const struct channel_fds *fds,
                 occt_reader *step)
{
    step_module = step;
    if (!keep_only(fds))
        _exit(EXIT_FAILURE);
    struct blob sealed = {0};
    struct parse_reply reply = {0};
    bool ok = parse(request, &sealed, &reply.error);
    reply.outcome = ok ? PARSE_DONE : PARSE_REFUSED;
    channel_send(FIRST_FD + PARSER_CHANNEL, &reply, sizeof reply,
                 &(struct channel_fds){ok, {sealed.fd}});
    _exit(EXIT_SUCCESS);
}
