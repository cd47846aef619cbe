/* FBX and Collada: recognises them, and has Assimp parse the model's bytes and nothing else. */
#include "import/assimp/assimp.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/assimp/collada_preflight.h"
#include "import/assimp/fbx_preflight.h"
#include "import/scanner.h"

enum { HEAD_SIZE = 8192, FBX_VERSION_AT = 23, FBX_OLDEST = 7100 };

static const char FBX_SIGNATURE[] = "Kaydara FBX Binary";

/* The only file that Assimp can open. Its extension belongs to one importer, which rules out the
 * others whatever the content. */
struct only_file {
    const char *name;
    struct bytes bytes;
};

struct stream {
    struct aiFile file;
    struct bytes bytes;
    size_t at;
};

static size_t stream_read(struct aiFile *file, char *out, size_t size, size_t count)
{
    struct stream *stream = (struct stream *)file;
    count = size ? MIN(count, (stream->bytes.size - stream->at) / size) : 0;
    memcpy(out, stream->bytes.data + stream->at, count * size);
    stream->at += count * size;
    return count;
}

static size_t stream_tell(struct aiFile *file)
{
    return ((struct stream *)file)->at;
}

static size_t stream_size(struct aiFile *file)
{
    return ((struct stream *)file)->bytes.size;
}

static enum aiReturn stream_seek(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
    struct stream *stream = (struct stream *)file;
    offset += origin == aiOrigin_CUR ? stream->at : origin == aiOrigin_END ? stream->bytes.size : 0;
    if (offset > stream->bytes.size)
        return aiReturn_FAILURE;
    stream->at = offset;
    return aiReturn_SUCCESS;
}

static struct aiFile *stream_open(struct aiFileIO *io, const char *name, const char *mode)
{
    const struct only_file *only = (const void *)io->UserData;
    if (strcmp(name, only->name) != 0 || *mode != 'r')
        return NULL;
    struct stream *stream = NEW(struct stream);
    stream->bytes = only->bytes;
    stream->file = (struct aiFile){.ReadProc = stream_read,
                                   .TellProc = stream_tell,
                                   .FileSizeProc = stream_size,
                                   .SeekProc = stream_seek};
    return &stream->file;
}

static void stream_close(struct aiFileIO *io, struct aiFile *file)
{
    (void)io;
    free(file);
}

static const struct aiScene *parse(struct only_file only, const char *title, struct error *err)
{
    struct aiPropertyStore *options = aiCreatePropertyStore();
    aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, 0);
    struct aiFileIO io = {stream_open, stream_close, (char *)&only};
    const struct aiScene *scene = aiImportFileExWithProperties(only.name, 0, &io, options);
    aiReleasePropertyStore(options);
    if (scene)
        return scene;
    if (strstr(aiGetErrorString(), "bad_alloc"))
        error_record(err, ERR_LIMIT,
                     "the %s file needs too much memory; simplify it, or raise --import-memory-mb",
                     title);
    else
        error_record(err, ERR_MODEL_UNREADABLE,
                     "the %s file is damaged or cut short; download or export it again (%.300s)",
                     title, aiGetErrorString());
    return NULL;
}

static const char *find_in_head(struct bytes bytes, const char *text)
{
    return memmem(bytes.data, MIN(bytes.size, HEAD_SIZE), text, strlen(text));
}

static bool is_binary_fbx(struct bytes bytes)
{
    return find_in_head(bytes, FBX_SIGNATURE) == (const char *)bytes.data;
}

/* 0 when the file does not say. */
static int64_t fbx_version(struct bytes bytes)
{
    if (is_binary_fbx(bytes))
        return (int64_t)bytes_load(bytes, FBX_VERSION_AT, 4);
    int64_t version = 0;
    const char *label = find_in_head(bytes, "FBXVersion:");
    if (label) {
        struct scanner text = scanner_start(bytes);
        text.at = label + strlen("FBXVersion:");
        scanner_skip_blanks(&text);
        scanner_integer(&text, &version);
    }
    return version;
}

static int32_t fbx_setting(const struct aiScene *scene, const char *name, int32_t otherwise)
{
    const struct aiMetadata *settings = scene->mMetaData;
    for (unsigned i = 0; settings && i < settings->mNumProperties; i++)
        if (settings->mValues[i].mType == AI_INT32 && !strcmp(settings->mKeys[i].data, name))
            return *(const int32_t *)settings->mValues[i].mData;
    return otherwise;
}

static enum mesh_axis fbx_up(const struct aiScene *scene)
{
    int32_t axis = fbx_setting(scene, "UpAxis", AXIS_Y);
    if (axis < AXIS_X || axis > AXIS_Z)
        return AXIS_Y;
    return (fbx_setting(scene, "UpAxisSign", 1) < 0 ? AXIS_MINUS_X : AXIS_X) + axis;
}

/* Assimp takes a byte-order mark for part of the first name. */
static struct bytes skip_bom(struct bytes bytes)
{
    size_t mark = (size_t)(scanner_start(bytes).start - (const char *)bytes.data);
    return (struct bytes){bytes.data + mark, bytes.size - mark};
}

static bool read_fbx(const struct source *source, struct builder *builder, struct error *err)
{
    int64_t version = fbx_version(source->model.bytes);
    if (version > 0 && version < FBX_OLDEST)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the file is FBX %d.%d, which is too old; export it as FBX 7.1 (2011) or "
                    "later, or as glTF",
                    (int)version / 1000, (int)version / 100 % 10);
    if (!fbx_preflight(source, is_binary_fbx(source->model.bytes), version, builder, err))
        return false;
    const struct aiScene *scene =
        parse((struct only_file){"model.fbx", skip_bom(source->model.bytes)}, "FBX", err);
    if (!scene)
        return false;
    builder_set_format(builder, "fbx", fbx_up(scene));
    bool ok = assimp_place(
        &(struct assimp_model){scene, source, builder, .is_fbx = true, .linear_colors = true}, err);
    aiReleaseImport(scene);
    return ok;
}

/* Assimp turns the root so that the declared axis becomes Y. */
static enum mesh_axis collada_up(const struct aiScene *scene)
{
    const struct aiMatrix4x4 *root = &scene->mRootNode->mTransformation;
    return root->b1 != 0 ? AXIS_X : root->b3 != 0 ? AXIS_Z : AXIS_Y;
}

static bool read_collada(const struct source *source, struct builder *builder, struct error *err)
{
    if (!collada_preflight(source, builder, err))
        return false;
    const struct aiScene *scene =
        parse((struct only_file){"model.dae", source->model.bytes}, "Collada", err);
    if (!scene)
        return false;
    builder_set_format(builder, "dae", collada_up(scene));
    /* Collada names no colour space. Blender writes linear values; others, what their users see. */
    bool linear = find_in_head(source->model.bytes, "<authoring_tool>Blender");
    bool ok =
        assimp_place(&(struct assimp_model){scene, source, builder, .linear_colors = linear}, err);
    aiReleaseImport(scene);
    return ok;
}

/* Text FBX is comments, then the header. */
static enum match match_fbx(struct bytes bytes)
{
    struct scanner text = scanner_start(bytes);
    while (scanner_skip_space(&text), text.at < text.end && *text.at == ';')
        scanner_rest(&text);
    return is_binary_fbx(bytes) || word_is(scanner_word(&text), "fbxheaderextension:")
               ? MATCH_CERTAIN
               : MATCH_NONE;
}

static enum match match_collada(struct bytes bytes)
{
    struct scanner text = scanner_start(bytes);
    scanner_skip_space(&text);
    return text.at < text.end && *text.at == '<' && find_in_head(bytes, "<COLLADA") ? MATCH_CERTAIN
                                                                                    : MATCH_NONE;
}

const struct reader fbx_reader = {"fbx", "FBX", AXIS_Y, match_fbx, read_fbx};
const struct reader collada_reader = {"dae", "Collada", AXIS_Y, match_collada, read_collada};
