#include "render/export_stl.h"

#include <float.h>
#include <unistd.h>

#include "render/capture.h"

enum { TITLE_SIZE = 80, HEADER_SIZE = 84, FACET_SIZE = 50 };

static bool write_facets(void *file, const struct captured *triangles, size_t count,
                         struct error *err)
{
    struct buffer facets = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_append(&facets, triangles[i].normal, sizeof triangles[i].normal);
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
                "the model is too far from the origin for the 32-bit numbers of STL; move it "
                "closer");
}

bool export_stl(const struct stage *stage, struct blob *file, struct error *err)
{
    static const char header[HEADER_SIZE] = "facetd";
    if (!check_precision(stage->actors[0].mesh->info, err) ||
        !blob_write(file, header, sizeof header, err) ||
        !capture_run(stage, write_facets, file, err))
        return false;
    uint32_t count = (uint32_t)((file->size - HEADER_SIZE) / FACET_SIZE);
    return pwrite(file->fd, &count, sizeof count, TITLE_SIZE) == sizeof count ||
           fail_errno(err, "write a temporary file");
}
