#include "render/programs.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

struct entry {
    struct shader_key key;
    GLuint program;
};

/* Reports the log's first line. Mesa starts it "string:line(column)"; the string becomes a file. */
static bool fail_with_log(const struct shader_key *key, char *log, struct error *err)
{
    log[strcspn(log, "\n")] = '\0';
    const char *path = key->effect ? key->effect->path : "shaders/lib";
    const char *rest = log + strspn(log, "0123456789");
    long line = rest > log && *rest == ':' ? strtol(rest + 1, NULL, 10) : 0;
    if (line > 0 && line < GLSL_LINES_PER_FILE)
        return fail(err, ERR_INTERNAL, "%s%s", path, rest);
    return fail(err, ERR_INTERNAL, "%s: %s", path, log);
}

static bool attach(GLuint program, const struct shader_key *key, enum shader_stage stage,
                   struct error *err)
{
    static const GLenum kinds[] = {GL_VERTEX_SHADER, GL_GEOMETRY_SHADER, GL_FRAGMENT_SHADER};
    struct buffer source = {0};
    shader_source_write(key, stage, &source);
    if (source.size == 0)
        return true;

    GLuint shader = glCreateShader(kinds[stage]);
    glShaderSource(shader, 1, (const char *const *)&source.data, NULL);
    glCompileShader(shader);
    buffer_finish(&source);

    GLint compiled;
    char log[1024] = "";
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    glAttachShader(program, shader);
    glDeleteShader(shader);
    return compiled || fail_with_log(key, log, err);
}

static bool link_stages(GLuint program, const struct shader_key *key, struct error *err)
{
    static const char *const classification[] = {"v_passes", "v_kept", "v_view_depth"};
    static const char *const captured[] = {"v_position", "v_normal", "v_shown"};
    if (key->role == ROLE_CLASSIFY)
        glTransformFeedbackVaryings(program, LENGTH(classification), classification,
                                    GL_INTERLEAVED_ATTRIBS);
    else if (key->features & FEATURE_CAPTURE)
        glTransformFeedbackVaryings(program, LENGTH(captured), captured, GL_INTERLEAVED_ATTRIBS);
    glLinkProgram(program);

    GLint linked;
    char log[1024] = "";
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof log, NULL, log);
    return linked || fail_with_log(key, log, err);
}

static GLuint build(const struct shader_key *key, struct error *err)
{
    GLuint program = glCreateProgram();
    if (attach(program, key, STAGE_VERTEX, err) && attach(program, key, STAGE_GEOMETRY, err) &&
        attach(program, key, STAGE_FRAGMENT, err) && link_stages(program, key, err))
        return program;
    glDeleteProgram(program);
    return 0;
}

static GLuint find(const struct programs *programs, const struct shader_key *key)
{
    const struct entry *entries = BUFFER_ITEMS(&programs->entries, struct entry);
    for (size_t i = 0; i < BUFFER_COUNT(&programs->entries, struct entry); i++) {
        const struct shader_key *known = &entries[i].key;
        if (known->role == key->role && known->effect == key->effect && known->pass == key->pass &&
            known->features == key->features)
            return entries[i].program;
    }
    return 0;
}

GLuint programs_use(struct programs *programs, const struct shader_key *key, struct error *err)
{
    GLuint program = find(programs, key);
    if (!program) {
        program = build(key, err);
        if (program)
            *BUFFER_PUSH(&programs->entries, struct entry) = (struct entry){*key, program};
    }
    glUseProgram(program);
    return program;
}

void programs_finish(struct programs *programs)
{
    for (size_t i = 0; i < BUFFER_COUNT(&programs->entries, struct entry); i++)
        glDeleteProgram(BUFFER_ITEMS(&programs->entries, struct entry)[i].program);
    buffer_finish(&programs->entries);
}
