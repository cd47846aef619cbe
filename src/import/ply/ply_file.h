/* The syntax of PLY: a header that declares elements, then their records as text or binary. */
#pragma once

#include "base/buffer.h"
#include "import/scanner.h"

enum ply_encoding { PLY_TEXT, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN };

enum ply_type {
    PLY_NO_TYPE,
    PLY_INT8,
    PLY_UINT8,
    PLY_INT16,
    PLY_UINT16,
    PLY_INT32,
    PLY_UINT32,
    PLY_INT64,
    PLY_UINT64,
    PLY_FLOAT,
    PLY_DOUBLE,
};

enum ply_kind { PLY_OTHER, PLY_MATERIALS, PLY_VERTICES, PLY_FACES, PLY_STRIPS, PLY_EDGES };

/* What a property means. The parts of a vector are neighbours, and the lists come last. */
enum ply_role {
    PLY_UNUSED,
    PLY_X,
    PLY_NORMAL = PLY_X + 3,
    PLY_RED = PLY_NORMAL + 3,
    PLY_ALPHA = PLY_RED + 3,
    PLY_SPLAT,
    PLY_OPACITY = PLY_SPLAT + 3,
    PLY_UV,
    PLY_ENDS = PLY_UV + 2,
    PLY_TEXTURE = PLY_ENDS + 2,
    PLY_INDICES,
    PLY_CORNER_UVS,
    PLY_ROLE_COUNT,
};

struct ply_element {
    enum ply_kind kind;
    uint64_t count;
    size_t first_property, property_count;
    uint8_t types[PLY_ROLE_COUNT]; /* enum ply_type; none for a role that no property has. */
};

/* Borrows the file's bytes. */
struct ply_file {
    enum ply_encoding encoding;
    struct scanner body; /* At the next record. Set `at` to one seen before to go back. */
    struct buffer elements, properties;
    struct buffer texture_names; /* struct word */

    /* The record last read. A role that its element lacks keeps an earlier value. */
    double values[PLY_ROLE_COUNT];
    struct buffer indices, corner_uvs; /* double */
};

/* Reads the header into a zeroed `file`, which needs finishing either way. */
bool ply_file_init(struct ply_file *file, struct bytes bytes, struct error *err);
void ply_file_finish(struct ply_file *file);

/* Reads one record. `builder` is only asked whether a list is too long to keep. */
bool ply_file_next(struct ply_file *file, const struct ply_element *element,
                   const struct builder *builder, struct error *err);
