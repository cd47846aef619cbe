/* The video encoder's process, and its protocol.
 *
 * The daemon first sends a struct encoder_desc. Then it sends a message of one byte for each frame,
 * with two descriptors. The encoder writes and seals the packet, and answers with a struct error.
 */
#pragma once

#include "image/image.h"

#define ENCODER_COMMAND "internal-encoder"

struct encoder_desc {
    struct encoding encoding;
    double cpu_s;
};

enum { ENCODER_FRAME_FD, ENCODER_PACKET_FD, ENCODER_FD_COUNT };

_Noreturn void encoder_main(void);
