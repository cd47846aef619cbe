/* One material as an MTL file states it, and what exporters mean by that. For mtl.c alone. */
#pragma once

#include "import/obj/mtl.h"

enum mtl_slot {
    SLOT_COLOR,
    SLOT_OPACITY,
    SLOT_NORMAL,
    SLOT_BUMP,
    SLOT_EMISSION,
    SLOT_ROUGHNESS,
    SLOT_METALLIC,
    SLOT_COUNT,
};

struct mtl_map {
    struct word path; /* Empty for no map. */
    double scale[2], offset[2], strength;
    bool clamp;
};

enum mtl_dialect {
    DIALECT_PLAIN,   /* Colours are sRGB, and Kd tints map_Kd. */
    DIALECT_PREVIEW, /* Beside a map, Kd is only a stand-in for it. */
    DIALECT_BLENDER, /* As DIALECT_PREVIEW, with linear colours, and Ns made from roughness. */
};

/* Numbers that the file leaves out are NaN. */
struct mtl_material {
    const struct source_file *file;
    enum mtl_dialect dialect;
    double kd[3], ks[3], ke[3];
    double d, tr, ns, ni, pr, pm, illum;
    struct mtl_map maps[SLOT_COUNT];

    struct word name;
    uint32_t listed;       /* Its mesh_material.name; 0 until a primitive uses it. */
    uint32_t plain_ids[2]; /* What stands in when it gives no look: unpainted, and painted. */
    uint32_t ids[MTL_USAGE_COUNT];
    bool resolved[MTL_USAGE_COUNT], textured[MTL_USAGE_COUNT];
};

/* Calls texture_expect for each of the material's maps. */
bool mtl_material_expect(const struct mtl_library *library, const struct mtl_material *mtl,
                         struct error *err);

/* Whether the file seems to mean the material to be invisible. */
bool mtl_material_hides(const struct mtl_material *mtl);

/* Adds the material to the builder, and sets its `ids` and `textured` for that usage. The id is 0
 * when the default material should be drawn instead. */
bool mtl_material_build(const struct mtl_library *library, struct mtl_material *mtl, unsigned usage,
                        struct error *err);
