/* The readers' end of the side files: what answers source_find in the parser. Files that came with
 * the upload are matched there. Any others are asked of the daemon's broker. */
#pragma once

#include "import/reader.h"
#include "import/side_files/match.h"
#include "mesh/set.h"

/* Set `find` and `context`, and leave the rest zero. */
struct resolver {
    /* Called once for each distinct lookup. The file must last until the import ends. */
    const struct source_file *(*find)(void *context, const struct lookup *lookup);
    void *context;

    struct set asked;
    struct buffer answers; /* A pointer for each lookup that was asked. */
};

/* A resolver over files that are in memory. It must stay where it is. */
struct upload_resolver {
    struct resolver resolver;
    struct matcher matcher;
    const struct source_file *files;
    size_t count;
    char **paths; /* The normalised name of each file. */
};

/* Borrows the source's `side_files`, and becomes its resolver. */
void upload_resolver_init(struct upload_resolver *upload, struct source *source);
void upload_resolver_finish(struct upload_resolver *upload);
