#include "render/geometry.h"

#include <string.h>

#include "base/memory.h"

static const struct {
    GLint components;
    GLenum type;
    GLsizei size;
} layouts[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_POSITION] = {3, GL_FLOAT, 12},      [ATTRIBUTE_NORMAL] = {3, GL_FLOAT, 12},
    [ATTRIBUTE_COLOR] = {4, GL_UNSIGNED_SHORT, 8}, [ATTRIBUTE_UV] = {4, GL_FLOAT, 16},
    [ATTRIBUTE_RANK] = {1, GL_UNSIGNED_INT, 4},    [ATTRIBUTE_MARK] = {1, GL_FLOAT, 4},
    [ATTRIBUTE_REST] = {3, GL_FLOAT, 12},
};

static GLuint upload(struct geometry *geometry, const void *data, size_t size)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)size, data, data ? GL_STATIC_DRAW : GL_DYNAMIC_READ);
    geometry->bytes += size;
    return buffer;
}

static void init(struct geometry *geometry, size_t vertex_count,
                 const void *const arrays[ATTRIBUTE_COUNT], const struct mesh_batch *batches,
                 size_t batch_count)
{
    *geometry = (struct geometry){.vertex_count = vertex_count,
                                  .batch_count = batch_count,
                                  .batches = memory_alloc(batch_count, sizeof *batches)};
    for (size_t i = 0; i < batch_count; i++)
        geometry->batches[i] = batches[i];
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
        if (arrays[i])
            geometry->buffers[i] = upload(geometry, arrays[i], vertex_count * layouts[i].size);
}

void geometry_init_mesh(struct geometry *geometry, const struct mesh *mesh)
{
    const void *arrays[ATTRIBUTE_COUNT] = {mesh->positions, mesh->normals, mesh->colors, mesh->uvs};
    init(geometry, mesh->vertex_count, arrays, mesh->batches, mesh->batch_count);
    geometry->indices = upload(geometry, mesh->indices, mesh->index_count * sizeof *mesh->indices);
    geometry->classes = upload(geometry, NULL, mesh->vertex_count * sizeof(struct classification));
}

static void replace(GLuint buffer, const void *data, size_t size)
{
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferSubData(GL_ARRAY_BUFFER, 0, (GLsizeiptr)size, data);
}

void geometry_update_mesh(struct geometry *geometry, const struct mesh *mesh, bool with_indices)
{
    if (mesh->vertex_count == 0)
        return;
    replace(geometry->buffers[ATTRIBUTE_POSITION], mesh->positions,
            mesh->vertex_count * sizeof *mesh->positions);
    replace(geometry->buffers[ATTRIBUTE_NORMAL], mesh->normals,
            mesh->vertex_count * sizeof *mesh->normals);
    if (with_indices)
        replace(geometry->indices, mesh->indices, mesh->index_count * sizeof *mesh->indices);
    memcpy(geometry->batches, mesh->batches, mesh->batch_count * sizeof *mesh->batches);
}

void geometry_add_rest(struct geometry *geometry, const struct mesh *rest)
{
    if (!geometry->buffers[ATTRIBUTE_REST])
        geometry->buffers[ATTRIBUTE_REST] =
            upload(geometry, rest->positions, rest->vertex_count * sizeof *rest->positions);
}

void geometry_init_pieces(struct geometry *geometry, const struct pieces *pieces)
{
    const void *arrays[ATTRIBUTE_COUNT] = {pieces->positions,     pieces->normals, pieces->colors,
                                           pieces->uvs,           pieces->ranks,   pieces->folds,
                                           pieces->rest_positions};
    init(geometry, pieces->corner_count, arrays, pieces->batches, pieces->batch_count);
    geometry->classes =
        upload(geometry, NULL, pieces->corner_count / 3 * sizeof(struct classification));
}

void geometry_finish(struct geometry *geometry)
{
    glDeleteBuffers(ATTRIBUTE_COUNT, geometry->buffers);
    glDeleteBuffers(1, &geometry->indices);
    glDeleteBuffers(1, &geometry->classes);
    free(geometry->batches);
    *geometry = (struct geometry){0};
}

/* Binds a location to an attribute in `buffer`, or to a constant when that is 0. */
static void bind_attribute(GLuint location, enum attribute attribute, GLuint buffer, GLsizei stride,
                           size_t offset)
{
    if (!buffer) {
        glDisableVertexAttribArray(location);
        return;
    }
    glEnableVertexAttribArray(location);
    glBindVertexBuffer(location, buffer, (GLintptr)offset, stride);
    if (attribute == ATTRIBUTE_RANK)
        glVertexAttribIFormat(location, 1, GL_UNSIGNED_INT, 0);
    else
        glVertexAttribFormat(location, layouts[attribute].components, layouts[attribute].type,
                             attribute == ATTRIBUTE_COLOR, 0);
}

static GLuint buffer_of(const struct geometry *geometry, enum attribute attribute)
{
    GLuint buffer = geometry->buffers[attribute];
    return attribute == ATTRIBUTE_REST && !buffer ? geometry->buffers[ATTRIBUTE_POSITION] : buffer;
}

void geometry_bind(const struct geometry *geometry)
{
    for (GLuint i = 0; i < ATTRIBUTE_COUNT; i++)
        bind_attribute(i, i, buffer_of(geometry, i), layouts[i].size, 0);
    for (GLuint i = ATTRIBUTE_COUNT; i < ATTRIBUTE_REST + 3; i++)
        glDisableVertexAttribArray(i);
    if (geometry->indices)
        bind_attribute(ATTRIBUTE_MARK, ATTRIBUTE_MARK, geometry->classes,
                       sizeof(struct classification), offsetof(struct classification, kept));
}

const struct classification *geometry_classify(const struct geometry *geometry)
{
    const GLuint *buffers = geometry->buffers;
    GLsizei corners = geometry->indices ? 1 : 3, size = layouts[ATTRIBUTE_POSITION].size;
    size_t count = geometry->vertex_count / corners;
    for (GLuint i = 0; i < ATTRIBUTE_COUNT; i++)
        glDisableVertexAttribArray(i);
    for (GLuint i = 0; i < 3; i++) {
        size_t offset = (size_t)(i % corners) * size;
        bind_attribute(i, ATTRIBUTE_POSITION, buffers[ATTRIBUTE_POSITION], corners * size, offset);
        bind_attribute(ATTRIBUTE_REST + i, ATTRIBUTE_REST, buffer_of(geometry, ATTRIBUTE_REST),
                       corners * size, offset);
    }
    bind_attribute(ATTRIBUTE_RANK, ATTRIBUTE_RANK, buffers[ATTRIBUTE_RANK],
                   corners * layouts[ATTRIBUTE_RANK].size, 0);

    /* A piece's three marks have the layout of a position. */
    bind_attribute(ATTRIBUTE_MARK, ATTRIBUTE_POSITION, buffers[ATTRIBUTE_MARK], size, 0);

    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, geometry->classes);
    glEnable(GL_RASTERIZER_DISCARD);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, (GLsizei)count);
    glEndTransformFeedback();
    glDisable(GL_RASTERIZER_DISCARD);
    return glMapBufferRange(GL_TRANSFORM_FEEDBACK_BUFFER, 0,
                            (GLsizeiptr)(count * sizeof(struct classification)), GL_MAP_READ_BIT);
}

void geometry_unmap_classes(void)
{
    glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 0);
}
