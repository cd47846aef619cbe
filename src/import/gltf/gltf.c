/* glTF 2.0, as JSON or as GLB. */
#include "import/gltf/attributes.h"
#include "import/gltf/buffers.h"
#include "import/gltf/maps.h"
#include "import/gltf/open.h"
#include "import/gltf/scene.h"

static bool read_gltf(const struct source *source, struct builder *builder, struct error *err)
{
    struct gltf gltf = {.source = source, .builder = builder, .err = err};
    bool ok = gltf_open(&gltf);
    if (ok)
        gltf_find_files(&gltf);
    if (ok && !source->dry_run) {
        gltf.buffers = gltf_alloc_each(&gltf, "buffers", sizeof *gltf.buffers);
        gltf.views = gltf_alloc_each(&gltf, "bufferViews", sizeof *gltf.views);
        gltf.dracos = gltf_alloc_each(&gltf, "bufferViews", sizeof *gltf.dracos);
        gltf.images = gltf_alloc_each(&gltf, "images", sizeof *gltf.images);
        gltf.materials = gltf_alloc_each(&gltf, "materials", sizeof *gltf.materials);
        builder_set_unit(builder, 1);
        gltf_name_materials(&gltf);
        ok = gltf_maps_expect(&gltf) && gltf_scene_read(&gltf);
    }
    gltf_finish(&gltf);
    return ok;
}

const struct reader gltf_reader = {"gltf", "glTF and GLB", AXIS_Y, gltf_match, read_gltf};
