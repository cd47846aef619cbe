/* Clears away what a killed daemon left in the data folder `root`. Changes need its lock. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Removes the files under incoming/ that no live process holds. */
void sweep_temp_files(int root);

/* Makes the claims agree with the records, removes unclaimed content, and counts what is left.
 * A name whose record cannot be read keeps whatever it claims. */
bool sweep_all(int root, uint64_t *used_bytes, struct error *err);

/* Whether sweep_all would change nothing, and would count `used_bytes`. It only reads, so it needs
 * no lock, but a change made meanwhile may look like an inconsistency. */
bool sweep_is_consistent(int root, uint64_t used_bytes);
