#include "import/assimp/track.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

/* Channels are linear, so samples are added between keys until they are this close to the curves:
 * in a quaternion, a scale or a weight, and as a share of the distance that the node moves. */
#define TOLERANCE 2e-5
#define SHORTEST_SPAN (1.0 / 240)

/* Keys this close are the frames of a baked animation. A rotation takes the shortest way between
 * those, since their Euler angles may jump. */
#define BAKED_SPAN (1.0 / 23)

/* A span in which an angle changes by more degrees is always split: it may hide a whole turn. */
enum { MAX_ANGLE_STEP = 90 };

/* Animations may take a few seconds, and a quarter of the parser's memory. */
enum { MAX_WORK = 400000000, WORK_PER_MIB = 1 << 16, ROW_WORK_PER_NUMBER = 4 };

/* Where the three paths lie in a sample of a node. */
enum { AT_TRANSLATION = 0, AT_ROTATION = 3, AT_SCALE = 7, TRS_WIDTH = 10 };

struct sampler {
    struct clip_builder *clip;
    const struct track *track;
    size_t width;
    double *inputs;     /* The value of each curve. */
    double *probes[3];  /* Samples. */
    double reach;       /* How far the node has been from its first sample. */
    struct buffer rows; /* double: a time, then a sample. */
};

static void clear_tracks(struct clip_builder *clip)
{
    for (size_t i = 0; i < BUFFER_COUNT(&clip->tracks, struct track); i++) {
        struct track *track = &BUFFER_ITEMS(&clip->tracks, struct track)[i];
        for (size_t k = 0; k < track->curve_count; k++)
            free(track->curves[k].keys);
        free(track->curves);
        clip->track_of_node[track->node] = 0;
    }
    clip->tracks.size = 0;
}

void clip_builder_init(struct clip_builder *clip, const struct assimp_scene *scene)
{
    *clip = (struct clip_builder){
        scene->graph, scene->model.builder,
        .work_left = MIN(scene->model.source->limits->memory_mb * WORK_PER_MIB, MAX_WORK)};
}

void clip_builder_finish(struct clip_builder *clip)
{
    clear_tracks(clip);
    buffer_finish(&clip->tracks);
    free(clip->track_of_node);
}

bool clip_afford(struct clip_builder *clip, uint64_t count)
{
    clip->work_left -= (int64_t)MIN(count, (uint64_t)MAX_WORK + 1);
    if (clip->work_left < 0)
        builder_warn(clip->builder, "the animations have too many keys, so part of them is left "
                                    "out; export fewer or shorter ones");
    return clip->work_left >= 0;
}

struct track *clip_track(struct clip_builder *clip, struct track track, const double *rest)
{
    uint32_t number = track.node < clip->node_count ? clip->track_of_node[track.node] : 0;
    if (!clip_afford(clip, number ? 1 : KEY_WORK * track.curve_count))
        return NULL;
    if (number)
        return &BUFFER_ITEMS(&clip->tracks, struct track)[number - 1];

    if (track.node >= clip->node_count) {
        size_t count = 2 * (size_t)track.node + 1;
        clip->track_of_node = memory_resize(clip->track_of_node, count, sizeof(uint32_t));
        memset(clip->track_of_node + clip->node_count, 0,
               (count - clip->node_count) * sizeof(uint32_t));
        clip->node_count = count;
    }
    track.curves = memory_alloc(track.curve_count, sizeof *track.curves);
    for (size_t i = 0; i < track.curve_count; i++)
        track.curves[i].rest = rest[i];
    *BUFFER_PUSH(&clip->tracks, struct track) = track;
    clip->track_of_node[track.node] = (uint32_t)BUFFER_COUNT(&clip->tracks, struct track);
    return &BUFFER_ITEMS(&clip->tracks, struct track)[clip->track_of_node[track.node] - 1];
}

void clip_warn_damaged(struct clip_builder *clip)
{
    builder_warn(
        clip->builder,
        "part of an animation is left out: its keys are missing, out of order or not finite");
}

static bool is_finite(struct curve_point point)
{
    return isfinite((float)point.time) && isfinite((float)point.value);
}

void clip_set_curve(struct clip_builder *clip, struct curve *curve, struct curve_key *keys,
                    size_t count)
{
    bool ok = true;
    for (size_t i = 0; i < count; i++)
        ok &= is_finite(keys[i].at) && (i == 0 || keys[i].at.time >= keys[i - 1].at.time);
    if (!ok)
        clip_warn_damaged(clip);
    free(curve->keys);
    curve->keys = keys;
    curve->count = ok ? count : 0;
}

static double bezier(double a, double b, double c, double d, double s)
{
    double r = 1 - s;
    return r * r * (r * a + 3 * s * b) + s * s * (3 * r * c + s * d);
}

/* The parameter at which a Bezier from 0 to 1, with inner points `b` and `c`, reaches `share`. */
static double solve_bezier(double b, double c, double share)
{
    double low = 0, high = 1, s = share;
    for (int i = 0; i < 30; i++) {
        double error = bezier(0, b, c, 1, s) - share;
        if (fabs(error) < 1e-7)
            break;
        *(error < 0 ? &low : &high) = s;
        s = (low + high) / 2;
    }
    return s;
}

/* At a step, `before` gives the value that the curve arrives with. */
static double curve_value(const struct curve *curve, double time, bool before)
{
    if (curve->count == 0)
        return curve->rest;
    size_t passed = 0;
    for (size_t end = curve->count; passed < end;) {
        size_t middle = (passed + end) / 2;
        double at = curve->keys[middle].at.time;
        if (before ? at < time : at <= time)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed == 0 || passed == curve->count)
        return curve->keys[passed ? passed - 1 : 0].at.value;

    const struct curve_key *key = &curve->keys[passed - 1];
    struct curve_point from = key->at, to = key[1].at;
    double span = to.time - from.time, share = (time - from.time) / span;
    if (key->segment == SEGMENT_STEP || key->segment == SEGMENT_STEP_NEXT)
        return key->segment == SEGMENT_STEP ? from.value : to.value;
    if (share == 1)
        return to.value;
    if (key->segment == SEGMENT_LINEAR)
        return from.value + (to.value - from.value) * share;
    double b = (key->controls[0].time - from.time) / span,
           c = (key->controls[1].time - from.time) / span;
    return bezier(from.value, key->controls[0].value, key->controls[1].value, to.value,
                  solve_bezier(CLAMP(b, 0, 1), CLAMP(c, 0, 1), share));
}

static void trs_to_sample(const struct trs *trs, double *sample)
{
    memcpy(sample + AT_TRANSLATION, trs->translation, sizeof trs->translation);
    memcpy(sample + AT_ROTATION, trs->rotation, sizeof trs->rotation);
    memcpy(sample + AT_SCALE, trs->scale, sizeof trs->scale);
}

static bool evaluate(struct sampler *sampler, double time, bool before, double *sample)
{
    const struct track *track = sampler->track;
    double *values = track->to_trs ? sampler->inputs : sample;
    for (size_t i = 0; i < track->curve_count; i++)
        values[i] = curve_value(&track->curves[i], time, before);
    if (track->to_trs) {
        struct trs trs = track->to_trs(values, track->context);
        trs_to_sample(&trs, sample);
    }
    return clip_afford(sampler->clip, track->curve_count + sampler->width);
}

static size_t row_count(const struct sampler *sampler)
{
    return BUFFER_COUNT(&sampler->rows, double) / (sampler->width + 1);
}

static double *row_at(const struct sampler *sampler, size_t index)
{
    return BUFFER_ITEMS(&sampler->rows, double) + index * (sampler->width + 1);
}

static void add_row(struct sampler *sampler, double time, const double *sample)
{
    clip_afford(sampler->clip, ROW_WORK_PER_NUMBER * (sampler->width + 1));
    *BUFFER_PUSH(&sampler->rows, double) = time;
    buffer_append(&sampler->rows, sample, sampler->width * sizeof *sample);
}

/* -1 when two samples have quaternions of opposite signs, else 1. */
static double rotation_sign(const double *a, const double *b)
{
    double dot = 0;
    for (size_t i = AT_ROTATION; i < AT_SCALE; i++)
        dot += a[i] * b[i];
    return dot < 0 ? -1 : 1;
}

static bool is_rotation(const struct sampler *sampler, size_t place)
{
    return sampler->track->to_trs && place >= AT_ROTATION && place < AT_SCALE;
}

/* Moves `guess` halfway to `from`, as a channel would. */
static void halve(const struct sampler *sampler, const double *from, double *guess)
{
    double sign = sampler->track->to_trs ? rotation_sign(from, guess) : 1, square = 0;
    for (size_t i = 0; i < sampler->width; i++) {
        guess[i] = (from[i] + (is_rotation(sampler, i) ? sign : 1) * guess[i]) / 2;
        square += is_rotation(sampler, i) ? guess[i] * guess[i] : 0;
    }
    for (size_t i = AT_ROTATION; square > 0 && i < AT_SCALE; i++)
        guess[i] /= sqrt(square);
}

static bool is_near(struct sampler *sampler, const double *truth, const double *guess)
{
    bool is_node = sampler->track->to_trs, near = true;
    double sign = is_node ? rotation_sign(truth, guess) : 1;
    for (size_t i = 0; is_node && i < AT_ROTATION; i++)
        sampler->reach = fmax(sampler->reach, fabs(truth[i] - row_at(sampler, 0)[1 + i]));
    for (size_t i = 0; i < sampler->width; i++) {
        double unit = is_node && i < AT_ROTATION ? sampler->reach + 1e-6 * fabs(truth[i]) : 1;
        near &=
            !(fabs(truth[i] - (is_rotation(sampler, i) ? sign : 1) * guess[i]) > TOLERANCE * unit);
    }
    return near;
}

/* Whether a channel follows the curves from the last row to `end`. It is tried at the middle and,
 * since an ease in and out passes through that, at a quarter. */
static bool is_straight(struct sampler *sampler, double end, const double *sample)
{
    const double *last = row_at(sampler, row_count(sampler) - 1);
    for (size_t i = 0; i < sampler->track->curve_count; i++) {
        const struct curve *curve = &sampler->track->curves[i];
        if (curve->is_angle && fabs(curve_value(curve, end, true) -
                                    curve_value(curve, last[0], false)) > MAX_ANGLE_STEP)
            return false;
    }
    double *guess = sampler->probes[1], *truth = sampler->probes[2];
    memcpy(guess, sample, sampler->width * sizeof *guess);
    for (int i = 0; i < 2; i++) {
        end = (last[0] + end) / 2;
        halve(sampler, last + 1, guess);
        if (!evaluate(sampler, end, false, truth) || !is_near(sampler, truth, guess))
            return false;
    }
    return true;
}

/* Adds rows after the last one, up to and including one at `end`. */
static bool sample_until(struct sampler *sampler, double end, bool refine)
{
    double *sample = sampler->probes[0];
    for (double step = INFINITY;;) {
        double start = *row_at(sampler, row_count(sampler) - 1), time = fmin(start + step, end);
        if (!evaluate(sampler, time, true, sample))
            return false;
        step = time - start;
        if (refine && step > SHORTEST_SPAN && !is_straight(sampler, time, sample)) {
            step /= 2;
            continue;
        }
        add_row(sampler, time, sample);
        if (time == end)
            return true;
        step *= 1.5;
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool same_times(const struct curve *a, const struct curve *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->keys[i].at.time == b->keys[i].at.time;
    return same;
}

/* The clip's two ends, and the times of the keys between them, in order. */
static void list_times(const struct track *track, double start, double end, struct buffer *times)
{
    buffer_append(times, (double[]){start, end}, 2 * sizeof(double));
    for (size_t i = 0; i < track->curve_count; i++) {
        const struct curve *curve = &track->curves[i];
        if (i > 0 && same_times(curve, curve - 1))
            continue;
        for (size_t k = 0; k < curve->count; k++)
            if (curve->keys[k].at.time > start && curve->keys[k].at.time < end)
                *BUFFER_PUSH(times, double) = curve->keys[k].at.time;
    }
    qsort(times->data, BUFFER_COUNT(times, double), sizeof(double), compare_times);
}

/* A step becomes two rows with one time. */
static bool sample_track(struct sampler *sampler, const double *times, size_t count)
{
    double *sample = sampler->probes[0];
    for (size_t i = 0; i < count; i++) {
        double span = i ? times[i] - times[i - 1] : 0;
        if (i > 0 && span == 0)
            continue;
        if ((i > 0 &&
             !sample_until(sampler, times[i], span > BAKED_SPAN && !sampler->track->keys_only)) ||
            !evaluate(sampler, times[i], false, sample))
            return false;
        if (i == 0 || memcmp(sample, row_at(sampler, row_count(sampler) - 1) + 1,
                             sampler->width * sizeof *sample) != 0)
            add_row(sampler, times[i], sample);
    }
    return true;
}

/* What never changes takes one key, or none if it is the node's own `rest`. */
static void add_channel(const struct sampler *sampler, enum channel_path path, size_t first,
                        size_t width, const double *rest, double start)
{
    size_t count = row_count(sampler), size = width * sizeof(double);
    const double *opening = row_at(sampler, 0) + 1 + first;
    bool changes = false;
    for (size_t i = 1; i < count && !changes; i++)
        changes = memcmp(row_at(sampler, i) + 1 + first, opening, size) != 0;
    if (!changes && rest && memcmp(rest + first, opening, size) == 0)
        return;
    count = changes ? count : 1;
    float *keys = memory_alloc(count, (1 + width) * sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        keys[i] = (float)(*row_at(sampler, i) - start);
        for (size_t k = 0; k < width; k++)
            keys[count + i * width + k] = (float)row_at(sampler, i)[1 + first + k];
    }
    scene_graph_add_channel(sampler->clip->graph,
                            (struct asset_channel){path, INTERPOLATION_LINEAR, sampler->track->node,
                                                   (uint32_t)width, 0, (uint32_t)count},
                            keys);
    free(keys);
}

static void add_channels(const struct sampler *sampler, double start)
{
    if (!sampler->track->to_trs) {
        add_channel(sampler, PATH_WEIGHTS, 0, sampler->width, NULL, start);
        return;
    }
    double rest[TRS_WIDTH];
    trs_to_sample(&scene_graph_node(sampler->clip->graph, sampler->track->node)->trs, rest);
    add_channel(sampler, PATH_TRANSLATION, AT_TRANSLATION, 3, rest, start);
    add_channel(sampler, PATH_ROTATION, AT_ROTATION, 4, rest, start);
    add_channel(sampler, PATH_SCALE, AT_SCALE, 3, rest, start);
}

static void bake(struct clip_builder *clip, const struct track *track, double start, double end)
{
    struct sampler sampler = {clip, track, track->to_trs ? TRS_WIDTH : track->curve_count,
                              .inputs = memory_alloc(track->curve_count, sizeof(double))};
    for (size_t i = 0; i < LENGTH(sampler.probes); i++)
        sampler.probes[i] = memory_alloc(sampler.width, sizeof(double));
    struct buffer times = {0};
    list_times(track, start, end, &times);
    if (sample_track(&sampler, BUFFER_ITEMS(&times, double), BUFFER_COUNT(&times, double)))
        add_channels(&sampler, start);
    buffer_finish(&times);
    buffer_finish(&sampler.rows);
    for (size_t i = 0; i < LENGTH(sampler.probes); i++)
        free(sampler.probes[i]);
    free(sampler.inputs);
}

void clip_end(struct clip_builder *clip, const char *name, double start, double end)
{
    const struct track *tracks = BUFFER_ITEMS(&clip->tracks, struct track);
    size_t count = BUFFER_COUNT(&clip->tracks, struct track);
    double first = INFINITY, last = -INFINITY;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < tracks[i].curve_count; k++) {
            const struct curve *curve = &tracks[i].curves[k];
            if (curve->count == 0)
                continue;
            first = fmin(first, curve->keys[0].at.time);
            last = fmax(last, curve->keys[curve->count - 1].at.time);
        }
    if (first <= last) {
        start = isfinite(start) ? start : first;
        end = fmax(isfinite(end) ? end : last, start);
        scene_graph_add_clip(clip->graph, name, end - start);
        for (size_t i = 0; i < count; i++)
            bake(clip, &tracks[i], start, end);
    }
    clear_tracks(clip);
}
