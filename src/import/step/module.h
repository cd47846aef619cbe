/* Loads the module that reads STEP. That opens files and maps code, which the sandbox denies. */
#pragma once

#include "base/error.h"
#include "import/step/occt.h"

/* Returns NULL when the module is missing or cannot be loaded. It is never unloaded. */
occt_reader *step_module_load(struct error *err);
