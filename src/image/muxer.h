/* Joins the parts of a sequence into one file, a stretch at a time, in memory that does not grow
 * with the number of frames. What marks the file as complete is written last, so a file that broke
 * off never reads as whole. */
#pragma once

#include "base/blob.h"
#include "image/image.h"

/* Blocks until the next frame's part is ready, and hands it over. */
typedef bool muxer_source(void *context, struct blob *part, struct error *err);

struct muxer;

struct muxer *muxer_create(const struct encoding *encoding, muxer_source *source, void *context);
void muxer_destroy(struct muxer *muxer);

/* Appends the next stretch of the file to `out`; nothing once the file is complete. The first call
 * takes at least one frame from the source. After a failure, only muxer_destroy may follow. */
bool muxer_read(struct muxer *muxer, struct buffer *out, struct error *err);
