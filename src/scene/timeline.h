/* A scene over time: what a render request asks for. A still is a timeline of one frame. */
#pragma once

#include "scene/scene.h"

struct key {
    union param_value value;
    double time;        /* Seconds from the sequence's start; 0 unless its track is timed. */
    enum easing easing; /* From this key to the next. */
};

/* The fields of a timed key besides its value, stored in a struct key. */
extern const struct param_table timeline_key_fields;

/* One animated field. */
struct track {
    struct param param; /* Stored in a struct scene. */
    struct key *keys;
    size_t key_count;
    bool is_timed; /* If not, its keys are evenly spaced over the sequence. */
    bool loops;    /* The last of evenly spaced keys lies one frame past the end. */
};

struct timeline {
    struct scene scene;
    const struct effect *effect;
    bool is_sequence;
    bool has_camera; /* The request sets or animates some camera field. */
    struct track *tracks;
    size_t track_count;
};

/* Makes a deep copy, which needs timeline_finish. Both borrow the same effect. */
void timeline_init_copy(struct timeline *copy, const struct timeline *timeline);
void timeline_finish(struct timeline *timeline);

/* The scene at frame `index` of the whole sequence. The camera applies `turns` later. */
void timeline_scene(const struct timeline *timeline, int64_t index, struct scene *scene);

/* How far `turns` has taken the camera by that frame, in degrees. */
double timeline_orbit(const struct timeline *timeline, int64_t index);
