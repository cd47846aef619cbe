#include "scene/default_view.h"

#include "scene/view.h"

#define MIN_FACING 0.4 /* From here on a surface has one front. A hemisphere has 0.5. */
#define MIN_SHOWN 0.5  /* The share of its face's area that a flat thing must show. */
#define GRAZING 0.45   /* A cosine just under that of a face that stands upright toward +X. */
#define SIDES 1.3      /* What a slab's sides show, in thicknesses, from an oblique view. */
#define LEVEL_FACE 70  /* A face that points this many degrees up or down has no yaw of its own. */
#define MAX_PITCH 65   /* Short of 90, so that thickness and relief still show. */
#define FLAT 0.13      /* A two-sided thing that is thicker has no face. */
#define ROD_WIDTH 0.125
#define END_ON 0.95 /* The cosine at which a rod shows less than a third of its length. */

/* Views the face from the same angles as the front of an ordinary model. */
static void turn_to(struct camera *camera, struct vec face)
{
    double elevation = round(degrees(asin(CLAMP(face.y, -1, 1))));
    bool level = fabs(elevation) >= LEVEL_FACE;
    camera->yaw = level ? 0 : camera->yaw + round(degrees(atan2(face.x, face.z)));
    camera->pitch = CLAMP(camera->pitch + elevation, -MAX_PITCH, MAX_PITCH);
}

void default_view_choose(struct scene *scene, const struct mesh_info *rest)
{
    const struct mesh_shape *shape = &rest->shape;
    struct camera *camera = &scene->camera;
    struct basis upright = view_upright(scene, rest);
    struct vec toward_eye = view_backward(camera->yaw, camera->pitch);

    struct vec face = basis_enter(&upright, vec_from_floats(shape->facing));
    bool has_front = vec_length(face) >= MIN_FACING;
    if (!has_front) {
        face = basis_enter(&upright, vec_from_floats(shape->thin_axis));
        face = vec_scale(face, vec_dot(face, toward_eye) < 0 ? -1 : 1);
    }
    face = vec_unit(face);
    double cosine = vec_dot(face, toward_eye), sine = sqrt(fmax(1 - cosine * cosine, 0));
    double shown = cosine + fmin(SIDES * shape->thickness, MIN_SHOWN) * sine;
    struct vec along = basis_enter(&upright, vec_from_floats(shape->long_axis));
    if (cosine < GRAZING && shown < MIN_SHOWN && (has_front || shape->thickness < FLAT))
        turn_to(camera, face);
    else if (shape->width < ROD_WIDTH && fabs(vec_dot(along, toward_eye)) > END_ON)
        camera->yaw -= 90;
}
