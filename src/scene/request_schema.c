#include "scene/request_schema.h"

#include <stdio.h>
#include <string.h>

#include "param/schema.h"
#include "scene/request.h"

enum { NAME_SIZE = 192 };

static json_t *closed_object(json_t *properties)
{
    return json_pack("{ss so sb}", "type", "object", "properties", properties,
                     "additionalProperties", false);
}

static json_t *with_field(const char *name, json_t *schema)
{
    return json_pack("{s{so}}", "properties", name, schema);
}

static json_t *timed_key(json_t *value)
{
    return json_pack("{ss s{sO}}", "$ref", SCHEMAS_POINTER "TimedKey", "properties", "value",
                     value);
}

/* What the timed keys of all fields share. */
static json_t *timed_key_schema(void)
{
    json_t *properties = schema_from_table(timeline_key_fields),
           *schema = closed_object(properties);
    json_object_set_new(properties, "value",
                        json_pack("{ss}", "description", "The field's value."));
    json_object_set_new(schema, "required", json_pack("[ss]", "time", "value"));
    return schema;
}

/* Adds the list of keys for each field of the table that can be animated. */
static json_t *add_tracks(json_t *tracks, struct param_table table, const char *prefix)
{
    for (const struct param *param = table.rows; param < table.rows + table.count; param++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "%s%s", prefix, param->name);
        if (!request_can_animate(param, name))
            continue;
        json_t *key = schema_from_param(param);
        json_object_del(key, "default");
        json_object_del(key, "description");
        json_object_set_new(tracks, name,
                            json_pack("{ss si si s[{so} {so}]}", "type", "array", "minItems", 1,
                                      "maxItems", REQUEST_MAX_KEYS, "anyOf", "items", key, "items",
                                      timed_key(key)));
    }
    return tracks;
}

static json_t *animate_schema(void)
{
    return json_pack(
        "{ss ss so}", "type", "object", "description",
        "Maps a dotted number, vector or colour to a list of keys: evenly spaced values, "
        "or objects with a time, a value and perhaps an easing.",
        "properties", add_tracks(json_object(), scene_fields, ""));
}

/* The scene's tracks are checked once, for all effects, so here they only need to be named. */
static json_t *effect_tracks(const struct effect *effect)
{
    json_t *tracks = add_tracks(json_object(), scene_fields, ""), *unused;
    const char *name;
    json_object_foreach (tracks, name, unused)
        json_object_set_new(tracks, name, json_true());
    return closed_object(add_tracks(tracks, effect_params(effect), PARAMS_PREFIX));
}

static json_t *add_effect(const struct effect *effect, bool is_default, json_t *schemas)
{
    json_t *schema = closed_object(schema_from_table(effect_params(effect)));
    json_object_set_new(schema, "description", json_string(effect->summary));
    char pointer[NAME_SIZE];
    snprintf(pointer, sizeof pointer, SCHEMAS_POINTER "Params.%s", effect->name);
    json_object_set_new(schemas, pointer + strlen(SCHEMAS_POINTER), schema);

    return json_pack("{s{s{s{ss}} so*} s{s{s{ss} so}}}", "if", "properties", "effect", "const",
                     effect->name, "required", is_default ? NULL : json_pack("[s]", "effect"),
                     "then", "properties", "params", "$ref", pointer, "sequence",
                     with_field("animate", effect_tracks(effect)));
}

/* Narrows a name or an index to those that exist. */
static void list_environments(json_t *schema, const struct environments *environments)
{
    json_t *names = json_array();
    for (size_t i = 0; i < environments->count; i++)
        json_array_append_new(names, json_string(environments->items[i].name));
    json_object_set_new(schema, "anyOf",
                        json_pack("[{ss so} {ss si sI}]", "type", "string", "enum", names, "type",
                                  "integer", "minimum", 0, "maximum",
                                  (json_int_t)environments->count - 1));
}

/* Everything but the effect's parameters. */
static json_t *dotted_scene(const struct catalog *catalog, const struct environments *environments)
{
    struct param effect = {.type = PARAM_CHOICE,
                           .choices = catalog->names,
                           .fallback = catalog->names[0],
                           .description = "What is done to the model's geometry."};
    json_t *fields = schema_from_table(scene_fields);
    list_environments(json_object_get(fields, ENVIRONMENT_FIELD), environments);
    json_object_set_new(fields, ANIMATE_FIELD, animate_schema());
    json_object_set_new(fields, "effect", schema_from_param(&effect));
    return fields;
}

static void nest(json_t *properties, const char *name, json_t *schema)
{
    const char *dot = strchr(name, '.');
    if (dot) {
        size_t size = (size_t)(dot - name);
        if (!json_object_getn(properties, name, size))
            json_object_setn_new(properties, name, size, closed_object(json_object()));
        properties = json_object_get(json_object_getn(properties, name, size), "properties");
    }
    json_object_set(properties, dot ? dot + 1 : name, schema);
}

/* What check_format in request.c refuses. */
static void add_format_rules(json_t *rules)
{
    json_t *one_frame =
        json_pack("{s[s] s{s{si}}}", "required", "count", "properties", "count", "const", 1);
    json_array_append_new(rules,
                          json_pack("{s{s[s] s{s{so}}} so}", "if", "required", "sequence",
                                    "properties", "sequence", "not", one_frame, "then",
                                    with_field("format", json_pack("{s{s[sss]}}", "not", "enum",
                                                                   "jpeg", "stl", "glb"))));
    json_array_append_new(rules, json_pack("{s{s[s]} s{s{s{ss}} s[s]}}", "if", "required",
                                           "channels", "then", "properties", "format", "const",
                                           "zip", "required", "format"));
    json_t *fps = with_field("fps", json_pack("{si}", "maximum", REQUEST_GIF_MAX_FPS));
    json_array_append_new(rules, json_pack("{s{s{s{ss}} s[s]} so}", "if", "properties", "format",
                                           "const", "gif", "required", "format", "then",
                                           with_field("sequence", fps)));
    fps = with_field("fps", json_pack("{si}", "maximum", REQUEST_ANIMATION_MAX_FPS));
    json_array_append_new(
        rules, json_pack("{so so}", "if",
                         with_field("format", json_pack("{s[ss]}", "enum", "png", "webp")), "then",
                         with_field("sequence", fps)));
    json_t *even = json_pack("{s{s{si} s{si}}}", "properties", "width", "multipleOf", 2, "height",
                             "multipleOf", 2);
    json_array_append_new(rules, json_pack("{s{s{s{ss}} s[s]} so}", "if", "properties", "format",
                                           "const", "mp4", "required", "format", "then", even));
}

void request_schema_add(const struct catalog *catalog, const struct environments *environments,
                        json_t *schemas)
{
    json_t *fields = dotted_scene(catalog, environments), *properties = json_object(), *schema;
    const char *name;
    json_object_foreach (fields, name, schema)
        nest(properties, name, schema);
    json_decref(fields);
    json_object_set_new(
        properties, "params",
        json_pack("{ss ss}", "type", "object", "description", "The parameters of the effect."));

    json_t *request = closed_object(properties), *rules = json_array();
    json_object_set_new(request, "allOf", rules);
    json_object_set_new(schemas, "RenderRequest", request);
    json_object_set_new(schemas, "TimedKey", timed_key_schema());
    for (size_t i = 0; i < catalog->count; i++)
        json_array_append_new(rules, add_effect(catalog->effects[i], i == 0, schemas));
    add_format_rules(rules);
}

static void add_alternative(json_t *fields, const struct effect *effect, const struct param *param)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, PARAMS_PREFIX "%s", param->name);
    if (!json_object_get(fields, name))
        json_object_set_new(
            fields, name,
            json_pack("{ss s[]}", "description", "A parameter of the effect.", "anyOf"));
    json_t *schema = schema_from_param(param);
    json_object_set_new(schema, "title", json_string(effect->name));
    json_array_append_new(json_object_get(json_object_get(fields, name), "anyOf"), schema);
}

json_t *request_schema_dotted(const struct catalog *catalog,
                              const struct environments *environments)
{
    json_t *fields = dotted_scene(catalog, environments);
    for (size_t i = 0; i < catalog->count; i++)
        for (size_t k = 0; k < effect_params(catalog->effects[i]).count; k++)
            add_alternative(fields, catalog->effects[i], &catalog->effects[i]->params[k]);
    return fields;
}
