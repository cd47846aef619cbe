/* The messages between the daemon (worker.c) and a worker process (worker_main.c).
 * The daemon sends a worker_desc, and the worker answers with a worker_hello. After that the daemon
 * sends one worker_request at a time, and waits for its worker_reply. */
#pragma once

#include "render/renderer.h"

struct worker_desc {
    struct renderer_desc renderer;
    int environments_fd; /* The descriptor of their pack, which is sent with this message. */
};

struct worker_hello {
    struct error err;
    struct device_name name;
};

/* Each but the first calls the function of renderer.h that has its name. */
enum worker_order { WORKER_DRAW, WORKER_FORGET, WORKER_TRIM, WORKER_SHED };

/* Added to an effect's id in `forget_id`. No mesh's id is this large. */
#define WORKER_EFFECT_IDS (UINT64_C(1) << 62)

/* A request for a frame is sent with a descriptor for each of the frame's meshes, and then one for
 * its effect, unless that is built in. */
struct worker_request {
    enum worker_order order;
    uint64_t forget_id;    /* The mesh or effect to free. */
    uint64_t output_bytes; /* The most that the encoded frame may take. */
    struct frame frame;
};

/* The reply for a frame is sent with the encoded frame's descriptor, unless it has an error. */
struct worker_reply {
    struct error err;
    struct frame_times times;
    uint64_t cached_bytes; /* From renderer_cached_bytes. */
    bool is_broken;        /* GL or the process has failed, so the worker must not draw again. */
};
