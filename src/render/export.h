/* These write a stage's triangles, as a binary file, into a blob that has been begun. */
#pragma once

#include "render/stage.h"

bool export_stl(const struct stage *stage, struct blob *file, struct error *err);
bool export_glb(const struct stage *stage, struct blob *file, struct error *err);
