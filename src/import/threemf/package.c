#include "import/threemf/package.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"
#include "import/threemf/xml.h"

static const char *skip_root(const char *path)
{
    while (*path == '/' || *path == '\\' || (path[0] == '.' && path[1] == '/'))
        path++;
    return path;
}

/* The next character, as names compare. */
static int take_character(const char **path)
{
    int c = (unsigned char)text_take_unescaped(path);
    return c == '\\' ? '/' : tolower(c);
}

static int compare_paths(const char *a, const char *b)
{
    a = skip_root(a);
    b = skip_root(b);
    for (;;) {
        int left = take_character(&a), right = take_character(&b);
        if (left != right || !left)
            return left - right;
    }
}

static int path_to_part(const void *path, const void *part)
{
    return compare_paths(path, (*(const struct source_file *const *)part)->name);
}

static int by_name(const void *left, const void *right)
{
    return path_to_part((*(const struct source_file *const *)left)->name, right);
}

void package_init(struct package *package, const struct source *source)
{
    package->count = source->side_file_count;
    package->parts = memory_alloc(package->count, sizeof(void *));
    for (size_t i = 0; i < package->count; i++)
        package->parts[i] = &source->side_files[i];
    qsort(package->parts, package->count, sizeof(void *), by_name);
}

void package_finish(struct package *package)
{
    free(package->parts);
    *package = (struct package){0};
}

uint32_t package_find(const struct package *package, const char *path)
{
    const struct source_file **found =
        bsearch(path, package->parts, package->count, sizeof(void *), path_to_part);
    return found ? (uint32_t)(found - package->parts) : NO_PART;
}

const struct source_file *package_file(const struct package *package, const char *path)
{
    uint32_t part = package_find(package, path);
    return part == NO_PART ? NULL : package->parts[part];
}

struct root_search {
    const struct package *package;
    uint32_t root;
};

static bool read_relationship(struct xml *xml, const struct xml_element *element)
{
    struct root_search *search = xml->context;
    const char *type = xml_attribute(element, "Type", "");
    const char *target = xml_attribute(element, "Target", "");
    if (text_ends_like(type, "/keystore"))
        return xml_fail(xml, "the package is encrypted with the secure content extension, which is "
                             "not supported; export it without encryption");
    if (!text_ends_like(type, "/3dmodel") || search->root != NO_PART)
        return true;
    search->root = package_find(search->package, target);
    return search->root != NO_PART ||
           xml_fail(xml, "the model part %.100s is missing; export it again", target);
}

bool package_find_root(const struct package *package, uint32_t *root, struct error *err)
{
    static const struct xml_handlers handlers = {.open = read_relationship};
    struct root_search search = {package, NO_PART};
    const struct source_file *list = package_file(package, "_rels/.rels");
    if (list && !xml_read(&(struct xml){
                    .part = list, .handlers = &handlers, .context = &search, .err = err}))
        return false;
    *root = search.root != NO_PART ? search.root : package_find(package, "3D/3dmodel.model");
    return *root != NO_PART || fail(err, ERR_MODEL_UNREADABLE,
                                    "the package has no 3MF model part; export the model again");
}

bool package_is_sliced(const struct package *package)
{
    for (size_t i = 0; i < package->count; i++)
        if (text_ends_like(package->parts[i]->name, ".gcode"))
            return true;
    return false;
}
