#include "effect/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct parser {
    const char *at;
    const char *fault; /* Where the text first stopped making sense. */
    const struct formula_variable *variables;
    size_t count;
};

static double sum(struct parser *parser);

static double syntax_error(struct parser *parser)
{
    parser->fault = parser->fault ? parser->fault : parser->at;
    parser->at = "";
    return 0;
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool accept(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " ");
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0)
        return false;
    if (is_in_name(token[length - 1]) && is_in_name(parser->at[length]))
        return false;
    parser->at += length;
    return true;
}

static double sum_before(struct parser *parser, const char *token)
{
    double value = sum(parser);
    return accept(parser, token) ? value : syntax_error(parser);
}

static double call(struct parser *parser, double (*function)(double, double))
{
    double first = sum_before(parser, ",");
    return function(first, sum_before(parser, ")"));
}

static double less(double x, double y)
{
    return x < y;
}

static double factor(struct parser *parser)
{
    if (accept(parser, "-"))
        return -factor(parser);
    if (accept(parser, "("))
        return sum_before(parser, ")");
    if (accept(parser, "abs("))
        return fabs(sum_before(parser, ")"));
    if (accept(parser, "min("))
        return call(parser, fmin);
    if (accept(parser, "max("))
        return call(parser, fmax);
    if (accept(parser, "less("))
        return call(parser, less);
    for (size_t i = 0; i < parser->count; i++)
        if (accept(parser, parser->variables[i].name))
            return parser->variables[i].value;
    if (!isdigit((unsigned char)*parser->at))
        return syntax_error(parser);
    return strtod(parser->at, (char **)&parser->at);
}

static double product(struct parser *parser)
{
    double value = factor(parser);
    for (;;) {
        if (accept(parser, "*"))
            value *= factor(parser);
        else if (accept(parser, "/"))
            value /= factor(parser);
        else
            return value;
    }
}

static double sum(struct parser *parser)
{
    double value = product(parser);
    for (;;) {
        if (accept(parser, "+"))
            value += product(parser);
        else if (accept(parser, "-"))
            value -= product(parser);
        else
            return value;
    }
}

bool formula_evaluate(const char *formula, const struct formula_variable *variables, size_t count,
                      double *result, struct error *err)
{
    struct parser parser = {.at = formula, .variables = variables, .count = count};
    double value = sum(&parser);
    if (*parser.at)
        syntax_error(&parser);
    *result = isfinite(value) ? value : 0;
    return !parser.fault || fail(err, ERR_BAD_VALUE, "cannot read the formula \"%s\" at \"%s\"",
                                 formula, parser.fault);
}
