#include "import/threemf/print_job.h"

#include <stdio.h>

#include "import/texture/texture.h"

enum { MAX_PLATES = 100 };

static const struct source_file *find_of_plate(const struct package *package, unsigned plate,
                                               const char *extension)
{
    char path[64];
    snprintf(path, sizeof path, "Metadata/plate_%u.%s", plate, extension);
    return package_file(package, path);
}

/* Sets the picture of each plate that was sliced, and returns the number of the last. A job may
 * also carry pictures of the project's other plates. */
static unsigned find_pictures(const struct package *package,
                              const struct source_file *pictures[MAX_PLATES + 1])
{
    unsigned last = 0;
    for (unsigned plate = 1; plate <= MAX_PLATES; plate++) {
        pictures[plate] =
            find_of_plate(package, plate, "gcode") ? find_of_plate(package, plate, "png") : NULL;
        last = pictures[plate] ? plate : last;
    }
    static const char *const others[] = {"Metadata/plate_1.png", "Metadata/thumbnail.png"};
    for (size_t i = 0; !last && i < LENGTH(others); i++) {
        pictures[1] = package_file(package, others[i]);
        last = pictures[1] != NULL;
    }
    return last;
}

bool print_job_is_all_there_is(const struct document *document)
{
    const struct source_file *pictures[MAX_PLATES + 1];
    return !document->triangle_count && package_is_sliced(&document->package) &&
           find_pictures(&document->package, pictures) > 0;
}

static bool add_rectangle(struct builder *builder, uint32_t texture, struct error *err)
{
    struct mesh_texture size;
    builder_texels(builder, texture, &size);
    struct mesh_material material = {{1, 1, 1, 1},
                                     .layers = mesh_default_material.layers,
                                     .alpha = ALPHA_BLEND,
                                     .flags = MATERIAL_UNLIT};
    material.maps[MAP_BASE_COLOR] = (struct mesh_map){texture, .wrap = {WRAP_CLAMP, WRAP_CLAMP},
                                                      .transform = {{1, 0, 0}, {0, 1, 0}}};
    double side = MAX(size.width, size.height);
    struct corner corners[4];
    for (size_t i = 0; i < 4; i++) {
        float u = i == 1 || i == 2, v = i < 2;
        struct vec position = {(2.0 * u - 1) * size.width / side,
                               (1 - 2.0 * v) * size.height / side, 0};
        corners[i] = (struct corner){.position = builder_position(builder, position),
                                     .uv = builder_uv(builder, (float[4]){u, v})};
    }
    return builder_face(builder, corners, 4,
                        (struct face_style){.material = builder_material(builder, &material)}, err);
}

bool print_job_build(const struct document *document, struct error *err)
{
    struct builder *builder = document->builder;
    const struct source_file *pictures[MAX_PLATES + 1];
    unsigned count = find_pictures(&document->package, pictures);
    builder_set_format(builder, "3mf", AXIS_Y);
    builder_set_picture(builder);
    builder_set_plates(builder, count);
    builder_warn(builder, "this is a sliced print job with no mesh; its own picture is shown");
    for (unsigned plate = 1; plate <= count; plate++) {
        const struct source_file *file = pictures[plate];
        uint32_t texture = 0;
        if (file &&
            !texture_load(document->source, builder, file->name, file->bytes, &texture, err))
            return false;
        if (!texture)
            continue;
        uint32_t part = builder_name(builder, LIST_PARTS, file->name);
        builder_set_part(builder, part);
        builder_put_on_plate(builder, part, plate);
        if (!add_rectangle(builder, texture, err))
            return false;
    }
    return true;
}
