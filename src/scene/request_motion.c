/* A request's tracks: its own, or those of its effect's showcase. */
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "scene/request_steps.h"

/* Fields that shape the file, and so cannot change within it. */
static const char *const fixed_prefixes[] = {"width", "height", "quality", "sequence."};

bool request_can_animate(const struct param *param, const char *name)
{
    bool fixed = false;
    for (size_t i = 0; i < LENGTH(fixed_prefixes); i++)
        fixed |= text_starts_with(name, fixed_prefixes[i]);
    return !fixed && param_can_blend(param);
}

static bool check_animatable(const struct param *param, const char *name, struct error *err)
{
    return request_can_animate(param, name) ||
           fail(err, ERR_BAD_VALUE,
                "%s cannot be animated; choose a number, vector or colour of the scene", name);
}

/* Adds a track with room for its keys. */
static struct track *add_track(struct timeline *timeline, const char *name, const json_t *keys,
                               struct error *err)
{
    struct track track = {.key_count = json_array_size(keys)};
    if (!request_find_field(timeline->effect, name, &track.param, err) ||
        !check_animatable(&track.param, name, err))
        return NULL;
    if (track.key_count == 0 || track.key_count > REQUEST_MAX_KEYS) {
        error_record(err, ERR_BAD_VALUE, "the keys of %s must be a list of 1 to %d values", name,
                     REQUEST_MAX_KEYS);
        return NULL;
    }
    track.keys = memory_alloc(track.key_count, sizeof *track.keys);
    timeline->tracks = memory_resize(timeline->tracks, timeline->track_count + 1, sizeof track);
    timeline->tracks[timeline->track_count] = track;
    return &timeline->tracks[timeline->track_count++];
}

static bool read_key(struct track *track, const char *name, size_t index, const json_t *value,
                     struct error *err)
{
    struct param key = track->param;
    key.offset = 0;
    return param_store(&key, name, value, &track->keys[index], err);
}

static bool read_tracks(json_t *tracks, struct timeline *timeline, struct error *err)
{
    const char *name;
    json_t *keys;
    if (!json_is_object(tracks))
        return fail(err, ERR_BAD_VALUE,
                    ANIMATE_FIELD " must be an object such as {\"camera.zoom\": [1, 2]}") ||
               fields_blame(err, ANIMATE_FIELD);
    json_object_foreach (tracks, name, keys) {
        struct track *track = add_track(timeline, name, keys, err);
        bool ok = track;
        for (size_t i = 0; ok && i < track->key_count; i++)
            ok = read_key(track, name, i, json_array_get(keys, i), err);
        if (!ok)
            return fields_blame(err, ANIMATE_FIELD) || fields_blame_member(err, name);
    }
    return true;
}

static bool read_showcase_track(struct timeline *timeline, const char *name, const json_t *keys,
                                struct error *err)
{
    struct effect_inputs inputs = {.values = &timeline->scene.params};
    struct track *track = add_track(timeline, name, keys, err);
    for (size_t i = 0; track && i < track->key_count; i++) {
        const json_t *key = json_array_get(keys, i);
        if (json_is_string(key) && track->param.type == PARAM_NUMBER)
            track->keys[i].number =
                effect_evaluate(timeline->effect, json_string_value(key), &inputs);
        else if (!read_key(track, name, i, key, err))
            return false;
    }
    return track;
}

static bool read_showcase(const struct fields *fields, struct timeline *timeline, struct error *err)
{
    json_t *showcase = (json_t *)timeline->effect->showcase, *value;
    const char *member;
    json_object_foreach (showcase, member, value) {
        char name[64];
        struct param param;
        snprintf(name, sizeof name, "sequence.%s", member);
        if (fields_has(fields, name) || strcmp(name, ANIMATE_FIELD) == 0)
            continue;
        if (!request_find_field(timeline->effect, name, &param, err) ||
            !param_store(&param, name, value, &timeline->scene, err))
            return false;
    }
    json_object_foreach (json_object_get(showcase, "animate"), member, value)
        if (!fields_has(fields, member) && !read_showcase_track(timeline, member, value, err))
            return false;
    return true;
}

bool request_read_motion(const struct fields *fields, struct timeline *timeline, struct error *err)
{
    json_t *tracks = json_object_get(fields->values, ANIMATE_FIELD);
    if (tracks)
        return read_tracks(tracks, timeline, err);
    return !timeline->is_sequence || fields_has(fields, "sequence.turns") ||
           read_showcase(fields, timeline, err);
}

bool request_check_showcases(const struct catalog *catalog, struct error *err)
{
    for (size_t i = 0; i < catalog->count; i++) {
        struct timeline timeline = {.effect = &catalog->effects[i]};
        struct error cause = {0};
        bool ok = read_showcase(&(struct fields){0}, &timeline, &cause);
        timeline_finish(&timeline);
        if (!ok)
            return fail(err, cause.code, "%s: showcase: %s", catalog->effects[i].path,
                        cause.detail);
    }
    return true;
}
