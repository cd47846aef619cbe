#include "cli/progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"

enum { DEFAULT_COLUMNS = 80, LABEL_SIZE = 64 };

/* The bar as it is shown. Spaces erase it, with no escape codes. The lock of stderr guards it. */
static char line[128];

/* A line that wrapped could not be drawn over, so the last column stays free. */
static int usable_columns(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return (size.ws_col ? size.ws_col : DEFAULT_COLUMNS) - 1;
}

static void erase(void)
{
    if (line[0])
        fprintf(stderr, "\r%*s\r", (int)strlen(line), "");
}

void progress_show(const char *label, int done, int total)
{
    static const char full[] = "##############################";
    if (!isatty(STDERR_FILENO))
        return;
    char name[LABEL_SIZE];
    int columns = usable_columns(), width = MIN((int)sizeof full - 1, columns / 3);
    text_copy(name, sizeof name, label);
    flockfile(stderr);
    int covered = (int)strlen(line);
    snprintf(line, MIN(sizeof line, (size_t)columns + 1), "[%-*.*s] %d/%d %s", width,
             done * width / total, full, done, total, name);
    text_make_printable(line);
    fprintf(stderr, "\r%-*s", covered, line);
    funlockfile(stderr);
}

void progress_suspend(void)
{
    flockfile(stderr);
    erase();
}

void progress_resume(void)
{
    fputs(line, stderr);
    funlockfile(stderr);
}

void progress_clear(void)
{
    progress_suspend();
    line[0] = '\0';
    progress_resume();
}
