/* Ambient occlusion, from the depths of a whole frame. A zeroed map is empty. */
#pragma once

#include "render/visibility.h"

/* A value at the first sample of each pixel, with an empty margin all around. */
struct occlusion_level {
    int width, height, margin;
    size_t stride;
    float *nearness, *amount, *blurred; /* Each points at the top left pixel. */
    struct buffer storage;
};

struct occlusion {
    int step; /* The side of one of its pixels, in the frame's pixels. */
    struct projection projection;
    struct occlusion_level fine, coarse; /* In the end, the fine amount is the share of light. */
};

/* `depths` holds the whole frame, scaled down by `step`. `size` is the model's in effect space,
 * about 1, and `strength` the request's field. */
void occlusion_compute(struct occlusion *occlusion, struct thread_pool *threads,
                       const struct visibility *depths, int step, double size, double strength);
void occlusion_finish(struct occlusion *occlusion);

/* The share of light that reaches a surface of this nearness, at a place in the frame. */
float occlusion_at(const struct occlusion *occlusion, float x, float y, float nearness);

static inline float occlusion_of_pixel(const struct occlusion *occlusion, int x, int y)
{
    return occlusion->fine.amount[(size_t)y * occlusion->fine.stride + (size_t)x];
}
