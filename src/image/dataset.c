#include "image/dataset.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/macros.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The arrays' headers say that their numbers are little-endian."
#endif

enum { NPY_PREFIX_SIZE = 10, NPY_HEADER_SIZE = 128 };

static const struct {
    const char *stem, *extension, *member; /* The last names the file in transforms.json. */
    const char *type, *last_axis;          /* As NumPy spells them. */
    int pixel_bytes;
} kinds[DATASET_COUNT] = {
    [DATASET_COLOR] = {"frame", "png", "file_path", NULL, NULL, 0},
    [DATASET_DEPTH] = {"depth", "npy", "depth_file_path", "<f4", "", sizeof(float)},
    [DATASET_NORMAL] = {"normal", "npy", "normal_file_path", "<f4", ", 3", sizeof(float[3])},
    [DATASET_PART] = {"part", "npy", "part_file_path", "<u2", "", sizeof(uint16_t)},
};

/* The end of a packet. Before it are the PNG, padding, and the arrays' files. */
struct trailer {
    struct dataset_camera camera;
    size_t png_size;
};

int dataset_pixel_bytes(int channels)
{
    int bytes = 0;
    for (enum dataset_channel channel = 0; channel < DATASET_COUNT; channel++)
        bytes += dataset_has(channels, channel) ? kinds[channel].pixel_bytes : 0;
    return bytes;
}

static size_t npy_size(const struct encoding *encoding, enum dataset_channel channel)
{
    return NPY_HEADER_SIZE +
           (size_t)encoding->width * (size_t)encoding->height * (size_t)kinds[channel].pixel_bytes;
}

/* Where a channel's array file starts in a packet. For DATASET_COUNT, where the last one ends. */
static size_t npy_offset(const struct encoding *encoding, size_t png_size,
                         enum dataset_channel channel)
{
    size_t offset = roundup(png_size, sizeof(float));
    for (enum dataset_channel before = DATASET_DEPTH; before < channel; before++)
        offset += dataset_has(encoding->channels, before) ? npy_size(encoding, before) : 0;
    return offset;
}

/* Writes a header of the NPY format, version 1.0, and returns where the numbers go. */
static void *begin_npy(const struct encoding *encoding, uint8_t *packet, size_t png_size,
                       enum dataset_channel channel)
{
    if (!dataset_has(encoding->channels, channel))
        return NULL;
    static const uint8_t prefix[NPY_PREFIX_SIZE] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_SIZE - NPY_PREFIX_SIZE, 0};
    uint8_t *file = packet + npy_offset(encoding, png_size, channel);
    char text[NPY_HEADER_SIZE];
    int length =
        snprintf(text, sizeof text, "{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d%s)}",
                 kinds[channel].type, encoding->height, encoding->width, kinds[channel].last_axis);
    memset(file, ' ', NPY_HEADER_SIZE);
    memcpy(file, prefix, sizeof prefix);
    memcpy(file + sizeof prefix, text, (size_t)length);
    file[NPY_HEADER_SIZE - 1] = '\n';
    return file + NPY_HEADER_SIZE;
}

struct dataset_arrays dataset_complete_packet(const struct encoding *encoding,
                                              const struct dataset_camera *camera,
                                              struct buffer *packet)
{
    struct trailer trailer = {*camera, packet->size};
    size_t size = npy_offset(encoding, packet->size, DATASET_COUNT) - packet->size;
    uint8_t *added = buffer_extend(packet, size + sizeof trailer);
    memset(added, 0, size);
    memcpy(added + size, &trailer, sizeof trailer);
    return (struct dataset_arrays){
        begin_npy(encoding, packet->data, trailer.png_size, DATASET_DEPTH),
        begin_npy(encoding, packet->data, trailer.png_size, DATASET_NORMAL),
        begin_npy(encoding, packet->data, trailer.png_size, DATASET_PART)};
}

static struct dataset_file file_named(enum dataset_channel channel, int number)
{
    struct dataset_file file = {0};
    snprintf(file.name, sizeof file.name, "%s-%04d.%s", kinds[channel].stem, number,
             kinds[channel].extension);
    return file;
}

static void begin_transforms(const struct encoding *encoding, const struct dataset_camera *camera,
                             struct buffer *transforms)
{
    bool is_parallel = camera->is_orthographic;
    buffer_printf(
        transforms,
        "{\n\"camera_model\": \"%s\",\n"
        "\"comment\": \"%s In the camera's axes, the pixel in row v and column u with depth d is "
        "the point ((u + 0.5 - cx) / fl_x%s, (cy - v - 0.5) / fl_y%s, -d). transform_matrix takes "
        "that to the model's file.\",\n\"w\": %d,\n\"h\": %d,\n\"frames\": [\n",
        is_parallel ? "ORTHOPHOTO" : "PINHOLE",
        is_parallel ? "The camera is orthographic: fl_x and fl_y are the pixels in one of the "
                      "file's units."
                    : "fl_x and fl_y are the focal length in pixels.",
        is_parallel ? "" : " * d", is_parallel ? "" : " * d", encoding->width, encoding->height);
}

static void add_transform(const struct encoding *encoding, int number,
                          const struct dataset_camera *camera, struct buffer *transforms)
{
    if (transforms->size == 0)
        begin_transforms(encoding, camera, transforms);
    else
        buffer_printf(transforms, ",\n");

    /* Readers know a frame by its `file_path`, so it has one even without a picture. */
    json_t *frame = json_object();
    for (enum dataset_channel channel = 0; channel < DATASET_COUNT; channel++)
        if (channel == DATASET_COLOR || dataset_has(encoding->channels, channel))
            json_object_set_new(frame, kinds[channel].member,
                                json_string(file_named(channel, number).name));
    struct vec x = camera->axes.x, y = camera->axes.y, z = camera->axes.z, eye = camera->eye;
    json_object_update_new(
        frame, json_pack("{sf sf sf sf s[[ffff][ffff][ffff][ffff]]}", "fl_x", camera->focal_length,
                         "fl_y", camera->focal_length, "cx", encoding->width / 2.0, "cy",
                         encoding->height / 2.0, "transform_matrix", x.x, y.x, z.x, eye.x, x.y, y.y,
                         z.y, eye.y, x.z, y.z, z.z, eye.z, 0.0, 0.0, 0.0, 1.0));
    buffer_append_json(transforms, frame, 0);
    json_decref(frame);
}

size_t dataset_read_packet(const struct encoding *encoding, int number, const uint8_t *packet,
                           size_t size, struct dataset_file files[DATASET_COUNT],
                           struct buffer *transforms)
{
    struct trailer trailer = {.png_size = size};
    int channels = encoding->channels ? encoding->channels : 1 << DATASET_COLOR;
    if (encoding->channels) {
        memcpy(&trailer, packet + size - sizeof trailer, sizeof trailer);
        add_transform(encoding, number, &trailer.camera, transforms);
    }
    size_t count = 0;
    for (enum dataset_channel channel = 0; channel < DATASET_COUNT; channel++) {
        if (!dataset_has(channels, channel))
            continue;
        bool is_png = channel == DATASET_COLOR;
        struct dataset_file *file = &files[count++];
        *file = file_named(channel, number);
        file->data = packet + (is_png ? 0 : npy_offset(encoding, trailer.png_size, channel));
        file->size = is_png ? trailer.png_size : npy_size(encoding, channel);
    }
    return count;
}

struct dataset_file dataset_end_transforms(struct buffer *transforms)
{
    buffer_printf(transforms, "\n]\n}\n");
    return (struct dataset_file){"transforms.json", transforms->data, transforms->size};
}
