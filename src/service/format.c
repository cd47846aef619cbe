#include "service/format.h"

static bool is_opaque(const struct timeline *timeline)
{
    bool opaque = timeline->scene.background.a == 1;
    for (const struct track *track = timeline->tracks;
         track && track < timeline->tracks + timeline->track_count; track++)
        if (track->param.offset == offsetof(struct scene, background))
            for (size_t i = 0; i < track->key_count; i++)
                opaque = opaque && track->keys[i].value.color.a == 1;
    return opaque;
}

struct encoding format_encoding(const struct timeline *timeline)
{
    static const enum image_format formats[] = {
        [FORMAT_PNG] = IMAGE_PNG,   [FORMAT_ZIP] = IMAGE_ZIP,   [FORMAT_SHEET] = IMAGE_SHEET,
        [FORMAT_JPEG] = IMAGE_JPEG, [FORMAT_WEBP] = IMAGE_WEBP, [FORMAT_GIF] = IMAGE_GIF,
        [FORMAT_MP4] = IMAGE_MP4};
    const struct scene *scene = &timeline->scene;
    return (struct encoding){
        .format = scene_exports_geometry(scene) ? IMAGE_PNG : formats[scene->format],
        .width = (int)scene->width,
        .height = (int)scene->height,
        .opaque = is_opaque(timeline),
        .sequence = timeline->is_sequence,
        .frames = (int)scene->sequence.count,
        .first_frame = (int)scene->sequence.start,
        .columns = (int)scene->sequence.columns,
        .fps = scene->sequence.fps,
        .channels = scene->channels,
        .quality = (int)scene->quality,
    };
}

const char *format_media_type(const struct timeline *timeline)
{
    if (timeline->scene.format == FORMAT_STL)
        return "model/stl";
    if (timeline->scene.format == FORMAT_GLB)
        return "model/gltf-binary";
    return image_media_type(format_encoding(timeline).format);
}
