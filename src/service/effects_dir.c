#include "service/effects_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "scene/request.h"

/* Editors empty a file or move it away before they write it, so a change counts once the folder has
 * stayed the same for this long, or has been given this many chances to. */
enum { SETTLE_MS = 100, MAX_SETTLE_WAITS = 10 };

#define MAX_FILE_BYTES MIB

/* A folder's files are read into one buffer, as these three terminated strings for each. */
struct file {
    const char *name, *source;
    const char *problem; /* Why it could not be read, or empty. */
};

static bool next_file(const struct buffer *files, size_t *offset, struct file *file)
{
    if (*offset == files->size)
        return false;
    file->name = (const char *)files->data + *offset;
    file->source = file->name + strlen(file->name) + 1;
    file->problem = file->source + strlen(file->source) + 1;
    *offset += (size_t)(file->problem - file->name) + strlen(file->problem) + 1;
    return true;
}

/* Grows whenever the file or folder is changed, even back to what it was. */
static double change_time(int fd)
{
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0
               ? (double)status.st_ctim.tv_sec + (double)status.st_ctim.tv_nsec / 1e9
               : 0;
}

/* Appends the text and returns "", or returns why it cannot. */
static const char *read_text(int fd, struct buffer *files)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "it is not a file";
    if ((uint64_t)status.st_size > MAX_FILE_BYTES)
        return "it is larger than 1 MiB";
    void *text = buffer_reserve(files, (size_t)status.st_size);
    ssize_t size = TEMP_FAILURE_RETRY(read(fd, text, (size_t)status.st_size));
    if (size < 0)
        return strerror(errno);
    if (memchr(text, '\0', (size_t)size))
        return "it is not UTF-8 text";
    files->size += (size_t)size;
    return "";
}

static int is_effect(const struct dirent *entry)
{
    return fnmatch("*.glsl", entry->d_name, FNM_PERIOD) == 0;
}

/* `changed` gets the latest change_time among the folder and its effects. */
static bool read_folder(const char *path, struct buffer *files, double *changed, struct error *err)
{
    struct dirent **entries = NULL;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int count = folder < 0 ? -1 : scandirat(folder, ".", &entries, is_effect, alphasort);
    if (count < 0)
        error_record(err, ERR_BAD_VALUE, "cannot read --effects-dir %s: %s", path, strerror(errno));
    *changed = change_time(folder);
    for (int i = 0; i < count; i++) {
        buffer_printf(files, "%s%c", entries[i]->d_name, '\0');
        int fd = openat(folder, entries[i]->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        const char *problem = read_text(fd, files);
        buffer_printf(files, "%c%s%c", '\0', problem, '\0');
        *changed = fmax(*changed, change_time(fd));
        if (fd >= 0)
            close(fd);
        free(entries[i]);
    }
    free(entries);
    if (folder >= 0)
        close(folder);
    return count >= 0;
}

static bool is_unchanged(const struct buffer *old_files, const struct file *file)
{
    struct file old;
    for (size_t offset = 0; next_file(old_files, &offset, &old);)
        if (strcmp(old.name, file->name) == 0)
            return strcmp(old.source, file->source) == 0 && strcmp(old.problem, file->problem) == 0;
    return false;
}

static const struct effect *make_effect(struct effects_dir *dir, const struct file *file)
{
    struct effect *effect = effect_create(dir->next_id++, file->name, file->source);
    if (file->problem[0]) {
        effect->problem = (struct error){0};
        error_record(&effect->problem, ERR_EFFECT_BROKEN, "cannot read %s: %s", file->name,
                     file->problem);
    }
    if (effect->problem.code == ERR_NONE && request_check_showcase(effect, &effect->problem))
        effect_share(effect, &effect->problem);
    if (effect->unused_shade[0])
        log_warning("%s: nothing calls %s; name it after a pass, or for surface_shade set "
                    "\"surface\": \"shaded\"",
                    file->name, effect->unused_shade);
    return effect;
}

/* An effect is named by its file's name up to the first dot. Of the files that share one,
 * NAME.glsl wins, so that a copy such as NAME.bak.glsl does no harm. */
static bool check_file_name(const struct buffer *files, const struct catalog *catalog,
                            const char *file_name, const char *name, struct error *err)
{
    char plain[NAME_MAX + sizeof ".glsl"];
    snprintf(plain, sizeof plain, "%s.glsl", name);
    bool is_taken = catalog_find(catalog, name);
    struct file other;
    for (size_t offset = 0; next_file(files, &offset, &other);)
        is_taken |= strcmp(other.name, plain) == 0 && strcmp(file_name, plain) != 0;
    return effect_check_name(name, err) &&
           (!is_taken || fail(err, ERR_BAD_VALUE, "there is an effect of that name already")) &&
           (catalog->count < CATALOG_MAX_EFFECTS ||
            fail(err, ERR_LIMIT, "there can be only %d effects", CATALOG_MAX_EFFECTS));
}

static void add_file(struct effects_dir *dir, const struct buffer *files, const struct file *file,
                     struct catalog *catalog)
{
    char name[NAME_MAX + 1];
    struct error cause = {0};
    text_copy(name, strcspn(file->name, ".") + 1, file->name);
    const struct effect *old = catalog_find(&dir->catalog, name);
    bool unchanged = is_unchanged(&dir->files, file);
    if (check_file_name(files, catalog, file->name, name, &cause))
        catalog_add(catalog, unchanged && old && strcmp(old->path, file->name) == 0
                                 ? effect_retain(old)
                                 : make_effect(dir, file));
    else if (!unchanged)
        log_warning("%s is left out: %s", file->name, cause.detail);
}

/* Takes over `files`, and makes the catalog follow them. */
static void replace_files(struct effects_dir *dir, struct buffer files)
{
    struct catalog catalog = {0};
    struct file file;
    for (size_t i = 0; i < dir->catalog.count; i++)
        if (effect_is_built_in(dir->catalog.effects[i]))
            catalog_add(&catalog, effect_retain(dir->catalog.effects[i]));
    for (size_t offset = 0; next_file(&files, &offset, &file);)
        add_file(dir, &files, &file, &catalog);

    for (size_t i = 0; i < dir->catalog.count; i++) {
        struct effect *old = (struct effect *)dir->catalog.effects[i];
        old->is_retired = !catalog_find_id(&catalog, old->id);
        if (old->is_retired && dir->retire)
            dir->retire(dir->context, old);
    }
    catalog_finish(&dir->catalog);
    buffer_finish(&dir->files);
    dir->catalog = catalog;
    dir->files = files;
}

bool effects_dir_init(struct effects_dir *dir, const char *path, struct error *err)
{
    struct buffer files = {0};
    *dir = (struct effects_dir){.lock = PTHREAD_MUTEX_INITIALIZER, .next_id = EFFECT_FIRST_OWN_ID};
    text_copy(dir->path, sizeof dir->path, path);
    if (!catalog_init(&dir->catalog, err) ||
        (path[0] && !read_folder(path, &files, &(double){0}, err)))
        return false;
    replace_files(dir, files);
    return true;
}

void effects_dir_finish(struct effects_dir *dir)
{
    catalog_finish(&dir->catalog);
    buffer_finish(&dir->files);
}

static bool are_equal(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

/* A folder that has gone counts as empty. */
static void reload(struct effects_dir *dir)
{
    struct buffer files = {0};
    struct error err = {0};
    double changed, changed_later;
    read_folder(dir->path, &files, &changed, &err);
    bool is_settled = are_equal(&files, &dir->files);
    for (int waits = 0; !is_settled && waits < MAX_SETTLE_WAITS; waits++) {
        struct buffer later = {0};
        usleep(SETTLE_MS * 1000);
        err = (struct error){0};
        read_folder(dir->path, &later, &changed_later, &err);
        is_settled = are_equal(&files, &later) && changed == changed_later;
        changed = changed_later;
        buffer_finish(&files);
        files = later;
    }
    if (are_equal(&files, &dir->files)) {
        buffer_finish(&files);
        return;
    }
    if (err.code != ERR_NONE)
        log_line("%s", err.detail);
    replace_files(dir, files);
}

void effects_dir_read(struct effects_dir *dir, struct catalog *catalog)
{
    pthread_mutex_lock(&dir->lock);
    if (dir->path[0])
        reload(dir);
    catalog_init_copy(catalog, &dir->catalog);
    pthread_mutex_unlock(&dir->lock);
}
