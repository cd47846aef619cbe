#include "import/assimp/element.h"

#include "asset/hierarchy.h"

struct element *element_open(struct element_tree *tree, struct word name, struct word text)
{
    if (tree->depth > MAX_NESTING)
        return NULL;
    tree->open[tree->depth++] = (uint32_t)BUFFER_COUNT(&tree->elements, struct element);
    struct element *element = BUFFER_PUSH(&tree->elements, struct element);
    *element = (struct element){name, text, 0};
    return element;
}

struct element *element_close(struct element_tree *tree)
{
    size_t index = tree->open[--tree->depth];
    struct element *element = &BUFFER_ITEMS(&tree->elements, struct element)[index];
    element->descendants = BUFFER_COUNT(&tree->elements, struct element) - index - 1;
    return element;
}

const struct element *element_close_all(struct element_tree *tree)
{
    while (tree->depth > 0)
        element_close(tree);
    return BUFFER_ITEMS(&tree->elements, struct element);
}

bool element_refuse_depth(const char *title, struct error *err)
{
    return hierarchy_refuse_depth(&(struct hierarchy){.title = title, .max_depth = MAX_NESTING},
                                  err);
}

const struct element *element_next(const struct element *parent, const struct element *after,
                                   const char *name)
{
    if (!parent)
        return NULL;
    for (const struct element *child = after ? after + after->descendants + 1 : parent + 1;
         child <= parent + parent->descendants; child += child->descendants + 1)
        if (!name || word_is(child->name, name))
            return child;
    return NULL;
}
