/* Lines on standard error, each whole even when threads and processes write at once. */
#pragma once

#include "base/buffer.h"

/* From here on, messages are JSON entries too, unless standard error is a terminal. Call it before
 * any thread starts. */
void log_as_service(void);

/* These log at the levels "error" and "warning". */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
__attribute__((format(printf, 1, 2))) void log_warning(const char *format, ...);

/* These build a JSON object on one line. log_begin takes an empty buffer, and log_end writes the
 * line and frees the buffer. Text that is empty is left out. */
void log_begin(struct buffer *entry, const char *level, const char *message);
void log_text(struct buffer *entry, const char *name, const char *text);
void log_number(struct buffer *entry, const char *name, double number);
void log_end(struct buffer *entry);
