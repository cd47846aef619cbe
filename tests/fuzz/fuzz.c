/* libFuzzer targets for the importer; FUZZ_TARGET picks one. Whatever the input, the result must be
 * an asset that asset_open accepts, or a refusal with status 422.
 *
 * A target is a row here, and a file of the same name in seeds/. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "asset/check.h"
#include "asset/flatten.h"
#include "asset/measure.h"
#include "base/macros.h"
#include "base/memory.h"
#include "import/assimp/collada_preflight.h"
#include "import/assimp/collada_rewrite.h"
#include "import/assimp/fbx_preflight.h"
#include "import/assimp/threeds_preflight.h"
#include "import/import.h"
#include "import/texture/avif.h"
#include "package.h"

/* In an input, what follows this is the side file. seeds/__init__.py has the same. */
#define SEPARATOR "\n--side--\n"

#define TRIANGLE "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"

static const struct target {
    const char *name;
    const char *side_file; /* The name of the input's side file. */
    const char *model;     /* When set, the whole input is the side file of this model. */
} targets[] = {
    {"gltf", "side.bin", NULL}, {"obj", "side.mtl", NULL},
    {"off", "", NULL},          {"ply", "side.png", NULL},
    {"stl", "", NULL},          {"texture", "image", "mtllib fixed.mtl\nusemtl a\n" TRIANGLE},
    {"threemf", "", NULL},      {"preflight", "", NULL},
    {"zip", "", NULL},          {"ktx2", "image", "mtllib fixed.mtl\nusemtl b\n" TRIANGLE},
};

static const char fixed_mtl[] = "newmtl a\nmap_Kd image\nbump image\nmap_Pr image\n"
                                "map_Ke tile.<UDIM>\nnewmtl b\nnorm image\n";

static const struct import_limits limits = {
    .max_triangles = 20000,
    .memory_mb = 512,
    .max_unpacked_mb = 4,
    .max_texture_side = 8192,
};

static const struct target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    setlocale(LC_CTYPE, "C.UTF-8");
    avif_load();
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < LENGTH(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            target = &targets[i];
    if (target)
        return 0;
    fputs("set FUZZ_TARGET to the name of a target\n", stderr);
    exit(EXIT_FAILURE);
}

/* An exact copy, so that the sanitizer sees any step past the end. */
static struct bytes copy(const void *data, size_t size)
{
    return (struct bytes){memcpy(memory_alloc(size, 1), data, size), size};
}

static void split(const uint8_t *data, size_t size, struct bytes *model, struct bytes *side)
{
    const uint8_t *mark = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
    size_t end = mark ? (size_t)(mark - data) : size, start = mark ? end + strlen(SEPARATOR) : size;
    *model = target->model ? copy(target->model, strlen(target->model)) : copy(data, end);
    *side = target->model ? copy(data, size) : copy(data + start, size - start);
}

static void pose_and_flatten(const struct asset *asset, uint32_t clip)
{
    struct pose pose;
    struct mesh mesh;
    pose_init_rest(&pose, asset, clip);
    struct mesh_info rest = measure_all(&pose, NO_INDEX);
    pose_finish(&pose);
    pose_init(&pose, asset, clip, 0.3);
    flatten(&(struct flatten_desc){&pose, NO_INDEX, .space = &rest}, &mesh);
    mesh_finish(&mesh);
    pose_finish(&pose);
}

static void check(const struct source *source)
{
    struct error err = {0};
    struct blob blob = {0};
    struct asset asset = {0};
    bool read = blob_begin(&blob, BLOB_IN_MEMORY, &err) && import_asset(source, &blob, &err);
    if (read ? !asset_open(&asset, &blob, &err) : error_status(err.code) != 422) {
        fprintf(stderr, "neither a valid asset nor a refusal: %s\n", err.detail);
        abort();
    }
    for (uint32_t clip = 0; clip < MIN(asset.clip_count, 2); clip++)
        pose_and_flatten(&asset, clip);
    asset_finish(&asset);
    blob_finish(&blob);
}

/* Any target can produce these signatures. They are skipped: the sandbox contains Assimp's crashes.
 */
static bool is_for_assimp(struct bytes bytes)
{
    return fbx_reader.match(bytes) != MATCH_NONE || collada_reader.match(bytes) != MATCH_NONE ||
           threeds_reader.match(bytes) != MATCH_NONE;
}

/* Runs the checks that come before Assimp, but not Assimp itself. */
static void preflight(const struct source *source)
{
    struct builder *builder = builder_create(limits.max_triangles);
    struct collada collada;
    struct buffer rewritten = {0};
    if (collada_init(&collada, source->model.bytes, &(struct error){0}) &&
        collada_preflight(&collada, source, builder, &(struct error){0}))
        collada_rewrite(&collada, source->model.bytes, builder, &rewritten);
    buffer_finish(&rewritten);
    collada_finish(&collada);
    struct fbx fbx;
    if (fbx_init(&fbx, source->model.bytes, &(struct error){0}) &&
        fbx_preflight(&fbx, source, builder, &(struct error){0}))
        fbx_without_new_types(&fbx, source->model.bytes, &rewritten);
    buffer_finish(&rewritten);
    fbx_finish(&fbx);
    struct threeds threeds = {0};
    threeds_preflight(&threeds, source, builder, &(struct error){0});
    threeds_finish(&threeds);
    builder_destroy(builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source_file sides[] = {
        {.name = target->side_file},
        {"fixed.mtl", {(const uint8_t *)fixed_mtl, sizeof fixed_mtl - 1}},
        {.name = "tile.1012"},
    };
    struct source source = {
        .model.name = "", .side_files = sides, .side_file_count = LENGTH(sides), .limits = &limits};
    split(data, size, &source.model.bytes, &sides[0].bytes);
    sides[2].bytes = sides[0].bytes;
    if (strcmp(target->name, "threemf") == 0) {
        free((void *)source.model.bytes.data);
        source.model.bytes = package_wrap((struct bytes){data, size}, SEPARATOR);
    }
    if (strcmp(target->name, "preflight") == 0)
        preflight(&source);
    else if (!is_for_assimp(source.model.bytes))
        check(&source);
    free((void *)source.model.bytes.data);
    free((void *)sides[0].bytes.data);
    return 0;
}
