/* MIN, MAX and CLAMP evaluate their arguments more than once. */
#pragma once

#include <sys/param.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define MIB (1024ULL * 1024)
