/* One descriptor for every value that a user can set: request fields, effect parameters and
 * settings. Validation, defaults, schemas and help all derive from it. */
#pragma once

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#include "base/color.h"
#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

/* Each comment gives the C type that is stored, and the value when there is no default. */
enum param_type {
    PARAM_NUMBER,    /* double; NAN */
    PARAM_INTEGER,   /* int64_t; 0 */
    PARAM_BOOLEAN,   /* bool */
    PARAM_CHOICE,    /* int, the index in `choices` */
    PARAM_VECTOR,    /* struct vec; NAN */
    PARAM_DIRECTION, /* struct vec, never zero; NAN */
    PARAM_COLOR,     /* struct color, with components up to `max`; NAN */
    PARAM_MESH,      /* char[MESH_NAME_SIZE]; "" */
    PARAM_CHOICES,   /* int, with the bit 1 << index for each of `choices` that is given; 0 */
    PARAM_NAME,      /* Text as below, which may also be given as an index from 0. */
    PARAM_TEXT,      /* char[max + 1]; "" */
};

enum { MESH_NAME_SIZE = 256 };

struct param {
    const char *name;
    enum param_type type;
    size_t offset;              /* Where it is stored, from the start of its owner. */
    double min, max;            /* Inclusive. */
    const char *const *choices; /* NULL-terminated. */
    const char *fallback;       /* The default, written as in a query; NULL for none. */
    const char *description;
};

/* Room for any type but PARAM_NAME and PARAM_TEXT. */
union param_value {
    double number;
    int64_t integer;
    bool boolean;
    int choice;
    struct vec vector;
    struct color color;
    double components[4];
    char mesh[MESH_NAME_SIZE];
};

/* The columns of a table row from `type` to `choices`. */
#define NUMBER(owner, member, min, max) PARAM_NUMBER, offsetof(owner, member), min, max, NULL
#define INTEGER(owner, member, min, max) PARAM_INTEGER, offsetof(owner, member), min, max, NULL
#define BOOLEAN(owner, member) PARAM_BOOLEAN, offsetof(owner, member), 0, 0, NULL
#define CHOICE(owner, member, choices) PARAM_CHOICE, offsetof(owner, member), 0, 0, choices
#define CHOICES(owner, member, choices) PARAM_CHOICES, offsetof(owner, member), 0, 0, choices
#define VECTOR(owner, member, min, max) PARAM_VECTOR, offsetof(owner, member), min, max, NULL
#define COLOR(owner, member) PARAM_COLOR, offsetof(owner, member), 0, 1, NULL
#define MESH(owner, member) PARAM_MESH, offsetof(owner, member), 0, 0, NULL
#define NAME(owner, member) \
    PARAM_NAME, offsetof(owner, member), 0, sizeof(((owner *)0)->member) - 1, NULL
#define TEXT(owner, member) \
    PARAM_TEXT, offsetof(owner, member), 0, sizeof(((owner *)0)->member) - 1, NULL

/* The choices of a boolean that may also be "auto". JSON gives the other two as booleans. */
extern const char *const param_auto_boolean[];
enum auto_boolean { AUTO_BOOLEAN_AUTO, AUTO_BOOLEAN_TRUE, AUTO_BOOLEAN_FALSE };

struct param_table {
    const struct param *rows;
    size_t count;
};

const struct param *param_find(struct param_table table, const char *name);

/* nearest_suggest among the table's names. */
struct suggestion param_suggest(struct param_table table, const char *name, const char *prefix);

/* Stores every default in `owner`, which starts zeroed. */
void param_store_defaults(struct param_table table, void *owner);

/* Checks `value` and stores it in `owner`. A refusal calls the parameter `label`. */
bool param_store(const struct param *param, const char *label, const json_t *value, void *owner,
                 struct error *err);
bool param_store_text(const struct param *param, const char *label, const char *text, void *owner,
                      struct error *err);

/* Parses a user's JSON into a new reference. An error calls it `what`, with line and column. */
json_t *param_parse_json(const char *what, const char *json, size_t size, struct error *err);

/* A whole number is written without a fraction. New reference. */
json_t *param_json_number(double number);

/* Converts text to the parameter's JSON type, or else to a string. Returns a new reference. */
json_t *param_parse_text(const struct param *param, const char *text);

/* Whether param_blend can interpolate between two of its values. */
bool param_can_blend(const struct param *param);
void param_blend(const struct param *param, const union param_value *from,
                 const union param_value *to, double share, void *owner);

/* Whether a mesh can be stored under this name. */
bool param_is_mesh_name(const char *name);
#define MESH_NAME_PATTERN "[A-Za-z0-9][A-Za-z0-9._-]{0,127}"

/* Whether a request can ask for this name. It is then a relative path in UTF-8 that stays below its
 * start: no part is empty or starts with a dot, and it has no backslash or control character. */
bool param_is_mesh_path(const char *name);
#define MESH_PATH_PART_PATTERN "[^./\\\\\\x00-\\x1f\\x7f][^/\\\\\\x00-\\x1f\\x7f]*"
#define MESH_PATH_PATTERN MESH_PATH_PART_PATTERN "(/" MESH_PATH_PART_PATTERN ")*"
#define DEMO_PREFIX "demo:"
