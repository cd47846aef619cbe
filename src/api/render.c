/* The route /v1/render. */
#include "api/caching.h"
#include "api/form.h"
#include "base/memory.h"
#include "base/text.h"
#include "scene/placeholder.h"
#include "scene/presets.h"
#include "scene/view.h"
#include "service/job.h"

/* The state of a sequence that is being sent. */
struct sequence_stream {
    struct job *job;
    struct error *err;
    struct buffer first_chunk; /* Made before the headers, so that an early failure has a status. */
};

static bool read_stream(void *context, struct buffer *out)
{
    struct sequence_stream *stream = context;
    if (stream->first_chunk.size > 0) {
        buffer_append(out, stream->first_chunk.data, stream->first_chunk.size);
        buffer_finish(&stream->first_chunk);
        return true;
    }
    return job_read_sequence(stream->job, out, stream->err);
}

static void close_stream(void *context)
{
    struct sequence_stream *stream = context;
    job_destroy(stream->job);
    buffer_finish(&stream->first_chunk);
    free(stream);
}

static void trace_stages(struct trace *trace, const struct job *job)
{
    const struct job_info *info = job_info(job);
    const struct task_times *times = job_times(job);
    text_copy(trace->mesh, sizeof trace->mesh, info->mesh);
    text_copy(trace->effect, sizeof trace->effect, info->effect);
    trace->has_stages = true;
    trace->stage_ms[STAGE_IMPORT] = info->import_ms;
    trace->stage_ms[STAGE_QUEUE] = times->queue_ms;
    trace->stage_ms[STAGE_LOAD] = times->frame.load_ms;
    trace->stage_ms[STAGE_DRAW] = times->frame.draw_ms;
    trace->stage_ms[STAGE_RESOLVE] = times->frame.resolve_ms;
    trace->stage_ms[STAGE_ENCODE] = times->frame.encode_ms;
}

static void write_headers(const struct call *call, const struct job *job)
{
    const struct job_info *info = job_info(job);
    struct http_reply *reply = call->reply;
    enum error_code replaced = call->trace->replaced_err.code;
    http_reply_header(reply, "Content-Type", "%s", info->media_type);
    if (replaced != ERR_NONE) {
        reply->status = error_status(replaced);
        http_reply_header(reply, "Cache-Control", "no-store");
        http_reply_header(reply, "Facetd-Error", "%s", error_wire_code(replaced));
        return;
    }
    struct buffer camera = {0};
    view_describe(&info->camera, &camera);
    reply->status = 200;
    caching_add_headers(call, &info->identity);
    http_reply_header(reply, "Facetd-Camera", "%s", (char *)camera.data);
    for (size_t i = 0; i < info->mesh_count; i++)
        for (size_t k = 0; model_warning(info->models[i], k); k++)
            http_reply_header(reply, "Facetd-Warning", "%s", model_warning(info->models[i], k));
    trace_stages(call->trace, job);
    buffer_finish(&camera);
}

static bool send_still(const struct call *call, struct job *job, struct error *err)
{
    bool ok = job_take_still(job, &call->reply->blob, err);
    if (ok)
        write_headers(call, job);
    job_destroy(job);
    return ok;
}

static bool send_sequence(const struct call *call, struct job *job, struct error *err)
{
    struct sequence_stream *stream = NEW(struct sequence_stream);
    stream->job = job;
    stream->err = &call->trace->stream_err;
    if (!job_read_sequence(job, &stream->first_chunk, err)) {
        close_stream(stream);
        return false;
    }
    write_headers(call, job);
    call->reply->stream = (struct http_stream){read_stream, close_stream, stream};
    return true;
}

static bool client_left(const void *request)
{
    return http_request_abandoned(request);
}

/* Records only the failure of a source, which a render would wait for a second time. */
static bool send_not_modified(const struct call *call, const struct job_desc *desc,
                              struct error *err)
{
    struct identity identity;
    struct error cause = {0};
    if (desc->upload || !caching_is_conditional(call->request))
        return false;
    if (!identity_look_up(call->api->service->store, &call->api->service->environments,
                          desc->timeline, &identity, &cause))
        return (cause.code == ERR_SOURCE_FAILED || cause.code == ERR_SOURCE_TIMEOUT) &&
               fail_with(err, &cause);
    if (!caching_client_has(call, &identity))
        return false;
    call->reply->status = 304;
    caching_add_headers(call, &identity);
    return true;
}

static bool send_job(const struct call *call, struct job *job, struct error *err)
{
    return job_info(job)->is_sequence ? send_sequence(call, job, err) : send_still(call, job, err);
}

/* Answers the error `cause` with a picture. When that cannot be drawn, the error stands. */
static bool send_placeholder(const struct call *call, const struct fields *fields,
                             struct job_desc desc, const struct error *cause)
{
    struct service *service = call->api->service;
    struct timeline timeline;
    struct error ignored = {0};
    bool ok = placeholder_init(&timeline, fields, desc.timeline, &service->catalog,
                               &service->limits, &ignored);
    desc.timeline = &timeline;
    desc.upload = NULL;
    call->trace->replaced_err = *cause;
    struct job *job = ok ? job_create(service, &desc, &ignored) : NULL;
    timeline_finish(&timeline);
    return job && send_job(call, job, &ignored);
}

static bool render(const struct call *call, const struct form *form,
                   const struct timeline *timeline, struct error *err)
{
    struct job_desc desc = {.timeline = timeline,
                            .upload = form->upload.file_count ? &form->upload : NULL,
                            .abandoned = client_left,
                            .context = call->request};
    struct error cause = {0};
    if (send_not_modified(call, &desc, &cause))
        return true;
    struct job *job = cause.code == ERR_NONE ? job_create(call->api->service, &desc, &cause) : NULL;
    if (job)
        return send_job(call, job, err);
    return (placeholder_is_wanted(timeline, &cause) &&
            send_placeholder(call, &form->fields, desc, &cause)) ||
           fail_with(err, &cause);
}

bool handle_render(const struct call *call, struct error *err)
{
    struct service *service = call->api->service;
    struct form form;
    struct catalog catalog = {0};
    struct timeline timeline = {0};
    bool ok = form_init(&form, call, FORM_BODY_IS_JSON, err) &&
              presets_apply(service->presets, &form.fields, err);
    if (ok)
        service_read_catalog(service, &form.fields, &catalog);
    ok = ok && request_parse(&form.fields, &catalog, &service->limits, &timeline, err) &&
         render(call, &form, &timeline, err);
    timeline_finish(&timeline);
    catalog_finish(&catalog);
    form_finish(&form);
    return ok;
}
