#include "import/assimp/collada_document.h"

#include <expat.h>
#include <unistr.h>

#include "base/macros.h"
#include "base/memory.h"

enum { CHUNK_SIZE = 1 << 20 };

struct id {
    const char *id, *tag;
    const struct element *element;
};

struct reading {
    XML_Parser parser;
    struct element_tree *tree;
    struct scanner text;
    size_t skipped; /* How many open tags have no element. */
};

/* An element's name is a copy that it owns. The names and values of its attributes follow, each
 * terminated, and then an empty name. */
static struct word copy_strings(const char *tag, const char **attributes)
{
    size_t size = strlen(tag) + 2;
    for (const char **text = attributes; *text; text++)
        size += strlen(*text) + 1;
    char *copy = memory_alloc(size, 1), *end = stpcpy(copy, tag);
    for (; *attributes; attributes++)
        end = stpcpy(end + 1, *attributes);
    return (struct word){copy, strlen(tag)};
}

static const char *place(const struct reading *reading, int ahead)
{
    XML_Index at = XML_GetCurrentByteIndex(reading->parser) + ahead;
    return reading->text.at + CLAMP(at, 0, reading->text.end - reading->text.at);
}

/* A file may have a tag for each polygon. Those get no element. */
static void start_tag(void *data, const char *tag, const char **attributes)
{
    struct reading *reading = data;
    struct word inside = {place(reading, XML_GetCurrentByteCount(reading->parser)), 0};
    if (reading->tree->depth + reading->skipped > MAX_NESTING) {
        reading->skipped++;
        XML_StopParser(reading->parser, XML_FALSE);
    } else if (reading->skipped || strcmp(tag, "p") == 0 || strcmp(tag, "ph") == 0) {
        reading->skipped++;
    } else {
        element_open(reading->tree, copy_strings(tag, attributes), inside);
    }
}

static void end_tag(void *data, const char *tag)
{
    struct reading *reading = data;
    (void)tag;
    if (reading->skipped) {
        reading->skipped--;
        return;
    }
    struct element *element = element_close(reading->tree);
    element->text.length = (size_t)MAX(place(reading, 0) - element->text.text, 0);
}

/* Any bytes are valid Latin-1, so names in a wrongly declared encoding do not stop the reading. */
static enum XML_Error read_tags(struct element_tree *tree, struct scanner text)
{
    scanner_skip_space(&text);
    bool is_utf8 = !u8_check((const uint8_t *)text.at, (size_t)(text.end - text.at));
    struct reading reading = {XML_ParserCreate(is_utf8 ? "UTF-8" : "ISO-8859-1"), tree, text, 0};
    if (!reading.parser)
        exit(EXIT_OUT_OF_MEMORY);
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, start_tag, end_tag);
    for (bool last = false; !last; text.at += last ? 0 : CHUNK_SIZE) {
        last = text.end - text.at <= CHUNK_SIZE;
        int size = last ? (int)(text.end - text.at) : CHUNK_SIZE;
        if (XML_Parse(reading.parser, text.at, size, last) != XML_STATUS_OK)
            break;
    }
    enum XML_Error fault = XML_GetErrorCode(reading.parser);
    XML_ParserFree(reading.parser);
    return fault;
}

static int compare_names(const struct id *a, const struct id *b)
{
    int order = strcmp(a->id, b->id);
    return order ? order : strcmp(a->tag, b->tag);
}

static int compare_ids(const void *first, const void *second)
{
    const struct id *a = first, *b = second;
    int order = compare_names(a, b);
    return order ? order : (a->element > b->element) - (a->element < b->element);
}

bool collada_init(struct collada *collada, struct bytes bytes, struct error *err)
{
    *collada = (struct collada){0};
    element_open(&collada->tree, copy_strings("", (const char *[]){NULL}), (struct word){"", 0});
    enum XML_Error fault = read_tags(&collada->tree, scanner_start(bytes));
    collada->root = element_close_all(&collada->tree);
    collada->is_whole = fault == XML_ERROR_NONE;
    if (fault == XML_ERROR_ABORTED)
        return element_refuse_depth("Collada", err);
    if (fault == XML_ERROR_NO_ELEMENTS || fault == XML_ERROR_UNCLOSED_TOKEN)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the Collada file is cut short; download or export it again");
    for (size_t i = 1; i <= collada->root->descendants; i++) {
        const struct element *element = collada->root + i;
        const char *id = collada_attribute(element, "id");
        if (*id)
            *BUFFER_PUSH(&collada->ids, struct id) = (struct id){id, element->name.text, element};
    }
    if (collada->ids.size > 0)
        qsort(collada->ids.data, BUFFER_COUNT(&collada->ids, struct id), sizeof(struct id),
              compare_ids);
    return true;
}

void collada_finish(struct collada *collada)
{
    for (size_t i = 0; i <= collada->root->descendants; i++)
        free((char *)collada->root[i].name.text);
    buffer_finish(&collada->tree.elements);
    buffer_finish(&collada->ids);
}

const char *collada_attribute(const struct element *element, const char *name)
{
    for (const char *at = element ? element->name.text + element->name.length + 1 : ""; *at;) {
        const char *value = at + strlen(at) + 1;
        if (strcmp(at, name) == 0)
            return value;
        at = value + strlen(value) + 1;
    }
    return "";
}

bool collada_holds_animations(const struct element *element)
{
    return word_is(element->name, "library_animations") ||
           word_is(element->name, "library_animation_clips");
}

const char *collada_name(const struct element *element)
{
    const char *name = collada_attribute(element, "name");
    return *name ? name : collada_attribute(element, "id");
}

const struct element *collada_find(const struct collada *collada, const char *id, const char *tag)
{
    const struct id *ids = BUFFER_ITEMS(&collada->ids, struct id), wanted = {id, tag, NULL};
    size_t count = BUFFER_COUNT(&collada->ids, struct id), low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_names(&ids[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && compare_names(&ids[low], &wanted) == 0 ? ids[low].element : NULL;
}

const struct element *collada_follow(const struct collada *collada, const struct element *element,
                                     const char *attribute, const char *tag)
{
    const char *url = collada_attribute(element, attribute);
    return collada_find(collada, url + (*url == '#'), tag);
}

const struct element *collada_input(const struct collada *collada, const struct element *element,
                                    const char *semantic)
{
    FOR_EACH_CHILD (input, element, "input")
        if (strcmp(collada_attribute(input, "semantic"), semantic) == 0)
            return collada_follow(collada, input, "source", "source");
    return NULL;
}

const struct element *collada_array(const struct element *source)
{
    FOR_EACH_CHILD (child, source, NULL)
        if (strstr(child->name.text, "_array"))
            return child;
    return NULL;
}

struct scanner collada_words(const struct element *element)
{
    return scanner_of_word(element ? element->text : (struct word){"", 0});
}

struct word collada_next_word(struct scanner *words)
{
    scanner_skip_space(words);
    return scanner_word(words);
}

size_t collada_numbers(const struct element *element, double *numbers, size_t most)
{
    struct scanner words = collada_words(element);
    size_t count = 0;
    while (count < most && (scanner_skip_space(&words), scanner_number(&words, &numbers[count])))
        count++;
    return count;
}

double collada_number(const struct element *element)
{
    double number;
    return collada_numbers(element, &number, 1) ? number : NAN;
}
