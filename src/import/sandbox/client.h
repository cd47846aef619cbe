/* The daemon's end of the protocol in parser.h: it keeps the fork servers running, and sees one
 * parser through from its request to its result. */
#pragma once

#include <pthread.h>

#include "base/child.h"
#include "import/sandbox/parser.h"

struct parser_servers {
    pthread_mutex_t lock;
    struct child plain;
    struct child with_libraries; /* The first STEP file or AVIF image starts it. */
};

/* The first call starts a server, and a later one replaces a server that has died. */
void parser_servers_init(struct parser_servers *servers);
void parser_servers_finish(struct parser_servers *servers);

struct parser_call {
    const struct upload *upload;
    struct parse_request
        request; /* The call adds the libraries that the upload turns out to need. */
    struct deadline deadline;
    struct lease
        side_files;  /* Grows by what the broker sends. Release it when the parser has ended. */
    int wait_status; /* For PARSER_DIED. */
};

enum parser_result {
    PARSER_SUCCEEDED,
    PARSER_FAILED, /* Only this one records an error. */
    PARSER_DIED,
    PARSER_ABANDONED,
};

/* Any thread; blocks. On success the caller owns `sealed`, which has not been checked. */
enum parser_result parser_call(struct parser_servers *servers, struct parser_call *call,
                               struct blob *sealed, struct error *err);
