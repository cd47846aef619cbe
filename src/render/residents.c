#include "render/residents.h"

#include "base/memory.h"
#include "mesh/levels.h"

/* They are searched in order, and tiny ones cost more than they count. */
enum { MAX_RESIDENTS = 1024 };

enum kind { KIND_MESH, KIND_PIECES, KIND_FOLDED_PIECES, KIND_TEXTURES };

struct key {
    uint64_t id;
    enum kind kind;
    double variant;
};

struct resident {
    struct key key;
    struct geometry geometry;
    struct mesh level; /* The same vertices again, for cutting and sorting. */
    struct textures textures;
    struct resident *older;
};

/* Makes the resident with this key the newest. True when that took adding an empty one. */
static bool promote(struct residents *residents, struct key key)
{
    struct resident **link = &residents->newest;
    while (*link && ((*link)->key.id != key.id || (*link)->key.kind != key.kind ||
                     (*link)->key.variant != key.variant))
        link = &(*link)->older;
    bool added = !*link;
    struct resident *resident = added ? NEW(struct resident) : *link;
    *link = resident->older;
    resident->key = key;
    resident->older = residents->newest;
    residents->newest = resident;
    return added;
}

const struct geometry *residents_mesh(struct residents *residents, uint64_t id,
                                      const struct mesh *mesh, size_t level,
                                      const struct mesh **drawn)
{
    bool added = promote(residents, (struct key){id, KIND_MESH, (double)level});
    struct resident *resident = residents->newest;
    *drawn = level ? &resident->level : mesh;
    if (added && level)
        levels_extract(mesh, level, &resident->level);
    if (added) {
        geometry_init_mesh(&resident->geometry, *drawn);
        resident->geometry.bytes *= level ? 2 : 1;
    }
    return &resident->geometry;
}

const struct geometry *residents_pieces(struct residents *residents, uint64_t id,
                                        const struct mesh *mesh, double cell_size, bool folds)
{
    if (promote(residents, (struct key){id, folds ? KIND_FOLDED_PIECES : KIND_PIECES, cell_size})) {
        struct pieces pieces;
        pieces_init(&pieces, mesh, cell_size);
        if (folds)
            pieces_measure_folds(&pieces);
        geometry_init_pieces(&residents->newest->geometry, &pieces);
        pieces_finish(&pieces);
    }
    return &residents->newest->geometry;
}

struct textures *residents_textures(struct residents *residents, uint64_t id)
{
    promote(residents, (struct key){id, KIND_TEXTURES, 0});
    return &residents->newest->textures;
}

static void drop(struct resident **link)
{
    struct resident *resident = *link;
    *link = resident->older;
    geometry_finish(&resident->geometry);
    levels_free_extract(&resident->level);
    textures_finish(&resident->textures);
    free(resident);
}

void residents_trim(struct residents *residents)
{
    size_t count = 0, kept_bytes = 0;
    for (struct resident **link = &residents->newest; *link;) {
        size_t bytes = (*link)->geometry.bytes + (*link)->textures.bytes;
        if (kept_bytes + bytes > residents->budget_bytes || ++count > MAX_RESIDENTS) {
            drop(link);
        } else {
            kept_bytes += bytes;
            link = &(*link)->older;
        }
    }
}

void residents_forget(struct residents *residents, uint64_t id)
{
    for (struct resident **link = &residents->newest; *link;) {
        if ((*link)->key.id == id)
            drop(link);
        else
            link = &(*link)->older;
    }
}

void residents_finish(struct residents *residents)
{
    while (residents->newest)
        drop(&residents->newest);
}
