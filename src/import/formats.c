#include "import/formats.h"

#include "base/text.h"

const struct model_format model_formats[] = {
    {".glb", "gltf", .has_side_files = true},
    {".gltf", "gltf", .has_side_files = true},
    {".3mf", "3mf", .has_side_files = false},
    {".obj", "obj", .has_side_files = true},
    {".fbx", "fbx", .has_side_files = true},
    {".dae", "dae", .has_side_files = true},
    {".ply", "ply", .has_side_files = true},
    {".off", "off", .has_side_files = false},
    {".stl", "stl", .has_side_files = false},
    {".3ds", "3ds", .has_side_files = true, .is_source = true},
    {".step", "step", .is_source = true},
    {".stp", "step", .is_source = true},
    {".zip", "zip", .is_archive = true},
    {0},
};

const struct model_format *model_format_of(const char *path)
{
    for (const struct model_format *format = model_formats; format->extension; format++)
        if (text_ends_like(path, format->extension))
            return format;
    return NULL;
}
