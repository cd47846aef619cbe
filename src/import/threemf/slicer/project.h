/* What the readers of the slicers' settings share. */
#pragma once

#include <jansson.h>

#include "import/threemf/document.h"

enum { MAX_PLATES = 1000 };

/* A part in Bambu Studio and OrcaSlicer, which is one of an object's components, or a volume in
 * PrusaSlicer 2, which is a run of its triangles. */
struct volume {
    uint32_t key; /* The id of the component's object, or the first triangle. */
    uint32_t last;
    enum role role;
    uint32_t filament;
};

/* Compares two volumes, for qsort. */
int volume_by_key(const void *left, const void *right);

enum role role_named(const char *name);

/* 0, which stands for no choice, when the number is out of range. */
uint32_t filament_numbered(int64_t number);

/* These return NULL when the package or its root model has no such thing. */
const struct source_file *project_part(const struct document *document, const char *path);
struct object *project_object(const struct document *document, uint32_t id);

/* NULL when the package lacks the part, or it is damaged. */
json_t *project_load_json(const struct document *document, const char *path);

void project_warn_unread(const struct document *document, const char *reason);

size_t project_item_count(const struct document *document);
struct component *project_item(const struct document *document, size_t index);

/* Returns a point of an item. An item lies wholly on its bed, so any tells which that is. */
struct vec project_point_of_item(const struct document *document, size_t index);

/* `index` counts from 0. A filament keeps the first colour that it is given. */
void project_set_color(struct document *document, size_t index, const char *text);
void project_set_colors(struct document *document, const json_t *list);

/* Gives the object's components the roles and filaments of a list of struct volume. */
void project_apply_parts(struct object *object, const struct buffer *list);

/* Warns if the list has a modifier that prints some of the object in another filament. */
void project_check_modifiers(const struct document *document, const struct object *object,
                             const struct buffer *list);

/* Gives an object's filament to the components that have none. */
void project_hand_down_filament(struct object *object);
