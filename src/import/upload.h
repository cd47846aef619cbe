/* A model as it arrived: its file, and any side files, as ranges of one blob. */
#pragma once

#include "base/blob.h"

enum { UPLOAD_MAX_FILES = 256, UPLOAD_NAME_SIZE = 256 };

struct upload_file {
    char name[UPLOAD_NAME_SIZE]; /* As the client gave it; may be empty. Never a path of ours. */
    uint64_t offset, size;
};

/* Borrows everything. The first file is a model, and others may be. */
struct upload {
    const struct blob *bytes;
    const struct upload_file *files;
    size_t file_count;
    bool to_keep; /* It will be drawn many times, so levels of detail are worth making. */
    bool (*abandoned)(const void *context); /* Has its sender gone? May be NULL. */
    const void *context;
    struct broker *broker; /* Finds the side files of a model that came alone. May be NULL. */
    bool dry_run;          /* Set by importer_find_files. */
};
