#include "import/threemf/xml.h"

#include <expat.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/macros.h"
#include "base/memory.h"

/* Expat 2.9 deprecates the two calls that give a position, and 2.5 lacks their successors. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { MAX_DEPTH = 64, CHUNK_SIZE = 1 << 16, MAX_TAG_SIZE = 1 << 26 };

bool xml_fail(struct xml *xml, const char *format, ...)
{
    char cause[512];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return fail(xml->err, ERR_MODEL_UNREADABLE, "3MF part %.100s, line %lu: %s", xml->part->name,
                XML_GetCurrentLineNumber(xml->parser), cause);
}

static void stop(struct xml *xml)
{
    xml->stopped = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

static void on_open(void *data, const char *name, const char **attributes)
{
    struct xml *xml = data;
    const char *split = strrchr(name, '\n');
    struct xml_element element = {
        .space = {name, split ? (size_t)(split - name) : 0},
        .name = split ? split + 1 : name,
        .attributes = attributes,
        .depth = xml->depth++,
    };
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

/* Expat copies what it is given, so chunks are small. It also scans an unfinished tag again with
 * each chunk, so they grow with such a tag to keep the time linear. */
static bool feed(struct xml *xml, const char *text, size_t size)
{
    size_t fed = 0;
    do {
        XML_Index parsed = XML_GetCurrentByteIndex(xml->parser);
        size_t pending = fed - (size_t)MAX(parsed, 0);
        if (pending > MAX_TAG_SIZE)
            return xml_fail(xml, "a tag is over %d MB long; export it again", MAX_TAG_SIZE >> 20);
        size_t chunk = MIN(size - fed, MAX(pending, CHUNK_SIZE));
        if (XML_Parse(xml->parser, text + fed, (int)chunk, fed + chunk == size) != XML_STATUS_OK)
            return !xml->stopped && explain(xml);
        fed += chunk;
    } while (fed < size);
    return true;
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
    struct scanner text = trim(xml->part->bytes);
    bool ok = feed(xml, text.at, (size_t)(text.end - text.at));
    XML_ParserFree(xml->parser);
    return ok;
}

const char *xml_attribute(const struct xml_element *element, const char *name, const char *fallback)
{
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (pair[0][0] == name[0] && strcmp(pair[0], name) == 0)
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
