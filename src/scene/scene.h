/* Everything that decides one frame, typed and checked. Holds no pointers, so it travels to a
 * worker as it is. A number, vector or colour that is unset holds NAN. */
#pragma once

#include "asset/asset.h"
#include "effect/effect.h"

enum { UP_AUTO }; /* The rest are one more than an enum mesh_axis. */
enum fit { FIT_EFFECT, FIT_MODEL, FIT_SPHERE, FIT_TURNTABLE };
enum camera_projection { PROJECTION_PERSPECTIVE, PROJECTION_ORTHOGRAPHIC };
enum lighting { LIGHTING_STUDIO, LIGHTING_UNLIT };
enum detail { DETAIL_AUTO, DETAIL_FULL };
enum format {
    FORMAT_PNG,
    FORMAT_ZIP,
    FORMAT_SHEET,
    FORMAT_JPEG,
    FORMAT_WEBP,
    FORMAT_GIF,
    FORMAT_MP4,
    FORMAT_STL,
    FORMAT_GLB
};
enum on_error { ON_ERROR_JSON, ON_ERROR_IMAGE };
enum easing { EASING_LINEAR, EASING_SMOOTH, EASING_IN, EASING_OUT, EASING_HOLD };

/* Angles are in degrees; eye and target in the file's coordinates. */
struct camera {
    double yaw, pitch, roll, zoom, fov;
    enum fit fit;
    enum camera_projection projection;
    struct vec eye, target;
};

struct material_override {
    struct color color;
    double metallic, roughness;
};

#define ENVIRONMENT_FIELD "light.environment"
#define STUDIO_NAME "studio"
enum { STUDIO_INDEX };

struct light {
    char environment[ASSET_NAME_SIZE];
    uint32_t index;  /* Of that environment, once a job has found it; see environments.h. */
    double rotation; /* Degrees about the up axis, in the direction of camera.yaw. */
};

/* The ball that an effect acts in, in the file's coordinates at the rest pose. */
struct region {
    struct vec center; /* Unset for everywhere. */
    double radius, softness;
    bool invert;
};

struct sequence {
    int64_t frames, start, count;
    int64_t columns;
    double fps, turns;
    enum easing easing;
    enum auto_boolean showcase;
    bool loop;
};

struct scene {
    char mesh[MESH_NAME_SIZE], version[65];
    bool strict;
    char preset[65]; /* Its fields have been added to the request already. */
    enum on_error on_error;

    /* What the request chooses from each of the first mesh's lists, or "". `chosen` holds the
     * indices once the request is bound to the mesh, and NO_INDEX for no choice. A plate
     * is bound as a choice of parts; see CHOOSE_PLATE. */
    char names[LIST_COUNT][ASSET_NAME_SIZE];
    uint32_t chosen[LIST_COUNT];
    int64_t plate;

    int effect; /* Its id. */
    struct effect_values params;
    struct region region;
    double time;
    int64_t seed;
    int up;
    struct camera camera;
    int64_t width, height;
    struct color background;
    struct material_override material;
    enum lighting lighting;
    struct light light;
    double exposure, glow, shadow, occlusion, grid;
    bool antialias;
    enum detail detail;
    enum format format;
    int channels; /* As image/dataset.h has them. */
    int64_t quality;
    struct sequence sequence; /* One frame, for a still. */
};

/* The request's fields by dotted name, except `effect`, `params` and `sequence.animate`. */
extern const struct param_table scene_fields;

extern const char *const scene_easings[];

/* Gives every field its default, and zeroes the rest. */
void scene_init(struct scene *scene);

/* Whether the reply is triangles and not pixels. */
bool scene_exports_geometry(const struct scene *scene);

/* Whether anything shows on the ground. */
bool scene_has_ground(const struct scene *scene);

struct effect_inputs scene_effect_inputs(const struct scene *scene, const struct mesh_info *info);
