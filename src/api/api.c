#include "api/api.h"

#include <string.h>

#include "api/caching.h"
#include "api/cors.h"
#include "api/metrics.h"
#include "api/reply.h"
#include "base/macros.h"
#include "base/text.h"
#include "http/multipart.h"

/* openapi.json describes each route. */
static const struct route routes[] = {
    {"GET", "/v1/render", handle_render, BODY_SMALL, NEEDS_TOKEN_OR_SIGNATURE},
    {"POST", "/v1/render", handle_render, BODY_MODEL_IF_MULTIPART, NEEDS_TOKEN},
    {"GET", "/v1/meshes", handle_mesh_list, BODY_SMALL, NEEDS_TOKEN},
    {"POST", "/v1/meshes", handle_mesh_upload, BODY_MODEL, NEEDS_TOKEN},
    {"GET", "/v1/meshes/{name}", handle_mesh_describe, BODY_SMALL, NEEDS_TOKEN},
    {"PUT", "/v1/meshes/{name}", handle_mesh_upload, BODY_MODEL, NEEDS_TOKEN},
    {"DELETE", "/v1/meshes/{name}", handle_mesh_delete, BODY_SMALL, NEEDS_TOKEN},
    {"GET", "/v1/effects", handle_effects, BODY_SMALL, NEEDS_TOKEN},
    {"GET", "/openapi.json", handle_openapi, BODY_SMALL, NEEDS_TOKEN},
    {"GET", "/metrics", handle_metrics, BODY_SMALL, NEEDS_TOKEN},
    {"GET", "/healthz", handle_health, BODY_SMALL, NEEDS_NOTHING},
    {"GET", "/readyz", handle_ready, BODY_SMALL, NEEDS_NOTHING},
    {"GET", "/", handle_playground, BODY_SMALL, NEEDS_NOTHING},
    {"GET", "/web/{name}", handle_playground, BODY_SMALL, NEEDS_NOTHING},
};

static size_t fixed_size(const struct route *route)
{
    return strcspn(route->path, "{");
}

static bool takes_name(const struct route *route)
{
    return route->path[fixed_size(route)];
}

static bool matches(const struct route *route, const char *path)
{
    return takes_name(route) ? strncmp(path, route->path, fixed_size(route)) == 0
                             : strcmp(path, route->path) == 0;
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
        error_record(err, ERR_ROUTE_NOT_FOUND, "there is no route \"%.200s\"%s", request->path,
                     nearest_suggest(&nearest, "").text);
    buffer_finish(&methods);
    return false;
}

static void begin(void *context, const struct http_request *request)
{
    (void)context;
    trace_assign_id(request->notes, request);
}

/* Refuses an upload before its body is sent when the queue is full. It reserves no place, because
 * slow uploads could then fill the queue. */
static bool check_room(struct pool *pool, struct error *err)
{
    if (!pool_admit(pool, err))
        return false;
    pool_leave(pool);
    return true;
}

static bool admit(void *context, const struct http_request *request, struct http_body_limit *limit,
                  struct error *err)
{
    const struct api *api = context;
    const struct route *route = find_route(request);
    struct trace *trace = request->notes;
    if (cors_is_preflight(request))
        return cors_check_preflight(api->access.allow_origin, request, err);
    if (!access_check(&api->access, route ? route->protection : NEEDS_TOKEN, request, &trace->grant,
                      err))
        return false;
    if (!route)
        return refuse_route(request, err);
    bool multipart = multipart_is_announced(http_request_header(request, "Content-Type"));
    bool is_model =
        route->body == BODY_MODEL || (route->body == BODY_MODEL_IF_MULTIPART && multipart);
    if (is_model)
        *limit = (struct http_body_limit){api->max_model_mb * MIB, "--max-model-mb"};
    else
        *limit = (struct http_body_limit){api->max_json_kb * 1024, "--max-json-kb"};
    return !is_model || check_room(api->service->pool, err);
}

static bool handle(void *context, const struct http_request *request, struct http_reply *reply,
                   struct error *err)
{
    if (cors_is_preflight(request)) {
        reply->status = 204;
        return true;
    }
    const struct route *route = find_route(request);
    struct call call = {context, request, NULL, reply, request->notes};
    if (takes_name(route))
        call.name = request->path + fixed_size(route);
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
}

static void amend(void *context, const struct http_request *request, struct http_reply *reply)
{
    const struct api *api = context;
    trace_add_headers(request->notes, request, reply);
    cors_add_headers(api->access.allow_origin, request, reply);
}

static void end(void *context, const struct http_request *request,
                const struct http_outcome *outcome)
{
    const struct api *api = context;
    const struct route *route = find_route(request);
    metrics_count(api->metrics, route ? route->method : "other", route ? route->path : "other",
                  request->notes, outcome);
    if (api->log_requests || trace_is_failure(request->notes, outcome))
        trace_log(request->notes, request, outcome);
}

void api_connect(struct api *api, struct http_desc *listener)
{
    listener->context = api;
    listener->notes_size = sizeof(struct trace);
    listener->begin = begin;
    listener->admit = admit;
    listener->handle = handle;
    listener->refuse = refuse;
    listener->amend = amend;
    listener->end = end;
}

bool api_init(struct api *api, struct service *service, struct error *err)
{
    api->service = service;
    api->routes = routes;
    api->route_count = LENGTH(routes);
    api->metrics = metrics_create();
    return caching_identify_build(service, api->build, err);
}

void api_finish(struct api *api)
{
    metrics_destroy(api->metrics);
    api->metrics = NULL;
    api->service = NULL;
}
