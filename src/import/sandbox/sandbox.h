/* Confines the calling process for good. It can then compute, and use the descriptors that it has;
 * opening files or sockets, starting processes and sending signals fail with EPERM. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* A sanitizer reserves terabytes of addresses, so its builds have no memory limit. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANDBOX_SANITIZED 1
#elif defined(__has_feature)
#define SANDBOX_SANITIZED __has_feature(address_sanitizer)
#else
#define SANDBOX_SANITIZED 0
#endif

struct sandbox_limits {
    uint64_t memory_bytes; /* For the heap, and again for a file that it writes. */
    uint64_t mapped_bytes; /* The input that it may map, which does not count. */
    double cpu_s;
};

/* The process must have one thread. After a failure it must not touch untrusted input. */
bool sandbox_enter(const struct sandbox_limits *limits, struct error *err);
