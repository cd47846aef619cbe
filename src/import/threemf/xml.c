#include "import/threemf/xml.h"

#include <expat.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/macros.h"
#include "base/memory.h"

/* Expat 2.9 deprecates the two calls that give a position, and 2.5 lacks their successors. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { MAX_DEPTH = 64, CHUNK_SIZE = 1 << 12, MAX_TAG_SIZE = 1 << 26 };
enum { MAX_REPEATED_ATTRIBUTES = 12, MAX_REPEATED_SIZE = 512 };

/* A mesh is a long run of empty elements that differ only in their attributes' values, and expat
 * would spend most of an import on them. So once it has accepted one such tag, the tags that follow
 * are compared with that one and read here. Expat goes on after the last, and never sees them. */
struct xml_repeats {
    size_t fed;   /* The bytes that expat has been given. */
    size_t lines; /* The line ends that it has not. */

    /* The tag that ended expat's latest chunk; its size is 0 if none did. */
    size_t tag_size, attribute_count;
    struct buffer names; /* The element's and then each attribute's, as expat gave them. */
};

static void remember_tag(struct xml *xml, const char *name, const char **attributes)
{
    struct xml_repeats *repeats = xml->repeats;
    size_t size = (size_t)XML_GetCurrentByteCount(xml->parser);
    if ((size_t)XML_GetCurrentByteIndex(xml->parser) + size != repeats->fed)
        return;
    repeats->tag_size = size;
    repeats->names.size = repeats->attribute_count = 0;
    buffer_append(&repeats->names, name, strlen(name) + 1);
    for (; *attributes; attributes += 2, repeats->attribute_count++)
        buffer_append(&repeats->names, *attributes, strlen(*attributes) + 1);
}

bool xml_fail(struct xml *xml, const char *format, ...)
{
    char cause[512];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return fail(xml->err, ERR_MODEL_UNREADABLE, "3MF part %.100s, line %lu: %s", xml->part->name,
                XML_GetCurrentLineNumber(xml->parser) + xml->repeats->lines, cause);
}

static void stop(struct xml *xml)
{
    xml->stopped = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

static struct xml_element make_element(const char *name, const char **attributes, unsigned depth)
{
    const char *split = strrchr(name, '\n');
    return (struct xml_element){
        .space = {name, split ? (size_t)(split - name) : 0},
        .name = split ? split + 1 : name,
        .attributes = attributes,
        .depth = depth,
    };
}

static void on_open(void *data, const char *name, const char **attributes)
{
    struct xml *xml = data;
    struct xml_element element = make_element(name, attributes, xml->depth++);
    remember_tag(xml, name, attributes);
    bool ok = element.depth < MAX_DEPTH
                  ? xml->handlers->open(xml, &element)
                  : xml_fail(xml, "elements nest more than %d deep; export it again", MAX_DEPTH);
    if (!ok)
        stop(xml);
}

static void on_close(void *data, const char *name)
{
    (void)name;
    ((struct xml *)data)->depth--;
}

static void on_text(void *data, const char *text, int length)
{
    struct xml *xml = data;
    xml->handlers->text(xml, (struct word){text, (size_t)length});
}

static void on_prefix(void *data, const char *prefix, const char *uri)
{
    struct xml *xml = data;
    if (prefix && uri)
        xml->handlers->prefix(xml, prefix, uri);
}

static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id,
                       int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    xml_fail(data, "3MF allows no DTD or entities; remove the DOCTYPE");
    stop(data);
}

static bool explain(struct xml *xml)
{
    enum XML_Error code = XML_GetErrorCode(xml->parser);
    if (code == XML_ERROR_NO_MEMORY)
        exit(EXIT_OUT_OF_MEMORY);
    if (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
        code == XML_ERROR_PARTIAL_CHAR)
        return xml_fail(xml, "the XML is cut short; export it again");
    return xml_fail(xml, "the XML is broken, %s; export it again", XML_ErrorString(code));
}

/* A tag without its values: the text before the first, between each two, and after the last. */
struct pattern {
    struct word pieces[MAX_REPEATED_ATTRIBUTES + 1];
    size_t value_count;
};

/* Expat does not list the declaration of a namespace as an attribute, so a tag with one fails. */
static bool make_pattern(struct pattern *pattern, struct word tag, size_t value_count)
{
    const char *at = tag.text, *end = at + tag.length;
    if (value_count > MAX_REPEATED_ATTRIBUTES || tag.length < 2 || memcmp(end - 2, "/>", 2) != 0 ||
        memchr(at, '\'', tag.length) || memchr(at, '\n', tag.length))
        return false;
    pattern->value_count = value_count;
    for (size_t i = 0; i < value_count; i++) {
        const char *open = memchr(at + (i > 0), '"', (size_t)(end - at) - (i > 0));
        const char *close = open ? memchr(open + 1, '"', (size_t)(end - open) - 1) : NULL;
        if (!close)
            return false;
        pattern->pieces[i] = (struct word){at, (size_t)(open + 1 - at)};
        at = close;
    }
    pattern->pieces[value_count] = (struct word){at, (size_t)(end - at)};
    return !memchr(at + 1, '"', (size_t)(end - at) - 1);
}

/* Returns the end of the tag at `at`, or NULL unless it fits the pattern and its values need no
 * decoding. They are copied into `values`, and `attributes` points at them. */
static const char *match_tag(const struct pattern *pattern, const char *at, const char *end,
                             char values[MAX_REPEATED_SIZE], const char **attributes)
{
    end = at + MIN(end - at, MAX_REPEATED_SIZE - 1);
    for (size_t i = 0;; i++) {
        struct word piece = pattern->pieces[i];
        if ((size_t)(end - at) < piece.length)
            return NULL;
        for (size_t k = 0; k < piece.length; k++)
            if (*at++ != piece.text[k])
                return NULL;
        if (i == pattern->value_count)
            return at;
        attributes[2 * i + 1] = values;
        while (at < end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '&' && *at != '<')
            *values++ = *at++;
        *values++ = '\0';
    }
}

/* Reads the tags that repeat the one that ends at the scanner, and moves past them. */
static bool read_repeats(struct xml *xml, struct scanner *text)
{
    struct xml_repeats *repeats = xml->repeats;
    struct pattern pattern;
    if (xml->depth == 0 ||
        !make_pattern(&pattern, (struct word){text->at - repeats->tag_size, repeats->tag_size},
                      repeats->attribute_count))
        return true;
    const char *name = (const char *)repeats->names.data;
    const char *attributes[2 * MAX_REPEATED_ATTRIBUTES + 1] = {0};
    struct xml_element element = make_element(name, attributes, xml->depth);
    for (size_t i = 0; i < pattern.value_count; i++)
        attributes[2 * i] = name += strlen(name) + 1;

    for (char values[MAX_REPEATED_SIZE];;) {
        const char *tag = text->at;
        size_t lines = 0;
        for (; tag < text->end && (*tag == ' ' || *tag == '\n' || *tag == '\t' || *tag == '\r');
             tag++)
            lines += *tag == '\r' || (*tag == '\n' && tag[-1] != '\r');
        const char *after = match_tag(&pattern, tag, text->end, values, attributes);
        if (!after)
            return true;
        repeats->lines += lines;
        if (xml->handlers->text && tag > text->at)
            xml->handlers->text(xml, (struct word){text->at, (size_t)(tag - text->at)});
        if (!xml->handlers->open(xml, &element))
            return false;
        text->at = after;
    }
}

/* Expat copies what it is given, so chunks are small. It also scans an unfinished tag again with
 * each chunk, so they grow with such a tag to keep the time linear. Where it can, a chunk ends with
 * an empty element, for read_repeats. */
static bool feed(struct xml *xml, struct scanner text)
{
    struct xml_repeats *repeats = xml->repeats;
    for (;;) {
        XML_Index parsed = XML_GetCurrentByteIndex(xml->parser);
        size_t pending = repeats->fed - (size_t)MAX(parsed, 0), left = (size_t)(text.end - text.at);
        if (pending > MAX_TAG_SIZE)
            return xml_fail(xml, "a tag is over %d MB long; export it again", MAX_TAG_SIZE >> 20);
        size_t chunk = MIN(left, MAX(pending, CHUNK_SIZE));
        const char *close = memmem(text.at + chunk, MIN(left - chunk, MAX_REPEATED_SIZE), "/>", 2);
        chunk = close ? (size_t)(close + 2 - text.at) : chunk;
        repeats->fed += chunk;
        repeats->tag_size = 0;
        if (XML_Parse(xml->parser, text.at, (int)chunk, chunk == left) != XML_STATUS_OK)
            return !xml->stopped && explain(xml);
        if (chunk == left)
            return true;
        text.at += chunk;
        if (!read_repeats(xml, &text))
            return false;
    }
}

/* Hand-made files have blank lines before the declaration, or padding after the root. */
static struct scanner trim(struct bytes bytes)
{
    const char *start = (const char *)bytes.data;
    bool utf16 = bytes.size >= 2 && (bytes.data[0] >= 0xfe || !bytes.data[0] || !bytes.data[1]);
    if (utf16)
        return (struct scanner){start, start, start + bytes.size};
    struct scanner text = scanner_start(bytes);
    scanner_skip_space(&text);
    return text;
}

bool xml_read(struct xml *xml)
{
    const struct xml_handlers *handlers = xml->handlers;
    xml->parser = handlers->keep_prefixes ? XML_ParserCreate(NULL) : XML_ParserCreateNS(NULL, '\n');
    if (!xml->parser)
        exit(EXIT_OUT_OF_MEMORY);
    XML_SetUserData(xml->parser, xml);
    XML_SetElementHandler(xml->parser, on_open, on_close);
    XML_SetStartDoctypeDeclHandler(xml->parser, on_doctype);
    XML_SetCharacterDataHandler(xml->parser, handlers->text ? on_text : NULL);
    XML_SetStartNamespaceDeclHandler(xml->parser, handlers->prefix ? on_prefix : NULL);
    xml->repeats = NEW(struct xml_repeats);
    bool ok = feed(xml, trim(xml->part->bytes));
    buffer_finish(&xml->repeats->names);
    free(xml->repeats);
    XML_ParserFree(xml->parser);
    return ok;
}

/* Names are a letter or two long, so a call of strcmp would take longer than the comparison. */
static bool same_name(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

const char *xml_attribute(const struct xml_element *element, const char *name, const char *fallback)
{
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (same_name(pair[0], name))
            return pair[1];
    return fallback;
}

uint32_t xml_index(const char *text)
{
    while (*text == ' ' || *text == '+')
        text++;
    const char *first = text;
    uint64_t value = 0;
    for (; *text >= '0' && *text <= '9' && value <= INT32_MAX; text++)
        value = value * 10 + (uint64_t)(*text - '0');
    bool sound = text > first && value <= INT32_MAX;
    while (*text == ' ')
        text++;
    return sound && !*text ? (uint32_t)value : XML_NO_INDEX;
}

bool xml_numbers(const char *text, double *values, size_t count)
{
    struct scanner list = xml_list(text);
    for (size_t i = 0; i < count; i++)
        if (!scanner_number(&list, &values[i]))
            return false;
    scanner_skip_space(&list);
    return list.at == list.end;
}
