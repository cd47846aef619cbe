/* A bar on standard error, when that is a terminal. */
#pragma once

/* Draws over the bar before it. */
void progress_show(const char *label, int done, int total);

/* Leaves the line empty, if a bar is on it. */
void progress_clear(void);
