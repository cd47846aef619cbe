#include <string.h>

#include "base/macros.h"
#include "render/capture.h"
#include "render/export.h"

/* The description is only known at the end, so room is left for it before the vertices. */
enum { JSON_ROOM = 1280, GL_ARRAY_TARGET = 34962 };

struct head {
    char magic[4];
    uint32_t version, file_size;
    uint32_t json_size;
    char json_type[4], json[JSON_ROOM];
    uint32_t binary_size;
    char binary_type[4];
};

struct vertex {
    float position[3], normal[3];
    uint16_t color[4];
};

struct glb {
    struct blob *file;
    size_t vertex_count;
    struct vec min, max;
    bool translucent;
};

static void add_vertex(struct glb *glb, const struct captured *triangle, int k, struct vertex *out)
{
    memcpy(out->position, triangle->corners[k], sizeof out->position);
    memcpy(out->normal, triangle->normals[k], sizeof out->normal);
    memcpy(out->color, triangle->colors[k], sizeof out->color);
    glb->min = vec_min(glb->min, vec_from_floats(out->position));
    glb->max = vec_max(glb->max, vec_from_floats(out->position));
    glb->translucent |= out->color[3] < 65535;
    glb->vertex_count++;
}

static bool write_vertices(void *context, const struct captured *triangles, size_t count,
                           struct error *err)
{
    struct glb *glb = context;
    struct buffer vertices = {0};
    for (size_t i = 0; i < 3 * count; i++)
        add_vertex(glb, &triangles[i / 3], (int)(i % 3), BUFFER_PUSH(&vertices, struct vertex));
    bool ok = blob_write(glb->file, vertices.data, vertices.size, err);
    buffer_finish(&vertices);
    return ok && (glb->file->size <= UINT32_MAX ||
                  fail(err, ERR_LIMIT, "a GLB file holds at most 4 GiB"));
}

static json_t *point(struct vec v)
{
    return json_pack("[fff]", v.x, v.y, v.z);
}

static json_t *accessor(const struct glb *glb, size_t offset, const char *type, GLenum component)
{
    bool bounded = offset == offsetof(struct vertex, position);
    return json_pack("{si si ss si sI sb so* so*}", "bufferView", 0, "byteOffset", (int)offset,
                     "type", type, "componentType", component, "count",
                     (json_int_t)glb->vertex_count, "normalized", component != GL_FLOAT, "min",
                     bounded ? point(glb->min) : NULL, "max", bounded ? point(glb->max) : NULL);
}

static json_t *describe_content(const struct glb *glb, struct vec origin)
{
    json_int_t size = (json_int_t)glb->vertex_count * (json_int_t)sizeof(struct vertex);
    return json_pack(
        "{s[{s[i]}] s[{si so}] s[{s[{s{si si si} si}]}] s[{s{si sf} sb ss}] s[ooo] s[{si sI si "
        "si}] s[{sI}]}",
        "scenes", "nodes", 0, "nodes", "mesh", 0, "translation", point(origin), "meshes",
        "primitives", "attributes", "POSITION", 0, "NORMAL", 1, "COLOR_0", 2, "material", 0,
        "materials", "pbrMetallicRoughness", "metallicFactor", 0, "roughnessFactor", 0.375,
        "doubleSided", true, "alphaMode", glb->translucent ? "BLEND" : "OPAQUE", "accessors",
        accessor(glb, offsetof(struct vertex, position), "VEC3", GL_FLOAT),
        accessor(glb, offsetof(struct vertex, normal), "VEC3", GL_FLOAT),
        accessor(glb, offsetof(struct vertex, color), "VEC4", GL_UNSIGNED_SHORT), "bufferViews",
        "buffer", 0, "byteLength", size, "byteStride", (int)sizeof(struct vertex), "target",
        GL_ARRAY_TARGET, "buffers", "byteLength", size);
}

static bool write_head(const struct glb *glb, struct vec origin, struct error *err)
{
    struct head head = {"glTF",
                        2,
                        (uint32_t)glb->file->size,
                        JSON_ROOM,
                        "JSON",
                        "",
                        (uint32_t)(glb->file->size - sizeof head),
                        "BIN"};
    json_t *document = json_pack("{s{ss ss} si s[{}]}", "asset", "version", "2.0", "generator",
                                 "facetd", "scene", 0, "scenes");
    if (glb->vertex_count > 0)
        json_object_update_new(document, describe_content(glb, origin));
    else
        head.json_size += sizeof head - offsetof(struct head, binary_size);
    /* With no vertices there may be no binary chunk, so the padding takes its place. */
    memset((char *)&head + offsetof(struct head, json), ' ', head.json_size);
    json_dumpb(document, head.json, JSON_ROOM, JSON_COMPACT);
    json_decref(document);
    return blob_rewrite(glb->file, 0, &head, sizeof head, err);
}

bool export_glb(const struct frame_state *state, struct blob *file, struct error *err)
{
    /* A model far from the origin keeps its precision by being placed there by its node. */
    const struct mesh_info *info = &state->instances[0].space;
    struct vec origin =
        vec_length(info->centre) > 1000 * info->radius ? info->centre : (struct vec){0};
    struct glb glb = {file, .min = {INFINITY, INFINITY, INFINITY},
                      .max = {-INFINITY, -INFINITY, -INFINITY}};
    struct capture_desc capture = {
        .origin = origin, .with_colors = true, .sink = write_vertices, .context = &glb};
    return blob_write(file, &(struct head){.version = 0}, sizeof(struct head), err) &&
           capture_run(state, &capture, err) && write_head(&glb, origin, err);
}
