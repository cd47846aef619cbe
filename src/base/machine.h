/* What this process may use of the machine, container limits included. */
#pragma once

#include <stdint.h>

int machine_cores(void);
uint64_t machine_memory_bytes(void);
