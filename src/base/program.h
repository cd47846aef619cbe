/* What this process runs. */
#pragma once

#include "base/buffer.h"

/* Appends the linker's build ID of the program and of each library that it has loaded so far. */
void program_append_build_ids(struct buffer *ids);
