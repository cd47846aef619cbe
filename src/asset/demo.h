/* The generated meshes that are always there. */
#pragma once

#include "base/blob.h"

enum { DEMO_CUBE, DEMO_KNOT, DEMO_SPHERE, DEMO_TORUS, DEMO_COUNT };

/* "demo:cube", "demo:knot", "demo:sphere", "demo:torus". */
const char *demo_name(size_t index);

/* Makes an asset, which the caller finishes. */
bool demo_build(size_t index, struct blob *blob, struct error *err);
