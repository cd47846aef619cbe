/* Downloads objects from under --mesh-url, with libcurl. Any thread may call these. */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "import/upload.h"

enum object_state {
    OBJECT_WANTED,
    OBJECT_FETCHED,
    OBJECT_UNCHANGED, /* It still has the ETag that it was wanted with, so it has no bytes. */
    OBJECT_MISSING,
    OBJECT_TOO_LARGE,
};

enum { ETAG_SIZE = 128 };

struct object {
    char path[UPLOAD_NAME_SIZE];
    char etag[ETAG_SIZE]; /* Empty when it is not known. */
    enum object_state state;
    time_t modified;
    struct blob bytes; /* On disk, and not sealed. It has no descriptor when it has no bytes. */
};

/* The objects of one model, the model's own first. Set the first two members, and leave the rest
 * zero. It is for one thread at a time. */
struct download {
    uint64_t max_bytes;    /* For all of the objects together. */
    double time_left_ms;   /* For all calls of fetcher_run together. */
    struct buffer objects; /* struct object */
    uint64_t bytes;
};

struct fetcher;

/* Loads libcurl, and takes the credentials as remote_init does. It makes no request. */
struct fetcher *fetcher_create(const char *url, struct error *err);
void fetcher_destroy(struct fetcher *fetcher);

/* Fails running downloads, and those to come, with ERR_SHUTTING_DOWN. */
void fetcher_stop(struct fetcher *fetcher);

/* Blocks, and fetches every wanted object, several at once. */
bool fetcher_run(struct fetcher *fetcher, struct download *download, struct error *err);

void fetcher_finish_download(struct fetcher *fetcher, struct download *download);
