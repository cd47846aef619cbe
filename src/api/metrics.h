/* Counts requests, and formats the counts for Prometheus. Every function is for any thread. */
#pragma once

#include "api/trace.h"
#include "service/service.h"

struct metrics;

struct metrics *metrics_create(void);
void metrics_destroy(struct metrics *metrics);

/* The labels are borrowed and must stay valid. They must come from a fixed set that needs no
 * escapes. */
void metrics_count(struct metrics *metrics, const char *method, const char *route,
                   const struct trace *trace, const struct http_outcome *outcome);

/* Appends the text format, version 0.0.4. */
void metrics_write(struct metrics *metrics, struct service *service, struct buffer *out);
