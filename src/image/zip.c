/* A ZIP archive of numbered frames. A part is a PNG file.
 *
 * libarchive puts an entry's sum after its data, which Java's ZipInputStream accepts only of a
 * deflated entry. So entries are deflated, at the fastest level that libarchive offers. */
#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

#include "base/memory.h"
#include "image/format.h"

struct zip {
    struct archive *archive;
    struct buffer *out; /* Where the current call appends; NULL to drop what is written. */
};

static la_ssize_t append(struct archive *archive, void *context, const void *data, size_t size)
{
    (void)archive;
    struct zip *zip = context;
    if (zip->out)
        buffer_append(zip->out, data, size);
    return (la_ssize_t)size;
}

static bool fail_archive(struct zip *zip, struct error *err)
{
    const char *reason = archive_error_string(zip->archive);
    return fail(err, ERR_INTERNAL, "cannot write a ZIP file: %s", reason ? reason : "no reason");
}

static bool begin(struct joining *joining, struct error *err)
{
    struct zip *zip = joining->state = NEW(struct zip);
    zip->archive = archive_write_new();
    if (!zip->archive)
        exit(EXIT_OUT_OF_MEMORY);
    /* Without blocks, nothing is held back or padded. */
    return (archive_write_set_format_zip(zip->archive) == ARCHIVE_OK &&
            archive_write_set_options(zip->archive, "zip:compression-level=1") == ARCHIVE_OK &&
            archive_write_set_bytes_per_block(zip->archive, 0) == ARCHIVE_OK &&
            archive_write_open(zip->archive, zip, NULL, append, NULL) == ARCHIVE_OK) ||
           fail_archive(zip, err);
}

/* With no time set, an entry has ZIP's earliest date in every time zone. */
static struct archive_entry *create_entry(int number, size_t size)
{
    char name[32];
    snprintf(name, sizeof name, "frame-%04d.png", number);
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        exit(EXIT_OUT_OF_MEMORY);
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    return entry;
}

static bool add(struct joining *joining, const uint8_t *part, size_t size, struct buffer *out,
                struct error *err)
{
    if (!joining->state && !begin(joining, err))
        return false;
    struct zip *zip = joining->state;
    zip->out = out;
    struct archive_entry *entry =
        create_entry(joining->encoding.first_frame + joining->frame, size);
    bool ok = archive_write_header(zip->archive, entry) == ARCHIVE_OK &&
              archive_write_data(zip->archive, part, size) == (la_ssize_t)size &&
              archive_write_finish_entry(zip->archive) == ARCHIVE_OK;
    archive_entry_free(entry);
    return ok || fail_archive(zip, err);
}

static bool end(struct joining *joining, struct buffer *out, struct error *err)
{
    struct zip *zip = joining->state;
    zip->out = out;
    return archive_write_close(zip->archive) == ARCHIVE_OK || fail_archive(zip, err);
}

static void release(void *state)
{
    struct zip *zip = state;
    /* Freeing an unfinished archive writes its directory, which would make it look whole. */
    zip->out = NULL;
    archive_write_free(zip->archive);
    free(zip);
}

static bool encode_still(const struct encoding *encoding, const struct image *frame,
                         struct buffer *out, struct error *err)
{
    struct joining joining = {.encoding = *encoding};
    struct buffer png = {0};
    bool ok = format_encode_png(encoding, frame, &png, err) &&
              add(&joining, png.data, png.size, out, err) && end(&joining, out, err);
    if (joining.state)
        release(joining.state);
    buffer_finish(&png);
    return ok;
}

const struct format format_zip = {
    .media_type = "application/zip",
    .encode_still = encode_still,
    .encode_part = format_encode_png,
    .add = add,
    .end = end,
    .release = release,
};
