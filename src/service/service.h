/* The effect catalog, importer, worker pool and store, which the API and the command line share. */
#pragma once

#include <limits.h>

#include "scene/environments.h"
#include "scene/request.h"
#include "service/effects_dir.h"
#include "service/pool.h"
#include "store/store.h"

/* Each member is the setting of the same name. */
struct service_desc {
    char device[DEVICE_CHOICE_SIZE];
    char data_dir[PATH_MAX]; /* Empty for the default. */
    int64_t max_model_mb;    /* For the models of mesh_dir and mesh_url. */
    char mesh_dir[PATH_MAX], effects_dir[PATH_MAX], environments_dir[PATH_MAX];
    char presets[32768]; /* JSON. */
    char mesh_url[1024];
    double mesh_url_ttl_s;
    int64_t workers;   /* 0 to suit the machine. */
    int max_workers;   /* For a command that knows how many it can use, and needs no spare. */
    bool skip_warm_up; /* Trades slower first frames for a quicker start; see renderer.h. */
    int64_t queue, memory_mb, resident_mb, store_mb, asset_cache_mb, max_emitted;
    struct request_limits request;
    struct import_limits import; /* Its timeout also applies to frames. `parallel` may be 0. */
};

struct service {
    struct request_limits limits;
    double timeout_s;
    struct import_limits import;
    struct effects_dir effects_dir;
    struct catalog catalog; /* The effects as they were at the start. */
    struct environments environments;
    json_t *presets;
    struct importer *importer;
    struct pool *pool;
    struct model_observer observer; /* Makes the workers free a model that is gone. */
    struct store *store;            /* NULL in a command, which gives each job its models. */
};

/* Gives the memory settings that are 0 their defaults, which follow from --memory-mb. */
void service_settle_memory(struct service_desc *desc);

/* Reads the effects and presets and lists the environments, which is enough to parse requests. It
 * starts no process, and needs service_finish even after a failure. */
bool service_init(struct service *service, const struct service_desc *desc, struct error *err);

/* Loads the environments, and starts the workers and the importer. The workers are still starting
 * when it returns; see pool_await_start. */
bool service_launch(struct service *service, const struct service_desc *desc, struct error *err);

/* The daemon's start: service_launch, and the store. Returns once it can render. */
bool service_start(struct service *service, const struct service_desc *desc, struct error *err);

void service_finish(struct service *service);

/* Makes a catalog that is up to date for a request's fields. For any thread. */
void service_read_catalog(struct service *service, const struct fields *fields,
                          struct catalog *catalog);
