/* Streams one XML part of a package through expat. Document type declarations are refused, and
 * with them every entity but the five that XML defines. */
#pragma once

#include "import/scanner.h"

struct xml;

struct xml_element {
    struct word space; /* The namespace's URI; empty for none. */
    const char *name;
    const char **attributes; /* Name, value, ..., NULL. See XML_NAME. */
    unsigned depth;          /* 0 for the root. */
};

/* The name of an attribute in a namespace. */
#define XML_NAME(uri, name) uri "\n" name

/* Only `open` is needed. When it returns false, having recorded an error, reading stops. */
struct xml_handlers {
    bool (*open)(struct xml *xml, const struct xml_element *element);
    void (*text)(struct xml *xml, struct word text);
    void (*prefix)(struct xml *xml, const char *prefix, const char *uri);
    bool keep_prefixes; /* For parts that use prefixes without declaring them. */
};

struct xml {
    const struct source_file *part;
    const struct xml_handlers *handlers;
    void *context;
    struct error *err;

    struct XML_ParserStruct *parser; /* This and the members below are private to xml_read. */
    unsigned depth;
    bool stopped;
    struct xml_repeats *repeats;
};

bool xml_read(struct xml *xml);

/* Records ERR_MODEL_UNREADABLE with the part's name and the line. Always false. */
__attribute__((format(printf, 2, 3))) bool xml_fail(struct xml *xml, const char *format, ...);

/* `fallback` when the element does not have it. */
const char *xml_attribute(const struct xml_element *element, const char *name,
                          const char *fallback);

/* Indices and resource ids are below 2^31. */
#define XML_NO_INDEX UINT32_MAX

/* XML_NO_INDEX unless `text` is one whole number in range. */
uint32_t xml_index(const char *text);

static inline uint32_t xml_index_attribute(const struct xml_element *element, const char *name)
{
    return xml_index(xml_attribute(element, name, ""));
}

/* Whether `text` is exactly `count` numbers. */
bool xml_numbers(const char *text, double *values, size_t count);

/* Returns a scanner over an attribute that is a list. */
static inline struct scanner xml_list(const char *text)
{
    return scanner_of_word((struct word){text, strlen(text)});
}

/* Compares case-sensitively, unlike word_is. */
static inline bool xml_word_is(struct word word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.text, text, word.length) == 0;
}
