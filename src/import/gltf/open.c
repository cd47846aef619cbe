#include "import/gltf/open.h"

#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "import/scanner.h"

#define OLD_VERSION "the file is glTF 1.0, which is not read; convert it to glTF 2.0"

enum { GLB_HEADER_SIZE = 12, CHUNK_HEADER_SIZE = 8 };

static const char *const extensions_read[] = {
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
};

/* An extension with one of these in its name leaves the shape as it is. */
static const char *const cosmetic_extensions[] = {
    "_materials_", "_texture_", "_lights_",       "_packing_",     "_technique", "_animation_",
    "_audio",      "_xmp",      "_interactivity", "_physics_",     "_metadata",  "_features",
    "_outline",    "_RTC",      "_selectability", "_hoverability",
};

static bool is_glb(struct bytes bytes)
{
    return bytes.size >= 4 && memcmp(bytes.data, "glTF", 4) == 0;
}

enum match gltf_match(struct bytes bytes)
{
    /* Keys come in any order, and a file that is cut short may have only some. */
    static const char *const keys[] = {"\"asset\"", "\"accessors\"", "\"bufferViews\""};
    /* A binary STL's header may start with the same word, but not with a version after it. */
    if (is_glb(bytes))
        return bytes.size < 8 || !memcmp(bytes.data + 5, "\0\0\0", 3) ? MATCH_CERTAIN : MATCH_NONE;
    struct scanner text = scanner_start(bytes);
    scanner_skip_space(&text);
    if (text.at == text.end || *text.at != '{')
        return MATCH_NONE;
    for (size_t i = 0; i < LENGTH(keys); i++)
        if (memmem(bytes.data, bytes.size, keys[i], strlen(keys[i])))
            return MATCH_CERTAIN;
    return MATCH_NONE;
}

static uint32_t word_at(struct bytes bytes, size_t offset)
{
    return (uint32_t)bytes_load(bytes, offset, 4);
}

static bool split_glb(struct gltf *gltf, struct bytes file, struct bytes *json)
{
    if (file.size < GLB_HEADER_SIZE + CHUNK_HEADER_SIZE)
        return gltf_fail(gltf, "the GLB file is cut short in its header");
    if (word_at(file, 4) == 1)
        return gltf_fail(gltf, OLD_VERSION);
    *json = (struct bytes){0};
    size_t at = GLB_HEADER_SIZE;
    while (at + CHUNK_HEADER_SIZE <= MIN(file.size, word_at(file, 8))) {
        struct bytes chunk = {file.data + at + CHUNK_HEADER_SIZE, word_at(file, at)};
        if (!bytes_hold(file, at + CHUNK_HEADER_SIZE, chunk.size))
            return gltf_fail(gltf, "the GLB file is cut short: it has %zu of %zu bytes", file.size,
                             MAX(word_at(file, 8), at + CHUNK_HEADER_SIZE + chunk.size));
        if (!json->data && memcmp(file.data + at + 4, "JSON", 4) == 0)
            *json = chunk;
        if (!gltf->binary.data && memcmp(file.data + at + 4, "BIN", 4) == 0)
            gltf->binary = chunk;
        at += CHUNK_HEADER_SIZE + chunk.size;
    }
    if (!gltf->binary.data && word_at(file, 8) > file.size)
        return gltf_fail(gltf, "the GLB file is cut short: it has %zu of %" PRIu32 " bytes",
                         file.size, word_at(file, 8));
    return json->data || gltf_fail(gltf, "the GLB file has no JSON chunk; export it again");
}

/* Some exporters write names in the computer's own code page. Latin-1 accepts any of those. */
static struct bytes from_latin1(struct gltf *gltf, struct bytes text)
{
    struct buffer utf8 = {0};
    text_to_utf8(TEXT_LATIN1, text.data, text.size, &utf8);
    *BUFFER_PUSH(&gltf->owned, void *) = utf8.data;
    return (struct bytes){utf8.data, utf8.size};
}

static json_t *load_json(struct bytes text, json_error_t *why)
{
    return json_loadb((const char *)text.data, text.size,
                      JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, why);
}

/* A cut in the middle of a word or a number is reported as a bad token. */
static bool stops_early(struct bytes text, const json_error_t *why)
{
    return json_error_code(why) == json_error_premature_end_of_input ||
           (text.size && (size_t)why->position >= text.size && text.data[text.size - 1] != '}');
}

static bool parse(struct gltf *gltf, struct bytes text)
{
    struct scanner past_bom = scanner_start(text);
    text = (struct bytes){(const uint8_t *)past_bom.at, (size_t)(past_bom.end - past_bom.at)};
    json_error_t why;
    gltf->root = load_json(text, &why);
    if (!gltf->root && json_error_code(&why) == json_error_invalid_utf8)
        gltf->root = load_json(text = from_latin1(gltf, text), &why);
    if (gltf->root)
        return true;
    if (stops_early(text, &why))
        return gltf_fail(gltf, "the glTF file is cut short: its JSON stops at line %d", why.line);
    return gltf_fail(gltf, "the glTF file is not valid JSON at line %d, column %d: %s", why.line,
                     why.column, why.text);
}

static bool check_version(struct gltf *gltf)
{
    const char *version = gltf_text(json_object_get(gltf->root, "asset"), "version");
    if (*version == '1' || json_is_object(json_object_get(gltf->root, "meshes")))
        return gltf_fail(gltf, OLD_VERSION);
    return !*version || *version == '2' ||
           gltf_fail(gltf, "the file is glTF %.20s; export it as glTF 2.0", version);
}

bool gltf_reads_extension(const char *name)
{
    for (size_t i = 0; i < LENGTH(extensions_read); i++)
        if (strcmp(name, extensions_read[i]) == 0)
            return true;
    return false;
}

static bool check_extension(struct gltf *gltf, const char *name)
{
    if (gltf_reads_extension(name))
        return true;
    for (size_t i = 0; i < LENGTH(cosmetic_extensions); i++)
        if (strstr(name, cosmetic_extensions[i])) {
            gltf_warn_unread(gltf, name);
            return true;
        }
    return gltf_fail(gltf,
                     "the glTF file requires the extension %.80s, which is not read; export the "
                     "model without it",
                     name);
}

static bool check_extensions(struct gltf *gltf)
{
    const json_t *required = json_object_get(gltf->root, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (name && !check_extension(gltf, name))
            return false;
    }
    return true;
}

bool gltf_open(struct gltf *gltf)
{
    struct bytes text = gltf->source->model.bytes;
    if (is_glb(text) && !split_glb(gltf, text, &text))
        return false;
    return parse(gltf, text) && check_version(gltf) && check_extensions(gltf);
}
