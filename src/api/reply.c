#include "api/reply.h"

#include "base/json.h"

static void write_json(struct http_reply *reply, unsigned status, const char *type, json_t *body)
{
    reply->status = status;
    http_reply_header(reply, "Content-Type", "%s", type);
    http_reply_header(reply, "Cache-Control", "no-store");
    http_reply_header(reply, "X-Content-Type-Options", "nosniff");
    buffer_append_json(&reply->text, body, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    buffer_append(&reply->text, "\n", 1);
    json_decref(body);
}

bool reply_json(struct http_reply *reply, unsigned status, json_t *body)
{
    write_json(reply, status, "application/json", body);
    return true;
}

void reply_problem(struct http_reply *reply, const struct error *err)
{
    unsigned status = error_status(err->code);
    write_json(reply, status, "application/problem+json",
               json_pack("{si ss ss ss*}", "status", status, "code", error_wire_code(err->code),
                         "detail", err->detail, "pointer", err->pointer[0] ? err->pointer : NULL));
    if (status == 401)
        http_reply_header(reply, "WWW-Authenticate", "Bearer");
    if (status == 429 || status == 503)
        http_reply_header(reply, "Retry-After", "1");
}
