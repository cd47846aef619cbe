/* The file extensions of the model formats. A reader is picked by content; an extension only says
 * which files of a folder or an archive are models. */
#pragma once

#include <stdbool.h>

struct model_format {
    const char *extension;
    const char *name;    /* As in struct reader. */
    bool has_side_files; /* Such a file can name other files. */
    bool is_archive;     /* It holds a model, and is not one itself. */
    bool is_source;      /* Downloads often hold it beside a mesh that was exported from it. */
};

/* A format that keeps more of a model's materials comes earlier, and sources come last. The table
 * ends with a row whose extension is NULL. */
extern const struct model_format model_formats[];

/* Returns the row of that table that a file's name gives, in any letter case, or NULL. */
const struct model_format *model_format_of(const char *path);
