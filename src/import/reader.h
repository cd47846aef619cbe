/* What every format's reader is given, and the table that picks one by content.
 * Readers run in the sandbox: they open nothing, and may exit when memory runs out. */
#pragma once

#include <endian.h>
#include <string.h>

#include "asset/builder.h"
#include "base/buffer.h"
#include "import/sandbox/importer.h"
#include "import/step/occt.h"

struct bytes {
    const uint8_t *data; /* Not terminated, not aligned, never NULL. */
    size_t size;
};

/* Whether `size` bytes from `at` are all there. */
static inline bool bytes_hold(struct bytes bytes, uint64_t at, uint64_t size)
{
    return at <= bytes.size && size <= bytes.size - at;
}

/* A little-endian number of up to 8 bytes; 0 when it is not all there. */
static inline uint64_t bytes_load(struct bytes bytes, size_t at, size_t size)
{
    uint64_t value = 0;
    if (bytes_hold(bytes, at, size))
        memcpy(&value, bytes.data + at, size);
    return le64toh(value);
}

/* No bytes when the part is not all there. */
static inline struct bytes bytes_part(struct bytes bytes, uint64_t at, uint64_t size)
{
    bool fits = bytes_hold(bytes, at, size);
    return (struct bytes){bytes.data + (fits ? at : 0), fits ? size : 0};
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
    struct thread_pool *threads;    /* May be NULL. */
    bool to_keep;                   /* As in struct upload. */
    bool dry_run; /* Only the calls of source_find matter, so a reader may skip other work. */
    struct resolver *resolver; /* The daemon's broker, or else import_read sets it. */

    /* Returns Open CASCADE's reader. In a parser that was started without it, this ends the
     * process, and the upload is read again in one that has it. NULL outside a parser. */
    occt_reader *(*require_step)(void);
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
extern const struct reader threemf_reader, step_reader, threeds_reader;

/* The best match of any reader. */
enum match reader_match(struct bytes bytes);

/* Feeds the model to `builder` with the reader that it matches best. */
bool reader_read(const struct source *source, struct builder *builder, struct error *err);

/* Returns the side file that the model means by `path`, or NULL; side_files/match.h has the rule.
 * A model's hash covers the files that were asked for, in that order. So a reader asks for every
 * file that the model names, drawn or not, in the model's own order where it can. */
const struct source_file *source_find(const struct source *source, const char *path);

/* Returns the file with this extension that belongs to the model without being named by it, or
 * NULL. See LOOKUP_COMPANION. */
const struct source_file *source_find_companion(const struct source *source, const char *extension);
