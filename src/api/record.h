/* What is noted about one request on its way, for its headers, the log and the metrics. */
#pragma once

#include "api/access.h"
#include "param/param.h"

enum stage { STAGE_IMPORT, STAGE_QUEUE, STAGE_LOAD, STAGE_DRAW, STAGE_RESOLVE, STAGE_ENCODE };
enum { STAGE_COUNT = STAGE_ENCODE + 1 };

extern const char *const record_stage_names[STAGE_COUNT];

/* Starts zeroed. */
struct record {
    char id[129];
    struct pass pass;

    /* Of a render that was drawn; for a sequence, of one frame. */
    bool has_stages;
    double stage_ms[STAGE_COUNT];
    char mesh[MESH_NAME_SIZE];
    const char *effect;

    struct error stream_err; /* What broke the reply off after its headers had gone. */
};

/* Keeps the client's X-Request-ID if it is sane, else makes one up. */
void record_identify(struct record *record, const struct http_request *request);

/* X-Request-ID and Server-Timing. */
void record_add_headers(const struct record *record, const struct http_request *request,
                        struct http_reply *reply);

/* What went wrong; its code is ERR_NONE when nothing did. */
const struct error *record_error(const struct record *record, const struct http_outcome *outcome);

/* Whether the fault is the server's own. */
bool record_is_failure(const struct record *record, const struct http_outcome *outcome);

void record_log(const struct record *record, const struct http_request *request,
                const struct http_outcome *outcome);
