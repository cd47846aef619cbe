/* A render request as the command line spells it, checked before any worker starts. */
#pragma once

#include "service/service.h"

struct wish_desc {
    char *const *operands; /* Those that are no field are left alone. */
    size_t operand_count;
    const char *request; /* A file of JSON, "-", or empty. Operands win over it. */
    const char *output;  /* Its extension gives the format, unless a field does. */
    const struct service_desc *service;
};

/* A zeroed wish is empty. */
struct wish {
    struct fields fields;
    char second[PATH_MAX]; /* The path of the effect's second model; empty for none or a demo. */
    int frames;
};

/* Whether an operand is FIELD=VALUE, and not the name of a file. */
bool wish_is_field(const char *operand);

/* Needs wish_finish even after a failure. */
bool wish_init(struct wish *wish, const struct wish_desc *desc, struct error *err);
void wish_finish(struct wish *wish);

/* Names the mesh to draw when no upload comes with the fields. */
void wish_set_mesh(struct wish *wish, const char *name);
