/* What the service says of itself. */
#include "api/handlers.h"
#include "api/reply.h"

bool handle_effects(const struct call *call, struct error *err)
{
    (void)err;
    const struct catalog *catalog = &call->api->service->catalog;
    json_t *effects = json_array();
    for (size_t i = 0; i < catalog->count; i++)
        json_array_append_new(effects, effect_describe(&catalog->effects[i]));
    return reply_json(call->reply, 200, json_pack("{so}", "effects", effects));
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
                                "renderer", pool_renderer(pool), "workers", pool_size(pool)));
}
