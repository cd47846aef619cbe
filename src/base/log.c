#include "base/log.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

enum { TEXT_SIZE = 4096 };

static bool all_json;

void log_as_service(void)
{
    all_json = !isatty(STDERR_FILENO);
}

void log_begin(struct buffer *entry, const char *level, const char *message)
{
    struct timespec now;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &(struct tm){0}));
    buffer_printf(entry, "{\"time\":\"%s.%03ldZ\"", seconds, now.tv_nsec / 1000000);
    log_text(entry, "level", level);
    log_text(entry, "message", message);
}

void log_text(struct buffer *entry, const char *name, const char *text)
{
    char printable[TEXT_SIZE];
    if (!*text)
        return;
    text_copy(printable, sizeof printable, text);
    text_make_printable(printable);
    buffer_printf(entry, ",\"%s\":\"", name);
    for (const char *c = printable; *c; c++) {
        if (*c == '"' || *c == '\\')
            *BUFFER_PUSH(entry, char) = '\\';
        *BUFFER_PUSH(entry, char) = *c;
    }
    *BUFFER_PUSH(entry, char) = '"';
}

void log_number(struct buffer *entry, const char *name, double number)
{
    buffer_printf(entry, ",\"%s\":%.15g", name, round(number * 1e3) / 1e3);
}

void log_end(struct buffer *entry)
{
    buffer_append(entry, "}\n", 2);
    fwrite(entry->data, 1, entry->size, stderr);
    buffer_finish(entry);
}

__attribute__((format(printf, 2, 0))) static void write_message(const char *level,
                                                                const char *format, va_list args)
{
    char line[TEXT_SIZE];
    vsnprintf(line, sizeof line, format, args);
    if (all_json) {
        struct buffer entry = {0};
        log_begin(&entry, level, line);
        log_end(&entry);
    } else {
        text_make_printable(line);
        fprintf(stderr, "facetd: %s\n", line);
    }
}

void log_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message("error", format, args);
    va_end(args);
}

void log_warning(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message("warning", format, args);
    va_end(args);
}
