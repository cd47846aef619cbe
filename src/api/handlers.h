/* The handlers of the routes in api.c, and what they are called with. */
#pragma once

#include "api/api.h"
#include "api/trace.h"

struct call {
    const struct api *api;
    const struct http_request *request;
    const char *name; /* The rest of the path, on a route that takes one. */
    struct http_reply *reply;
    struct trace *trace; /* Lives as long as the request. */
};

typedef bool handler(const struct call *call, struct error *err);

enum body { BODY_SMALL, BODY_MODEL, BODY_MODEL_IF_MULTIPART };

/* A path may end in {name}, which stands for all the rest. GET also serves HEAD. */
struct route {
    const char *method, *path;
    handler *handle;
    enum body body;
    enum protection protection;
};

/* render.c */
handler handle_render;

/* meshes.c */
handler handle_mesh_list, handle_mesh_upload, handle_mesh_describe, handle_mesh_delete;
extern const struct param_table mesh_page_fields;

/* openapi.c */
handler handle_openapi;

/* playground.c */
handler handle_playground;

/* status.c */
handler handle_effects, handle_health, handle_ready, handle_metrics;
