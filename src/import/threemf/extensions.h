/* The XML namespaces of 3MF, and which of them can be ignored when drawing. */
#pragma once

#include "import/threemf/xml.h"

#define URI_3MF "http://schemas.microsoft.com/3dmanufacturing/"
#define URI_PRODUCTION URI_3MF "production/2015/06"
#define URI_SLIC3R "http://schemas.slic3r.org/3mf/2017/06"

enum extension_role {
    EXTENSION_CORE,
    EXTENSION_MATERIALS,
    EXTENSION_HARMLESS, /* Read, or without effect on the picture. */
    EXTENSION_SLICES,   /* The mesh, if there is one, stands in for them. */
    EXTENSION_GEOMETRY, /* Changes shapes in a way that is not read. */
    EXTENSION_UNKNOWN,
};

struct extension {
    enum extension_role role;
    const char *name; /* For messages. */
};

/* Never NULL. */
const struct extension *extension_find(struct word uri);
