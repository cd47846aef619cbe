/* Compares two versions of a model by everything but their pictures.
 *
 * A finding is a JSON object: `kind`, such as "size"; `detail`, which holds no text from the files;
 * and `name`, the text from the files that it is about, if there is any. */
#pragma once

#include <jansson.h>

#include "asset/asset.h"

enum { BEFORE, AFTER, VERSIONS };

/* `changes` make two versions differ. `notes` are differences that saving again may bring. */
struct findings {
    json_t *changes, *notes;
};

/* `name` may be NULL. */
__attribute__((format(printf, 4, 5))) void finding_add(json_t *list, const char *kind,
                                                       const char *name, const char *format, ...);

/* Chooses the axis that is up in each. Some converters turn a model to suit the new format's up
 * axis and others keep its coordinates, so between formats the one that fits better is taken. */
void diff_choose_up(const struct asset *const assets[VERSIONS], enum mesh_axis up[VERSIONS]);

/* `looks_alike` says whether the pictures were. If so, it also looks for what they cannot show. */
void diff_facts(const struct asset *const assets[VERSIONS], const enum mesh_axis up[VERSIONS],
                bool looks_alike, const struct findings *findings);
