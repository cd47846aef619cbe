/* What this process may use of the machine, container limits included. */
#pragma once

#include <stdint.h>

int machine_cores(void);
uint64_t machine_memory_bytes(void);

/* What a process holds in memory now; 0 when it is gone. */
uint64_t machine_resident_bytes(int pid);
