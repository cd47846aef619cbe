#include "import/threemf/extensions.h"

#include "base/macros.h"

#define URI_CONSORTIUM "http://schemas.3mf.io/3dmanufacturing/"
#define START(text)            \
    {                          \
        text, sizeof(text) - 1 \
    }

/* Matched by the start of the URI, since its end is a version. The first match wins. */
static const struct {
    struct word start;
    struct extension extension;
} known[] = {
    {START(URI_3MF "core/"), {EXTENSION_CORE, "core"}},
    {START(URI_3MF "material/"), {EXTENSION_MATERIALS, "materials"}},
    {START(URI_3MF "2013/01"), {EXTENSION_CORE, "core"}},
    {START(URI_3MF "production/"), {EXTENSION_HARMLESS, "production"}},
    {START(URI_3MF "trianglesets/"), {EXTENSION_HARMLESS, "triangle sets"}},
    {START("http://schemas.bambulab.com/"), {EXTENSION_HARMLESS, "Bambu Studio"}},
    {START("http://schemas.slic3r.org/"), {EXTENSION_HARMLESS, "Slic3r"}},
    {START("http://software.ultimaker.com/"), {EXTENSION_HARMLESS, "Cura"}},
    {START(URI_3MF "slice/"), {EXTENSION_SLICES, "slice"}},
    {START(URI_3MF "beamlattice/"), {EXTENSION_GEOMETRY, "beam lattice"}},
    {START(URI_3MF "securecontent/"), {EXTENSION_GEOMETRY, "secure content"}},
    {START(URI_3MF "mirroring/"), {EXTENSION_GEOMETRY, "mirroring"}},
    {START(URI_3MF "displacement/"), {EXTENSION_GEOMETRY, "displacement"}},
    {START(URI_CONSORTIUM "displacement/"), {EXTENSION_GEOMETRY, "displacement"}},
    {START(URI_CONSORTIUM "booleanoperations/"), {EXTENSION_GEOMETRY, "boolean operations"}},
    {START(URI_CONSORTIUM "volumetric/"), {EXTENSION_GEOMETRY, "volumetric"}},
    {START(URI_CONSORTIUM "implicit/"), {EXTENSION_GEOMETRY, "implicit"}},
};

const struct extension *extension_find(struct word uri)
{
    static const struct extension unknown = {EXTENSION_UNKNOWN, "unknown"};
    if (!uri.length)
        return &known[0].extension;
    for (size_t i = 0; i < LENGTH(known); i++)
        if (uri.length >= known[i].start.length &&
            memcmp(uri.text, known[i].start.text, known[i].start.length) == 0)
            return &known[i].extension;
    return &unknown;
}
