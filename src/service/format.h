/* What kind of file a request asks for. */
#pragma once

#include "image/muxer.h"
#include "scene/request.h"

struct encoding format_encoding(const struct timeline *timeline);
const char *format_media_type(const struct timeline *timeline);
