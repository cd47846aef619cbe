/* A request's fields by dotted name, gathered from JSON and from text before any is checked. */
#pragma once

#include "param/param.h"

#define ANIMATE_FIELD "sequence.animate"

/* The objects in which JSON nests fields. The list ends with NULL. */
extern const char *const fields_groups[];

/* A zeroed one is empty. */
struct fields {
    json_t *values; /* Dotted name to JSON value. */
    json_t *texts;  /* Dotted name to text, which wins over `values`. */
    bool sequence;  /* The request mentions `sequence`, even as an empty object. */
};

/* These two leave out the fields that have been given already. */
bool fields_add_object(struct fields *fields, json_t *object, struct error *err);
bool fields_add_json(struct fields *fields, const char *json, size_t size, struct error *err);

bool fields_add_text(struct fields *fields, const char *name, const char *text, size_t size,
                     struct error *err);
void fields_finish(struct fields *fields);

bool fields_has(const struct fields *fields, const char *name);

/* Empty when the field is missing, or is not a string. */
const char *fields_text(const struct fields *fields, const char *name);

/* Does nothing when `from` lacks the field. */
void fields_copy(struct fields *to, const struct fields *from, const char *name);

/* Stores the field `name` in `owner`, if it was given. */
bool fields_store(const struct fields *fields, const char *name, const struct param *param,
                  void *owner, struct error *err);

/* Stores the table's defaults, then every field; one that is not in the table is refused. */
bool fields_store_all(const struct fields *fields, struct param_table table, void *owner,
                      struct error *err);

/* Sets the error's JSON pointer to a dotted field. Always false. */
bool fields_blame(struct error *err, const char *name);

/* Extends the error's pointer by a member whose name may hold dots. Always false. */
bool fields_blame_member(struct error *err, const char *member);
