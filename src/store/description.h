/* A mesh's description: the JSON object that the API returns, `facetd info` prints and a record
 * holds. docs/api.md lists its members. */
#pragma once

#include <jansson.h>
#include <time.h>

#include "store/model.h"

/* Raise this whenever the same bytes may get another description than before. Every record that
 * carries another number is then described again. tests/golden/test_importer_version.py checks. */
enum { IMPORTER_VERSION = 2 };

/* The members of a description that do not come from the model's bytes. */
struct origin {
    const char *name;
    const char *path; /* The file's name, with or without folders; empty when it has none. */
    time_t created;
};

/* The origin of a model that is read from the file at `path`, whose modification time it takes. */
struct origin origin_of_file(const char *name, const char *path);

/* The demos are stored in the program, so they take the modification time of its file. */
struct origin origin_of_demo(const char *name);

/* Returns a new reference. */
json_t *description_create(const struct model *model, const struct origin *origin);

void description_set_origin(json_t *description, const struct origin *origin);
void description_copy_origin(json_t *description, const json_t *from);

/* Borrows a member that is a string. Empty when there is no such string. */
const char *description_text(const json_t *description, const char *member);
bool description_has_warnings(const json_t *description);
