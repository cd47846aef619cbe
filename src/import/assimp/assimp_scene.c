/* Places the meshes of an Assimp scene: nodes, instances and skins. */
#include <float.h>
#include <string.h>

#include "base/buffer.h"
#include "base/color.h"
#include "base/memory.h"
#include "base/transform.h"
#include "import/assimp/assimp.h"

struct placed {
    const struct aiNode *node;
    struct transform world;
    size_t parent; /* The root is its own. */
};

struct walk {
    const struct assimp_model *model;
    struct placed *nodes;          /* Parents before their children. */
    const struct placed **by_name; /* For bones. */
    size_t node_count;
    uint32_t (*materials)[2]; /* Plain and painted: one more than the id, or 0 until it is used. */
    struct buffer corners;    /* The corners of the current face. */
};

/* A vertex as the bones move it: sums, each term times its weight. */
struct posed {
    struct vec position, normal;
    double weight;
};

static struct vec to_vec(struct aiVector3D v)
{
    return (struct vec){v.x, v.y, v.z};
}

static struct transform to_transform(const struct aiMatrix4x4 *m)
{
    return (struct transform){
        {m->a1, m->b1, m->c1}, {m->a2, m->b2, m->c2}, {m->a3, m->b3, m->c3}, {m->a4, m->b4, m->c4}};
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct placed *const *)a)->node->mName.data,
                  (*(const struct placed *const *)b)->node->mName.data);
}

static void list_nodes(struct walk *walk)
{
    struct buffer list = {0};
    *BUFFER_PUSH(&list, struct placed) =
        (struct placed){walk->model->scene->mRootNode, transform_identity, 0};
    for (size_t i = 0; i < BUFFER_COUNT(&list, struct placed); i++) {
        struct placed parent = BUFFER_ITEMS(&list, struct placed)[i];
        for (unsigned k = 0; k < parent.node->mNumChildren; k++) {
            const struct aiNode *child = parent.node->mChildren[k];
            struct transform local = to_transform(&child->mTransformation);
            *BUFFER_PUSH(&list, struct placed) =
                (struct placed){child, transform_compose(&parent.world, &local), i};
        }
    }
    walk->nodes = BUFFER_ITEMS(&list, struct placed);
    walk->node_count = BUFFER_COUNT(&list, struct placed);
    walk->by_name = memory_alloc(walk->node_count, sizeof(void *));
    for (size_t i = 0; i < walk->node_count; i++)
        walk->by_name[i] = &walk->nodes[i];
    qsort(walk->by_name, walk->node_count, sizeof(void *), compare_names);
}

static const struct placed *find_node(const struct walk *walk, const struct aiString *name)
{
    const struct placed *key = &(struct placed){.node = &(struct aiNode){.mName = *name}};
    const struct placed **found =
        bsearch(&key, walk->by_name, walk->node_count, sizeof(void *), compare_names);
    return found ? *found : NULL;
}

static bool refuse_index(struct error *err)
{
    return fail(err, ERR_MODEL_UNREADABLE,
                "the model refers to a vertex or mesh that it does not have; export it again");
}

static bool count_instances(const struct walk *walk, struct error *err)
{
    const struct aiScene *scene = walk->model->scene;
    uint64_t total = 0;
    for (size_t i = 0; i < walk->node_count; i++)
        for (unsigned k = 0; k < walk->nodes[i].node->mNumMeshes; k++) {
            unsigned index = walk->nodes[i].node->mMeshes[k];
            if (index >= scene->mNumMeshes)
                return refuse_index(err);
            const struct aiMesh *mesh = scene->mMeshes[index];
            for (unsigned f = 0; f < mesh->mNumFaces; f++)
                total += mesh->mFaces[f].mNumIndices > 3 ? mesh->mFaces[f].mNumIndices - 2 : 1;
            if (!builder_expect(walk->model->builder, total, err))
                return false;
        }
    return true;
}

static void pull(struct posed *posed, const struct aiMesh *mesh, unsigned vertex, double weight,
                 const struct transform *points, const struct transform *normals)
{
    struct vec position = transform_point(points, to_vec(mesh->mVertices[vertex]));
    posed->position = vec_add(posed->position, vec_scale(position, weight));
    posed->weight += weight;
    if (mesh->mNormals) {
        struct vec normal = vec_unit(transform_direction(normals, to_vec(mesh->mNormals[vertex])));
        posed->normal = vec_add(posed->normal, vec_scale(normal, weight));
    }
}

/* A vertex that no bone moves goes with the mesh's node. Returns whether the pose mirrors. */
static bool pose(const struct walk *walk, const struct placed *at, const struct aiMesh *mesh,
                 struct posed *posed)
{
    bool mirrors = transform_mirrors(&at->world);
    for (unsigned b = 0; b < mesh->mNumBones; b++) {
        const struct aiBone *bone = mesh->mBones[b];
        const struct placed *joint = find_node(walk, &bone->mName);
        if (!joint)
            continue;
        struct transform offset = to_transform(&bone->mOffsetMatrix);
        struct transform points = transform_compose(&joint->world, &offset);
        struct transform normals = transform_for_normals(&points);
        mirrors = transform_mirrors(&points);
        for (unsigned w = 0; w < bone->mNumWeights; w++) {
            struct aiVertexWeight weight = bone->mWeights[w];
            if (weight.mVertexId < mesh->mNumVertices && weight.mWeight > 0)
                pull(&posed[weight.mVertexId], mesh, weight.mVertexId, weight.mWeight, &points,
                     &normals);
        }
    }
    struct transform normals = transform_for_normals(&at->world);
    for (unsigned v = 0; v < mesh->mNumVertices; v++)
        if (posed[v].weight == 0)
            pull(&posed[v], mesh, v, 1, &at->world, &normals);
    return mirrors;
}

/* Exporters fill an unused colour layer with white or black, and beside a texture it holds masks.
 */
static bool is_painted(const struct assimp_model *model, const struct aiMesh *mesh)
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

static struct corner *add_vertices(struct builder *builder, const struct aiMesh *mesh,
                                   const struct posed *posed, bool painted)
{
    struct corner *vertices = memory_alloc(mesh->mNumVertices, sizeof *vertices);
    for (unsigned v = 0; v < mesh->mNumVertices; v++)
        vertices[v] = (struct corner){
            builder_position(builder, vec_scale(posed[v].position, 1 / posed[v].weight)),
            builder_normal(builder, posed[v].normal),
            painted ? add_color(builder, mesh->mColors[0][v]) : 0,
            mesh->mTextureCoords[0] ? add_uvs(builder, mesh, v) : 0,
            0,
        };
    return vertices;
}

static bool add_faces(struct walk *walk, const struct aiMesh *mesh, const struct corner *vertices,
                      bool mirrors, uint32_t material, struct error *err)
{
    struct builder *builder = walk->model->builder;
    bool ok = true;
    for (unsigned f = 0; ok && f < mesh->mNumFaces; f++) {
        size_t count = mesh->mFaces[f].mNumIndices;
        walk->corners.size = 0;
        struct corner *corners = buffer_extend(&walk->corners, count * sizeof *corners);
        for (size_t i = 0; i < count; i++) {
            unsigned index = mesh->mFaces[f].mIndices[mirrors && i ? count - i : i];
            if (index >= mesh->mNumVertices)
                return refuse_index(err);
            corners[i] = vertices[index];
        }
        if (count == 1)
            ok = builder_point(builder, corners, material, err);
        else if (count == 2)
            ok = builder_line(builder, corners, material, err);
        else
            ok = builder_face(builder, corners, count, (struct face_style){material, 0}, err);
    }
    return ok;
}

static bool find_material(struct walk *walk, unsigned index, bool painted, uint32_t *id,
                          struct error *err)
{
    uint32_t *known = &walk->materials[index][painted];
    if (!*known) {
        if (!assimp_material(walk->model, index, painted, known, err))
            return false;
        ++*known;
    }
    *id = *known - 1;
    return true;
}

static bool add_mesh(struct walk *walk, const struct placed *at, const struct aiMesh *mesh,
                     struct error *err)
{
    if (!mesh->mVertices || !mesh->mNumFaces)
        return true;
    if (mesh->mMaterialIndex >= walk->model->scene->mNumMaterials)
        return refuse_index(err);
    bool painted = is_painted(walk->model, mesh);
    uint32_t material;
    if (!find_material(walk, mesh->mMaterialIndex, painted, &material, err))
        return false;
    struct posed *posed = memory_alloc(mesh->mNumVertices, sizeof *posed);
    bool mirrors = pose(walk, at, mesh, posed);
    struct corner *vertices = add_vertices(walk->model->builder, mesh, posed, painted);
    free(posed);
    bool ok = add_faces(walk, mesh, vertices, mirrors, material, err);
    free(vertices);
    return ok;
}

/* Assimp keeps vertices as floats. */
static void check_precision(const struct assimp_model *model)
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

bool assimp_place(const struct assimp_model *model, struct error *err)
{
    struct walk walk = {.model = model};
    walk.materials = memory_alloc(model->scene->mNumMaterials, sizeof *walk.materials);
    list_nodes(&walk);
    check_precision(model);
    bool ok = count_instances(&walk, err) && assimp_expect_textures(model, err);
    for (size_t i = 0; ok && i < walk.node_count; i++) {
        const struct placed *at = &walk.nodes[i];
        for (unsigned k = 0; ok && k < at->node->mNumMeshes; k++)
            ok = add_mesh(&walk, at, model->scene->mMeshes[at->node->mMeshes[k]], err);
    }
    free(walk.materials);
    free(walk.nodes);
    free(walk.by_name);
    buffer_finish(&walk.corners);
    return ok;
}
