/* Draws and encodes frames of assets. A process has one, used by the thread that made it. */
#pragma once

#include "effect/catalog.h"
#include "render/device.h"
#include "render/frame.h"

struct renderer_desc {
    char device[DEVICE_CHOICE_SIZE];
    uint64_t resident_bytes; /* This renderer's share of --resident-mb. */
    int64_t max_emitted;     /* --max-emitted */
    int threads;             /* How many cores one frame may use. */
    double warm_up_start;    /* From 0 to 1. Workers that start apart share compiles through Mesa's
                                cache. */
    bool skip_warm_up; /* Starts sooner; each program is then compiled when it is first drawn. */
};

struct renderer;

/* Borrows the pack of environments, and the catalog, which may change between frames. Compiles and
 * runs its effects once, so that no frame waits for that. */
struct renderer *renderer_create(const struct catalog *catalog, const struct blob *environments,
                                 const struct renderer_desc *desc, struct error *err);
void renderer_destroy(struct renderer *renderer);

/* Makes a frame's sealed part, which the caller finishes; see image.h. `assets` has
 * frame->mesh_count views, borrowed for the call. */
bool renderer_run(struct renderer *renderer, const struct frame *frame, const struct asset *assets,
                  struct blob *part, struct frame_times *times, struct error *err);

/* Returns a slow frame's freed memory to the system. Call it after the frame has been sent. */
void renderer_tidy(const struct frame_times *times);

/* Frees what is resident of a mesh that will not be drawn again. */
void renderer_forget(struct renderer *renderer, uint64_t mesh_id);

/* Compiles all of an effect's passes, so that one which wants no triangle cannot hide a mistake. */
bool renderer_compile(struct renderer *renderer, const struct effect *effect, struct error *err);

/* Frees an effect's programs. Call it before the effect is freed. */
void renderer_forget_effect(struct renderer *renderer, const struct effect *effect);

/* Frees the buffers that it keeps for the next frame. */
void renderer_trim(struct renderer *renderer);

/* The same, and all meshes and textures too. */
void renderer_shed(struct renderer *renderer);

/* The size of the meshes and textures that it keeps. */
uint64_t renderer_cached_bytes(const struct renderer *renderer);
