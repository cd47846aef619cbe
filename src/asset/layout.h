/* Decides where the models of one upload go. All are brought to one unit and one up axis. Those
 * that share a coordinate frame then stay where they are, and those that would pile up stand side
 * by side on the ground. */
#pragma once

#include "asset/asset.h"

struct layout_frame {
    enum mesh_axis up;
    double unit; /* As in struct asset_info. */
};

/* Sets the transform from each model's coordinates to those of the frame that it returns. */
struct layout_frame layout_place(const struct asset *models, size_t count,
                                 struct transform *transforms);
