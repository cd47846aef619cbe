/* Streams the packets of a sequence into one file, in memory that does not grow with the number of
 * frames. The trailer is written only after the last frame, so a truncated file does not look
 * complete. */
#pragma once

#include "base/blob.h"
#include "image/image.h"

/* Blocks until the next frame's packet is ready, and hands it over. */
typedef bool muxer_source(void *context, struct blob *packet, struct error *err);

struct muxer;

struct muxer *muxer_create(const struct encoding *encoding, muxer_source *source, void *context);
void muxer_destroy(struct muxer *muxer);

/* Appends the next bytes of the file to `out`, or none once the file is complete. The first call
 * takes at least one frame from the source. After a failure, only muxer_destroy may follow. */
bool muxer_read(struct muxer *muxer, struct buffer *out, struct error *err);
