#include "api/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:=+/"

const char *const trace_stage_names[STAGE_COUNT] = {"import", "queue",   "load",
                                                    "draw",   "resolve", "encode"};

void trace_assign_id(struct trace *trace, const struct http_request *request)
{
    const char *given = http_request_header(request, "X-Request-ID");
    if (given && *given && strlen(given) < sizeof trace->id &&
        !given[strspn(given, ID_CHARACTERS)]) {
        text_copy(trace->id, sizeof trace->id, given);
        return;
    }
    unsigned long long bits[2];
    arc4random_buf(bits, sizeof bits);
    snprintf(trace->id, sizeof trace->id, "%016llx%016llx", bits[0], bits[1]);
}

void trace_add_headers(const struct trace *trace, const struct http_request *request,
                       struct http_reply *reply)
{
    struct buffer timing = {0};
    for (int i = 0; trace->has_stages && i < STAGE_COUNT; i++)
        buffer_printf(&timing, "%s;dur=%.2f, ", trace_stage_names[i], trace->stage_ms[i]);
    buffer_printf(&timing, "total;dur=%.2f", clock_now_ms() - request->started_ms);
    http_reply_header(reply, "Server-Timing", "%s", (char *)timing.data);
    http_reply_header(reply, "X-Request-ID", "%s", trace->id);
    buffer_finish(&timing);
}

const struct error *trace_error(const struct trace *trace, const struct http_outcome *outcome)
{
    if (trace->replaced_err.code != ERR_NONE)
        return &trace->replaced_err;
    return trace->stream_err.code != ERR_NONE ? &trace->stream_err : outcome->err;
}

bool trace_is_failure(const struct trace *trace, const struct http_outcome *outcome)
{
    const struct error *err = trace_error(trace, outcome);
    return err->code != ERR_NONE && error_status(err->code) >= 500;
}

/* A query may hold a signature, also one that was escaped into the path by mistake. */
static void log_without_query(struct buffer *entry, const char *name, const char *text)
{
    char kept[1024];
    const char *signature = strstr(text, "sig=");
    text_copy(kept, MIN(sizeof kept, signature ? (size_t)(signature - text) + 1 : SIZE_MAX), text);
    log_text(entry, name, kept);
}

static void log_render(struct buffer *entry, const struct trace *trace)
{
    log_text(entry, "mesh", trace->mesh);
    log_text(entry, "effect", trace->effect);
    for (int i = 0; i < STAGE_COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s_ms", trace_stage_names[i]);
        log_number(entry, name, trace->stage_ms[i]);
    }
}

void trace_log(const struct trace *trace, const struct http_request *request,
               const struct http_outcome *outcome)
{
    const struct error *err = trace_error(trace, outcome);
    struct buffer entry = {0};
    log_begin(&entry, trace_is_failure(trace, outcome) ? "error" : "info", "request");
    log_text(&entry, "request_id", trace->id);
    log_text(&entry, "client", request->client);
    log_text(&entry, "method", request->method);
    log_without_query(&entry, "path", request->path);
    log_number(&entry, "status", outcome->status);
    log_number(&entry, "duration_ms", outcome->duration_ms);
    log_number(&entry, "bytes_in", (double)outcome->bytes_in);
    log_number(&entry, "bytes_out", (double)outcome->bytes_out);
    if (trace->has_stages)
        log_render(&entry, trace);
    if (err->code != ERR_NONE) {
        log_text(&entry, "code", error_wire_code(err->code));
        log_without_query(&entry, "detail", err->detail);
    }
    log_end(&entry);
}
