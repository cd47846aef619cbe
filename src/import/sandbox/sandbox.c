#include "import/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "base/macros.h"

/* The address space allowed for the program, its libraries and its stack. */
#define PROGRAM_BYTES (512 * MIB)

static const int allowed[] = {
    SCMP_SYS(read),        SCMP_SYS(write),          SCMP_SYS(writev),
    SCMP_SYS(close),       SCMP_SYS(sendmsg),        SCMP_SYS(brk),
    SCMP_SYS(mremap),      SCMP_SYS(munmap),         SCMP_SYS(futex),
    SCMP_SYS(getrandom),   SCMP_SYS(clock_gettime),  SCMP_SYS(gettimeofday),
    SCMP_SYS(getpid),      SCMP_SYS(gettid),         SCMP_SYS(sched_yield),
    SCMP_SYS(sigaltstack), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
    SCMP_SYS(exit),        SCMP_SYS(exit_group),     SCMP_SYS(recvmsg),
#ifdef __SANITIZE_THREAD__
    SCMP_SYS(rseq), /* The sanitizer starts a thread after a fork, and does not wait for it. */
#endif
};

/* These calls are allowed when the argument's bits under the mask have the value. */
static const struct {
    int call;
    unsigned argument;
    uint32_t mask, value;
} allowed_if[] = {
    {SCMP_SYS(mmap), 2, PROT_EXEC, 0},
    {SCMP_SYS(mprotect), 2, PROT_EXEC, 0},
    {SCMP_SYS(madvise), 2, UINT32_MAX, MADV_DONTNEED},
    {SCMP_SYS(madvise), 2, UINT32_MAX, MADV_HUGEPAGE},
    {SCMP_SYS(fcntl), 1, UINT32_MAX, F_ADD_SEALS},
};

/* Sets a resource limit, but never above the hard limit that the process already has. */
static bool lower_limit(int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit now;
    return getrlimit(resource, &now) == 0 &&
           setrlimit(resource,
                     &(struct rlimit){MIN(soft, now.rlim_max), MIN(hard, now.rlim_max)}) == 0;
}

/* RLIMIT_DATA is the limit that a parser meets; RLIMIT_AS stops the mappings that escape it. */
static bool limit_resources(const struct sandbox_limits *limits)
{
    rlim_t memory = limits->memory_bytes, cpu_s = (rlim_t)ceil(fmin(limits->cpu_s + 1, 1e9));
    rlim_t addresses = memory + limits->file_bytes + limits->mapped_bytes + PROGRAM_BYTES;
    return lower_limit(RLIMIT_CORE, 0, 0) && lower_limit(RLIMIT_CPU, cpu_s, cpu_s + 1) &&
           lower_limit(RLIMIT_FSIZE, limits->file_bytes, limits->file_bytes) &&
           (MEMORY_SANITIZED || (lower_limit(RLIMIT_DATA, memory, memory) &&
                                 lower_limit(RLIMIT_AS, addresses, addresses)));
}

/* RLIMIT_CPU counts only whole seconds, and stays as the limit that a process cannot block. */
static bool start_cpu_timer(double seconds)
{
    long microseconds = lround(fmin(seconds, 1e9) * 1e6) + 1;
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    return setitimer(ITIMER_PROF, &timer, NULL) == 0;
}

/* Returns 0, or a negated errno. */
static int load_filter(scmp_filter_ctx filter)
{
    int result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    for (size_t i = 0; i < LENGTH(allowed) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
    for (size_t i = 0; i < LENGTH(allowed_if) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed_if[i].call, 1,
                                  SCMP_CMP(allowed_if[i].argument, SCMP_CMP_MASKED_EQ,
                                           allowed_if[i].mask, allowed_if[i].value));
    return result == 0 ? seccomp_load(filter) : result;
}

bool sandbox_enter(const struct sandbox_limits *limits, struct error *err)
{
    memory_exit_on_any_failure();
    /* A core pattern that pipes to a program ignores RLIMIT_CORE, but not the dumpable flag. */
    if (!limit_resources(limits) || !start_cpu_timer(limits->cpu_s) ||
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return fail_errno(err, "limit a child process's resources");
    /* A denied call fails instead of killing the process, because libraries probe for files and
     * cope when there are none. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? load_filter(filter) : -ENOMEM;
    seccomp_release(filter);
    errno = -result;
    return result == 0 || fail_errno(err, "confine a child process with seccomp");
}
