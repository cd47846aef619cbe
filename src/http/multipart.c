#include "http/multipart.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

/* RFC 2046 stops at 70 characters; some clients go a little further. */
enum { BOUNDARY_SIZE = 200 };

/* Text that is not terminated. An absent one has a NULL start. */
struct span {
    const char *start, *end;
};

static size_t span_size(struct span span)
{
    return (size_t)(span.end - span.start);
}

static bool span_is(struct span span, const char *word)
{
    return span_size(span) == strlen(word) && !strncasecmp(span.start, word, span_size(span));
}

static bool span_starts_with(struct span span, const char *prefix)
{
    return span_size(span) >= strlen(prefix) && !memcmp(span.start, prefix, strlen(prefix));
}

static struct span trim(struct span span)
{
    while (span.start < span.end && isspace((unsigned char)*span.start))
        span.start++;
    while (span.start < span.end && isspace((unsigned char)span.end[-1]))
        span.end--;
    return span;
}

/* Takes the text before the first `separator` off `rest`, or all of it if there is none. */
static struct span take_until(struct span *rest, char separator)
{
    const char *found = memchr(rest->start, separator, span_size(*rest));
    struct span taken = {rest->start, found ? found : rest->end};
    rest->start = found ? found + 1 : rest->end;
    return taken;
}

/* Browsers leave backslashes as they are, and older libraries write a quote as \". So a quote
 * after a backslash ends the value only where a value can end. */
static bool closes_quote(const char *at, const char *end)
{
    if (*at != '"' || at[-1] != '\\')
        return *at == '"';
    struct span after = trim((struct span){at + 1, end});
    return after.start == after.end || *after.start == ';';
}

static struct span take_value(struct span *rest)
{
    *rest = trim(*rest);
    if (!span_starts_with(*rest, "\""))
        return trim(take_until(rest, ';'));
    struct span value = {rest->start + 1, rest->start + 1};
    while (value.end < rest->end && !closes_quote(value.end, rest->end))
        value.end++;
    rest->start = value.end;
    take_until(rest, ';');
    return value;
}

/* Looks through a header value of the form `type; name=value; name="value"`. */
static struct span find_parameter(struct span rest, const char *wanted)
{
    while (rest.start < rest.end) {
        struct span name = {rest.start, rest.start};
        while (name.end < rest.end && *name.end != '=' && *name.end != ';')
            name.end++;
        if (name.end == rest.end)
            break;
        rest.start = name.end + 1;
        if (*name.end == ';')
            continue;
        struct span value = take_value(&rest);
        if (span_is(trim(name), wanted))
            return value;
    }
    return (struct span){0};
}

/* Takes one byte of a name. Outside RFC 8187's encoding, only a quote is ever escaped. */
static unsigned char take_byte(struct span *text, bool encoded)
{
    if (encoded ? span_size(*text) >= 3 && *text->start == '%' : span_starts_with(*text, "%22"))
        return (unsigned char)text_take_unescaped(&text->start);
    if (span_starts_with(*text, "\\\""))
        text->start++;
    return (unsigned char)*text->start++;
}

static bool copy_name(char out[MULTIPART_NAME_SIZE], struct span text, bool encoded,
                      struct error *err)
{
    bool latin1 = encoded && span_is(take_until(&text, '\''), "iso-8859-1");
    if (encoded)
        take_until(&text, '\''); /* The language. */
    struct buffer bytes = {0}, utf8 = {0}, *name = latin1 ? &utf8 : &bytes;
    buffer_reserve(&bytes, MULTIPART_NAME_SIZE);
    while (text.start < text.end && bytes.size < MULTIPART_NAME_SIZE)
        *BUFFER_PUSH(&bytes, unsigned char) = take_byte(&text, encoded);
    if (latin1)
        text_to_utf8(TEXT_LATIN1, bytes.data, bytes.size, &utf8);
    bool ok = name->size < MULTIPART_NAME_SIZE && !memchr(name->data, 0, name->size);
    if (ok)
        *(char *)mempcpy(out, name->data, name->size) = '\0';
    buffer_finish(&bytes);
    buffer_finish(&utf8);
    return ok || fail(err, ERR_BAD_MULTIPART,
                      "a part's name or file name is longer than %d bytes or holds a zero byte; "
                      "rename it",
                      MULTIPART_NAME_SIZE - 1);
}

static bool read_filename(struct span disposition, struct multipart_part *part, struct error *err)
{
    struct span plain = find_parameter(disposition, "filename");
    struct span encoded = find_parameter(disposition, "filename*");
    part->is_file = plain.start || encoded.start;
    return !part->is_file ||
           copy_name(part->filename, encoded.start ? encoded : plain, encoded.start, err);
}

bool multipart_read_filename(const char *disposition, char filename[MULTIPART_NAME_SIZE])
{
    struct multipart_part part = {0};
    bool ok = read_filename((struct span){disposition, disposition + strlen(disposition)}, &part,
                            &(struct error){0});
    memcpy(filename, part.filename, MULTIPART_NAME_SIZE);
    return ok;
}

static bool read_disposition(struct span disposition, struct multipart_part *part,
                             struct error *err)
{
    struct span name = find_parameter(disposition, "name");
    if (!name.start)
        return fail(err, ERR_BAD_MULTIPART,
                    "a part has no name; give it the header Content-Disposition: form-data; "
                    "name=\"...\"");
    return copy_name(part->name, name, false, err) && read_filename(disposition, part, err);
}

/* Takes one header, with the lines that continue it. An empty one ends the headers. */
static struct span take_header(struct span *rest)
{
    struct span header = take_until(rest, '\n');
    while (span_size(trim(header)) > 0 &&
           (span_starts_with(*rest, " ") || span_starts_with(*rest, "\t")))
        header.end = take_until(rest, '\n').end;
    return trim(header);
}

static bool add_part(struct span rest, const char *body, struct buffer *parts, struct error *err)
{
    struct span disposition = {rest.start, rest.start};
    for (struct span header; span_size(header = take_header(&rest)) > 0;)
        if (span_is(trim(take_until(&header, ':')), "content-disposition"))
            disposition = header;
    struct multipart_part part = {.offset = (size_t)(rest.start - body), .size = span_size(rest)};
    if (!read_disposition(disposition, &part, err))
        return false;
    buffer_append(parts, &part, sizeof part);
    return true;
}

struct delimiter {
    const char *start, *end; /* With the line breaks on both sides. */
    bool is_last;
};

/* Whether the boundary that ends at `at` is all that its line holds. */
static bool ends_line(const char *at, const char *end, struct delimiter *delimiter)
{
    delimiter->is_last = span_starts_with((struct span){at, end}, "--");
    at += delimiter->is_last ? 2 : 0;
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r'))
        at++;
    delimiter->end = at < end ? at + 1 : end;
    return at == end || *at == '\n';
}

/* `marker` is CRLF, two dashes and the boundary. */
static bool find_delimiter(struct span rest, const char *marker, struct delimiter *delimiter)
{
    size_t length = strlen(marker);
    while ((delimiter->start = memmem(rest.start, span_size(rest), marker, length))) {
        rest.start = delimiter->start + length;
        if (ends_line(rest.start, rest.end, delimiter))
            return true;
    }
    return false;
}

static bool find_first_delimiter(struct span body, const char *marker, struct delimiter *delimiter,
                                 struct error *err)
{
    const char *bare = marker + 2;
    return (span_starts_with(body, bare) &&
            ends_line(body.start + strlen(bare), body.end, delimiter)) ||
           find_delimiter(body, marker, delimiter) ||
           fail(err, ERR_BAD_MULTIPART,
                "the body has no line \"%s\"; use the same boundary in Content-Type and the body",
                bare);
}

static bool make_marker(const char *content_type, char *marker, size_t size, struct error *err)
{
    const char *type = content_type ? content_type : "";
    struct span boundary = find_parameter((struct span){type, type + strlen(type)}, "boundary");
    if (span_size(boundary) == 0 || span_size(boundary) > BOUNDARY_SIZE)
        return fail(err, ERR_BAD_MULTIPART,
                    "Content-Type needs a boundary of 1 to %d characters; let the HTTP client "
                    "write that header itself",
                    BOUNDARY_SIZE);
    snprintf(marker, size, "\r\n--%.*s", (int)span_size(boundary), boundary.start);
    return true;
}

bool multipart_is_announced(const char *content_type)
{
    if (!content_type)
        return false;
    struct span rest = {content_type, content_type + strlen(content_type)};
    return span_is(trim(take_until(&rest, ';')), "multipart/form-data");
}

bool multipart_split(const char *content_type, const uint8_t *body, size_t size,
                     struct buffer *parts, struct error *err)
{
    char marker[BOUNDARY_SIZE + sizeof "\r\n--"];
    struct span all = {(const char *)body, (const char *)body + size};
    struct delimiter delimiter;
    if (!make_marker(content_type, marker, sizeof marker, err) ||
        !find_first_delimiter(all, marker, &delimiter, err))
        return false;
    for (int count = 0; !delimiter.is_last; count++) {
        const char *start = delimiter.end;
        if (count == MULTIPART_MAX_PARTS)
            return fail(err, ERR_BAD_MULTIPART, "the body has more than %d parts; send fewer",
                        MULTIPART_MAX_PARTS);
        if (!find_delimiter((struct span){start, all.end}, marker, &delimiter))
            return fail(err, ERR_BAD_MULTIPART,
                        "the body is cut off in part %d: it must end with the line \"%s--\", and "
                        "its lines with CRLF",
                        count + 1, marker + 2);
        if (!add_part((struct span){start, delimiter.start}, all.start, parts, err))
            return false;
    }
    return true;
}
