/* Describes an Assimp scene to the scene graph. Between assimp_scene_init and assimp_scene_build, a
 * format adds what it reads from the file itself: names, skins, morphs, cameras and clips. */
#pragma once

#include "asset/scene_graph.h"
#include "import/assimp/element.h"
#include "import/assimp/mesh.h"

/* One of the file's nodes. The first is the root, whose transform is left out: that is where Assimp
 * changes units and axes. A node that the file instances is one object for each use. */
struct object {
    const struct aiNode *from;
    const char *name;
    struct range children;
    bool hidden; /* Its own meshes are not drawn. It still moves its children and its skins. */

    uint32_t node;              /* In the graph. */
    uint32_t top;               /* `node`, or the first of a chain that a format put above it. */
    uint32_t first_mesh_node;   /* The graph has a node under `node` for each of its meshes. */
    struct transform geometric; /* FBX: applies to its meshes, but not to its children. */

    const struct element *element; /* NULL unless assimp_scene_identify set it. */
    uint32_t next_copy;            /* Another object of that element, or 0. */
};

struct assimp_mesh {
    uint64_t primitives;
    struct range joints;
    struct assimp_bends bends;
};

struct assimp_scene {
    struct assimp_model model;
    struct scene_graph *graph;
    struct object *objects; /* Parents before their children. */
    size_t object_count;
    struct assimp_mesh *meshes;

    const struct element *root;
    uint32_t *first_copies;   /* The object of each element, or 0. */
    uint32_t *material_names; /* As in mesh_material. */
    uint32_t (*materials)[2]; /* Plain and painted: one more than the id, or 0 until it is used. */
};

/* Takes over the model's aiScene, and borrows the file's elements. Call assimp_scene_finish even if
 * it fails. */
bool assimp_scene_init(struct assimp_scene *scene, struct assimp_model model, const char *title,
                       const struct element *root, struct error *err);
void assimp_scene_finish(struct assimp_scene *scene);

/* Records which element an object came from. Not for the root. */
void assimp_scene_identify(struct assimp_scene *scene, struct object *object,
                           const struct element *element);

/* Steps through the objects of an element, starting from NULL. */
struct object *assimp_scene_next_copy(const struct assimp_scene *scene,
                                      const struct element *element, const struct object *after);

/* Has a bone of a mesh follow an object. Bind all the bones of a mesh before those of the next. */
void assimp_scene_bind(struct assimp_scene *scene, unsigned mesh, unsigned bone,
                       const struct object *joint, const struct transform *inverse_bind);

/* Gives the object's mesh number `slot` morph targets with these weights at rest. Returns the array
 * of targets to fill in, or NULL if the mesh has had it before. */
const struct aiAnimMesh **assimp_scene_morph(struct assimp_scene *scene,
                                             const struct object *object, unsigned slot,
                                             const double *weights, uint32_t count);

bool assimp_scene_build(struct assimp_scene *scene, struct error *err);

struct transform assimp_transform(const struct aiMatrix4x4 *m);
