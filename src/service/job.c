#include "service/job.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "image/muxer.h"
#include "scene/default_view.h"
#include "service/cost.h"
#include "service/encoder.h"
#include "service/format.h"

enum { MAX_AHEAD = 32 };

struct job {
    struct service *service;
    bool (*abandoned)(const void *context);
    void (*progress)(const void *context, int done, int total);
    const void *context;
    double checked_ms; /* When `abandoned` was last asked. */
    bool admitted;

    struct timeline timeline;
    const struct environment *environment;
    struct framing framing;
    struct encoding encoding;
    struct job_info info;

    struct lease stream; /* For the muxer and the encoder. */
    struct muxer *muxer;
    struct encoder encoder;        /* Runs from the first frame of an MP4 to its last. */
    struct task *ahead[MAX_AHEAD]; /* A ring of the submitted frames, indexed by frame. */
    int submitted, collected;
    struct task_times times;
};

static bool add_model(struct job *job, struct model *model, const char *field, struct error *err)
{
    if (!model) {
        if (err->code == ERR_MESH_NOT_FOUND)
            fields_blame(err, field);
        return false;
    }
    job->info.models[job->info.mesh_count++] = model;
    const char *warning = model_warning(model, 0);
    return !job->timeline.scene.strict || !warning ||
           fail(err, ERR_MODEL_WARNING, "the model has a warning, which strict refuses: %s",
                warning);
}

static struct model *import(struct job *job, const struct upload *upload, struct error *err)
{
    double mark_ms = clock_now_ms();
    struct model *model =
        model_import_once(job->service->importer, upload, &job->service->observer, err);
    job->info.import_ms = clock_lap_ms(&mark_ms);
    return model;
}

/* A job gives up its place in the queue while it fetches, so a slow source cannot fill the queue.
 */
static struct model *acquire(struct job *job, const char *name, struct error *err)
{
    struct service *service = job->service;
    if (!store_is_remote(service->store, name))
        return store_acquire(service->store, name, err);
    pool_leave(service->pool);
    struct model *model = store_acquire(service->store, name, err);
    job->admitted = model && pool_admit(service->pool, err);
    if (job->admitted)
        return model;
    model_release(model);
    return NULL;
}

static bool find_second(struct job *job, struct model *given, struct error *err)
{
    const char *name = identity_second_mesh(&job->timeline);
    char field[64];
    if (!name[0])
        return true;
    snprintf(field, sizeof field, "params.%s", effect_second_mesh(job->timeline.effect)->name);
    struct model *model = given ? model_retain(given) : acquire(job, name, err);
    return add_model(job, model, field, err) &&
           (!model->asset.info->is_picture ||
            fail(err, ERR_MODEL_EMPTY, "%s is a sliced print job, with no mesh", field) ||
            fields_blame(err, field));
}

static bool find_models(struct job *job, const struct job_desc *desc, struct error *err)
{
    const struct upload *upload = desc->upload;
    const struct scene *scene = &job->timeline.scene;
    if (!upload && !desc->first && !scene->mesh[0])
        return fail(err, ERR_MISSING_FIELD,
                    "mesh is required: a name such as \"demo:knot\", or a file as the multipart "
                    "part \"mesh\"") ||
               fields_blame(err, "mesh");
    struct model *model = desc->first ? model_retain(desc->first)
                          : upload    ? import(job, upload, err)
                                      : acquire(job, scene->mesh, err);
    if (!add_model(job, model, "mesh", err))
        return false;
    if (scene->version[0] && strcmp(scene->version, model->hash) != 0)
        return fail(err, ERR_MESH_NOT_FOUND, "the mesh is not that version; its hash is %s",
                    model->hash) ||
               fields_blame(err, "version");
    return find_second(job, desc->second, err);
}

/* A job with two models holds the first while it waits for the memory of the second. An account
 * has room for two of the largest, so that cannot deadlock while only one job at a time does it. */
static bool find_models_in_turn(struct job *job, const struct job_desc *desc, struct error *err)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    const char *second = identity_second_mesh(&job->timeline);
    if (!second[0] || desc->second || text_starts_with(second, DEMO_PREFIX))
        return find_models(job, desc, err);
    struct timespec until = clock_timespec(clock_now_ms() + job->service->timeout_s * 1e3);
    if (pthread_mutex_clocklock(&turn, CLOCK_MONOTONIC, &until) != 0)
        return fail(err, ERR_DEADLINE,
                    "other requests were loading their meshes for all of --timeout; try again");
    bool found = find_models(job, desc, err);
    pthread_mutex_unlock(&turn);
    return found;
}

static bool find_environment(struct job *job, struct error *err)
{
    const struct environments *all = &job->service->environments;
    job->environment = environments_find(all, &job->timeline.scene, err);
    if (job->environment)
        job->timeline.scene.light.index = (uint32_t)(job->environment - all->items);
    return job->environment;
}

static bool reserve_stream(struct job *job, struct error *err)
{
    struct encoding encoding = format_encoding(&job->timeline);
    struct deadline deadline = {clock_now_ms() + job->service->timeout_s * 1e3, job->abandoned,
                                job->context};
    job->stream.account = ACCOUNT_STREAMS;
    return !encoding.sequence ||
           budget_wait(&job->stream, cost_of_stream(&encoding), &deadline, err);
}

/* Checks at fixed intervals, because a run of quick frames may send the client nothing, and so
 * would not notice that it has gone. */
static bool check_client(struct job *job, struct error *err)
{
    if (!job->abandoned || clock_now_ms() < job->checked_ms + DEADLINE_POLL_MS)
        return true;
    job->checked_ms = clock_now_ms();
    return !job->abandoned(job->context) ||
           fail(err, ERR_CLIENT_LEFT, "the client closed its connection");
}

/* A frame's timeout starts when it is the next one due, so earlier frames do not count. */
static bool await(struct job *job, struct task *task, struct error *err)
{
    double deadline_ms = clock_now_ms() + job->service->timeout_s * 1e3;
    while (check_client(job, err)) {
        if (pool_wait(job->service->pool, task,
                      fmin(DEADLINE_POLL_MS, deadline_ms - clock_now_ms())))
            return true;
        if (clock_now_ms() >= deadline_ms)
            return fail(
                err, ERR_DEADLINE,
                "a frame was not ready within %g s (--timeout); try again, or ask for fewer "
                "pixels or pieces",
                job->service->timeout_s);
    }
    return false;
}

static struct frame frame_of(const struct job *job)
{
    struct frame frame = {.encoding = job->encoding, .mesh_count = job->info.mesh_count};
    frame.rest = job->framing.rest;
    frame.ground = job->framing.ground;
    for (size_t i = 0; i < frame.mesh_count; i++)
        frame.mesh_ids[i] = job->info.models[i]->id;
    return frame;
}

/* The limits that a worker meets are those on an effect's pieces, and on memory. */
static bool collect(struct job *job, struct task *task, struct blob *part, struct error *err)
{
    if (pool_collect(task, part, &job->times, err))
        return true;
    if (err->code == ERR_LIMIT)
        request_advise_fewer_pieces(&job->timeline, err);
    else if (err->code == ERR_EFFECT_BROKEN)
        fields_blame(err, "effect");
    return false;
}

/* Has a worker measure the first model, unless that has been done before. */
static bool measure(struct job *job, const struct frame *frame, struct buffer *bytes,
                    struct error *err)
{
    char key[DIGEST_SIZE];
    digest_hex(frame, sizeof *frame, key);
    if (model_recall(job->info.models[0], key, bytes))
        return true;
    struct blob part;
    const struct effect *effect = frame->kind == FRAME_EFFECT_BOUNDS
                                      ? job->timeline.effect
                                      : job->service->catalog.effects[0];
    struct task *task = pool_submit(job->service->pool, frame, effect, job->info.models);
    if (!await(job, task, err)) {
        pool_cancel(job->service->pool, task);
        return false;
    }
    if (!collect(job, task, &part, err))
        return false;
    buffer_append(bytes, part.data, part.size);
    blob_finish(&part);
    model_remember(job->info.models[0], key, bytes);
    return true;
}

/* Replaces the extent of the whole model at rest, if the request chooses a part or a clip. The hull
 * is put in `bytes`. `timed` is the frame with the moments to measure at. */
static bool measure_extent(struct job *job, struct frame timed, struct extent *extent,
                           struct buffer *bytes, struct error *err)
{
    const uint32_t *chosen = job->timeline.scene.chosen;
    if (chosen[LIST_PARTS] == NO_INDEX && chosen[LIST_CLIPS] == NO_INDEX)
        return true;
    struct frame timeless = frame_of(job);
    timeless.kind = FRAME_REST;
    timeless.scene.chosen[LIST_PARTS] = chosen[LIST_PARTS];
    timeless.scene.chosen[LIST_CLIPS] = chosen[LIST_CLIPS];
    if (!measure(job, &timeless, bytes, err))
        return false;
    extent->rest = *BUFFER_ITEMS(bytes, struct mesh_info);

    timed.kind = FRAME_HULL;
    timed.scene = timeless.scene;
    timed.rest = extent->rest;
    bytes->size = 0;
    bool ok = timed.time_count == 0 || measure(job, &timed, bytes, err);
    extent->hull_count = BUFFER_COUNT(bytes, float[3]);
    extent->hull = (const void *)bytes->data;
    return ok;
}

static bool fit_camera(struct job *job, struct error *err)
{
    struct extent extents[SCENE_MAX_MESHES];
    for (size_t i = 0; i < job->info.mesh_count; i++) {
        const struct asset *asset = &job->info.models[i]->asset;
        extents[i] = (struct extent){asset->info->whole, asset->hull_count, asset->hull};
    }
    struct buffer hull = {0}, pieces = {0};
    struct frame frame = frame_of(job);
    frame.time_count = framing_times(&job->timeline, &job->info.models[0]->asset, frame.times);
    bool ok = measure_extent(job, frame, extents, &hull, err);
    if (!job->timeline.has_camera)
        default_view_choose(&job->timeline.scene, &extents->rest);

    frame.kind = FRAME_EFFECT_BOUNDS;
    frame.rest = extents->rest;
    bool has_bounds = ok && framing_wants_bounds(&job->timeline, &frame.rest, &frame.scene);
    if (has_bounds)
        frame.time_count =
            framing_effect_times(&job->timeline, &job->info.models[0]->asset, frame.times);
    ok = ok && (!has_bounds || measure(job, &frame, &pieces, err));
    if (ok)
        job->framing =
            framing_fit(&job->timeline, extents, frame.mesh_count, has_bounds ? &pieces : NULL);
    buffer_finish(&pieces);
    buffer_finish(&hull);
    return ok;
}

static void fill_info(struct job *job)
{
    job->encoding = format_encoding(&job->timeline);

    struct scene first;
    framing_scene(&job->framing, &job->timeline, job->encoding.first_frame,
                  &job->info.models[0]->asset, &first);
    job->info.mesh = job->timeline.scene.mesh;
    job->info.effect = job->timeline.effect->name;
    job->info.camera = first.camera;
    job->info.is_sequence = job->timeline.is_sequence;
    job->info.frames = job->encoding.frames;
    job->info.media_type = format_media_type(&job->timeline);
}

struct job *job_create(struct service *service, const struct job_desc *desc, struct error *err)
{
    struct job *job = NEW(struct job);
    job->service = service;
    job->abandoned = desc->abandoned;
    job->progress = desc->progress;
    job->context = desc->context;
    job->checked_ms = clock_now_ms();
    timeline_init_copy(&job->timeline, desc->timeline);
    effect_retain(job->timeline.effect);
    job->admitted = find_environment(job, err) && pool_admit(service->pool, err);
    if (!job->admitted || !reserve_stream(job, err) || !find_models_in_turn(job, desc, err) ||
        !request_bind(&job->timeline, &job->info.models[0]->asset, &service->limits, err) ||
        !fit_camera(job, err)) {
        job_destroy(job);
        return NULL;
    }
    fill_info(job);
    job->encoding.sequence &= !desc->frames_are_stills;
    /* From the request as it was parsed, which is all that identity_look_up has. */
    job->info.identity =
        identity_of(desc->timeline, job->environment, desc->upload, job->info.models[0]->hash,
                    job->info.models[1] ? job->info.models[1]->hash : "");
    return job;
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    if (job->muxer)
        muxer_destroy(job->muxer);
    encoder_finish(&job->encoder);
    budget_set(&job->stream, 0);
    for (int i = job->collected; i < job->submitted; i++)
        pool_cancel(job->service->pool, job->ahead[i % MAX_AHEAD]);
    for (size_t i = 0; i < job->info.mesh_count; i++)
        model_release(job->info.models[i]);
    if (job->admitted)
        pool_leave(job->service->pool);
    /* The job's frames may have made workers load an effect that they had been told to forget. */
    if (job->timeline.effect->is_retired)
        pool_forget_effect(job->service->pool, job->timeline.effect);
    effect_release(job->timeline.effect);
    timeline_finish(&job->timeline);
    free(job);
}

const struct job_info *job_info(const struct job *job)
{
    return &job->info;
}

const struct task_times *job_times(const struct job *job)
{
    return &job->times;
}

static void submit_ahead(struct job *job)
{
    int ahead = MIN(pool_size(job->service->pool) + 2, MAX_AHEAD);
    for (; job->submitted < MIN(job->collected + ahead, job->encoding.frames); job->submitted++) {
        struct frame frame = frame_of(job);
        framing_scene(&job->framing, &job->timeline, job->encoding.first_frame + job->submitted,
                      &job->info.models[0]->asset, &frame.scene);
        job->ahead[job->submitted % MAX_AHEAD] =
            pool_submit(job->service->pool, &frame, job->timeline.effect, job->info.models);
    }
}

static void report_progress(const struct job *job)
{
    if (job->progress && job->timeline.is_sequence)
        job->progress(job->context, job->collected, job->encoding.frames);
}

static bool next_part(void *context, struct blob *part, struct error *err)
{
    struct job *job = context;
    submit_ahead(job);
    struct task *task = job->ahead[job->collected % MAX_AHEAD];
    if (!await(job, task, err))
        return false;
    job->collected++;
    report_progress(job);
    return collect(job, task, part, err);
}

static bool next_video_packet(void *context, struct blob *packet, struct error *err)
{
    struct job *job = context;
    double timeout_s = job->service->timeout_s;
    if ((job->collected == 0 && !encoder_init(&job->encoder, &job->encoding, timeout_s, err)) ||
        !next_part(job, packet, err))
        return false;
    double mark_ms = clock_now_ms();
    struct deadline deadline = {mark_ms + timeout_s * 1e3, job->abandoned, job->context};
    bool ok = encoder_compress(&job->encoder, packet, &deadline, err);
    job->times.frame.encode_ms += clock_lap_ms(&mark_ms);
    if (job->collected == job->encoding.frames)
        encoder_finish(&job->encoder);
    return ok;
}

void job_skip_frames(struct job *job, int count)
{
    job->submitted = job->collected = count;
}

bool job_take_still(struct job *job, struct blob *file, struct error *err)
{
    return next_part(job, file, err);
}

bool job_read_sequence(struct job *job, struct buffer *out, struct error *err)
{
    if (!job->muxer) {
        bool is_video = job->encoding.format == IMAGE_MP4;
        job->muxer = muxer_create(&job->encoding, is_video ? next_video_packet : next_part, job);
        report_progress(job);
    }
    return muxer_read(job->muxer, out, err);
}
