/* Validates a request's fields and turns them into a timeline. No later step reads JSON. */
#pragma once

#include "effect/catalog.h"
#include "param/fields.h"
#include "scene/timeline.h"

#define PARAMS_PREFIX "params."

enum { REQUEST_MAX_KEYS = 1000 };

/* Browsers show a frame of 10 ms or less for 100 ms. A GIF counts time in steps of 10 ms. */
enum { REQUEST_GIF_MAX_FPS = 50, REQUEST_ANIMATION_MAX_FPS = 90 };

struct request_limits {
    int64_t max_frames;     /* --max-frames, in one reply. */
    int64_t max_megapixels; /* --max-megapixels, in one reply. */
};

/* Leaves `mesh` unchecked for presence, since the model may come with the request.
 * The timeline borrows from the catalog, and needs timeline_finish even after a failure. */
bool request_parse(const struct fields *fields, const struct catalog *catalog,
                   const struct request_limits *limits, struct timeline *timeline,
                   struct error *err);

/* Completes a timeline with what only the model knows: the indices of the names that it chooses,
 * and the length of a sequence that plays a clip once. */
bool request_bind(struct timeline *timeline, const struct asset *asset,
                  const struct request_limits *limits, struct error *err);

/* Adds to a worker's refusal of too many pieces which of the effect's parameters makes fewer. */
void request_advise_fewer_pieces(const struct timeline *timeline, struct error *err);

/* Validates an effect's showcase, which is written in a request's fields. */
bool request_check_showcase(const struct effect *effect, struct error *err);

/* Whether sequence.animate may give keys to the field of this dotted name. */
bool request_can_animate(const struct param *param, const char *name);
