#include "package.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

/* A stored part takes its content, its name twice, and two headers. */
enum { MAX_PARTS = 16, NAME_SIZE = 64, PART_OVERHEAD = 2 * NAME_SIZE + 256 };

static void add_part(struct archive *zip, const char *name, const uint8_t *data, size_t size)
{
    /* libarchive's writer fails at an empty name, and then leaks. */
    if (!*name)
        return;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_write_header(zip, entry);
    archive_write_data(zip, data, size);
    archive_entry_free(entry);
}

struct bytes package_wrap(struct bytes input, const char *separator)
{
    size_t room = input.size + MAX_PARTS * PART_OVERHEAD, size = 0;
    uint8_t *data = memory_alloc(room, 1);
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_set_bytes_per_block(zip, 0);
    archive_write_open_memory(zip, data, room, &size);
    const uint8_t *at = input.data, *end = at + input.size;
    for (size_t i = 0; i < MAX_PARTS && at; i++) {
        const uint8_t *mark = memmem(at, (size_t)(end - at), separator, strlen(separator));
        const uint8_t *stop = mark ? mark : end;
        const uint8_t *line_end = memchr(at, '\n', MIN((size_t)(stop - at), NAME_SIZE));
        char name[NAME_SIZE] = {0};
        if (i == 0)
            add_part(zip, "3D/3dmodel.model", at, (size_t)(stop - at));
        else if (line_end)
            add_part(zip, memcpy(name, at, (size_t)(line_end - at)), line_end + 1,
                     (size_t)(stop - line_end - 1));
        at = mark ? mark + strlen(separator) : NULL;
    }
    archive_write_free(zip);
    return (struct bytes){data, size};
}
