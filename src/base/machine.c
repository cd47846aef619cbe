#include "base/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

static void read_line(const char *folder, const char *file, char *line, int size)
{
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    FILE *stream = fopen(path, "re");
    if (!stream || !fgets(line, size, stream))
        line[0] = '\0';
    if (stream)
        fclose(stream);
}

/* Reads a file of one number, or of a quota and its period. Returns infinity for no limit. */
static double read_limit(const char *folder, const char *file)
{
    char line[64], *rest;
    read_line(folder, file, line, sizeof line);
    double limit = strtod(line, &rest), period = strtod(rest, NULL);
    return limit > 0 ? limit / fmax(period, 1) : INFINITY;
}

/* The tightest limit of this process's version 2 cgroup and of those above it. */
static double cgroup_limit(const char *file)
{
    char line[PATH_MAX / 2], folder[PATH_MAX];
    read_line("/proc/self", "cgroup", line, sizeof line);
    line[strcspn(line, "\n")] = '\0';
    snprintf(folder, sizeof folder, CGROUP_ROOT "%s", strncmp(line, "0::", 3) == 0 ? line + 3 : "");
    double limit = INFINITY;
    for (; strlen(folder) >= strlen(CGROUP_ROOT); *strrchr(folder, '/') = '\0')
        limit = fmin(limit, read_limit(folder, file));
    return limit;
}

int machine_cores(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    double quota = read_limit(CGROUP_ROOT "/cpu", "cpu.cfs_quota_us");
    if (isfinite(quota))
        quota /= read_limit(CGROUP_ROOT "/cpu", "cpu.cfs_period_us");
    return (int)fmax(1, ceil(fmin(cores, fmin(quota, cgroup_limit("cpu.max")))));
}

uint64_t machine_memory_bytes(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double version_1 = read_limit(CGROUP_ROOT "/memory", "memory.limit_in_bytes");
    return (uint64_t)fmin(physical, fmin(version_1, cgroup_limit("memory.max")));
}

struct process_memory machine_process_memory(int pid)
{
    enum { SIZE, RESIDENT, SHARED, TEXT, LIBRARIES, DATA, COLUMNS };
    char folder[32], line[128], *rest = line;
    snprintf(folder, sizeof folder, "/proc/%d", pid);
    read_line(folder, "statm", line, sizeof line);
    uint64_t bytes[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        bytes[i] = strtoull(rest, &rest, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
    return (struct process_memory){bytes[RESIDENT], bytes[RESIDENT] - bytes[SHARED], bytes[DATA]};
}
