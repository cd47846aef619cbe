#include "service/identity.h"

#include <string.h>

#include "base/text.h"
#include "scene/fingerprint.h"

const char *identity_second_mesh(const struct timeline *timeline)
{
    const struct param *param = effect_second_mesh(timeline->effect);
    return param ? (const char *)&timeline->scene.params + param->offset : "";
}

/* An upload is drawn without levels of detail, so it differs from the same mesh once stored. */
struct identity identity_of(const struct timeline *timeline, const struct environment *environment,
                            bool is_upload, const char *hash, const char *second_hash)
{
    const char *second = identity_second_mesh(timeline);
    struct identity identity = {.is_pinned = timeline->scene.version[0] &&
                                             effect_is_built_in(timeline->effect) &&
                                             (!second[0] || text_starts_with(second, DEMO_PREFIX))};
    struct buffer all = {0};
    buffer_printf(&all, "%d %s %s %s\n", is_upload, hash, second_hash, environment->hash);
    fingerprint_append(&all, timeline);
    digest_hex(all.data, all.size, identity.digest);
    buffer_finish(&all);
    return identity;
}

static bool look_up_mesh(struct store *store, const struct scene *scene, const char *name,
                         struct store_summary *summary, struct error *err)
{
    return name[0] && store_summarize(store, name, summary, err) &&
           !(scene->strict && summary->has_warnings);
}

bool identity_look_up(struct store *store, const struct environments *environments,
                      const struct timeline *timeline, struct identity *identity, struct error *err)
{
    const struct scene *scene = &timeline->scene;
    const char *second_name = identity_second_mesh(timeline);
    struct store_summary first, second = {0};
    const struct environment *environment = environments_find(environments, scene, err);
    bool ok = environment && look_up_mesh(store, scene, scene->mesh, &first, err) &&
              (!scene->version[0] || strcmp(scene->version, first.hash) == 0) &&
              (!second_name[0] || look_up_mesh(store, scene, second_name, &second, err));
    if (ok)
        *identity = identity_of(timeline, environment, false, first.hash, second.hash);
    return ok;
}
