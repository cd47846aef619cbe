/* A render request as the command line spells it, parsed before any worker starts. */
#pragma once

#include "service/service.h"

struct render_arguments_desc {
    char *const *operands; /* Those that are not FIELD=VALUE are ignored. */
    size_t operand_count;
    const char *request;           /* A file of JSON, "-", or empty. Operands win over it. */
    const char *output;            /* Its extension gives the format, unless a field does. */
    bool numbered;                 /* It is a sequence, and each frame is a file of that format. */
    const struct service *service; /* For its effects and limits. It need not have been started. */
};

/* A zeroed one is empty. */
struct render_arguments {
    struct timeline timeline; /* For every model of the command. It names no mesh. */
    char second[PATH_MAX];    /* The path of the effect's second model; empty for none or a demo. */
    char environment[PATH_MAX]; /* The path of its file; empty for the studio. */
};

/* Whether an operand is FIELD=VALUE, and not the name of a file. */
bool render_arguments_is_field(const char *operand);

/* Needs render_arguments_finish even after a failure. */
bool render_arguments_init(struct render_arguments *arguments,
                           const struct render_arguments_desc *desc, struct error *err);
void render_arguments_finish(struct render_arguments *arguments);
