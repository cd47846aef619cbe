/* Writes a stage's triangles as binary STL into a blob that has been begun. */
#pragma once

#include "render/stage.h"

bool export_stl(const struct stage *stage, struct blob *file, struct error *err);
