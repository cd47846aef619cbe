#include "service/shares.h"

#include "base/blob.h"
#include "base/macros.h"

#define WORKER_RESERVE (40 * MIB) /* Enough for an opaque picture of the default size. */
#define LEAST_TO_DIVIDE (64 * MIB)

uint64_t shares_of_textures(uint64_t budget_bytes)
{
    uint64_t bytes = 4 * MIB;
    while (256 * MIB + 12 * (2 * bytes) <= budget_bytes)
        bytes *= 2;
    return bytes;
}

/* The daemon's own heap and threads, and the importer's fork server. */
static uint64_t daemon_bytes(uint64_t budget_bytes)
{
    return 16 * MIB + MIN(budget_bytes / 20, 256 * MIB);
}

bool shares_divide(uint64_t budget_bytes, uint64_t held_bytes, int workers,
                   uint64_t idle_worker_bytes, struct reserves *reserves, struct error *err)
{
    uint64_t fixed =
        daemon_bytes(budget_bytes) + held_bytes + workers * (idle_worker_bytes + WORKER_RESERVE);
    if (fixed + LEAST_TO_DIVIDE > budget_bytes)
        return fail(err, ERR_OUT_OF_RANGE,
                    "the workers need at least %llu MiB, and the budget is %llu MiB; raise "
                    "--memory-mb, or lower --workers",
                    (fixed + LEAST_TO_DIVIDE) / MIB + 8, budget_bytes / MIB);

    uint64_t rest = budget_bytes - fixed, percent = rest / 100;
    uint64_t limits[ACCOUNT_COUNT] = {
        [ACCOUNT_BUFFERS] = blob_disk_is_memory() ? 15 * percent : MIN(5 * percent, 1024 * MIB),
        [ACCOUNT_STREAMS] = MIN(10 * percent, 1024 * MIB),
        [ACCOUNT_SMALL_ASSETS] = MIN(3 * percent, 128 * MIB),
        [ACCOUNT_ASSETS] = 26 * percent,
    };
    uint64_t spare = MIN(6 * percent, 512 * MIB), quick = CLAMP(5 * percent, 8 * MIB, 128 * MIB);
    *reserves = (struct reserves){WORKER_RESERVE, WORKER_RESERVE + spare, quick};
    limits[ACCOUNT_WORK] = rest - spare - quick;
    for (enum account account = 0; account < ACCOUNT_WORK; account++)
        limits[ACCOUNT_WORK] -= limits[account];
    for (enum account account = 0; account < ACCOUNT_COUNT; account++)
        budget_set_limit(account, limits[account]);
    return true;
}
