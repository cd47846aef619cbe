/* The files that `channels` puts in a ZIP: for each frame a PNG and NumPy arrays, and for all of
 * them the cameras, as Nerfstudio's transforms.json. One packet holds all that a frame has. */
#pragma once

#include "base/vec.h"
#include "image/image.h"

/* In the order of their files. A set of them has the bits 1 << channel. */
enum dataset_channel { DATASET_COLOR, DATASET_DEPTH, DATASET_NORMAL, DATASET_PART, DATASET_COUNT };

static inline bool dataset_has(int channels, enum dataset_channel channel)
{
    return channels >> channel & 1;
}

/* What the arrays of a set of channels take for each pixel. */
int dataset_pixel_bytes(int channels);

/* In the file's coordinates. */
struct dataset_camera {
    struct basis axes; /* Right, up and backward. */
    struct vec eye;
    double focal_length; /* In pixels, or if orthographic the pixels in one unit. */
    bool is_orthographic;
};

/* Top row first, rows packed. NULL where the encoding lacks the channel. */
struct dataset_arrays {
    float *depths, (*normals)[3];
    uint16_t *parts;
};

/* Completes a packet that holds the frame's PNG, or nothing if it has none. Returns its arrays,
 * which are zeroed, for the caller to fill. */
struct dataset_arrays dataset_complete_packet(const struct encoding *encoding,
                                              const struct dataset_camera *camera,
                                              struct buffer *packet);

struct dataset_file {
    char name[32];
    const uint8_t *data; /* Borrowed. */
    size_t size;
};

/* Lists the files in the packet of frame `number`, and returns how many there are. Appends the
 * frame's camera to `transforms`, which starts empty. Without channels, a packet is only a PNG. */
size_t dataset_read_packet(const struct encoding *encoding, int number, const uint8_t *packet,
                           size_t size, struct dataset_file files[DATASET_COUNT],
                           struct buffer *transforms);

/* Makes `transforms` a whole file, after the last packet. */
struct dataset_file dataset_end_transforms(struct buffer *transforms);

/* The most that a frame adds to `transforms`. */
enum { DATASET_CAMERA_BYTES = 1024 };
