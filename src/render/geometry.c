#include "render/geometry.h"

#include "base/macros.h"
#include "render/device.h"

/* The locations of classify.vert, after the three corners. */
enum { CLASSIFY_RANK = 3, CLASSIFY_MARKS, CLASSIFY_REST };

enum { KEPT_GROUP = 4 }; /* The vertices in one run of kept.vert. */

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
    /* The last run of kept.vert may go past the last vertex. */
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(size + KEPT_GROUP * sizeof(float[3])), NULL,
                 data ? GL_STATIC_DRAW : GL_DYNAMIC_READ);
    if (data)
        glBufferSubData(GL_ARRAY_BUFFER, 0, (GLsizeiptr)size, data);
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
    geometry->answers = upload(geometry, NULL, vertex_count / (is_mesh ? 1 : 3) * sizeof(uint32_t));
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
    glDeleteBuffers(1, &geometry->answers);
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
        bind_attribute(ATTRIBUTE_MARK, ATTRIBUTE_MARK, geometry->answers, sizeof(float), 0);
}

/* Runs the current program `runs` times, and maps the first `count` words of its answers. */
static const void *ask(const struct geometry *geometry, size_t runs, size_t count,
                       struct error *err)
{
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, geometry->answers);
    device_begin_feedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, (GLsizei)runs);
    device_end_feedback();
    return device_map(GL_TRANSFORM_FEEDBACK_BUFFER, count * sizeof(uint32_t), GL_MAP_READ_BIT, err);
}

/* Binds `count` locations from `first` to the vectors of as many vertices in a row. */
static void bind_vectors(GLuint first, GLsizei count, GLuint buffer)
{
    GLsizei size = sizeof(float[3]);
    for (GLsizei i = 0; i < count; i++)
        bind_attribute(first + i, ATTRIBUTE_POSITION, buffer, count * size, (size_t)i * size);
}

const uint32_t *geometry_classify(const struct geometry *geometry, struct error *err)
{
    const GLuint *buffers = geometry->buffers;
    bind_vectors(0, 3, buffers[ATTRIBUTE_POSITION]);
    bind_attribute(CLASSIFY_RANK, ATTRIBUTE_RANK, buffers[ATTRIBUTE_RANK], sizeof(uint32_t[3]), 0);
    bind_vectors(CLASSIFY_MARKS, 1, buffers[ATTRIBUTE_MARK]); /* A piece's three make a vector. */
    bind_vectors(CLASSIFY_REST, 3, buffer_of(geometry, ATTRIBUTE_REST));
    return ask(geometry, geometry->vertex_count / 3, geometry->vertex_count / 3, err);
}

const float *geometry_find_kept(const struct geometry *geometry, bool at_rest, struct error *err)
{
    geometry_unbind();
    bind_vectors(0, KEPT_GROUP, buffer_of(geometry, at_rest ? ATTRIBUTE_REST : ATTRIBUTE_POSITION));
    return ask(geometry, howmany(geometry->vertex_count, KEPT_GROUP), geometry->vertex_count, err);
}

void geometry_unmap_answers(void)
{
    glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 0);
}
