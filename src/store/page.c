#include "store/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

size_t page_sort(struct page *page)
{
    struct listed_name *names = BUFFER_ITEMS(&page->names, struct listed_name);
    size_t count = BUFFER_COUNT(&page->names, struct listed_name), kept = 0;
    if (count > 0)
        qsort(names, count, sizeof *names, compare);
    for (size_t i = 0; i < count && kept < page->limit; i++)
        if (kept == 0 || compare(&names[kept - 1], &names[i]) != 0)
            names[kept++] = names[i];
    page->names.size = kept * sizeof *names;
    return kept;
}

void page_offer(struct page *page, const char *name)
{
    if (strcmp(name, page->after) <= 0)
        return;
    text_copy(BUFFER_PUSH(&page->names, struct listed_name)->text, MESH_NAME_SIZE, name);
    if (BUFFER_COUNT(&page->names, struct listed_name) > 4 * page->limit)
        page_sort(page);
}
