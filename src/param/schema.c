#include "param/schema.h"

#include <string.h>

#include "base/buffer.h"
#include "base/macros.h"
#include "base/memory.h"

#define COLOR_PATTERN "^([A-Za-z]{3,20}|#?([0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8}))$"

/* The names that an effect's header gives as `format`, or else as `type`. */
static const char *const type_names[] = {
    [PARAM_NUMBER] = "number", [PARAM_INTEGER] = "integer", [PARAM_BOOLEAN] = "boolean",
    [PARAM_CHOICE] = "string", [PARAM_VECTOR] = "array",    [PARAM_DIRECTION] = "direction",
    [PARAM_COLOR] = "color",   [PARAM_MESH] = "mesh",
};

static json_t *bounded(const char *type, const struct param *param)
{
    return json_pack("{ss so so}", "type", type, "minimum", param_json_number(param->min),
                     "maximum", param_json_number(param->max));
}

static json_t *triple(const struct param *param)
{
    return json_pack("{ss so si si}", "type", "array", "items", bounded("number", param),
                     "minItems", 3, "maxItems", 3);
}

static json_t *merged(json_t *schema, json_t *more)
{
    json_object_update_new(schema, more);
    return schema;
}

static json_t *choice_list(const struct param *param)
{
    json_t *list = json_array();
    for (const char *const *choice = param->choices; *choice; choice++)
        json_array_append_new(list, json_string(*choice));
    return list;
}

static json_t *several_choices(const struct param *param)
{
    struct buffer any = {0};
    for (const char *const *choice = param->choices; *choice; choice++)
        buffer_printf(&any, "%s%s", any.size ? "|" : "", *choice);
    json_t *pattern = json_sprintf("^(%s)(,(%s))*$", (char *)any.data, (char *)any.data);
    buffer_finish(&any);
    return json_pack("{s[ss] ss so s{ss so} si}", "type", "string", "array", "format", "choices",
                     "pattern", pattern, "items", "type", "string", "enum", choice_list(param),
                     "minItems", 1);
}

static json_t *constraints(const struct param *param)
{
    switch (param->type) {
    case PARAM_NUMBER:
    case PARAM_INTEGER:
        return bounded(type_names[param->type], param);
    case PARAM_BOOLEAN:
        return json_pack("{ss}", "type", "boolean");
    case PARAM_CHOICE:
        if (param->choices == param_auto_boolean)
            return json_pack("{s[ss] s[sbb]}", "type", "string", "boolean", "enum", "auto", true,
                             false);
        return json_pack("{ss so}", "type", "string", "enum", choice_list(param));
    case PARAM_CHOICES:
        return several_choices(param);
    case PARAM_VECTOR:
        return triple(param);
    case PARAM_DIRECTION:
        return merged(triple(param),
                      json_pack("{ss s{s[iii]}}", "format", "direction", "not", "const", 0, 0, 0));
    case PARAM_COLOR:
        return merged(triple(param), json_pack("{s[ss] ss ss}", "type", "string", "array", "format",
                                               "color", "pattern", COLOR_PATTERN));
    case PARAM_MESH:
        return json_pack("{ss ss ss si}", "type", "string", "format", "mesh", "pattern",
                         "^" MESH_PATH_PATTERN "$", "maxLength", MESH_NAME_SIZE - 1);
    case PARAM_NAME:
        return json_pack("{s[ss] ss so si sI}", "type", "string", "integer", "format", "name",
                         "maxLength", param_json_number(param->max), "minimum", 0, "maximum",
                         (json_int_t)UINT32_MAX);
    default:
        return json_pack("{ss so}", "type", "string", "maxLength", param_json_number(param->max));
    }
}

json_t *schema_from_param(const struct param *param)
{
    json_t *schema = constraints(param);
    if (param->fallback)
        json_object_set_new(schema, "default", param_parse_text(param, param->fallback));
    json_object_set_new(schema, "description", json_string(param->description));
    return schema;
}

json_t *schema_from_table(struct param_table table)
{
    json_t *schemas = json_object();
    for (size_t i = 0; i < table.count; i++)
        json_object_set_new(schemas, table.rows[i].name, schema_from_param(&table.rows[i]));
    return schemas;
}

/* Returns a JSON value as it would be written in a query. */
static char *to_query_text(const json_t *value)
{
    if (json_is_string(value))
        return memory_strdup(json_string_value(value));
    return json_dumps(value, JSON_ENCODE_ANY | JSON_EMBED | JSON_REAL_PRECISION(15));
}

static bool read_type(struct param *param, const char *name, struct error *err)
{
    for (size_t type = 0; name && type < LENGTH(type_names); type++) {
        param->type = (enum param_type)type;
        if (strcmp(type_names[type], name) == 0)
            return true;
    }
    return fail(err, ERR_BAD_VALUE,
                "parameter %s needs a type (number, integer, boolean, string, array) or a format "
                "(direction, color, mesh)",
                param->name);
}

static bool read_choices(struct param *param, const json_t *list, struct error *err)
{
    size_t count = json_array_size(list);
    const char **choices = memory_alloc(count + 1, sizeof *choices);
    param->choices = choices;
    bool ok = count > 0;
    for (size_t i = 0; i < count; i++) {
        choices[i] = json_string_value(json_array_get(list, i));
        ok = ok && choices[i];
    }
    return ok || fail(err, ERR_BAD_VALUE, "parameter %s needs an enum of strings", param->name);
}

static bool read_bounds(struct param *param, struct error *err)
{
    if (param->type == PARAM_COLOR || param->type == PARAM_DIRECTION) {
        param->max = isnan(param->max) ? 1 : param->max;
        param->min = param->type == PARAM_COLOR ? 0 : -param->max;
    }
    return !param_can_blend(param) || param->min <= param->max ||
           fail(err, ERR_BAD_VALUE, "parameter %s needs a minimum and a maximum", param->name);
}

static bool read_default(struct param *param, const json_t *value, struct error *err)
{
    if (!value)
        return param->type == PARAM_MESH ||
               fail(err, ERR_BAD_VALUE, "parameter %s needs a default", param->name);
    param->fallback = to_query_text(value);
    return param_store(param, param->name, value, &(union param_value){0}, err);
}

bool schema_param_init(struct param *param, const char *name, const json_t *schema,
                       struct error *err)
{
    const char *type = NULL, *format = NULL;
    json_t *choices = NULL, *fallback = NULL;
    json_error_t problem;
    *param = (struct param){.name = name, .min = NAN, .max = NAN};
    if (json_unpack_ex((json_t *)schema, &problem, JSON_STRICT, "{s?s s?s s?F s?F s?o s?o ss}",
                       "type", &type, "format", &format, "minimum", &param->min, "maximum",
                       &param->max, "enum", &choices, "default", &fallback, "description",
                       &param->description) != 0)
        return fail(err, ERR_BAD_VALUE, "parameter %s: %s", name, problem.text);
    return read_type(param, format ? format : type, err) &&
           (param->type != PARAM_CHOICE || read_choices(param, choices, err)) &&
           read_bounds(param, err) && read_default(param, fallback, err);
}

void schema_param_finish(struct param *param)
{
    free((void *)param->choices);
    free((void *)param->fallback);
    *param = (struct param){0};
}
