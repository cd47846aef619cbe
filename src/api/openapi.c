/* The route /openapi.json. The prose is in openapi.json, beside this file; whatever a table of the
 * daemon knows is filled in from that table. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "api/handlers.h"
#include "api/reply.h"
#include "base/embedded.h"
#include "base/text.h"
#include "import/formats.h"
#include "import/texture/bitmap.h"
#include "param/schema.h"
#include "scene/request_schema.h"

/* The object under `name`, which is made if there is none. Borrowed. */
static json_t *member(json_t *object, const char *name)
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}

static json_t *reference(const char *section, const char *name)
{
    return json_pack("{so}", "$ref", json_sprintf("#/components/%s/%s", section, name));
}

static json_t *query_parameter(const char *name, json_t *schema)
{
    json_t *parameter = json_pack("{ss ss sO}", "name", name, "in", "query", "description",
                                  json_object_get(schema, "description"));
    if (strcmp(name, "mesh") == 0)
        json_object_set_new(parameter, "required", json_true());
    if (strcmp(name, ANIMATE_FIELD) == 0)
        json_object_update_new(
            parameter, json_pack("{s{s{sO}}}", "content", "application/json", "schema", schema));
    else
        json_object_update_new(parameter, json_pack("{sb sO}", "explode", false, "schema", schema));
    return parameter;
}

/* The fields go before the parameters in openapi.json, since `sig` must come last. */
static void add_query(json_t *document, const char *path, json_t *fields)
{
    json_t *operation = member(member(member(document, "paths"), path), "get");
    json_t *list = json_array(), *schema;
    const char *name;
    json_object_foreach (fields, name, schema)
        json_array_append_new(list, query_parameter(name, schema));
    json_array_extend(list, json_object_get(operation, "parameters"));
    json_object_set_new(operation, "parameters", list);
    json_decref(fields);
}

static json_t *page_schemas(void)
{
    json_t *fields = json_object();
    for (size_t i = 0; i < mesh_page_fields.count; i++)
        json_object_set_new(fields, mesh_page_fields.rows[i].name,
                            schema_from_param(&mesh_page_fields.rows[i]));
    return fields;
}

/* Lets a client pick the files to upload from a folder, as the playground does. */
static json_t *file_extensions(void)
{
    json_t *models = json_array(), *images = json_array();
    for (const struct model_format *format = model_formats; format->extension; format++)
        json_array_append_new(models,
                              json_pack("{ss sb sb}", "extension", format->extension, "side_files",
                                        format->has_side_files, "archive", format->is_archive));
    struct buffer list = {0};
    bitmap_list_extensions(&list);
    for (char *rest = (char *)list.data, *extension; (extension = strtok_r(rest, " ", &rest));)
        json_array_append_new(images, json_string(extension));
    buffer_finish(&list);
    return json_pack("{so so}", "models", models, "images", images);
}

static json_t *codes_of(unsigned status)
{
    json_t *codes = json_array();
    for (enum error_code code = ERR_NONE + 1; code < ERR_COUNT; code++)
        if (error_status(code) == status)
            json_array_append_new(codes, json_string(error_wire_code(code)));
    return codes;
}

/* openapi.json names each error reply after its status. */
static void add_problems(json_t *responses)
{
    const char *name;
    json_t *response;
    json_object_foreach (responses, name, response) {
        unsigned status = (unsigned)strtoul(name, NULL, 10);
        if (status >= 400)
            json_object_set_new(response, "content",
                                json_pack("{s{s{ss s{s{si} s{so}}}}}", "application/problem+json",
                                          "schema", "$ref", SCHEMAS_POINTER "Problem", "properties",
                                          "status", "const", status, "code", "enum",
                                          codes_of(status)));
    }
}

static json_t *security_of(enum protection protection, const struct access *access)
{
    json_t *schemes = json_array();
    if (protection == NEEDS_NOTHING)
        return schemes;
    json_array_append_new(schemes, json_pack("{s[]}", "token"));
    if (protection == NEEDS_TOKEN_OR_SIGNATURE)
        json_array_append_new(schemes, json_pack("{s[]}", "signature"));
    if (!access->token[0])
        json_array_append_new(schemes, json_object());
    return schemes;
}

/* In openapi.json, a null reply stands for the shared one of that status. */
static void add_route(json_t *paths, const struct route *route, const struct access *access)
{
    char method[16];
    text_copy(method, sizeof method, route->method);
    for (char *c = method; *c; c++)
        *c = (char)tolower(*c);
    json_t *operation = member(member(paths, route->path), method);
    json_t *responses = member(operation, "responses"), *response;
    json_object_set_new(operation, "security", security_of(route->protection, access));
    if (route->protection != NEEDS_NOTHING)
        json_object_update_new(responses, json_pack("{sn sn}", "401", "403"));
    json_object_set_new(responses, "default", json_null());
    const char *status;
    json_object_foreach (responses, status, response)
        if (json_is_null(response))
            json_object_set_new(responses, status, reference("responses", status));
}

bool handle_openapi(const struct call *call, struct error *err)
{
    const struct embedded_file *file = embedded_find("src/api/openapi.json");
    const struct environments *environments = &call->api->service->environments;
    json_error_t problem;
    json_t *document = json_loadb(file->text, file->size, 0, &problem);
    if (!document)
        return fail(err, ERR_INTERNAL, "%s:%d: %s", file->path, problem.line, problem.text);

    json_t *components = member(document, "components"), *schemas = member(components, "schemas");
    json_object_set_new(member(document, "info"), "version", json_string(FACETD_VERSION));
    json_object_set_new(member(schemas, "Name"), "pattern", json_string("^" MESH_NAME_PATTERN "$"));
    json_object_set_new(member(schemas, "Model"), "x-extensions", file_extensions());
    struct catalog catalog;
    effects_dir_read(&call->api->service->effects_dir, &catalog);
    request_schema_add(&catalog, environments, schemas);
    add_query(document, "/v1/render", request_schema_dotted(&catalog, environments));
    catalog_finish(&catalog);
    add_problems(member(components, "responses"));
    add_query(document, "/v1/meshes", page_schemas());
    for (size_t i = 0; i < call->api->route_count; i++)
        add_route(member(document, "paths"), &call->api->routes[i], &call->api->access);
    return reply_json(call->reply, 200, document);
}
