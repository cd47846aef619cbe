#include "base/budget.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/macros.h"

#define NO_LIMIT (UINT64_MAX / 16) /* Leaves callers room to add and multiply. */

/* It lives on the stack of the thread that waits. */
struct waiter {
    struct waiter *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct balance {
    const char *name;
    uint64_t limit, used;
    struct waiter *first;
    struct reclaimer reclaimer;
} balances[ACCOUNT_COUNT] = {
    [ACCOUNT_BUFFERS] = {.name = "buffers", .limit = NO_LIMIT},
    [ACCOUNT_STREAMS] = {.name = "sequences", .limit = NO_LIMIT},
    [ACCOUNT_SMALL_ASSETS] = {.name = "small_models", .limit = NO_LIMIT},
    [ACCOUNT_ASSETS] = {.name = "models", .limit = NO_LIMIT},
    [ACCOUNT_WORK] = {.name = "work", .limit = NO_LIMIT},
};

static struct balance read_balance(enum account account)
{
    pthread_mutex_lock(&lock);
    struct balance copy = balances[account];
    pthread_mutex_unlock(&lock);
    return copy;
}

void budget_set_limit(enum account account, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    balances[account].limit = bytes;
    pthread_mutex_unlock(&lock);
}

void budget_set_reclaimer(enum account account, struct reclaimer reclaimer)
{
    pthread_mutex_lock(&lock);
    balances[account].reclaimer = reclaimer;
    pthread_mutex_unlock(&lock);
}

uint64_t budget_limit(enum account account)
{
    return read_balance(account).limit;
}

uint64_t budget_used(enum account account)
{
    return read_balance(account).used;
}

const char *budget_account_name(enum account account)
{
    return balances[account].name;
}

bool budget_has_waiters(enum account account)
{
    return read_balance(account).first;
}

/* These two need the lock. `waiter` is NULL for a caller that does not wait. */
static void resize(struct lease *lease, uint64_t bytes)
{
    struct balance *balance = &balances[lease->account];
    if (bytes < lease->bytes && balance->first)
        pthread_cond_broadcast(&changed);
    balance->used += bytes - lease->bytes;
    lease->bytes = bytes;
}

static bool take(struct lease *lease, uint64_t bytes, const struct waiter *waiter)
{
    const struct balance *balance = &balances[lease->account];
    bool fits = bytes <= lease->bytes || (balance->first == waiter &&
                                          balance->used - lease->bytes + bytes <= balance->limit);
    if (fits)
        resize(lease, bytes);
    return fits;
}

bool budget_try(struct lease *lease, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    bool taken = take(lease, bytes, NULL);
    pthread_mutex_unlock(&lock);
    return taken;
}

void budget_set(struct lease *lease, uint64_t bytes)
{
    if (bytes == lease->bytes)
        return;
    pthread_mutex_lock(&lock);
    resize(lease, bytes);
    pthread_mutex_unlock(&lock);
}

static struct waiter **link_to(struct balance *balance, const struct waiter *waiter)
{
    struct waiter **link = &balance->first;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

/* Entered and left with the lock held. */
static bool wait_in_line(struct lease *lease, uint64_t bytes, const struct waiter *waiter,
                         const struct deadline *deadline, struct error *err)
{
    const struct balance *balance = &balances[lease->account];
    while (!take(lease, bytes, waiter)) {
        struct reclaimer cache =
            balance->first == waiter ? balance->reclaimer : (struct reclaimer){0};
        pthread_mutex_unlock(&lock);
        bool freed = cache.reclaim && cache.reclaim(cache.context, lease->account);
        bool abandoned = deadline->abandoned && deadline->abandoned(deadline->context);
        pthread_mutex_lock(&lock);
        if (abandoned)
            return fail(err, ERR_CLIENT_LEFT, "the client closed its connection");
        if (take(lease, bytes, waiter))
            break;
        if (freed)
            continue;
        if (clock_now_ms() >= deadline->at_ms)
            return fail(err, ERR_DEADLINE,
                        "other requests held the memory that this one needs for all of --timeout; "
                        "try again, or raise --memory-mb");
        struct timespec until =
            clock_timespec(fmin(deadline->at_ms, clock_now_ms() + DEADLINE_POLL_MS));
        pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until);
    }
    return true;
}

bool budget_wait(struct lease *lease, uint64_t bytes, const struct deadline *deadline,
                 struct error *err)
{
    if (budget_try(lease, bytes))
        return true;
    uint64_t limit = budget_limit(lease->account);
    if (bytes > limit)
        return fail(err, ERR_LIMIT,
                    "this request needs %llu MiB of the %llu MiB that are set aside for %s; ask "
                    "for less, or raise --memory-mb",
                    howmany(bytes, MIB), limit / MIB, budget_account_name(lease->account));
    struct balance *balance = &balances[lease->account];
    struct waiter waiter = {0};
    pthread_mutex_lock(&lock);
    *link_to(balance, NULL) = &waiter;
    bool taken = wait_in_line(lease, bytes, &waiter, deadline, err);
    *link_to(balance, &waiter) = waiter.next;
    if (balance->first)
        pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return taken;
}
