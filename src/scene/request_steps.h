/* The steps of request_parse that have files of their own. For src/scene alone. */
#pragma once

#include "scene/request.h"

/* Describes a dotted field as a part of struct scene. A refusal offers the nearest name. */
bool request_find_field(const struct effect *effect, const char *name, struct param *found,
                        struct error *err);

/* Reads sequence.animate. A sequence that asks for no motion gets its effect's showcase. */
bool request_read_motion(const struct fields *fields, struct timeline *timeline, struct error *err);

/* Refuses fields that are sound alone but not together, and replies past the limits. */
bool request_check(const struct fields *fields, const struct timeline *timeline,
                   const struct request_limits *limits, struct error *err);
