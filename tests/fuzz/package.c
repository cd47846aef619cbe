#include "package.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

static const char *const names[] = {
    "3D/3dmodel.model",
    "3D/part.model",
    "Metadata/model_settings.config",
    "image.png",
    "_rels/.rels",
    "Metadata/project_settings.config",
    "Metadata/Slic3r_PE_model.config",
    "Metadata/Slic3r_PE.config",
    "Metadata/PrusaSlicer3_project.json",
    "Metadata/Slic3r_facets_annotation.json",
    "Metadata/plate_2.gcode",
    "Metadata/plate_2.png",
};

static void add_part(struct archive *zip, const char *name, const uint8_t *data, size_t size)
{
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
    size_t room = input.size + 4096, size = 0;
    uint8_t *data = memory_alloc(room, 1);
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_set_bytes_per_block(zip, 0);
    archive_write_open_memory(zip, data, room, &size);
    const uint8_t *at = input.data, *end = at + input.size;
    for (size_t i = 0; i < LENGTH(names) && at; i++) {
        const uint8_t *mark = memmem(at, (size_t)(end - at), separator, strlen(separator));
        if ((mark ? mark : end) > at)
            add_part(zip, names[i], at, (size_t)((mark ? mark : end) - at));
        at = mark ? mark + strlen(separator) : NULL;
    }
    archive_write_free(zip);
    return (struct bytes){data, size};
}
