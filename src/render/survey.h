/* Where an effect's pieces really end, for framing. */
#pragma once

#include "render/stage.h"

/* Writes the outermost of the vertices that the stage's passes emit, at most a few thousand, as
 * float[3] in the first mesh's unit space, into a blob that has been begun. */
bool survey_write(const struct stage *stage, struct blob *points, struct error *err);
