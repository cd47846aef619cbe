#include "effect/effect.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "base/digest.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "effect/formula.h"
#include "effect/glsl.h"
#include "param/schema.h"

#define CELL_RADIUS 0.9 /* Of a large cell, in cell sizes. */

enum { MAX_PASS_COPIES = 32 }; /* The invocations that GLES promises. */

struct param_table effect_params(const struct effect *effect)
{
    return (struct param_table){effect->params,
                                effect->problem.code == ERR_NONE ? effect->param_count : 0};
}

const struct param *effect_second_mesh(const struct effect *effect)
{
    for (size_t i = 0; i < effect_params(effect).count; i++)
        if (effect->params[i].type == PARAM_MESH)
            return &effect->params[i];
    return NULL;
}

bool effect_make_fullest(const struct effect *effect, struct effect_values *values,
                         struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)effect->fullest, name, value) {
        const struct param *param = param_find(effect_params(effect), name);
        if (!param)
            return fail(err, ERR_UNKNOWN_FIELD, "fullest names %s, which is no parameter", name);
        if (!param_store(param, name, value, values, err))
            return false;
    }
    return true;
}

/* Whether a formula can use the parameter, and if so, its number. */
static bool as_number(const struct param *param, const union param_value *value, double *number)
{
    switch (param->type) {
    case PARAM_NUMBER:
        *number = value->number;
        return true;
    case PARAM_INTEGER:
        *number = (double)value->integer;
        return true;
    case PARAM_BOOLEAN:
        *number = value->boolean;
        return true;
    case PARAM_CHOICE:
        *number = value->choice;
        return true;
    default:
        return false;
    }
}

/* The parameters come first, so that each wins over a built-in name. */
static bool evaluate(const struct effect *effect, const char *formula,
                     const struct effect_inputs *inputs, double piece, double *result,
                     struct error *err)
{
    struct formula_variable variables[EFFECT_MAX_PARAMS + 4], *next = variables;
    for (size_t i = 0; i < effect->param_count; i++) {
        next->name = effect->params[i].name;
        next += as_number(&effect->params[i], &inputs->values->params[i], &next->value);
    }
    *next++ = (struct formula_variable){"tau", 2 * M_PI};
    *next++ = (struct formula_variable){"time", inputs->time};
    *next++ = (struct formula_variable){"edge", inputs->edge};
    *next++ = (struct formula_variable){"piece", piece};
    return formula_evaluate(formula, variables, (size_t)(next - variables), result, err);
}

/* The cells' size with one parameter a share of the way through its range, on a very fine mesh. */
static double cell_size_with(const struct effect *effect, struct effect_values values,
                             const struct param *param, double share)
{
    union param_value *value = &values.params[param - effect->params];
    double size, number = param->min + (param->max - param->min) * share;
    if (param->type == PARAM_INTEGER)
        value->integer = llround(number);
    else
        value->number = number;
    struct effect_inputs inputs = {.values = &values, .edge = 1e-6};
    evaluate(effect, effect->cells, &inputs, inputs.edge, &size, &(struct error){0});
    return size;
}

const struct param *effect_cell_param(const struct effect *effect,
                                      const struct effect_values *values, bool *enlarges)
{
    for (const struct param *param = effect->params; param < effect->params + effect->param_count;
         param++) {
        if (param->type != PARAM_NUMBER && param->type != PARAM_INTEGER)
            continue;
        double low = cell_size_with(effect, *values, param, 0.25),
               high = cell_size_with(effect, *values, param, 0.75);
        *enlarges = high > low;
        if (high != low)
            return param;
    }
    return NULL;
}

double effect_cell_size(const struct effect *effect, const struct effect_inputs *inputs)
{
    double size;
    evaluate(effect, effect->cells, inputs, inputs->piece_radius, &size, &(struct error){0});
    return size > 0 ? MAX(size, EFFECT_MIN_CELL_SIZE) : 0;
}

double effect_piece_radius(const struct effect *effect, const struct effect_inputs *inputs)
{
    double cell_size = effect_cell_size(effect, inputs);
    return cell_size > 0 ? CELL_RADIUS * cell_size : inputs->piece_radius;
}

double effect_evaluate(const struct effect *effect, const char *formula,
                       const struct effect_inputs *inputs)
{
    double result;
    evaluate(effect, formula, inputs, effect_piece_radius(effect, inputs), &result,
             &(struct error){0});
    return result;
}

static bool check_formula(const struct effect *effect, const char *formula, struct error *err)
{
    static const struct effect_values zeros;
    return evaluate(effect, formula, &(struct effect_inputs){.values = &zeros}, 0, &(double){0},
                    err);
}

/* Names become parts of GLSL identifiers. */
bool effect_check_name(const char *name, struct error *err)
{
    bool plain = islower((unsigned char)name[0]) && strlen(name) < EFFECT_NAME_SIZE &&
                 name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
    return plain || fail(err, ERR_BAD_VALUE,
                         "the name \"%s\" must be lower-case letters, digits and _", name);
}

static bool check_members(const json_t *object, const char *what, size_t most, struct error *err)
{
    return !object || (json_is_object(object) && json_object_size(object) <= most) ||
           fail(err, ERR_BAD_VALUE, "%s must be an object with at most %zu members", what, most);
}

static bool read_params(struct effect *effect, json_t *params, struct error *err)
{
    const char *name;
    json_t *schema;
    if (!check_members(params, "params", EFFECT_MAX_PARAMS, err))
        return false;
    json_object_foreach (params, name, schema) {
        size_t index = effect->param_count++;
        if (!effect_check_name(name, err) ||
            !schema_param_init(&effect->params[index], name, schema, err))
            return false;
        effect->params[index].offset = index * sizeof(union param_value);
    }
    return true;
}

static bool read_pass(struct effect_pass *pass, const char *name, json_t *object, struct error *err)
{
    json_error_t problem;
    int faceted = 0, solid = 0;
    *pass = (struct effect_pass){.name = name, .copies = 1, .cull = "0"};
    if (json_unpack_ex(object, &problem, JSON_STRICT, "{si si s?i s?b s?b s?s}", "vertices",
                       &pass->vertices, "triangles", &pass->triangles, "copies", &pass->copies,
                       "faceted", &faceted, "solid", &solid, "cull", &pass->cull) != 0)
        return fail(err, ERR_BAD_VALUE, "pass %s: %s", name, problem.text);
    if (pass->copies < 1 || pass->copies > MAX_PASS_COPIES)
        return fail(err, ERR_BAD_VALUE, "pass %s needs 1 to %d copies", name, MAX_PASS_COPIES);
    pass->faceted = faceted;
    pass->solid = solid;
    return (pass->triangles > 0 && pass->triangles + 2 <= pass->vertices &&
            pass->vertices <= EFFECT_MAX_PASS_VERTICES) ||
           fail(err, ERR_BAD_VALUE,
                "pass %s needs 3 to %d vertices, and at least 2 fewer triangles", name,
                EFFECT_MAX_PASS_VERTICES);
}

static bool read_passes(struct effect *effect, json_t *passes, struct error *err)
{
    const char *name;
    json_t *object;
    if (!check_members(passes, "passes", EFFECT_MAX_PASSES, err))
        return false;
    json_object_foreach (passes, name, object) {
        struct effect_pass *pass = &effect->passes[effect->pass_count++];
        if (!effect_check_name(name, err) || !read_pass(pass, name, object, err) ||
            !check_formula(effect, pass->cull, err))
            return false;
    }
    return true;
}

static bool read_phases(struct effect *effect, json_t *phases, struct error *err)
{
    const char *name;
    json_t *value;
    if (!check_members(phases, "phases", EFFECT_MAX_PHASES, err))
        return false;
    json_object_foreach (phases, name, value) {
        const char *formula = json_is_string(value) ? json_string_value(value) : "";
        effect->phases[effect->phase_count++] = (struct effect_phase){name, formula};
        if (!effect_check_name(name, err) || !check_formula(effect, formula, err))
            return false;
    }
    return true;
}

static bool read_surface(struct effect *effect, const char *text, struct error *err)
{
    static const char *const names[] = {"whole", "cut", "none", "shaded", NULL};
    static const struct param surface = {"surface", CHOICE(struct effect, surface, names), NULL,
                                         ""};
    return param_store_text(&surface, surface.name, text, effect, err);
}

static bool check_showcase(const struct effect *effect, struct error *err)
{
    const char *field;
    json_t *keys;
    json_object_foreach (json_object_get(effect->showcase, "animate"), field, keys) {
        for (size_t i = 0; i < json_array_size(keys); i++) {
            const json_t *key = json_array_get(keys, i);
            const char *formula =
                json_string_value(json_is_object(key) ? json_object_get(key, "value") : key);
            if (formula && !check_formula(effect, formula, err))
                return false;
        }
    }
    return check_members(effect->showcase, "showcase", 4, err);
}

/* A shade function is optional, so the compiler cannot notice one that is misspelt. One that
 * nothing calls is a mistake if its name is near a missing one, and otherwise gets a warning. */
static bool find_shade_functions(struct effect *effect, struct error *err)
{
    char names[EFFECT_MAX_PASSES + 1][GLSL_NAME_SIZE] = {"surface_shade"}, found[GLSL_NAME_SIZE];
    for (size_t i = 0; i < effect->pass_count; i++) {
        snprintf(names[i + 1], sizeof names[i + 1], "%s_shade", effect->passes[i].name);
        effect->passes[i].shaded = glsl_count_name(effect->source, names[i + 1]) > 0;
    }
    for (const char *at = effect->source; glsl_next_shade_function(&at, found);) {
        struct nearest nearest = {.word = found};
        bool is_called = glsl_count_name(effect->source, found) > 1;
        for (size_t i = effect->surface != SURFACE_SHADED; i <= effect->pass_count; i++) {
            is_called |= strcmp(names[i], found) == 0;
            if (glsl_count_name(effect->source, names[i]) == 0)
                nearest_offer(&nearest, names[i]);
        }
        if (!is_called && nearest.best)
            return fail(err, ERR_BAD_VALUE, "nothing calls %s%s", found,
                        nearest_suggest(&nearest, "").text);
        if (!is_called)
            text_copy(effect->unused_shade, sizeof effect->unused_shade, found);
    }
    return true;
}

static bool depends_on_time(const struct effect *effect)
{
    return effect->phase_count > 0 || glsl_count_name(effect->source, "u_time") > 0 ||
           glsl_count_name(effect->cells, "time") > 0;
}

static enum effect_fade choose_fade(const struct effect *effect)
{
    if (effect->surface == SURFACE_CUT || effect->surface == SURFACE_NONE)
        return FADE_FLATTEN;
    return glsl_count_name(effect->source, "emit") == 0 ? FADE_LINES : FADE_SHRINK;
}

static bool read_header(struct effect *effect, struct error *err)
{
    json_t *params = NULL, *passes = NULL, *phases = NULL;
    const char *surface = "whole";
    int folds = 0, anchored = 0, smooth = 0, fades = 0;
    json_error_t problem;
    effect->reach = effect->hidden = "0";
    if (json_unpack_ex(effect->header, &problem, JSON_STRICT,
                       "{ss s?o s?o s?o s?s s?s s?s s?b s?b s?b s?b s?F s?s s?o s?o}", "summary",
                       &effect->summary, "params", &params, "passes", &passes, "phases", &phases,
                       "surface", &surface, "hidden", &effect->hidden, "cells", &effect->cells,
                       "folds", &folds, "anchored", &anchored, "smooth", &smooth, "fades", &fades,
                       "glow", &effect->glow, "reach", &effect->reach, "fullest", &effect->fullest,
                       "showcase", &effect->showcase) != 0)
        return fail(err, ERR_BAD_VALUE, "%s", problem.text);
    effect->folds = folds;
    effect->anchored = anchored;
    effect->smooth = smooth;
    effect->uses_alpha = glsl_count_name(effect->source, "alpha") > 0;
    if (!effect->cells)
        effect->cells = json_object_get(params, "cell_size") ? "cell_size" : "0";
    bool ok = read_params(effect, params, err) && read_passes(effect, passes, err) &&
              read_phases(effect, phases, err) && read_surface(effect, surface, err) &&
              check_formula(effect, effect->reach, err) &&
              check_formula(effect, effect->hidden, err) &&
              check_formula(effect, effect->cells, err) &&
              effect_make_fullest(effect, &(struct effect_values){{{0}}}, err) &&
              check_showcase(effect, err) && find_shade_functions(effect, err);
    effect->fade = fades ? FADE_OWN : choose_fade(effect);
    effect->is_timed = depends_on_time(effect);
    return ok;
}

bool effect_init(struct effect *effect, const char *path, const char *source, struct error *err)
{
    source += text_starts_with(source, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    *effect = (struct effect){.name = memory_strdup(basename(path)),
                              .path = memory_strdup(path),
                              .source = memory_strdup(source)};
    effect->name[strcspn(effect->name, ".")] = '\0';
    const char *opening = source + strspn(source, " \t\r\n");
    if (!text_starts_with(opening, "/*"))
        return fail(err, ERR_EFFECT_BROKEN, "%s:1: an effect opens with a comment that holds JSON",
                    path);

    json_error_t problem;
    effect->header =
        json_loads(opening + 2, JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &problem);
    if (!effect->header)
        return fail(err, ERR_EFFECT_BROKEN, "%s:%d: %s", path, problem.line, problem.text);
    struct error cause = {0};
    return read_header(effect, &cause) ||
           fail(err, ERR_EFFECT_BROKEN, "%s: %s", path, cause.detail);
}

void effect_finish(struct effect *effect)
{
    for (size_t i = 0; i < effect->param_count; i++)
        schema_param_finish(&effect->params[i]);
    json_decref(effect->header);
    blob_finish(&effect->shared);
    free(effect->name);
    free(effect->path);
    free(effect->source);
    *effect = (struct effect){0};
}

struct effect *effect_create(int id, const char *path, const char *source)
{
    struct effect *effect = NEW(struct effect);
    if (!effect_init(effect, path, source, &effect->problem))
        effect->summary = "";
    effect->id = id;
    effect->references = 1;
    return effect;
}

const struct effect *effect_retain(const struct effect *effect)
{
    ((struct effect *)effect)->references++;
    return effect;
}

void effect_release(const struct effect *effect)
{
    struct effect *owned = (struct effect *)effect;
    if (!owned || --owned->references > 0)
        return;
    effect_finish(owned);
    free(owned);
}

bool effect_share(struct effect *effect, struct error *err)
{
    struct buffer both = {0};
    buffer_printf(&both, "%s%c%s%c", effect->path, '\0', effect->source, '\0');
    bool ok = blob_init_copy(&effect->shared, both.data, both.size, err);
    buffer_finish(&both);
    return ok;
}

struct effect *effect_create_shared(int id, int fd, struct error *err)
{
    struct blob both;
    if (!blob_adopt(&both, fd, err))
        return NULL;
    const char *path = (const char *)both.data;
    struct effect *effect = effect_create(id, path, path + strlen(path) + 1);
    blob_finish(&both);
    return effect;
}

bool effect_check(const struct effect *effect, struct error *err)
{
    return effect->problem.code == ERR_NONE || fail_with(err, &effect->problem);
}

json_t *effect_describe(const struct effect *effect)
{
    bool is_sound = effect->problem.code == ERR_NONE, is_operators = !effect_is_built_in(effect);
    char hash[DIGEST_SIZE];
    if (is_operators)
        digest_hex(effect->source, strlen(effect->source), hash);
    return json_pack("{ss ss so so* ss* ss*}", "name", effect->name, "summary", effect->summary,
                     "params", schema_from_table(effect_params(effect)), "showcase",
                     is_sound ? json_deep_copy(effect->showcase) : NULL, "hash",
                     is_operators ? hash : NULL, "error", is_sound ? NULL : effect->problem.detail);
}
