#include "render/programs.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum { LOG_SIZE = 4096 };

struct entry {
    struct shader_key key;
    GLuint program;
};

/* Mesa starts each line of a log with "string:line(column)"; the string becomes the file's name. */
static void append_log_line(struct buffer *message, const char *path, const char *text)
{
    const char *rest = text + strspn(text, "0123456789");
    long line = rest > text && *rest == ':' ? strtol(rest + 1, NULL, 10) : 0;
    bool is_in_file = line > 0 && line < GLSL_LINES_PER_FILE;
    if (line >= GLSL_LINES_PER_FILE && strstr(rest, "): warning: "))
        return; /* About the prelude, and only a consequence of the error. */
    buffer_printf(message, "%s%s%s%s", message->size ? " | " : "", path, is_in_file ? "" : ": ",
                  is_in_file ? rest : text);
}

/* Reports the whole log, on one line. A mistake in an operator's effect does the worker no harm. */
static bool fail_with_log(const struct shader_key *key, char *log, struct error *err)
{
    const char *path = key->effect ? key->effect->path : "shaders/lib";
    struct buffer message = {0};
    for (char *rest, *text = strtok_r(log, "\n", &rest); text; text = strtok_r(NULL, "\n", &rest))
        append_log_line(&message, path, text);
    if (message.size == 0)
        append_log_line(&message, path, "it does not compile");
    int most = (int)(sizeof err->detail - sizeof " and more");
    error_record(
        err, key->effect && !effect_is_built_in(key->effect) ? ERR_EFFECT_BROKEN : ERR_INTERNAL,
        "%.*s%s", most, (char *)message.data, message.size > (size_t)most ? " and more" : "");
    buffer_finish(&message);
    return false;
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
    char log[LOG_SIZE] = "";
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    glAttachShader(program, shader);
    glDeleteShader(shader);
    return compiled || fail_with_log(key, log, err);
}

static bool link_stages(GLuint program, const struct shader_key *key, struct error *err)
{
    static const char *const answer[] = {"v_answer"};
    static const char *const captured[] = {"v_position", "v_normal", "v_sources", "v_data",
                                           "v_piece"};
    if (key->role == ROLE_CLASSIFY || key->role == ROLE_KEPT)
        glTransformFeedbackVaryings(program, LENGTH(answer), answer, GL_INTERLEAVED_ATTRIBS);
    else if (key->role == ROLE_EMIT)
        glTransformFeedbackVaryings(program, LENGTH(captured), captured, GL_INTERLEAVED_ATTRIBS);
    glLinkProgram(program);

    GLint linked;
    char log[LOG_SIZE] = "";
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

void programs_forget(struct programs *programs, const struct effect *effect)
{
    struct entry *entries = BUFFER_ITEMS(&programs->entries, struct entry);
    size_t kept = 0;
    glUseProgram(0);
    for (size_t i = 0; i < BUFFER_COUNT(&programs->entries, struct entry); i++) {
        if (entries[i].key.effect == effect)
            glDeleteProgram(entries[i].program);
        else
            entries[kept++] = entries[i];
    }
    programs->entries.size = kept * sizeof *entries;
}

void programs_finish(struct programs *programs)
{
    for (size_t i = 0; i < BUFFER_COUNT(&programs->entries, struct entry); i++)
        glDeleteProgram(BUFFER_ITEMS(&programs->entries, struct entry)[i].program);
    buffer_finish(&programs->entries);
}
