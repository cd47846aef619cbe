/* What the daemon, the fork server and a parser say to each other. For src/import alone.
 *
 * The daemon sends the server a job with a fresh channel. The parser answers on that channel, and
 * so does the server when the parser has ended. Closing the daemon's end kills the parser. */
#pragma once

#include "base/channel.h"
#include "import/sandbox/importer.h"

struct job {
    struct import_limits limits;
    bool to_keep;
};

/* The descriptors that come with a job. The table is an array of struct upload_file. */
enum { JOB_CHANNEL, JOB_BYTES, JOB_TABLE, JOB_FD_COUNT };

enum job_outcome {
    JOB_DONE,    /* The flat mesh comes with it. */
    JOB_REFUSED, /* See `error`. */
    JOB_ENDED,   /* See `wait_status`. */
};

struct job_reply {
    uint32_t outcome; /* enum job_outcome */
    int wait_status;
    struct error error;
};

/* The whole life of a parser, in a fresh fork of the server. */
_Noreturn void job_parse(const struct job *job, const struct channel_fds *fds);
