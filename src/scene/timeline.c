#include "scene/timeline.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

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

static void apply(const struct track *track, const struct sequence *sequence, int64_t index,
                  struct scene *scene)
{
    size_t last = track->key_count - 1;
    int64_t steps = MAX(sequence->loop ? sequence->frames : sequence->frames - 1, 1);
    double place = (double)index * (double)last / (double)steps;
    size_t key = (size_t)place;
    double share = place - (double)key;
    if (sequence->easing == EASING_SMOOTH)
        share = share * share * (3 - 2 * share);
    param_blend(&track->param, &track->keys[key], &track->keys[MIN(key + 1, last)], share, scene);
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
