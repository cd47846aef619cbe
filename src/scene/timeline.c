#include "scene/timeline.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

static const struct param key_fields[] = {
    {"time", NUMBER(struct key, time, 0, 1e9), NULL, "Seconds from the sequence's start."},
    {"easing", CHOICE(struct key, easing, scene_easings), NULL,
     "The pace from this key to the next; by default sequence.easing."},
};

const struct param_table timeline_key_fields = {key_fields, LENGTH(key_fields)};

void timeline_init_copy(struct timeline *copy, const struct timeline *timeline)
{
    *copy = *timeline;
    copy->tracks = memory_alloc(timeline->track_count, sizeof *copy->tracks);
    for (size_t i = 0; i < timeline->track_count; i++) {
        const struct track *track = &timeline->tracks[i];
        copy->tracks[i] = *track;
        copy->tracks[i].keys = memory_alloc(track->key_count, sizeof *track->keys);
        memcpy(copy->tracks[i].keys, track->keys, track->key_count * sizeof *track->keys);
    }
}

void timeline_finish(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->track_count; i++)
        free(timeline->tracks[i].keys);
    free(timeline->tracks);
    *timeline = (struct timeline){0};
}

static double ease(enum easing easing, double share)
{
    switch (easing) {
    case EASING_SMOOTH:
        return share * share * (3 - 2 * share);
    case EASING_IN:
        return share * share;
    case EASING_OUT:
        return share * (2 - share);
    case EASING_HOLD:
        return 0;
    default:
        return share;
    }
}

/* These two give a frame's place: the index of the key before it, plus its share of the way to the
 * next. */

static double place_among_even(const struct track *track, int64_t frames, int64_t index)
{
    int64_t steps = MAX(track->loops ? frames : frames - 1, 1);
    return (double)index * (double)(track->key_count - 1) / (double)steps;
}

static double place_among_timed(const struct track *track, double seconds)
{
    const struct key *keys = track->keys;
    size_t next = 0;
    while (next < track->key_count && keys[next].time <= seconds)
        next++;
    if (next == 0 || next == track->key_count)
        return next == 0 ? 0 : (double)(next - 1);
    return (double)(next - 1) +
           (seconds - keys[next - 1].time) / (keys[next].time - keys[next - 1].time);
}

static void apply(const struct track *track, const struct sequence *sequence, int64_t index,
                  struct scene *scene)
{
    double place = track->is_timed ? place_among_timed(track, (double)index / sequence->fps)
                                   : place_among_even(track, sequence->frames, index);
    const struct key *from = &track->keys[(size_t)place];
    const struct key *to = MIN(from + 1, &track->keys[track->key_count - 1]);
    param_blend(&track->param, &from->value, &to->value, ease(from->easing, place - floor(place)),
                scene);
}

void timeline_scene(const struct timeline *timeline, int64_t index, struct scene *scene)
{
    const struct sequence *sequence = &timeline->scene.sequence;
    *scene = timeline->scene;
    scene->time += (double)index / sequence->fps;
    for (size_t i = 0; i < timeline->track_count; i++)
        apply(&timeline->tracks[i], sequence, index, scene);
}

double timeline_orbit(const struct timeline *timeline, int64_t index)
{
    const struct sequence *sequence = &timeline->scene.sequence;
    return 360 * sequence->turns * (double)index / (double)sequence->frames;
}
