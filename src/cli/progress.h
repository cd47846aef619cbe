/* A progress bar on standard error, when that is a terminal. Any thread may call these. */
#pragma once

/* Draws the bar over the previous one. */
void progress_show(const char *label, int done, int total);

/* Between these two the bar is hidden, and only the calling thread can write to standard error. */
void progress_suspend(void);
void progress_resume(void);

/* Leaves the line empty, if a bar is on it. */
void progress_clear(void);
