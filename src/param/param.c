#include "param/param.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/macros.h"
#include "param/color_names.h"

enum { MAX_STORED_NAME = 128 };

const char *const param_auto_boolean[] = {"auto", "true", "false", NULL};

/* A value that is being checked, with the name that errors give it. */
struct input {
    const struct param *param;
    const char *label;
    const json_t *value;
};

const struct param *param_find(struct param_table table, const char *name)
{
    for (size_t i = 0; i < table.count; i++)
        if (strcmp(table.rows[i].name, name) == 0)
            return &table.rows[i];
    return NULL;
}

struct suggestion param_suggest(struct param_table table, const char *name, const char *prefix)
{
    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < table.count; i++)
        nearest_offer(&nearest, table.rows[i].name);
    return nearest_suggest(&nearest, prefix);
}

static bool refuse(struct input in, const char *expected, struct error *err)
{
    char *given = json_dumps(in.value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    error_record(err, ERR_BAD_VALUE, "%s must be %s, not %.80s", in.label, expected,
                 given ? given : "text that is not UTF-8");
    free(given);
    return false;
}

static bool read_bounded(struct input in, const json_t *number, double *out, struct error *err)
{
    *out = json_number_value(number);
    if (*out >= in.param->min && *out <= in.param->max)
        return true;
    return fail(err, ERR_OUT_OF_RANGE, "%s must be from %.16g to %.16g, not %.16g", in.label,
                in.param->min, in.param->max, *out);
}

static bool read_number(struct input in, double *out, struct error *err)
{
    return json_is_number(in.value) ? read_bounded(in, in.value, out, err)
                                    : refuse(in, "a number", err);
}

static bool read_integer(struct input in, int64_t *out, struct error *err)
{
    double number = json_number_value(in.value);
    if (!json_is_number(in.value) || number != floor(number))
        return refuse(in, "a whole number", err);
    if (!read_bounded(in, in.value, &number, err))
        return false;
    *out = (int64_t)number;
    return true;
}

static bool read_boolean(struct input in, bool *out, struct error *err)
{
    *out = json_is_true(in.value);
    return json_is_boolean(in.value) || refuse(in, "true or false", err);
}

/* Other spellings of choices. A query turns a plus sign into a space. */
static const char *const synonyms[][2] = {
    {"jpg", "jpeg"}, {"+x", "x"}, {"+y", "y"}, {"+z", "z"}, {" x", "x"}, {" y", "y"}, {" z", "z"},
};

static bool spells(const char *text, const char *choice)
{
    for (size_t i = 0; i < LENGTH(synonyms); i++)
        if (strcasecmp(text, synonyms[i][0]) == 0 && strcmp(choice, synonyms[i][1]) == 0)
            return true;
    return strcasecmp(text, choice) == 0;
}

static bool read_choice(struct input in, int *out, struct error *err)
{
    const char *text = json_string_value(in.value);
    const char *const *choices = in.param->choices;
    if (choices == param_auto_boolean && json_is_boolean(in.value))
        text = json_is_true(in.value) ? "true" : "false";
    for (*out = 0; text && choices[*out]; ++*out)
        if (strcmp(choices[*out], text) == 0)
            return true;
    for (*out = 0; text && choices[*out]; ++*out)
        if (spells(text, choices[*out]))
            return true;

    struct nearest nearest = {.word = text ? text : ""};
    struct buffer expected = {0};
    for (size_t i = 0; choices[i]; i++) {
        buffer_printf(&expected, "%s%s", i == 0 ? "one of " : ", ", choices[i]);
        nearest_offer(&nearest, choices[i]);
    }
    if (text)
        error_record(err, ERR_BAD_VALUE, "%s must be %s, not \"%.80s\"%s", in.label,
                     (char *)expected.data, text, nearest_suggest(&nearest, "").text);
    else
        refuse(in, (char *)expected.data, err);
    buffer_finish(&expected);
    return false;
}

/* A list of the text's words between commas, without the spaces around them. New reference. */
static json_t *split_at_commas(const char *text)
{
    json_t *words = json_array();
    do {
        text += strspn(text, " ");
        size_t size = strcspn(text, ","), length = size;
        while (length > 0 && text[length - 1] == ' ')
            length--;
        json_array_append_new(words, json_stringn_nocheck(text, length));
        text += size;
    } while (*text++);
    return words;
}

static bool read_choices(struct input in, int *out, struct error *err)
{
    const char *text = json_string_value(in.value);
    json_t *list = text ? split_at_commas(text) : json_incref((json_t *)in.value);
    char label[128];
    snprintf(label, sizeof label, "each of %s", in.label);
    bool ok = json_array_size(list) > 0 ||
              refuse(in, "one or more names, between commas or as a list", err);
    *out = 0;
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        int index;
        ok = read_choice((struct input){in.param, label, json_array_get(list, i)}, &index, err);
        *out |= 1 << index;
    }
    json_decref(list);
    return ok;
}

static bool is_triple(const json_t *value)
{
    return json_array_size(value) == 3 && json_is_number(json_array_get(value, 0)) &&
           json_is_number(json_array_get(value, 1)) && json_is_number(json_array_get(value, 2));
}

static bool read_vector(struct input in, struct vec *out, struct error *err)
{
    if (!is_triple(in.value))
        return refuse(in, "three numbers", err);
    return read_bounded(in, json_array_get(in.value, 0), &out->x, err) &&
           read_bounded(in, json_array_get(in.value, 1), &out->y, err) &&
           read_bounded(in, json_array_get(in.value, 2), &out->z, err);
}

static bool read_direction(struct input in, struct vec *out, struct error *err)
{
    return read_vector(in, out, err) &&
           (vec_length(*out) > 0 || refuse(in, "three numbers that are not all zero", err));
}

static bool parse_hex(const char *text, struct color *out)
{
    text += *text == '#';
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (text[digits] != '\0' || (digits != 3 && digits != 6 && digits != 8))
        return false;
    unsigned long bits = strtoul(text, NULL, 16);
    if (digits == 3)
        bits = ((bits & 0xf00) << 8 | (bits & 0xf0) << 4 | (bits & 0xf)) * 0x11;
    if (digits != 8)
        bits = bits << 8 | 0xff;
    *out = (struct color){color_to_linear((double)(bits >> 24) / 255),
                          color_to_linear((double)(bits >> 16 & 0xff) / 255),
                          color_to_linear((double)(bits >> 8 & 0xff) / 255),
                          (double)(bits & 0xff) / 255};
    return true;
}

static bool read_color(struct input in, struct color *out, struct error *err)
{
    const char *text = json_string_value(in.value);
    if (text && parse_hex(text, out))
        return true;
    const char *named = text ? color_names_find(text) : NULL;
    if (named)
        return parse_hex(named, out);
    if (!is_triple(in.value))
        return refuse(in, "a colour: a CSS name, #rgb, #rrggbb, #rrggbbaa or linear [r, g, b]",
                      err);
    struct vec rgb = {0};
    bool ok = read_vector(in, &rgb, err);
    *out = (struct color){rgb.x, rgb.y, rgb.z, 1};
    return ok;
}

bool param_is_mesh_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) ||
           (length > 0 && name[length] && strchr("._-", name[length])))
        length++;
    return length > 0 && length <= MAX_STORED_NAME && name[length] == '\0';
}

bool param_is_mesh_path(const char *name)
{
    char printable[MESH_NAME_SIZE];
    text_copy(printable, sizeof printable, name);
    text_make_printable(printable);
    if (strcmp(printable, name) != 0 || strchr(name, '\\'))
        return false;
    for (const char *part = name; *part && *part != '.' && *part != '/'; part++) {
        part += strcspn(part, "/");
        if (!*part)
            return true;
    }
    return false;
}

static bool read_mesh(struct input in, char *out, struct error *err)
{
    const char *name = json_string_value(in.value);
    if (!name || !param_is_mesh_path(name))
        return refuse(in,
                      "a mesh's name, or a relative path of up to 255 bytes with forward slashes "
                      "and no part that starts with a dot",
                      err);
    text_copy(out, MESH_NAME_SIZE, name);
    return true;
}

static bool read_text(struct input in, char *out, struct error *err)
{
    size_t most = (size_t)in.param->max;
    if (!json_is_string(in.value))
        return fail(err, ERR_BAD_VALUE, "%s must be a string", in.label);
    if (json_string_length(in.value) > most)
        return fail(err, ERR_BAD_VALUE, "%s must be at most %zu bytes long", in.label, most);
    text_copy(out, most + 1, json_string_value(in.value));
    return true;
}

static bool read_name(struct input in, char *out, struct error *err)
{
    double index = json_number_value(in.value);
    if (json_is_string(in.value))
        return read_text(in, out, err);
    if (!json_is_number(in.value) || index < 0 || index > UINT32_MAX || index != floor(index))
        return refuse(in, "a name, or an index from 0", err);
    snprintf(out, (size_t)in.param->max + 1, "%u", (unsigned)index);
    return true;
}

bool param_store(const struct param *param, const char *label, const json_t *value, void *owner,
                 struct error *err)
{
    struct input in = {param, label, value};
    void *out = (char *)owner + param->offset;
    switch (param->type) {
    case PARAM_NUMBER:
        return read_number(in, out, err);
    case PARAM_INTEGER:
        return read_integer(in, out, err);
    case PARAM_BOOLEAN:
        return read_boolean(in, out, err);
    case PARAM_CHOICE:
        return read_choice(in, out, err);
    case PARAM_CHOICES:
        return read_choices(in, out, err);
    case PARAM_VECTOR:
        return read_vector(in, out, err);
    case PARAM_DIRECTION:
        return read_direction(in, out, err);
    case PARAM_COLOR:
        return read_color(in, out, err);
    case PARAM_MESH:
        return read_mesh(in, out, err);
    case PARAM_NAME:
        return read_name(in, out, err);
    default:
        return read_text(in, out, err);
    }
}

json_t *param_parse_json(const char *what, const char *json, size_t size, struct error *err)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t skip = size >= mark && memcmp(json, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    json_error_t problem;
    json_t *value =
        json_loadb(json + skip, size - skip,
                   JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &problem);
    if (!value)
        error_record(err, ERR_BAD_JSON, "%s is not valid UTF-8 JSON at line %d, column %d: %s",
                     what, problem.line, problem.column, problem.text);
    return value;
}

/* Reads `count` finite numbers, separated by commas, that make up the whole text. */
static bool parse_numbers(const char *text, size_t count, double *numbers)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || !isfinite(numbers[i]))
            return false;
        end += strspn(end, " ");
        if (*end != (i + 1 < count ? ',' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

json_t *param_json_number(double number)
{
    bool whole = number == floor(number) && fabs(number) < 1e18;
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

json_t *param_parse_text(const struct param *param, const char *text)
{
    enum param_type type = param->type;
    double n[3];
    if ((type == PARAM_NUMBER || type == PARAM_INTEGER) && parse_numbers(text, 1, n))
        return param_json_number(n[0]);
    if ((type == PARAM_VECTOR || type == PARAM_DIRECTION || type == PARAM_COLOR) &&
        parse_numbers(text, 3, n))
        return json_pack("[ooo]", param_json_number(n[0]), param_json_number(n[1]),
                         param_json_number(n[2]));
    bool takes_boolean = type == PARAM_BOOLEAN || param->choices == param_auto_boolean;
    if (takes_boolean && (strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0))
        return json_true();
    if (takes_boolean && (strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0))
        return json_false();
    return json_string_nocheck(text);
}

bool param_store_text(const struct param *param, const char *label, const char *text, void *owner,
                      struct error *err)
{
    json_t *value = param_parse_text(param, text);
    bool ok = param_store(param, label, value, owner, err);
    json_decref(value);
    return ok;
}

/* How many doubles it is stored as. */
static size_t component_count(const struct param *param)
{
    static const size_t counts[PARAM_TEXT + 1] = {
        [PARAM_NUMBER] = 1, [PARAM_VECTOR] = 3, [PARAM_DIRECTION] = 3, [PARAM_COLOR] = 4};
    return counts[param->type];
}

void param_store_defaults(struct param_table table, void *owner)
{
    for (const struct param *param = table.rows; param < table.rows + table.count; param++) {
        double *components = (void *)((char *)owner + param->offset);
        for (size_t i = 0; i < component_count(param); i++)
            components[i] = NAN;
        if (param->fallback)
            param_store_text(param, param->name, param->fallback, owner, &(struct error){0});
    }
}

bool param_can_blend(const struct param *param)
{
    return param->type == PARAM_INTEGER || component_count(param) > 0;
}

static double blend(double from, double to, double share)
{
    return share >= 1 ? to : from + (to - from) * share;
}

void param_blend(const struct param *param, const union param_value *from,
                 const union param_value *to, double share, void *owner)
{
    void *out = (char *)owner + param->offset;
    if (param->type == PARAM_INTEGER)
        *(int64_t *)out = llround(blend((double)from->integer, (double)to->integer, share));
    for (size_t i = 0; i < component_count(param); i++)
        ((double *)out)[i] = blend(from->components[i], to->components[i], share);
}
