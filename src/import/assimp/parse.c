#include "import/assimp/parse.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>

#include "base/macros.h"
#include "base/memory.h"

enum { HEAD_SIZE = 8192 };

/* About what Assimp spends on a node. */
enum { NODE_BYTES = 2048 };

const char *find_in_head(struct bytes bytes, const char *text)
{
    return memmem(bytes.data, MIN(bytes.size, HEAD_SIZE), text, strlen(text));
}

void instance_counts_init(struct instance_counts *counts, const char *title, size_t count)
{
    *counts = (struct instance_counts){
        .hierarchy = {.title = title, .max_depth = MAX_NESTING},
        .primitives = memory_alloc(count, sizeof(double)),
        .nodes = memory_alloc(count, sizeof(double)),
    };
    for (size_t i = 0; i < count; i++)
        hierarchy_add(&counts->hierarchy);
}

void instance_counts_finish(struct instance_counts *counts)
{
    hierarchy_finish(&counts->hierarchy);
    free(counts->primitives);
    free(counts->nodes);
}

bool instance_counts_check(struct instance_counts *counts, const struct source *source,
                           const struct builder *builder, struct error *err)
{
    struct hierarchy *hierarchy = &counts->hierarchy;
    for (uint32_t link = 0, root; hierarchy_next_child(hierarchy, 0, &link, &root);)
        if (!hierarchy_visit(hierarchy, root, err))
            return false;
    hierarchy_sum(hierarchy, counts->primitives);
    hierarchy_sum(hierarchy, counts->nodes);
    double primitives = 0, nodes = 0;
    for (uint32_t link = 0, root; hierarchy_next_child(hierarchy, 0, &link, &root);) {
        primitives += counts->primitives[root];
        nodes += counts->nodes[root];
    }
    if (!builder_expect(builder, (uint64_t)fmin(primitives, 1e18), err))
        return false;
    return nodes * NODE_BYTES <= (double)source->limits->memory_mb * MIB ||
           fail(err, ERR_LIMIT,
                "the %s file has %.3g nodes, instances counted; join its meshes, or raise "
                "--import-memory-mb",
                hierarchy->title, nodes);
}

struct stream {
    struct aiFile file;
    const struct assimp_input *input;
    size_t at;
};

static size_t stream_read(struct aiFile *file, char *out, size_t size, size_t count)
{
    struct stream *stream = (struct stream *)file;
    count = size ? MIN(count, (stream->input->bytes.size - stream->at) / size) : 0;
    memcpy(out, stream->input->bytes.data + stream->at, count * size);
    stream->at += count * size;
    return count;
}

static size_t stream_tell(struct aiFile *file)
{
    return ((struct stream *)file)->at;
}

static size_t stream_size(struct aiFile *file)
{
    return ((struct stream *)file)->input->bytes.size;
}

static enum aiReturn stream_seek(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
    struct stream *stream = (struct stream *)file;
    offset += origin == aiOrigin_CUR   ? stream->at
              : origin == aiOrigin_END ? stream->input->bytes.size
                                       : 0;
    if (offset > stream->input->bytes.size)
        return aiReturn_FAILURE;
    stream->at = offset;
    return aiReturn_SUCCESS;
}

static struct aiFile *stream_open(struct aiFileIO *io, const char *name, const char *mode)
{
    const struct assimp_input *input = (const void *)io->UserData;
    if (strcmp(name, input->name) != 0 || *mode != 'r')
        return NULL;
    struct stream *stream = NEW(struct stream);
    stream->input = input;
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

const struct aiScene *assimp_parse(struct assimp_input input, struct error *err)
{
    struct aiPropertyStore *options = aiCreatePropertyStore();
    aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, 0);
    struct aiFileIO io = {stream_open, stream_close, (char *)&input};
    const struct aiScene *scene = aiImportFileExWithProperties(input.name, 0, &io, options);
    aiReleasePropertyStore(options);
    if (scene)
        return scene;
    if (strstr(aiGetErrorString(), "bad_alloc"))
        error_record(err, ERR_LIMIT,
                     "the %s file needs too much memory; simplify it, or raise --import-memory-mb",
                     input.title);
    else
        error_record(err, ERR_MODEL_UNREADABLE,
                     "the %s file is damaged or cut short; download or export it again (%.300s)",
                     input.title, aiGetErrorString());
    return NULL;
}
