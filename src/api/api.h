/* The HTTP API: routes, access and replies, over a service. */
#pragma once

#include "api/access.h"
#include "service/service.h"

/* Borrows the service. */
struct api {
    struct service *service;
    struct access access;
    int64_t max_json_kb, max_model_mb;
};

/* Fills in the listener's context and callbacks. */
void api_connect(struct api *api, struct http_desc *listener);
