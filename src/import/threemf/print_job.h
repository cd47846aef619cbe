/* A sliced print job (.gcode.3mf) has G-code and a picture of each plate, but no mesh. */
#pragma once

#include "import/threemf/document.h"

/* Whether the package is such a job, and has a picture. */
bool print_job_is_all_there_is(const struct document *document);

/* Gives the builder the pictures, each as a part on its plate. */
bool print_job_build(const struct document *document, struct error *err);
