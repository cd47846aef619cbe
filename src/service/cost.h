/* Rough estimates of what a frame will take with no GPU. They decide only the order of frames and
 * the first lease of memory, so a wrong one costs time, and never changes a reply. */
#pragma once

#include "effect/effect.h"
#include "render/frame.h"
#include "store/model.h"

struct cost {
    double ms;
    uint64_t model_bytes; /* What a worker keeps of the models. */
    uint64_t frame_bytes; /* What it needs besides that while it draws. */
};

struct cost cost_of_frame(const struct frame *frame, const struct effect *effect,
                          struct model *const *models);

/* What the muxer and the video encoder of a sequence hold at most, from its first frame to its
 * last. Unlike the above, nothing checks this. */
uint64_t cost_of_stream(const struct encoding *encoding);
