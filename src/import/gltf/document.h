/* An open glTF file: its JSON, and what the reader's parts have worked out from it so far.
 * Functions that take a `struct gltf` and return false have recorded why in its `err`. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "import/reader.h"

struct gltf {
    const struct source *source;
    struct builder *builder;
    struct error *err;

    json_t *root;
    struct bytes binary; /* A GLB's second chunk. `data` is NULL when there is none. */
    struct buffer owned; /* The pointers that gltf_finish frees. */
    uint64_t unpacked_bytes;

    /* One for each item of the file's list; zeroed until the item is first needed. */
    struct bytes *buffers, *views;
    struct gltf_image *images;
    struct gltf_material *materials;
    struct gltf_draco *dracos; /* By buffer view. */

    struct set varied_primitives;   /* The addresses of those whose variants have been read. */
    struct buffer varied_materials; /* struct gltf_material, one for each. */
};

void gltf_finish(struct gltf *gltf);

/* Zeroed memory that lasts until gltf_finish. */
void *gltf_alloc(struct gltf *gltf, size_t count, size_t size);

/* The same, with an element for each item of a top-level list such as "nodes". */
void *gltf_alloc_each(struct gltf *gltf, const char *list, size_t size);

/* Counts bytes that are about to be decompressed or expanded against --max-unpacked-mb. */
bool gltf_count_unpacked(struct gltf *gltf, uint64_t size);

/* Finds the item of a top-level list whose index is `reference`. `index` may be NULL. */
bool gltf_follow(struct gltf *gltf, const char *list, const json_t *reference, json_t **item,
                 size_t *index);

/* Between these two calls the reader is in a part of the file that the model can be drawn without.
 * A failure there becomes a warning that `what` is left out. */
struct gltf_optional {
    struct error err, *outer;
};
void gltf_begin_optional(struct gltf *gltf, struct gltf_optional *optional);
void gltf_end_optional(struct gltf *gltf, const struct gltf_optional *optional, const char *what);

#define gltf_fail(gltf, ...) fail((gltf)->err, ERR_MODEL_UNREADABLE, __VA_ARGS__)

/* The rest read a member of an object that may be NULL, and have a default for one that is missing
 * or of another type. */

json_t *gltf_extension(const json_t *object, const char *name);
const char *gltf_text(const json_t *object, const char *key);
double gltf_number(const json_t *object, const char *key, double otherwise);

/* An offset, a length or a count: 0 by default. A negative or huge one reads as GLTF_MAX_SIZE,
 * which no file reaches and which may be multiplied by a stride without overflow. */
uint64_t gltf_size(const json_t *object, const char *key);
#define GLTF_MAX_SIZE (1ULL << 40)

/* Overwrites as many of `values` as the member has. */
void gltf_numbers(const json_t *object, const char *key, double *values, size_t count);

void gltf_warn_unread(struct gltf *gltf, const char *extension);
