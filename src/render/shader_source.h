/* Puts the text of a shader together: a few definitions, then files from shaders/. */
#pragma once

#include "base/buffer.h"
#include "effect/effect.h"

enum shader_stage { STAGE_VERTEX, STAGE_GEOMETRY, STAGE_FRAGMENT, STAGE_COUNT };

enum shader_role {
    ROLE_CLASSIFY,      /* Asks an effect which passes want each triangle. */
    ROLE_KEPT,          /* Asks a "cut" effect which vertices of a mesh it keeps. */
    ROLE_EMIT,          /* Runs one pass of an effect, into transform feedback. */
    ROLE_LIGHT_SURFACE, /* Lights points of a model's own surface. */
    ROLE_LIGHT_PIECES,  /* Lights points of a pass's pieces, through its shade function. */
};

/* llvmpipe runs both sides of a branch, so what a material does not use is compiled out. */
enum shader_feature {
    FEATURE_MAP_TEXELS = 7,  /* These bits are a number; see struct record_layout. */
    FEATURE_COLORS = 1 << 3, /* Vertex colours. */
    FEATURE_SRGB_COLORS = 1 << 4,
    FEATURE_LOOSE = 1 << 5, /* Points or lines. */
    FEATURE_UNLIT = 1 << 6,
    FEATURE_SHEEN = 1 << 7,
    FEATURE_CLEARCOAT = 1 << 8,
    FEATURE_IRIDESCENCE = 1 << 9,
    FEATURE_ANISOTROPY = 1 << 10,
    FEATURE_ENVIRONMENT = 1 << 11,
    FEATURE_TRANSLUCENCY = 1 << 12, /* Also writes how light from behind gets through. */
    FEATURE_EXPORT = 1 << 13,       /* Writes the colour for an exported vertex instead. */
    FEATURE_REGION = 1 << 14, /* Confines the effect to a region. The only one for every role. */
};

/* Names one program. */
struct shader_key {
    enum shader_role role;
    const struct effect *effect; /* For ROLE_LIGHT_SURFACE, only if it shades the surface. */
    size_t pass;
    unsigned features;
};

/* A lighting program reads a record for each point, in texels of four words. The first two texels
 * are described in record.glsl. These say where the others start, and are 0 for what it lacks. */
struct record_layout {
    int color;
    int piece; /* The effect's `data`, then its `piece`. */
    int rest;  /* The position in the rest pose. */
    int maps;  /* A word for each enum mesh_map_kind, up to the last texel that is needed. */
    int size;
};

struct record_layout shader_key_layout(const struct shader_key *key);

/* The most vertices that one run of the key's pass may emit. */
int shader_key_vertices(const struct shader_key *key);

/* Whether the program's shade function may have sharp edges, so that it runs at every sample. */
static inline bool shader_key_is_per_sample(const struct shader_key *key)
{
    return key->effect && !key->effect->smooth && !(key->features & FEATURE_EXPORT);
}

/* Appends the stage's source to `out`, or nothing when the program has no such stage. */
void shader_source_write(const struct shader_key *key, enum shader_stage stage, struct buffer *out);

/* Mesa loses the source string number in most messages, so files are told apart by line: the
 * effect's own counts from 1, and each other file from a multiple of this. */
enum { GLSL_LINES_PER_FILE = 100000 };

/* Toward the key light, in the studio's axes. */
#define KEY_DIRECTION -0.52, 0.60, 0.61
