/* The routes that report on the service: its effects, health, readiness and metrics. */
#include "api/handlers.h"
#include "api/metrics.h"
#include "api/reply.h"

bool handle_effects(const struct call *call, struct error *err)
{
    (void)err;
    struct catalog catalog;
    effects_dir_read(&call->api->service->effects_dir, &catalog);
    json_t *description = catalog_describe(&catalog);
    catalog_finish(&catalog);
    return reply_json(call->reply, 200, description);
}

bool handle_health(const struct call *call, struct error *err)
{
    (void)err;
    return reply_json(call->reply, 200, json_pack("{ss}", "status", "alive"));
}

bool handle_ready(const struct call *call, struct error *err)
{
    struct pool *pool = call->api->service->pool;
    if (!pool_is_ready(pool))
        return fail(err, ERR_WORKER_LOST, "no render worker is running; they are being restarted");
    return reply_json(call->reply, 200,
                      json_pack("{ss ss ss si}", "status", "ready", "version", FACETD_VERSION,
                                "renderer", pool_device(pool)->renderer, "workers",
                                pool_size(pool)));
}

bool handle_metrics(const struct call *call, struct error *err)
{
    (void)err;
    call->reply->status = 200;
    http_reply_header(call->reply, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    http_reply_header(call->reply, "Cache-Control", "no-store");
    metrics_write(call->api->metrics, call->api->service, &call->reply->text);
    return true;
}
