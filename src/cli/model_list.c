#include "cli/model_list.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/input.h"
#include "import/formats.h"

static void append(struct model_list *list, const char *path, const char *folder)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1;
        list->items = memory_resize(list->items, list->capacity, sizeof *list->items);
    }
    char *copy = memory_strdup(path);
    const char *under = folder ? copy + strlen(folder) : path_name(copy);
    list->items[list->count++] = (struct listed_model){copy, folder, under + strspn(under, "/")};
}

static void add_unread(struct model_list *list, const char *path, int error)
{
    log_line("cannot read %s: %s", path, strerror(error));
    list->unread_folders++;
}

/* A broken link that is named like a model is listed, so that it fails and does not go unseen. */
static void visit(struct model_list *list, FTS *walk, FTSENT *entry, const char *folder)
{
    int kind = entry->fts_info;
    if (entry->fts_level > FTS_ROOTLEVEL &&
        (entry->fts_name[0] == '.' || strcmp(entry->fts_name, "__MACOSX") == 0))
        fts_set(walk, entry, FTS_SKIP);
    else if ((kind == FTS_F || kind == FTS_SLNONE) && model_format_of(entry->fts_name))
        append(list, entry->fts_path, folder);
    else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
        add_unread(list, entry->fts_path, entry->fts_errno);
}

static int by_relative_path(const void *a, const void *b)
{
    return strcmp(((const struct listed_model *)a)->relative,
                  ((const struct listed_model *)b)->relative);
}

void model_list_add_folder(struct model_list *list, const char *folder)
{
    size_t first = list->count;
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, NULL);
    if (!walk) {
        add_unread(list, folder, errno);
        return;
    }
    for (FTSENT *entry; (entry = fts_read(walk));)
        visit(list, walk, entry, folder);
    fts_close(walk);
    if (list->count > first)
        qsort(list->items + first, list->count - first, sizeof *list->items, by_relative_path);
}

bool model_list_add(struct model_list *list, const char *operand, struct error *err)
{
    size_t before = list->count;
    if (input_is_folder(operand))
        model_list_add_folder(list, operand);
    else
        append(list, operand, NULL);
    return list->count > before ||
           fail(err, ERR_BAD_VALUE, "%.700s holds no file with a model's extension", operand);
}

void model_list_finish(struct model_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
    *list = (struct model_list){0};
}
