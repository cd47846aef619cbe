/* The daemon's end of the side files, for a model that lies among other files, as in a folder.
 * The parser is given the model alone, and asks for the rest while it reads. It is not trusted: the
 * broker matches each path itself, never opens a hidden file, and holds the limits of an upload. */
#pragma once

#include "base/digest.h"
#include "import/side_files/match.h"
#include "import/upload.h"

enum backend_result { BACKEND_READ, BACKEND_MISSING, BACKEND_TOO_LARGE, BACKEND_FAILED };

/* Where the files are. A path is relative, and has no ".." in it. */
struct broker_backend {
    /* Writes the file to `bytes`, which has been begun. Only BACKEND_FAILED records an error. */
    enum backend_result (*read)(void *context, const char *path, uint64_t max_size,
                                struct blob *bytes, struct error *err);
    /* Appends the path of each file, with its terminating zero. NULL when it cannot list them. */
    void (*list)(void *context, struct buffer *paths);
    void *context;
};

struct broker_file {
    char name[UPLOAD_NAME_SIZE];
    char hash[DIGEST_SIZE];
};

/* For one import, in one thread at a time. It must stay where it is. A zeroed broker is empty. */
struct broker {
    struct upload upload;      /* The model alone, to give to the importer. */
    struct broker_file *files; /* The side files read so far, in that order. */
    size_t file_count;
    uint64_t max_bytes;
    struct buffer log; /* Each lookup and the name that it found, for broker_replay. */

    struct broker_backend backend; /* This and the members below are private. */
    struct matcher matcher;
    struct blob model, fresh;
    struct upload_file model_file;
    uint64_t bytes;
    size_t lookup_count;
    struct error error;
};

/* Reads the model, the file `name` of the backend. `max_bytes` is --max-model-mb, for the model
 * together with its side files. Needs broker_finish even after a failure. */
bool broker_init(struct broker *broker, struct broker_backend backend, const char *name,
                 uint64_t max_bytes, struct error *err);
void broker_finish(struct broker *broker);

/* Forgets the side files that it has read, so that it can serve a new parser. */
void broker_rewind(struct broker *broker);

/* Answers a lookup, which may hold anything. `*file` is NULL when nothing matches. A file is read
 * only once: the first time, the caller gets its sealed `bytes`, and otherwise an empty blob.
 * Fails at a limit, or when a file is there but cannot be read. */
bool broker_find(struct broker *broker, struct lookup lookup, const struct broker_file **file,
                 struct blob *bytes, struct error *err);

/* Repeats the lookups in the `log` of an earlier broker, without a parser. Returns whether each
 * finds the same name again. If the files have the same hashes too, so would an import's result. */
bool broker_replay(struct broker *broker, const struct buffer *log);
