/* A progress bar on standard error, when that is a terminal. */
#pragma once

/* Draws the bar over the previous one. */
void progress_show(const char *label, int done, int total);

/* Leaves the line empty, if a bar is on it. */
void progress_clear(void);
