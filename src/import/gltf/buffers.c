#include "import/gltf/buffers.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"
#include "base/text.h"
#include "import/gltf/meshopt.h"

/* Leaves room for decode_base64 to add padding. */
static char *decode_percents(struct gltf *gltf, const char *text, size_t *size)
{
    char *plain = gltf_alloc(gltf, strlen(text) + 4, 1);
    for (*size = 0; *text; (*size)++)
        plain[*size] = text_take_unescaped(&text);
    return plain;
}

/* Decodes in place. Accepts either alphabet, and skips padding and line breaks. */
static size_t decode_base64(uint8_t *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length && count < INT_MAX - 3; i++) {
        uint8_t c = text[i] == '-' ? '+' : text[i] == '_' ? '/' : text[i];
        text[count] = c;
        count += (isalnum(c) != 0) | (c == '+') | (c == '/');
    }
    memset(text + count, 'A', 3);
    return EVP_DecodeBlock(text, text, (int)roundup(count, 4)) < 0 ? 0 : count * 3 / 4;
}

bool gltf_uri_is_data(const char *uri)
{
    return strncasecmp(uri, "data:", 5) == 0;
}

struct bytes gltf_uri_data(struct gltf *gltf, const char *uri)
{
    const char *comma = strchrnul(uri, ',');
    size_t size;
    uint8_t *data = (uint8_t *)decode_percents(gltf, comma + (*comma != 0), &size);
    if (comma - uri >= 7 && strncasecmp(comma - 7, ";base64", 7) == 0)
        size = decode_base64(data, size);
    return (struct bytes){data, size};
}

/* Not every exporter encodes its paths, so a file with the very name comes first. */
const char *gltf_uri_path(struct gltf *gltf, const char *uri)
{
    size_t size;
    return source_find(gltf->source, uri) ? uri : decode_percents(gltf, uri, &size);
}

void gltf_find_files(struct gltf *gltf)
{
    for (void *at = json_object_iter(gltf->root); at; at = json_object_iter_next(gltf->root, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *list = json_object_iter_value(at);
        if (strcmp(key, "buffers") != 0 && strcmp(key, "images") != 0)
            continue;
        for (size_t i = 0; i < json_array_size(list); i++) {
            const char *uri = gltf_text(json_array_get(list, i), "uri");
            if (*uri && !gltf_uri_is_data(uri))
                source_find(gltf->source, uri);
        }
    }
}

static bool load_buffer(struct gltf *gltf, const char *uri, size_t index, struct bytes *bytes)
{
    if (!*uri) {
        *bytes = gltf->binary;
        return bytes->data ||
               gltf_fail(gltf, "glTF buffer %zu has no uri, and the file has no binary chunk",
                         index);
    }
    if (gltf_uri_is_data(uri)) {
        *bytes = gltf_uri_data(gltf, uri);
        return true;
    }
    const char *path = gltf_uri_path(gltf, uri);
    const struct source_file *file = source_find(gltf->source, path);
    if (!file)
        return gltf_fail(gltf,
                         "the glTF buffer \"%.200s\" is not part of the upload; send it with the "
                         "model, in a form or a ZIP, or export one GLB file",
                         path);
    *bytes = file->bytes;
    return true;
}

/* `range` has a buffer, a byteOffset and a byteLength. */
static bool slice_buffer(struct gltf *gltf, const json_t *range, struct bytes *slice)
{
    json_t *buffer;
    size_t index;
    if (!gltf_follow(gltf, "buffers", json_object_get(range, "buffer"), &buffer, &index))
        return false;
    const char *uri = gltf_text(buffer, "uri");
    struct bytes *whole = &gltf->buffers[index];
    if (!whole->data && !load_buffer(gltf, uri, index, whole))
        return false;
    uint64_t offset = gltf_size(range, "byteOffset"), size = gltf_size(range, "byteLength");
    if (!bytes_hold(*whole, offset, size))
        return gltf_fail(gltf,
                         "glTF buffer %zu (%.200s) is cut short: it has %zu bytes, and a buffer "
                         "view needs %" PRIu64,
                         index, *uri && !gltf_uri_is_data(uri) ? uri : "embedded", whole->size,
                         offset + size);
    *slice = (struct bytes){whole->data + offset, size};
    return true;
}

static bool load_view(struct gltf *gltf, const json_t *view, struct bytes *bytes)
{
    const json_t *meshopt = gltf_extension(view, "EXT_meshopt_compression");
    if (!meshopt)
        meshopt = gltf_extension(view, "KHR_meshopt_compression");
    if (!meshopt)
        return slice_buffer(gltf, view, bytes);
    struct bytes packed;
    return slice_buffer(gltf, meshopt, &packed) &&
           gltf_meshopt_decode(gltf, meshopt, packed, bytes);
}

bool gltf_view(struct gltf *gltf, const json_t *reference, struct bytes *bytes, uint64_t *stride)
{
    json_t *view;
    size_t index;
    if (!gltf_follow(gltf, "bufferViews", reference, &view, &index))
        return false;
    if (!gltf->views[index].data && !load_view(gltf, view, &gltf->views[index]))
        return false;
    *bytes = gltf->views[index];
    if (stride)
        *stride = gltf_size(view, "byteStride");
    return true;
}
