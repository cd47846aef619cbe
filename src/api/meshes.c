/* The routes under /v1/meshes. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/caching.h"
#include "api/form.h"
#include "api/reply.h"
#include "base/macros.h"
#include "base/text.h"

struct page_request {
    int64_t limit;
    int order; /* enum list_order */
    char after[sizeof "-9223372036854775808:" + MESH_NAME_SIZE];
};

static const char *const orders[] = {[ORDER_NAME] = "name", [ORDER_NEWEST] = "newest", NULL};

static const struct param page_fields[] = {
    {"limit", INTEGER(struct page_request, limit, 1, 1000), "100", "The most meshes to list."},
    {"order", CHOICE(struct page_request, order, orders), "name",
     "By name in byte order, or by `created` with the newest first."},
    {"after", TEXT(struct page_request, after), NULL, "The `next` of the page before."},
};

const struct param_table mesh_page_fields = {page_fields, LENGTH(page_fields)};

static bool read_page(const struct call *call, struct page_request *page, struct error *err)
{
    struct form form;
    bool ok = form_init(&form, call, FORM_BODY_IS_JSON, err) &&
              fields_store_all(&form.fields, mesh_page_fields, page, err);
    form_finish(&form);
    return ok;
}

/* A position is a name, or TIME:NAME when the newest come first. */
static bool read_position(const struct page_request *page, struct listed_name *position,
                          struct error *err)
{
    const char *name = page->after;
    if (page->order == ORDER_NEWEST && name[0]) {
        char *end;
        position->time_ns = strtoll(name, &end, 10);
        if (end == name || end[0] != ':' || !end[1])
            return fail(err, ERR_BAD_VALUE,
                        "after must be the `next` of a page that also had order=newest") ||
                   fields_blame(err, "after");
        name = end + 1;
    }
    text_copy(position->text, sizeof position->text, name);
    return true;
}

static json_t *write_position(enum list_order order, const struct listed_name *position)
{
    if (!position->text[0])
        return json_null();
    return order == ORDER_NEWEST ? json_sprintf("%" PRId64 ":%s", position->time_ns, position->text)
                                 : json_string(position->text);
}

bool handle_mesh_list(const struct call *call, struct error *err)
{
    struct page_request page = {0};
    struct listed_name position = {0};
    if (!read_page(call, &page, err) || !read_position(&page, &position, err))
        return false;
    json_t *meshes = json_array();
    if (!store_list(call->api->service->store, page.order, &position, (size_t)page.limit, meshes,
                    err)) {
        json_decref(meshes);
        return false;
    }
    return reply_json(
        call->reply, 200,
        json_pack("{so so}", "meshes", meshes, "next", write_position(page.order, &position)));
}

static bool check_name(const char *name, struct error *err)
{
    if (text_starts_with(name, DEMO_PREFIX))
        return fail(err, ERR_BAD_VALUE, "the demo meshes cannot be changed; choose another name");
    return param_is_mesh_name(name) ||
           fail(err, ERR_BAD_VALUE,
                "a mesh's name must match " MESH_NAME_PATTERN ", not \"%.160s\"", name);
}

/* A request's precondition, and the memory that holds its text. */
struct conditions {
    struct precondition precondition;
    struct buffer if_match, if_none_match;
};

static const struct precondition *conditions_init(struct conditions *conditions,
                                                  const struct http_request *request)
{
    *conditions = (struct conditions){0};
    conditions->precondition = (struct precondition){
        http_request_list(request, "If-Match", &conditions->if_match),
        http_request_list(request, "If-None-Match", &conditions->if_none_match)};
    return &conditions->precondition;
}

static void conditions_finish(struct conditions *conditions)
{
    buffer_finish(&conditions->if_match);
    buffer_finish(&conditions->if_none_match);
}

static bool reply_description(const struct call *call, unsigned status, json_t *description)
{
    http_reply_header(call->reply, "ETag", "\"%s\"", description_text(description, "hash"));
    if (status != 304)
        return reply_json(call->reply, status, description);
    call->reply->status = status;
    http_reply_header(call->reply, "Cache-Control", "no-store");
    json_decref(description);
    return true;
}

static bool put(const struct call *call, const struct upload *upload, struct error *err)
{
    struct service *service = call->api->service;
    bool is_new;
    if (upload->file_count == 0)
        return fail(err, ERR_MISSING_FIELD, "send the model as the file part named \"mesh\"") ||
               fields_blame(err, "mesh");
    if (!pool_admit(service->pool, err))
        return false;
    struct conditions conditions;
    json_t *description = store_put(service->store, call->name, upload,
                                    conditions_init(&conditions, call->request), &is_new, err);
    conditions_finish(&conditions);
    pool_leave(service->pool);
    if (description && is_new)
        http_reply_header(call->reply, "Location", "/v1/meshes/%s",
                          description_text(description, "name"));
    return description && reply_description(call, is_new ? 201 : 200, description);
}

bool handle_mesh_upload(const struct call *call, struct error *err)
{
    if (call->name && !check_name(call->name, err))
        return false;
    if (http_request_header(call->request, "Content-Range"))
        return fail(err, ERR_BAD_REQUEST,
                    "a model cannot be stored in parts; send all of it, without Content-Range");
    struct form form;
    bool ok = form_init(&form, call, FORM_BODY_IS_MODEL, err) &&
              fields_store_all(&form.fields, (struct param_table){page_fields, 0}, NULL, err) &&
              put(call, &form.upload, err);
    form_finish(&form);
    return ok;
}

bool handle_mesh_describe(const struct call *call, struct error *err)
{
    json_t *description = store_describe(call->api->service->store, call->name, err);
    if (!description)
        return false;
    const char *hash = description_text(description, "hash");
    struct buffer list = {0};
    struct precondition condition = {.if_match =
                                         http_request_list(call->request, "If-Match", &list)};
    bool holds = precondition_check(&condition, hash, err);
    buffer_finish(&list);
    if (holds)
        return reply_description(call, caching_client_has_tag(call->request, hash) ? 304 : 200,
                                 description);
    json_decref(description);
    return false;
}

bool handle_mesh_delete(const struct call *call, struct error *err)
{
    struct conditions conditions;
    const struct precondition *condition = conditions_init(&conditions, call->request);
    bool ok = check_name(call->name, err) &&
              store_delete(call->api->service->store, call->name, condition, err);
    conditions_finish(&conditions);
    call->reply->status = 204;
    return ok;
}
