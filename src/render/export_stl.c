#include <float.h>

#include "render/capture.h"
#include "render/export.h"

enum { TITLE_SIZE = 80, HEADER_SIZE = 84, FACET_SIZE = 50 };

static bool write_facets(void *file, const struct captured *triangles, size_t count,
                         struct error *err)
{
    struct buffer facets = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_append(&facets, triangles[i].face_normal, sizeof triangles[i].face_normal);
        buffer_append(&facets, triangles[i].corners, sizeof triangles[i].corners);
        buffer_append(&facets, &(uint16_t){0}, sizeof(uint16_t));
    }
    bool ok = blob_write(file, facets.data, facets.size, err);
    buffer_finish(&facets);
    return ok;
}

static bool check_precision(const struct mesh_info *info, struct error *err)
{
    return vec_length(info->centre) * FLT_EPSILON < 0.01 * info->radius ||
           fail(err, ERR_CONFLICT,
                "the model is too far from the origin for the 32-bit numbers of STL; ask for "
                "format glb");
}

bool export_stl(const struct frame_state *state, struct blob *file, struct error *err)
{
    static const char header[HEADER_SIZE] = "facetd";
    if (!check_precision(&state->instances[0].space, err) ||
        !blob_write(file, header, sizeof header, err) ||
        !capture_run(state, &(struct capture_desc){.sink = write_facets, .context = file}, err))
        return false;
    uint32_t count = (uint32_t)((file->size - HEADER_SIZE) / FACET_SIZE);
    return blob_rewrite(file, TITLE_SIZE, &count, sizeof count, err);
}
