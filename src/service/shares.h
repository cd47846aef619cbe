/* How --memory-mb is divided. base/budget.h keeps the accounts that this sets up. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* What is set aside outside the accounts, so that cheap work never waits for memory. */
struct reserves {
    uint64_t worker_bytes; /* Each worker may grow by this without a lease. */
    uint64_t spare_bytes;  /* The same for the spare, which never has a lease. */
    uint64_t quick_parser_bytes;
};

/* The decoded textures of one model are scaled down to this. It depends on nothing but the budget,
 * and is a power of two, so that machines of nearly the same size draw the same pictures. */
uint64_t shares_of_textures(uint64_t budget_bytes);

/* Gives each account its limit, from what `held_bytes` and `workers` processes of
 * `idle_worker_bytes` leave over. The spare counts as one of them. Fails when that is too little to
 * work with. */
bool shares_divide(uint64_t budget_bytes, uint64_t held_bytes, int workers,
                   uint64_t idle_worker_bytes, struct reserves *reserves, struct error *err);
