/* The parts of an unpacked 3MF package, by name. */
#pragma once

#include "import/reader.h"

struct package {
    const struct source_file **parts; /* Sorted by name. A part's number is its place here. */
    size_t count;
};

#define NO_PART UINT32_MAX

/* Borrows the source's side files, which are the parts. */
void package_init(struct package *package, const struct source *source);
void package_finish(struct package *package);

/* A part's number, or NO_PART. `path` starts at the package's root; letter case, the direction of
 * slashes and percent-encoding make no difference. */
uint32_t package_find(const struct package *package, const char *path);

/* The part itself, or NULL. */
const struct source_file *package_file(const struct package *package, const char *path);

/* The model part that the package's relationships start from. */
bool package_find_root(const struct package *package, uint32_t *root, struct error *err);

/* Whether a slicer has put G-code in it. */
bool package_is_sliced(const struct package *package);
