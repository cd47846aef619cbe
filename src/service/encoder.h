/* The daemon's end of a video encoder: a sandboxed process that compresses the frames of one
 * sequence, in order. A zeroed encoder is not running. */
#pragma once

#include "base/blob.h"
#include "base/child.h"
#include "base/deadline.h"
#include "image/image.h"

struct encoder {
    struct child child;
};

/* The process ends with the calling thread, or once it has used `timeout_s` of CPU time a frame.
 * It needs encoder_finish even after a failure. */
bool encoder_init(struct encoder *encoder, const struct encoding *encoding, double timeout_s,
                  struct error *err);

/* Kills the process. */
void encoder_finish(struct encoder *encoder);

/* Replaces a worker's YUV frame with its H.264 packet (image/h264.h). After a failure the blob is
 * empty, and only encoder_finish may follow. */
bool encoder_compress(struct encoder *encoder, struct blob *frame, const struct deadline *deadline,
                      struct error *err);
