/* Turns a triangle's properties into corner colours, texture coordinates and a material.
 * Properties are opaque: in 3MF, alpha says only how much of the layer beneath shows. */
#pragma once

#include "import/threemf/document.h"

struct painter {
    const struct document *document;
    uint32_t *textures;      /* By image: one more than its texture, or 0 before it is loaded. */
    struct set stacks;       /* struct stack */
    struct buffer materials; /* uint32_t, by stack. */
    uint32_t untextured[MAX_PLAIN_MATERIALS]; /* By name: its material, or 0 before it is used. */
    uint32_t unnamed;                         /* The same for colours that have no name. */
    uint32_t filaments[MAX_FILAMENTS + 1];    /* The same by filament. */
    uint64_t bake_budget;
    bool any_broken, any_simplified;
};

void painter_init(struct painter *painter, const struct document *document);

/* Also warns of properties that could not be followed. */
void painter_finish(struct painter *painter);

struct paint {
    uint32_t colors[3], uvs[3], material; /* The builder's ids. */
};

/* `property` is one of `object`'s. The colour that the project gives `filament` replaces it. Fails
 * only at a limit. */
bool painter_resolve(struct painter *painter, const struct object *object,
                     const struct property *property, uint32_t filament, struct paint *paint,
                     struct error *err);
