/* The route /v1/render. */
#include "api/form.h"
#include "base/log.h"
#include "base/memory.h"
#include "scene/view.h"
#include "service/job.h"

/* A sequence on its way out. */
struct outflow {
    struct job *job;
    struct buffer opening; /* Made before the headers, so that an early failure has a status. */
};

static bool read_outflow(void *context, struct buffer *out)
{
    struct outflow *outflow = context;
    struct error err = {0};
    if (outflow->opening.size > 0) {
        buffer_append(out, outflow->opening.data, outflow->opening.size);
        buffer_finish(&outflow->opening);
        return true;
    }
    if (job_read_sequence(outflow->job, out, &err))
        return true;
    log_line("a sequence broke off: %s", err.detail);
    return false;
}

static void close_outflow(void *context)
{
    struct outflow *outflow = context;
    job_destroy(outflow->job);
    buffer_finish(&outflow->opening);
    free(outflow);
}

static void write_headers(struct http_reply *reply, const struct job *job)
{
    const struct job_facts *facts = job_facts(job);
    const struct task_times *times = job_times(job);
    struct buffer camera = {0};
    view_describe(&facts->camera, &camera);
    reply->status = 200;
    http_reply_header(reply, "Content-Type", "%s", facts->media_type);
    http_reply_header(reply, "Cache-Control", "no-cache");
    http_reply_header(reply, "Facetd-Camera", "%s", (char *)camera.data);
    for (size_t i = 0; i < facts->mesh_count; i++)
        for (size_t k = 0; k < facts->infos[i]->warning_count; k++)
            http_reply_header(reply, "Facetd-Warning", "%s", facts->infos[i]->warnings[k]);
    http_reply_header(reply, "Server-Timing",
                      "import;dur=%.2f, queue;dur=%.2f, load;dur=%.2f, draw;dur=%.2f, "
                      "resolve;dur=%.2f, encode;dur=%.2f",
                      facts->import_ms, times->queue_ms, times->frame.load_ms, times->frame.draw_ms,
                      times->frame.resolve_ms, times->frame.encode_ms);
    buffer_finish(&camera);
}

static bool send_still(struct job *job, struct http_reply *reply, struct error *err)
{
    bool ok = job_take_still(job, &reply->blob, err);
    if (ok)
        write_headers(reply, job);
    job_destroy(job);
    return ok;
}

static bool send_sequence(struct job *job, struct http_reply *reply, struct error *err)
{
    struct outflow *outflow = NEW(struct outflow);
    outflow->job = job;
    if (!job_read_sequence(job, &outflow->opening, err)) {
        close_outflow(outflow);
        return false;
    }
    write_headers(reply, job);
    reply->stream = (struct http_stream){read_outflow, close_outflow, outflow};
    return true;
}

static bool client_left(const void *request)
{
    return http_request_abandoned(request);
}

bool handle_render(const struct call *call, struct error *err)
{
    struct form form;
    struct job *job = NULL;
    if (form_init(&form, call, FORM_BODY_IS_JSON, err))
        job = job_create(call->api->service,
                         &(struct job_desc){.fields = &form.fields,
                                            .upload = form.upload.file_count ? &form.upload : NULL,
                                            .abandoned = client_left,
                                            .context = call->request},
                         err);
    form_finish(&form);
    return job && (job_facts(job)->is_sequence ? send_sequence(job, call->reply, err)
                                               : send_still(job, call->reply, err));
}
