#include "asset/pose.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* A node rests at its largest scale in a clip if that is this many times larger or smaller than its
 * saved scale. */
#define SCALE_GAP 10

/* A node's own transform while a clip is applied. */
struct local {
    struct trs trs;
    bool changed;
};

/* For a cubic channel, `slot` -1 is the key's in-tangent and 1 its out-tangent. */
static const float *key_value(const struct asset *asset, const struct asset_channel *channel,
                              size_t key, int slot)
{
    size_t index =
        channel->interpolation == INTERPOLATION_CUBIC ? 3 * key + (size_t)(slot + 1) : key;
    return asset->keys + channel->first_key + channel->key_count + index * channel->width;
}

/* The last key at or before the time, or else the first. */
static size_t find_key(const float *times, size_t count, double time)
{
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(times[middle] <= time ? &low : &high) = middle;
    }
    return low;
}

/* The factors of spherical linear interpolation, the shorter way round. */
static void slerp_factors(const float from[4], const float to[4], double share, double factors[2])
{
    double dot = 0, from_square = 0, to_square = 0;
    for (size_t i = 0; i < 4; i++) {
        dot += (double)from[i] * to[i];
        from_square += (double)from[i] * from[i];
        to_square += (double)to[i] * to[i];
    }
    double from_length = fmax(sqrt(from_square), 1e-30), to_length = fmax(sqrt(to_square), 1e-30);
    double angle = fmax(acos(fmin(fabs(dot) / (from_length * to_length), 1)), 1e-6);
    factors[0] = sin(angle * (1 - share)) / sin(angle) / from_length;
    factors[1] = copysign(sin(angle * share) / sin(angle) / to_length, dot);
}

static void sample(const struct asset *asset, const struct asset_channel *channel, double time,
                   double *value)
{
    /* Keys have the times of floats, so a frame at 1/3 s reaches the key that was meant for it. */
    const float *times = asset->keys + channel->first_key;
    size_t key = find_key(times, channel->key_count, (float)time),
           next = MIN(key + 1, channel->key_count - 1);
    double span = (double)times[next] - times[key];
    double t = span > 0 && channel->interpolation != INTERPOLATION_STEP
                   ? CLAMP((time - times[key]) / span, 0, 1)
                   : 0;

    const float *from = key_value(asset, channel, key, 0), *to = key_value(asset, channel, next, 0);
    const float *out = key_value(asset, channel, key, 1), *in = key_value(asset, channel, next, -1);
    double factors[4] = {1 - t, t};
    if (channel->interpolation == INTERPOLATION_CUBIC) {
        factors[1] = t * t * (3 - 2 * t);
        factors[0] = 1 - factors[1];
        factors[2] = span * t * (1 - t) * (1 - t);
        factors[3] = span * t * t * (t - 1);
    } else if (channel->path == PATH_ROTATION) {
        slerp_factors(from, to, t, factors);
    }
    for (size_t i = 0; i < channel->width; i++)
        value[i] =
            factors[0] * from[i] + factors[1] * to[i] + factors[2] * out[i] + factors[3] * in[i];
}

static void apply_channel(struct pose *pose, struct local *locals,
                          const struct asset_channel *channel, double time)
{
    if (channel->path == PATH_WEIGHTS) {
        sample(pose->asset, channel, time, pose->weights + channel->target);
        return;
    }
    struct trs *trs = &locals[channel->target].trs;
    locals[channel->target].changed = true;
    sample(pose->asset, channel, time,
           (double *[]){trs->translation, trs->rotation, trs->scale}[channel->path]);
}

/* The area that a scale gives the largest face of a unit cube. */
static double largest_face(double x, double y, double z)
{
    return fmax(fabs(x * y), fmax(fabs(y * z), fabs(z * x)));
}

static void apply_rest_scale(const struct asset *asset, struct local *locals,
                             const struct asset_channel *channel)
{
    if (channel->path != PATH_SCALE)
        return;
    const float *largest = NULL;
    double face = 0;
    for (size_t key = 0; key < channel->key_count; key++) {
        const float *value = key_value(asset, channel, key, 0);
        if (largest_face(value[0], value[1], value[2]) > face) {
            face = largest_face(value[0], value[1], value[2]);
            largest = value;
        }
    }
    struct local *local = &locals[channel->target];
    double *scale = local->trs.scale;
    double saved = largest_face(scale[0], scale[1], scale[2]);
    if (!largest || fmax(face, saved) <= SCALE_GAP * SCALE_GAP * fmin(face, saved))
        return;
    local->changed = true;
    for (size_t axis = 0; axis < 3; axis++)
        scale[axis] = largest[axis];
}

struct transform pose_transform(const struct pose *pose, const struct attachment *attachment)
{
    return attachment->node == NO_INDEX
               ? attachment->transform
               : transform_compose(&pose->nodes[attachment->node], &attachment->transform);
}

/* A time that is NAN gives the clip's rest pose. */
static void init(struct pose *pose, const struct asset *asset, uint32_t clip, double time)
{
    *pose = (struct pose){
        .asset = asset,
        .clip = clip,
        .nodes = memory_alloc(asset->node_count, sizeof *pose->nodes),
        .joints = memory_alloc(asset->joint_count, sizeof *pose->joints),
        .weights = memory_alloc(asset->weight_count, sizeof *pose->weights),
    };
    struct local *locals = memory_alloc(asset->node_count, sizeof *locals);
    for (size_t i = 0; i < asset->node_count; i++)
        locals[i].trs = asset->nodes[i].trs;
    for (size_t i = 0; i < asset->weight_count; i++)
        pose->weights[i] = asset->weights[i];

    struct range channels = clip == NO_INDEX ? (struct range){0} : asset->clips[clip].channels;
    for (size_t i = channels.first; i < channels.first + channels.count; i++) {
        if (isnan(time))
            apply_rest_scale(asset, locals, &asset->channels[i]);
        else
            apply_channel(pose, locals, &asset->channels[i], time);
    }

    for (size_t i = 0; i < asset->node_count; i++) {
        struct transform parent = pose_transform(pose, &asset->nodes[i].parent);
        struct transform local =
            locals[i].changed ? transform_from_trs(&locals[i].trs) : asset->nodes[i].rest;
        pose->nodes[i] = transform_compose(&parent, &local);
    }
    for (size_t i = 0; i < asset->joint_count; i++)
        pose->joints[i] = pose_transform(pose, &asset->joints[i]);
    free(locals);
}

void pose_init(struct pose *pose, const struct asset *asset, uint32_t clip, double time)
{
    double duration = clip == NO_INDEX ? 0 : asset->clips[clip].duration;
    init(pose, asset, clip, duration > 0 ? time - duration * floor(time / duration) : 0);
}

void pose_init_rest(struct pose *pose, const struct asset *asset, uint32_t clip)
{
    init(pose, asset, clip, NAN);
}

void pose_finish(struct pose *pose)
{
    free(pose->nodes);
    free(pose->joints);
    free(pose->weights);
    *pose = (struct pose){0};
}

struct vec pose_centre(const struct pose *pose, const struct placement *placement)
{
    struct transform world = pose_transform(pose, &placement->attachment);
    return transform_point(&world, pose->asset->meshes[placement->mesh].info.centre);
}

static bool is_collapsed(const struct transform *transform)
{
    struct transform faces = transform_for_normals(transform);
    return vec_dot(faces.x, faces.x) + vec_dot(faces.y, faces.y) + vec_dot(faces.z, faces.z) == 0;
}

bool pose_hides(const struct pose *pose, const struct placement *placement)
{
    for (size_t i = 0; i < placement->joints.count; i++)
        if (!is_collapsed(&pose->joints[placement->joints.first + i]))
            return false;
    struct transform world = pose_transform(pose, &placement->attachment);
    return placement->joints.count > 0 || is_collapsed(&world);
}

enum handedness pose_handedness(const struct pose *pose, const struct placement *placement,
                                const struct mesh *mesh)
{
    size_t mirrored = 0, count = mesh->bindings ? placement->joints.count : 0;
    for (size_t i = 0; i < count; i++)
        mirrored += transform_mirrors(&pose->joints[placement->joints.first + i]);
    if (count > 0)
        return mirrored == 0       ? HANDEDNESS_KEPT
               : mirrored == count ? HANDEDNESS_MIRRORED
                                   : HANDEDNESS_MIXED;
    struct transform world = pose_transform(pose, &placement->attachment);
    return transform_mirrors(&world) ? HANDEDNESS_MIRRORED : HANDEDNESS_KEPT;
}
