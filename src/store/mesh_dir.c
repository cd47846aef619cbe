#include "store/mesh_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "import/formats.h"
#include "store/disk.h"
#include "store/folder.h"

struct mesh_dir {
    char path[PATH_MAX];
    struct mesh_source *source;
};

static bool is_current(void *context, const struct buffer *stamps, double age_ms)
{
    const struct mesh_dir *dir = context;
    (void)age_ms;
    return folder_is_unchanged(dir->path, stamps);
}

struct file_path {
    char text[PATH_MAX + MESH_NAME_SIZE];
};

static struct file_path path_of(const struct mesh_dir *dir, const char *name)
{
    struct file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", dir->path, name);
    return path;
}

static struct model *load_model(void *context, const struct source_load *load, struct error *err)
{
    const struct mesh_dir *dir = context;
    struct folder folder = {.root = dir->path, .model = load->name};
    time_t modified = origin_of_file(load->name, path_of(dir, load->name).text).created;
    struct model *model =
        source_load_read(load, folder_backend(&folder), &folder.stamps, modified, err);
    folder_finish(&folder);
    return model;
}

static bool can_list(const char *path)
{
    DIR *listing = disk_list(AT_FDCWD, path);
    if (!listing)
        return false;
    disk_close_list(listing);
    return true;
}

struct mesh_dir *mesh_dir_create(const char *path, const struct mesh_source_desc *desc,
                                 struct error *err)
{
    if (!can_list(path)) {
        error_record(err, ERR_BAD_VALUE, "cannot read the folder %.700s: %s; correct --mesh-dir",
                     path, strerror(errno));
        return NULL;
    }
    struct mesh_dir *dir = NEW(struct mesh_dir);
    text_copy(dir->path, sizeof dir->path, path);
    dir->source = mesh_source_create(desc, (struct source_driver){is_current, load_model, dir});
    return dir;
}

void mesh_dir_destroy(struct mesh_dir *dir)
{
    if (dir)
        mesh_source_destroy(dir->source);
    free(dir);
}

static bool is_model_name(const char *name)
{
    return model_format_of(name) && param_is_mesh_path(name) && !path_is_hidden(name);
}

bool mesh_dir_has(const struct mesh_dir *dir, const char *name)
{
    return dir && is_model_name(name) && folder_has_file(dir->path, name);
}

struct mesh_source *mesh_dir_source(const struct mesh_dir *dir)
{
    return dir->source;
}

int64_t mesh_dir_time_ns(const struct mesh_dir *dir, const char *name)
{
    struct stat status;
    return stat(path_of(dir, name).text, &status) == 0 ? clock_ns(status.st_mtim) : 0;
}

/* In a listing by name, skips a folder whose names all come before the page. */
static bool reaches_page(void *context, const char *folder)
{
    const struct page *page = context;
    return page->time_of || strncmp(folder, page->after.text, strlen(folder)) >= 0;
}

static void offer_file(void *page, const char *path)
{
    if (is_model_name(path))
        page_offer(page, path);
}

bool mesh_dir_list(const struct mesh_dir *dir, struct page *list, struct error *err)
{
    if (!can_list(dir->path))
        return fail_errno(err, "list --mesh-dir");
    folder_walk(dir->path, "", SIZE_MAX, &(struct folder_visitor){reaches_page, offer_file, list});
    return true;
}
