/* The tags of a Collada file. Reading stops early at most faults in the XML, which are left for
 * Assimp to judge. */
#pragma once

#include "import/assimp/element.h"

struct collada {
    struct element_tree tree;
    const struct element *root; /* Its child is the tag COLLADA. */
    bool is_whole;              /* Reading reached the end. */
    struct buffer ids;          /* Sorted. */
};

/* Borrows the bytes. Fails for deep nesting or a cut-off file; call collada_finish either way. */
bool collada_init(struct collada *collada, struct bytes bytes, struct error *err);
void collada_finish(struct collada *collada);

/* Empty when it is missing. The element may be NULL, here and below. */
const char *collada_attribute(const struct element *element, const char *name);

/* Whether it is a library of animations or of clips. */
bool collada_holds_animations(const struct element *element);

/* Its name, or else its id. */
const char *collada_name(const struct element *element);

/* The first element with this id and tag, or NULL. */
const struct element *collada_find(const struct collada *collada, const char *id, const char *tag);

/* The same, for an attribute that holds "#" and an id. */
const struct element *collada_follow(const struct collada *collada, const struct element *element,
                                     const char *attribute, const char *tag);

/* The source that a child `input` with this semantic names, or NULL. */
const struct element *collada_input(const struct collada *collada, const struct element *element,
                                    const char *semantic);

/* The array of a source, whatever its type, or NULL. */
const struct element *collada_array(const struct element *source);

/* Steps through the words of an element's text. */
struct scanner collada_words(const struct element *element);
struct word collada_next_word(struct scanner *words);

/* Reads up to `most` numbers of an element's text, and returns how many there were. */
size_t collada_numbers(const struct element *element, double *numbers, size_t most);

/* The first number of an element's text, or NAN. */
double collada_number(const struct element *element);
