#include "scene/scene.h"

#include <string.h>

#include "base/macros.h"

#define S struct scene
#define FAR 1e15

static const char *const ups[] = {"auto", "x", "y", "z", "-x", "-y", "-z", NULL};
static const char *const fits[] = {"effect", "model", "sphere", "turntable", NULL};
static const char *const projections[] = {"perspective", "orthographic", NULL};
static const char *const lightings[] = {"studio", "unlit", NULL};
static const char *const details[] = {"auto", "full", NULL};
static const char *const formats[] = {"png", "zip", "sheet", "jpeg", "webp",
                                      "gif", "mp4", "stl",   "glb",  NULL};
static const char *const channels[] = {"color", "depth", "normal", "part", NULL};
static const char *const on_errors[] = {"json", "image", NULL};
const char *const scene_easings[] = {"linear", "smooth", "in", "out", "hold", NULL};

static const struct param fields[] = {
    {"mesh", MESH(S, mesh), NULL,
     "The name of a stored mesh or a demo, or a path under --mesh-dir or --mesh-url."},
    {"version", TEXT(S, version), NULL, "The mesh's hash; the reply is 404 if it has another."},
    {"strict", BOOLEAN(S, strict), "false", "Turns the model's warnings into a 422."},
    {"preset", TEXT(S, preset), NULL,
     "A set of fields from the setting `presets`. The request's own fields win."},
    {"on_error", CHOICE(S, on_error, on_errors), "json",
     "With image, a missing or unreadable model gives a placeholder, with the error's status."},
    {"part", NAME(S, names[LIST_PARTS]), NULL, "Draws this part alone, as if it were the model."},
    {"plate", INTEGER(S, plate, 0, 1000), "1",
     "The build plate of a slicer project, from 1. 0 draws all of them."},
    {"variant", NAME(S, names[LIST_VARIANTS]), NULL,
     "One of the file's variants of its materials."},
    {"clip", NAME(S, names[LIST_CLIPS]), NULL,
     "Poses the model at `time` in this animation, which repeats."},
    {"time", NUMBER(S, time, -1e9, 1e9), "0", "Seconds."},
    {"seed", INTEGER(S, seed, -FAR, FAR), "0", "All randomness derives from it."},
    {"up", CHOICE(S, up, ups), "auto",
     "The model's up axis. auto is what the file declares, else z for STL, 3MF, 3DS and STEP and y "
     "for the rest."},

    {"region.center", VECTOR(S, region.center, -FAR, FAR), NULL,
     "The centre of a ball that the effect acts in, in the file's coordinates at the rest pose."},
    {"region.radius", NUMBER(S, region.radius, 0, FAR), NULL,
     "Of that ball, in the file's units. Outside it the model is untouched."},
    {"region.softness", NUMBER(S, region.softness, 0, 1), "0.5",
     "The share of the radius over which the effect fades toward the ball's surface."},
    {"region.invert", BOOLEAN(S, region.invert), "false",
     "The effect acts outside the ball instead."},

    {"camera.name", NAME(S, names[LIST_CAMERAS]), NULL,
     "One of the file's own cameras, which follows `clip`."},
    {"camera.yaw", NUMBER(S, camera.yaw, -36000, 36000), "30",
     "Degrees. At 0 the camera sees the front; more moves it toward +X. With no camera field at "
     "all, a flat or one-sided model may be seen from its face instead."},
    {"camera.pitch", NUMBER(S, camera.pitch, -90, 90), "20", "Degrees above the horizon."},
    {"camera.roll", NUMBER(S, camera.roll, -36000, 36000), "0",
     "Degrees; more turns the picture clockwise."},
    {"camera.fit", CHOICE(S, camera.fit, fits), "effect",
     "What fills the frame: the model and what the effect attaches to it, the model alone, a "
     "sphere that is the same at every angle, or a whole turn about the up axis."},
    {"camera.zoom", NUMBER(S, camera.zoom, 0.01, 100), "1", "Magnifies about the centre."},
    {"camera.projection", CHOICE(S, camera.projection, projections), "perspective",
     "How depth shows."},
    {"camera.fov", NUMBER(S, camera.fov, 1, 150), "30", "The vertical field of view, in degrees."},
    {"camera.eye", VECTOR(S, camera.eye, -FAR, FAR), NULL,
     "An exact position in the file's coordinates, instead of yaw, pitch and fit."},
    {"camera.target", VECTOR(S, camera.target, -FAR, FAR), NULL,
     "What the eye looks at; the model's centre by default."},

    {"width", INTEGER(S, width, 16, 4096), "512", "Pixels. Given alone, it sets the height too."},
    {"height", INTEGER(S, height, 16, 4096), "512", "Pixels. Given alone, it sets the width too."},
    {"background", COLOR(S, background), "transparent", "What lies behind the model."},
    {"material.color", COLOR(S, material.color), NULL,
     "Replaces the file's colours, textures and vertex colours."},
    {"material.metallic", NUMBER(S, material.metallic, 0, 1), NULL, "Replaces the file's."},
    {"material.roughness", NUMBER(S, material.roughness, 0, 1), NULL, "Replaces the file's."},
    {"material.only", NAME(S, names[LIST_MATERIALS]), NULL,
     "Limits the other material fields to this material of the file."},
    {"lighting", CHOICE(S, lighting, lightings), "studio",
     "With unlit, base colours reach the image unchanged; emission is still added."},
    {ENVIRONMENT_FIELD, NAME(S, light.environment), STUDIO_NAME,
     "What lights the model: the studio, which travels with the camera, or a file of "
     "--environments-dir by its name without extension."},
    {"light.rotation", NUMBER(S, light.rotation, -36000, 36000), "0",
     "Degrees by which the light is turned about the up axis, in the direction of camera.yaw."},
    {"exposure", NUMBER(S, exposure, 0, 16), "1", "Multiplies all light."},
    {"glow", NUMBER(S, glow, 0, 10), NULL, "Bloom around emission. Each effect has its default."},
    {"shadow", NUMBER(S, shadow, 0, 1), "0",
     "The darkness of a soft shadow on the ground, and of the studio's shadows on the model."},
    {"grid", NUMBER(S, grid, 1e-15, FAR), NULL,
     "The spacing of a grid on the ground, in the file's units."},
    {"occlusion", NUMBER(S, occlusion, 0, 1), "0.6",
     "How much less light reaches hollows and creases; 0 turns it off."},
    {"antialias", BOOLEAN(S, antialias), "true", "Four samples a pixel."},
    {"detail", CHOICE(S, detail, details), "auto",
     "auto may leave out geometry too small to see; full never does."},
    {"format", CHOICE(S, format, formats), "png",
     "The kind of file in the reply. An mp4 is always a sequence, of even width and height."},
    {"channels", CHOICES(S, channels, channels), NULL,
     "With format zip, what each frame has: any of color as a PNG, and depth, normal and part as "
     "NumPy arrays. The cameras are in transforms.json."},
    {"quality", INTEGER(S, quality, 1, 100), "85",
     "Of jpeg, webp and mp4; at 100, webp is lossless."},

    {"sequence.frames", INTEGER(S, sequence.frames, 1, 100000), "48",
     "The length of the whole sequence; with `clip`, by default once through it."},
    {"sequence.fps", NUMBER(S, sequence.fps, 0.1, 240), "24",
     "Frames a second; frame i has the time time + i / fps."},
    {"sequence.turns", NUMBER(S, sequence.turns, -100, 100), "0",
     "Orbits of the camera over the sequence; whole turns loop."},
    {"sequence.easing", CHOICE(S, sequence.easing, scene_easings), "linear",
     "The pace between keys: even, slow at both ends, slow at the start, slow at the end, or a "
     "jump at the next key."},
    {"sequence.loop", BOOLEAN(S, sequence.loop), "false",
     "Puts the last of evenly spaced keys one frame past the end, so that a cycle repeats without "
     "a stutter."},
    {"sequence.showcase", CHOICE(S, sequence.showcase, param_auto_boolean), "auto",
     "Whether the effect's own animation plays. With auto it does unless `turns` or `animate` is "
     "given."},
    {"sequence.start", INTEGER(S, sequence.start, 0, 99999), "0", "The first frame to send."},
    {"sequence.count", INTEGER(S, sequence.count, 1, 100000), NULL,
     "How many frames to send; the rest by default."},
    {"sequence.columns", INTEGER(S, sequence.columns, 1, 1000), NULL,
     "Cells across a sheet; about square by default."},
};

const struct param_table scene_fields = {fields, LENGTH(fields)};

void scene_init(struct scene *scene)
{
    memset(scene, 0, sizeof *scene);
    param_store_defaults(scene_fields, scene);
    for (size_t list = 0; list < LIST_COUNT; list++)
        scene->chosen[list] = NO_INDEX;
}

bool scene_exports_geometry(const struct scene *scene)
{
    return scene->format == FORMAT_STL || scene->format == FORMAT_GLB;
}

bool scene_has_ground(const struct scene *scene)
{
    return scene->shadow > 0 || !isnan(scene->grid);
}

struct effect_inputs scene_effect_inputs(const struct scene *scene, const struct mesh_info *info)
{
    double edge = sqrt(info->area / MAX(info->triangles, 1) * 4 / sqrt(3));
    return (struct effect_inputs){&scene->params, scene->time, info->piece_radius, edge};
}
