/* Opens the ZIP archives of an upload, and finds the model among their files. */
#pragma once

#include "import/archive/archive.h"

/* Owns what an opened source borrows. A zeroed bundle is empty. */
struct bundle {
    struct archive_files unpacked;
    struct buffer files; /* struct source_file */
};

/* Rewrites `source` so that no ZIP is left in it. A 3MF package stays whole, for its reader. */
bool bundle_open(struct bundle *bundle, struct source *source, struct error *err);
void bundle_finish(struct bundle *bundle);
