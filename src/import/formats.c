#include "import/formats.h"

#include "base/macros.h"
#include "base/text.h"

static const struct model_format formats[] = {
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
};

const struct model_format *model_format_of(const char *path)
{
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (text_ends_like(path, formats[i].extension))
            return &formats[i];
    return NULL;
}
