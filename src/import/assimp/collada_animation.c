#include "import/assimp/collada_animation.h"

#include "base/macros.h"
#include "base/memory.h"
#include "import/assimp/track.h"

enum { MATRIX_SIZE = 16 };

/* A node's transform is a list of these. When one is animated, each becomes a node of the graph. */
struct step_kind {
    const char *tag;
    size_t size;
    struct trs (*to_trs)(const double *values, const void *context);
};

struct reading {
    const struct collada *collada;
    struct assimp_scene *scene;
    struct clip_builder clip;
};

/* The arrays of a sampler. Each has a whole number of values for each key. */
struct sampler {
    size_t key_count;
    struct values {
        double *numbers;
        size_t width;
    } times, outputs, tangents[2]; /* For leaving a key, and for reaching one. */
    const struct element *methods;
};

/* What a channel animates: "id/sid", "id/sid.X", "id/sid(2)" or "id/sid(3)(0)". */
struct target {
    struct word_copy id, sid;
    size_t first; /* Of the element's numbers; SIZE_MAX if the selector is not understood. */
};

static struct vec vec_at(const double *values)
{
    return (struct vec){values[0], values[1], values[2]};
}

static struct trs from_translate(const double *values, const void *context)
{
    struct trs trs = trs_identity;
    (void)context;
    memcpy(trs.translation, values, sizeof trs.translation);
    return trs;
}

static struct trs from_scale(const double *values, const void *context)
{
    struct trs trs = trs_identity;
    (void)context;
    memcpy(trs.scale, values, sizeof trs.scale);
    return trs;
}

static struct trs from_rotate(const double *values, const void *context)
{
    double half = values[3] * M_PI / 360;
    struct vec axis = vec_scale(vec_unit(vec_at(values)), sin(half));
    (void)context;
    return (struct trs){.rotation = {axis.x, axis.y, axis.z, cos(half)}, .scale = {1, 1, 1}};
}

static struct transform from_rows(const double *m)
{
    return (struct transform){
        {m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, {m[3], m[7], m[11]}};
}

/* `context` is the builder. */
static struct trs from_matrix(const double *values, const void *context)
{
    struct transform t = from_rows(values);
    struct vec x = vec_unit(t.x), y = vec_unit(t.y), z = vec_unit(t.z);
    if (context && fabs(vec_dot(x, y)) + fabs(vec_dot(y, z)) + fabs(vec_dot(z, x)) > 0.01)
        builder_warn((struct builder *)context,
                     "an animation shears a node, which is drawn without the shear");
    return transform_to_trs(&t);
}

/* The values are the eye, the target and the direction that is up. */
static struct trs from_lookat(const double *values, const void *context)
{
    struct transform t = {.z = vec_unit(vec_sub(vec_at(values), vec_at(values + 3))),
                          .origin = vec_at(values)};
    (void)context;
    t.x = vec_unit(vec_cross(vec_at(values + 6), t.z));
    t.y = vec_cross(t.z, t.x);
    return transform_to_trs(&t);
}

/* Reads an element's numbers if it is a whole step of a transform. Otherwise returns NULL. */
static const struct step_kind *read_step(const struct element *element, double values[MATRIX_SIZE])
{
    static const struct step_kind kinds[] = {
        {"translate", 3, from_translate},     {"rotate", 4, from_rotate}, {"scale", 3, from_scale},
        {"matrix", MATRIX_SIZE, from_matrix}, {"lookat", 9, from_lookat},
    };
    for (const struct step_kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++)
        if (word_is(element->name, kind->tag))
            return collada_numbers(element, values, kind->size) == kind->size ? kind : NULL;
    return NULL;
}

/* Puts the object's steps above its node, in nodes that are numbered from its `top`. */
static void expand_steps(struct scene_graph *graph, struct object *object)
{
    uint32_t last = NO_INDEX;
    FOR_EACH_CHILD (element, object->element, NULL) {
        double values[MATRIX_SIZE];
        const struct step_kind *kind = read_step(element, values);
        if (!kind)
            continue;
        uint32_t index = scene_graph_add_node(graph);
        struct graph_node *node = scene_graph_node(graph, index);
        node->trs = kind->to_trs(values, NULL);
        node->local =
            kind->size == MATRIX_SIZE ? from_rows(values) : transform_from_trs(&node->trs);
        if (last == NO_INDEX)
            object->top = index;
        else
            scene_graph_link(graph, last, index);
        last = index;
    }
    scene_graph_link(graph, last, object->node);
    scene_graph_node(graph, object->node)->local = transform_identity;
}

/* A number and its separator take two bytes at least. */
static double *read_array(const struct element *source, size_t *count)
{
    const struct element *array = collada_array(source);
    size_t most = array ? array->text.length / 2 + 1 : 0;
    double *numbers = memory_alloc(most, sizeof *numbers);
    *count = collada_numbers(array, numbers, most);
    return numbers;
}

/* Returns how many numbers it read. */
static size_t sampler_init(struct sampler *sampler, const struct collada *collada,
                           const struct element *element)
{
    size_t total = 0;
    static const char *const semantics[] = {"INPUT", "OUTPUT", "OUT_TANGENT", "IN_TANGENT"};
    struct values *arrays[] = {&sampler->times, &sampler->outputs, &sampler->tangents[0],
                               &sampler->tangents[1]};
    for (size_t i = 0, count; i < LENGTH(arrays); i++) {
        arrays[i]->numbers = read_array(collada_input(collada, element, semantics[i]), &count);
        total += count;
        sampler->key_count = i ? sampler->key_count : count;
        arrays[i]->width =
            sampler->key_count && count % sampler->key_count == 0 ? count / sampler->key_count : 0;
    }
    sampler->methods = collada_array(collada_input(collada, element, "INTERPOLATION"));
    return total;
}

static void sampler_finish(struct sampler *sampler)
{
    free(sampler->times.numbers);
    free(sampler->outputs.numbers);
    free(sampler->tangents[0].numbers);
    free(sampler->tangents[1].numbers);
}

/* A tangent is a time and a value, or in older files only a value. A Bezier's is a control point;
 * a Hermite's is a derivative. Returns false if the sampler has none. */
static bool read_control(const struct sampler *sampler, struct curve_key *keys, size_t key,
                         size_t component, size_t end, bool is_hermite)
{
    struct values tangents = sampler->tangents[end];
    size_t size = tangents.width / sampler->outputs.width;
    if (size != 1 && size != 2)
        return false;
    const double *given = tangents.numbers + (key + end) * tangents.width + component * size;
    struct curve_point at = keys[key + end].at, *control = &keys[key].controls[end];
    double third = end ? -1.0 / 3 : 1.0 / 3, span = keys[key + 1].at.time - keys[key].at.time;
    control->time = size == 1    ? at.time + third * span
                    : is_hermite ? at.time + third * given[0]
                                 : given[0];
    control->value = is_hermite ? at.value + third * given[size - 1] : given[size - 1];
    return true;
}

static void read_curve(struct reading *reading, const struct sampler *sampler, size_t component,
                       struct curve *curve)
{
    size_t count = sampler->key_count;
    struct curve_key *keys = memory_alloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i].at =
            (struct curve_point){sampler->times.numbers[i],
                                 sampler->outputs.numbers[i * sampler->outputs.width + component]};
    struct scanner methods = collada_words(sampler->methods);
    for (size_t i = 0; i + 1 < count; i++) {
        struct word method = collada_next_word(&methods);
        bool is_hermite = word_is(method, "hermite");
        if (word_is(method, "step"))
            keys[i].segment = SEGMENT_STEP;
        else if ((is_hermite || word_is(method, "bezier")) &&
                 read_control(sampler, keys, i, component, 0, is_hermite) &&
                 read_control(sampler, keys, i, component, 1, is_hermite))
            keys[i].segment = SEGMENT_BEZIER;
        else if (word_is(method, "cardinal") || word_is(method, "bspline"))
            builder_warn(reading->clip.builder,
                         "an animation's %.*s curves are played as linear ones",
                         WORD_SHOWN(method));
    }
    clip_set_curve(&reading->clip, curve, keys, count);
}

/* Returns the node's track, or NULL if the sampler's values do not fit it. */
static struct track *animate(struct reading *reading, struct track wanted, const double *rest,
                             const struct sampler *sampler, size_t first)
{
    size_t width = sampler->outputs.width;
    if (width == 0 || first >= wanted.curve_count || width > wanted.curve_count - first) {
        clip_warn_damaged(&reading->clip);
        return NULL;
    }
    if (!clip_afford(&reading->clip, KEY_WORK * width * sampler->key_count))
        return NULL;
    struct track *track = clip_track(&reading->clip, wanted, rest);
    for (size_t i = 0; track && i < width; i++)
        read_curve(reading, sampler, i, &track->curves[first + i]);
    return track;
}

static void animate_step(struct reading *reading, const struct element *node,
                         const struct target *target, const struct sampler *sampler)
{
    double values[MATRIX_SIZE];
    const struct step_kind *kind = NULL;
    uint32_t place = 0;
    FOR_EACH_CHILD (element, node, NULL) {
        kind = read_step(element, values);
        if (kind && *target->sid.text &&
            strcmp(collada_attribute(element, "sid"), target->sid.text) == 0)
            break;
        place += kind != NULL;
        kind = NULL;
    }
    for (struct object *object = NULL;
         kind && (object = assimp_scene_next_copy(reading->scene, node, object));) {
        if (object->top == object->node)
            expand_steps(reading->clip.graph, object);
        struct track wanted = {object->top + place, .curve_count = kind->size, kind->to_trs,
                               reading->clip.builder};
        struct track *track = animate(reading, wanted, values, sampler, target->first);
        if (!track)
            return;
        track->keys_only |= sampler->outputs.width == MATRIX_SIZE;
        if (kind->to_trs == from_rotate)
            track->curves[3].is_angle = true;
    }
}

/* Exporters write a matrix's entry as (column)(row). */
static size_t read_selector(const char *text)
{
    static const char *const members[] = {".X", ".Y", ".Z", ".ANGLE"};
    for (size_t i = 0; i < LENGTH(members); i++)
        if (strcmp(text, members[i]) == 0)
            return i;
    if (*text != '(')
        return *text ? SIZE_MAX : 0;
    char *end;
    size_t first = strtoul(text + 1, &end, 10);
    return end[0] == ')' && end[1] == '(' ? first + 4 * strtoul(end + 2, NULL, 10) : first;
}

static struct target read_target(const char *text)
{
    size_t id_length = strcspn(text, "/");
    const char *sid = text + id_length + (text[id_length] == '/');
    size_t sid_length = strcspn(sid, ".(");
    return (struct target){word_copy((struct word){text, id_length}),
                           word_copy((struct word){sid, sid_length}),
                           read_selector(sid + sid_length)};
}

/* Channels of anything else, such as a material or a light, are not read. */
static void read_channel(struct reading *reading, const struct element *channel)
{
    const struct collada *collada = reading->collada;
    struct target target = read_target(collada_attribute(channel, "target"));
    const struct element *element = collada_find(collada, target.id.text, "node");
    if (!element || !clip_afford(&reading->clip, 1))
        return;
    struct sampler sampler;
    size_t size =
        sampler_init(&sampler, collada, collada_follow(collada, channel, "source", "sampler"));
    clip_afford(&reading->clip, size);
    animate_step(reading, element, &target, &sampler);
    sampler_finish(&sampler);
}

/* Animations nest, only to group their channels. */
static void read_channels(struct reading *reading, const struct element *animation)
{
    for (size_t i = 1; animation && i <= animation->descendants; i++)
        if (word_is(animation[i].name, "channel"))
            read_channel(reading, animation + i);
}

static double time_attribute(const struct element *element, const char *name)
{
    const char *text = collada_attribute(element, name);
    return *text ? strtod(text, NULL) : NAN;
}

static size_t add_declared_clips(struct reading *reading, const struct element *top)
{
    size_t count = 0;
    FOR_EACH_CHILD (library, top, "library_animation_clips")
        FOR_EACH_CHILD (clip, library, "animation_clip") {
            FOR_EACH_CHILD (use, clip, "instance_animation")
                read_channels(reading, collada_follow(reading->collada, use, "url", "animation"));
            double start = time_attribute(clip, "start"), end = time_attribute(clip, "end");
            clip_end(&reading->clip, collada_name(clip), start,
                     end > 0 && !(end <= start) ? end : NAN);
            count++;
        }
    return count;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Animations that drive the same thing cannot be meant to play together. */
static bool targets_repeat(const struct element *root)
{
    const char **targets = memory_alloc(root->descendants, sizeof *targets);
    size_t count = 0;
    for (size_t i = 1; i <= root->descendants; i++)
        if (word_is(root[i].name, "channel"))
            targets[count++] = collada_attribute(root + i, "target");
    qsort(targets, count, sizeof *targets, compare_texts);
    bool repeat = false;
    for (size_t i = 1; i < count; i++)
        repeat |= strcmp(targets[i - 1], targets[i]) == 0;
    free(targets);
    return repeat;
}

static void add_undeclared_clips(struct reading *reading, const struct element *top)
{
    bool apart = targets_repeat(reading->collada->root);
    const char *name = NULL;
    FOR_EACH_CHILD (library, top, "library_animations")
        FOR_EACH_CHILD (animation, library, "animation") {
            read_channels(reading, animation);
            name = name && !apart ? "" : collada_name(animation);
            if (apart)
                clip_end(&reading->clip, name, NAN, NAN);
        }
    clip_end(&reading->clip, name ? name : "", NAN, NAN);
}

void collada_add_animations(const struct collada *collada, struct assimp_scene *scene)
{
    struct reading reading = {collada, scene, {0}};
    clip_builder_init(&reading.clip, scene);
    const struct element *top = element_child(collada->root, "collada");
    if (add_declared_clips(&reading, top) == 0)
        add_undeclared_clips(&reading, top);
    clip_builder_finish(&reading.clip);
}
