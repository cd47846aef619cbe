/* The rules that span several of a request's fields. */
#include <inttypes.h>

#include "base/macros.h"
#include "scene/request_steps.h"

static bool check_camera(const struct timeline *timeline, struct error *err)
{
    struct scene first;
    timeline_scene(timeline, 0, &first);
    if (isnan(first.camera.eye.x) && !isnan(first.camera.target.x))
        return fail(err, ERR_MISSING_FIELD, "camera.target needs camera.eye too") ||
               fields_blame(err, "camera.eye");
    if (vec_length(vec_sub(first.camera.eye, first.camera.target)) == 0)
        return fail(err, ERR_CONFLICT, "camera.eye and camera.target must differ") ||
               fields_blame(err, "camera.target");
    return true;
}

static bool check_format(const struct timeline *timeline, struct error *err)
{
    const struct scene *scene = &timeline->scene;
    if (timeline->is_sequence && (scene->format == FORMAT_JPEG || scene_exports_geometry(scene)))
        return fail(err, ERR_CONFLICT,
                    "this format holds one frame; leave out sequence, or choose png, webp, gif, "
                    "zip or sheet") ||
               fields_blame(err, "format");
    if (scene->format == FORMAT_GIF && scene->sequence.fps > REQUEST_GIF_MAX_FPS)
        return fail(err, ERR_CONFLICT,
                    "browsers slow down a gif of more than %d frames a second; lower "
                    "sequence.fps, or choose webp or png",
                    REQUEST_GIF_MAX_FPS) ||
               fields_blame(err, "sequence.fps");
    return true;
}

static bool check_sequence(const struct timeline *timeline, struct error *err)
{
    const struct sequence *sequence = &timeline->scene.sequence;
    if (sequence->start >= sequence->frames)
        return fail(err, ERR_OUT_OF_RANGE, "sequence.start must be below sequence.frames, %" PRId64,
                    sequence->frames) ||
               fields_blame(err, "sequence.start");
    if (sequence->count > sequence->frames - sequence->start)
        return fail(err, ERR_OUT_OF_RANGE,
                    "sequence.count must be at most %" PRId64 ", the frames from sequence.start on",
                    sequence->frames - sequence->start) ||
               fields_blame(err, "sequence.count");
    return true;
}

static bool check_limits(const struct fields *fields, const struct scene *scene,
                         const struct request_limits *limits, struct error *err)
{
    const struct sequence *sequence = &scene->sequence;
    const char *length =
        fields_has(fields, "sequence.count") ? "sequence.count" : "sequence.frames";
    if (sequence->count > limits->max_frames)
        return fail(err, ERR_LIMIT,
                    "%" PRId64 " frames are past the limit of %" PRId64
                    " (--max-frames); lower %s, or fetch slices with sequence.start and count",
                    sequence->count, limits->max_frames, length) ||
               fields_blame(err, length);

    int64_t cells = scene->format == FORMAT_SHEET ? roundup(sequence->count, sequence->columns)
                                                  : sequence->count;
    double megapixels = (double)(cells * scene->width * scene->height) / 1e6;
    return megapixels <= (double)limits->max_megapixels ||
           fail(err, ERR_LIMIT,
                "%.1f million pixels are past the limit of %" PRId64
                " million (--max-megapixels); lower width, height or %s",
                megapixels, limits->max_megapixels, length);
}

bool request_check(const struct fields *fields, const struct timeline *timeline,
                   const struct request_limits *limits, struct error *err)
{
    return check_camera(timeline, err) && check_format(timeline, err) &&
           check_sequence(timeline, err) && check_limits(fields, &timeline->scene, limits, err);
}
