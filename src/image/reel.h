/* Joins the parts of a sequence into one file, a stretch at a time, in memory that does not grow
 * with the number of frames. What marks the file as complete is written last, so a file that broke
 * off never reads as whole. */
#pragma once

#include "base/blob.h"
#include "image/image.h"

/* Blocks until the next frame's part is ready, and hands it over. */
typedef bool reel_source(void *context, struct blob *part, struct error *err);

struct reel;

struct reel *reel_create(const struct encoding *encoding, reel_source *source, void *context);
void reel_destroy(struct reel *reel);

/* Appends the next stretch of the file to `out`; nothing once the file is complete. The first call
 * takes at least one frame from the source. After a failure, only reel_destroy may follow. */
bool reel_read(struct reel *reel, struct buffer *out, struct error *err);
