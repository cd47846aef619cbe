#include "import/assimp/mesh.h"

#include <float.h>

#include "base/color.h"
#include "base/macros.h"
#include "base/memory.h"

/* Each vertex's influences, which Assimp lists by bone. */
struct skin {
    struct influence *influences;
    size_t *ends; /* Of each vertex's. */
};

static struct vec to_vec(struct aiVector3D v)
{
    return (struct vec){v.x, v.y, v.z};
}

bool assimp_refuse_index(struct error *err)
{
    return fail(err, ERR_MODEL_UNREADABLE,
                "the model refers to a vertex or mesh that it does not have; export it again");
}

uint64_t assimp_count_primitives(const struct aiMesh *mesh)
{
    uint64_t total = 0;
    for (unsigned f = 0; mesh->mVertices && f < mesh->mNumFaces; f++)
        total += mesh->mFaces[f].mNumIndices > 3 ? mesh->mFaces[f].mNumIndices - 2 : 1;
    return total;
}

/* Exporters fill an unused colour layer with white or black, and beside a texture it holds masks.
 */
bool assimp_is_painted(const struct assimp_model *model, const struct aiMesh *mesh)
{
    if (!mesh->mColors[0] || assimp_is_textured(model, mesh->mMaterialIndex))
        return false;
    bool white = true, black = true;
    for (unsigned v = 0; v < mesh->mNumVertices && (white || black); v++) {
        struct aiColor4D color = mesh->mColors[0][v];
        white &= color.r == 1 && color.g == 1 && color.b == 1;
        black &= color.r == 0 && color.g == 0 && color.b == 0;
    }
    return !white && !black;
}

static uint32_t add_color(struct builder *builder, struct aiColor4D color)
{
    return builder_color(builder, (float[4]){(float)color_to_linear(color.r),
                                             (float)color_to_linear(color.g),
                                             (float)color_to_linear(color.b), 1});
}

/* Assimp counts v from a picture's bottom row. */
static uint32_t add_uvs(struct builder *builder, const struct aiMesh *mesh, unsigned vertex)
{
    struct aiVector3D first = mesh->mTextureCoords[0][vertex];
    struct aiVector3D second = mesh->mTextureCoords[1] ? mesh->mTextureCoords[1][vertex] : first;
    return builder_uv(builder, (float[4]){first.x, 1 - first.y, second.x, 1 - second.y});
}

/* A counting sort by vertex. Filling moves each vertex's start to its end. */
static struct skin sort_influences(const struct aiMesh *mesh, const uint32_t *joints)
{
    struct skin skin = {.ends = memory_alloc((size_t)mesh->mNumVertices + 1, sizeof(size_t))};
    for (unsigned b = 0; joints && b < mesh->mNumBones; b++)
        for (unsigned w = 0; w < mesh->mBones[b]->mNumWeights; w++)
            if (mesh->mBones[b]->mWeights[w].mVertexId < mesh->mNumVertices)
                skin.ends[mesh->mBones[b]->mWeights[w].mVertexId + 1]++;
    for (unsigned v = 0; v < mesh->mNumVertices; v++)
        skin.ends[v + 1] += skin.ends[v];
    skin.influences = memory_alloc(skin.ends[mesh->mNumVertices], sizeof *skin.influences);
    for (unsigned b = 0; joints && b < mesh->mNumBones; b++)
        for (unsigned w = 0; w < mesh->mBones[b]->mNumWeights; w++) {
            struct aiVertexWeight weight = mesh->mBones[b]->mWeights[w];
            if (weight.mVertexId < mesh->mNumVertices)
                skin.influences[skin.ends[weight.mVertexId]++] =
                    (struct influence){joints[b], weight.mWeight};
        }
    return skin;
}

static void read_deltas(const struct aiMesh *mesh, const struct assimp_bends *bends,
                        unsigned vertex, struct morph_delta *deltas)
{
    for (uint32_t i = 0; i < bends->target_count; i++) {
        const struct aiAnimMesh *target = bends->targets[i];
        deltas[i] = (struct morph_delta){.target = i};
        if (!target || !target->mVertices || target->mNumVertices != mesh->mNumVertices)
            continue;
        vec_to_floats(vec_sub(to_vec(target->mVertices[vertex]), to_vec(mesh->mVertices[vertex])),
                      deltas[i].position);
        if (target->mNormals && mesh->mNormals)
            vec_to_floats(vec_sub(to_vec(target->mNormals[vertex]), to_vec(mesh->mNormals[vertex])),
                          deltas[i].normal);
    }
}

static void add_bending_positions(struct builder *builder, const struct aiMesh *mesh,
                                  const struct assimp_bends *bends, struct corner *vertices)
{
    struct skin skin = sort_influences(mesh, bends->joints);
    struct morph_delta *deltas = memory_alloc(bends->target_count, sizeof *deltas);
    for (unsigned v = 0; v < mesh->mNumVertices; v++) {
        size_t first = v ? skin.ends[v - 1] : 0;
        read_deltas(mesh, bends, v, deltas);
        vertices[v] = builder_bending_corner(
            builder, &(struct bending_vertex){to_vec(mesh->mVertices[v]), skin.influences + first,
                                              deltas, skin.ends[v] - first, bends->target_count});
    }
    free(deltas);
    free(skin.influences);
    free(skin.ends);
}

static struct corner *add_vertices(struct builder *builder, const struct aiMesh *mesh,
                                   const struct assimp_bends *bends, bool painted)
{
    struct corner *vertices = memory_alloc(mesh->mNumVertices, sizeof *vertices);
    if (bends)
        add_bending_positions(builder, mesh, bends, vertices);
    for (unsigned v = 0; v < mesh->mNumVertices; v++) {
        if (!bends)
            vertices[v].position = builder_position(builder, to_vec(mesh->mVertices[v]));
        if (mesh->mNormals)
            vertices[v].normal = builder_normal(builder, to_vec(mesh->mNormals[v]));
        if (painted)
            vertices[v].color = add_color(builder, mesh->mColors[0][v]);
        if (mesh->mTextureCoords[0])
            vertices[v].uv = add_uvs(builder, mesh, v);
    }
    return vertices;
}

static bool add_face(struct builder *builder, const struct aiMesh *mesh, const struct aiFace *face,
                     const struct corner *vertices, uint32_t material, struct buffer *scratch,
                     struct error *err)
{
    size_t count = face->mNumIndices;
    struct corner *corners = buffer_reserve(scratch, count * sizeof *corners);
    for (size_t i = 0; i < count; i++) {
        if (face->mIndices[i] >= mesh->mNumVertices)
            return assimp_refuse_index(err);
        corners[i] = vertices[face->mIndices[i]];
    }
    if (count == 1)
        return builder_point(builder, corners, material, err);
    if (count == 2)
        return builder_line(builder, corners, material, err);
    return builder_face(builder, corners, count, (struct face_style){material, 0}, err);
}

bool assimp_add_mesh(struct builder *builder, const struct aiMesh *mesh,
                     const struct assimp_bends *bends, bool painted, uint32_t material,
                     struct error *err)
{
    struct corner *vertices = add_vertices(builder, mesh, bends, painted);
    struct buffer scratch = {0};
    bool ok = true;
    for (unsigned f = 0; ok && f < mesh->mNumFaces; f++)
        ok = add_face(builder, mesh, &mesh->mFaces[f], vertices, material, &scratch, err);
    buffer_finish(&scratch);
    free(vertices);
    return ok;
}

void assimp_check_precision(const struct assimp_model *model)
{
    enum { FEWEST_STEPS = 500 };
    struct vec first = {NAN, NAN, NAN};
    double reach = 0;
    for (unsigned i = 0; i < model->scene->mNumMeshes; i++) {
        const struct aiMesh *mesh = model->scene->mMeshes[i];
        for (unsigned v = 0; mesh->mVertices && v < mesh->mNumVertices; v++) {
            if (!isfinite(vec_length(first)))
                first = to_vec(mesh->mVertices[v]);
            reach = fmax(reach, vec_length(vec_sub(to_vec(mesh->mVertices[v]), first)));
        }
    }
    if (reach < FEWEST_STEPS * FLT_EPSILON * vec_length(first))
        builder_warn(model->builder, "the model is so far from the origin that its shape is "
                                     "rounded; move it there, or export it as OBJ or PLY");
}
