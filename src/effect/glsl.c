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
