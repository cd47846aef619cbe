/* The routes under /v1/meshes. */
#include "api/form.h"
#include "api/reply.h"
#include "base/macros.h"
#include "base/text.h"

struct page {
    int64_t limit;
    char after[MESH_NAME_SIZE];
};

static const struct param page_fields[] = {
    {"limit", INTEGER(struct page, limit, 1, 1000), "100", "The most meshes to list."},
    {"after", TEXT(struct page, after), NULL, "The `next` of the page before."},
};

static json_t *point(struct vec v)
{
    return json_pack("[fff]", v.x, v.y, v.z);
}

static json_t *describe(const struct store_entry *entry)
{
    const struct mesh_info *info = &entry->info;
    json_t *warnings = json_array();
    for (size_t i = 0; i < info->warning_count; i++)
        json_array_append_new(warnings, json_string(info->warnings[i]));
    return json_pack("{ss ss ss sI sI sI s{so so} ss so}", "name", entry->name, "hash", entry->hash,
                     "format", info->format, "triangles", (json_int_t)info->triangles, "lines",
                     (json_int_t)info->lines, "points", (json_int_t)info->points, "bounds", "min",
                     point(info->min), "max", point(info->max), "up",
                     param_find(scene_fields, "up")->choices[info->up + 1], "warnings", warnings);
}

static bool read_page(const struct call *call, struct page *page, struct error *err)
{
    struct form form;
    bool ok = form_init(&form, call, FORM_BODY_IS_JSON, err) &&
              fields_store_all(&form.fields, (struct param_table){page_fields, LENGTH(page_fields)},
                               page, err);
    form_finish(&form);
    return ok;
}

bool handle_mesh_list(const struct call *call, struct error *err)
{
    struct page page = {0};
    if (!read_page(call, &page, err))
        return false;
    struct buffer list = {0};
    size_t limit = (size_t)page.limit;
    store_list(call->api->service->store, page.after, limit + 1, &list);
    const struct store_entry *entries = BUFFER_ITEMS(&list, struct store_entry);
    size_t count = BUFFER_COUNT(&list, struct store_entry);

    json_t *meshes = json_array();
    for (size_t i = 0; i < MIN(count, limit); i++)
        json_array_append_new(meshes, describe(&entries[i]));
    reply_json(call->reply, 200,
               json_pack("{so ss?}", "meshes", meshes, "next",
                         count > limit ? entries[limit - 1].name : NULL));
    buffer_finish(&list);
    return true;
}

static bool check_name(const char *name, struct error *err)
{
    if (text_starts_with(name, DEMO_PREFIX))
        return fail(err, ERR_BAD_VALUE, "the demo meshes cannot be changed; choose another name");
    return param_is_mesh_name(name) ||
           fail(err, ERR_BAD_VALUE,
                "a mesh's name must match " MESH_NAME_PATTERN ", not \"%.160s\"", name);
}

static bool put(const struct call *call, const struct upload *upload, struct error *err)
{
    struct service *service = call->api->service;
    struct store_entry entry;
    bool created;
    if (upload->file_count == 0)
        return fail(err, ERR_MISSING_FIELD, "send the model as the file part named \"mesh\"") ||
               fields_blame(err, "mesh");
    if (!pool_admit(service->pool, err))
        return false;
    bool ok = store_put(service->store, call->name, upload, &entry, &created, err);
    pool_leave(service->pool);
    if (ok && created)
        http_reply_header(call->reply, "Location", "/v1/meshes/%s", entry.name);
    return ok && reply_json(call->reply, created ? 201 : 200, describe(&entry));
}

bool handle_mesh_upload(const struct call *call, struct error *err)
{
    if (call->name && !check_name(call->name, err))
        return false;
    struct form form;
    bool ok = form_init(&form, call, FORM_BODY_IS_MODEL, err) &&
              fields_store_all(&form.fields, (struct param_table){page_fields, 0}, NULL, err) &&
              put(call, &form.upload, err);
    form_finish(&form);
    return ok;
}

bool handle_mesh_describe(const struct call *call, struct error *err)
{
    struct store_entry entry;
    return store_describe(call->api->service->store, call->name, &entry, err) &&
           reply_json(call->reply, 200, describe(&entry));
}

bool handle_mesh_delete(const struct call *call, struct error *err)
{
    call->reply->status = 204;
    return check_name(call->name, err) && store_delete(call->api->service->store, call->name, err);
}
