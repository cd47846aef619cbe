/* A surfaceless EGL display with a current OpenGL ES 3.2 context. One for each process. */
#pragma once

#include "base/error.h"

struct device {
    void *display, *context;
};

/* Needs device_finish even after a failure. */
bool device_init(struct device *device, struct error *err);
void device_finish(struct device *device);

/* GL_RENDERER and GL_VERSION. */
const char *device_renderer(void);
const char *device_version(void);

/* Fails if any GL call has, since the last check. */
bool device_check(struct error *err);
