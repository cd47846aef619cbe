/* A ZIP archive of numbered frames. A packet is a PNG file, or with channels as dataset.h says.
 *
 * libarchive puts an entry's CRC after its data, which Java's ZipInputStream accepts only of a
 * deflated entry. So entries are deflated, at the fastest level that libarchive offers. */
#include <archive.h>
#include <archive_entry.h>

#include "base/macros.h"
#include "base/memory.h"
#include "image/dataset.h"
#include "image/format.h"

/* Files are compressed this much at a time, so that a large array is never held twice. */
#define SLICE_BYTES ((size_t)256 * 1024)

struct zip {
    struct archive *archive;
    struct buffer *out; /* Where the current call appends; NULL to drop what is written. */
    struct buffer transforms;

    /* The latest packet's files, the one that is being written, and how much of that has been. */
    struct dataset_file files[DATASET_COUNT];
    size_t file_count, file, written;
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

static bool begin(struct muxer_state *state, struct error *err)
{
    struct zip *zip = state->context = NEW(struct zip);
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
static bool begin_entry(struct zip *zip, const struct dataset_file *file)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        exit(EXIT_OUT_OF_MEMORY);
    archive_entry_set_pathname(entry, file->name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)file->size);
    bool ok = archive_write_header(zip->archive, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    return ok;
}

/* Writes `size` bytes of a file from `start` on, which begin and end its entry when it is time. */
static bool write_slice(struct zip *zip, const struct dataset_file *file, size_t start, size_t size,
                        struct error *err)
{
    return ((start > 0 || begin_entry(zip, file)) &&
            archive_write_data(zip->archive, file->data + start, size) == (la_ssize_t)size &&
            (start + size < file->size ||
             archive_write_finish_entry(zip->archive) == ARCHIVE_OK)) ||
           fail_archive(zip, err);
}

static bool write_pending(struct muxer_state *state, struct buffer *out, struct error *err)
{
    struct zip *zip = state->context;
    const struct dataset_file *file = &zip->files[zip->file];
    size_t start = zip->written, size = MIN(file->size - start, SLICE_BYTES);
    zip->out = out;
    zip->written = start + size < file->size ? start + size : 0;
    zip->file += zip->written == 0;
    state->has_pending = zip->file < zip->file_count;
    return write_slice(zip, file, start, size, err);
}

static bool write_packet(struct muxer_state *state, const uint8_t *packet, size_t size,
                         struct buffer *out, struct error *err)
{
    if (!state->context && !begin(state, err))
        return false;
    struct zip *zip = state->context;
    zip->file = 0;
    zip->file_count =
        dataset_read_packet(&state->encoding, state->encoding.first_frame + state->frame, packet,
                            size, zip->files, &zip->transforms);
    return write_pending(state, out, err);
}

static bool write_trailer(struct muxer_state *state, struct buffer *out, struct error *err)
{
    struct zip *zip = state->context;
    zip->out = out;
    if (state->encoding.channels) {
        struct dataset_file file = dataset_end_transforms(&zip->transforms);
        if (!write_slice(zip, &file, 0, file.size, err))
            return false;
    }
    return archive_write_close(zip->archive) == ARCHIVE_OK || fail_archive(zip, err);
}

static void destroy(void *context)
{
    struct zip *zip = context;
    /* Freeing an unfinished archive writes its directory, which would make it look whole. */
    zip->out = NULL;
    archive_write_free(zip->archive);
    buffer_finish(&zip->transforms);
    free(zip);
}

static bool encode_still(const struct encoding *encoding, const struct image *frame,
                         struct buffer *out, struct error *err)
{
    struct muxer_state state = {.encoding = *encoding};
    struct buffer png = {0};
    bool ok = format_encode_png(encoding, frame, &png, err) &&
              write_packet(&state, png.data, png.size, out, err);
    while (ok && state.has_pending)
        ok = write_pending(&state, out, err);
    ok = ok && write_trailer(&state, out, err);
    if (state.context)
        destroy(state.context);
    buffer_finish(&png);
    return ok;
}

const struct format format_zip = {
    .media_type = "application/zip",
    .encode_still = encode_still,
    .encode_packet = format_encode_png,
    .write_packet = write_packet,
    .write_pending = write_pending,
    .write_trailer = write_trailer,
    .destroy = destroy,
};
