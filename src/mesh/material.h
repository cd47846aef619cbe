/* Materials and their textures. */
#pragma once

#include <stdint.h>

enum { MESH_MAX_TEXTURE_SIDE = 4096 };

enum mesh_wrap { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR, WRAP_COUNT };

/* RGBA8 with straight alpha, as the file stores it. The first row is at v = 0. */
struct mesh_texture {
    uint32_t width, height; /* 1 to 4096. */
    uint64_t first_texel;
};

/* Channels and colour spaces are glTF's. */
enum mesh_map_kind {
    MAP_BASE_COLOR,
    MAP_METALLIC_ROUGHNESS,
    MAP_NORMAL,
    MAP_OCCLUSION,
    MAP_EMISSIVE,
    MAP_SPECULAR,
    MAP_SPECULAR_COLOR,
    MAP_SHEEN_COLOR,
    MAP_SHEEN_ROUGHNESS,
    MAP_TRANSMISSION,
    MAP_THICKNESS,
    MAP_CLEARCOAT,
    MAP_CLEARCOAT_ROUGHNESS,
    MAP_CLEARCOAT_NORMAL,
    MAP_IRIDESCENCE,
    MAP_IRIDESCENCE_THICKNESS,
    MAP_ANISOTROPY,
    MAP_COUNT,
};

struct mesh_map {
    uint32_t texture;      /* One more than its index; 0 for no map. */
    uint32_t uv_set;       /* 0 or 1. */
    uint32_t wrap[2];      /* enum mesh_wrap, for u and v. */
    uint32_t nearest;      /* 1 when magnified without smoothing. */
    float transform[2][3]; /* Rows that take (u, v, 1) to the texture's u and v. */
};

enum mesh_alpha { ALPHA_OPAQUE, ALPHA_MASK, ALPHA_BLEND, ALPHA_COUNT };

enum mesh_material_flag {
    MATERIAL_ONE_SIDED = 1, /* The file says that back faces are not drawn. */
    MATERIAL_UNLIT = 2,
    MATERIAL_SRGB_COLORS = 4, /* Vertex colours are sRGB values, and blend as such. */
};

/* The factors of the KHR_materials extensions, under their names there. */
struct mesh_layers {
    float ior, specular, specular_color[3];
    float sheen_color[3], sheen_roughness;
    float clearcoat, clearcoat_roughness, clearcoat_normal_scale;
    float iridescence, iridescence_ior, iridescence_thickness[2]; /* Least and most, in nm. */
    float anisotropy, anisotropy_rotation;
    float transmission;
    float thickness;     /* In the file's units, with its node's scale. 0 for a thin wall. */
    float absorption[3]; /* For each of the file's units; light falls off as exp(-that * length). */
};

/* A glTF metallic-roughness material. Colours are linear; vertex colours multiply base_color. */
struct mesh_material {
    float base_color[4], emissive[3];
    float metallic, roughness, normal_scale, occlusion_strength, alpha_cutoff;
    struct mesh_layers layers;
    uint32_t alpha; /* enum mesh_alpha */
    uint32_t flags; /* enum mesh_material_flag */
    uint32_t name;  /* One more than its index among the file's materials; 0 if it is not one. */
    struct mesh_map maps[MAP_COUNT];
};

/* What a surface with no material is drawn with. It reads on white and on black. */
extern const struct mesh_material mesh_default_material;

/* The same in matte white, for a surface that vertex colours or a texture paint. */
struct mesh_material mesh_painted_material(void);

/* Brings each factor into the range that its extension allows. */
void mesh_layers_clamp(struct mesh_layers *layers);
