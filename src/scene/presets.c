#include "scene/presets.h"

#include <string.h>

#include "base/text.h"
#include "scene/request.h"

/* A preset is checked without the limits, which apply to each request that uses it. So does a
 * broken effect. */
static bool check(const char *name, json_t *preset, const struct catalog *catalog,
                  const struct environments *environments, struct error *err)
{
    static const struct request_limits unlimited = {INT64_MAX, INT64_MAX};
    struct fields fields = {0};
    struct timeline timeline = {0};
    struct error cause = {0};
    if (!name[0] || strlen(name) >= sizeof timeline.scene.preset)
        error_record(&cause, ERR_BAD_VALUE, "its name must be 1 to %zu bytes long",
                     sizeof timeline.scene.preset - 1);
    else if (json_object_get(preset, "preset"))
        error_record(&cause, ERR_BAD_VALUE, "it cannot name another preset");
    else if (fields_add_object(&fields, preset, &cause) &&
             request_parse(&fields, catalog, &unlimited, &timeline, &cause))
        environments_find(environments, &timeline.scene, &cause);
    timeline_finish(&timeline);
    fields_finish(&fields);
    return cause.code == ERR_NONE || cause.code == ERR_EFFECT_BROKEN ||
           fail(err, cause.code, "the preset \"%.80s\": %.900s", name, cause.detail);
}

json_t *presets_parse(const char *json, const struct catalog *catalog,
                      const struct environments *environments, struct error *err)
{
    json_t *presets =
        *json ? param_parse_json("--presets", json, strlen(json), err) : json_object();
    bool ok =
        json_is_object(presets) ||
        fail(err, ERR_BAD_VALUE, "presets must be an object such as {\"thumb\": {\"width\": 256}}");
    const char *name;
    json_t *preset;
    json_object_foreach (presets, name, preset)
        ok = ok && check(name, preset, catalog, environments, err);
    if (ok)
        return presets;
    json_decref(presets);
    return NULL;
}

static bool refuse_unknown(json_t *presets, const char *name, struct error *err)
{
    struct name_list names = {0};
    const char *known;
    json_t *unused;
    json_object_foreach (presets, known, unused)
        name_list_add(&names, known);
    error_record(err, ERR_BAD_VALUE, "there is no preset \"%s\"; %s%s", name,
                 names.count ? "choose from " : "define it under \"presets\" in the --config file",
                 name_list_end(&names, json_object_size(presets)));
    return fields_blame(err, "preset");
}

bool presets_apply(json_t *presets, struct fields *fields, struct error *err)
{
    struct scene chosen = {0};
    if (!fields_has(fields, "preset"))
        return true;
    if (!fields_store(fields, "preset", param_find(scene_fields, "preset"), &chosen, err))
        return false;
    json_t *preset = json_object_get(presets, chosen.preset);
    if (!preset)
        return refuse_unknown(presets, chosen.preset, err);

    /* What would conflict with the request's own effect or camera is left out. */
    const char *effect = json_string_value(json_object_get(preset, "effect"));
    json_t *kept = json_copy(preset);
    if (effect && fields_has(fields, "effect") &&
        strcmp(fields_text(fields, "effect"), effect) != 0)
        json_object_del(kept, "params");
    if (fields_has(fields, "camera.eye") || fields_has(fields, "camera.name"))
        json_object_del(kept, "camera");
    bool ok = fields_add_object(fields, kept, err);
    json_decref(kept);
    return ok;
}
