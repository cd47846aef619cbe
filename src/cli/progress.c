#include "cli/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"

enum { DEFAULT_COLUMNS = 80, LABEL_SIZE = 32 };

static int shown; /* The bar's width in columns. Spaces erase it, with no escape codes. */

/* A line that wrapped could not be drawn over, so the last column stays free. */
static int usable_columns(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return (size.ws_col ? size.ws_col : DEFAULT_COLUMNS) - 1;
}

void progress_show(const char *label, int done, int total)
{
    static const char full[] = "##############################";
    if (!isatty(STDERR_FILENO))
        return;
    char name[LABEL_SIZE], line[128];
    int columns = usable_columns(), width = MIN((int)sizeof full - 1, columns / 3);
    text_copy(name, sizeof name, label);
    text_make_printable(name);
    int length = snprintf(line, sizeof line, "[%-*.*s] %d/%d %s", width, done * width / total, full,
                          done, total, name);
    shown = MIN(length, columns);
    fprintf(stderr, "\r%.*s", shown, line);
}

void progress_clear(void)
{
    if (shown)
        fprintf(stderr, "\r%*s\r", shown, "");
    shown = 0;
}
