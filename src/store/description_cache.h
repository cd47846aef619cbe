/* The results of describing stored content again that could not be written to a record: a
 * description that the disk did not take, or the reason why the model cannot be imported. Keeping
 * them spares an import for each request. Its memory is bounded, and every function is for any
 * thread. */
#pragma once

#include <jansson.h>

#include "base/error.h"

struct description_cache;

struct description_cache *description_cache_create(void);
void description_cache_destroy(struct description_cache *cache);

void description_cache_add(struct description_cache *cache, const char *hash,
                           const json_t *description);

/* An error is kept for a few minutes only, because an import may have timed out under load. */
void description_cache_add_error(struct description_cache *cache, const char *hash,
                                 const struct error *error);

/* Returns whether it knows the content. It then either sets `description` to a copy that the caller
 * owns, or records the error. */
bool description_cache_find(struct description_cache *cache, const char *hash, json_t **description,
                            struct error *err);
