#include "import/gltf/animation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "import/gltf/accessor.h"

/* PATH_COUNT for what only an extension animates. */
static enum channel_path path_of(const json_t *target)
{
    static const char *const names[PATH_COUNT] = {"translation", "rotation", "scale", "weights"};
    enum channel_path path = 0;
    while (path < PATH_COUNT && strcmp(gltf_text(target, "path"), names[path]) != 0)
        path++;
    return json_object_get(target, "node") ? path : PATH_COUNT;
}

const bool *gltf_find_morphing_nodes(struct gltf *gltf)
{
    const json_t *animations = json_object_get(gltf->root, "animations");
    bool *morphing = gltf_alloc_each(gltf, "nodes", sizeof *morphing);
    for (size_t i = 0; i < json_array_size(animations); i++) {
        const json_t *channels = json_object_get(json_array_get(animations, i), "channels");
        for (size_t k = 0; k < json_array_size(channels); k++) {
            const json_t *target = json_object_get(json_array_get(channels, k), "target");
            uint64_t node = gltf_size(target, "node");
            if (path_of(target) == PATH_WEIGHTS &&
                node < json_array_size(json_object_get(gltf->root, "nodes")))
                morphing[node] = true;
        }
    }
    return morphing;
}

static enum interpolation interpolation_of(const json_t *sampler)
{
    const char *name = gltf_text(sampler, "interpolation");
    return strcmp(name, "STEP") == 0          ? INTERPOLATION_STEP
           : strcmp(name, "CUBICSPLINE") == 0 ? INTERPOLATION_CUBIC
                                              : INTERPOLATION_LINEAR;
}

/* Returns the place after the last number. */
static float *read_numbers(const struct accessor *accessor, float *numbers)
{
    for (uint64_t i = 0; i < accessor->count; i++) {
        double element[16];
        accessor_read(accessor, i, element, accessor->width);
        for (size_t k = 0; k < accessor->width; k++)
            *numbers++ = (float)element[k];
    }
    return numbers;
}

static bool add_channel(struct gltf *gltf, struct scene_graph *graph, const json_t *json,
                        const json_t *sampler)
{
    const json_t *target = json_object_get(json, "target");
    struct asset_channel channel = {path_of(target), interpolation_of(sampler), .width = 3};
    json_t *node;
    size_t index;
    if (gltf_extension(target, "KHR_animation_pointer"))
        builder_warn(gltf->builder, "what KHR_animation_pointer animates stays still");
    if (channel.path == PATH_COUNT)
        return true;
    if (!gltf_follow(gltf, "nodes", json_object_get(target, "node"), &node, &index))
        return false;
    channel.target = (uint32_t)index;
    if (channel.path == PATH_ROTATION)
        channel.width = 4;
    else if (channel.path == PATH_WEIGHTS)
        channel.width = scene_graph_node(graph, channel.target)->weights.count;
    if (channel.width == 0)
        return true;

    struct accessor times, values;
    if (!accessor_open(gltf, json_object_get(sampler, "input"), &times) ||
        !accessor_open(gltf, json_object_get(sampler, "output"), &values))
        return false;
    uint64_t size = times.count * times.width + values.count * values.width;
    channel.key_count = (uint32_t)times.count;
    if (times.width != 1 || size > UINT32_MAX || size != channel_size(&channel))
        return gltf_fail(gltf, "its values do not match its times");
    if (!gltf_count_unpacked(gltf, size * sizeof(float)))
        return false;

    float *keys = memory_alloc(size, sizeof *keys);
    read_numbers(&values, read_numbers(&times, keys));
    scene_graph_add_channel(graph, channel, keys);
    free(keys);
    return true;
}

/* The last time of any sampler, even one that moves nothing here. */
static bool find_duration(struct gltf *gltf, const json_t *samplers, double *duration)
{
    for (size_t i = 0; i < json_array_size(samplers); i++) {
        struct accessor times;
        double last = 0;
        if (!accessor_open(gltf, json_object_get(json_array_get(samplers, i), "input"), &times))
            return false;
        accessor_read(&times, times.count - 1, &last, 1);
        *duration = isfinite(last) ? fmax(*duration, last) : *duration;
    }
    return true;
}

void gltf_add_clips(struct gltf *gltf, struct scene_graph *graph)
{
    const json_t *animations = json_object_get(gltf->root, "animations");
    for (size_t i = 0; i < json_array_size(animations); i++) {
        const json_t *animation = json_array_get(animations, i);
        const json_t *samplers = json_object_get(animation, "samplers");
        const json_t *channels = json_object_get(animation, "channels");
        struct gltf_optional optional;
        double duration = 0;
        gltf_begin_optional(gltf, &optional);
        find_duration(gltf, samplers, &duration);
        scene_graph_add_clip(graph, gltf_text(animation, "name"), duration);
        for (size_t k = 0; k < json_array_size(channels); k++) {
            const json_t *channel = json_array_get(channels, k);
            add_channel(gltf, graph, channel,
                        json_array_get(samplers, gltf_size(channel, "sampler")));
        }
        char what[48];
        snprintf(what, sizeof what, "part of animation %zu", i);
        gltf_end_optional(gltf, &optional, what);
    }
}
