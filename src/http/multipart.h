/* Splits a multipart/form-data body (RFC 7578) in place: parts are ranges of the body. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { MULTIPART_MAX_PARTS = 512, MULTIPART_NAME_SIZE = 256 };

struct multipart_part {
    char name[MULTIPART_NAME_SIZE];
    char filename[MULTIPART_NAME_SIZE];
    bool is_file; /* It has a filename parameter, even an empty one. */
    size_t offset, size;
};

/* Whether a Content-Type, which may be NULL, announces such a body. */
bool multipart_is_announced(const char *content_type);

/* Reads the file name of a Content-Disposition header (RFC 6266) as that of a part is read. It is
 * empty when there is none. Returns false for one that is too long or holds a zero byte. */
bool multipart_read_filename(const char *disposition, char filename[MULTIPART_NAME_SIZE]);

/* Appends a struct multipart_part to `parts` for each. */
bool multipart_split(const char *content_type, const uint8_t *body, size_t size,
                     struct buffer *parts, struct error *err);
