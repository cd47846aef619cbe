#include "api/form.h"

#include <inttypes.h>
#include <string.h>

#include "api/signature.h"
#include "base/text.h"
#include "http/multipart.h"

static bool read_query(struct form *form, const struct call *call, struct error *err)
{
    const struct http_request *request = call->request;
    for (size_t i = 0; i < request->query_count; i++) {
        const struct http_field *field = &request->query[i];
        if (call->trace->grant.is_signed && signature_owns(field->name))
            continue;
        if ((field->name[0] || field->value[0]) &&
            !fields_add_text(&form->fields, field->name, field->value, strlen(field->value), err))
            return false;
    }
    return true;
}

static void add_file(struct form *form, const char *name, size_t offset, size_t size)
{
    struct upload_file *file = BUFFER_PUSH(&form->files, struct upload_file);
    *file = (struct upload_file){.offset = offset, .size = size};
    text_copy(file->name, sizeof file->name, name);
}

static bool holds_fields(const struct multipart_part *part)
{
    return !part->is_file || strcmp(part->name, "request") == 0;
}

/* A browser sends an empty, nameless file for a chooser that was left alone. */
static bool holds_file(const struct multipart_part *part)
{
    return !holds_fields(part) && (part->filename[0] || part->size > 0);
}

static bool read_files(struct form *form, const struct multipart_part *parts, size_t count,
                       struct error *err)
{
    size_t model = 0;
    while (model < count && !(holds_file(&parts[model]) && strcmp(parts[model].name, "mesh") == 0))
        model++;
    if (model < count)
        add_file(form, parts[model].filename, parts[model].offset, parts[model].size);
    for (size_t i = 0; i < count; i++) {
        if (i == model || !holds_file(&parts[i]))
            continue;
        if (model == count)
            return fail(err, ERR_MISSING_FIELD,
                        "the model must be the file part named \"mesh\", not \"%.80s\"",
                        parts[i].name) ||
                   fields_blame(err, "mesh");
        add_file(form, parts[i].filename, parts[i].offset, parts[i].size);
    }
    return BUFFER_COUNT(&form->files, struct upload_file) <= UPLOAD_MAX_FILES ||
           fail(err, ERR_LIMIT, "an upload has at most %d files; send more as a ZIP",
                UPLOAD_MAX_FILES);
}

static bool read_fields(struct form *form, const struct call *call,
                        const struct multipart_part *parts, size_t count, struct error *err)
{
    size_t total = 0;
    for (const struct multipart_part *part = parts; part < parts + count; part++) {
        const char *text = (const char *)call->request->body.data + part->offset;
        if (!holds_fields(part))
            continue;
        total += part->size;
        if (total > (size_t)call->api->max_json_kb * 1024)
            return fail(err, ERR_BODY_TOO_LARGE,
                        "the text parts are past the limit of %" PRId64
                        " KiB (--max-json-kb); a model must be sent as a file, with a file name",
                        call->api->max_json_kb);
        if (strcmp(part->name, "request") == 0
                ? !fields_add_json(&form->fields, text, part->size, err)
                : !fields_add_text(&form->fields, part->name, text, part->size, err))
            return false;
    }
    return true;
}

static bool read_multipart(struct form *form, const struct call *call, const char *type,
                           struct error *err)
{
    const struct blob *body = &call->request->body;
    struct buffer list = {0};
    buffer_reserve(&list, sizeof(struct multipart_part));
    bool ok = multipart_split(type, body->data, body->size, &list, err);
    const struct multipart_part *parts = BUFFER_ITEMS(&list, struct multipart_part);
    size_t count = BUFFER_COUNT(&list, struct multipart_part);
    ok = ok && read_files(form, parts, count, err) && read_fields(form, call, parts, count, err);
    buffer_finish(&list);
    return ok;
}

static bool read_raw_model(struct form *form, const struct http_request *request, struct error *err)
{
    const char *disposition = http_request_header(request, "Content-Disposition");
    char filename[MULTIPART_NAME_SIZE] = "";
    if (disposition && !multipart_read_filename(disposition, filename))
        return fail(err, ERR_BAD_REQUEST,
                    "the file name in Content-Disposition is longer than %d bytes or holds a zero "
                    "byte; rename it",
                    MULTIPART_NAME_SIZE - 1);
    add_file(form, filename, 0, request->body.size);
    return true;
}

static bool read_body(struct form *form, const struct call *call, enum form_body kind,
                      struct error *err)
{
    const struct http_request *request = call->request;
    const char *type = http_request_header(request, "Content-Type");
    if (multipart_is_announced(type))
        return read_multipart(form, call, type, err);
    if (kind == FORM_BODY_IS_MODEL)
        return read_raw_model(form, request, err);
    bool optional = strcmp(request->method, "POST") != 0 || request->query_count > 0;
    return (optional && request->body.size == 0) ||
           fields_add_json(&form->fields, (const char *)request->body.data, request->body.size,
                           err);
}

static bool sender_left(const void *request)
{
    return http_request_abandoned(request);
}

bool form_init(struct form *form, const struct call *call, enum form_body body, struct error *err)
{
    *form = (struct form){0};
    if (!read_query(form, call, err) || !read_body(form, call, body, err))
        return false;
    form->upload = (struct upload){&call->request->body,
                                   BUFFER_ITEMS(&form->files, struct upload_file),
                                   BUFFER_COUNT(&form->files, struct upload_file),
                                   body == FORM_BODY_IS_MODEL,
                                   sender_left,
                                   .context = call->request};
    return true;
}

void form_finish(struct form *form)
{
    fields_finish(&form->fields);
    buffer_finish(&form->files);
}
