/* A stage's draws while they are being chosen. For the casting files alone. */
#pragma once

#include "render/stage.h"

struct selection {
    struct stage *stage;
    const struct actor *actor;  /* The one in hand. */
    const struct mesh *surface; /* Its mesh at its level of detail. */
    struct buffer indices;      /* uint32_t, for studio->chosen */
    size_t used;                /* How many of them belong to a draw. */
    int64_t emitted;            /* Triangles, by the passes so far. */
};

void selection_add(struct selection *selection, const uint32_t *indices, size_t count);

/* The indices that belong to no draw yet, which may be reordered. NULL when there are none. */
uint32_t *selection_pending(const struct selection *selection, size_t *count);

/* Gives those to a copy of `draw`, which joins the stage unless it is empty. */
void selection_close(struct selection *selection, struct draw draw);

/* geometry_begin_verdicts, for the stage's effect and the actor in hand. NULL on failure. */
const struct verdict *selection_begin_verdicts(const struct selection *selection,
                                               const struct geometry *geometry, struct error *err);

/* Whether the pieces are the mesh's own triangles, and so supply what is kept of it too. */
bool selection_pieces_are_surface(const struct stage *stage);
