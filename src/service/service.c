#include "service/service.h"

#include "base/machine.h"
#include "base/macros.h"
#include "base/text.h"
#include "scene/presets.h"

#define BYTES_PER_WORKER (512 * MIB)

enum { MAX_DEFAULT_WORKERS = 16, MAX_THREADS = 8, MAX_DEFAULT_IMPORT_MB = 6144 };

/* More meshes are loaded than parsed at once, so that a small one gets as far as the importer. */
enum { LOADS_PER_IMPORT = 8 };

static int default_workers(const struct service_desc *desc)
{
    int fitting = (int)MIN(desc->memory_mb * MIB / BYTES_PER_WORKER, MAX_DEFAULT_WORKERS);
    int cores = machine_cores();
    return CLAMP(fitting, 1, cores);
}

/* Half of --resident-mb is for the daemon's assets, and half for what workers derive from them. */
static uint64_t resident_share(const struct service_desc *desc)
{
    return desc->resident_mb * MIB / 2;
}

void service_settle_memory(struct service_desc *desc)
{
    struct import_limits *import = &desc->import;
    desc->memory_mb = desc->memory_mb ? desc->memory_mb : (int64_t)(machine_memory_bytes() / MIB);
    desc->resident_mb = desc->resident_mb ? desc->resident_mb : desc->memory_mb / 4;
    /* What a model becomes can depend on these two, so they change only in steps. */
    uint64_t textures = shares_of_textures(desc->memory_mb * MIB);
    import->texture_bytes = MIN(textures, import->max_unpacked_mb * MIB);
    if (!import->memory_mb)
        import->memory_mb = MIN(12 * (int64_t)(textures / MIB), MAX_DEFAULT_IMPORT_MB);
}

static void forget_model(void *pool, uint64_t model_id)
{
    pool_forget(pool, model_id);
}

static void forget_effect(void *pool, const struct effect *effect)
{
    pool_forget_effect(pool, effect);
}

bool service_init(struct service *service, const struct service_desc *desc, struct error *err)
{
    *service = (struct service){
        .limits = desc->request, .timeout_s = desc->import.timeout_s, .import = desc->import};
    if (!effects_dir_init(&service->effects_dir, desc->effects_dir, err) ||
        !environments_init(&service->environments, desc->environments_dir, err))
        return false;
    catalog_init_copy(&service->catalog, &service->effects_dir.catalog);
    service->presets = presets_parse(desc->presets, &service->catalog, &service->environments, err);
    return service->presets;
}

bool service_launch(struct service *service, const struct service_desc *desc, struct error *err)
{
    if (!environments_load(&service->environments, desc->memory_mb * MIB / 4, err))
        return false;
    int workers = desc->workers ? (int)desc->workers : default_workers(desc),
        cores = machine_cores();
    if (desc->max_workers)
        workers = MIN(workers, desc->max_workers);
    service->import = desc->import;
    service->import.parallel = desc->import.parallel ? desc->import.parallel : workers;

    /* A lone frame may use every core. Under load the spare threads cost little. */
    struct pool_desc pool = {
        .workers = workers,
        .queue = (int)desc->queue,
        .timeout_s = desc->import.timeout_s,
        /* With no queue, a still is admitted only when a worker is free for it. */
        .has_spare = desc->queue > 0 && !desc->max_workers,
        .memory_bytes = desc->memory_mb * MIB,
        .held_bytes = service->environments.pack.size,
        .worker = {.renderer = {.resident_bytes = resident_share(desc) / workers,
                                .max_emitted = desc->max_emitted,
                                .skip_warm_up = desc->skip_warm_up,
                                .threads = MIN(cores, MAX_THREADS)}},
    };
    text_copy(pool.worker.renderer.device, DEVICE_CHOICE_SIZE, desc->device);
    pool.worker.environments_fd = service->environments.pack.fd;
    service->pool = pool_create(&pool);
    service->observer = (struct model_observer){forget_model, service->pool};
    service->effects_dir.retire = forget_effect;
    service->effects_dir.context = service->pool;
    service->importer = importer_create(&service->import, err);
    return service->importer;
}

bool service_start(struct service *service, const struct service_desc *desc, struct error *err)
{
    if (!service_launch(service, desc, err) || !pool_await_start(service->pool, err))
        return false;
    importer_allow_quick(service->importer, pool_reserves(service->pool)->quick_parser_bytes);
    struct store_desc store = {
        .importer = service->importer,
        .limits = service->import,
        .observer = &service->observer,
        .data_dir = desc->data_dir,
        .mesh_dir = desc->mesh_dir,
        .mesh_url = desc->mesh_url,
        .mesh_url_ttl_s = desc->mesh_url_ttl_s,
        .max_bytes = desc->store_mb * MIB,
        .asset_cache_bytes = desc->asset_cache_mb * MIB,
        .resident_bytes = resident_share(desc),
        .max_model_bytes = desc->max_model_mb * MIB,
        .max_loads = LOADS_PER_IMPORT * (int)service->import.parallel,
        .timeout_s = service->import.timeout_s,
    };
    service->store = store_create(&store, err);
    return service->store;
}

void service_finish(struct service *service)
{
    store_destroy(service->store);
    pool_destroy(service->pool);
    if (service->importer)
        importer_destroy(service->importer);
    json_decref(service->presets);
    environments_finish(&service->environments);
    catalog_finish(&service->catalog);
    effects_dir_finish(&service->effects_dir);
    *service = (struct service){0};
}

/* A request for a built-in effect never waits for the folder. */
void service_read_catalog(struct service *service, const struct fields *fields,
                          struct catalog *catalog)
{
    const struct effect *named = catalog_find(&service->catalog, fields_text(fields, "effect"));
    if (!fields_has(fields, "effect") || (named && effect_is_built_in(named)))
        catalog_init_copy(catalog, &service->catalog);
    else
        effects_dir_read(&service->effects_dir, catalog);
}
