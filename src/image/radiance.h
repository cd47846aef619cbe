/* Reads Radiance pictures (.hdr) a scanline at a time, so that a large one is never held whole. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/quad.h"

enum { RADIANCE_MAX_SIDE = 32768, RADIANCE_MAX_PIXELS = 1 << 28 };

/* One of the file's two axes. It runs right or down in the picture, unless it is reversed. */
struct radiance_axis {
    int length;
    bool is_vertical, is_reversed;
};

struct radiance_reader {
    FILE *file;
    int width, height;
    struct radiance_axis across, along; /* From one scanline to the next, and within each. */
    int lines_read;
    unsigned char (*encoded)[4];
    quad *pixels;
};

/* Reads the header, and borrows `file`. Needs radiance_finish even after a failure. */
bool radiance_init(struct radiance_reader *reader, FILE *file, struct error *err);
void radiance_finish(struct radiance_reader *reader);

/* Returns the next scanline, which lasts until the next call, or NULL on failure. A pixel is red,
 * green, blue and 1. Its values are as they are stored, whatever EXPOSURE the header records. */
const quad *radiance_read_line(struct radiance_reader *reader, struct error *err);

/* The column or row of the picture at a position along an axis. */
static inline int radiance_place(const struct radiance_axis *axis, int position)
{
    return axis->is_reversed ? axis->length - 1 - position : position;
}
