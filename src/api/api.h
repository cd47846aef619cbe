/* The HTTP API: routes, access and replies, over a service. */
#pragma once

#include "api/access.h"
#include "service/service.h"

struct api {
    /* Settings. */
    struct access access;
    int64_t max_json_kb, max_model_mb;
    bool log_requests;

    struct service *service; /* Borrowed. */
    struct metrics *metrics;
    char build[DIGEST_SIZE];
};

/* Fills in the listener's context and callbacks. */
void api_connect(struct api *api, struct http_desc *listener);

/* Readies an API that has its settings. Needs api_finish even after a failure. */
bool api_init(struct api *api, struct service *service, struct error *err);
void api_finish(struct api *api);
