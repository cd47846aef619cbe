#include "scene/request.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "scene/request_steps.h"

static bool refuse_unknown(const struct effect *effect, const char *name, struct error *err)
{
    static const char *const others[] = {"effect",   "params",   "camera",
                                         "material", "sequence", ANIMATE_FIELD};
    char params[EFFECT_MAX_PARAMS][64];
    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < effect->param_count; i++) {
        snprintf(params[i], sizeof params[i], PARAMS_PREFIX "%s", effect->params[i].name);
        nearest_offer(&nearest, params[i]);
    }
    if (text_starts_with(name, PARAMS_PREFIX) && !nearest.best)
        return fail(err, ERR_UNKNOWN_FIELD,
                    "unknown field \"%.80s\": the effect \"%s\" has no parameters; set effect",
                    name, effect->name);
    if (text_starts_with(name, PARAMS_PREFIX))
        return fail(err, ERR_UNKNOWN_FIELD,
                    "unknown field \"%.80s\" for the effect \"%s\"; did you mean \"%s\"?", name,
                    effect->name, nearest.best);

    for (size_t i = 0; i < scene_fields.count; i++)
        nearest_offer(&nearest, scene_fields.rows[i].name);
    for (size_t i = 0; i < LENGTH(others); i++)
        nearest_offer(&nearest, others[i]);
    if (strcmp(nearest.best, name) == 0)
        return fail(err, ERR_UNKNOWN_FIELD, "%s takes no value here; name a field, as in %s.NAME",
                    name, name);
    return fail(err, ERR_UNKNOWN_FIELD, "unknown field \"%.80s\"; did you mean \"%s\"?", name,
                nearest.best);
}

bool request_find_field(const struct effect *effect, const char *name, struct param *found,
                        struct error *err)
{
    bool of_effect = text_starts_with(name, PARAMS_PREFIX);
    const struct param *param =
        of_effect ? param_find(effect_params(effect), name + strlen(PARAMS_PREFIX))
                  : param_find(scene_fields, name);
    if (!param)
        return refuse_unknown(effect, name, err);
    *found = *param;
    found->offset += of_effect ? offsetof(struct scene, params) : 0;
    return true;
}

static bool read_effect(const struct fields *fields, const struct catalog *catalog,
                        struct timeline *timeline, struct error *err)
{
    struct param choice = {"effect", CHOICE(struct scene, effect, catalog->names), NULL, ""};
    if (!fields_store(fields, choice.name, &choice, &timeline->scene, err))
        return false;
    timeline->effect = &catalog->effects[timeline->scene.effect];
    timeline->scene.glow = timeline->effect->glow;
    param_store_defaults(effect_params(timeline->effect), &timeline->scene.params);
    return true;
}

static bool read_fields(const struct fields *fields, json_t *names, struct timeline *timeline,
                        struct error *err)
{
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused) {
        struct param param;
        if (strcmp(name, "effect") == 0 || strcmp(name, ANIMATE_FIELD) == 0)
            continue;
        if (!request_find_field(timeline->effect, name, &param, err))
            return fields_blame(err, name);
        if (!fields_store(fields, name, &param, &timeline->scene, err))
            return false;
    }
    return true;
}

static void fill_implied(const struct fields *fields, struct timeline *timeline)
{
    struct scene *scene = &timeline->scene;
    struct sequence *sequence = &scene->sequence;
    if (!fields_has(fields, "height"))
        scene->height = scene->width;
    else if (!fields_has(fields, "width"))
        scene->width = scene->height;
    if (!timeline->is_sequence)
        sequence->frames = 1;
    if (sequence->count == 0)
        sequence->count = MAX(sequence->frames - sequence->start, 1);
    if (sequence->columns == 0)
        sequence->columns = (int64_t)ceil(sqrt((double)sequence->count));
}

bool request_parse(const struct fields *fields, const struct catalog *catalog,
                   const struct request_limits *limits, struct timeline *timeline,
                   struct error *err)
{
    *timeline = (struct timeline){.is_sequence = fields->sequence};
    param_store_defaults(scene_fields, &timeline->scene);
    if (!read_effect(fields, catalog, timeline, err) ||
        !read_fields(fields, fields->values, timeline, err) ||
        !read_fields(fields, fields->texts, timeline, err) ||
        !request_read_motion(fields, timeline, err))
        return false;
    fill_implied(fields, timeline);
    return request_check(fields, timeline, limits, err);
}
