/* Tells whether two render requests give the same file, without drawing either. */
#pragma once

#include "scene/environments.h"
#include "scene/timeline.h"
#include "store/store.h"

/* On one build and renderer, equal digests mean equal bytes. */
struct identity {
    char digest[DIGEST_SIZE]; /* Covers the request, its effect, its environment and its meshes. */
    bool is_pinned;           /* No upload or edit can change what the request gives. */
};

/* The name of the mesh that the effect takes besides the first; empty when there is none. */
const char *identity_second_mesh(const struct timeline *timeline);

/* `second_hash` is empty when there is no second mesh. */
struct identity identity_of(const struct timeline *timeline, const struct environment *environment,
                            bool is_upload, const char *hash, const char *second_hash);

/* Finds the identity that a job on stored meshes would have now, without drawing or taking a place
 * in the queue. Returns false for a request that job_create would refuse. */
bool identity_look_up(struct store *store, const struct environments *environments,
                      const struct timeline *timeline, struct identity *identity,
                      struct error *err);
