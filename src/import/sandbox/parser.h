/* The messages between the daemon, the fork server and a parser. The daemon sends the server a
 * request with a new channel. On that channel the parser asks for side files and sends its result,
 * and the server reports when the parser has exited. Closing the daemon's end kills the parser.
 *
 * A parser cannot load the STEP module or libavif, and a server that has loaded them forks more
 * slowly. So a parser that needs one exits with EXIT_NEEDS_STEP or EXIT_NEEDS_AVIF, and the daemon
 * repeats the request to a second server, which loads it before it forks. */
#pragma once

#include "base/channel.h"
#include "import/sandbox/importer.h"
#include "import/sandbox/sandbox.h"
#include "import/side_files/match.h"
#include "import/step/occt.h"

enum { EXIT_NEEDS_STEP = 98 };

struct parse_request {
    struct import_limits limits;
    int cores;
    bool to_keep, dry_run;
    uint64_t broker_bytes; /* The most that the broker will send; 0 when there is no broker. */
    bool with_step, with_avif;
    struct sandbox_limits sandbox; /* Without mapped_bytes. */
};

/* The descriptors that come with a request. The table is an array of struct upload_file. */
enum { PARSER_CHANNEL, PARSER_BYTES, PARSER_TABLE, PARSER_FD_COUNT };

enum parse_outcome {
    PARSE_DONE,    /* The asset comes with it. */
    PARSE_REFUSED, /* See `error`. */
    PARSE_EXITED,  /* See `wait_status`. */
    PARSE_LOOKUP,  /* See `lookup`. The parser waits for a struct lookup_answer. */
};

struct parse_reply {
    uint32_t outcome; /* enum parse_outcome */
    int wait_status;
    struct error error;
    struct lookup lookup;
};

/* The first answer that names a file comes with a descriptor of its sealed bytes. */
struct lookup_answer {
    bool found;
    size_t index; /* Files are numbered from 0, in the order of their first answers. */
    uint64_t size;
    char name[UPLOAD_NAME_SIZE];
};

/* Runs a parser in a new fork of the server: enters the sandbox, reads the upload and replies.
 * `step` is NULL until a request has been `with_step`. */
_Noreturn void parser_main(const struct parse_request *request, const struct channel_fds *fds,
                           occt_reader *step);
