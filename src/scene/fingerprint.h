/* A canonical form of a request, from which its ETag is made. */
#pragma once

#include "base/buffer.h"
#include "scene/timeline.h"

/* Appends bytes that are the same for equal requests, however they were spelt, and differ for any
 * others. They cover the effect's source, but leave out `mesh`, `version` and
 * `light.environment`, for the caller to put the files' content in their place. */
void fingerprint_append(struct buffer *out, const struct timeline *timeline);
