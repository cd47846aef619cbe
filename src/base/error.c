#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *wire;
    unsigned status;
} codes[ERR_COUNT] = {
#define X(name, wire, status) [ERR_##name] = {wire, status},
    ERROR_LIST(X)
#undef X
};

void error_record(struct error *err, enum error_code code, const char *format, ...)
{
    if (err->code != ERR_NONE)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(err->detail, sizeof err->detail, format, args);
    va_end(args);
    text_make_printable(err->detail);
    err->code = code;
}

void error_record_errno(struct error *err, const char *action)
{
    bool full = errno == ENOSPC || errno == EDQUOT;
    error_record(err, full ? ERR_STORE_FULL : ERR_INTERNAL, "cannot %s: %s", action,
                 strerror(errno));
}

void error_record_copy(struct error *err, const struct error *cause)
{
    if (err->code != ERR_NONE)
        return;
    bool known = cause->code > ERR_NONE && cause->code < ERR_COUNT;
    error_record(err, known ? cause->code : ERR_INTERNAL, "%.*s", (int)sizeof cause->detail - 1,
                 cause->detail);
    text_copy(err->pointer, sizeof err->pointer, cause->pointer);
    text_make_printable(err->pointer);
}

const char *error_wire_code(enum error_code code)
{
    return codes[code].wire;
}

unsigned error_status(enum error_code code)
{
    return codes[code].status;
}
