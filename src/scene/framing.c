#include "scene/framing.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/shape.h"
#include "scene/selection.h"
#include "scene/view.h"

#define FILL 0.9          /* Of the frame's tighter side. */
#define MAX_PITCH 89.9999 /* Just short of the pole, where eye and target still carry the yaw. */
#define CLEARANCE 0.02    /* Between the eye and the nearest point. */
#define MIN_EXTENT 1e-4   /* So that a lone point has a size. */

/* The ground that is framed around the model's footprint. The shadow (render/ground.c) spreads
 * wider under what is high, and its faint rim lies in the border that FILL leaves. */
#define SHADOW_MARGIN 0.1
#define HIGH_SHADOW_MARGIN 0.15
#define HIGH_ABOVE_GROUND 0.5
#define GRID_MARGIN 0.2

enum { FOOTPRINT_STEPS = 48 };
enum { MAX_SAMPLED_FRAMES = 720, CENTRING_STEPS = 4, TURNTABLE_STEPS = 72, PROFILE_STEPS = 64 };

/* What must fit: points, each the centre of a ball, seen from several directions. */
struct subject {
    struct buffer points;       /* struct vec, in effect space */
    struct buffer orientations; /* struct basis */
    struct camera turned;       /* With FIT_TURNTABLE, the camera whose whole turn they hold. */
    double reach, clearance;
    double slope;              /* Of the frame's top edge, at the narrowest field of view. */
    bool has_shadow, has_grid; /* In any frame. */
};

/* The plane, tilted by some slope from the view's axis, that just touches one side of the subject:
 * it passes through sideways = offset - slope * z, and touches at `z`. */
struct contact {
    double offset, z;
};

struct contacts {
    struct contact sides[2][2]; /* [x or y][positive or negative] */
    double nearest_z;
};

static struct basis orientation_of(const struct camera *camera, double orbit_degrees)
{
    struct vec backward = view_backward(fmod(camera->yaw + orbit_degrees, 360),
                                        CLAMP(camera->pitch, -MAX_PITCH, MAX_PITCH));
    return view_axes(backward, camera->roll);
}

static void add_points(struct subject *subject, struct basis upright, const float (*points)[3],
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        *BUFFER_PUSH(&subject->points, struct vec) =
            basis_enter(&upright, vec_from_floats(points[i]));
}

static void add_frame(struct subject *subject, const struct timeline *timeline, int64_t index,
                      const struct mesh_info *info)
{
    struct scene scene;
    timeline_scene(timeline, index, &scene);
    subject->slope = fmin(subject->slope, tan(radians(scene.camera.fov / 2)));
    subject->has_shadow |= scene.shadow > 0;
    subject->has_grid |= !isnan(scene.grid);

    struct effect_inputs inputs = scene_effect_inputs(&scene, info);
    if (scene.camera.fit != FIT_MODEL)
        subject->reach = fmax(subject->reach,
                              effect_evaluate(timeline->effect, timeline->effect->reach, &inputs));

    /* A turntable's fit depends on neither the turns nor the frames, so a still can share it. */
    if (scene.camera.fit == FIT_TURNTABLE && index == 0) {
        subject->turned = scene.camera;
        for (int i = 0; i < TURNTABLE_STEPS; i++)
            *BUFFER_PUSH(&subject->orientations, struct basis) =
                orientation_of(&scene.camera, 360.0 * i / TURNTABLE_STEPS);
    }
    if (scene.camera.fit == FIT_TURNTABLE && scene.camera.pitch == subject->turned.pitch &&
        scene.camera.roll == subject->turned.roll)
        return;

    struct basis orientation = orientation_of(&scene.camera, timeline_orbit(timeline, index));
    const struct basis *orientations = BUFFER_ITEMS(&subject->orientations, struct basis);
    size_t count = BUFFER_COUNT(&subject->orientations, struct basis);
    if (count == 0 || vec_length(vec_sub(orientation.x, orientations[count - 1].x)) > 0 ||
        vec_length(vec_sub(orientation.z, orientations[count - 1].z)) > 0)
        *BUFFER_PUSH(&subject->orientations, struct basis) = orientation;
}

static void update_contact(struct contact *contact, double offset, double z)
{
    if (offset > contact->offset)
        *contact = (struct contact){offset, z};
}

static struct contacts find_contacts(const struct subject *subject, const double slopes[2])
{
    const struct contact none = {-INFINITY, 0};
    struct contacts found = {{{none, none}, {none, none}}, -INFINITY};
    const struct vec *points = BUFFER_ITEMS(&subject->points, struct vec);
    const struct basis *orientations = BUFFER_ITEMS(&subject->orientations, struct basis);
    for (size_t k = 0; k < BUFFER_COUNT(&subject->orientations, struct basis); k++) {
        for (size_t i = 0; i < BUFFER_COUNT(&subject->points, struct vec); i++) {
            struct vec p = basis_enter(&orientations[k], points[i]);
            update_contact(&found.sides[0][0], slopes[0] * p.z + p.x, p.z);
            update_contact(&found.sides[0][1], slopes[0] * p.z - p.x, p.z);
            update_contact(&found.sides[1][0], slopes[1] * p.z + p.y, p.z);
            update_contact(&found.sides[1][1], slopes[1] * p.z - p.y, p.z);
            found.nearest_z = MAX(found.nearest_z, p.z);
        }
    }
    for (int axis = 0; axis < 2; axis++)
        for (int side = 0; side < 2; side++)
            found.sides[axis][side].offset += subject->reach * hypot(1, slopes[axis]);
    return found;
}

static double middle(const struct contact pair[2])
{
    return (pair[0].offset - pair[1].offset) / 2;
}

static double half_span(const struct contact pair[2], bool centred)
{
    double half = (pair[0].offset + pair[1].offset) / 2;
    return fmax(half + (centred ? fabs(middle(pair)) : 0), MIN_EXTENT);
}

static struct framing fit_orthographic(const struct subject *subject, const double slopes[2],
                                       bool on_axis)
{
    struct contacts found = find_contacts(subject, (double[2]){0, 0});
    double distance = fmax(half_span(found.sides[0], on_axis) / slopes[0],
                           half_span(found.sides[1], false) / slopes[1]);
    return (struct framing){
        .eye = {on_axis ? 0 : middle(found.sides[0]), middle(found.sides[1]), distance},
        .target_z = 0};
}

static struct framing fit_perspective(const struct subject *subject, const double limits[2],
                                      bool on_axis)
{
    double slopes[2] = {limits[0], limits[1]};
    struct contacts found = find_contacts(subject, slopes);
    double distance = fmax(half_span(found.sides[0], on_axis) / slopes[0],
                           half_span(found.sides[1], false) / slopes[1]);
    distance = fmax(distance, found.nearest_z + subject->reach + subject->clearance);

    /* On the looser axis the outline is centred where two planes of a smaller slope meet at the
     * eye's distance. Newton's method finds that slope. */
    for (int step = 0; step < CENTRING_STEPS; step++) {
        for (int axis = 0; axis < 2; axis++) {
            const struct contact *pair = found.sides[axis];
            double excess = half_span(pair, false) - slopes[axis] * distance;
            double depth = distance - (pair[0].z + pair[1].z) / 2;
            slopes[axis] = CLAMP(slopes[axis] + excess / depth, 0, limits[axis]);
        }
        found = find_contacts(subject, slopes);
    }
    return (struct framing){
        .eye = {on_axis ? 0 : middle(found.sides[0]), middle(found.sides[1]), distance},
        .target_z = fmin(0, distance - subject->clearance)};
}

static double radius_of(const struct subject *subject)
{
    double radius = MIN_EXTENT;
    for (size_t i = 0; i < BUFFER_COUNT(&subject->points, struct vec); i++)
        radius = fmax(radius, vec_length(BUFFER_ITEMS(&subject->points, struct vec)[i]));
    return radius + subject->reach;
}

static struct framing fit_sphere(const struct subject *subject, const double slopes[2],
                                 bool orthographic)
{
    double radius = radius_of(subject), slope = fmin(slopes[0], slopes[1]);
    return (struct framing){.eye = {0, 0, radius / slope * (orthographic ? 1 : hypot(1, slope))},
                            .target_z = 0};
}

/* Slides the target along the line of sight onto the axis that `turns` orbits, so that the camera,
 * sent back as eye and target, turns the same way. */
static void aim_at_axis(struct framing *framing, const struct camera *camera)
{
    double z = framing->eye.y * tan(radians(CLAMP(camera->pitch, -MAX_PITCH, MAX_PITCH)));
    if (fabs(z) > framing->eye.z / 2)
        return;
    if (camera->projection == PROJECTION_ORTHOGRAPHIC)
        framing->eye.z += z;
    framing->target_z = z;
}

static struct framing fit(const struct subject *subject, const struct scene *scene)
{
    double aspect = (double)scene->width / (double)scene->height;
    double slopes[2] = {FILL * subject->slope * aspect, FILL * subject->slope};
    bool orthographic = scene->camera.projection == PROJECTION_ORTHOGRAPHIC;
    if (scene->camera.fit == FIT_SPHERE)
        return fit_sphere(subject, slopes, orthographic);

    bool turns = scene->sequence.turns != 0 || scene->camera.fit == FIT_TURNTABLE;
    bool on_axis =
        turns && scene->camera.roll == 0 && BUFFER_COUNT(&subject->orientations, struct basis) > 1;
    struct framing framing = orthographic ? fit_orthographic(subject, slopes, on_axis)
                                          : fit_perspective(subject, slopes, on_axis);
    if (on_axis)
        aim_at_axis(&framing, &scene->camera);
    return framing;
}

static bool moves_pieces(const struct track *track, const struct effect *effect)
{
    size_t within_params = track->param.offset - offsetof(struct scene, params);
    return track->param.offset == offsetof(struct scene, seed) ||
           (within_params < sizeof(struct effect_values) && track->param.type != PARAM_COLOR &&
            !json_object_get(effect->fullest, track->param.name));
}

static bool moves_region(const struct timeline *timeline)
{
    bool moves = false;
    for (size_t i = 0; i < timeline->track_count; i++)
        moves |= timeline->tracks[i].param.offset - offsetof(struct scene, region) <
                 sizeof(struct region);
    return moves;
}

/* Whether the camera is fitted to the model, and not placed by the request or the file. */
static bool is_automatic(const struct timeline *timeline)
{
    struct scene first;
    timeline_scene(timeline, 0, &first);
    return isnan(first.camera.eye.x) && first.chosen[LIST_CAMERAS] == NO_INDEX &&
           !scene_exports_geometry(&first);
}

/* The times of evenly spread frames. Returns whether any of those shows the ground. */
static bool sample_times(const struct timeline *timeline, size_t count, double *times)
{
    int64_t frames = timeline->scene.sequence.frames;
    bool has_ground = false;
    for (size_t i = 0; i < count; i++) {
        struct scene scene;
        timeline_scene(timeline, (int64_t)i * (frames - 1) / (int64_t)MAX(count - 1, 1), &scene);
        times[i] = scene.time;
        has_ground |= scene_has_ground(&scene);
    }
    return has_ground;
}

size_t framing_times(const struct timeline *timeline, const struct asset *asset,
                     double times[FRAMING_MAX_POSES])
{
    uint32_t clip = timeline->scene.chosen[LIST_CLIPS];
    int64_t frames = clip == NO_INDEX ? 1 : timeline->scene.sequence.frames;
    size_t count = (size_t)MIN(frames, FRAMING_MAX_POSES);
    bool has_ground = sample_times(timeline, count, times);
    double earliest = INFINITY, latest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        times[i] = clip == NO_INDEX ? 0 : times[i];
        earliest = fmin(earliest, times[i]);
        latest = fmax(latest, times[i]);
    }
    /* Samples of a longer sequence could all fall on one moment of the clip as it repeats. */
    for (size_t i = 0; frames > FRAMING_MAX_POSES && i < count; i++)
        times[i] = earliest +
                   fmin(latest - earliest, asset->clips[clip].duration) * (double)i / (double)count;
    return has_ground || is_automatic(timeline) ? count : 0;
}

size_t framing_effect_times(const struct timeline *timeline, const struct asset *asset,
                            double times[FRAMING_MAX_POSES])
{
    if (!timeline->effect->is_timed || timeline->scene.chosen[LIST_CLIPS] != NO_INDEX)
        return framing_times(timeline, asset, times);
    size_t count = (size_t)MIN(timeline->scene.sequence.frames, FRAMING_MAX_POSES);
    sample_times(timeline, count, times);
    return count;
}

bool framing_wants_bounds(const struct timeline *timeline, const struct mesh_info *rest,
                          struct scene *scene)
{
    const struct scene *given = &timeline->scene;
    if (!timeline->effect->fullest || given->camera.fit == FIT_MODEL || !is_automatic(timeline))
        return false;
    for (size_t i = 0; i < timeline->track_count; i++)
        if (moves_pieces(&timeline->tracks[i], timeline->effect))
            return false;
    scene_init(scene);
    scene->chosen[LIST_PARTS] = given->chosen[LIST_PARTS];
    scene->chosen[LIST_CLIPS] = given->chosen[LIST_CLIPS];
    scene->effect = given->effect;
    scene->params = given->params;
    /* The pieces of a region that moves are among those that the effect has everywhere. */
    if (!moves_region(timeline))
        scene->region = given->region;
    scene->seed = given->seed;
    scene->up = given->up;
    scene->camera.eye = view_to_file(scene, rest, (struct vec){0, 0, 4});
    scene->camera.target = rest->centre;
    return effect_make_fullest(timeline->effect, &scene->params, &(struct error){0});
}

/* The centre of the box that holds the subject's points. */
static struct vec find_centre(const struct subject *subject, double *lowest)
{
    struct box box = box_of_points(BUFFER_ITEMS(&subject->points, struct vec),
                                   BUFFER_COUNT(&subject->points, struct vec));
    *lowest = box.min.y;
    return box_centre(box);
}

/* Whether the camera that fits the model alone is ever above the ground, at the height `level`. */
static bool sees_ground(const struct subject *subject, const struct scene *scene, double level)
{
    const struct basis *orientations = BUFFER_ITEMS(&subject->orientations, struct basis);
    size_t count = BUFFER_COUNT(&subject->orientations, struct basis);
    for (size_t i = 0; i < count; i++)
        if (orientations[i].z.y > 0)
            return true;
    if (scene->camera.projection == PROJECTION_ORTHOGRAPHIC)
        return false;
    struct vec eye = fit(subject, scene).eye;
    for (size_t i = 0; i < count; i++)
        if (basis_leave(&orientations[i], eye).y > level)
            return true;
    return false;
}

static double ground_margin(const struct subject *subject, double height)
{
    double share = CLAMP(height / HIGH_ABOVE_GROUND, 0, 1);
    return subject->has_grid ? GRID_MARGIN
                             : SHADOW_MARGIN + share * (HIGH_SHADOW_MARGIN - SHADOW_MARGIN);
}

/* Adds the outline of the ground that lies under the subject, and within a margin of that.
 * `size` is the model's. */
static void add_footprint(struct subject *subject, double level, double size)
{
    size_t count = BUFFER_COUNT(&subject->points, struct vec);
    double *margins = memory_resize(NULL, count, sizeof *margins);
    buffer_reserve(&subject->points, FOOTPRINT_STEPS * sizeof(struct vec));
    const struct vec *points = BUFFER_ITEMS(&subject->points, struct vec);
    for (size_t i = 0; i < count; i++)
        margins[i] = size * ground_margin(subject, (points[i].y - level) / size);
    for (int step = 0; count > 0 && step < FOOTPRINT_STEPS; step++) {
        double angle = 2 * M_PI * step / FOOTPRINT_STEPS, x = sin(angle), z = cos(angle),
               farthest = -INFINITY;
        size_t found = 0;
        for (size_t i = 0; i < count; i++) {
            double distance = points[i].x * x + points[i].z * z + margins[i];
            if (distance > farthest) {
                farthest = distance;
                found = i;
            }
        }
        *BUFFER_PUSH(&subject->points, struct vec) = (struct vec){
            points[found].x + x * margins[found], level, points[found].z + z * margins[found]};
    }
    free(margins);
}

/* Over a whole turn, only a point's height and its distance from the axis count. Keeping the
 * outermost points of that profile makes a turntable as quick to fit as a single view. */
static void reduce_to_profile(struct subject *subject)
{
    struct vec *points = BUFFER_ITEMS(&subject->points, struct vec);
    size_t count = BUFFER_COUNT(&subject->points, struct vec);
    for (size_t i = 0; i < count; i++)
        points[i] = (struct vec){hypot(points[i].x, points[i].z), points[i].y, 0};
    struct buffer profile = {0};
    for (int step = 0; step <= PROFILE_STEPS; step++) {
        double angle = M_PI * step / PROFILE_STEPS, farthest = -INFINITY;
        struct vec outward = {sin(angle), cos(angle), 0}, outermost = points[0];
        for (size_t i = 0; i < count; i++) {
            if (vec_dot(points[i], outward) > farthest) {
                farthest = vec_dot(points[i], outward);
                outermost = points[i];
            }
        }
        *BUFFER_PUSH(&profile, struct vec) = outermost;
    }
    buffer_finish(&subject->points);
    subject->points = profile;
}

struct framing framing_fit(const struct timeline *timeline, const struct extent *extents,
                           size_t count, const struct buffer *bounds)
{
    const struct mesh_info *rest = &extents[0].rest;
    double core = rest->shape.core_radius;
    struct subject subject = {.slope = INFINITY,
                              .clearance = core > 0 ? fmax(CLEARANCE * core, 1.1 * VIEW_MIN_NEAR)
                                                    : CLEARANCE};
    for (size_t i = 0; i < count; i++)
        add_points(&subject, view_upright(&timeline->scene, &extents[i].rest), extents[i].hull,
                   extents[i].hull_count);
    if (subject.points.size == 0)
        *BUFFER_PUSH(&subject.points, struct vec) = (struct vec){0};

    /* A clip can take the model far from where it rests, so the camera orbits the motion.
     * Strays likewise put the centre far from the core. */
    double ground;
    struct vec pivot = find_centre(&subject, &ground);
    if (timeline->scene.chosen[LIST_CLIPS] == NO_INDEX && core == 0)
        pivot = (struct vec){0};

    int64_t frames = timeline->scene.sequence.frames, samples = MIN(frames, MAX_SAMPLED_FRAMES);
    for (int64_t i = 0; i < samples; i++)
        add_frame(&subject, timeline, i * (frames - 1) / MAX(samples - 1, 1), rest);
    if (bounds) {
        add_points(&subject, view_upright(&timeline->scene, rest), (const void *)bounds->data,
                   bounds->size / sizeof(float[3]));
        subject.reach = 0;
    }
    struct vec *points = BUFFER_ITEMS(&subject.points, struct vec);
    for (size_t i = 0; i < BUFFER_COUNT(&subject.points, struct vec); i++)
        points[i] = vec_sub(points[i], pivot);

    if ((subject.has_shadow || subject.has_grid) &&
        sees_ground(&subject, &timeline->scene, ground - pivot.y))
        add_footprint(&subject, ground - pivot.y, core > 0 ? SHAPE_CORE_SIZE * core : 1);

    if (timeline->scene.camera.fit == FIT_TURNTABLE &&
        BUFFER_COUNT(&subject.orientations, struct basis) == TURNTABLE_STEPS)
        reduce_to_profile(&subject);

    struct framing framing = fit(&subject, &timeline->scene);
    framing.pivot = pivot;
    framing.ground = ground;
    framing.rest = *rest;
    if (timeline->scene.camera.projection == PROJECTION_ORTHOGRAPHIC) {
        /* Only their distance sets the scale, so eye and target can back out of the model. */
        double retreat = fmax(radius_of(&subject) + subject.clearance - framing.eye.z, 0);
        framing.eye.z += retreat;
        framing.target_z += retreat;
    }
    buffer_finish(&subject.points);
    buffer_finish(&subject.orientations);
    return framing;
}

static void orbit_exact(struct scene *scene, const struct mesh_info *info, double orbit_degrees)
{
    struct camera *camera = &scene->camera;
    if (isnan(camera->target.x))
        camera->target = info->centre;
    if (orbit_degrees == 0)
        return;
    struct basis turn = basis_turned(radians(orbit_degrees));
    struct vec target = view_from_file(scene, info, camera->target);
    struct vec arm = vec_sub(view_from_file(scene, info, camera->eye), target);
    camera->eye = view_to_file(scene, info, vec_add(target, basis_leave(&turn, arm)));
}

void framing_scene(const struct framing *framing, const struct timeline *timeline, int64_t index,
                   const struct asset *asset, struct scene *scene)
{
    const struct mesh_info *info = &framing->rest;
    timeline_scene(timeline, index, scene);
    if (scene->chosen[LIST_CAMERAS] != NO_INDEX)
        selection_aim_camera(scene, asset, info);
    double orbit_degrees = timeline_orbit(timeline, index);
    if (!isnan(scene->camera.eye.x)) {
        orbit_exact(scene, info, orbit_degrees);
        return;
    }
    struct basis orientation = orientation_of(&scene->camera, orbit_degrees);
    struct vec target = {framing->eye.x, framing->eye.y, framing->target_z};
    scene->camera.eye =
        view_to_file(scene, info, vec_add(framing->pivot, basis_leave(&orientation, framing->eye)));
    scene->camera.target =
        view_to_file(scene, info, vec_add(framing->pivot, basis_leave(&orientation, target)));
}
