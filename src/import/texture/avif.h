/* AVIF, through libavif. That library brings some twenty others, so only a process that needs it
 * loads it. The functions after the first are those of bitmap.h, for this format. They end the
 * process with EXIT_NEEDS_AVIF if avif_load has not been called. */
#pragma once

#include "import/texture/bitmap.h"

enum { EXIT_NEEDS_AVIF = 97 };

/* Opens files and maps code, which the sandbox denies. If the library is not installed, no image
 * can be measured, and avif_explain says why. */
void avif_load(void);

bool avif_measure(struct bitmap *bitmap, struct bytes file);
bool avif_decode(struct bitmap *bitmap, struct bytes file);
const char *avif_explain(struct bytes file);
