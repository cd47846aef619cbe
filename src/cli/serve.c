/* facetd serve */
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/settings.h"
#include "service/job.h"

void serve_print_help(FILE *out)
{
    fputs("Usage: facetd serve [--SETTING VALUE]...\n\n"
          "Runs the daemon until SIGTERM or SIGINT. Each setting is also a variable, such as\n"
          "FACETD_MAX_FRAMES, and a key of the --config file; flags win, then variables.\n\n",
          out);
    settings_print_help(out);
}

/* Runs before any thread starts, so that all inherit the mask and only sigwait gets the signals. */
static void prepare_process(sigset_t *stop_signals)
{
    sigemptyset(stop_signals);
    sigaddset(stop_signals, SIGTERM);
    sigaddset(stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    /* Every connection and every resident mesh holds a descriptor. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    /* Connection threads mostly wait; a heap for each would only hold on to memory. */
    mallopt(M_ARENA_MAX, 2);
}

static struct http_server *bind_listener(struct settings *settings, struct error *err)
{
    struct http_desc listener = {.listen = settings->listen, .limits = settings->http};
    api_connect(&settings->api, &listener);
    return http_server_create(&listener, err);
}

static void announce(const struct http_server *server, const struct api *api)
{
    const char *address = http_server_address(server);
    const struct pool *pool = api->service->pool;
    struct buffer entry = {0};
    log_begin(&entry, "info", "ready");
    log_text(&entry, "version", FACETD_VERSION);
    log_text(&entry, "renderer", pool_device(pool)->renderer);
    log_text(&entry, "driver", pool_device(pool)->version);
    log_end(&entry);
    printf("facetd " FACETD_VERSION " is ready at http://%s with %d workers on %s. Try:\n\n"
           "  curl %s%s/v1/render -d '{\"mesh\":\"demo:knot\",\"effect\":\"crystals\"}' -o "
           "knot.png\n\n",
           address, pool_size(pool), pool_device(pool)->renderer,
           api->access.token[0] ? "-H \"Authorization: Bearer $FACETD_TOKEN\" " : "", address);
    fflush(stdout);
}

/* Draws one of the operator's effects, which compiles it, and logs what is wrong with it. */
static void try_effect(struct service *service, const struct effect *effect)
{
    json_t *request =
        json_pack("{ss ss si}", "mesh", DEMO_PREFIX "cube", "effect", effect->name, "width", 16);
    struct fields fields = {0};
    struct timeline timeline = {0};
    struct blob picture = {0};
    struct error err = {0};
    bool ok = fields_add_object(&fields, request, &err) &&
              request_parse(&fields, &service->catalog, &service->limits, &timeline, &err);
    struct job *job =
        ok ? job_create(service, &(struct job_desc){.timeline = &timeline}, &err) : NULL;
    if (job)
        job_take_still(job, &picture, &err);
    if (err.code == ERR_EFFECT_BROKEN)
        log_line("%s", err.detail);
    blob_finish(&picture);
    job_destroy(job);
    timeline_finish(&timeline);
    fields_finish(&fields);
    json_decref(request);
}

static bool serve(struct settings *settings, struct error *err)
{
    sigset_t stop_signals;
    struct service service = {0};
    prepare_process(&stop_signals);
    settings->service.max_model_mb = settings->api.max_model_mb;

    struct http_server *server = bind_listener(settings, err);
    bool ok = server && access_prepare(&settings->api.access, server, err) &&
              service_init(&service, &settings->service, err) &&
              service_start(&service, &settings->service, err) &&
              api_init(&settings->api, &service, err) && http_server_start(server, err);
    for (size_t i = 0; ok && i < service.catalog.count; i++)
        if (!effect_is_built_in(service.catalog.effects[i]))
            try_effect(&service, service.catalog.effects[i]);
    if (ok) {
        announce(server, &settings->api);
        sigwait(&stop_signals, &(int){0});
        http_server_drain(server, settings->grace_s * 1e3);
        store_stop(service.store);
        pool_stop(service.pool);
        importer_stop(service.importer);
    }
    http_server_destroy(server);
    api_finish(&settings->api);
    service_finish(&service);
    return ok;
}

int serve_run(char *const *arguments)
{
    struct settings settings;
    struct error err = {0};
    log_as_service();
    bool parsed = settings_read(&settings, arguments, &err);
    if (parsed && serve(&settings, &err))
        return EXIT_SUCCESS;
    log_line("%s", err.detail);
    return parsed ? EXIT_FAILURE : EXIT_USAGE;
}
