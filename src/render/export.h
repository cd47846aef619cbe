/* These write a frame's triangles, as a binary file, into a blob that has been begun. */
#pragma once

#include "render/frame_state.h"

bool export_stl(const struct frame_state *state, struct blob *file, struct error *err);
bool export_glb(const struct frame_state *state, struct blob *file, struct error *err);
