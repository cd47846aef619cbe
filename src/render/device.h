/* An EGL display with no window, and a current OpenGL ES 3.2 context. One for each process. */
#pragma once

#include <GLES3/gl32.h>
#include <stddef.h>

#include "base/error.h"

enum { DEVICE_CHOICE_SIZE = 16 };

struct device {
    void *display, *context;
};

/* `choice` is --device: auto, which prefers a GPU; software; gpu; or an index into EGL's list.
 * Needs device_finish even after a failure. */
bool device_init(struct device *device, const char *choice, struct error *err);
void device_finish(struct device *device);

struct device_name {
    char renderer[128], version[128]; /* GL_RENDERER and GL_VERSION. */
};

/* Of the current context. */
struct device_name device_name(void);

/* Starts drawing what has been submitted. Call it instead of glFlush, and before any call that
 * would flush by itself. */
void device_flush(void);

/* Fails once any GL call has, or the context is lost. What GL holds is then undefined, so every
 * later check fails too, and the process must end. */
bool device_check(struct error *err);

/* Maps the start of the bound buffer. NULL on failure. */
void *device_map(GLenum target, size_t size, GLbitfield access, struct error *err);

/* Between these, what is drawn goes to the bound transform feedback buffer, and nowhere else. */
void device_begin_feedback(GLenum primitive);
void device_end_feedback(void);
