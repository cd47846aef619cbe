#include "import/assimp/threeds_preflight.h"

#include "base/macros.h"
#include "import/assimp/parse.h"

/* A chunk starts with an id of 2 bytes, and a size of 4 that includes both. */
enum { ID_SIZE = 2, HEADER_SIZE = 6, FACE_SIZE = 8, NO_PARENT = 0xffff };

enum chunk_id {
    MAIN = 0x4d4d,
    VERSION = 0x0002,
    EDITOR = 0x3d3d,
    OBJECT = 0x4000,
    MESH = 0x4100,
    VERTICES = 0x4110,
    FACES = 0x4120,
    SMOOTHING_GROUPS = 0x4150,
    MATERIAL = 0xafff,
    SELF_ILLUMINATION = 0xa084,
    KEYFRAMER = 0xb000,
    OBJECT_NODE = 0xb002,
    NODE_HEADER = 0xb010,
};

struct walk {
    struct threeds *file;
    const uint8_t *start;
    bool damaged;
    uint64_t triangles, nodes;
    struct set names; /* Of the objects. */
};

static struct bytes after(struct bytes bytes, size_t count)
{
    count = MIN(count, bytes.size);
    return (struct bytes){bytes.data + count, bytes.size - count};
}

/* Moves `rest` past the next chunk with this id, and sets `body` to what follows its header. */
static bool next_chunk(struct walk *walk, struct bytes *rest, enum chunk_id id, struct bytes *body)
{
    while (rest->size >= HEADER_SIZE) {
        struct bytes chunk = {rest->data, MAX(bytes_load(*rest, ID_SIZE, 4), HEADER_SIZE)};
        if (chunk.size > rest->size) {
            walk->damaged = true;
            return false;
        }
        *rest = after(*rest, chunk.size);
        if (bytes_load(chunk, 0, ID_SIZE) == id) {
            *body = after(chunk, HEADER_SIZE);
            return true;
        }
    }
    return false;
}

/* The body of the first chunk with this id, or no bytes. */
static struct bytes find_chunk(struct walk *walk, struct bytes rest, enum chunk_id id)
{
    struct bytes body = {rest.data, 0};
    next_chunk(walk, &rest, id, &body);
    return body;
}

/* Moves `rest` past a terminated name. */
static struct word take_name(struct walk *walk, struct bytes *rest)
{
    struct word name = {(const char *)rest->data, strnlen((const char *)rest->data, rest->size)};
    bool whole = name.length < rest->size;
    walk->damaged |= !whole;
    *rest = after(*rest, name.length + 1);
    return whole ? name : (struct word){"", 0};
}

/* Gives the chunk an id that means nothing. */
static void hide_chunk(struct walk *walk, struct bytes body)
{
    memset(walk->file->copy.data + (body.data - walk->start) - HEADER_SIZE, 0, ID_SIZE);
}

/* Assimp would replace an index that is out of range with the last one. */
static void read_mesh(struct walk *walk, struct word name, struct bytes mesh)
{
    size_t vertex_count = bytes_load(find_chunk(walk, mesh, VERTICES), 0, 2);
    struct bytes faces = find_chunk(walk, mesh, FACES);
    size_t count = bytes_load(faces, 0, 2);
    faces = after(faces, 2);
    walk->damaged |= count * FACE_SIZE > faces.size;
    struct bytes groups = find_chunk(walk, after(faces, count * FACE_SIZE), SMOOTHING_GROUPS);
    bool is_smooth = true;
    for (size_t face = 0; face < count && !walk->damaged; face++) {
        for (size_t corner = 0; corner < 3; corner++)
            walk->damaged |= bytes_load(faces, face * FACE_SIZE + 2 * corner, 2) >= vertex_count;
        is_smooth &= bytes_load(groups, 4 * face, 4) != 0;
    }
    walk->triangles += count;
    word_number(&walk->names, name);
    *BUFFER_PUSH(&walk->file->objects, struct threeds_object) =
        (struct threeds_object){name.text, is_smooth};
}

/* Assimp takes a material's share of self-illumination for a white glow. */
static void read_editor(struct walk *walk, struct bytes editor)
{
    for (struct bytes rest = editor, object, mesh; next_chunk(walk, &rest, OBJECT, &object);)
        for (struct word name = take_name(walk, &object); next_chunk(walk, &object, MESH, &mesh);)
            read_mesh(walk, name, mesh);
    for (struct bytes rest = editor, material, glow; next_chunk(walk, &rest, MATERIAL, &material);)
        while (next_chunk(walk, &material, SELF_ILLUMINATION, &glow))
            hide_chunk(walk, glow);
}

/* Vertices are stored where they stand in the scene, so the keyframer's nodes matter only when
 * several name one object. Assimp guesses at a node's parent, drops objects that have no node, and
 * confuses objects of one name, so it sees the nodes only in a file that has none of those. */
static void read_keyframer(struct walk *walk, struct bytes keyframer, struct builder *builder)
{
    size_t objects = BUFFER_COUNT(&walk->file->objects, struct threeds_object);
    size_t names = walk->names.count, uses = 0;
    struct set used = {0};
    bool is_flat = true;
    for (struct bytes rest = keyframer, node; next_chunk(walk, &rest, OBJECT_NODE, &node);) {
        struct bytes header = find_chunk(walk, node, NODE_HEADER);
        struct word name = take_name(walk, &header);
        if (word_number(&walk->names, name) < names) {
            word_number(&used, name);
            uses++;
        }
        is_flat &= bytes_load(header, 4, 2) == NO_PARENT;
        walk->nodes++;
    }
    if (uses > objects && is_flat && used.count == objects && !walk->file->has_keyframer)
        walk->file->has_keyframer = true;
    else
        hide_chunk(walk, keyframer);
    if (uses > objects && !walk->file->has_keyframer)
        builder_warn(builder, "instances in the 3DS file's hierarchy are left out; export it as "
                              "glTF, FBX or OBJ");
    set_finish(&used);
}

static bool check_limits(const struct walk *walk, const struct source *source,
                         const struct builder *builder, struct error *err)
{
    struct instance_counts counts;
    instance_counts_init(&counts, "3DS", 2);
    hierarchy_link(&counts.hierarchy, 0, 1);
    counts.primitives[1] = (double)walk->triangles;
    counts.nodes[1] =
        (double)MAX(walk->nodes, BUFFER_COUNT(&walk->file->objects, struct threeds_object));
    bool ok = instance_counts_check(&counts, source, builder, err);
    instance_counts_finish(&counts);
    return ok;
}

bool threeds_preflight(struct threeds *file, const struct source *source, struct builder *builder,
                       struct error *err)
{
    struct walk walk = {file, .start = source->model.bytes.data};
    struct bytes chunks = find_chunk(&walk, source->model.bytes, MAIN);
    buffer_append(&file->copy, walk.start, (size_t)(chunks.data - walk.start) + chunks.size);
    for (struct bytes rest = chunks, editor; next_chunk(&walk, &rest, EDITOR, &editor);)
        read_editor(&walk, editor);
    for (struct bytes rest = chunks, keyframer; next_chunk(&walk, &rest, KEYFRAMER, &keyframer);)
        read_keyframer(&walk, keyframer, builder);
    set_finish(&walk.names);
    if (walk.damaged)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the 3DS file is damaged or cut short; download or export it again");
    if (walk.triangles == 0)
        return fail(err, ERR_MODEL_EMPTY, "the 3DS file has no faces");
    return check_limits(&walk, source, builder, err);
}

void threeds_finish(struct threeds *file)
{
    buffer_finish(&file->objects);
    buffer_finish(&file->copy);
}

enum match threeds_match(struct bytes bytes)
{
    uint64_t first = bytes_load(bytes, HEADER_SIZE, ID_SIZE);
    return bytes_load(bytes, 0, ID_SIZE) == MAIN && (first == VERSION || first == EDITOR) &&
                   !bytes_are_text(bytes)
               ? MATCH_CERTAIN
               : MATCH_NONE;
}
