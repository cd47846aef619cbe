#include "api/metrics.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

enum { STATUS_END = 600 };

static const double bounds_s[] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                  0.25,  0.5,    1,     2.5,  5,     10,   30};

struct histogram {
    uint64_t within[LENGTH(bounds_s)], count;
    double sum_s;
};

struct route_counts {
    const char *method, *route;
    uint64_t by_status[STATUS_END];
    struct histogram duration;
};

struct metrics {
    pthread_mutex_t lock;
    struct buffer routes; /* Of struct route_counts. */
    struct histogram stages[STAGE_COUNT];
    uint64_t by_error[ERR_COUNT], bytes_in, bytes_out;
};

struct metrics *metrics_create(void)
{
    struct metrics *metrics = NEW(struct metrics);
    pthread_mutex_init(&metrics->lock, NULL);
    return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
    if (!metrics)
        return;
    pthread_mutex_destroy(&metrics->lock);
    buffer_finish(&metrics->routes);
    free(metrics);
}

static void observe(struct histogram *histogram, double ms)
{
    for (size_t i = 0; i < LENGTH(bounds_s); i++)
        histogram->within[i] += ms / 1e3 <= bounds_s[i];
    histogram->count++;
    histogram->sum_s += ms / 1e3;
}

static struct route_counts *counts_of(struct metrics *metrics, const char *method,
                                      const char *route)
{
    struct route_counts *all = BUFFER_ITEMS(&metrics->routes, struct route_counts);
    for (size_t i = 0; i < BUFFER_COUNT(&metrics->routes, struct route_counts); i++)
        if (strcmp(all[i].method, method) == 0 && strcmp(all[i].route, route) == 0)
            return &all[i];
    struct route_counts *added = BUFFER_PUSH(&metrics->routes, struct route_counts);
    *added = (struct route_counts){.method = method, .route = route};
    return added;
}

void metrics_count(struct metrics *metrics, const char *method, const char *route,
                   const struct trace *trace, const struct http_outcome *outcome)
{
    pthread_mutex_lock(&metrics->lock);
    struct route_counts *counts = counts_of(metrics, method, route);
    counts->by_status[outcome->status % STATUS_END]++;
    observe(&counts->duration, outcome->duration_ms);
    for (int i = 0; trace->has_stages && i < STAGE_COUNT; i++)
        if (i != STAGE_IMPORT || trace->stage_ms[i] > 0)
            observe(&metrics->stages[i], trace->stage_ms[i]);
    metrics->by_error[trace_error(trace, outcome)->code]++;
    metrics->bytes_in += outcome->bytes_in;
    metrics->bytes_out += outcome->bytes_out;
    pthread_mutex_unlock(&metrics->lock);
}

static void write_heading(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP facetd_%s %s\n# TYPE facetd_%s %s\n", name, help, name, type);
}

static void write_single(struct buffer *out, const char *name, const char *type, uint64_t value,
                         const char *help)
{
    write_heading(out, name, type, help);
    buffer_printf(out, "facetd_%s %" PRIu64 "\n", name, value);
}

static void write_histogram(struct buffer *out, const char *name, const char *labels,
                            const struct histogram *histogram)
{
    for (size_t i = 0; i < LENGTH(bounds_s); i++)
        buffer_printf(out, "facetd_%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, labels,
                      bounds_s[i], histogram->within[i]);
    buffer_printf(out, "facetd_%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, labels,
                  histogram->count);
    buffer_printf(out, "facetd_%s_sum{%s} %.6f\n", name, labels, histogram->sum_s);
    buffer_printf(out, "facetd_%s_count{%s} %" PRIu64 "\n", name, labels, histogram->count);
}

static void write_routes(struct buffer *out, const struct route_counts *routes, size_t count)
{
    write_heading(out, "requests_total", "counter", "Requests that have ended.");
    for (size_t i = 0; i < count; i++)
        for (int status = 0; status < STATUS_END; status++)
            if (routes[i].by_status[status] > 0)
                buffer_printf(
                    out,
                    "facetd_requests_total{method=\"%s\",route=\"%s\",status=\"%d\"} %" PRIu64 "\n",
                    routes[i].method, routes[i].route, status, routes[i].by_status[status]);
    write_heading(out, "request_duration_seconds", "histogram",
                  "From a request's first line to the end of its reply.");
    for (size_t i = 0; i < count; i++) {
        char labels[128];
        snprintf(labels, sizeof labels, "method=\"%s\",route=\"%s\"", routes[i].method,
                 routes[i].route);
        write_histogram(out, "request_duration_seconds", labels, &routes[i].duration);
    }
}

static void write_stages(struct buffer *out, const struct metrics *metrics)
{
    write_heading(out, "stage_duration_seconds", "histogram",
                  "The stages of a render; for a sequence, those of one frame.");
    for (int i = 0; i < STAGE_COUNT; i++) {
        char labels[32];
        snprintf(labels, sizeof labels, "stage=\"%s\"", trace_stage_names[i]);
        write_histogram(out, "stage_duration_seconds", labels, &metrics->stages[i]);
    }
}

static void write_errors(struct buffer *out, const struct metrics *metrics)
{
    write_heading(out, "errors_total", "counter", "Requests refused or broken off.");
    for (enum error_code code = ERR_NONE + 1; code < ERR_COUNT; code++)
        buffer_printf(out, "facetd_errors_total{code=\"%s\"} %" PRIu64 "\n", error_wire_code(code),
                      metrics->by_error[code]);
}

static void write_pool(struct buffer *out, struct pool *pool)
{
    struct pool_stats stats = pool_stats(pool);
    write_single(out, "waiting_requests", "gauge", stats.waiting_requests,
                 "Requests that count against --queue.");
    write_single(out, "queued_frames", "gauge", stats.queued_frames, "Frames that await a worker.");
    write_single(out, "workers", "gauge", pool_size(pool), "Render workers there should be.");
    write_single(out, "ready_workers", "gauge", stats.ready_workers, "Render workers running.");
    write_single(out, "worker_restarts_total", "counter", stats.restarts,
                 "Render workers that were replaced.");
    write_single(out, "resident_bytes", "gauge", stats.resident_bytes,
                 "Memory that the workers hold, summed.");
}

static void write_accounts(struct buffer *out, const char *name, uint64_t (*read)(enum account),
                           const char *help)
{
    write_heading(out, name, "gauge", help);
    for (enum account account = 0; account < ACCOUNT_COUNT; account++)
        buffer_printf(out, "facetd_%s{account=\"%s\"} %" PRIu64 "\n", name,
                      budget_account_name(account), read(account));
}

void metrics_write(struct metrics *metrics, struct service *service, struct buffer *out)
{
    write_heading(out, "build_info", "gauge", "The version that is running.");
    buffer_printf(out, "facetd_build_info{version=\"" FACETD_VERSION "\"} 1\n");
    write_pool(out, service->pool);
    write_single(out, "loaded_mesh_bytes", "gauge", store_resident_bytes(service->store),
                 "Meshes that the daemon holds in memory.");
    write_accounts(out, "memory_leased_bytes", budget_used,
                   "What is leased of each share of --memory-mb.");
    write_accounts(out, "memory_limit_bytes", budget_limit,
                   "The size of each share of --memory-mb.");

    pthread_mutex_lock(&metrics->lock);
    write_routes(out, BUFFER_ITEMS(&metrics->routes, struct route_counts),
                 BUFFER_COUNT(&metrics->routes, struct route_counts));
    write_stages(out, metrics);
    write_errors(out, metrics);
    write_single(out, "received_bytes_total", "counter", metrics->bytes_in, "Request bodies.");
    write_single(out, "sent_bytes_total", "counter", metrics->bytes_out, "Reply bodies.");
    pthread_mutex_unlock(&metrics->lock);
}
