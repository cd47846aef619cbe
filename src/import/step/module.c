#include "import/step/module.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define MODULE_NAME "facetd-step.so"

occt_reader *step_module_load(struct error *err)
{
    char program[PATH_MAX] = "", path[PATH_MAX + 64];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        error_record_errno(err, "find the program's own folder");
        return NULL;
    }
    /* The module lies beside the program in a build folder, and in lib/facetd once installed. */
    const char *folder = dirname(program);
    snprintf(path, sizeof path, "%s/" MODULE_NAME, folder);
    if (access(path, F_OK) != 0)
        snprintf(path, sizeof path, "%s/../lib/facetd/" MODULE_NAME, folder);
    if (access(path, F_OK) != 0) {
        error_record(err, ERR_MODEL_UNREADABLE,
                     "the file is STEP, and this facetd was built or installed without STEP "
                     "support; export a mesh from it, or build facetd with -Dstep=true");
        return NULL;
    }
    void *module = dlopen(path, RTLD_NOW);
    occt_reader *(*start)(void) = module ? dlsym(module, "occt_start") : NULL;
    if (!start)
        error_record(err, ERR_INTERNAL, "cannot load the STEP reader: %s", dlerror());
    return start ? start() : NULL;
}
