/* The picture that on_error=image gives in place of a model. */
#pragma once

#include "scene/request.h"

/* Whether the request wants a picture for this error, which is so for those of its models. */
bool placeholder_is_wanted(const struct timeline *request, const struct error *cause);

/* Makes the timeline of the placeholder, with the size, format and background that the `fields` of
 * `request` ask for. It needs timeline_finish even after a failure. */
bool placeholder_init(struct timeline *placeholder, const struct fields *fields,
                      const struct timeline *request, const struct catalog *catalog,
                      const struct request_limits *limits, struct error *err);
