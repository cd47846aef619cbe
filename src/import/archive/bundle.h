/* Opens the ZIP archives of an upload, and finds the models among their files. */
#pragma once

#include "import/archive/archive.h"

enum { BUNDLE_MAX_MODELS = 1000 };

/* Owns what an opened source borrows. A zeroed bundle is empty. */
struct bundle {
    struct archive_files unpacked;
    struct buffer files; /* struct source_file */

    /* struct source_file: in the order that they were sent, and those of one archive by path. */
    struct buffer models;
    bool first_is_named; /* The first was sent as the model, and not found in an archive. */
};

/* Rewrites `source` so that no ZIP is left in it, and makes the first model its own. A 3MF package
 * stays whole, for its reader. */
bool bundle_open(struct bundle *bundle, struct source *source, struct error *err);
void bundle_finish(struct bundle *bundle);
