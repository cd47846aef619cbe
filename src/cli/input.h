/* A model as the command line names it: a demo, "-" for standard input, a pipe, or a file with the
 * side files from its folder. */
#pragma once

#include <limits.h>

#include "store/folder.h"
#include "store/model.h"

struct input_desc {
    const char *path;
    int64_t max_mb;       /* --max-model-mb */
    const char *top;      /* A folder above the model, anywhere in which a correct path such as
                             "../wood.png" finds its side file; or NULL. */
    const char *original; /* When `path` is a copy, the model beside which its side files lie. */
};

/* It must stay where it is, and needs input_finish even after a failure. */
struct input {
    const struct upload *upload; /* NULL for a demo. It can be imported once. */
    size_t demo;                 /* The index of the demo. */

    char root[PATH_MAX], name[UPLOAD_NAME_SIZE]; /* From input_locate. */
    char copy[PATH_MAX];                         /* What is read in place of `name`; or empty. */
    struct folder folder;
    struct broker broker; /* Has the names of the side files, after the import. */

    struct {
        struct upload upload;
        struct upload_file file;
        struct blob bytes;
    } stream;
};

bool input_init(struct input *input, const struct input_desc *desc, struct error *err);
void input_finish(struct input *input);

/* Gives the real path of the folder that holds all of a file's side files, without a slash at its
 * end, and the file's path under it. A link counts as its target. A missing file has no name. */
void input_locate(const struct input_desc *desc, char root[PATH_MAX], char name[UPLOAD_NAME_SIZE]);

/* The path of one of the broker's files. */
enum { INPUT_PATH_SIZE = PATH_MAX + UPLOAD_NAME_SIZE };
void input_side_file(const struct input *input, size_t index, char path[INPUT_PATH_SIZE]);

/* Returns one reference. `observer` is NULL when no worker will draw the model. A demo needs no
 * importer. */
struct model *input_import(const struct input *input, struct importer *importer,
                           const struct model_observer *observer, struct error *err);

/* Logs a model's failure, with its path unless the error has that already. */
void input_report(const char *path, const struct error *err);

bool input_is_folder(const char *path);
bool input_may_have_side_files(const char *path);

/* Whether the path is standard input or a pipe, which can be read only once. */
bool input_is_stream(const char *path);

/* Its name without folders and extension: "fox" for "zoo/fox.glb", "knot" for "demo:knot". */
void input_name(const char *path, char name[NAME_MAX + 1]);
