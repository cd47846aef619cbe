#include "import/side_files/resolver.h"

#include <isa-l/crc64.h>

#include "base/memory.h"
#include "base/text.h"

static const struct source_file *look_up(const struct source *source, enum lookup_kind kind,
                                         const char *path)
{
    struct resolver *resolver = source->resolver;
    struct lookup lookup = {.kind = kind};
    text_copy(lookup.from.text, PATH_SIZE, source->model.name);
    text_copy(lookup.path.text, PATH_SIZE, path);
    uint64_t key = crc64_ecma_refl(0, (const uint8_t *)&lookup, sizeof lookup);
    size_t index = set_add(&resolver->asked, &key, sizeof key);
    if (index == BUFFER_COUNT(&resolver->answers, const void *))
        *BUFFER_PUSH(&resolver->answers, const void *) = resolver->find(resolver->context, &lookup);
    return BUFFER_ITEMS(&resolver->answers, const void *)[index];
}

const struct source_file *source_find(const struct source *source, const char *path)
{
    return look_up(source, LOOKUP_PATH, path);
}

const struct source_file *source_find_companion(const struct source *source, const char *extension)
{
    return look_up(source, LOOKUP_COMPANION, extension);
}

static const void *open_file(void *context, const char *path)
{
    const struct upload_resolver *upload = context;
    for (size_t i = 0; i < upload->count; i++)
        if (strcmp(upload->paths[i], path) == 0)
            return &upload->files[i];
    return NULL;
}

static void list_files(void *context, struct buffer *paths)
{
    const struct upload_resolver *upload = context;
    for (size_t i = 0; i < upload->count; i++)
        buffer_append(paths, upload->paths[i], strlen(upload->paths[i]) + 1);
}

static const struct source_file *find_file(void *matcher, const struct lookup *lookup)
{
    return matcher_find(matcher, lookup);
}

void upload_resolver_init(struct upload_resolver *upload, struct source *source)
{
    *upload = (struct upload_resolver){
        .resolver = {.find = find_file, .context = &upload->matcher},
        .matcher = {.open = open_file, .list = list_files, .context = upload},
        .files = source->side_files,
        .count = source->side_file_count,
        .paths = memory_alloc(source->side_file_count, sizeof *upload->paths),
    };
    for (size_t i = 0; i < upload->count; i++)
        upload->paths[i] = memory_strdup(path_normalize(upload->files[i].name).text);
    source->resolver = &upload->resolver;
}

void upload_resolver_finish(struct upload_resolver *upload)
{
    for (size_t i = 0; i < upload->count; i++)
        free(upload->paths[i]);
    free(upload->paths);
    matcher_finish(&upload->matcher);
    set_finish(&upload->resolver.asked);
    buffer_finish(&upload->resolver.answers);
}
