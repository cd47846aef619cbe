#include "image/format.h"

static const struct format *const formats[] = {
    [IMAGE_PNG] = &format_png,   [IMAGE_ZIP] = &format_zip,   [IMAGE_SHEET] = &format_sheet,
    [IMAGE_JPEG] = &format_jpeg, [IMAGE_WEBP] = &format_webp, [IMAGE_GIF] = &format_gif,
    [IMAGE_MP4] = &format_mp4,
};

const struct format *format_of(enum image_format format)
{
    return formats[format];
}

const char *image_media_type(enum image_format format)
{
    return formats[format]->media_type;
}

bool image_encode(const struct encoding *encoding, const struct image *frame, struct buffer *out,
                  struct error *err)
{
    const struct format *format = formats[encoding->format];
    return encoding->sequence ? format->encode_packet(encoding, frame, out, err)
                              : format->encode_still(encoding, frame, out, err);
}
