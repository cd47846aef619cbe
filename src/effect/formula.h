/* The arithmetic that effect headers are written in, worked out in double precision: numbers,
 * names, + - * /, parentheses, abs(x), min(x, y), max(x, y), and less(x, y), which is 1 or 0. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct formula_variable {
    const char *name;
    double value;
};

/* Of two variables with one name, the first counts. A result that is not finite, as after a
 * division by zero, becomes 0. */
bool formula_evaluate(const char *formula, const struct formula_variable *variables, size_t count,
                      double *result, struct error *err);
