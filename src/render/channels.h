/* Finds the depth, normal and part of what is seen at the centre of each pixel. */
#pragma once

#include "render/picture.h"

/* Completes `packet`, as dataset_complete_packet does, with the frame's arrays and camera. */
bool channels_draw(const struct frame_state *state, struct picture_buffers *buffers,
                   const struct encoding *encoding, struct buffer *packet, struct error *err);

/* Writes that packet into `part`: as it is for a sequence, and as a whole ZIP file for a still.
 * May leave `packet` empty. */
bool channels_write(const struct encoding *encoding, struct buffer *packet, struct blob *part,
                    struct error *err);
