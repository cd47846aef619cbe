/* The messages between the daemon, the fork server and a parser. The daemon sends the server a
 * request with a new channel. The parser answers on that channel, and so does the server once the
 * parser has exited. Closing the daemon's end kills the parser. */
#pragma once

#include "base/channel.h"
#include "import/sandbox/importer.h"

struct parse_request {
    struct import_limits limits;
    bool to_keep;
};

/* The descriptors that come with a request. The table is an array of struct upload_file. */
enum { PARSER_CHANNEL, PARSER_BYTES, PARSER_TABLE, PARSER_FD_COUNT };

enum parse_outcome {
    PARSE_DONE,    /* The flat mesh comes with it. */
    PARSE_REFUSED, /* See `error`. */
    PARSE_EXITED,  /* See `wait_status`. */
};

struct parse_reply {
    uint32_t outcome; /* enum parse_outcome */
    int wait_status;
    struct error error;
};

/* Runs a parser in a new fork of the server: enters the sandbox, reads the upload and replies. */
_Noreturn void parser_main(const struct parse_request *request, const struct channel_fds *fds);
