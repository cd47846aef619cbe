#include "import/threemf/preflight.h"

#include <inttypes.h>

#include "base/macros.h"
#include "base/memory.h"

enum { MAX_NESTING = 256, PLACEMENTS_PER_TRIANGLE = 2 };

/* Counts stop here, far above any limit and far below overflow. */
static const uint64_t MAX_COUNT = (uint64_t)1 << 60;

struct totals {
    uint64_t triangles, placements;
    unsigned height;
    enum { UNSEEN, OPEN, DONE } state;
};

struct counter {
    struct document *document;
    struct totals *by_object;
    struct error *err;
};

static bool count_list(struct counter *counter, struct buffer *list, unsigned depth,
                       struct totals *total);

static bool refuse_object(const struct counter *counter, struct resource_key key, const char *fault)
{
    return fail(counter->err, ERR_MODEL_UNREADABLE,
                "object %" PRIu32 " of 3MF part %.100s %s; export the model again", key.id,
                counter->document->package.parts[key.part]->name, fault);
}

/* Returns the totals of an object and its components, or NULL on failure. */
static const struct totals *count_object(struct counter *counter, struct resource_key key,
                                         unsigned depth)
{
    struct resource_table *objects = &counter->document->objects;
    struct object *object = RESOURCE_FIND(objects, struct object, key.part, key.id);
    if (!object) {
        refuse_object(counter, key, "is placed but not defined");
        return NULL;
    }
    struct totals *totals =
        &counter->by_object[object - BUFFER_ITEMS(&objects->items, struct object)];
    if (totals->state == OPEN) {
        refuse_object(counter, key, "contains itself: its components form a cycle");
        return NULL;
    }
    if (depth + totals->height > MAX_NESTING) {
        error_record(counter->err, ERR_LIMIT,
                     "components nest more than %d deep; flatten the assembly", MAX_NESTING);
        return NULL;
    }
    if (totals->state == DONE)
        return totals;
    totals->state = OPEN;
    totals->triangles = object->hidden ? 0 : BUFFER_COUNT(&object->triangles, struct triangle);
    if (!count_list(counter, &object->components, depth + 1, totals))
        return NULL;
    totals->state = DONE;
    return totals;
}

static bool count_list(struct counter *counter, struct buffer *list, unsigned depth,
                       struct totals *total)
{
    struct component *placements = BUFFER_ITEMS(list, struct component);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(list, struct component); i++) {
        if (placements[i].hidden)
            continue;
        const struct totals *totals = count_object(counter, placements[i].object, depth);
        if (!totals)
            return false;
        total->height = MAX(total->height, totals->height + 1);
        if (!totals->triangles)
            continue;
        total->triangles = MIN(total->triangles + totals->triangles, MAX_COUNT);
        total->placements = MIN(total->placements + totals->placements + 1, MAX_COUNT);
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

static bool check_total(const struct document *document, const struct totals *total,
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
    struct counter counter = {document, NULL, err};
    counter.by_object = memory_alloc(document->objects.keys.count, sizeof *counter.by_object);
    struct totals total = {0};
    bool has_items = document->build.size > 0;
    bool ok = count_list(&counter, &document->build, 0, &total);
    free(counter.by_object);
    if (ok && !total.triangles)
        return refuse_empty(document, has_items, err);
    return ok && check_total(document, &total, err);
}
