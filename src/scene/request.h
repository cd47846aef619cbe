/* The door: turns a request's fields into a timeline, or says what to change. Nothing after it sees
 * JSON. */
#pragma once

#include "effect/catalog.h"
#include "param/fields.h"
#include "scene/timeline.h"

#define PARAMS_PREFIX "params."

enum { REQUEST_MAX_KEYS = 1000, REQUEST_GIF_MAX_FPS = 50 };

struct request_limits {
    int64_t max_frames;     /* --max-frames, in one reply. */
    int64_t max_megapixels; /* --max-megapixels, in one reply. */
};

/* Leaves `mesh` unchecked for presence, since the model may come with the request.
 * The timeline borrows from the catalog, and needs timeline_finish even after a failure. */
bool request_parse(const struct fields *fields, const struct catalog *catalog,
                   const struct request_limits *limits, struct timeline *timeline,
                   struct error *err);

/* A showcase is written in a request's fields, so only this layer can tell whether it is sound. */
bool request_check_showcases(const struct catalog *catalog, struct error *err);

/* Whether sequence.animate may give keys to the field of this dotted name. */
bool request_can_animate(const struct param *param, const char *name);
