/* Counts a large file's triangles piece by piece, so that too many are refused before it is parsed
 * or unpacked. The count is never too high; the reader makes the exact one. */
#pragma once

#include "import/reader.h"

struct preflight {
    /* Takes the next piece, and returns how many bytes it used. The rest must start the next piece.
     * NULL once there is nothing to learn. */
    size_t (*feed)(struct preflight *preflight, struct bytes piece);
    uint64_t file_size, triangles;
};

/* `format` is a reader's name for it. For "3mf", the file is one model part of the package. */
struct preflight preflight_start(const char *format, uint64_t file_size, int64_t max_triangles);
