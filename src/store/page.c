#include "store/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static int compare(const void *first, const void *second)
{
    const struct listed_name *a = first, *b = second;
    if (a->time_ns != b->time_ns)
        return a->time_ns > b->time_ns ? -1 : 1;
    return strcmp(a->text, b->text);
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
    struct listed_name offered = {0};
    if (page->time_of)
        offered.time_ns = page->time_of(page->context, name);
    text_copy(offered.text, sizeof offered.text, name);
    if (page->after.text[0] && compare(&offered, &page->after) <= 0)
        return;
    *BUFFER_PUSH(&page->names, struct listed_name) = offered;
    if (BUFFER_COUNT(&page->names, struct listed_name) > 4 * page->limit)
        page_sort(page);
}
