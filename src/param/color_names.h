/* The named colours of CSS Color Module Level 4, section 6. */
#pragma once

/* The colour's sRGB hex digits, or NULL. Letter case does not matter. */
const char *color_names_find(const char *name);
