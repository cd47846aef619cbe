#include "import/sandbox/client.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "import/side_files/broker.h"
#include "import/texture/avif.h"

void parser_servers_init(struct parser_servers *servers)
{
    *servers = (struct parser_servers){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void parser_servers_finish(struct parser_servers *servers)
{
    child_finish(&servers->plain, CHILD_EXIT_MS);
    child_finish(&servers->with_libraries, CHILD_EXIT_MS);
    pthread_mutex_destroy(&servers->lock);
}

static bool start_server(struct child *server, struct error *err)
{
    char *environment[4] = {MEMORY_HUGE_PAGES};
    size_t count = 1;
    for (char **entry = environ; *entry && count < 3; entry++)
        if (MEMORY_SANITIZED && (text_starts_with(*entry, "ASAN_OPTIONS=") ||
                                 text_starts_with(*entry, "UBSAN_OPTIONS=")))
            environment[count++] = *entry;
    child_finish(server, 0);
    return child_init(server, IMPORTER_COMMAND, environment, err);
}

static bool send_request(struct parser_servers *servers, const struct parse_request *request,
                         const struct channel_fds *fds, struct error *err)
{
    struct child *server =
        request->with_step || request->with_avif ? &servers->with_libraries : &servers->plain;
    pthread_mutex_lock(&servers->lock);
    bool sent = (server->pid && channel_send(server->channel, request, sizeof *request, fds)) ||
                (start_server(server, err) &&
                 (channel_send(server->channel, request, sizeof *request, fds) ||
                  fail_errno(err, "reach the importer")));
    pthread_mutex_unlock(&servers->lock);
    return sent;
}

static bool answer_lookup(struct parser_call *call, int channel, const struct lookup *lookup,
                          struct error *err)
{
    struct broker *broker = call->upload->broker;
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
    call->side_files.bytes += bytes.lease.bytes;
    bytes.lease.bytes = 0;
    blob_finish(&bytes);
    return true;
}

/* Checks the time first, because a parser that keeps asking never lets the wait run out. */
static enum channel_result await_message(const struct parser_call *call, int channel,
                                         struct parse_reply *reply, struct channel_fds *fds)
{
    if (clock_now_ms() >= call->deadline.at_ms)
        return CHANNEL_TIMEOUT;
    return channel_await(channel, reply, sizeof *reply, fds, &call->deadline);
}

/* Answers the parser's lookups until it has a result. That is PARSER_FAILED without an error when
 * the server died before it could answer, or when the parser needs a library. */
static enum parser_result await_reply(struct parser_call *call, int channel, struct blob *sealed,
                                      struct error *err)
{
    struct parse_reply reply;
    struct channel_fds fds;
    enum channel_result result;
    while ((result = await_message(call, channel, &reply, &fds)) == CHANNEL_OK &&
           call->upload->broker && reply.outcome == PARSE_LOOKUP) {
        channel_close_fds(&fds);
        if (!answer_lookup(call, channel, &reply.lookup, err))
            return PARSER_FAILED;
    }
    if (result == CHANNEL_TIMEOUT)
        error_record(err, ERR_DEADLINE,
                     "the machine was too busy to read the model within --timeout; try again");
    if (result != CHANNEL_OK)
        return result == CHANNEL_ABANDONED ? PARSER_ABANDONED : PARSER_FAILED;
    if (reply.outcome == PARSE_DONE && fds.count == 1)
        return blob_adopt_sealed(sealed, fds.fds[0], err) ? PARSER_SUCCEEDED : PARSER_FAILED;
    channel_close_fds(&fds);
    if (reply.outcome == PARSE_REFUSED) {
        error_record_copy(err, &reply.error);
        return PARSER_FAILED;
    }
    bool has_exited = reply.outcome == PARSE_EXITED;
    bool needs_step = has_exited && reply.wait_status == W_EXITCODE(EXIT_NEEDS_STEP, 0);
    bool needs_avif = has_exited && reply.wait_status == W_EXITCODE(EXIT_NEEDS_AVIF, 0);
    call->request.with_step |= needs_step;
    call->request.with_avif |= needs_avif;
    call->wait_status = reply.wait_status;
    return needs_step || needs_avif ? PARSER_FAILED : PARSER_DIED;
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

static enum parser_result try_parse(struct parser_servers *servers, struct parser_call *call,
                                    int table, struct blob *sealed, struct error *err)
{
    int ends[2], bytes = call->upload->bytes->fd;
    if (!channel_open(ends, err))
        return PARSER_FAILED;
    struct channel_fds fds = {
        PARSER_FD_COUNT,
        {[PARSER_CHANNEL] = ends[1], [PARSER_BYTES] = bytes, [PARSER_TABLE] = table}};
    bool sent = send_request(servers, &call->request, &fds, err);
    close(ends[1]);
    enum parser_result result = sent ? await_reply(call, ends[0], sealed, err) : PARSER_FAILED;
    if (result == PARSER_SUCCEEDED && budget_has_waiters(ACCOUNT_WORK))
        await_exit(ends[0]);
    close(ends[0]);
    return result;
}

enum parser_result parser_call(struct parser_servers *servers, struct parser_call *call,
                               struct blob *sealed, struct error *err)
{
    enum { ATTEMPTS = 2 };
    const struct upload *upload = call->upload;
    struct parse_request *request = &call->request;
    request->to_keep = upload->to_keep;
    request->dry_run = upload->dry_run;
    request->broker_bytes = upload->broker ? upload->broker->max_bytes : 0;
    struct blob table;
    if (!blob_init_copy(&table, upload->files, upload->file_count * sizeof *upload->files, err))
        return PARSER_FAILED;
    enum parser_result result = PARSER_FAILED;
    for (int i = 0; i < ATTEMPTS + request->with_step + request->with_avif &&
                    result == PARSER_FAILED && err->code == ERR_NONE;
         i++) {
        if (upload->broker && upload->broker->lookup_count > 0)
            broker_rewind(upload->broker);
        result = try_parse(servers, call, table.fd, sealed, err);
    }
    blob_finish(&table);
    if (result == PARSER_FAILED)
        error_record(err, ERR_WORKER_LOST, "the importer stopped; send the model again");
    return result;
}
