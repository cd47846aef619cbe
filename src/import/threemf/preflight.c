#include "import/threemf/preflight.h"

#include <inttypes.h>

#include "base/macros.h"
#include "base/memory.h"

enum { MAX_NESTING = 256, PLACEMENTS_PER_TRIANGLE = 2 };

/* Counts stop here, far above any limit and far below overflow. */
static const uint64_t COUNTLESS = (uint64_t)1 << 60;

struct preflight {
    uint64_t triangles, placements;
    unsigned height;
    enum { UNSEEN, OPEN, DONE } state;
};

struct census {
    struct document *document;
    struct preflight *tallies; /* By object. */
    struct error *err;
};

static bool count_list(struct census *census, struct buffer *list, unsigned depth,
                       struct preflight *total);

static bool refuse_object(const struct census *census, struct resource_key key, const char *fault)
{
    return fail(census->err, ERR_MODEL_UNREADABLE,
                "object %" PRIu32 " of 3MF part %.100s %s; export the model again", key.id,
                census->document->package.parts[key.part]->name, fault);
}

/* NULL on failure. */
static const struct preflight *count_object(struct census *census, struct resource_key key,
                                            unsigned depth)
{
    struct shelf *objects = &census->document->objects;
    struct object *object = SHELF_FIND(objects, struct object, key.part, key.id);
    if (!object) {
        refuse_object(census, key, "is placed but not defined");
        return NULL;
    }
    struct preflight *preflight =
        &census->tallies[object - BUFFER_ITEMS(&objects->items, struct object)];
    if (preflight->state == OPEN) {
        refuse_object(census, key, "contains itself: its components form a cycle");
        return NULL;
    }
    if (depth + preflight->height > MAX_NESTING) {
        error_record(census->err, ERR_LIMIT,
                     "components nest more than %d deep; flatten the assembly", MAX_NESTING);
        return NULL;
    }
    if (preflight->state == DONE)
        return preflight;
    preflight->state = OPEN;
    preflight->triangles = object->hidden ? 0 : BUFFER_COUNT(&object->triangles, struct triangle);
    if (!count_list(census, &object->components, depth + 1, preflight))
        return NULL;
    preflight->state = DONE;
    return preflight;
}

static bool count_list(struct census *census, struct buffer *list, unsigned depth,
                       struct preflight *total)
{
    struct placement *placements = BUFFER_ITEMS(list, struct placement);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(list, struct placement); i++) {
        if (placements[i].hidden)
            continue;
        const struct preflight *preflight = count_object(census, placements[i].object, depth);
        if (!preflight)
            return false;
        total->height = MAX(total->height, preflight->height + 1);
        if (!preflight->triangles)
            continue;
        total->triangles = MIN(total->triangles + preflight->triangles, COUNTLESS);
        total->placements = MIN(total->placements + preflight->placements + 1, COUNTLESS);
        placements[kept++] = placements[i];
    }
    list->size = kept * sizeof *placements;
    return true;
}

static bool refuse_empty(const struct document *document, bool has_items, struct error *err)
{
    if (document->left_out)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the model's shapes exist only in the 3MF %s extension, which is not "
                    "supported; export it as a plain mesh",
                    document->left_out);
    if (!document->triangle_count && package_is_sliced(&document->package))
        return fail(err, ERR_MODEL_EMPTY,
                    "this 3MF is a sliced print job, with G-code and no mesh; send the slicer's "
                    "project file, or the model itself");
    const char *cause = !document->triangle_count ? "it has no triangles"
                        : !has_items              ? "its build has no items"
                                     : "its build places only empty objects, slicer modifiers or "
                                       "objects of type \"other\"";
    return fail(err, ERR_MODEL_EMPTY, "the model has nothing to draw: %s; export it again", cause);
}

static bool check_total(const struct document *document, const struct preflight *total,
                        struct error *err)
{
    uint64_t most = PLACEMENTS_PER_TRIANGLE * (uint64_t)document->source->limits->max_triangles;
    return builder_expect(document->builder, total->triangles, err) &&
           (total->placements <= most + MAX_NESTING ||
            fail(err, ERR_LIMIT,
                 "the model places more than %" PRIu64 " components; flatten the assembly, or "
                 "raise --max-triangles",
                 most));
}

bool threemf_preflight(struct document *document, struct error *err)
{
    struct census census = {document, NULL, err};
    census.tallies = memory_alloc(document->objects.keys.count, sizeof *census.tallies);
    struct preflight total = {0};
    bool has_items = document->build.size > 0;
    bool ok = count_list(&census, &document->build, 0, &total);
    free(census.tallies);
    if (ok && !total.triangles)
        return refuse_empty(document, has_items, err);
    return ok && check_total(document, &total, err);
}
