/* The HTTP API: routes, access and replies, over a service. */
#pragma once

#include "api/access.h"
#include "service/service.h"

struct api {
    /* Each of these is a setting. */
    struct access access;
    int64_t max_json_kb, max_model_mb;
    bool log_requests;

    struct service *service; /* Borrowed. */
    const struct route *routes;
    size_t route_count;
    struct metrics *metrics;
    char build[DIGEST_SIZE]; /* From caching_identify_build. */
};

/* Fills in the listener's context and callbacks. */
void api_connect(struct api *api, struct http_desc *listener);

/* Initialises an API whose settings have been filled in. Needs api_finish even after a failure. */
bool api_init(struct api *api, struct service *service, struct error *err);
void api_finish(struct api *api);
