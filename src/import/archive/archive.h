/* Unpacks ZIP archives into memory. Nothing touches a file system, so a name is only a name. */
#pragma once

#include "base/buffer.h"
#include "import/reader.h"

/* Owns the files of one or more archives, which share one limit. A zeroed list is empty. */
struct archive_files {
    struct buffer list; /* struct source_file */
    uint64_t unpacked_bytes;
};

bool archive_is_zip(struct bytes bytes);

/* Whether it is a ZIP with the parts of a 3MF package. Unpacks nothing. */
bool archive_is_3mf(struct bytes bytes);

/* Adds every regular file, with forward slashes in its name; links and folders are left out.
 * The sizes that the archive declares are checked against --max-unpacked-mb first, and large
 * models against --max-triangles. */
bool archive_unpack(struct archive_files *files, struct bytes zip,
                    const struct import_limits *limits, struct error *err);

void archive_files_finish(struct archive_files *files);

#define ARCHIVE_FILES(files) BUFFER_ITEMS(&(files)->list, struct source_file)
#define ARCHIVE_COUNT(files) BUFFER_COUNT(&(files)->list, struct source_file)
