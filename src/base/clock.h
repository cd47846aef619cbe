/* Monotonic time, for deadlines and stage timings. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <time.h>

#define NO_DEADLINE INFINITY

static inline double clock_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* The time since `*mark_ms`, which then moves to now. */
static inline double clock_lap_ms(double *mark_ms)
{
    double before_ms = *mark_ms;
    *mark_ms = clock_now_ms();
    return *mark_ms - before_ms;
}

/* Nanoseconds since 1970, clamped to the 285 years either side of it that fit. */
static inline int64_t clock_ns(struct timespec time)
{
    return (int64_t)fmax(fmin((double)time.tv_sec, 9e9), -9e9) * 1000000000 + time.tv_nsec;
}

/* For waits on CLOCK_MONOTONIC. */
static inline struct timespec clock_timespec(double ms)
{
    return (struct timespec){(time_t)(ms / 1e3), (long)(fmod(ms, 1e3) * 1e6)};
}
