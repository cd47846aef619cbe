#include "api/api.h"

#include <string.h>

#include "api/handlers.h"
#include "api/reply.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "http/multipart.h"

enum body { BODY_SMALL, BODY_MODEL, BODY_MODEL_IF_MULTIPART };

/* A path that ends in a slash, the root aside, is followed by a name. GET also serves HEAD. */
static const struct route {
    const char *method, *path;
    handler *handle;
    enum body body;
    bool open; /* Needs no token. */
} routes[] = {
    {"GET", "/v1/render", handle_render, BODY_SMALL, false},
    {"POST", "/v1/render", handle_render, BODY_MODEL_IF_MULTIPART, false},
    {"GET", "/v1/meshes", handle_mesh_list, BODY_SMALL, false},
    {"POST", "/v1/meshes", handle_mesh_upload, BODY_MODEL, false},
    {"GET", "/v1/meshes/", handle_mesh_describe, BODY_SMALL, false},
    {"PUT", "/v1/meshes/", handle_mesh_upload, BODY_MODEL, false},
    {"DELETE", "/v1/meshes/", handle_mesh_delete, BODY_SMALL, false},
    {"GET", "/v1/effects", handle_effects, BODY_SMALL, false},
    {"GET", "/healthz", handle_health, BODY_SMALL, true},
    {"GET", "/readyz", handle_ready, BODY_SMALL, true},
};

static bool takes_name(const struct route *route)
{
    size_t length = strlen(route->path);
    return length > 1 && route->path[length - 1] == '/';
}

static bool matches(const struct route *route, const char *path)
{
    return takes_name(route) ? text_starts_with(path, route->path) : strcmp(path, route->path) == 0;
}

static const struct route *find_route(const struct http_request *request)
{
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    for (const struct route *route = routes; route < routes + LENGTH(routes); route++)
        if (matches(route, request->path) && strcmp(route->method, method) == 0)
            return route;
    return NULL;
}

static void list_methods(const char *path, struct buffer *list)
{
    for (const struct route *route = routes; route < routes + LENGTH(routes); route++)
        if (matches(route, path))
            buffer_printf(list, "%s%s%s", list->size ? ", " : "", route->method,
                          strcmp(route->method, "GET") == 0 ? ", HEAD" : "");
}

static bool refuse_route(const struct http_request *request, struct error *err)
{
    struct buffer methods = {0};
    struct nearest nearest = {.word = request->path};
    list_methods(request->path, &methods);
    for (size_t i = 0; i < LENGTH(routes); i++)
        nearest_offer(&nearest, routes[i].path);
    if (methods.size > 0)
        error_record(err, ERR_METHOD_NOT_ALLOWED, "this route takes %s, not %.20s",
                     (char *)methods.data, request->method);
    else
        error_record(err, ERR_ROUTE_NOT_FOUND, "there is no route \"%.200s\"; did you mean \"%s\"?",
                     request->path, nearest.best);
    buffer_finish(&methods);
    return false;
}

static bool admit(void *context, const struct http_request *request, struct http_body_limit *limit,
                  struct error *err)
{
    const struct api *api = context;
    const struct route *route = find_route(request);
    if (!(route && route->open) && !access_check(&api->access, request, err))
        return false;
    if (!route)
        return refuse_route(request, err);
    bool multipart = multipart_is_announced(http_request_header(request, "Content-Type"));
    if (route->body == BODY_MODEL || (route->body == BODY_MODEL_IF_MULTIPART && multipart))
        *limit = (struct http_body_limit){api->max_model_mb * MIB, "--max-model-mb"};
    else
        *limit = (struct http_body_limit){api->max_json_kb * 1024, "--max-json-kb"};
    return true;
}

static bool handle(void *context, const struct http_request *request, struct http_reply *reply,
                   struct error *err)
{
    const struct route *route = find_route(request);
    struct call call = {context, request, NULL, reply};
    if (takes_name(route))
        call.name = request->path + strlen(route->path);
    return route->handle(&call, err);
}

static void refuse(void *context, const struct http_request *request, const struct error *err,
                   struct http_reply *reply)
{
    (void)context;
    reply_problem(reply, err);
    if (err->code == ERR_METHOD_NOT_ALLOWED) {
        struct buffer methods = {0};
        list_methods(request->path, &methods);
        http_reply_header(reply, "Allow", "%s", (char *)methods.data);
        buffer_finish(&methods);
    }
    if (reply->status >= 500)
        log_line("%s %.200s: %s", request->method, request->path, err->detail);
}

void api_connect(struct api *api, struct http_desc *listener)
{
    listener->context = api;
    listener->admit = admit;
    listener->handle = handle;
    listener->refuse = refuse;
}
