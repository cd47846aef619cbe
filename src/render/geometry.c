#include "render/geometry.h"

#include "render/device.h"

/* The locations of classify.vert, after the three corners. */
enum { CLASSIFY_RANK = 3, CLASSIFY_MARKS, CLASSIFY_REST };

/* How many 32-bit numbers each has. */
static const GLsizei lengths[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_POSITION] = 3, [ATTRIBUTE_NORMAL] = 3, [ATTRIBUTE_RANK] = 1,
    [ATTRIBUTE_MARK] = 1,     [ATTRIBUTE_REST] = 3,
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
                 const void *const arrays[ATTRIBUTE_COUNT], bool is_mesh)
{
    *geometry = (struct geometry){.vertex_count = vertex_count, .is_mesh = is_mesh};
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
        if (arrays[i])
            geometry->buffers[i] = upload(geometry, arrays[i], 4 * vertex_count * lengths[i]);
    geometry->classes =
        upload(geometry, NULL, vertex_count / (is_mesh ? 1 : 3) * sizeof(struct classification));
}

void geometry_init_mesh(struct geometry *geometry, const struct mesh *mesh)
{
    const void *arrays[ATTRIBUTE_COUNT] = {mesh->positions, mesh->normals};
    init(geometry, mesh->vertex_count, arrays, true);
}

static void replace(GLuint buffer, const void *data, size_t size)
{
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferSubData(GL_ARRAY_BUFFER, 0, (GLsizeiptr)size, data);
}

void geometry_update_mesh(struct geometry *geometry, const struct mesh *mesh)
{
    if (mesh->vertex_count == 0)
        return;
    replace(geometry->buffers[ATTRIBUTE_POSITION], mesh->positions,
            mesh->vertex_count * sizeof *mesh->positions);
    replace(geometry->buffers[ATTRIBUTE_NORMAL], mesh->normals,
            mesh->vertex_count * sizeof *mesh->normals);
}

void geometry_add_rest(struct geometry *geometry, const float (*rest_positions)[3])
{
    if (!geometry->buffers[ATTRIBUTE_REST])
        geometry->buffers[ATTRIBUTE_REST] =
            upload(geometry, rest_positions, geometry->vertex_count * sizeof *rest_positions);
}

void geometry_init_pieces(struct geometry *geometry, const struct pieces *pieces)
{
    const void *arrays[ATTRIBUTE_COUNT] = {pieces->positions, pieces->normals, pieces->ranks,
                                           pieces->folds, pieces->rest_positions};
    init(geometry, pieces->corner_count, arrays, false);
}

void geometry_finish(struct geometry *geometry)
{
    glDeleteBuffers(ATTRIBUTE_COUNT, geometry->buffers);
    glDeleteBuffers(1, &geometry->classes);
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
        glVertexAttribFormat(location, lengths[attribute], GL_FLOAT, GL_FALSE, 0);
}

static GLuint buffer_of(const struct geometry *geometry, enum attribute attribute)
{
    GLuint buffer = geometry->buffers[attribute];
    return attribute == ATTRIBUTE_REST && !buffer ? geometry->buffers[ATTRIBUTE_POSITION] : buffer;
}

void geometry_unbind(void)
{
    /* classify.vert has the most: a matrix of three locations comes last. */
    for (GLuint i = 0; i < CLASSIFY_REST + 3; i++)
        glDisableVertexAttribArray(i);
}

void geometry_bind(const struct geometry *geometry)
{
    geometry_unbind();
    for (GLuint i = 0; i < ATTRIBUTE_COUNT; i++)
        bind_attribute(i, i, buffer_of(geometry, i), 4 * lengths[i], 0);
    if (geometry->is_mesh)
        bind_attribute(ATTRIBUTE_MARK, ATTRIBUTE_MARK, geometry->classes,
                       sizeof(struct classification), offsetof(struct classification, kept));
}

const struct classification *geometry_classify(const struct geometry *geometry, struct error *err)
{
    const GLuint *buffers = geometry->buffers;
    GLsizei corners = geometry->is_mesh ? 1 : 3, size = 4 * lengths[ATTRIBUTE_POSITION];
    size_t count = geometry->vertex_count / corners;
    for (GLuint i = 0; i < 3; i++) {
        size_t offset = (size_t)(i % corners) * size;
        bind_attribute(i, ATTRIBUTE_POSITION, buffers[ATTRIBUTE_POSITION], corners * size, offset);
        bind_attribute(CLASSIFY_REST + i, ATTRIBUTE_REST, buffer_of(geometry, ATTRIBUTE_REST),
                       corners * size, offset);
    }
    bind_attribute(CLASSIFY_RANK, ATTRIBUTE_RANK, buffers[ATTRIBUTE_RANK], corners * 4, 0);

    /* A piece's three marks have the layout of a position. */
    bind_attribute(CLASSIFY_MARKS, ATTRIBUTE_POSITION, buffers[ATTRIBUTE_MARK], size, 0);

    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, geometry->classes);
    device_begin_feedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, (GLsizei)count);
    device_end_feedback();
    return device_map(GL_TRANSFORM_FEEDBACK_BUFFER, count * sizeof(struct classification),
                      GL_MAP_READ_BIT, err);
}

void geometry_unmap_classes(void)
{
    glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 0);
}
