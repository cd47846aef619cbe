#include "param/fields.h"

#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/macros.h"
#include "base/text.h"

const char *const fields_groups[] = {"camera", "light",    "material", "params",
                                     "region", "sequence", NULL};

static void extend_pointer(struct error *err, const char *name, bool dotted)
{
    struct buffer pointer = {0};
    buffer_printf(&pointer, "%s/", err->pointer);
    for (const char *c = name; *c && pointer.size < sizeof err->pointer; c++) {
        if (*c == '~' || *c == '/')
            buffer_printf(&pointer, "~%d", *c == '/');
        else
            buffer_printf(&pointer, "%c", dotted && *c == '.' ? '/' : *c);
    }
    text_copy(err->pointer, sizeof err->pointer, (char *)pointer.data);
    text_make_printable(err->pointer);
    buffer_finish(&pointer);
}

bool fields_blame(struct error *err, const char *name)
{
    err->pointer[0] = '\0';
    extend_pointer(err, name, true);
    return false;
}

bool fields_blame_member(struct error *err, const char *member)
{
    extend_pointer(err, member, false);
    return false;
}

static void put(json_t **map, const char *name, json_t *value)
{
    if (!*map)
        *map = json_object();
    json_object_set_new_nocheck(*map, name, value);
}

static void add_value(struct fields *fields, const char *name, json_t *value)
{
    if (!fields_has(fields, name))
        put(&fields->values, name, json_incref(value));
}

static bool is_group(const char *name)
{
    for (const char *const *group = fields_groups; *group; group++)
        if (strcmp(*group, name) == 0)
            return true;
    return false;
}

static bool add_group(struct fields *fields, const char *group, json_t *members, struct error *err)
{
    const char *member;
    json_t *value;
    if (!json_is_object(members))
        return fail(err, ERR_BAD_VALUE, "%s must be an object", group) || fields_blame(err, group);
    fields->sequence |= strcmp(group, "sequence") == 0;
    json_object_foreach (members, member, value) {
        char name[256];
        snprintf(name, sizeof name, "%s.%s", group, member);
        add_value(fields, name, value);
    }
    return true;
}

bool fields_add_object(struct fields *fields, json_t *object, struct error *err)
{
    const char *name;
    json_t *value;
    if (!json_is_object(object))
        return fail(err, ERR_BAD_VALUE, "the request must be a JSON object");
    json_object_foreach (object, name, value) {
        const char *dot = strchr(name, '.');
        if (dot)
            return fail(err, ERR_UNKNOWN_FIELD,
                        "unknown field \"%.80s\"; JSON nests it, as {\"%.*s\": {\"%.80s\": ...}}",
                        name, (int)MIN(dot - name, 80), name, dot + 1) ||
                   fields_blame_member(err, name);
        if (!is_group(name))
            add_value(fields, name, value);
        else if (!add_group(fields, name, value, err))
            return false;
    }
    return true;
}

bool fields_add_json(struct fields *fields, const char *json, size_t size, struct error *err)
{
    json_t *object = param_parse_json("the request", json, size, err);
    bool ok = object && fields_add_object(fields, object, err);
    json_decref(object);
    return ok;
}

bool fields_add_text(struct fields *fields, const char *name, const char *text, size_t size,
                     struct error *err)
{
    if (json_object_get(fields->texts, name))
        return fail(err, ERR_CONFLICT, "%.80s is given twice; give it once", name) ||
               fields_blame(err, name);
    if (memchr(text, '\0', size))
        return fail(err, ERR_BAD_VALUE, "%.80s holds a zero byte; send it as text", name) ||
               fields_blame(err, name);
    fields->sequence |= text_starts_with(name, "sequence.");
    put(&fields->texts, name, json_stringn_nocheck(text, size));
    if (strcmp(name, ANIMATE_FIELD) != 0)
        return true;

    json_t *tracks = param_parse_json(name, text, size, err);
    if (tracks)
        put(&fields->values, name, tracks);
    return tracks || fields_blame(err, name);
}

void fields_finish(struct fields *fields)
{
    json_decref(fields->values);
    json_decref(fields->texts);
    *fields = (struct fields){0};
}

bool fields_has(const struct fields *fields, const char *name)
{
    return json_object_get(fields->texts, name) || json_object_get(fields->values, name);
}

const char *fields_text(const struct fields *fields, const char *name)
{
    const json_t *value = json_object_get(fields->texts, name);
    const char *text = json_string_value(value ? value : json_object_get(fields->values, name));
    return text ? text : "";
}

void fields_copy(struct fields *to, const struct fields *from, const char *name)
{
    json_t *text = json_object_get(from->texts, name), *value = json_object_get(from->values, name);
    if (text || value)
        put(text ? &to->texts : &to->values, name, json_incref(text ? text : value));
}

bool fields_store(const struct fields *fields, const char *name, const struct param *param,
                  void *owner, struct error *err)
{
    const char *text = json_string_value(json_object_get(fields->texts, name));
    const json_t *value = json_object_get(fields->values, name);
    bool ok = text ? param_store_text(param, name, text, owner, err)
                   : !value || param_store(param, name, value, owner, err);
    return ok || fields_blame(err, name);
}

static bool refuse_unknown(struct param_table table, const char *name, struct error *err)
{
    error_record(err, ERR_UNKNOWN_FIELD, "unknown field \"%.80s\"%s", name,
                 table.count ? param_suggest(table, name, "").text : "; this route takes none");
    return fields_blame(err, name);
}

bool fields_store_all(const struct fields *fields, struct param_table table, void *owner,
                      struct error *err)
{
    json_t *maps[] = {fields->values, fields->texts}, *unused;
    const char *name;
    param_store_defaults(table, owner);
    for (size_t i = 0; i < LENGTH(maps); i++) {
        json_object_foreach (maps[i], name, unused) {
            const struct param *param = param_find(table, name);
            if (!param)
                return refuse_unknown(table, name, err);
            if (!fields_store(fields, name, param, owner, err))
                return false;
        }
    }
    return true;
}
