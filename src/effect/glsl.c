#include "effect/glsl.h"

#include <ctype.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

/* A word, or one other character. Its length is 0 at the end of the source. */
struct token {
    const char *start;
    size_t length;
};

static const char *skip_blanks_and_comments(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (text_starts_with(at, "//")) {
            at += strcspn(at, "\r\n");
        } else if (text_starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static struct token next_token(const char **at)
{
    const char *start = skip_blanks_and_comments(*at), *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    *at = end == start && *end ? end + 1 : end;
    return (struct token){start, (size_t)(*at - start)};
}

static bool token_is(struct token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

size_t glsl_count_name(const char *source, const char *name)
{
    size_t count = 0;
    for (struct token token; (token = next_token(&source)).length;)
        count += token_is(token, name);
    return count;
}

bool glsl_next_shade_function(const char **at, char name[GLSL_NAME_SIZE])
{
    for (struct token token; (token = next_token(at)).length;) {
        if (!token_is(token, "void"))
            continue;
        const char *ahead = *at;
        struct token function = next_token(&ahead);
        if (token_is(next_token(&ahead), "(") && token_is(next_token(&ahead), "inout") &&
            token_is(next_token(&ahead), "Surface")) {
            text_copy(name, MIN(function.length + 1, GLSL_NAME_SIZE), function.start);
            return true;
        }
    }
    return false;
}

static bool tokens_equal(struct token a, struct token b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

/* Whether it can be a type or a name, which a qualifier cannot. */
static bool is_name(struct token token)
{
    static const char *const qualifiers[] = {"const", "uniform", "in",      "out",  "inout",
                                             "flat",  "highp",   "mediump", "lowp", "precise"};
    for (size_t i = 0; i < LENGTH(qualifiers); i++)
        if (token_is(token, qualifiers[i]))
            return false;
    return isalpha((unsigned char)*token.start) || *token.start == '_';
}

static bool is_one_of(struct token token, const char *characters)
{
    return token.length == 1 && strchr(characters, *token.start);
}

/* A macro, or a function, variable or struct at global scope. */
struct declaration {
    struct token name;
    bool is_macro;
    const char *parameters; /* Just after a function's opening parenthesis, or NULL. */
};

/* `at` is just after the '#'. Returns the end of the directive. */
static const char *read_directive(const char *at, struct buffer *declarations)
{
    const char *ahead = at;
    if (token_is(next_token(&ahead), "define"))
        *BUFFER_PUSH(declarations, struct declaration) =
            (struct declaration){next_token(&ahead), .is_macro = true};
    for (; *at && *at != '\n'; at++)
        if (*at == '\\' && at[1])
            at += at[1] == '\r' && at[2] ? 2 : 1;
    return at;
}

static void find_declarations(const char *at, struct buffer *declarations)
{
    int depth = 0;
    bool follows_type = false;
    for (struct token token; (token = next_token(&at)).length;) {
        if (token_is(token, "#")) {
            at = read_directive(at, declarations);
            continue;
        }
        const char *ahead = at;
        struct token next = next_token(&ahead);
        if (depth == 0 && follows_type && is_name(token) && is_one_of(next, "(=;,[{"))
            *BUFFER_PUSH(declarations, struct declaration) =
                (struct declaration){token, .parameters = token_is(next, "(") ? ahead : NULL};
        depth += is_one_of(token, "([{") - is_one_of(token, ")]}");
        follows_type = is_name(token) || is_one_of(token, ",]");
    }
}

/* Gives the type of the parameter at `*at`, or the closing parenthesis, and moves to the next. */
static struct token next_parameter_type(const char **at)
{
    struct token type;
    do
        type = next_token(at);
    while (type.length && !token_is(type, ")") && (!is_name(type) || token_is(type, "void")));
    *at += token_is(type, ")") ? 0 : strcspn(*at, ",)");
    return type;
}

static bool clash(const struct declaration *one, const struct declaration *other)
{
    if (!tokens_equal(one->name, other->name))
        return false;
    for (const char *a = one->parameters, *b = other->parameters; a && b;) {
        struct token type = next_parameter_type(&a);
        if (!tokens_equal(type, next_parameter_type(&b)))
            return false;
        if (!is_name(type))
            break;
    }
    return true;
}

/* The library's macros in capitals are private, and clash even with a local variable. The others
 * stand for variables that an effect may read. */
static bool is_taken(struct token name, const struct buffer *own, const struct buffer *library)
{
    const struct declaration *ours = BUFFER_ITEMS(own, struct declaration);
    const struct declaration *theirs = BUFFER_ITEMS(library, struct declaration);
    for (size_t i = 0; i < BUFFER_COUNT(library, struct declaration); i++) {
        if (!tokens_equal(theirs[i].name, name))
            continue;
        if (theirs[i].is_macro && isupper((unsigned char)*name.start))
            return true;
        for (size_t k = 0; k < BUFFER_COUNT(own, struct declaration); k++)
            if ((theirs[i].is_macro || !ours[k].is_macro) && clash(&ours[k], &theirs[i]))
                return true;
    }
    return false;
}

static bool mentions(const char *source, struct token name)
{
    for (struct token token; (token = next_token(&source)).length;)
        if (tokens_equal(token, name))
            return true;
    return false;
}

/* Whether the renderer may call a function of this name, which a macro can therefore stand for. */
static bool is_entry_point(struct token name)
{
    const char *last = memrchr(name.start, '_', name.length);
    struct token suffix = next_token(last ? &last : &name.start);
    return token_is(suffix, "kept") || token_is(suffix, "_wanted") || token_is(suffix, "_emit") ||
           token_is(suffix, "_shade");
}

void glsl_write_isolated(const char *source, const char *before, const char *after,
                         struct buffer *out)
{
    struct buffer own = {0}, library = {0};
    find_declarations(source, &own);
    find_declarations(before, &library);
    find_declarations(after, &library);

    const char *written = source;
    for (struct token token; (token = next_token(&source)).length;) {
        if (is_taken(token, &own, &library)) {
            buffer_printf(out, "%.*sown_", (int)(token.start - written), written);
            written = token.start;
        }
    }
    buffer_printf(out, "%s\n", written);

    const struct declaration *ours = BUFFER_ITEMS(&own, struct declaration);
    for (size_t i = 0; i < BUFFER_COUNT(&own, struct declaration); i++) {
        struct token name = ours[i].name;
        if (ours[i].is_macro && !is_taken(name, &own, &library) && !is_entry_point(name) &&
            (mentions(before, name) || mentions(after, name)))
            buffer_printf(out, "#undef %.*s\n", (int)name.length, name.start);
    }
    buffer_finish(&own);
    buffer_finish(&library);
}
