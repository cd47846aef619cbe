/* What the routes in api.c lead to. */
#pragma once

#include "api/api.h"
#include "api/record.h"

struct call {
    const struct api *api;
    const struct http_request *request;
    const char *name; /* The rest of the path, on a route that takes one. */
    struct http_reply *reply;
    struct record *record; /* Lives as long as the request. */
};

typedef bool handler(const struct call *call, struct error *err);

/* render.c */
handler handle_render;

/* meshes.c */
handler handle_mesh_list, handle_mesh_upload, handle_mesh_describe, handle_mesh_delete;

/* about.c */
handler handle_effects, handle_health, handle_ready, handle_metrics;
