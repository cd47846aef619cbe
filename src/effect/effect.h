/* An effect: one GLSL file, and what the JSON header at its top declares
 * (docs/writing-an-effect.md). */
#pragma once

#include <stdatomic.h>

#include "base/blob.h"
#include "effect/glsl.h"
#include "param/param.h"

enum { EFFECT_MAX_PARAMS = 24, EFFECT_MAX_PASSES = 4, EFFECT_MAX_PHASES = 4 };

enum { EFFECT_NAME_SIZE = 48 };

/* GLES promises 1024 output components, and a vertex may take 26 of them. */
enum { EFFECT_MAX_PASS_VERTICES = 39 };

/* The ids of an operator's effects start here. */
enum { EFFECT_FIRST_OWN_ID = 1000 };

/* What becomes of the model's own surface. */
enum effect_surface {
    SURFACE_WHOLE,
    SURFACE_CUT, /* It stays where the effect's kept() is not negative. */
    SURFACE_NONE,
    SURFACE_SHADED, /* Whole, and passed through the effect's surface_shade(). */
};

/* How its pieces fade toward the edge of a region; see shaders/lib/region.glsl. */
enum effect_fade {
    FADE_SHRINK,  /* They are added to the surface, and shrink. */
    FADE_LINES,   /* They are all from emit_line, and are trimmed. */
    FADE_FLATTEN, /* They replace the surface, and move back onto it. */
    FADE_OWN,     /* The effect uses Triangle.strength. */
};

#define EFFECT_MIN_CELL_SIZE 0.01

/* One geometry shader, run on the triangles that its NAME_wanted function accepts. */
struct effect_pass {
    const char *name;
    int vertices, triangles; /* The most that one triangle turns into, in one copy. */
    int copies;              /* How many times it runs on each triangle. */
    bool faceted;            /* Each emitted triangle takes the normal of its last vertex. */
    bool solid;              /* It takes a translucent material as a mask. */
    bool shaded;             /* The file has a NAME_shade function for it. */
    const char *cull;        /* A formula; back faces are left out where it is not 0. */
};

/* A fraction of a turn that reaches the shader with 64 bits of precision. */
struct effect_phase {
    const char *name, *formula;
};

struct effect_values {
    union param_value params[EFFECT_MAX_PARAMS];
};

/* Every string is borrowed from `header` or owned by the effect. Read-only once made. */
struct effect {
    int id; /* The same in every process, and never used again for other content. */
    atomic_int references;
    atomic_bool is_retired; /* Its file has changed or gone, so no new request can name it. */
    struct error problem;   /* Why it cannot be used. Then only its name and path count. */
    struct blob shared;     /* From effect_share. */

    char *name, *path, *source;
    json_t *header;
    const char *summary;

    struct param params[EFFECT_MAX_PARAMS]; /* Stored in a struct effect_values. */
    size_t param_count;
    struct effect_pass passes[EFFECT_MAX_PASSES];
    size_t pass_count;
    struct effect_phase phases[EFFECT_MAX_PHASES];
    size_t phase_count;

    enum effect_surface surface;
    enum effect_fade fade;
    const char *hidden; /* A formula; where it is not 0, the surface is left out after all. */
    const char *cells;  /* A formula for the size of the cells. */
    bool folds;         /* Its triangles need the angles of their edges. */
    bool anchored;      /* Its kept() and extent_along() work on the rest pose. */
    bool smooth;        /* Its shade functions have no sharp edges, so they run once a pixel. */
    bool uses_alpha;    /* Its shade functions may read or change alpha. */
    bool is_timed;      /* Its pieces may change with time. */
    double glow;
    const char *reach; /* A formula: how far from the surface attached pieces go. */
    /* When set, framing measures the pieces at these parameter values, and ignores `reach`. */
    const json_t *fullest;
    const json_t *showcase; /* Fields of `sequence`; keys of `animate` may be formulas. */
    char unused_shade[GLSL_NAME_SIZE]; /* A shade function that nothing calls, or empty. */
};

/* The effect is named after the last part of `path`. Needs effect_finish even after a failure. */
bool effect_init(struct effect *effect, const char *path, const char *source, struct error *err);
void effect_finish(struct effect *effect);

/* The same on the heap, with one reference. A failure is kept as its `problem`. */
struct effect *effect_create(int id, const char *path, const char *source);
const struct effect *effect_retain(const struct effect *effect);
void effect_release(const struct effect *effect);

/* Puts the path and the source in `shared`, from whose descriptor another process can make the same
 * effect. effect_create_shared owns `fd`, and returns NULL on failure. */
bool effect_share(struct effect *effect, struct error *err);
struct effect *effect_create_shared(int id, int fd, struct error *err);

static inline bool effect_is_built_in(const struct effect *effect)
{
    return effect->id < EFFECT_FIRST_OWN_ID;
}

/* Fails with the effect's problem, if it has one. */
bool effect_check(const struct effect *effect, struct error *err);

/* For the name of an effect, a parameter, a pass or a phase. */
bool effect_check_name(const char *name, struct error *err);

struct param_table effect_params(const struct effect *effect);

/* What an effect's formulas can see. */
struct effect_inputs {
    const struct effect_values *values;
    double time;
    double piece_radius; /* The largest of the mesh's own triangles, from centre to corner. */
    double edge;         /* The edge length that they would have if all were alike. */
};

/* The edge length of the cells that the effect runs on; 0 for the mesh's own triangles. */
double effect_cell_size(const struct effect *effect, const struct effect_inputs *inputs);

/* From the centre to a corner of a large cell, or without cells of the largest triangle. */
double effect_piece_radius(const struct effect *effect, const struct effect_inputs *inputs);

/* Stores the values of `fullest`. */
bool effect_make_fullest(const struct effect *effect, struct effect_values *values,
                         struct error *err);

/* The first parameter that changes the cells' size, or NULL. `enlarges` says whether raising it
 * makes them larger. */
const struct param *effect_cell_param(const struct effect *effect,
                                      const struct effect_values *values, bool *enlarges);

/* The parameter that names a second mesh, or NULL. */
const struct param *effect_second_mesh(const struct effect *effect);

/* Works out one of the effect's own formulas, which effect_init has checked. */
double effect_evaluate(const struct effect *effect, const char *formula,
                       const struct effect_inputs *inputs);

/* {"name", "summary", "params"} and perhaps "error", as /v1/effects lists it. New reference. */
json_t *effect_describe(const struct effect *effect);
