/* The route /v1/render. */
#include "api/caching.h"
#include "api/form.h"
#include "base/memory.h"
#include "base/text.h"
#include "scene/view.h"
#include "service/job.h"

/* A sequence on its way out. */
struct outflow {
    struct job *job;
    struct error *err;
    struct buffer opening; /* Made before the headers, so that an early failure has a status. */
};

static bool read_outflow(void *context, struct buffer *out)
{
    struct outflow *outflow = context;
    if (outflow->opening.size > 0) {
        buffer_append(out, outflow->opening.data, outflow->opening.size);
        buffer_finish(&outflow->opening);
        return true;
    }
    return job_read_sequence(outflow->job, out, outflow->err);
}

static void close_outflow(void *context)
{
    struct outflow *outflow = context;
    job_destroy(outflow->job);
    buffer_finish(&outflow->opening);
    free(outflow);
}

static void note_stages(struct record *record, const struct job *job)
{
    const struct job_facts *facts = job_facts(job);
    const struct task_times *times = job_times(job);
    text_copy(record->mesh, sizeof record->mesh, facts->mesh);
    record->effect = facts->effect;
    record->has_stages = true;
    record->stage_ms[STAGE_IMPORT] = facts->import_ms;
    record->stage_ms[STAGE_QUEUE] = times->queue_ms;
    record->stage_ms[STAGE_LOAD] = times->frame.load_ms;
    record->stage_ms[STAGE_DRAW] = times->frame.draw_ms;
    record->stage_ms[STAGE_RESOLVE] = times->frame.resolve_ms;
    record->stage_ms[STAGE_ENCODE] = times->frame.encode_ms;
}

static void write_headers(const struct call *call, const struct job *job)
{
    const struct job_facts *facts = job_facts(job);
    struct http_reply *reply = call->reply;
    struct buffer camera = {0};
    view_describe(&facts->camera, &camera);
    reply->status = 200;
    http_reply_header(reply, "Content-Type", "%s", facts->media_type);
    caching_add_headers(call, &facts->identity);
    http_reply_header(reply, "Facetd-Camera", "%s", (char *)camera.data);
    for (size_t i = 0; i < facts->mesh_count; i++)
        for (size_t k = 0; k < facts->infos[i]->warning_count; k++)
            http_reply_header(reply, "Facetd-Warning", "%s", facts->infos[i]->warnings[k]);
    note_stages(call->record, job);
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
    struct outflow *outflow = NEW(struct outflow);
    outflow->job = job;
    outflow->err = &call->record->stream_err;
    if (!job_read_sequence(job, &outflow->opening, err)) {
        close_outflow(outflow);
        return false;
    }
    write_headers(call, job);
    call->reply->stream = (struct http_stream){read_outflow, close_outflow, outflow};
    return true;
}

static bool client_left(const void *request)
{
    return http_request_abandoned(request);
}

static bool send_not_modified(const struct call *call, const struct job_desc *desc)
{
    struct identity identity;
    if (desc->upload || !caching_is_conditional(call->request) ||
        !identity_foresee(call->api->service, desc->fields, &identity) ||
        !caching_client_has(call, &identity))
        return false;
    call->reply->status = 304;
    caching_add_headers(call, &identity);
    return true;
}

static bool render(const struct call *call, const struct form *form, struct error *err)
{
    struct job_desc desc = {.fields = &form->fields,
                            .upload = form->upload.file_count ? &form->upload : NULL,
                            .abandoned = client_left,
                            .context = call->request};
    if (send_not_modified(call, &desc))
        return true;
    struct job *job = job_create(call->api->service, &desc, err);
    return job && (job_facts(job)->is_sequence ? send_sequence(call, job, err)
                                               : send_still(call, job, err));
}

bool handle_render(const struct call *call, struct error *err)
{
    struct form form;
    bool ok = form_init(&form, call, FORM_BODY_IS_JSON, err) && render(call, &form, err);
    form_finish(&form);
    return ok;
}
