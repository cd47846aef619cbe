#include "scene/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "image/dataset.h"
#include "image/h264.h"
#include "scene/selection.h"

/* Stands for sequence.frames until the clip's duration is known. */
enum { FRAMES_OF_CLIP = 0 };

static bool refuse_unknown(const struct effect *effect, const char *name, struct error *err)
{
    char params[EFFECT_MAX_PARAMS][64];
    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < effect->param_count; i++) {
        snprintf(params[i], sizeof params[i], PARAMS_PREFIX "%s", effect->params[i].name);
        nearest_offer(&nearest, params[i]);
    }
    if (text_starts_with(name, PARAMS_PREFIX) && effect->param_count == 0)
        return fail(err, ERR_UNKNOWN_FIELD,
                    "unknown field \"%.80s\": the effect \"%s\" has no parameters; set effect",
                    name, effect->name);
    if (text_starts_with(name, PARAMS_PREFIX))
        return fail(err, ERR_UNKNOWN_FIELD, "unknown field \"%.80s\" for the effect \"%s\"%s", name,
                    effect->name, nearest_suggest(&nearest, "").text);

    for (size_t i = 0; i < scene_fields.count; i++)
        nearest_offer(&nearest, scene_fields.rows[i].name);
    nearest_offer(&nearest, "effect");
    for (const char *const *group = fields_groups; *group; group++)
        nearest_offer(&nearest, *group);
    nearest_offer(&nearest, ANIMATE_FIELD);
    if (nearest.best && strcmp(nearest.best, name) == 0)
        return fail(err, ERR_UNKNOWN_FIELD, "%s takes no value here; name a field, as in %s.NAME",
                    name, name);
    return fail(err, ERR_UNKNOWN_FIELD, "unknown field \"%.80s\"%s", name,
                nearest_suggest(&nearest, "").text);
}

static bool find_field(const struct effect *effect, const char *name, struct param *found,
                       struct error *err)
{
    bool of_effect = text_starts_with(name, PARAMS_PREFIX);
    const struct param *param =
        of_effect ? param_find(effect_params(effect), name + strlen(PARAMS_PREFIX))
                  : param_find(scene_fields, name);
    if (!param)
        return refuse_unknown(effect, name, err);
    *found = *param;
    found->offset += of_effect ? offsetof(struct scene, params) : 0;
    return true;
}

static bool read_effect(const struct fields *fields, const struct catalog *catalog,
                        struct timeline *timeline, struct error *err)
{
    struct param choice = {"effect", PARAM_CHOICE, .choices = catalog->names};
    int index = 0;
    if (!fields_store(fields, choice.name, &choice, &index, err))
        return false;
    timeline->effect = catalog->effects[index];
    if (!effect_check(timeline->effect, err))
        return fields_blame(err, choice.name);
    timeline->scene.effect = timeline->effect->id;
    timeline->scene.glow = timeline->effect->glow;
    param_store_defaults(effect_params(timeline->effect), &timeline->scene.params);
    return true;
}

static bool read_fields(const struct fields *fields, json_t *names, struct timeline *timeline,
                        struct error *err)
{
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused) {
        struct param param;
        if (strcmp(name, "effect") == 0 || strcmp(name, ANIMATE_FIELD) == 0)
            continue;
        if (!find_field(timeline->effect, name, &param, err))
            return fields_blame(err, name);
        if (!fields_store(fields, name, &param, &timeline->scene, err))
            return false;
    }
    return true;
}

/* Fields that shape the file, and so cannot change within it. */
static const char *const fixed_prefixes[] = {"width", "height", "quality", "sequence."};

bool request_can_animate(const struct param *param, const char *name)
{
    bool fixed = false;
    for (size_t i = 0; i < LENGTH(fixed_prefixes); i++)
        fixed |= text_starts_with(name, fixed_prefixes[i]);
    return !fixed && param_can_blend(param);
}

static bool check_animatable(const struct param *param, const char *name, struct error *err)
{
    return request_can_animate(param, name) ||
           fail(err, ERR_BAD_VALUE,
                "%s cannot be animated; choose a number, vector or colour of the scene", name);
}

/* Adds a track with room for its keys. */
static struct track *add_track(struct timeline *timeline, const char *name, const json_t *keys,
                               struct error *err)
{
    struct track track = {.key_count = json_array_size(keys),
                          .is_timed = json_is_object(json_array_get(keys, 0)),
                          .loops = timeline->scene.sequence.loop};
    if (!find_field(timeline->effect, name, &track.param, err) ||
        !check_animatable(&track.param, name, err))
        return NULL;
    if (track.key_count == 0 || track.key_count > REQUEST_MAX_KEYS) {
        error_record(err, ERR_BAD_VALUE, "the keys of %s must be a list of 1 to %d values", name,
                     REQUEST_MAX_KEYS);
        return NULL;
    }
    track.keys = memory_alloc(track.key_count, sizeof *track.keys);
    timeline->tracks = memory_resize(timeline->tracks, timeline->track_count + 1, sizeof track);
    timeline->tracks[timeline->track_count] = track;
    return &timeline->tracks[timeline->track_count++];
}

/* Reads all of a timed key but its value. */
static bool read_timing(struct key *key, const char *name, json_t *object, struct error *err)
{
    const char *member;
    json_t *value;
    json_object_foreach (object, member, value) {
        const struct param *param = param_find(timeline_key_fields, member);
        char label[128];
        snprintf(label, sizeof label, "the %s of a key of %s", member, name);
        if (!param && strcmp(member, "value") != 0)
            return fail(err, ERR_UNKNOWN_FIELD,
                        "a key of %s has \"%.80s\"; it takes time, value and easing", name, member);
        if (param && !param_store(param, label, value, key, err))
            return false;
    }
    return (json_object_get(object, "time") && json_object_get(object, "value")) ||
           fail(err, ERR_MISSING_FIELD, "each timed key of %s needs a time and a value", name);
}

/* A showcase, and not a request, may give a number as a formula. */
enum key_source { KEYS_OF_REQUEST, KEYS_OF_SHOWCASE };

static bool read_track(struct timeline *timeline, const char *name, const json_t *keys,
                       enum key_source source, struct error *err)
{
    struct track *track = add_track(timeline, name, keys, err);
    if (!track)
        return false;
    struct param param = track->param;
    param.offset = offsetof(struct key, value);
    for (size_t i = 0; i < track->key_count; i++) {
        struct key *key = &track->keys[i];
        json_t *given = json_array_get(keys, i);
        key->easing = timeline->scene.sequence.easing;
        if (json_is_object(given) != track->is_timed)
            return fail(err, ERR_BAD_VALUE, "give a time to every key of %s, or to none", name);
        if (track->is_timed && !read_timing(key, name, given, err))
            return false;
        if (track->is_timed && i > 0 && key->time <= key[-1].time)
            return fail(err, ERR_BAD_VALUE,
                        "the keys of %s must have rising times, but %g follows %g", name, key->time,
                        key[-1].time);
        const json_t *value = track->is_timed ? json_object_get(given, "value") : given;
        if (source == KEYS_OF_SHOWCASE && json_is_string(value) && param.type == PARAM_NUMBER)
            key->value.number =
                effect_evaluate(timeline->effect, json_string_value(value),
                                &(struct effect_inputs){.values = &timeline->scene.params});
        else if (!param_store(&param, name, value, key, err))
            return false;
    }
    return true;
}

static bool read_tracks(json_t *tracks, struct timeline *timeline, struct error *err)
{
    const char *name;
    json_t *keys;
    if (!json_is_object(tracks))
        return fail(err, ERR_BAD_VALUE,
                    ANIMATE_FIELD " must be an object such as {\"camera.zoom\": [1, 2]}") ||
               fields_blame(err, ANIMATE_FIELD);
    json_object_foreach (tracks, name, keys)
        if (!read_track(timeline, name, keys, KEYS_OF_REQUEST, err))
            return fields_blame(err, ANIMATE_FIELD) || fields_blame_member(err, name);
    return true;
}

/* Whether the request gives the field a value or keys. */
static bool is_given(const struct fields *fields, const char *name)
{
    return fields_has(fields, name) ||
           json_object_get(json_object_get(fields->values, ANIMATE_FIELD), name);
}

/* A clip keeps its own pace and length, and is turned for show only on request. The file's camera
 * never is. */
static bool overrides_showcase(const struct fields *fields, const struct scene *scene,
                               const char *name)
{
    bool has_clip = scene->names[LIST_CLIPS][0];
    if (is_given(fields, name))
        return true;
    if (strcmp(name, "sequence.turns") == 0 || text_starts_with(name, "camera."))
        return scene->names[LIST_CAMERAS][0] ||
               (has_clip && scene->sequence.showcase != AUTO_BOOLEAN_TRUE);
    return has_clip && (strcmp(name, "time") == 0 || strcmp(name, "sequence.frames") == 0);
}

static bool read_showcase(const struct fields *fields, struct timeline *timeline, struct error *err)
{
    json_t *showcase = (json_t *)timeline->effect->showcase, *value;
    const char *member;
    json_object_foreach (showcase, member, value) {
        char name[64];
        struct param param;
        snprintf(name, sizeof name, "sequence.%s", member);
        if (overrides_showcase(fields, &timeline->scene, name) || strcmp(name, ANIMATE_FIELD) == 0)
            continue;
        if (!find_field(timeline->effect, name, &param, err) ||
            !param_store(&param, name, value, &timeline->scene, err))
            return false;
    }
    json_object_foreach (json_object_get(showcase, "animate"), member, value)
        if (!overrides_showcase(fields, &timeline->scene, member) &&
            !read_track(timeline, member, value, KEYS_OF_SHOWCASE, err))
            return false;
    return true;
}

/* The request's tracks are read first, so that a showcase's `loop` and `easing` leave them alone.
 */
static bool read_motion(const struct fields *fields, struct timeline *timeline, struct error *err)
{
    json_t *tracks = json_object_get(fields->values, ANIMATE_FIELD);
    enum auto_boolean showcase = timeline->scene.sequence.showcase;
    bool plays = showcase == AUTO_BOOLEAN_AUTO
                     ? timeline->is_sequence && !tracks && !fields_has(fields, "sequence.turns")
                     : showcase == AUTO_BOOLEAN_TRUE;
    return (!tracks || read_tracks(tracks, timeline, err)) &&
           (!plays || read_showcase(fields, timeline, err));
}

bool request_check_showcase(const struct effect *effect, struct error *err)
{
    struct timeline timeline = {.effect = effect};
    struct error cause = {0};
    bool ok = read_showcase(&(struct fields){0}, &timeline, &cause);
    timeline_finish(&timeline);
    return ok || fail(err, ERR_EFFECT_BROKEN, "%s: showcase: %s", effect->path, cause.detail);
}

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

/* Refuses any field of `replaced`, a list that ends in NULL, when the request has `chosen`. */
static bool check_replaced(const struct fields *fields, bool is_chosen, const char *chosen,
                           const char *const *replaced, struct error *err)
{
    for (; is_chosen && *replaced; replaced++)
        if (is_given(fields, *replaced))
            return fail(err, ERR_CONFLICT, "%s takes the place of %s; leave out one of them",
                        chosen, *replaced) ||
                   fields_blame(err, *replaced);
    return true;
}

static bool check_camera_fields(const struct fields *fields, const struct timeline *timeline,
                                struct error *err)
{
    static const char *const by_name[] = {"camera.yaw", "camera.pitch",      "camera.roll",
                                          "camera.fit", "camera.projection", "camera.fov",
                                          "camera.eye", "camera.target",     NULL};
    static const char *const by_eye[] = {"camera.yaw", "camera.pitch", "camera.fit", NULL};
    struct scene first;
    timeline_scene(timeline, 0, &first);
    return check_replaced(fields, first.names[LIST_CAMERAS][0], "camera.name", by_name, err) &&
           check_replaced(fields, !isnan(first.camera.eye.x), "camera.eye", by_eye, err);
}

static bool check_region(const struct fields *fields, struct error *err)
{
    bool has_center = is_given(fields, "region.center");
    const char *missing = has_center ? "region.radius" : "region.center";
    return has_center == is_given(fields, "region.radius") ||
           fail(err, ERR_MISSING_FIELD, "a region needs %s too", missing) ||
           fields_blame(err, missing);
}

static bool is_too_fine(double cell_size)
{
    return cell_size > 0 && cell_size < EFFECT_MIN_CELL_SIZE;
}

/* Only `cell_size` is known to be the size itself. Other sizes are raised to the least one. */
static bool check_cell_size(const struct fields *fields, const struct timeline *timeline,
                            struct error *err)
{
    const struct param *param = param_find(effect_params(timeline->effect), "cell_size");
    if (!param || param->type != PARAM_NUMBER || !is_given(fields, PARAMS_PREFIX "cell_size") ||
        !glsl_count_name(timeline->effect->cells, param->name))
        return true;
    size_t index = (size_t)(param - timeline->effect->params);
    bool too_fine = is_too_fine(timeline->scene.params.params[index].number);
    for (size_t i = 0; i < timeline->track_count; i++) {
        const struct track *track = &timeline->tracks[i];
        for (size_t k = 0; k < track->key_count; k++)
            too_fine |= track->param.offset == offsetof(struct scene, params) + param->offset &&
                        is_too_fine(track->keys[k].value.number);
    }
    return !too_fine ||
           fail(err, ERR_OUT_OF_RANGE, PARAMS_PREFIX "cell_size must be 0, or at least %g",
                EFFECT_MIN_CELL_SIZE) ||
           fields_blame(err, PARAMS_PREFIX "cell_size");
}

static bool holds_one_frame(const struct scene *scene)
{
    return scene->format == FORMAT_JPEG || scene_exports_geometry(scene);
}

static bool check_format(const struct timeline *timeline, struct error *err)
{
    const struct scene *scene = &timeline->scene;
    if (scene->channels && scene->format != FORMAT_ZIP)
        return fail(err, ERR_CONFLICT,
                    "channels are files in a ZIP; set format to zip, or leave out channels") ||
               fields_blame(err, "channels");
    if (timeline->is_sequence && holds_one_frame(scene))
        return fail(err, ERR_CONFLICT,
                    "this format holds one frame; leave out sequence, set sequence.count to 1, or "
                    "choose png, webp, gif, mp4, zip or sheet") ||
               fields_blame(err, "format");
    bool is_animation = scene->format == FORMAT_PNG || scene->format == FORMAT_WEBP;
    int most = is_animation ? REQUEST_ANIMATION_MAX_FPS : REQUEST_GIF_MAX_FPS;
    if ((is_animation || scene->format == FORMAT_GIF) && scene->sequence.fps > most)
        return fail(err, ERR_CONFLICT,
                    "browsers slow down this format above %d frames a second; lower "
                    "sequence.fps, or choose %s",
                    most, is_animation ? "mp4 or zip" : "webp, png or mp4") ||
               fields_blame(err, "sequence.fps");
    return true;
}

static bool check_video_size(const struct fields *fields, const struct scene *scene,
                             struct error *err)
{
    /* A side that was not given equals the other, which is then the one to blame. */
    const char *width = fields_has(fields, "width") ? "width" : "height";
    const char *height = fields_has(fields, "height") ? "height" : "width";
    const char *odd = scene->width % 2 ? width : scene->height % 2 ? height : NULL;
    if (odd)
        return fail(err, ERR_CONFLICT, "an mp4 needs an even %s; add or subtract 1", odd) ||
               fields_blame(err, odd);
    if (h264_macroblocks(scene->width, scene->height) > H264_MAX_MACROBLOCKS)
        return fail(err, ERR_LIMIT,
                    "an mp4 holds at most %d blocks of 16 by 16 pixels, such as 4096 by 2304 or "
                    "3072 by 3072; lower width or height, or choose zip",
                    H264_MAX_MACROBLOCKS) ||
               fields_blame(err, height);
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

/* `length` names the field that sets how many frames are sent. */
static bool check_limits(const struct scene *scene, const char *length,
                         const struct request_limits *limits, struct error *err)
{
    const struct sequence *sequence = &scene->sequence;
    if (sequence->count > limits->max_frames)
        return fail(err, ERR_LIMIT,
                    "%" PRId64 " frames are past the limit of %" PRId64
                    " (--max-frames); lower %s, or fetch slices with sequence.start and count",
                    sequence->count, limits->max_frames, length) ||
               fields_blame(err, length);

    int64_t cells = scene->format == FORMAT_SHEET ? roundup(sequence->count, sequence->columns)
                                                  : sequence->count;
    int array_bytes = dataset_pixel_bytes(scene->channels);
    double pictures =
        (!scene->channels || dataset_has(scene->channels, DATASET_COLOR)) + array_bytes / 4.0;
    double megapixels = (double)(cells * scene->width * scene->height) * pictures / 1e6;
    return megapixels <= (double)limits->max_megapixels ||
           fail(err, ERR_LIMIT,
                "%.1f million pixels are past the limit of %" PRId64
                " million (--max-megapixels); lower width, height or %s%s",
                megapixels, limits->max_megapixels, length,
                array_bytes ? ", or ask for fewer channels: four bytes of an array count as a pixel"
                            : "");
}

/* Fills in and checks what follows from the number of frames. */
static bool settle_length(struct timeline *timeline, const struct request_limits *limits,
                          struct error *err)
{
    struct sequence *sequence = &timeline->scene.sequence;
    const char *length = sequence->count ? "sequence.count" : "sequence.frames";
    if (sequence->count == 0)
        sequence->count = MAX(sequence->frames - sequence->start, 1);
    if (sequence->columns == 0)
        sequence->columns = (int64_t)ceil(sqrt((double)sequence->count));
    return check_sequence(timeline, err) && check_limits(&timeline->scene, length, limits, err);
}

static bool check_rules(const struct fields *fields, const struct timeline *timeline,
                        struct error *err)
{
    const struct scene *scene = &timeline->scene;
    return check_camera_fields(fields, timeline, err) && check_cell_size(fields, timeline, err) &&
           check_camera(timeline, err) && check_region(fields, err) &&
           check_format(timeline, err) &&
           (scene->format != FORMAT_MP4 || check_video_size(fields, scene, err));
}

/* camera.fit=turntable does not count, so that a hover thumbnail keeps the default view. */
static bool names_camera(json_t *map, const struct scene *scene)
{
    const char *name;
    json_t *unused;
    json_object_foreach (map, name, unused)
        if (text_starts_with(name, "camera.") &&
            (scene->camera.fit != FIT_TURNTABLE || strcmp(name, "camera.fit") != 0))
            return true;
    return false;
}

static void fill_implied(const struct fields *fields, struct timeline *timeline)
{
    struct scene *scene = &timeline->scene;
    timeline->has_camera = names_camera(fields->values, scene) ||
                           names_camera(fields->texts, scene) ||
                           names_camera(json_object_get(fields->values, ANIMATE_FIELD), scene);
    if (!fields_has(fields, "height"))
        scene->height = scene->width;
    else if (!fields_has(fields, "width"))
        scene->width = scene->height;
    /* The arrays are of the mesh itself, and the picture must agree with them. */
    if (dataset_pixel_bytes(scene->channels) > 0)
        scene->detail = DETAIL_FULL;
    if (!timeline->is_sequence)
        scene->sequence.frames = 1;
    else if (scene->names[LIST_CLIPS][0] && !fields_has(fields, "sequence.frames"))
        scene->sequence.frames = FRAMES_OF_CLIP;
    if (scene->sequence.count == 1 && holds_one_frame(scene))
        timeline->is_sequence = false;
}

bool request_parse(const struct fields *fields, const struct catalog *catalog,
                   const struct request_limits *limits, struct timeline *timeline,
                   struct error *err)
{
    *timeline = (struct timeline){.is_sequence = fields->sequence};
    scene_init(&timeline->scene);
    if (!read_effect(fields, catalog, timeline, err) ||
        !read_fields(fields, fields->values, timeline, err) ||
        !read_fields(fields, fields->texts, timeline, err))
        return false;
    timeline->is_sequence |= timeline->scene.format == FORMAT_MP4;
    if (!read_motion(fields, timeline, err))
        return false;
    fill_implied(fields, timeline);
    return check_rules(fields, timeline, err) &&
           (timeline->scene.sequence.frames == FRAMES_OF_CLIP ||
            settle_length(timeline, limits, err));
}

static bool take_clip_length(struct timeline *timeline, const struct asset *asset,
                             struct error *err)
{
    struct sequence *sequence = &timeline->scene.sequence;
    double duration = asset->clips[timeline->scene.chosen[LIST_CLIPS]].duration;
    double frames = fmax(round(duration * sequence->fps), 1),
           most = param_find(scene_fields, "sequence.frames")->max;
    if (frames > most)
        return fail(err, ERR_LIMIT,
                    "the clip lasts %g seconds, which is more than %.0f frames; give "
                    "sequence.frames",
                    duration, most) ||
               fields_blame(err, "sequence.frames");
    sequence->frames = (int64_t)frames;
    return true;
}

static bool check_part_count(const struct scene *scene, const struct asset *asset,
                             struct error *err)
{
    return !dataset_has(scene->channels, DATASET_PART) || asset->part_count <= UINT16_MAX ||
           fail(err, ERR_LIMIT,
                "the model has %zu parts, and the channel part can number %d; leave it out",
                asset->part_count, UINT16_MAX) ||
           fields_blame(err, "channels");
}

bool request_bind(struct timeline *timeline, const struct asset *asset,
                  const struct request_limits *limits, struct error *err)
{
    return selection_bind(&timeline->scene, asset, err) &&
           check_part_count(&timeline->scene, asset, err) &&
           (!asset->info->is_picture || selection_show_picture(timeline, asset, err)) &&
           (timeline->scene.sequence.frames != FRAMES_OF_CLIP ||
            (take_clip_length(timeline, asset, err) && settle_length(timeline, limits, err)));
}

void request_advise_fewer_pieces(const struct timeline *timeline, struct error *err)
{
    struct scene first;
    bool enlarges;
    timeline_scene(timeline, 0, &first);
    const struct param *size = effect_cell_param(timeline->effect, &first.params, &enlarges);
    if (!size)
        return;
    const struct param *density = param_find(effect_params(timeline->effect), "density");
    bool has_density = density && density != size;
    char field[64];
    size_t length = strlen(err->detail);
    snprintf(field, sizeof field, PARAMS_PREFIX "%s", size->name);
    snprintf(err->detail + length, sizeof err->detail - length, "; %s %s%s",
             enlarges ? "raise" : "lower", field, has_density ? " or lower params.density" : "");
    fields_blame(err, field);
}
