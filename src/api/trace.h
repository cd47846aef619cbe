/* The id, stage times and error of one request, for its headers, the log and the metrics. */
#pragma once

#include "api/access.h"
#include "effect/effect.h"

enum stage { STAGE_IMPORT, STAGE_QUEUE, STAGE_LOAD, STAGE_DRAW, STAGE_RESOLVE, STAGE_ENCODE };
enum { STAGE_COUNT = STAGE_ENCODE + 1 };

extern const char *const trace_stage_names[STAGE_COUNT];

/* Starts zeroed. */
struct trace {
    char id[129];
    struct grant grant;

    /* These are set once a render is drawn. For a sequence the times are those of one frame. */
    bool has_stages;
    double stage_ms[STAGE_COUNT];
    char mesh[MESH_NAME_SIZE];
    char effect[EFFECT_NAME_SIZE];

    struct error replaced_err; /* An error that was answered with a placeholder. */
    struct error stream_err;   /* An error that ended the reply after its headers were sent. */
};

/* Keeps the client's X-Request-ID if it is valid, and otherwise generates one. */
void trace_assign_id(struct trace *trace, const struct http_request *request);

/* Adds X-Request-ID and Server-Timing. */
void trace_add_headers(const struct trace *trace, const struct http_request *request,
                       struct http_reply *reply);

/* What went wrong; its code is ERR_NONE when nothing did. */
const struct error *trace_error(const struct trace *trace, const struct http_outcome *outcome);

/* Whether the fault is the server's own. */
bool trace_is_failure(const struct trace *trace, const struct http_outcome *outcome);

void trace_log(const struct trace *trace, const struct http_request *request,
               const struct http_outcome *outcome);
