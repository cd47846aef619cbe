#include "import/assimp/fbx_animation.h"

#include "base/macros.h"
#include "base/memory.h"
#include "import/assimp/track.h"

/* Bits of KeyAttrFlags, as in the FBX SDK's FbxAnimCurveDef. */
enum {
    KEY_CONSTANT = 0x2,
    KEY_CUBIC = 0x8,
    KEY_CONSTANT_NEXT = 0x100,
    KEY_TCB = 0x200,
    KEY_USER_TANGENT = 0x400,
    KEY_CLAMP = 0x1000,
    KEY_CLAMP_PROGRESSIVE = 0x4000,
    KEY_WEIGHTED_RIGHT = 0x1000000,
    KEY_WEIGHTED_NEXT_LEFT = 0x2000000,
};

/* From this version, text holds each number of KeyAttrDataFloat as the integer with its bits. */
enum { FLOAT_BITS_VERSION = 7200 };

/* The properties of a node's transform, each of three numbers. */
enum {
    TRANSLATION,
    ROTATION,
    SCALING,
    PRE_ROTATION,
    POST_ROTATION,
    ROTATION_OFFSET,
    ROTATION_PIVOT,
    SCALING_OFFSET,
    SCALING_PIVOT,
    PROPERTY_COUNT
};

static const char *const property_names[PROPERTY_COUNT] = {
    "lcl translation", "lcl rotation",  "lcl scaling",   "prerotation",  "postrotation",
    "rotationoffset",  "rotationpivot", "scalingoffset", "scalingpivot",
};

/* The values of RotationOrder. The first axis turns first. */
static const char *const rotation_orders[] = {"xyz", "xzy", "yzx", "yxz", "zxy", "zyx"};

/* A node's transform as it was saved. Only the first three properties are animated. */
struct saved_transform {
    double values[PROPERTY_COUNT][3];
    const char *order;
    struct trs pre_rotation, post_inverse;
};

/* A blend shape channel is weight number `target` of a mesh's node in the graph. */
struct weight {
    uint32_t node, target;
    uint32_t first_rest; /* Of the node's weights, in `rest_weights`. */
    uint32_t next;       /* One more than the index of the channel's next use, or 0. */
};

struct reading {
    const struct fbx *fbx;
    struct assimp_scene *scene;
    struct clip_builder clip;
    double ticks_per_second;
    struct saved_transform **transforms; /* For each of the scene's objects, once it is animated. */
    uint32_t *first_weights;             /* For each element, like weight.next. */
    struct buffer weights, rest_weights;
};

static bool names_match(const char *text, struct word first, const struct word *second)
{
    if (strlen(text) != first.length + (second ? 1 + second->length : 0) ||
        memcmp(text, first.text, first.length) != 0)
        return false;
    return !second || memcmp(text + first.length + 1, second->text, second->length) == 0;
}

/* Assimp names a target for its channel, its shape or both, and keeps no order among them. */
static const struct aiAnimMesh *find_target(const struct fbx *fbx, const struct aiMesh *mesh,
                                            const struct element *channel)
{
    struct word own = fbx_name(fbx, channel),
                shape = fbx_name(fbx, fbx_child(fbx, channel, "shape"));
    const struct aiAnimMesh *found = NULL;
    for (unsigned i = 0; i < mesh->mNumAnimMeshes; i++) {
        const char *name = mesh->mAnimMeshes[i]->mName.data;
        if (!names_match(name, own, NULL) && !names_match(name, shape, NULL) &&
            !names_match(name, own, &shape))
            continue;
        if (found)
            return NULL;
        found = mesh->mAnimMeshes[i];
    }
    return found;
}

static bool has_one_shape(const struct fbx *fbx, const struct element *channel)
{
    struct fbx_children shapes = fbx_children(fbx, channel, "shape");
    return fbx_next(&shapes) && !fbx_next(&shapes);
}

/* Lists the channels whose weight is not always zero, and appends their saved weights. */
static void list_channels(struct reading *reading, const struct element *geometry,
                          struct buffer *list)
{
    const struct fbx *fbx = reading->fbx;
    for (struct fbx_children shapes = fbx_children(fbx, geometry, "blendshape"); fbx_next(&shapes);)
        for (struct fbx_children channels = fbx_children(fbx, shapes.child, "blendshapechannel");
             fbx_next(&channels);) {
            const struct element *channel = channels.child;
            double percent = fbx_value(fbx, element_child(channel, "deformpercent"), 0).number;
            percent = fbx_property(fbx, channel, "deformpercent", 0, isnan(percent) ? 0 : percent);
            if (percent == 0 && !fbx_child(fbx, channel, "animationcurvenode"))
                continue;
            *BUFFER_PUSH(list, const struct element *) = channel;
            *BUFFER_PUSH(&reading->rest_weights, double) = percent / 100;
        }
}

static void add_blend_shapes(struct reading *reading, const struct object *object)
{
    const struct fbx *fbx = reading->fbx;
    struct buffer list = {0};
    uint32_t first_rest = (uint32_t)BUFFER_COUNT(&reading->rest_weights, double);
    list_channels(reading, fbx_child(fbx, object->element, "mesh"), &list);
    uint32_t count = (uint32_t)BUFFER_COUNT(&list, const struct element *);
    for (unsigned k = 0; count > 0 && k < object->from->mNumMeshes; k++) {
        const struct aiMesh *mesh = reading->scene->model.scene->mMeshes[object->from->mMeshes[k]];
        const struct aiAnimMesh **targets =
            assimp_scene_morph(reading->scene, object, k,
                               BUFFER_ITEMS(&reading->rest_weights, double) + first_rest, count);
        for (uint32_t i = 0; i < count; i++) {
            const struct element *channel = BUFFER_ITEMS(&list, const struct element *)[i];
            uint32_t *first = &reading->first_weights[channel - fbx->root];
            *BUFFER_PUSH(&reading->weights, struct weight) =
                (struct weight){object->first_mesh_node + k, i, first_rest, *first};
            *first = (uint32_t)BUFFER_COUNT(&reading->weights, struct weight);
            if (!targets)
                continue;
            targets[i] = has_one_shape(fbx, channel) ? find_target(fbx, mesh, channel) : NULL;
            if (!targets[i])
                builder_warn(reading->clip.builder,
                             "the blend shape \"%.*s\" is left out: it has in-between shapes, or "
                             "shares its name; export the model as glTF",
                             WORD_SHOWN(fbx_name(fbx, channel)));
        }
    }
    buffer_finish(&list);
}

/* The rotation of `inner`, then that of `outer`. */
static struct trs combine(const struct trs *outer, const struct trs *inner)
{
    const double *a = outer->rotation, *b = inner->rotation;
    struct trs both = trs_identity;
    for (size_t i = 0; i < 3; i++) {
        size_t j = (i + 1) % 3, k = (i + 2) % 3;
        both.rotation[i] = a[3] * b[i] + a[i] * b[3] + a[j] * b[k] - a[k] * b[j];
    }
    both.rotation[3] = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2];
    return both;
}

static struct trs from_euler(const double degrees[3], const char *order)
{
    struct trs whole = trs_identity;
    for (; *order; order++) {
        size_t axis = (size_t)(*order - 'x');
        struct trs turn = trs_identity;
        turn.rotation[axis] = sin(degrees[axis] * M_PI / 360);
        turn.rotation[3] = cos(degrees[axis] * M_PI / 360);
        whole = combine(&turn, &whole);
    }
    return whole;
}

/* The FBX SDK defines a node's transform as T Roff Rp Rpre R Rpost^-1 Rp^-1 Soff Sp S Sp^-1. */
static struct trs to_trs(const double *values, const void *context)
{
    const struct saved_transform *saved = context;
    const double(*fixed)[3] = saved->values, (*now)[3] = (const void *)values;
    struct trs trs = from_euler(now[ROTATION], saved->order);
    trs = combine(&saved->pre_rotation, &trs);
    trs = combine(&trs, &saved->post_inverse);
    double inner[3];
    for (size_t i = 0; i < 3; i++) {
        trs.translation[i] =
            now[TRANSLATION][i] + fixed[ROTATION_OFFSET][i] + fixed[ROTATION_PIVOT][i];
        inner[i] = fixed[SCALING_OFFSET][i] - fixed[ROTATION_PIVOT][i] +
                   fixed[SCALING_PIVOT][i] * (1 - now[SCALING][i]);
    }
    struct transform outer = transform_from_trs(&trs);
    struct vec origin = transform_point(&outer, (struct vec){inner[0], inner[1], inner[2]});
    memcpy(trs.translation, (double[]){origin.x, origin.y, origin.z}, sizeof trs.translation);
    memcpy(trs.scale, now[SCALING], sizeof trs.scale);
    return trs;
}

static struct saved_transform *read_transform(const struct fbx *fbx, const struct element *model)
{
    struct saved_transform *saved = NEW(struct saved_transform);
    for (size_t i = 0; i < PROPERTY_COUNT; i++)
        for (size_t axis = 0; axis < 3; axis++)
            saved->values[i][axis] =
                fbx_property(fbx, model, property_names[i], axis, i == SCALING);
    double order = fbx_property(fbx, model, "rotationorder", 0, 0);
    saved->order = rotation_orders[order >= 0 && order <= 5 ? (size_t)order : 0];
    saved->pre_rotation = from_euler(saved->values[PRE_ROTATION], "xyz");
    saved->post_inverse = from_euler(saved->values[POST_ROTATION], "xyz");
    saved->post_inverse.rotation[3] *= -1;
    return saved;
}

/* The slope that the FBX SDK gives an automatic tangent: that between the neighbouring keys, held
 * back by the clamps so that the curve does not overshoot. */
static double automatic_slope(const struct curve_key *keys, size_t count, size_t i, uint32_t flags)
{
    struct curve_point at = keys[i].at, from = keys[i ? i - 1 : i].at,
                       to = keys[MIN(i + 1, count - 1)].at;
    double slope = to.time > from.time ? (to.value - from.value) / (to.time - from.time) : 0;
    if (flags & KEY_CLAMP &&
        ((i > 0 && from.value == at.value) || (i + 1 < count && to.value == at.value)))
        return 0;
    if (!(flags & KEY_CLAMP_PROGRESSIVE))
        return slope;
    double left = (at.value - from.value) / (at.time - from.time),
           right = (to.value - at.value) / (to.time - at.time);
    return left * right > 0 ? copysign(fmin(fabs(slope), 3 * fmin(fabs(left), fabs(right))), slope)
                            : 0;
}

/* What a run of keys shares. The slopes and weights are for leaving a key and reaching the next. */
struct key_style {
    uint32_t flags;
    double slopes[2], weights[2];
};

static uint32_t to_bits(double integer)
{
    return fabs(integer) <= UINT32_MAX ? (uint32_t)(int64_t)integer : 0;
}

/* The data is the two slopes, and then the bits of the two weights in ten-thousandths. */
static struct key_style read_style(const struct fbx *fbx, double flags, const double *data)
{
    union {
        float number;
        uint32_t bits;
    } given[3];
    for (size_t i = 0; i < 3; i++) {
        given[i].number = (float)data[i];
        if (!fbx->is_binary && fbx->version >= FLOAT_BITS_VERSION)
            given[i].bits = to_bits(data[i]);
    }
    uint32_t bits = to_bits(flags), weights = given[2].bits;
    return (struct key_style){
        bits,
        {given[0].number, given[1].number},
        {bits & KEY_WEIGHTED_RIGHT ? (weights & 0xffff) / 1e4 : 1.0 / 3,
         bits & KEY_WEIGHTED_NEXT_LEFT ? (weights >> 16) / 1e4 : 1.0 / 3},
    };
}

/* Sets the segment from key `i` to the next, whose flags are `next_flags`. */
static void shape_segment(struct curve_key *keys, size_t count, size_t i, struct key_style style,
                          uint32_t next_flags, double scale)
{
    struct curve_key *key = &keys[i];
    if (style.flags & KEY_CONSTANT)
        key->segment = style.flags & KEY_CONSTANT_NEXT ? SEGMENT_STEP_NEXT : SEGMENT_STEP;
    if (!(style.flags & KEY_CUBIC))
        return;
    key->segment = SEGMENT_BEZIER;
    for (size_t end = 0; end < 2; end++) {
        uint32_t flags = end && next_flags & KEY_CUBIC ? next_flags : style.flags;
        double slope = flags & KEY_USER_TANGENT && !(style.flags & KEY_TCB)
                           ? style.slopes[end] * scale
                           : automatic_slope(keys, count, i + end, flags);
        double reach = (end ? -1 : 1) * style.weights[end] * (key[1].at.time - key->at.time);
        key->controls[end] =
            (struct curve_point){key[end].at.time + reach, key[end].at.value + slope * reach};
    }
}

/* KeyAttrRefCount says how many keys in a row have each style. Keys without one are linear. */
static void shape_segments(struct reading *reading, const struct element *record,
                           struct curve_key *keys, size_t count, double scale)
{
    const struct fbx *fbx = reading->fbx;
    const struct element *runs = element_child(record, "keyattrrefcount"),
                         *flags = element_child(record, "keyattrflags"),
                         *data = element_child(record, "keyattrdatafloat");
    size_t styles = fbx_array_length(fbx, runs);
    if (styles > count || fbx_array_length(fbx, flags) != styles ||
        fbx_array_length(fbx, data) != 4 * styles)
        return;
    double *lengths = fbx_array(fbx, runs), *bits = fbx_array(fbx, flags),
           *numbers = fbx_array(fbx, data);
    for (size_t s = 0, i = 0; s < styles; s++) {
        struct key_style style = read_style(fbx, bits[s], numbers + 4 * s);
        for (size_t end = i + to_bits(lengths[s]); i < end && i + 1 < count; i++)
            shape_segment(keys, count, i, style,
                          to_bits(bits[i + 1 == end && s + 1 < styles ? s + 1 : s]), scale);
    }
    free(lengths);
    free(bits);
    free(numbers);
}

static void read_curve(struct reading *reading, const struct element *record, double scale,
                       struct curve *curve)
{
    const struct fbx *fbx = reading->fbx;
    const struct element *times = element_child(record, "keytime"),
                         *values = element_child(record, "keyvaluefloat");
    size_t count = fbx_array_length(fbx, times);
    if (count != fbx_array_length(fbx, values)) {
        clip_warn_damaged(&reading->clip);
        return;
    }
    if (!clip_afford(&reading->clip, KEY_WORK * count))
        return;
    double *ticks = fbx_array(fbx, times), *numbers = fbx_array(fbx, values);
    struct curve_key *keys = memory_alloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i].at = (struct curve_point){ticks[i] / reading->ticks_per_second, numbers[i] * scale};
    free(ticks);
    free(numbers);
    shape_segments(reading, record, keys, count, scale);
    clip_set_curve(&reading->clip, curve, keys, count);
}

/* A curve node has a value for each of its properties, and may have a curve for it. */
static void read_component(struct reading *reading, const struct element *curve_node,
                           const char *property, double scale, struct curve *curve)
{
    double value = fbx_property(reading->fbx, curve_node, property, 0, NAN);
    if (!isnan(value))
        curve->rest = value * scale;
    for (struct fbx_children curves = fbx_children(reading->fbx, curve_node, "animationcurve");
         fbx_next(&curves);)
        if (word_is(curves.property, property))
            read_curve(reading, curves.child, scale, curve);
}

static void animate_object(struct reading *reading, const struct object *object, size_t property,
                           const struct element *curve_node)
{
    static const char *const components[] = {"d|x", "d|y", "d|z"};
    struct saved_transform **saved = &reading->transforms[object - reading->scene->objects];
    if (!*saved) {
        *saved = read_transform(reading->fbx, object->element);
        scene_graph_node(reading->clip.graph, object->node)->trs =
            to_trs((const double *)(*saved)->values, *saved);
    }
    struct track *track =
        clip_track(&reading->clip, (struct track){object->node, .curve_count = 9, to_trs, *saved},
                   (const double *)(*saved)->values);
    for (size_t axis = 0; track && axis < 3; axis++) {
        struct curve *curve = &track->curves[3 * property + axis];
        curve->is_angle = property == ROTATION;
        read_component(reading, curve_node, components[axis], 1, curve);
    }
}

static void animate_weights(struct reading *reading, const struct element *channel,
                            const struct element *curve_node)
{
    for (uint32_t next = reading->first_weights[channel - reading->fbx->root]; next;) {
        struct weight weight = BUFFER_ITEMS(&reading->weights, struct weight)[next - 1];
        size_t count = scene_graph_node(reading->clip.graph, weight.node)->weights.count;
        struct track *track =
            clip_track(&reading->clip, (struct track){weight.node, .curve_count = count},
                       BUFFER_ITEMS(&reading->rest_weights, double) + weight.first_rest);
        if (!track)
            return;
        read_component(reading, curve_node, "d|deformpercent", 0.01, &track->curves[weight.target]);
        next = weight.next;
    }
}

static void read_curve_node(struct reading *reading, const struct element *curve_node)
{
    const struct fbx *fbx = reading->fbx;
    const struct fbx_link *link = fbx_link(fbx, fbx_object(fbx, curve_node)->property_link);
    if (!link)
        return;
    const struct element *target = fbx_object_at(fbx, link->parent)->element;
    if (word_is(link->property, "deformpercent"))
        animate_weights(reading, target, curve_node);
    for (size_t property = 0; property <= SCALING; property++)
        if (word_is(link->property, property_names[property]))
            for (const struct object *object = NULL;
                 (object = assimp_scene_next_copy(reading->scene, target, object));)
                animate_object(reading, object, property, curve_node);
}

static bool has_curves(const struct fbx *fbx, const struct element *layer)
{
    for (struct fbx_children nodes = fbx_children(fbx, layer, "animationcurvenode");
         fbx_next(&nodes);)
        if (fbx_child(fbx, nodes.child, "animationcurve"))
            return true;
    return false;
}

static void add_take(struct reading *reading, const struct element *stack)
{
    const struct fbx *fbx = reading->fbx;
    size_t count = 0;
    for (struct fbx_children layers = fbx_children(fbx, stack, "animationlayer");
         fbx_next(&layers);)
        if (has_curves(fbx, layers.child) && count++ == 0)
            for (struct fbx_children nodes = fbx_children(fbx, layers.child, "animationcurvenode");
                 fbx_next(&nodes);)
                read_curve_node(reading, nodes.child);
    struct word name = fbx_name(fbx, stack);
    if (count > 1)
        builder_warn(reading->clip.builder,
                     "only the first layer of the animation \"%.*s\" is played; merge its layers",
                     WORD_SHOWN(name));
    double start = fbx_property(fbx, stack, "localstart", 0, 0) / reading->ticks_per_second,
           stop = fbx_property(fbx, stack, "localstop", 0, 0) / reading->ticks_per_second;
    clip_end(&reading->clip, word_copy(name).text, stop > start ? start : NAN,
             stop > start ? stop : NAN);
}

/* Since 2019, a file may declare another unit of time. */
static double ticks_per_second(const struct fbx *fbx)
{
    const struct element *header = element_child(fbx->root, "fbxheaderextension");
    const struct element *unit = element_child(element_child(header, "otherflags"), "tcdefinition");
    return fbx_value(fbx, unit, 0).number == 0 ? 141120000 : 46186158000;
}

void fbx_add_animations(const struct fbx *fbx, struct assimp_scene *scene)
{
    struct reading reading = {
        fbx,
        scene,
        .ticks_per_second = ticks_per_second(fbx),
        .transforms = memory_alloc(scene->object_count, sizeof(struct saved_transform *)),
        .first_weights = memory_alloc(fbx->root->descendants + 1, sizeof(uint32_t)),
    };
    clip_builder_init(&reading.clip, scene);
    for (size_t i = 0; i < scene->object_count; i++)
        add_blend_shapes(&reading, &scene->objects[i]);
    const struct element *objects = element_child(fbx->root, "objects");
    FOR_EACH_CHILD (stack, objects, "animationstack")
        add_take(&reading, stack);

    clip_builder_finish(&reading.clip);
    for (size_t i = 0; i < scene->object_count; i++)
        free(reading.transforms[i]);
    free(reading.transforms);
    free(reading.first_weights);
    buffer_finish(&reading.weights);
    buffer_finish(&reading.rest_weights);
}
