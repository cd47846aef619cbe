/* Puts the text of a shader together: a few definitions, then files from shaders/. */
#pragma once

#include "base/buffer.h"
#include "effect/effect.h"

enum shader_stage { STAGE_VERTEX, STAGE_GEOMETRY, STAGE_FRAGMENT, STAGE_COUNT };

enum shader_role {
    ROLE_SURFACE,  /* Draws a mesh as it is. */
    ROLE_PASS,     /* Draws what one pass of an effect emits. */
    ROLE_MATCAP,   /* Bakes the table that FEATURE_MATCAP reads. */
    ROLE_CLASSIFY, /* Asks an effect which passes want each triangle, and what it keeps. */
};

/* llvmpipe runs both sides of a branch, so what a material does not use is compiled out. */
enum shader_feature {
    FEATURE_FIRST_MAP = 1, /* A bit for each enum mesh_map_kind. */
    FEATURE_ANY_MAP = 31,
    FEATURE_COLORS = 1 << 5, /* Vertex colours. */
    FEATURE_MASK = 1 << 6,
    FEATURE_POINTS = 1 << 7,
    FEATURE_LINES = 1 << 8,
    FEATURE_DEPTH_MAP = 1 << 9, /* Writes distance instead of colour. */
    FEATURE_CAPTURE = 1 << 10,  /* Vertices go to transform feedback. */
    FEATURE_EMISSIVE = 1 << 11,
    FEATURE_UNLIT = 1 << 12,
    FEATURE_MATCAP = 1 << 13, /* Looks the colour up by normal; excludes the other features. */
    FEATURE_SRGB_COLORS = 1 << 14,
    FEATURE_ENVIRONMENT = 1 << 15,
};

/* Names one program. */
struct shader_key {
    enum shader_role role;
    const struct effect *effect; /* For ROLE_SURFACE, only if it shades the surface. */
    size_t pass;
    unsigned features;
};

/* NULL unless its role is ROLE_PASS. */
const struct effect_pass *shader_key_pass(const struct shader_key *key);

/* Whether the key's program calls one of the effect's shade functions. */
bool shader_key_is_shaded(const struct shader_key *key);

/* Appends the stage's source to `out`, or nothing when the program has no such stage. */
void shader_source_write(const struct shader_key *key, enum shader_stage stage, struct buffer *out);

/* Mesa loses the source string number in most messages, so files are told apart by line: the
 * effect's own counts from 1, and each other file from a multiple of this. */
enum { GLSL_LINES_PER_FILE = 100000 };
