/* Validates an asset that comes from a parser, which is not trusted. */
#pragma once

#include "asset/asset.h"

/* Views the bytes, and checks every size, index, enum, string and number. The caller finishes the
 * view, which is empty after a failure. */
bool asset_open(struct asset *asset, const struct blob *blob, struct error *err);
