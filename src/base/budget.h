/* The ledger of --memory-mb. A process has one, and every function is for any thread.
 *
 * The memory is divided into accounts. A request takes from them in the order below, and never
 * waits for an account while it holds part of a later one, so the holders cannot deadlock. Within
 * an account, waiters are served in order of arrival. An account has no limit until it is given
 * one. */
#pragma once

#include <stdint.h>

#include "base/deadline.h"
#include "base/error.h"

enum account {
    ACCOUNT_BUFFERS, /* Bodies, finished frames and spools. Nothing waits for it; see blob.h. */
    ACCOUNT_STREAMS, /* The muxer and the video encoder of each sequence. */
    ACCOUNT_SMALL_ASSETS, /* What quick imports have made, so that those never wait for large ones.
                           */
    ACCOUNT_ASSETS,
    ACCOUNT_WORK, /* Parsers' heaps, and the caches and frames of workers. */
    ACCOUNT_COUNT
};

/* A part of an account. It starts with no bytes. */
struct lease {
    enum account account;
    uint64_t bytes;
};

void budget_set_limit(enum account account, uint64_t bytes);
uint64_t budget_limit(enum account account);
uint64_t budget_used(enum account account);
const char *budget_account_name(enum account account);

/* A cache that gives memory back to those who wait. `reclaim` is called without any lock, and
 * returns whether it has freed something. Set it only while nothing waits. */
struct reclaimer {
    bool (*reclaim)(void *context, enum account account);
    void *context;
};

void budget_set_reclaimer(enum account account, struct reclaimer reclaimer);
bool budget_has_waiters(enum account account);

/* Changes a lease's size, unless it would grow past the limit or ahead of a waiter. */
bool budget_try(struct lease *lease, uint64_t bytes);

/* Changes a lease's size whatever the limit: to shrink it, or for memory that is in use already. */
void budget_set(struct lease *lease, uint64_t bytes);

/* Waits to fill an empty lease. Fails with ERR_LIMIT for more than the account can ever give, with
 * ERR_DEADLINE when the time has passed, and with ERR_CLIENT_LEFT when the wait is abandoned. */
bool budget_wait(struct lease *lease, uint64_t bytes, const struct deadline *deadline,
                 struct error *err);
