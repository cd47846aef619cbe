#include "service/worker_main.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "render/device.h"
#include "service/worker_protocol.h"

/* The latest assets stay mapped, since touching their pages anew costs a small frame a tenth of its
 * time. The newest is first. */
enum { KEPT_MAPPINGS = 8 };

/* The daemon takes a model's memory for free once it drops it, but a worker hears of that only
 * between frames. So a worker that is drawing keeps no more than this of other models. */
#define MAX_UNUSED_BYTES (16 * MIB)

struct mapping {
    uint64_t id;
    struct blob blob; /* Empty in a free place. */
};

/* Owns `fd`. The view lasts through the next call too. */
static bool map_asset(struct mapping mappings[KEPT_MAPPINGS], uint64_t id, int fd,
                      struct asset *asset, struct error *err)
{
    size_t place = 0;
    while (place + 1 < KEPT_MAPPINGS && mappings[place].id != id)
        place++;
    struct mapping found = mappings[place];
    memmove(mappings + 1, mappings, place * sizeof *mappings);
    mappings[0] = found;
    if (found.id == id && found.blob.data) {
        close(fd);
    } else {
        blob_finish(&mappings[0].blob);
        mappings[0].id = id;
        if (!blob_adopt(&mappings[0].blob, fd, err))
            return false;
    }
    asset_view(asset, &mappings[0].blob);
    return true;
}

/* The first `used` are those of the frame. */
static void limit_unused_assets(struct mapping mappings[KEPT_MAPPINGS], size_t used)
{
    size_t kept_bytes = 0;
    for (size_t i = used; i < KEPT_MAPPINGS; i++) {
        if (kept_bytes + mappings[i].blob.size > MAX_UNUSED_BYTES)
            blob_finish(&mappings[i].blob);
        kept_bytes += mappings[i].blob.size;
    }
}

/* With no `id`, it unmaps them all. */
static void unmap_assets(struct mapping mappings[KEPT_MAPPINGS], const uint64_t *id)
{
    for (size_t i = 0; i < KEPT_MAPPINGS; i++)
        if (!id || mappings[i].id == *id)
            blob_finish(&mappings[i].blob);
}

static void forget_effect(struct renderer *renderer, struct catalog *catalog, int id)
{
    const struct effect *effect = catalog_find_id(catalog, id);
    if (!effect)
        return;
    renderer_forget_effect(renderer, effect);
    catalog_remove(catalog, effect);
}

/* Adds an operator's effect to the catalog when it is first seen, if it compiles. Owns `fd`. */
static bool load_effect(struct renderer *renderer, struct catalog *catalog, int id, int fd,
                        struct error *err)
{
    if (catalog_find_id(catalog, id)) {
        close(fd);
        return true;
    }
    const struct effect *effect = effect_create_shared(id, fd, err);
    if (!effect)
        return false;
    if (catalog->count == CATALOG_MAX_EFFECTS)
        forget_effect(renderer, catalog, catalog->effects[catalog->count - 1]->id);
    catalog_add(catalog, effect);
    if (renderer_compile(renderer, effect, err))
        return true;
    forget_effect(renderer, catalog, id);
    return false;
}

static void draw_frame(struct renderer *renderer, struct catalog *catalog, struct mapping *mappings,
                       const struct frame *frame, const struct channel_fds *fds)
{
    struct worker_reply reply = {0};
    struct blob part = {0};
    struct asset assets[SCENE_MAX_MESHES] = {0};
    if (fds->count > frame->mesh_count)
        load_effect(renderer, catalog, frame->scene.effect, fds->fds[frame->mesh_count],
                    &reply.err);
    for (size_t i = 0; i < frame->mesh_count; i++)
        map_asset(mappings, frame->mesh_ids[i], fds->fds[i], &assets[i], &reply.err);
    limit_unused_assets(mappings, frame->mesh_count);
    bool ok = reply.err.code == ERR_NONE &&
              renderer_run(renderer, frame, assets, &part, &reply.times, &reply.err);
    reply.cached_bytes = renderer_cached_bytes(renderer);
    reply.is_broken = !device_check(&reply.err) || reply.err.code == ERR_INTERNAL;
    channel_send(CHILD_CHANNEL, &reply, sizeof reply, &(struct channel_fds){ok, {part.fd}});
    blob_finish(&part);
    for (size_t i = 0; i < frame->mesh_count; i++)
        asset_finish(&assets[i]);
    renderer_tidy(&reply.times);
}

static void serve(struct renderer *renderer, struct catalog *catalog)
{
    struct mapping mappings[KEPT_MAPPINGS] = {0};
    struct worker_request request;
    struct channel_fds fds;
    while (channel_receive(CHILD_CHANNEL, &request, sizeof request, &fds, NO_DEADLINE) ==
           CHANNEL_OK) {
        if (request.order == WORKER_DRAW) {
            blob_limit_size(request.output_bytes);
            draw_frame(renderer, catalog, mappings, &request.frame, &fds);
            continue;
        }
        unmap_assets(mappings, request.order == WORKER_FORGET ? &request.forget_id : NULL);
        if (request.order == WORKER_FORGET && request.forget_id >= WORKER_EFFECT_IDS)
            forget_effect(renderer, catalog, (int)(request.forget_id - WORKER_EFFECT_IDS));
        else if (request.order == WORKER_FORGET)
            renderer_forget(renderer, request.forget_id);
        else if (request.order == WORKER_TRIM)
            renderer_trim(renderer);
        else
            renderer_shed(renderer);
        struct worker_reply reply = {.cached_bytes = renderer_cached_bytes(renderer)};
        channel_send(CHILD_CHANNEL, &reply, sizeof reply, NULL);
    }
    unmap_assets(mappings, NULL);
}

int worker_main(void)
{
    /* A service manager may send SIGTERM to every process, and the daemon needs its workers to
     * finish the running requests. */
    signal(SIGTERM, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "facetd-worker");
    struct worker_desc desc;
    struct channel_fds fds;
    if (channel_receive(CHILD_CHANNEL, &desc, sizeof desc, &fds, NO_DEADLINE) != CHANNEL_OK)
        return EXIT_FAILURE;

    struct worker_hello hello = {0};
    struct catalog catalog = {0};
    struct blob environments = {0};
    struct renderer *renderer =
        blob_adopt(&environments, fds.fds[0], &hello.err) && catalog_init(&catalog, &hello.err)
            ? renderer_create(&catalog, &environments, &desc.renderer, &hello.err)
            : NULL;
    if (renderer) {
        hello.name = device_name();
        renderer_shed(renderer);
    }
    memory_exit_on_any_failure();
    if (channel_send(CHILD_CHANNEL, &hello, sizeof hello, NULL) && renderer)
        serve(renderer, &catalog);
    renderer_destroy(renderer);
    blob_finish(&environments);
    catalog_finish(&catalog);
    return hello.err.code == ERR_NONE ? EXIT_SUCCESS : EXIT_FAILURE;
}
