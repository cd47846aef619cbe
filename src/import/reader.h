/* What every format's reader is given, and the table that picks one by content.
 * Readers run in the sandbox: they open nothing, and may exit when memory runs out. */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/buffer.h"
#include "import/sandbox/importer.h"
#include "mesh/builder.h"

struct bytes {
    const uint8_t *data; /* Not terminated, not aligned, never NULL. */
    size_t size;
};

/* A little-endian number of up to 8 bytes; 0 when it is not all there. */
static inline uint64_t bytes_load(struct bytes bytes, size_t at, size_t size)
{
    uint64_t value = 0;
    if (at <= bytes.size && size <= bytes.size - at)
        memcpy(&value, bytes.data + at, size);
    return le64toh(value);
}

struct source_file {
    const char *name; /* May be empty. */
    struct bytes bytes;
};

/* Borrows everything. */
struct source {
    struct source_file model;
    const struct source_file *side_files;
    size_t side_file_count;
    const struct import_limits *limits;
    struct texture_cache *textures; /* Set by import_read. */
    bool to_keep;                   /* As in struct upload. */
};

/* The reader with the best match gets the file; among equals, the first in the table. */
enum match { MATCH_NONE, MATCH_POSSIBLE, MATCH_CERTAIN };

struct reader {
    const char *format; /* For mesh_info. With `up`, a reader may set another on the builder. */
    const char *title;  /* For messages. */
    enum mesh_axis up;
    enum match (*match)(struct bytes bytes);
    bool (*read)(const struct source *source, struct builder *builder, struct error *err);
};

extern const struct reader stl_reader, obj_reader, gltf_reader;
extern const struct reader ply_reader, off_reader, fbx_reader, collada_reader;
extern const struct reader threemf_reader;

/* The best match of any reader. */
enum match reader_match(struct bytes bytes);

/* Feeds the model to `builder` with the reader that it matches best. */
bool reader_read(const struct source *source, struct builder *builder, struct error *err);

/* The side file that a model means by `path`, or NULL. It is looked for from the model's folder,
 * then by the longest tail of folders, whatever the letter case, slashes and percent-encoding;
 * last, as the only file with that name in another encoding or, for an image, with another
 * extension. */
const struct source_file *source_find(const struct source *source, const char *path);
