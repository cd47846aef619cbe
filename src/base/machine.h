/* What this process may use of the machine, container limits included. */
#pragma once

#include <stdint.h>

int machine_cores(void);
uint64_t machine_memory_bytes(void);

/* A process's memory now. All are 0 when it is gone. */
struct process_memory {
    uint64_t resident_bytes;
    uint64_t private_bytes; /* Resident, and in no file. */
    uint64_t data_bytes;    /* The writable addresses, touched or not, which RLIMIT_DATA bounds. */
};

struct process_memory machine_process_memory(int pid);
