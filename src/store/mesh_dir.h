/* --mesh-dir: the models in a read-only tree of folders, by their paths in it. Any thread may call
 * these. */
#pragma once

#include "store/mesh_source.h"

struct mesh_dir;

struct mesh_dir *mesh_dir_create(const char *path, const struct mesh_source_desc *desc,
                                 struct error *err);
void mesh_dir_destroy(struct mesh_dir *dir);

/* Accepts any text as a name, and NULL as an empty folder. */
bool mesh_dir_has(const struct mesh_dir *dir, const char *name);

/* It must be given only names that the folder has. */
struct mesh_source *mesh_dir_source(const struct mesh_dir *dir);

/* The modification time of a file that the folder has, in nanoseconds since 1970. */
int64_t mesh_dir_time_ns(const struct mesh_dir *dir, const char *name);

bool mesh_dir_list(const struct mesh_dir *dir, struct page *list, struct error *err);
