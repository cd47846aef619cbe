#include "scene/fingerprint.h"

#include <string.h>

static size_t value_size(const struct param *param, const char *value)
{
    switch (param->type) {
    case PARAM_NUMBER:
        return sizeof(double);
    case PARAM_INTEGER:
        return sizeof(int64_t);
    case PARAM_BOOLEAN:
        return sizeof(bool);
    case PARAM_CHOICE:
    case PARAM_CHOICES:
        return sizeof(int);
    case PARAM_VECTOR:
    case PARAM_DIRECTION:
        return sizeof(struct vec);
    case PARAM_COLOR:
        return sizeof(struct color);
    case PARAM_MESH:
    case PARAM_NAME:
    case PARAM_TEXT:
        break;
    }
    return strlen(value) + 1;
}

static const struct track *find_track(const struct timeline *timeline, size_t offset)
{
    for (size_t i = 0; i < timeline->track_count; i++)
        if (timeline->tracks[i].param.offset == offset)
            return &timeline->tracks[i];
    return NULL;
}

/* The caller covers the mesh and the environment by their hashes, and a preset counts through the
 * fields that it sets. */
static bool shapes_picture(size_t offset)
{
    return offset != offsetof(struct scene, mesh) && offset != offsetof(struct scene, version) &&
           offset != offsetof(struct scene, preset) && offset != offsetof(struct scene, on_error) &&
           offset != offsetof(struct scene, light.environment);
}

static void append_track(struct buffer *out, const struct track *track, size_t value_size)
{
    buffer_append(out, (bool[]){track->is_timed, track->loops}, sizeof(bool[2]));
    for (const struct key *key = track->keys; key < track->keys + track->key_count; key++) {
        buffer_append(out, &key->value, value_size);
        buffer_append(out, &key->time, sizeof key->time);
        buffer_append(out, &key->easing, sizeof key->easing);
    }
}

/* Field by field, since a struct's padding and the order of the tracks mean nothing. */
static void append_fields(struct buffer *out, const struct timeline *timeline,
                          struct param_table table, size_t base)
{
    for (const struct param *param = table.rows; param < table.rows + table.count; param++) {
        size_t offset = base + param->offset;
        if (!shapes_picture(offset))
            continue;
        const char *value = (const char *)&timeline->scene + offset;
        const struct track *track = find_track(timeline, offset);
        size_t size = value_size(param, value), key_count = track ? track->key_count : 0;
        buffer_append(out, value, size);
        buffer_append(out, &key_count, sizeof key_count);
        if (track)
            append_track(out, track, size);
    }
}

void fingerprint_append(struct buffer *out, const struct timeline *timeline)
{
    const struct effect *effect = timeline->effect;
    buffer_append(out, effect->source, strlen(effect->source) + 1);
    buffer_append(out, &timeline->is_sequence, sizeof timeline->is_sequence);
    buffer_append(out, &timeline->has_camera, sizeof timeline->has_camera);
    append_fields(out, timeline, scene_fields, 0);
    append_fields(out, timeline, effect_params(effect), offsetof(struct scene, params));
}
