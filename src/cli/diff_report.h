/* Writes the results of facetd diff for people. A result is the object that --json prints for one
 * model, which docs/command-line.md describes. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

/* The members of a result's `pictures`, in the order of enum diff_sheet. */
extern const char *const diff_picture_names[];

void diff_report_print(const json_t *result);

/* Appends a line such as "2 changed, 1 added, 7 alike", without its end. `unlisted` is how many
 * alike models have no result. */
void diff_report_totals(const json_t *results, size_t unlisted, struct buffer *out);

/* Appends summary.md. Names from files and folders stay text in it. */
void diff_report_markdown(const json_t *results, size_t unlisted, struct buffer *out);
