/* Draws two versions of a model from six sides, with one camera a side, and compares the pictures.
 */
#pragma once

#include "cli/diff_facts.h"
#include "image/compare.h"
#include "service/service.h"

enum { DIFF_SIDES = 6, DIFF_COLUMNS = 3 };

struct diff_view {
    const char *side;
    struct image pictures[VERSIONS];
    struct comparison comparison;
    bool alike;
};

struct diff_views_desc {
    struct service *service;
    const struct asset *const *assets; /* One may be NULL, and its pictures are then empty. */
    const enum mesh_axis *up;
    int width;
};

/* The views need diff_views_finish even after a failure. */
bool diff_views_init(struct diff_view views[DIFF_SIDES], const struct diff_views_desc *desc,
                     struct error *err);
void diff_views_finish(struct diff_view views[DIFF_SIDES]);

enum diff_sheet { SHEET_BEFORE, SHEET_AFTER, SHEET_DIFFERENCE, SHEET_COUNT };

/* All sides in one opaque picture, DIFF_COLUMNS to a row. The caller frees the pixels. */
struct image diff_views_sheet(const struct diff_view views[DIFF_SIDES], enum diff_sheet sheet);
