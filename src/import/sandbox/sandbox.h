/* Confines the calling process for good. It can then compute, and use the descriptors that it has;
 * opening files or sockets, starting processes and sending signals fail with EPERM. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

struct sandbox_limits {
    uint64_t memory_bytes; /* For the heap. */
    uint64_t file_bytes;   /* For a file that it writes. */
    uint64_t mapped_bytes; /* The input that it may map, which does not count. */
    double cpu_s;          /* SIGPROF ends it after this much. */
};

/* It confines the threads that the process has, and no more can be started. After a failure it must
 * not touch untrusted input. */
bool sandbox_enter(const struct sandbox_limits *limits, struct error *err);
